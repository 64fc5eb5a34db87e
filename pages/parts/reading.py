"""Show how a file was read, and let the user correct it."""

from typing import Any

import streamlit as st

from calib_core import CalibrationError, Predictions
from calib_core.reading import describe_reading, interpret

from . import text, uploads
from .workspace import FIT, cached, current, workspace


def read(slot: str, *, like: Any = None, need_labels: bool = True) -> Predictions:
    """The slot's upload as predictions."""
    upload = workspace().uploads[slot]

    def work() -> Predictions:
        parts = upload.table, upload.hints, upload.labels_table
        return interpret(*parts, like=like, need_labels=need_labels)

    return cached(("read", slot), (upload, like, need_labels), work)


def ask(slot: str, error: CalibrationError, *, like: Any = None) -> None:
    """Put the reader's question, with the file in view."""
    text.problem("Could not read that file", error, slot)
    editor(slot, like=like)


def editor(slot: str, *, like: Any = None) -> None:
    st.dataframe(workspace().uploads[slot].table.preview(5))
    uploads.labels_uploader(slot, "editor")


def about() -> None:
    """How the data on screen was read, with the way to change that."""
    analysis = current()
    example = analysis.source.example
    text.aside(f"{analysis.name}: {describe_reading(analysis.data)}")
    box = text.details("About this example" if example else "Check or change how the file was read")
    with box:
        if box.open and example:
            st.text(example.credit)
        elif box.open:
            editor(FIT)
