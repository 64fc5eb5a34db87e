"""Can I trust these scores?"""

from dataclasses import replace
from functools import partial

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from calib_core import CalibrationError, Predictions
from calib_core.data import tag_data
from calib_core.display import captions, figures, tables
from calib_core.measures import Evaluation
from calib_core.study import map_points
from pages.parts import diagram, downloads, reading, text
from pages.parts.workspace import current, file_key, kept

WHOLE_FILE, BEFORE_AND_AFTER, CALIBRATED = "Whole file", "Before and after", "After calibration"

analysis = current()


def headline(whole: Evaluation) -> None:
    text.answer(whole.summary, whole.state)
    count = len(analysis.studies)
    if count > 1:
        until = "" if analysis.is_model_settled else ", until the best has been found"
        text.aside(f'This is "{analysis.model}", one of {count} models{until}.')


def ask_tag(whole: Evaluation) -> str | None:
    if whole.tags is None:
        return None
    return st.selectbox(
        "Tag",
        [None, *whole.tags["tag"]],
        format_func=lambda name: "All tags together" if name is None else name,
        label_visibility="collapsed",
        width=220,
        **kept(file_key("tag")),
    )


def measured(slot: str, data: Predictions, tag: str | None = None) -> Evaluation:
    """The evaluation of these rows, or of one of their tags."""
    if tag is None:
        return analysis.evaluate(slot, data)

    def of_tag() -> Predictions:
        stored = replace(data, model_output=data.model_output.stored())
        return tag_data(stored, data.classes.index(tag))

    return analysis.evaluate(f"{slot} tag", analysis.cached(("tag", slot), (data, tag), of_tag))


def held_out(tag: str | None) -> tuple[dict[str, Evaluation], str]:
    """The held-out rows before and after the method, by method, and the words for them."""
    study, results = analysis.study, analysis.results()
    comparison, method = results.comparison, results.method
    shown = {}
    if analysis.data.scale != "score":
        shown["none"] = measured("before", study.test, tag)
    if results.search.by:
        shown[figures.ADJUSTED] = measured("after", results.trial.calibrated, tag)
    elif method != "none":
        shown[method] = measured("after", results.trial.calibrated, tag)

    if results.waiting:
        return shown, "The methods are still being fitted."
    if method != comparison.recommended:
        return shown, captions.before_and_after(study, f"{method} (your choice)")
    if method == comparison.baseline and not results.search.by:
        return shown, f"{comparison.reason} {study.description}"
    return shown, captions.before_and_after(study, f"{method} (recommended)")


def probabilities(whole: Evaluation) -> None:
    """The reliability diagram, of the whole file or of the held-out rows."""
    with st.container(horizontal=True, vertical_alignment="center"):
        view = text.choice("Show", [WHOLE_FILE, BEFORE_AND_AFTER], file_key("overview"))
        tag = ask_tag(whole)
        judged = measured("whole", analysis.data, tag)
        axis = diagram.probability_axis(judged)
        is_bin_free = st.toggle("Bin-free", help=captions.BIN_FREE, **kept("bin-free"))

    if view == BEFORE_AND_AFTER:
        shown, about = held_out(tag)
    elif tag is None:
        shown, about = {"none": judged}, f"{judged.details} {captions.whole_file(judged)}"
    else:
        shown, about = {"none": judged}, f'"{tag}": {judged.summary} {judged.details}'

    if is_bin_free:
        figure = figures.reliability.without_bins(shown, axis)
    else:
        place = judged.place if view == WHOLE_FILE else None
        figure = figures.reliability.diagram(shown, axis, place=place)
    caption = captions.BIN_FREE if is_bin_free else captions.DIAGRAM
    side_by_side(figure, shown, about, caption, is_bin_free)
    for_publication(shown, judged, axis)


def plain_scores(whole: Evaluation) -> None:
    """The observed rate against the score in its own units, or the diagram once calibrated."""
    view = text.choice("Show", [WHOLE_FILE, CALIBRATED], file_key("overview-plain"))
    axis = figures.ProbabilityAxis()
    if view == CALIBRATED:
        shown, about = held_out(tag=None)
        figure, caption = figures.reliability.diagram(shown, axis), captions.DIAGRAM
    else:
        shown, about = {"none": whole}, whole.details
        figure = figures.reliability.against_score(whole, fitted_curve())
        caption = captions.against_score(whole)
    side_by_side(figure, shown, about, caption, is_bin_free=False)
    for_publication(shown, whole, axis)


def fitted_curve() -> dict[str, pd.DataFrame]:
    """The points of the method's map, by its name; none until it has been fitted."""
    if not analysis.study.can_be_split:
        return {}
    results = analysis.results()
    if results.waiting:
        return {}
    trial = results.comparison.trials[results.method]
    points = analysis.cached("fitted curve", trial, partial(map_points, analysis.data, trial))
    return {results.method: points}


def side_by_side(
    figure: go.Figure, shown: dict[str, Evaluation], about: str, caption: str, is_bin_free: bool
) -> None:
    headings = ["Before", "After"] if len(shown) == 2 else ["Value"]
    by_heading = dict(zip(headings, shown.values(), strict=True))
    left, right = st.columns([3, 2], width=diagram.WIDEST)
    with left:
        text.chart(figure, "reliability", downloads=False)  # the page offers a better file
    with right:
        text.aside(about)
        if is_bin_free:
            diagram.key_figures(diagram.brier_parts(by_heading))
            st.caption("The Brier score is miscalibration − discrimination + uncertainty.")
        else:
            diagram.key_figures(tables.key_figures_table(by_heading))
        st.caption(caption)


def for_publication(
    shown: dict[str, Evaluation], judged: Evaluation, axis: figures.ProbabilityAxis
) -> None:
    box = text.details("For a paper: all figures with their intervals, and the diagram to print")
    if not box.open:
        return
    with box:
        st.caption("These figures are of the whole file, before calibration.")
        with st.container(width=480):
            diagram.key_figures(tables.figures_table(judged))
        draw = partial(figures.reliability.paper_svg, shown, axis)
        downloads.button("Download the diagram (SVG)", draw, "reliability.svg")


def notes(whole: Evaluation) -> list[str]:
    about_figures = analysis.cached("notes", whole, lambda: whole.notes)
    try:
        analysis.start_fits(analysis.model)  # so that the next page need not wait as long
        return [*analysis.study.notes, *about_figures]
    except CalibrationError as error:  # rows that cannot be split can still be measured
        return [error.note, *about_figures]


def segment_that_is_off() -> None:
    found = analysis.segments_off
    if found.empty:
        return
    with st.container(horizontal=True, vertical_alignment="center", key="finding"):
        st.text(found.attrs["headline"], width="stretch")
        text.next_step("breakdown", "See where", width="content")


whole = measured("whole", analysis.data)
top = st.container(gap="xsmall")
with top:
    headline(whole)
reading.about()
if whole.is_plain:
    plain_scores(whole)
else:
    probabilities(whole)
with top:  # the search comes after the diagram, which must not wait for it
    segment_that_is_off()

text.notes(notes(whole))
if whole.tags is not None:
    st.caption(captions.TAGS)
    text.table(tables.tags_table(whole.tags))
if whole.state == "good":
    text.next_step("thresholds", "Choose a threshold")
else:
    text.next_step("compare", "See which method calibrates best")
