"""The top of the sidebar: which files there are, and what they are read as."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from calib_core import CalibrationError
from calib_core.calibrator import FORMAT
from calib_core.examples import EXAMPLES

from . import reading, text, uploads
from .controls import literal
from .files import File, Upload
from .source import Source, example_source, read_source, with_test
from .store import KEPT_SECONDS, MAX_BYTES
from .workspace import FIT, MODEL, STORE, TEST, kept, workspace

OWN = "own"  # the data choice that stands for the upload
SAME_ROWS = "Each model's file needs the same rows and classes, with their true labels."
FORMATS = "Scores with true labels: CSV, TSV, Parquet, JSON, xlsx, ARFF, .npz or .npy."


@dataclass(frozen=True)
class Question:
    """A file that cannot be read until the user says more. It takes the place of the page."""

    slot: str
    error: CalibrationError
    like: Any = None

    def draw(self) -> None:
        upload = workspace().uploads[self.slot]
        if self.slot.startswith(MODEL):  # it takes the first file's settings
            cause = self.error.note.cause.removeprefix(f"{upload.name}: ")
            text.problem("This model cannot be compared", f"{upload.name}: {cause} {SAME_ROWS}")
        elif FORMAT.encode() in upload.file.content[:100]:
            text.problem("This is a calibrator", "Upload it on the Apply page, with new scores.")
        else:
            reading.ask(self.slot, self.error, like=self.like)
        if upload.labels:
            st.button("Remove the labels file", on_click=uploads.put_labels, args=(self.slot, None))
        back = self.slot == FIT and workspace().replaced
        label = f"Remove {literal(upload.name)}" + (
            ", and go back to the last file" if back else ""
        )
        st.button(
            label, on_click=_go_back if self.slot == FIT else partial(uploads.remove, self.slot)
        )


def draw() -> str:
    """Return the chosen data: an example's name, or OWN."""
    own = workspace().uploads.get(FIT)
    names = {name: name for name in EXAMPLES} | ({OWN: own.name} if own else {})
    # A new key makes each new file the choice.
    first, key = (len(EXAMPLES), f"source-{own.file.key}") if own else (0, "source")
    chosen = st.selectbox("Data", list(names), first, names.__getitem__, **kept(key))
    uploads.file_input("Upload predictions", FIT, _take_predictions, help=FORMATS)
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


def _further_files() -> None:
    held, others = workspace().uploads, _other_models()
    uploads.labels_uploader(FIT, "sidebar")
    if not others and uploads.uploader(
        "Test file", TEST, help="Measure on it, and fit on all of the first file."
    ):
        uploads.labels_uploader(TEST, "sidebar", "Test labels file")
    if TEST not in held:
        explanation = "Its scores for the same rows, to compare. Rows are matched by a shared id."
        uploads.file_input("Another model's predictions", MODEL, _take_model, help=explanation)
    for slot, upload in others.items():
        uploads.file_name(upload.name, slot, partial(uploads.remove, slot))


def source_of(chosen: str) -> Source | Question:
    space = workspace()
    if chosen != OWN:
        return example_source(chosen)
    own, test, others = space.uploads[FIT], space.uploads.get(TEST), _other_models()
    shown = partial(space.jobs.shown, doing="Reading the file…")
    slot, like = FIT, None
    try:
        source: Source = shown(FIT, own, partial(read_source, own, []))
        for count in range(1, len(others) + 1):  # one by one, to know which file is at fault
            slot, files = list(others)[count - 1], (own, list(others.values())[:count])
            source = shown(("models", count), files, partial(read_source, *files))
        space.replaced = {}
        if test:
            slot, like = TEST, source.first.model_output
            source = shown(TEST, (source, test), partial(with_test, source, test))
    except CalibrationError as error:
        return Question(slot, error, like)
    except MemoryError:
        return Question(slot, CalibrationError("There is not enough memory. Upload fewer rows."))
    return source


def _other_models() -> dict[str, Upload]:
    return {slot: each for slot, each in workspace().uploads.items() if slot.startswith(MODEL)}


def _take_predictions(file: File) -> None:
    """A new file comes without the last one's labels, test file and other models."""
    space = workspace()
    last = {
        slot: space.uploads.pop(slot)
        for slot in (FIT, TEST, *_other_models())
        if slot in space.uploads
    }
    space.replaced, space.lost_files = space.replaced or last, False
    space.uploads[FIT] = Upload(file)


def _take_model(file: File) -> None:
    workspace().uploads[MODEL + file.key] = Upload(file)


def _go_back() -> None:
    space = workspace()
    for slot in (FIT, TEST, *_other_models()):
        uploads.remove(slot)
    space.uploads |= space.replaced
    space.replaced = {}


def _clear() -> None:
    STORE.clear(workspace())
    st.session_state["cleared"] = True
