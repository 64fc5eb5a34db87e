"""The sidebar: the data, the methods, the split and the bins.

Every control but the measuring bins belongs to one file, so a new file starts from the defaults.
"""

from typing import Any

import streamlit as st

from calib_core import Predictions
from calib_core.methods import METHODS, baseline_of, default_methods, suited_methods
from calib_core.study import SMALL_FILE, Search
from calib_core.util import BINNINGS

from . import base_rate, file_panel
from .analysis import Analysis, StudySettings
from .controls import literal
from .file_panel import Question
from .source import Source
from .workspace import kept, workspace

AUTOMATIC, HOLD_OUT, CROSS_VALIDATE = "Automatic", "Hold out a share", "Cross-validate"


def draw() -> Question | None:
    """Bring the workspace's analysis up to date, unless a file raises a question."""
    space = workspace()
    with st.sidebar:
        chosen = file_panel.draw()
    source = file_panel.source_of(chosen)
    if isinstance(source, Question):
        space.end_analysis()
        return source

    with st.sidebar:
        model = _model(source)
        method_place = st.container()
        by = _segment_columns(source)
        bins, binning = _bins("Measuring bins", "measure", "The bins of ECE and the diagrams.")
        with st.expander("Methods"):
            methods, options = _methods(source)
        with method_place:
            method = _method_shown(source, methods)
        with st.expander("Held-out rows and base rate"):
            settings = StudySettings(**_split(source), base_rate=_base_rate(source))

    analysis = space.analysis
    if analysis is None or analysis.source is not source or analysis.settings != settings:
        space.end_analysis()
        analysis = space.analysis = Analysis(source, settings)
    analysis.method = method
    analysis.search = Search(methods, options, bins, binning, by=by)
    analysis.show_model(model)
    return None


def _own(name: str, source: Source) -> dict[str, Any]:
    """The keywords of a control that belongs to this file."""
    return kept(f"{name}-{source.key}")


def _model(source: Source) -> str | None:
    """The model that the user picked, or None for the best."""
    if len(source.models) == 1:
        return None
    return st.selectbox(
        "Model",
        list(source.models),
        index=None,
        placeholder="the best",
        help="The model that the pages show. A guarantee allows for your choice among them.",
        **_own("model", source),
    )


def _method_shown(source: Source, methods: list[str] | None) -> str:
    return st.selectbox(
        "Method shown",
        ["auto", *(methods or default_methods(source.first))],
        format_func=lambda name: "recommended" if name == "auto" else name,
        help="The method whose results, threshold and download the pages show.",
        **_own("shown", source),
    )


def _segment_columns(source: Source) -> tuple[str, ...]:
    data = source.first
    names = [] if data.columns is None else list(data.columns)
    if data.kind not in ("binary", "top-label") or not names:
        return ()
    chosen = st.multiselect(
        "Calibrate by",
        names,
        placeholder="no column",
        help="Adjust the probabilities within the values of these columns, such as a country. "
        "The calibrator then needs them in production too. Breakdown shows where that would help.",
        **_own("by", source),
    )
    return tuple(chosen)


def _bins(label: str, key: str, purpose: str) -> tuple[int, str]:
    left, right = st.columns(2, vertical_alignment="bottom", gap="xsmall")
    bins = left.number_input(label, min_value=2, max_value=100, value=15, **kept(f"{key}-bins"))
    binning = right.selectbox(
        "Equal in",
        BINNINGS,
        help=f"{purpose} Width: even steps of probability. Mass: the same number of rows in each.",
        **kept(f"{key}-binning"),
    )
    return bins, binning


def _methods(source: Source) -> tuple[list[str] | None, dict[str, Any]]:
    """The methods to compare, None if they are the default ones, and their options."""
    data = source.first
    baseline = baseline_of(data)
    suited = [name for name in suited_methods(data) if name != baseline]
    default = [name for name in default_methods(data) if name != baseline]
    chosen = st.multiselect(
        "Methods to compare",
        suited,
        default,
        help="\n".join(f"- **{name}**: {METHODS[name].summary}" for name in suited),
        **_own(f"methods-{'-'.join(default)}", source),  # a reading setting can change which suit
    )
    options = {}
    if "histogram" in chosen:
        purpose = "The bins that histogram fits with."
        bins, binning = _bins("Histogram's bins", f"fit-{source.key}", purpose)
        options["histogram"] = {"bins": bins, "binning": binning}
    if set(chosen) == set(default):
        return None, options
    return [baseline, *(name for name in suited if name in chosen)], options


def _split(source: Source) -> dict[str, Any]:
    split: dict[str, Any] = {}
    if source.tests:
        st.caption("Methods are fitted on the first file, and measured on the test file.")
    elif (way := _way(source)) == CROSS_VALIDATE:
        split["folds"] = st.number_input(
            "Folds", min_value=2, max_value=100, value=5, **_own("folds", source)
        )
    elif way == HOLD_OUT:
        percentage = st.slider(
            "Share held out",
            min_value=10,
            max_value=90,
            value=50,
            step=5,
            format="%d%%",
            **_own("held-out", source),
        )
        split["test_size"] = percentage / 100
    split["seed"] = st.number_input(
        "Seed",
        min_value=0,
        max_value=10**6,
        help="Another seed splits the rows another way.",
        **_own("seed", source),
    )
    return split


def _way(source: Source) -> str:
    return st.selectbox(
        "Split",
        [AUTOMATIC, HOLD_OUT, CROSS_VALIDATE],
        help=f"Automatic holds out half the rows, and cross-validates under {SMALL_FILE} rows. If "
        "you have named a time column, the later rows are the ones held out.",
        **_own("split", source),
    )


def _base_rate(source: Source) -> dict[str, float] | None:
    data: Predictions = source.first
    if data.kind == "multilabel":
        return None
    explanation = (
        "If the classes have other shares in production than in the file. The figures, the "
        "calibrator and the threshold are then those of that population."
    )
    if data.kind == "binary":
        labels = {data.classes[1]: "Share in production (% positive)"}
    else:
        named = st.multiselect(
            "Share in production",
            data.classes,
            help=f"{explanation} Classes that you do not name divide the rest.",
            placeholder="as in the file",
            **_own("base-rate", source),
        )
        labels = {name: f"% that are {literal(name)}" for name in named}

    keys = {name: f"base-rate-{name}-{source.key}" for name in labels}
    for name, label in labels.items():
        base_rate.ask(label, keys[name], help=explanation)
    return base_rate.given(keys)
