"""What the web server does around the pages: it tells browsers apart, and frees old work."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .workspace import COOKIE, STORE

SWEEP_SECONDS = 5


def with_cookie(app: ASGIApp) -> ASGIApp:
    """Give each browser a random name, which neither an address nor a script can reveal."""

    async def handle(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).append("Set-Cookie", _cookie(HTTPConnection(scope)))
            await send(message)

        is_new = scope["type"] == "http" and _is_first_visit(HTTPConnection(scope))
        await app(scope, receive, send_cookie if is_new else send)

    return handle


def _is_first_visit(request: HTTPConnection) -> bool:
    return "text/html" in request.headers.get("accept", "") and COOKIE not in request.cookies


def _cookie(request: HTTPConnection) -> str:
    # Under SameSite=Strict, following a link to the app would replace the cookie.
    cookie = f"{COOKIE}={secrets.token_urlsafe(32)}; Path=/; HttpOnly; SameSite=Lax"
    is_secure = request.headers.get("x-forwarded-proto", request.url.scheme) == "https"
    return cookie + "; Secure" * is_secure


def own_origin_only(app: ASGIApp) -> ASGIApp:
    """Refuse a WebSocket from another site's page.

    Streamlit would look up this machine's public address to compare with. It would also accept a
    page on any other local port, whose requests carry the cookie.
    """

    async def handle(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket" and _is_foreign(HTTPConnection(scope)):
            await send({"type": "websocket.close", "code": 1008})
        else:
            await app(scope, receive, send)

    return handle


def _is_foreign(request: HTTPConnection) -> bool:
    origin = request.headers.get("origin")
    if origin is None or origin in st.get_option("server.corsAllowedOrigins"):
        return False
    return urlsplit(origin).netloc != request.headers.get("host")


@asynccontextmanager
async def sweeping(app: object) -> AsyncIterator[None]:
    async def sweep() -> None:
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            STORE.sweep()

    task = asyncio.create_task(sweep())
    yield
    task.cancel()
