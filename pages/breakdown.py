"""Where are the probabilities off?"""

from contextlib import suppress
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from calib_core import CalibrationError, Predictions
from calib_core.calibrator import segment_names
from calib_core.display import captions, figures, tables
from calib_core.measures import PERIODS, Way, breakdown, breakdown_ways, by_columns
from calib_core.study import breakdown_of
from calib_core.util import counted, listed
from pages.parts import text
from pages.parts.goal import last_usable
from pages.parts.workspace import calibrate_by, current, file_key, kept, set_setting

BEFORE_AND_AFTER, WHOLE_FILE = "Before and after", "Whole file"
MAX_ADJUSTMENTS = 500

analysis = current()
study, segments = analysis.study, analysis.segments_off
options: dict[str, Any] = {
    "day_first": analysis.upload.hints.day_first,
    "bins": analysis.search.bins,
    "binning": analysis.search.binning,
}


def ways_of(data: Predictions) -> dict[str, Way]:
    """By label. First come the columns that the user calibrates by, then those found to be off."""
    ways = analysis.cached("ways", data, partial(breakdown_ways, data))
    available = set() if data.columns is None else set(data.columns)
    first = [*segments["columns"], *((name,) for name in analysis.by)]
    first.sort(key=lambda names: not set(names) <= set(analysis.by))
    found = [by_columns(data, names) for names in first if set(names) <= available]
    return {way.label: way for way in [*found, *ways]}


def ask_way(data: Predictions) -> Way:
    ways, key = ways_of(data), file_key("way")

    def remember_for_the_report() -> None:
        set_setting(file_key("report-by"), ways[st.session_state[key]].columns)

    label = st.selectbox(
        "Break down by", list(ways), on_change=remember_for_the_report, **kept(key)
    )
    return ways[label]


def ask_period(way: Way) -> str | None:
    if not way.is_dated:
        return None
    return st.selectbox(
        "Period",
        [None, *PERIODS],
        format_func=lambda period: period or "automatic",
        width=160,
        **kept(file_key("period")),
    )


def ask_rows() -> str:
    """A segment shows on the whole file, unless a fault that all groups share hides it there."""
    views = [BEFORE_AND_AFTER, WHOLE_FILE]
    starts_whole = False
    if len(segments) and not analysis.by:
        worst = segments.iloc[0]
        own_error = abs(worst["observed"] - worst["probability"])
        shared_error = abs(worst["expected"] - worst["probability"])
        starts_whole = bool(own_error > 1.5 * shared_error)
    if starts_whole:
        views.reverse()
    return text.choice("Rows", views, file_key(f"breakdown-rows-{starts_whole}"))


def whole_file(way: Way, period: str | None) -> pd.DataFrame:
    measure = partial(breakdown, analysis.data, way, period=period, **options)
    table = analysis.cached("whole breakdown", (way, period, options), measure)
    table.attrs["rows"] = f"Uncalibrated, on all {counted(analysis.data.rows)}."
    return table


def before_and_after(way: Way, period: str | None) -> tuple[pd.DataFrame, str]:
    results, deployed = analysis.results(), None
    if not results.waiting and (goal := last_usable()):
        with suppress(CalibrationError):  # Thresholds and Export say what is wrong with it
            deployed = results.fit(goal).reached()
    trial = results.trial
    measure = partial(breakdown_of, study, trial, way, deployed, period=period, **options)
    return analysis.cached(
        "breakdown", (way, period, trial, deployed, options), measure
    ), results.method


def headline(table: pd.DataFrame, way: Way, is_whole: bool) -> None:
    found = [each.sentence for each in segments.itertuples() if each.columns == way.columns]
    about = [table.attrs["details"], table.attrs["rows"]]
    if found and not set(way.columns) <= set(analysis.by):
        text.answer(found[0], "bad")
        if not is_whole:
            about[0] = table.attrs["headline"]
    elif not is_whole and analysis.results().waiting:
        text.waiting()
    else:
        text.answer(table.attrs["headline"], table.attrs["state"])
    text.aside(" ".join(filter(None, [way.description, *about])))


def offer_to_calibrate(way: Way) -> None:
    """The user chooses the columns, as one may be protected, or absent in production."""
    if not way.columns or way.is_dated or set(way.columns) <= set(analysis.by):
        return
    try:
        segment_names(analysis.data, list(dict.fromkeys([*analysis.by, *way.columns])))
    except CalibrationError as error:
        if way.columns in list(segments["columns"]):
            text.aside(error.note)
        return
    words = "Calibrate by this column" if len(way.columns) == 1 else "Calibrate by these columns"
    if analysis.by:
        words += " too"

    def calibrate() -> None:
        calibrate_by(dict.fromkeys([*analysis.by, *way.columns]))
        set_setting(file_key("way"), way.label)

    why = "Each value gets an adjustment of its own. Production will need the column."
    st.button(words, type="primary" if len(segments) else "secondary", help=why, on_click=calibrate)


def adjustments() -> None:
    results = analysis.results()
    if results.waiting:
        return
    gain = results.comparison.segments
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(gain.sentence if gain else "", width="stretch")
            st.button("Stop calibrating by segment", on_click=calibrate_by, args=[()])
        table = results.trial.calibrator.adjustments()
        if table.empty:
            st.text(f"No value of {listed(analysis.by)} needs an adjustment.")
            return
        text.table(tables.adjustments_table(table.head(MAX_ADJUSTMENTS)))
        st.caption(captions.ADJUSTMENTS)


def curves(table: pd.DataFrame, method: str, way: Way) -> None:
    """The first groups' reliability curves, and any other that the user asks for."""
    most = figures.breakdown.MAX_CURVES
    shown = table.tail(most) if way.is_dated else table.head(most)
    if len(table) > most:
        chosen = st.multiselect(
            "Reliability curves",
            table["group"].tolist(),
            max_selections=2 * most,
            placeholder=f"The {'latest' if way.is_dated else 'first'} {most}, or choose others",
            **kept(file_key(f"curves-{way.label}")),
        )
        if chosen:
            shown = table[table["group"].isin(chosen)]
    levels = analysis.data.model_output.origin.levels
    with st.container(horizontal=True):
        for index, figure in enumerate(figures.breakdown.curves(shown, method, levels)):
            with st.container(width=figures.breakdown.PANEL_HEIGHT + 10):
                text.chart(figure, f"breakdown-curve-{index}")


top = st.container(gap="xsmall")
with st.container(horizontal=True, vertical_alignment="bottom"):
    way_box, period_box = st.container(width=320), st.container(width="content")
    is_whole = ask_rows() == WHOLE_FILE
    # A test file may have other columns than the first file.
    has_test_file = not is_whole and study.split.kind == "test file"
    with way_box:
        way = ask_way(study.test if has_test_file else analysis.data)
    with period_box:
        period = ask_period(way)
    offer_to_calibrate(way)

if is_whole:
    table, method = whole_file(way, period), "none"
else:
    table, method = before_and_after(way, period)
with top:
    headline(table, way, is_whole)
text.chart(figures.breakdown.picture(table, method, analysis.data.kind), "breakdown-chart")
st.caption(captions.breakdown(table, figures.breakdown.MAX_SHOWN))
if analysis.by:
    adjustments()

if (box := text.details("Each reliability curve")).open:
    with box:
        curves(table, method, way)
text.table(tables.breakdown_table(table))
if not table.attrs["is_plain"]:
    st.caption(captions.GROUPS)
if len(segments) > 1 and (box := text.details("All segments that are off")).open:
    with box:
        text.table(tables.segments_table(segments))
        st.caption("Worst first. Each is off even after allowing for those above it.")
text.notes(analysis.data.notes if is_whole else study.notes)
text.next_step("thresholds", "Choose a threshold")
