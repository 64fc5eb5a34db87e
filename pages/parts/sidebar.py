"""The sidebar: the data, the methods, the split and the bins. It is the same on every page."""

from dataclasses import replace
from typing import Any

import streamlit as st

from calib_core import Predictions
from calib_core.examples import EXAMPLES
from calib_core.methods import METHODS, why_too_costly
from calib_core.reading import read_table
from calib_core.study import likely_id_column, suited_methods
from calib_core.util import BINNINGS

from . import reading, text
from .study import RECOMMENDED, Settings, study_for
from .uploads import receive, uploader
from .workspace import Source, Upload, example, workspace

OWN = "own"  # the data choice that stands for the upload
SMALL_FILE = 500  # rows; half of fewer is too little to fit or to measure on


def draw() -> None:
    space = workspace()
    receive()
    if st.session_state.get("had-file") and space.own is None:
        space.problem = (
            "Your file is no longer here",
            "It was released when the connection dropped. Upload it again; this is an example.",
        )
    st.session_state["had-file"] = space.own is not None
    with st.sidebar:
        source = _data()
        test = space.test if source is space.own else None
        shown_slot = st.container()
        bins, binning = _bins("Measuring bins", "measure", "The bins of ECE and the diagrams.")
        methods, histogram = _methods(source.data)
        shown = shown_slot.selectbox(
            "Method shown",
            [RECOMMENDED, *methods, "none"],
            key="shown",
            help="The method whose results, threshold and download the pages show.",
        )
        study = study_for(source, test, _split(source, test))
    study.settings = Settings(methods, histogram, shown, bins, binning)
    if space.problem:
        text.problem(*space.problem)
        if space.unread:
            reading.editor(space.unread, None)
        st.button("Dismiss", on_click=space.dismiss)
        st.divider()


def _data() -> Source:
    space = workspace()
    names = {name: name for name in EXAMPLES} | ({OWN: space.own.upload.name} if space.own else {})
    # A new key makes each newly read file the choice.
    first, key = (len(EXAMPLES), f"source-{space.own.serial}") if space.own else (0, "source")
    chosen = st.selectbox("Data", list(names), first, names.__getitem__, key)
    uploader(
        "Upload predictions",
        "predictions",
        _take_predictions,
        help="Scores with true labels: CSV, TSV, Parquet, JSON, xlsx, ARFF, .npz or .npy.",
    )
    with st.expander("Labels or test file", expanded=bool(space.unread or space.unread_test)):
        uploader("Labels file", "labels", _take_labels, help="If the true labels are kept apart.")
        if space.early_labels:
            st.caption("These labels will go with the next predictions that you upload.")
        if chosen == OWN:
            _test_files()
        else:
            st.caption("Upload predictions first to add a test file.")
    return space.own if chosen == OWN and space.own else example(chosen)


def _test_files() -> None:
    space = workspace()
    uploader("Test file", "test", _take_test, help="Measure on it, and fit on all of the first.")
    if space.unread_test:
        uploader("Test labels file", "test-labels", _take_test_labels)
    if space.test:
        st.text(f"Testing on {space.test.upload.name}")
        st.button("Remove the test file", on_click=setattr, args=(space, "test", None))


def _take_predictions(name: str, content: bytes) -> None:
    space = workspace()
    space.read(Upload(name, read_table(content, name), space.early_labels))


def _take_labels(name: str, content: bytes) -> None:
    workspace().add_labels(read_table(content, name))


def _take_test(name: str, content: bytes) -> None:
    if own := workspace().own:
        workspace().read_test(Upload(name, read_table(content, name)), own.data)


def _take_test_labels(name: str, content: bytes) -> None:
    space = workspace()
    if space.own and space.unread_test:
        space.read_test(
            replace(space.unread_test, labels=read_table(content, name)), space.own.data
        )


def _bins(label: str, key: str, purpose: str) -> tuple[int, str]:
    kept: dict[str, Any] = {"persist_state": "session"}
    number, kind = st.columns(2, vertical_alignment="bottom", gap="xsmall")
    bins = number.number_input(label, 2, 100, 15, key=f"{key}-bins", **kept)
    binning = kind.selectbox(
        "Equal in",
        BINNINGS,
        key=f"{key}-binning",
        help=f"{purpose} Width: even steps of probability. Mass: the same number of rows in each.",
        **kept,
    )
    return bins, binning


def _methods(data: Predictions) -> tuple[tuple[str, ...], tuple[tuple[str, Any], ...]]:
    suited = [name for name in suited_methods(data) if name != "none"]
    default = [name for name in suited if not why_too_costly(name, data)]
    with st.expander("Methods"):
        methods = st.multiselect(
            "Methods to compare",
            suited,
            default,
            key=f"methods-{'-'.join(default)}",  # a choice lasts while the same methods suit
            help="\n".join(f"- **{name}**: {METHODS[name].summary}" for name in suited),
            persist_state="session",
        )
        if "histogram" not in methods:
            return tuple(methods), ()
        bins, binning = _bins("Histogram's bins", "fit", "The bins that histogram fits with.")
    return tuple(methods), (("bins", bins), ("binning", binning))


def _split(source: Source, test: Source | None) -> dict[str, Any]:
    data, split = source.data, dict[str, Any]()
    with st.expander("Held-out rows"):
        if test:
            st.caption("Every figure is measured on the test file.")
        elif st.toggle(
            "Cross-validate",
            value=data.rows < SMALL_FILE,
            key=f"cross-validate-{data.rows < SMALL_FILE}",
            help="Measure on every row in turn, in five folds, then refit on all. Best for small "
            "files, but it leaves no unseen rows to guarantee a threshold with.",
            persist_state="session",
        ):
            split["folds"] = 5
        else:
            share = st.slider(
                "Share held out", 10, 90, 50, 5, "%d%%", key="held-out", persist_state="session"
            )
            split["test_size"] = share / 100
        if data.columns is not None:
            names, likely = [None, *data.columns], likely_id_column(data)
            split["group"] = st.selectbox(
                "Id column",
                names,
                names.index(likely),
                format_func=lambda name: "(none)" if name is None else name,
                key=f"group-{source.serial}",
                help="A patient or user id. Its rows stay on one side of the split.",
                persist_state="session",
            )
        if not test:
            split["seed"] = st.number_input(
                "Seed", 0, 10**6, key="seed", help="Another seed splits the rows another way."
            )
    return split
