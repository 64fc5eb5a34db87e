"""Where are the probabilities off?"""

from contextlib import suppress
from functools import partial

import pandas as pd
import streamlit as st

from calib_core import CalibrationError
from calib_core.display import captions, figures, tables
from calib_core.measures import Way, breakdown, breakdown_ways
from calib_core.study import breakdown_of
from calib_core.util import counted
from pages.parts import text
from pages.parts.goal import last_usable
from pages.parts.workspace import current, kept

analysis = current()
study, results = analysis.study, analysis.results()


def before_and_after(way: Way) -> tuple[pd.DataFrame, str]:
    calibrator = results.trial.calibrator
    if not results.waiting and (goal := last_usable()):
        with suppress(CalibrationError):  # Thresholds and Export say what is wrong with it
            calibrator = results.fit(goal).reached()
    measure = partial(breakdown_of, study, results.comparison, way, calibrator)
    table = analysis.cached("breakdown", (way, results.comparison, calibrator), measure)
    return table, calibrator.method


def whole_file(way: Way) -> pd.DataFrame:
    search = analysis.search
    measure = partial(breakdown, analysis.data, way, bins=search.bins, binning=search.binning)
    table = analysis.cached("whole breakdown", (way, search), measure)
    table.attrs["rows"] = f"Uncalibrated, on all {counted(analysis.data.rows)}."
    return table


headline = st.container()
with st.container(horizontal=True, vertical_alignment="bottom"):
    controls, switch = st.container(width=320), st.container(width="content")
with switch:
    is_whole = text.choice("Rows", ["Before and after", "Whole file"], "breakdown") == "Whole file"
# A test file may have other columns than the first file.
data = study.test if study.split.kind == "test file" and not is_whole else analysis.data
ways = {way.label: way for way in analysis.cached("ways", data, partial(breakdown_ways, data))}
way = ways[controls.selectbox("Break down by", list(ways), **kept(f"way-{analysis.key}"))]
table, method = (whole_file(way), "none") if is_whole else before_and_after(way)

with headline:
    text.answer(table.attrs["headline"])
    text.aside(f"{way.description} {table.attrs['rows']}")
text.chart(figures.breakdown.picture(table, method, data.kind), "breakdown-chart")
st.caption(captions.breakdown(table, figures.breakdown.MAX_SHOWN))
if (details := text.details("Every period" if "start" in table else "Every group")).open:
    with details:
        text.table(tables.breakdown_table(table))
        st.caption(table.attrs.get("rule", ""))
text.notes(study.notes)
