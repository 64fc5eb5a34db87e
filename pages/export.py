"""What do I put into production?"""

from functools import partial

import streamlit as st

from calib_core import CalibrationError
from calib_core.deploy import formula, safe_csv
from calib_core.display import metric_text, report
from calib_core.study import Result
from pages.parts import code, downloads, goal, text
from pages.parts.workspace import current, kept

NO_POLICY = "It has no threshold yet: say what you need on the Thresholds page to add one."

analysis = current()
results = analysis.results()
comparison = results.comparison


def deployed() -> tuple[Result, str]:
    """The result to export, and its policy in words."""
    try:
        asked = goal.last_asked()
        if asked is None:
            return results.fit(None), NO_POLICY
        if not switch.toggle("With the policy of the Thresholds page", True, **kept("with-policy")):
            return results.fit(None), "It has no policy."
        result = results.fit(asked)
        result.reached()
    except CalibrationError as error:
        return results.fit(None), f"It has no policy; see Thresholds. {error.note.cause}"
    return result, (result.decision and result.decision.statement) or ""


def about_model() -> list[str]:
    ranked = analysis.rank() if len(analysis.studies) > 1 else None
    if ranked is None or ranked.recommended == analysis.model:
        return []
    return [f'"{ranked.recommended}" has a lower loss than "{analysis.model}": see Models.']


headline, switch = st.container(gap="xsmall"), st.container()
result, policy = deployed()
calibrator = result.calibrator

subject = (
    "the model as it is" if calibrator.method == "none" else f"this {calibrator.method} calibrator"
)
judged = calibrator.held_out or comparison.calibrators[calibrator.method].held_out
held_out = {key: metric_text(key, judged[key]) for key in ("ece", "noise_floor", "nll")}
with headline:
    text.answer(
        "Comparing methods…"
        if results.waiting
        else f"Deploy {subject}{analysis.of_model}: held-out ECE {held_out['ece']} (noise floor "
        f"{held_out['noise_floor']}), log loss {held_out['nll']}."
    )
    text.aside(f"{policy} {result.description}")
text.notes([*about_model(), *analysis.study.notes, *result.notes])

with st.container(horizontal=True):
    download = partial(downloads.button, disabled=results.waiting)
    download("Calibrator (JSON)", calibrator.to_json, "calibrator.json", type="primary")
    download("Metrics table (CSV)", lambda: safe_csv(comparison.table), "metrics.csv")
    page = partial(report, analysis.study, comparison, result, analysis.name)
    download("Report (HTML)", page, "report.html")

target = text.choice("Show", ["Parameters", "Python", "SQL", "ONNX", "Billions of rows"], "export")
with text.errors_shown("This export is not available"):
    if target == "Parameters":
        latex, words = formula(calibrator)
        st.latex(latex)
        st.text(words)
        code.parameters(calibrator)
    elif target == "Billions of rows":
        code.queries(analysis.data)
    elif results.waiting:
        st.caption("The code appears when every method has been fitted, or one is chosen.")
    else:
        code.exported(calibrator, target.lower(), analysis.table)
