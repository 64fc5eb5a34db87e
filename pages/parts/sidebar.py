"""The sidebar: the data, the methods, the split and the bins. It is the same on every page."""

from functools import cache
from typing import Any

import streamlit as st

from calib_core import Predictions
from calib_core.examples import EXAMPLES
from calib_core.methods import METHODS, default_methods, suited_methods
from calib_core.reading import interpret_models
from calib_core.study import Search
from calib_core.util import BINNINGS

from . import uploads
from .analysis import Analysis, Source, studies_of
from .files import File, Upload
from .workspace import FIT, cached, kept, workspace


@cache
def example(name: str) -> Source:
    path = EXAMPLES[name].file
    upload = Upload(File(path.name, path.read_bytes()))
    return Source(upload, interpret_models({upload.name: upload.table}), EXAMPLES[name])


def draw() -> None:
    space = workspace()
    uploads.receive()
    with st.sidebar:
        source = example(st.selectbox("Data", list(EXAMPLES), **kept("source")))
        if own := uploads.uploader("Upload predictions", FIT):
            source = cached(
                "own",
                own,
                lambda: Source(
                    own, interpret_models({own.name: own.table}, own.hints, own.labels_table)
                ),
            )
        if space.analysis is None or space.analysis.source is not source:
            space.analysis = Analysis(
                source, studies_of(source.models, {}, {}), next(iter(source.models))
            )
        analysis = space.analysis
        if len(source.models) > 1:
            analysis.model = st.selectbox(
                "Model", list(source.models), **kept(f"model-{analysis.key}")
            )
        shown_slot = st.container()
        bins = _bins("Measuring bins", "measure", "The bins of ECE and the diagrams.")
        methods, options = _methods(analysis.data)
        analysis.method = shown_slot.selectbox(
            "Method shown",
            ["auto", *(methods or default_methods(analysis.data))],
            format_func=lambda name: "recommended" if name == "auto" else name,
            help="The method whose results, threshold and download the pages show.",
            **kept("shown"),
        )
    analysis.search = Search(methods, options, *bins)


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
