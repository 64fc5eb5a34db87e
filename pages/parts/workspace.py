"""This tab's uploads, settings and results."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

import streamlit as st

from calib_core import CalibrationError

from . import internals
from .analysis import Analysis
from .files import FIT as FIT  # pages find the sidebar's uploads by these slots
from .files import TEST as TEST
from .store import Store, Workspace

Value = TypeVar("Value")

COOKIE = "calib_browser"
STORE = Store(internals.is_connected)
UNSET = object()


def workspace() -> Workspace:
    if "workspace" not in st.session_state:
        # A tab that reconnects names its last session in this header.
        resumes = st.context.headers.get("Sec-WebSocket-Protocol", "")
        browser = st.context.cookies.get(COOKIE)
        st.session_state["workspace"] = STORE.open(browser, internals.session_id(), resumes)
    return st.session_state["workspace"]


def start_run() -> None:
    """Keep the values of all widgets, also of those on a page that has just been left."""
    space = workspace()
    STORE.use(space)
    for key in list(space.settings):
        space.settings[key] = st.session_state.get(key, space.settings[key])


def current() -> Analysis:
    analysis = workspace().analysis
    if analysis is None:
        raise CalibrationError("There is no data. Choose an example or upload a file.")
    return analysis


def cached(slot: Hashable, inputs: Any, work: Callable[[], Value]) -> Value:
    """As `Analysis.cached`, for results that do not depend on the sidebar's data."""
    return workspace().jobs.shown(slot, inputs, work)


def kept(key: str) -> dict[str, Any]:
    """A widget's keywords that keep its value across pages, reloads and lost connections."""
    settings = workspace().settings
    if key in st.session_state:
        settings[key] = st.session_state[key]
    elif settings.get(key, UNSET) is not UNSET:
        st.session_state[key] = settings[key]
    else:
        settings[key] = UNSET  # so that `start_run` picks up its first value
    return {"key": key, "persist_state": "session"}


def setting(key: str, default: Any = None) -> Any:
    """The value of a kept widget, which need not be on this page."""
    value = st.session_state.get(key, workspace().settings.get(key, UNSET))
    return default if value is UNSET else value


def set_setting(key: str, value: Any) -> None:
    """Set a kept widget, in a callback or before it is drawn."""
    workspace().settings[key] = st.session_state[key] = value


def file_key(name: str) -> str:
    """The key of a control or setting that belongs to the data on screen, and ends with it."""
    return f"{name}-{current().key}"


def pick_model(name: str | None) -> None:
    """A callback that carries a model to every page. None stands for the best."""
    set_setting(file_key("model"), name)


def calibrate_by(columns: Iterable[str]) -> None:
    """A callback that has every page calibrate by these columns, or by none."""
    set_setting(file_key("by"), list(columns))
