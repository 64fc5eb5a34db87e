"""An uploader that hands over its file once, then lets go of it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from calib_core import CalibrationError

from .workspace import Inlet, workspace


def uploader(label: str, key: str, take: Callable[[str, bytes], None], **more: Any) -> None:
    """Have `receive` call `take` with a new file's name and content. `take` must not draw."""
    inlet = workspace().inlets.setdefault(key, Inlet(take))
    st.file_uploader(label, key=f"upload-{inlet.serial}", **more)


@contextmanager
def one_reader() -> Iterator[None]:
    """A widget that moves during a long read starts a second run, which must wait for the first."""
    with st.spinner("Reading the file…", show_time=True), workspace().reading:
        yield


def receive() -> None:
    """Take in any new file before the page is drawn. A callback would be lost with its run."""
    space = workspace()
    if space.reading.locked():
        with one_reader():
            pass
    for key, inlet in list(space.inlets.items()):
        file = st.session_state.get(f"upload-{inlet.serial}")
        if not isinstance(file, UploadedFile):
            continue
        with one_reader():
            if space.inlets[key] is not inlet:
                continue
            try:
                inlet.take(file.name, file.getvalue())
            except (CalibrationError, MemoryError) as error:
                message = str(error) or "There is not enough memory. Upload a sample of the rows."
                space.dismiss()
                space.problem = "Could not read that file", f"{file.name}: {message}"
            finally:
                # A filled uploader copies its file on every rerun, so an empty one replaces it.
                space.inlets[key] = Inlet(inlet.take)
                forget_upload(file.file_id)


def forget_upload(file_id: str) -> None:
    """Free Streamlit's copy. Should this private API go, it is freed with the session instead."""
    with suppress(AttributeError, TypeError):
        context: Any = get_script_run_ctx()
        context.uploaded_file_mgr.remove_file(context.session_id, file_id)
