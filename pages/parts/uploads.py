"""Uploaders that hand over a file once, then let go of it."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any
from uuid import uuid4

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from .files import File, Upload
from .workspace import workspace


def uploader(label: str, slot: str, **more: Any) -> Upload | None:
    """Ask for a file, and name the one that the slot holds."""
    file_input(label, slot, partial(_put, slot), **more)
    if upload := workspace().uploads.get(slot):
        file_name(upload.name, slot, partial(remove, slot))
    return upload


def remove(slot: str) -> None:
    workspace().uploads.pop(slot, None)


def labels_uploader(slot: str, place: str, label: str = "Labels file") -> None:
    """Ask for the labels of the slot's predictions. `place` tells two such uploaders apart."""
    upload, key = workspace().uploads[slot], f"{slot}-labels-{place}"
    if upload.labels:
        file_name(
            f"Labels of {upload.name}: {upload.labels.name}", key, partial(put_labels, slot, None)
        )
    else:
        explanation = "The true labels of these predictions, if they are in a file of their own."
        file_input(label, key, partial(put_labels, slot), help=explanation)


def file_name(name: str, key: str, on_remove: Callable[[], Any]) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key=f"aside-file-{key}"):
        st.text(name, width="stretch")
        st.button("Remove", f"remove-{key}", on_click=on_remove, type="tertiary")


def _put(slot: str, file: File) -> None:
    workspace().uploads[slot] = Upload(file)


def put_labels(slot: str, file: File | None) -> None:
    uploads = workspace().uploads
    if slot in uploads:
        uploads[slot] = uploads[slot].with_labels(file)


def file_input(label: str, key: str, take: Callable[[File], None], **more: Any) -> None:
    """Have `receive` call `take` with a new file."""
    widget, _ = workspace().uploaders.setdefault(key, (f"upload-{uuid4().hex}", take))
    st.file_uploader(label, key=widget, **more)


def receive() -> None:
    """Take in any new file before the page is drawn. A callback would be lost with its run."""
    uploaders = workspace().uploaders
    for key, (widget, take) in list(uploaders.items()):
        file = st.session_state.get(widget)
        # A filled uploader copies its file on every rerun, so an empty one replaces it.
        if isinstance(file, UploadedFile) and uploaders.pop(key, None) is not None:
            take(File(file.name, file.getvalue()))
            forget_upload(file.file_id)


def forget_upload(file_id: str) -> None:
    """Free Streamlit's copy. Should this private API go, it is freed with the session instead."""
    with suppress(AttributeError, TypeError):
        context: Any = get_script_run_ctx()
        context.uploaded_file_mgr.remove_file(context.session_id, file_id)
