"""Show how a file was read, and ask where the reader is not sure."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from calib_core import CalibrationError, Predictions
from calib_core.reading import NoLabelsError, column_roles, describe_reading

from . import downloads, preview, text, uploads
from .analysis import Analysis
from .editor import Editor, in_use_key
from .files import OF_TEST, Upload
from .source import hints_of_test
from .workspace import FIT, TEST, cached, current, set_setting, setting, workspace


def ask(slot: str, error: CalibrationError, fitted: Any = None) -> None:
    """Put the reader's question, with its answers as buttons and the file in view.

    For a later file, `fitted` is the calibrator or the scores that it must match.
    """
    upload = workspace().uploads[slot]
    name = f"the test file {upload.name}" if slot == TEST else upload.name
    # The settings that a test file's error names say which file they are for.
    owner = FIT if slot == TEST else slot
    lacks_labels = isinstance(error, NoLabelsError) and not upload.labels
    with st.container(gap="xsmall"):
        if lacks_labels:
            text.question(f"Add the true labels for {name}.")
            text.aside(error.note)
            text.offers(error, owner)
        elif error.note.settings:
            text.question(error, owner)
            if slot != FIT:
                text.aside(f"This is about {name}.")
        else:
            text.answer(f"Cannot read {name}.", "bad")
            st.text(text.plain(error))
    if lacks_labels:
        uploads.labels_uploader(slot, "editor")
    if lacks_labels and slot == FIT:
        text.next_step("label", "No labels yet? Find out which rows to label")
    asked = [each.name.removeprefix(OF_TEST) for each in error.note.settings]
    replace(_editor(slot, fitted), asked=asked).draw()


def editor(
    slot: str, fitted: Any = None, data: Predictions | None = None, like: Any = None
) -> None:
    """The first rows with their roles, every reading setting, and the labels file."""
    _editor(slot, fitted, data).draw()
    space = workspace()
    if slot not in space.model_uploads and not space.uploads[slot].labels:
        uploads.labels_uploader(slot, "editor")


def _editor(slot: str, fitted: Any, data: Predictions | None = None) -> Editor:
    held = workspace().uploads
    hints = hints_of_test(held[FIT], held[TEST]) if slot == TEST else held[slot].hints
    return Editor(slot, held[slot], hints, fitted, data)


def about() -> None:
    """How the data on screen was read, with the way to change that."""
    analysis = current()
    with st.container(gap=None):
        if analysis.source.example:
            _about_example(analysis)
        else:
            text.aside(f"{analysis.name}: {describe_reading(analysis.data)}")
            _editors(analysis)


def _editors(analysis: Analysis) -> None:
    held = workspace().uploads
    slot = next(slot for slot, upload in held.items() if upload.file is analysis.upload.file)
    box = _box("Check or change how the file was read", held[slot])
    if box.open:
        with box:
            editor(slot, data=analysis.data)
    if test := analysis.source.tests.get(analysis.model):
        box = _box("Check or change how the test file was read", held[TEST])
        if box.open:
            with box:
                text.aside(f"{held[TEST].name}: {describe_reading(test)}")
                editor(TEST, analysis.data.model_output, test)


def _box(label: str, upload: Upload) -> Any:
    """An expander that stays open through a correction, even if a question takes its place."""
    in_use = in_use_key(upload)
    key = f"box-{in_use}"
    st.session_state[key] = setting(in_use, False)
    return st.expander(
        label, key=key, type="compact", on_change=lambda: set_setting(in_use, st.session_state[key])
    )


def _about_example(analysis: Analysis) -> None:
    example, upload = analysis.source.example, analysis.upload
    box = _box("About this example", upload)
    if example and box.open:
        with box:
            st.text(example.credit)
            text.aside(describe_reading(analysis.data))
            find_roles = partial(column_roles, upload.table, upload.hints)
            preview.rows(upload.table, cached("example roles", upload, find_roles))
            label = "Download it as a sample of the format"
            downloads.button(label, lambda: upload.file.content, upload.name)
