"""The places that every page has, above its own content.

The browser rebuilds an element whose position changes, and a rebuilt uploader drops the file that
it was sending. So whatever comes and goes while a page is open has a fixed place here.
"""

from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

STYLE = Path(__file__).with_name("style.css").read_text()
NO_SIDEBAR = "[data-testid=stSidebar], [data-testid=stExpandSidebarButton] { display: none }"


@dataclass
class Places:
    downloads: DeltaGenerator
    progress: DeltaGenerator
    messages: DeltaGenerator
    keys_given: int = 0
    awaited: tuple[dict[str, Future[Any]], list[str]] | None = None  # fits, and those not ended


def start_page(with_sidebar: bool) -> None:
    # A sidebar is hidden rather than left out, so that an upload under way in it still arrives.
    style = STYLE if with_sidebar else STYLE + NO_SIDEBAR
    st.html(f"<style>{style}</style>")
    st.session_state["places"] = Places(
        downloads=st.container(key="downloads"),
        progress=st.container(key="progress"),
        messages=st.container(key="messages", gap="xsmall"),
    )


def places() -> Places:
    return st.session_state["places"]


def numbered_key(kind: str) -> str:
    """A key that is the same on each run of a page, however often a text is repeated."""
    places().keys_given += 1
    return f"{kind}-{places().keys_given}"


def page_file(page: str) -> Path:
    return Path(__file__).parents[1] / f"{page}.py"
