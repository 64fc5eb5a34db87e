"""Which rows should I label?"""

from contextlib import suppress

import streamlit as st

from calib_core import CalibrationError, Calibrator, LabelPlan, check, export
from calib_core.display import figures
from calib_core.labelling import MAX_LABELS, as_asked, finding_of
from pages.parts import downloads, label_plan, text, uploads
from pages.parts.label_plan import Planning
from pages.parts.workspace import cached

INVITATION = "Upload scores without labels, and find out which few hundred rows to label."


def answer(sentence: str, state: text.State | None = None) -> None:
    with headline_area:
        text.answer(sentence, state)


def draw_sheet(plan: LabelPlan) -> None:
    answer(plan.summary)
    st.text(f"{plan.instructions} Then upload the sheet below.")
    name = f"sheet-{plan.sheet_number}.csv"
    with st.container(horizontal=True, vertical_alignment="center"):
        downloads.button(f"Download sheet {plan.sheet_number}", plan.sheet, name, type="primary")
        text.aside(plan.outlook)
    draw_placement(plan)


def draw_failure(planning: Planning, plan: LabelPlan) -> None:
    answer(plan.summary, "bad")
    lowered = as_asked(plan.confidence - plan.request.risk)
    st.text(
        "You can try again on fresh rows, placed by what these labels have shown. That takes the "
        f"risk once more, so the confidence falls to {lowered}."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        fewest, usual = plan.request.fewest_rows, plan.request.labels
        labels = st.number_input("Further labels", fewest, MAX_LABELS, usual, 50, width=160)
        st.button(f"Try again at {lowered}", on_click=planning.try_again, args=(labels,))
    draw_placement(plan)


def draw_calibrator(plan: LabelPlan, recall: float | None) -> None:
    calibrator = cached("label-calibrator", (plan, recall), lambda: plan.fit(recall=recall))
    finding = cached("label-finding", calibrator, lambda: finding_of(calibrator, plan.pool))
    answer(finding.headline, "good" if finding.is_proven else "unclear")
    text.aside(" ".join(map(text.plain, finding.details)))
    offer_files(calibrator, plan)
    rule = calibrator.threshold
    draw_placement(plan, rule.selected if rule else None)
    with figure_area:
        text.next_step("apply", "Apply the saved calibrator to new rows")


def offer_files(calibrator: Calibrator, plan: LabelPlan) -> None:
    with st.container(horizontal=True):
        downloads.button("Calibrator (JSON)", calibrator.to_json, "calibrator.json", type="primary")
        downloads.button("Python", lambda: export(calibrator, "python"), "calibrator.py")
        downloads.button("SQL (DuckDB)", lambda: export(calibrator, "sql"), "calibrator.sql")
        downloads.button("ONNX", lambda: export(calibrator, "onnx"), "calibrator.onnx")
        downloads.button("All labels", plan.sheet, "labels.csv")


def draw_check(plan: LabelPlan, calibrator: Calibrator) -> None:
    found = cached("label-check", plan, lambda: check(calibrator, plan.labelled()))
    states: dict[str, text.State] = {"holds": "good", "broken": "bad"}
    answer(found.summary, states.get(found.status, "unclear"))
    text.aside(" ".join(map(text.plain, found.details)))
    text.notes(found.notes)
    draw_placement(plan)


def draw_placement(plan: LabelPlan, selected: float | None = None) -> None:
    names = {"right": "right", "wrong": "wrong", "open": "to label"}
    if plan.pool.kind == "binary" and plan.request.purpose != "accuracy":
        names |= {"right": "positive", "wrong": "negative"}
    rows = cached("label-placement", plan, plan.placement)
    with figure_area:
        text.chart(figures.labelling.placement(rows, names, selected), "labels")


def draw_plan(planning: Planning) -> None:
    plan = planning.plan()
    if not plan.is_finished:
        draw_sheet(plan)
    elif plan.has_failed:
        draw_failure(planning, plan)
    elif plan.calibrator:
        draw_check(plan, plan.calibrator)
    else:
        draw_calibrator(plan, planning.lower_recall)


# The areas keep their place whatever the plan says, since an uploader that moves loses its file.
headline_area, message_area, control_area, action_area = (st.container() for _ in range(4))
pool_column, sheet_column = st.columns(2)
figure_area = st.container()

with pool_column:
    about = "Scores of rows without labels, with the columns that a labeller needs."
    uploads.uploader("Pool of scores", label_plan.POOL, help=about)
with sheet_column:
    about = "The sheet remembers its plan, so you can come back with it and its pool at any time."
    uploads.file_input("Filled sheet", label_plan.SHEET, label_plan.hold_sheet, help=about)

planning = label_plan.current()
if planning is None:
    answer(INVITATION)
else:
    if planning.slot != label_plan.POOL:
        with pool_column:
            text.aside(f"The pool is {planning.upload.name}, from the sidebar.")
    with control_area:
        # If the pool cannot be read, the plan is about to say why, and the sheet waits for it.
        with suppress(CalibrationError):
            planning.take_sheet()
        planning.draw_controls()
    try:
        with action_area:
            draw_plan(planning)
    except CalibrationError as error:
        with headline_area:
            text.question(error, planning.slot, planning.accept)
    with message_area:
        planning.draw_messages()
