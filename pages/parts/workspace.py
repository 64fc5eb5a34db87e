"""Everything that belongs to one browser tab: its uploads, settings and results."""

import ctypes
import gc
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

import pyarrow as pa
import streamlit as st

from calib_core import CalibrationError

from .analysis import Analysis
from .files import File, Upload
from .jobs import Jobs

Value = TypeVar("Value")

FIT, TEST = "fit", "test"  # the slots of the sidebar's uploads
UNSET = object()


@dataclass(eq=False)
class Workspace:
    uploads: dict[str, Upload] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)  # by widget key
    uploaders: dict[str, tuple[str, Callable[[File], None]]] = field(default_factory=dict)
    analysis: Analysis | None = None
    jobs: Jobs = field(default_factory=Jobs)

    def change(self, slot: str, name: str, value: Any) -> None:
        """Change one reading setting of an upload."""
        self.uploads[slot] = self.uploads[slot].changed(name, value)

    def close(self) -> None:
        self.uploads.clear()
        self.jobs.clear()
        if self.analysis:
            self.analysis.jobs.clear()
        self.analysis = None
        release_memory_soon()


@st.cache_resource(scope="session", on_release=Workspace.close, show_spinner=False)
def workspace() -> Workspace:
    return Workspace()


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
    elif settings.setdefault(key, UNSET) is not UNSET:
        st.session_state[key] = settings[key]
    return {"key": key, "persist_state": "session"}


def setting(key: str, default: Any = None) -> Any:
    """The value of a kept widget, which need not be on this page."""
    value = st.session_state.get(key, workspace().settings.get(key, UNSET))
    return default if value is UNSET else value


def set_setting(key: str, value: Any) -> None:
    """Set a kept widget, in a callback or before it is drawn."""
    workspace().settings[key] = st.session_state[key] = value


def measuring_bins() -> dict[str, Any]:
    """The sidebar's bins, as keywords of `evaluate`."""
    return {"bins": setting("measure-bins", 15), "binning": setting("measure-binning", "width")}


def pick_model(name: str) -> None:
    """A callback that carries a model to every page."""
    set_setting(f"model-{current().key}", name)


def release_memory_soon() -> None:
    """Hand freed memory back to the system, once the page has been drawn."""

    def release() -> None:
        gc.collect()
        pa.default_memory_pool().release_unused()
        with suppress(OSError, AttributeError, TypeError):  # only glibc has this, or needs it
            ctypes.CDLL(None).malloc_trim(0)

    timer = threading.Timer(2, release)
    timer.daemon = True
    timer.start()
