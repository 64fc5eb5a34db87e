"""Uploaders that hand over each file once, then let go of it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st
from streamlit.typing import UploadedFile

from . import internals
from .files import File, Upload
from .store import Uploader, Workspace
from .workspace import workspace


def uploader(label: str, slot: str, **options: Any) -> Upload | None:
    """Ask for a file, and name the one that the slot holds."""
    file_input(label, slot, partial(_put, workspace(), slot), **options)
    upload = workspace().uploads.get(slot)
    if upload:
        file_name(upload.name, slot, partial(remove, slot))
    return upload


def remove(slot: str) -> None:
    workspace().uploads.pop(slot, None)


def labels_uploader(slot: str, place: str, label: str = "Labels file") -> None:
    """Ask for the labels of the slot's predictions. `place` tells two such uploaders apart."""
    space = workspace()
    upload = space.uploads[slot]
    key = f"{slot}-labels-{place}"
    if upload.labels:
        name = f"Labels of {upload.name}: {upload.labels.name}"
        file_name(name, key, partial(space.put_labels, slot, None))
    else:
        explanation = "The true labels of these predictions, if they are in a file of their own."
        file_input(label, key, partial(space.put_labels, slot), help=explanation)


def file_name(name: str, key: str, on_remove: Callable[[], Any]) -> None:
    """Show a file that is held, with a button to remove it."""
    with st.container(horizontal=True, vertical_alignment="center", key=f"held-file-{key}"):
        st.text(name, width="stretch")
        st.button("Remove", key=f"remove-{key}", on_click=on_remove, type="tertiary")


def file_input(label: str, key: str, take: Callable[[File], None], **options: Any) -> None:
    """Draw an uploader. `receive` passes each new file to `take`, before the next run's page."""
    box = workspace().uploaders.setdefault(key, Uploader(take))
    box.take = take
    # An empty widget follows each file. Each keeps its position, as one that moves drops its file.
    with st.container(key=f"uploader-{key}"):
        for widget in box.widgets:
            if widget in box.live_widgets:
                st.file_uploader(label, key=widget, **options)
            else:
                st.empty()


def receive() -> None:
    """Take in any new file. A callback would be lost if another run replaced its own."""
    for box in list(workspace().uploaders.values()):
        for widget in box.live_widgets:
            chosen = st.session_state.get(widget)
            if isinstance(chosen, UploadedFile) and chosen.file_id not in box.taken:
                # Streamlit can end this run inside any of its calls, `take` included. So the file
                # counts as taken only afterwards, and until then the next run finds it again.
                box.take(File(chosen.name, chosen.getvalue(), key=chosen.file_id))
                box.note_taken(widget, chosen.file_id)
                internals.forget_upload(chosen.file_id)


def _put(space: Workspace, slot: str, file: File) -> None:
    space.uploads[slot] = Upload(file)
