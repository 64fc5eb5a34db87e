"""Downloads of what is on screen, for this browser only.

Streamlit's own button serves the file of the last run, which misses a value that was typed just
before the click, and its address works in any browser. Here a click runs the page again, which
makes the file and opens its address in a hidden frame. The address works once.
"""

import secrets
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

import streamlit as st
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from .layout import places
from .store import Download
from .workspace import COOKIE, STORE, workspace


def button(label: str, content: Callable[[], str | bytes], file_name: str, **options: Any) -> None:
    """A button that saves `content()` as a file. The options are those of `st.button`."""
    clicked = st.button(label, key=f"download-{file_name}", **options)
    if not clicked or options.get("disabled"):
        return
    with st.spinner("Preparing the file…"):
        made = content()
    token = secrets.token_urlsafe(32)
    page_address = (st.context.url or "").rstrip("/")
    download = Download(f"{page_address}/download/{token}", file_name, made)
    workspace().downloads[token] = download
    _open(download)


def keep_frames() -> None:
    """Draw the earlier downloads' frames again, since removing one would cancel its request."""
    for download in list(workspace().downloads.values()):
        _open(download)


def _open(download: Download) -> None:
    places().downloads.iframe(download.address, height=1, alt="Download")


async def _serve(request: Request) -> Response:
    download = STORE.find_download(request.cookies.get(COOKIE), request.path_params["token"])
    if download is None:
        return Response("There is no such download for this browser.", status_code=404)
    content, download.content = download.content, None
    if content is None:  # a frame that was drawn again
        return Response(status_code=204)
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(download.file_name, safe='')}",
        "Cache-Control": "no-store",
    }
    return Response(content, headers=headers, media_type="application/octet-stream")


# The address is below that of the page, so that it passes through any proxy that the page does.
ROUTE = Route("/{page:path}download/{token}", _serve)
