"""The top of the sidebar: which files there are, and what they are read as."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from calib_core import CalibrationError
from calib_core.examples import EXAMPLES

from . import reading, text, uploads
from .controls import literal
from .files import Upload
from .source import Source, example_source, read_source, with_test
from .store import KEPT_SECONDS, MAX_BYTES
from .workspace import FIT, STORE, TEST, kept, workspace

OWN = "own"  # the data choice that stands for the upload
FORMATS = "Scores with true labels: CSV, TSV, Parquet, JSON, xlsx, ARFF, .npz or .npy."


@dataclass(frozen=True)
class Question:
    """A file that cannot be read until the user says more. It takes the place of the page."""

    slot: str
    error: CalibrationError
    fitted: Any = None  # for a test file: the scores that it must match

    def draw(self) -> None:
        space = workspace()
        upload = space.uploads[self.slot]
        with st.container():
            if upload.file.is_calibrator:
                text.answer("This is a calibrator, not a file of predictions.", "unclear")
                text.next_step("apply", "Upload it on the Apply page, with new scores")
            else:
                reading.ask(self.slot, self.error, self.fitted)
        if upload.labels:
            st.button("Remove the labels file", on_click=space.put_labels, args=(self.slot, None))
        label = f"Remove {literal(upload.name)}"
        if self.slot != FIT:
            st.button(label, on_click=uploads.remove, args=(self.slot,))
        elif space.replaced:
            st.button(f"{label}, and go back to the last file", on_click=space.go_back)
        else:
            st.button(label, on_click=space.go_back)


def draw() -> str:
    """Return the chosen data: an example's name, or OWN."""
    space = workspace()
    chosen = _choose_data()
    uploads.file_input("Upload predictions", FIT, space.put_predictions, help=FORMATS)
    with st.expander("Labels, test and other files"):
        if chosen == OWN:
            _further_files()
        else:
            st.caption("Upload predictions first, then their labels, a test file or other models.")
        st.button("Clear my files and settings", on_click=_clear)
        st.caption(
            f"They stay in the server's memory, for this browser only, until {KEPT_SECONDS // 60} "
            f"minutes after you leave; less if all who have left hold over {MAX_BYTES / 1e9:g} GB."
        )
    return chosen


def _choose_data() -> str:
    own = workspace().uploads.get(FIT)
    if own is None:
        return st.selectbox("Data", list(EXAMPLES), **kept("source"))
    return st.selectbox(
        "Data",
        [OWN, *EXAMPLES],
        format_func=lambda name: own.name if name == OWN else name,
        **kept(f"source-{own.file.key}"),  # a new key makes each new file the choice
    )


def _further_files() -> None:
    """Each kind of file has a container of its own, so that one cannot move another's uploader."""
    space = workspace()
    labels_place, test_place, models_place = st.container(), st.container(), st.container()
    with labels_place:
        uploads.labels_uploader(FIT, "sidebar")
    if not space.model_uploads:
        with test_place:
            explanation = "Measure on it, and fit on all of the first file."
            if uploads.uploader("Test file", TEST, help=explanation):
                uploads.labels_uploader(TEST, "sidebar", "Test labels file")
    if TEST not in space.uploads:
        with models_place:
            model_uploader("sidebar")


def model_uploader(place: str) -> None:
    """Ask for a further model's file, and name those that are held."""
    space = workspace()
    explanation = (
        "Its scores for the same rows. Rows are matched by a shared id, and the labels are taken "
        "from the first file."
    )
    label = "Another model's predictions"
    uploads.file_input(label, f"model-{place}", space.put_model, help=explanation)
    for slot, upload in space.model_uploads.items():
        uploads.file_name(upload.name, f"{slot}-{place}", partial(uploads.remove, slot))


def source_of(chosen: str) -> Source | Question:
    if chosen != OWN:
        return example_source(chosen)
    space = workspace()
    read = partial(space.jobs.shown, doing="Reading the file…")
    first, test = space.uploads[FIT], space.uploads.get(TEST)
    slot, fitted = FIT, None
    try:
        source: Source = read(FIT, first, partial(read_source, first, ()))
        space.replaced = {}
        others: tuple[Upload, ...] = ()
        for slot in space.model_uploads:  # one by one, to know which is at fault
            others = *others, space.uploads[slot]
            source = read(
                ("models", len(others)), (first, others), partial(read_source, first, others)
            )
        if test:
            slot, fitted = TEST, source.first.model_output
            source = read(TEST, (source, test), partial(with_test, source, test))
    except CalibrationError as error:
        return Question(slot, error, fitted)
    except MemoryError:
        return Question(slot, CalibrationError("There is not enough memory. Upload fewer rows."))
    return source


def _clear() -> None:
    STORE.clear(workspace())
    st.session_state["cleared"] = True
