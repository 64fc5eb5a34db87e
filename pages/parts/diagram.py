"""The reliability diagram and key figures of a model before and after calibration."""

from collections.abc import Mapping

import pandas as pd
import streamlit as st

from calib_core.display import HEADINGS, ProbabilityAxis, legend_name, metric_text, reliability
from calib_core.measures import Evaluation, bin_free, log_odds_histogram, score_histogram

from . import text
from .glossary import HELP

BESIDE = {"ece": "noise_floor", "nll": "brier", "accuracy": "auc", "slope": "intercept"}


def probability_axis() -> ProbabilityAxis:
    name = "Log-odds axis"
    return ProbabilityAxis(
        st.toggle(name, key="log-odds", help=HELP[name], persist_state="session")
    )


def key_figures(evaluations: Mapping[str, Evaluation]) -> None:
    def change(metric: str) -> str:
        values = [getattr(evaluation, metric) for evaluation in evaluations.values()]
        return "–" if set(values) == {None} else " → ".join(metric_text(metric, v) for v in values)

    for column, (metric, second) in zip(st.columns(len(BESIDE)), BESIDE.items(), strict=True):
        name, other = HEADINGS[metric], HEADINGS[second]
        explanation = HELP[name] + (f"\n\n{other}: {HELP[other]}" if other in HELP else "")
        beside = f"{other} {change(second)}"
        column.metric(name, change(metric), beside, "off", delta_arrow="off", help=explanation)


def reliability_diagram(evaluations: Mapping[str, Evaluation]) -> None:
    picture = st.container()
    with st.container(horizontal=True):
        axis = probability_axis()
        no_bins = st.toggle("Bin-free", key="corp", help=HELP["Bin-free"], persist_state="session")
    shown = {method: evaluation.data for method, evaluation in evaluations.items()}
    top_label = shown["none"].kind != "binary"
    count = log_odds_histogram if axis.log_odds else score_histogram
    histograms = {method: count(data) for method, data in shown.items()}
    if no_bins:
        curves = {method: bin_free(data) for method, data in shown.items()}
        figure = reliability.bin_free(curves, top_label, axis, histograms)
        parts = ("Miscalibration", "Discrimination", "Uncertainty")
        rows = [
            {"Probabilities": legend_name(method)}
            | {part: f"{getattr(corp, part.lower()):.4f}" for part in parts}
            for method, corp in curves.items()
        ]
        st.caption("The Brier score of this view is miscalibration − discrimination + uncertainty.")
        text.table(pd.DataFrame(rows))
    else:
        bins = {method: evaluation.reliability for method, evaluation in evaluations.items()}
        figure = reliability.overlaid(bins, top_label, axis, histograms)
    with picture:
        text.chart(figure, "reliability")
    st.caption(
        "Below the dashed line the model states more than happens; above it, less. "
        + ("" if no_bins else "Vertical lines are 95% intervals.")
    )
