"""What the web server does around the pages: it tells browsers apart, and frees old work."""

import asyncio
import gc
import logging
import os
import secrets
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from . import internals
from .workspace import COOKIE, STORE

SWEEP_SECONDS = 5
EXIT_SECONDS = 0.5
POLICY_VIOLATION = 1008  # the code with which a WebSocket is refused

log = logging.getLogger(__name__)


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
    if request.headers.get("x-forwarded-proto", request.url.scheme) == "https":
        cookie += "; Secure"
    return cookie


def own_origin_only(app: ASGIApp) -> ASGIApp:
    """Refuse a WebSocket from another site's page, and log the setting that would allow it.

    Streamlit would look up this machine's public address to compare with. It would also accept a
    page on any other local port, whose requests carry the cookie.
    """

    async def handle(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "websocket" or not _is_foreign(HTTPConnection(scope)):
            await app(scope, receive, send)
            return
        headers = HTTPConnection(scope).headers
        log.warning(
            "Refused a connection from a page at %r, which is not the Host %r. If that page is "
            "yours, have the proxy keep the Host header, or start with "
            "--server.corsAllowedOrigins %r.",
            headers["origin"],
            headers.get("host"),
            headers["origin"],
        )
        await send({"type": "websocket.close", "code": POLICY_VIOLATION})

    return handle


def _is_foreign(request: HTTPConnection) -> bool:
    origin = request.headers.get("origin")
    if origin is None or origin in st.get_option("server.corsAllowedOrigins"):
        return False
    return urlsplit(origin).netloc != request.headers.get("host")


def explain_refused_host(app: ASGIApp) -> ASGIApp:
    """When Streamlit refuses a WebSocket for its Host, log the setting that would allow it."""

    async def handle(scope: Scope, receive: Receive, send: Send) -> None:
        is_answered = False

        async def watch(message: Message) -> None:
            nonlocal is_answered
            if not is_answered and message.get("code") == POLICY_VIOLATION:
                host = HTTPConnection(scope).url.hostname
                log.warning(
                    "Refused a connection to the host %r. If that name is yours, start with "
                    "--server.allowedHosts %r.",
                    host,
                    host,
                )
            is_answered = True
            await send(message)

        await app(scope, receive, watch if scope["type"] == "websocket" else send)

    return handle


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    """Free old work while the server runs, and end the process promptly when it stops."""

    async def sweep() -> None:
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            STORE.sweep()

    internals.keep_upload_addresses()
    gc.freeze()  # so that freeing a file's memory does not stall a page by searching every module
    task = asyncio.create_task(sweep())
    yield
    task.cancel()
    # Python would wait for every running fit, though nobody is left to see its result.
    timer = threading.Timer(EXIT_SECONDS, os._exit, [0])
    timer.daemon = True
    timer.start()
