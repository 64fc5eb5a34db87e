"""Can I trust these probabilities?"""

from dataclasses import replace

import streamlit as st

from calib_core import CalibrationError, Predictions
from calib_core.data import tag_data
from calib_core.display import captions, figures, tables
from calib_core.measures import Evaluation
from calib_core.study import method_notes
from pages.parts import diagram, reading, text
from pages.parts.analysis import Results
from pages.parts.workspace import current, kept

BEFORE_AND_AFTER, WHOLE_FILE, BIN_FREE = "Before and after", "Whole file", "Bin-free"

analysis = current()
study = analysis.study


def ask_tag(whole: Evaluation) -> str | None:
    if whole.tags is None:
        return None
    return st.selectbox(
        "Tag",
        [None, *whole.tags["tag"]],
        format_func=lambda name: "All tags together" if name is None else name,
        label_visibility="collapsed",
        width=220,
        **kept(f"tag-{analysis.key}"),
    )


def measured(slot: str, data: Predictions, tag: str | None) -> Evaluation:
    def of_tag() -> Predictions:
        stored = replace(data, model_output=data.model_output.stored())
        return tag_data(stored, data.classes.index(str(tag)))

    if tag is None:
        return analysis.evaluate(slot, data)
    return analysis.evaluate(f"{slot} tag", analysis.cached(("tag", slot), (data, tag), of_tag))


def held_out(results: Results, tag: str | None) -> tuple[dict[str, Evaluation], str]:
    """The test rows before and after the method, and the words for that."""
    shown = {"none": measured("before", study.test, tag)}
    if results.method == "none":
        return shown, f"Uncalibrated. {study.description}"
    shown[results.method] = measured("after", results.trial.calibrated, tag)
    why = "recommended" if results.method == results.comparison.recommended else "your choice"
    return shown, captions.before_and_after(study, f"{results.method} ({why})")


def method_remarks(results: Results) -> list[str]:
    """What the method shown warns of. A change of predictions matters here if it costs accuracy."""
    comparison, method = results.comparison, results.method
    remarks = results.trial.calibrator.notes
    if comparison.evaluations[method].accuracy < comparison.evaluations["none"].accuracy:
        remarks = method_notes(comparison, method)
    return [f"{method}: {remark}" for remark in remarks]


def draw(whole: Evaluation, results: Results | None, notes: list[str]) -> None:
    # With no method to show, held-out rows would only repeat the whole file less precisely.
    compares = results and (results.method != "none" or study.split.kind == "test file")
    with st.container(horizontal=True, vertical_alignment="center"):
        views = [*([BEFORE_AND_AFTER] if compares else []), WHOLE_FILE, BIN_FREE]
        view = text.choice("Show", views, "overview" if compares else "overview-raw")
        tag = ask_tag(whole)
        judged = measured("whole", analysis.data, tag)
        axis = diagram.probability_axis(judged)
    if tag is not None:
        text.aside(f'"{tag}", on its own: {judged.summary}')
    shown, about, place = {"none": judged}, "Uncalibrated, on the whole file.", judged.place
    if results and compares and view != WHOLE_FILE:
        shown, about = held_out(results, tag)
        place = None if study.split.kind == "test file" else place
    elif results and not compares and not results.pending:
        about += f" {results.comparison.reason}"
    headings = ["Before", "After"] if len(shown) == 2 else ["Value"]
    columns = dict(zip(headings, shown.values(), strict=True))
    if view == BIN_FREE:
        figure, table = figures.reliability.without_bins(shown, axis), diagram.brier_parts(columns)
        about += " The Brier score of this view is miscalibration − discrimination + uncertainty."
    else:
        figure = figures.reliability.diagram(shown, axis, place=place)
        whole_file = view == WHOLE_FILE
        table = tables.figures_table(judged) if whole_file else tables.key_figures_table(columns)
    left, right = st.columns([3, 2], width=diagram.WIDEST)
    with left:
        text.chart(figure, "reliability")
    with right:
        text.aside(about)
        diagram.key_figures(table)
        text.notes(notes)
    st.caption(captions.BIN_FREE if view == BIN_FREE else captions.DIAGRAM)


whole = measured("whole", analysis.data, None)
worst = ""
if whole.tags is not None and whole.tags["off"].any():
    worst = f' For its size, the worst is "{whole.tags["tag"].iloc[0]}".'
text.answer(whole.summary + worst)
model = ""
if len(analysis.studies) > 1:
    model = f'This is "{analysis.model}", one of {len(analysis.studies)} models in the sidebar. '
text.aside(model + captions.whole_file(whole))
try:
    notes = [*study.notes]
except CalibrationError as error:  # rows that cannot be split can still be measured
    results, notes = None, [error.note]
else:
    results = analysis.results()
    notes += method_remarks(results)

draw(whole, results, [*notes, *analysis.cached("notes", whole, lambda: whole.notes)])
if whole.tags is not None:
    st.caption(captions.TAGS)
    text.table(tables.tags_table(whole.tags))
reading.about()
