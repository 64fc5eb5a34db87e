"""An uploader that hands over its file once, then lets go of it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from calib_core import CalibrationError

from .workspace import workspace


def uploader(label: str, key: str, take: Callable[[str, bytes], None], **more: Any) -> None:
    """Call `take` with the name and content of a new file, before the page reruns.

    A filled uploader copies its file on every rerun, so its key changes to empty it.
    """
    generation = st.session_state.get(f"{key}-generation", 0)
    widget = f"{key}-{generation}"

    def on_upload() -> None:
        if (file := st.session_state.get(widget)) is None:
            return
        st.session_state[f"{key}-generation"] = generation + 1
        try:
            with st.spinner("Reading the file…", show_time=True):
                take(file.name, file.getvalue())
        except (CalibrationError, MemoryError) as error:
            message = str(error) or "There is not enough memory. Upload a sample of the rows."
            workspace().dismiss()
            workspace().problem = "Could not read that file", f"{file.name}: {message}"
        finally:
            forget_upload(file.file_id)

    st.file_uploader(label, key=widget, on_change=on_upload, **more)


def forget_upload(file_id: str) -> None:
    """Free Streamlit's copy. Should this private API go, it is freed with the session instead."""
    with suppress(AttributeError, TypeError):
        context: Any = get_script_run_ctx()
        context.uploaded_file_mgr.remove_file(context.session_id, file_id)
