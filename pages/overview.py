"""Can I trust these scores?"""

from dataclasses import replace

import streamlit as st

from calib_core import CalibrationError, Predictions
from calib_core.data import tag_data
from calib_core.display import captions, figures, tables
from calib_core.measures import Evaluation
from pages.parts import diagram, reading, text
from pages.parts.workspace import current, file_key, kept

WHOLE_FILE, BEFORE_AND_AFTER = "Whole file", "Before and after"

analysis = current()


def headline(whole: Evaluation) -> None:
    text.answer(whole.summary)
    text.aside(" ".join(filter(None, [which_model(), captions.whole_file(whole)])))


def which_model() -> str:
    count = len(analysis.studies)
    if count == 1:
        return ""
    sentence = f'This is "{analysis.model}", one of {count} models.'
    if not analysis.is_model_settled:
        sentence += " The best will take its place when all have been fitted."
    return sentence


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


def measured(slot: str, data: Predictions, tag: str | None) -> Evaluation:
    """The evaluation of these rows, or of one of their tags."""
    if tag is None:
        return analysis.evaluate(slot, data)

    def of_tag() -> Predictions:
        stored = replace(data, model_output=data.model_output.stored())
        return tag_data(stored, data.classes.index(tag))

    return analysis.evaluate(f"{slot} tag", analysis.cached(("tag", slot), (data, tag), of_tag))


def before_and_after(tag: str | None) -> tuple[dict[str, Evaluation], str]:
    """The held-out rows by method, uncalibrated first, and the words for them."""
    study, results = analysis.study, analysis.results()
    shown = {"none": measured("before", study.test, tag)}
    if results.method == "none":
        why = (
            "The methods are still being fitted." if results.waiting else results.comparison.reason
        )
        return shown, f"{why} {study.description}"
    shown[results.method] = measured("after", results.trial.calibrated, tag)
    why = "recommended" if results.method == results.comparison.recommended else "your choice"
    return shown, captions.before_and_after(study, f"{results.method} ({why})")


def picture(whole: Evaluation) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        view = text.choice("Show", [WHOLE_FILE, BEFORE_AND_AFTER], file_key("overview"))
        tag = ask_tag(whole)
        judged = measured("whole", analysis.data, tag)
        axis = diagram.probability_axis(judged)
        is_bin_free = st.toggle("Bin-free", help=captions.BIN_FREE, **kept("bin-free"))
    if tag is not None:
        text.aside(f'"{tag}", on its own: {judged.summary}')

    if view == WHOLE_FILE:
        shown, about, place = {"none": judged}, "", judged.place
    else:
        shown, about = before_and_after(tag)
        place = None
    headings = ["Before", "After"] if len(shown) == 2 else ["Value"]
    by_heading = dict(zip(headings, shown.values(), strict=True))

    if is_bin_free:
        figure = figures.reliability.without_bins(shown, axis)
        table = diagram.brier_parts(by_heading)
        about += " The Brier score of this view is miscalibration − discrimination + uncertainty."
    elif view == WHOLE_FILE:
        figure = figures.reliability.diagram(shown, axis, place=place)
        table = tables.figures_table(judged)
    else:
        figure = figures.reliability.diagram(shown, axis)
        table = tables.key_figures_table(by_heading)

    left, right = st.columns([3, 2], width=diagram.WIDEST)
    with left:
        text.chart(figure, "reliability")
    with right:
        if about:
            text.aside(about)
        diagram.key_figures(table)
        st.caption(captions.BIN_FREE if is_bin_free else captions.DIAGRAM)


def notes(whole: Evaluation) -> list[str]:
    about_figures = analysis.cached("notes", whole, lambda: whole.notes)
    try:
        analysis.start_fits(analysis.model)  # so that the next page need not wait as long
        return [*analysis.study.notes, *about_figures]
    except CalibrationError as error:  # rows that cannot be split can still be measured
        return [error.note, *about_figures]


whole = measured("whole", analysis.data, None)
with st.container(gap="xsmall"):
    headline(whole)
reading.about()
picture(whole)
text.notes(notes(whole))
if whole.tags is not None:
    st.caption(captions.TAGS)
    text.table(tables.tags_table(whole.tags))
text.next_step("compare", "See which method fixes the scores best")
