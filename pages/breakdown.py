"""Where is it still off?"""

from functools import partial

import streamlit as st

from calib_core.display import MOST_SHOWN, worst_groups
from calib_core.measures import breakdown, breakdown_ways
from calib_core.util import counted
from pages.parts import text
from pages.parts.study import current_study

study = current_study()
headline = st.container()
data = study.plan.test

ways = {way.label: way for way in breakdown_ways(data)}
way = st.selectbox(
    "Break down by",
    list(ways),
    key=f"way-{study.source.serial}",
    width=320,
    persist_state="session",
)
results = study.results()
bins = study.settings.bins, study.settings.binning
after = results.trial.calibrated
measure = partial(breakdown, data, ways[way], calibrated=after, bins=bins[0], binning=bins[1])
table = results.derived(("breakdown", way), (results.trial, bins), measure)

with headline:
    off, groups = int(table["off_after"].sum()), counted(len(table), "group")
    when = "Uncalibrated" if results.method == "none" else f"After {results.method}"
    if off:
        text.answer(
            f"{when}, {off:,} of {groups} {'is' if off == 1 else 'are'} off by more than noise."
        )
    else:
        text.answer(f"{when}, no group is off by more than noise: {groups} checked.")
    text.aside(f"{ways[way].description} {study.plan.description}")

text.chart(worst_groups(table, results.method), "groups")
st.caption(
    f"Worst first{f', {MOST_SHOWN} of {groups}' if len(table) > MOST_SHOWN else ''}. "
    "A bar that ends before its diamond is within noise. Small groups can hide large errors."
)
if (every_group := text.details("Every group")).open:
    shares = ["ECE before", "Noise floor before", "ECE after", "Noise floor after"]
    names = ["group", "rows", "ece", "noise_floor", "ece_after", "noise_floor_after", "off_after"]
    shown = table[names].set_axis(["Group", "Rows", *shares, "Still off"], axis=1)
    with every_group:
        text.table(shown, dict.fromkeys(shares, "percent"))
