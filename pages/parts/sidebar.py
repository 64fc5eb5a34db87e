"""The sidebar: the data, the methods, the split and the bins. It is the same on every page."""

from typing import Any

import streamlit as st

from calib_core import Predictions
from calib_core.methods import METHODS, default_methods, suited_methods
from calib_core.study import SMALL_FILE, Search
from calib_core.util import BINNINGS

from . import file_panel
from .analysis import Analysis, Sampling
from .controls import literal
from .file_panel import Question
from .source import Source
from .workspace import kept, workspace

AUTOMATIC, HOLD_OUT, CROSS_VALIDATE = "Automatic", "Hold out a share", "Cross-validate"


def draw() -> Question | None:
    """Bring the workspace's analysis up to date, unless a file raises a question."""
    with st.sidebar:
        chosen = file_panel.draw()
    source = file_panel.source_of(chosen)
    if isinstance(source, Question):
        workspace().end_analysis()
        return source
    with st.sidebar:
        model = _model(source)
        shown_slot = st.container()
        bins = _bins("Measuring bins", "measure", "The bins of ECE and the diagrams.")
        methods, options = _methods(source.first)
        method = shown_slot.selectbox(
            "Method shown",
            ["auto", *(methods or default_methods(source.first))],
            format_func=lambda name: "recommended" if name == "auto" else name,
            help="The method whose results, threshold and download the pages show.",
            **kept("shown"),
        )
        with st.expander("Held-out rows and base rate"):
            sampling = Sampling(**_split(source), base_rate=_base_rate(source))
    space = workspace()
    analysis = space.analysis
    if analysis is None or (analysis.source, analysis.sampling) != (source, sampling):
        space.end_analysis()
        analysis = space.analysis = Analysis(source, sampling)
    analysis.model, analysis.method = model, method
    analysis.search = Search(methods, options, *bins)
    return None


def _model(source: Source) -> str:
    if len(source.models) == 1:
        return next(iter(source.models))
    explanation = "The model that the pages show. A guarantee allows for your choice among them."
    return st.selectbox(
        "Model", list(source.models), help=explanation, **kept(f"model-{source.key}")
    )


def _bins(label: str, key: str, purpose: str) -> tuple[int, str]:
    number, kind = st.columns(2, vertical_alignment="bottom", gap="xsmall")
    bins = number.number_input(label, 2, 100, 15, **kept(f"{key}-bins"))
    binning = kind.selectbox(
        "Equal in",
        BINNINGS,
        help=f"{purpose} Width: even steps of probability. Mass: the same number of rows in each.",
        **kept(f"{key}-binning"),
    )
    return bins, binning


def _methods(data: Predictions) -> tuple[list[str] | None, dict[str, Any]]:
    """The methods to compare, None if they are the default ones, and their options."""
    suited = [name for name in suited_methods(data) if name != "none"]
    default = [name for name in default_methods(data) if name != "none"]
    options = {}
    with st.expander("Methods"):
        chosen = st.multiselect(
            "Methods to compare",
            suited,
            default,
            help="\n".join(f"- **{name}**: {METHODS[name].summary}" for name in suited),
            **kept(f"methods-{'-'.join(default)}"),  # a choice lasts while the same methods suit
        )
        if "histogram" in chosen:
            bins, binning = _bins("Histogram's bins", "fit", "The bins that histogram fits with.")
            options["histogram"] = {"bins": bins, "binning": binning}
    methods = ["none", *(name for name in suited if name in chosen)]
    return None if set(chosen) == set(default) else methods, options


def _split(source: Source) -> dict[str, Any]:
    split, by_time = dict[str, Any](), source.first.times is not None
    if source.tests:
        st.caption("Methods are fitted on the first file, and measured on the test file.")
    elif (way := _way(by_time)) == CROSS_VALIDATE:
        split["folds"] = st.number_input("Folds", 2, 100, 5, **kept("folds"))
    elif way == HOLD_OUT:
        share = st.slider("Share held out", 10, 90, 50, 5, "%d%%", **kept("held-out"))
        split["test_size"] = share / 100
    if by_time and not source.tests:
        st.caption("By time: methods are fitted on earlier rows, and measured on later ones.")
    explanation = "Another seed splits the rows another way."
    return split | {"seed": st.number_input("Seed", 0, 10**6, help=explanation, **kept("seed"))}


def _way(by_time: bool) -> str:
    return st.selectbox(
        "Split",
        [AUTOMATIC, HOLD_OUT] if by_time else [AUTOMATIC, HOLD_OUT, CROSS_VALIDATE],
        help="Automatic holds out half the rows, the later half if there is a time column. Under "
        f"{SMALL_FILE} rows without one it cross-validates. Name a time, group id or weight column "
        "on Overview, under “Check or change how the file was read”.",
        **kept("split"),
    )


def _base_rate(source: Source) -> dict[str, float] | None:
    data, key = source.first, f"base-rate-{source.key}"
    if data.kind == "multilabel":
        return None
    explanation = (
        "If the classes have other shares in production than in the file. The figures, the "
        "calibrator and the threshold are then those of that population."
    )
    if data.kind == "binary":
        label, positive = "Share in production (% positive)", data.classes[1]
        shares = {positive: _percent(label, f"{key}-{positive}", explanation)}
    else:
        named = st.multiselect(
            "Share in production",
            data.classes,
            help=f"{explanation} Classes that you do not name divide the rest.",
            placeholder="as in the file",
            **kept(key),
        )
        shares = {name: _percent(f"% that are {literal(name)}", f"{key}-{name}") for name in named}
    return {name: share for name, share in shares.items() if share is not None} or None


def _percent(label: str, key: str, explanation: str | None = None) -> float | None:
    value = st.number_input(
        label,
        0.00001,
        99.99999,
        None,
        0.1,
        "%g",
        help=explanation,
        placeholder="as in the file",
        **kept(key),
    )
    return None if value is None else round(value / 100, 12)
