"""Show how a file was read, and ask where the reader is not sure."""

from functools import partial
from typing import Any

import streamlit as st

from calib_core import CalibrationError
from calib_core.reading import NoLabelsError, column_roles, describe_reading

from . import text, uploads
from .editor import Editor, rows
from .source import Source, hints_of_test
from .workspace import FIT, MODEL, TEST, cached, current, workspace


def ask(slot: str, error: CalibrationError, *, like: Any = None) -> None:
    """Put the reader's question, with the file in view."""
    upload = workspace().uploads[slot]
    name = f"the test file {upload.name}" if slot == TEST else upload.name
    # The settings that a test file's error names say which file they are for.
    owner = FIT if slot == TEST else slot
    is_waiting = isinstance(error, NoLabelsError) and not upload.labels
    with st.container(gap="small"):
        if is_waiting:
            text.answer(f"Add the true labels for {name}.")
            text.aside(error.note)
            text.offers(error, owner)
            text.bring_into_view(upload.file.key)
        else:
            text.problem("This file cannot be read yet", error.note.after(f"{name}: "), owner)
    if is_waiting:
        uploads.labels_uploader(slot, "editor")
    _editor(slot, like).draw()


def editor(slot: str, *, like: Any = None) -> None:
    """The first rows with their roles, every reading setting, and the labels file."""
    _editor(slot, like).draw()
    if not workspace().uploads[slot].labels:
        uploads.labels_uploader(slot, "editor")


def _editor(slot: str, like: Any) -> Editor:
    held = workspace().uploads
    hints = hints_of_test(held[FIT], held[TEST]) if slot == TEST else held[slot].hints
    return Editor(slot, held[slot], hints, like)


def about() -> None:
    """How the data on screen was read, with the way to change that."""
    analysis = current()
    source, held = analysis.source, workspace().uploads
    text.aside(f"{analysis.name}: {describe_reading(analysis.data)}")
    if source.example:
        _about_example(source)
        return
    if (box := text.details("Check or change how the file was read")).open:
        with box:
            editor(FIT)
            if any(slot.startswith(MODEL) for slot in held):
                st.caption("These settings hold for the other models' files too.")
    if source.tests and (box := text.details("Check or change how the test file was read")).open:
        with box:
            text.aside(f"{held[TEST].name}: {describe_reading(source.tests[analysis.model])}")
            editor(TEST, like=analysis.data.model_output)


def _about_example(source: Source) -> None:
    upload = source.upload
    if source.example and (box := text.details("About this example")).open:
        with box:
            st.text(source.example.credit)
            find = partial(column_roles, upload.table, upload.hints)
            rows(upload.table, cached("example roles", upload, find))
            label = "Download it as a sample of the format"
            st.download_button(label, upload.file.content, upload.name, on_click="ignore")
