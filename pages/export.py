"""What do I put into production?"""

from functools import partial

import streamlit as st

from calib_core import CalibrationError
from calib_core.deploy import safe_csv
from calib_core.display import metric_text, report
from calib_core.study import Result
from pages.parts import code, downloads, goal, text
from pages.parts.analysis import Results
from pages.parts.workspace import current, file_key, kept, setting

SWITCH = "With the policy of the Thresholds page"
VIEWS = ["Parameters", "Python", "SQL", "ONNX", "Billions of rows"]


def with_the_users_goal(results: Results) -> Result:
    """The result for the goal that the user set, if any. Raises if that goal cannot be met."""
    asked = goal.last_asked()
    if asked is None or not st.toggle(SWITCH, True, **kept(file_key("with-policy"))):
        return results.fit(None)
    result = results.fit(asked)
    result.reached()
    return result


def subject(result: Result) -> str:
    calibrator = result.calibrator
    if calibrator.segments is not None:
        return f"this {calibrator.method} calibrator{current().of_model}, adjusted by segment"
    if calibrator.method == "none":
        return f"the uncalibrated scores{current().of_model}"
    return f"this {calibrator.method} calibrator{current().of_model}"


def lead(results: Results, result: Result, obstacle: CalibrationError | None) -> None:
    calibrator = result.calibrator
    if results.waiting:
        text.waiting()
    elif obstacle is not None:
        text.answer(f"Your goal cannot be met, so {subject(result)} would ship alone.", "bad")
        text.aside(obstacle.note.cause)
    elif result.decision is not None:
        find_raw_rule = partial(calibrator.raw_rule, result.counted_raw)
        rule = result.decision.headline(current().cached("raw", result, find_raw_rule))
        text.answer(f"Deploy this rule. {rule.cause}", result.decision.state)
        text.aside(f"Each export holds the rule, and {subject(result)}. {result.description}")
    else:
        judged = calibrator.held_out or results.comparison.calibrators[calibrator.method].held_out
        error = metric_text("ece", judged["ece"])
        text.answer(f"Deploy {subject(result)}: the calibration error on held-out rows is {error}.")
        text.aside(f"It gives probabilities, and no decisions. {result.description}")


def about_model() -> list[str]:
    analysis = current()
    ranked = analysis.rank() if len(analysis.studies) > 1 else None
    if ranked is None or ranked.recommended == analysis.model:
        return []
    return [f'"{ranked.recommended}" has a lower loss than "{analysis.model}": see Models.']


def download_buttons(results: Results, result: Result) -> None:
    analysis, comparison = current(), results.comparison
    download = partial(downloads.button, disabled=results.waiting)
    by = setting(file_key("report-by"), ())  # the column last chosen on Breakdown
    page = partial(report, analysis.study, comparison, result, analysis.name, by=by)
    with st.container(horizontal=True):
        download("Calibrator (JSON)", result.calibrator.to_json, "calibrator.json", type="primary")
        download("Report (HTML)", page, "report.html")
        download("Metrics table (CSV)", lambda: safe_csv(comparison.table), "metrics.csv")


def chosen_view(results: Results, result: Result) -> None:
    view = text.choice("Show", VIEWS, "export")
    with st.container(), text.errors_shown("This export is not available"):
        if view == "Parameters":
            code.parameters(result.calibrator)
        elif view == "Billions of rows":
            code.queries(current().data, current().by)
        elif results.waiting:
            st.caption("The code appears when every method has been fitted, or one is chosen.")
        else:
            code.exported(result.calibrator, view.lower(), current().table)


results = current().results()
headline, obstacle = st.container(gap="xsmall"), None
with st.container():
    try:
        result = with_the_users_goal(results)
    except CalibrationError as error:
        result, obstacle = results.fit(None), error
with headline:
    lead(results, result, obstacle)
    text.notes([*about_model(), *current().study.notes, *result.notes])
download_buttons(results, result)
chosen_view(results, result)
if result.decision is None:
    text.next_step("thresholds", "Choose a threshold")
else:
    text.next_step("apply", "Apply it to new rows, and check that it holds")
