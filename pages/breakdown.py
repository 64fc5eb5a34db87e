"""Where is it still off?"""

from functools import partial
from typing import Any

import streamlit as st

from calib_core.data import view_name
from calib_core.display import MOST_SHOWN, worst_groups
from calib_core.measures import breakdown
from calib_core.util import counted
from pages.parts import text
from pages.parts.study import current_study

study = current_study()
headline = st.container()
data = study.plan.test

ways: dict[str, tuple[Any, str]] = {}
if data.kind != "binary":
    ways["Predicted class"] = (
        breakdown.by_predicted_class,
        "The top label's calibration among the rows that the raw model gives to each class.",
    )
if data.kind == "multiclass":
    ways["Each class against the rest"] = (
        breakdown.by_class,
        "Each class's own probability on every row. Rows counts those truly of the class.",
    )
    ways["The truth is in the top k"] = (
        breakdown.by_top_k,
        "The k highest probabilities summed, against how often one of those classes is true.",
    )
for column in () if data.columns is None else data.columns:
    ways[f"Column: {column}"] = (
        partial(breakdown.by_column, column=column),
        f"The calibration of {view_name(data)} within each group.",
    )
if data.kind == "binary":
    ways["Predicted class"] = (
        breakdown.by_predicted_class,
        f"The calibration of {view_name(data)} on each side of 0.5. Add a column such as region or "
        "device to the file, to break it down by that.",
    )

way = st.selectbox(
    "Break down by",
    list(ways),
    key=f"way-{study.source.serial}",
    width=320,
    persist_state="session",
)
results = study.results()
bins = study.settings.bins, study.settings.binning
measure = partial(ways[way][0], data, results.trial.calibrated, *bins)
table = results.derived(("breakdown", way), (results.trial, bins), measure)

with headline:
    off, groups = int(table["off"].sum()), counted(len(table), "group")
    when = "Uncalibrated" if results.method == "none" else f"After {results.method}"
    if off:
        text.answer(
            f"{when}, {off:,} of {groups} {'is' if off == 1 else 'are'} off by more than noise: "
            "chance alone flags about one in twenty."
        )
    else:
        text.answer(f"{when}, no group is off by more than noise: {groups} checked.")
    text.aside(f"{ways[way][1]} {study.plan.description}")

text.chart(worst_groups(table, results.method), "groups")
st.caption(
    f"Worst first{f', {MOST_SHOWN} of {groups}' if len(table) > MOST_SHOWN else ''}. "
    "A bar that ends before its diamond is within noise. Small groups can hide large errors."
)
if (every_group := text.details("Every group")).open:
    shares = ["ECE before", "Noise floor before", "ECE after", "Noise floor after"]
    shown = table.set_axis(["Group", "Rows", *shares, "Still off"], axis=1)
    with every_group:
        text.table(shown, dict.fromkeys(shares, "percent"))
