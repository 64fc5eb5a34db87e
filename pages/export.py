"""What do I put into production?"""

from functools import partial

import streamlit as st

from calib_core import CalibrationError
from calib_core.deploy import formula, safe_csv
from calib_core.display import metric_text, report
from calib_core.util import Note
from pages.parts import code, downloads, goal, text
from pages.parts.workspace import current

analysis = current()
results = analysis.results()
comparison = results.comparison
try:
    result = results.fit(goal.last_asked())
except CalibrationError as error:
    result, policy = results.fit(None), error.note.after("It has no policy. ")
else:
    if result.decision is None:
        policy = Note(
            "It has no threshold yet: say what you need on the Thresholds page to add one."
        )
    else:
        policy = Note(
            result.decision.statement or Note(result.decision.answer).after("It has no policy. ")
        )
calibrator = result.calibrator

subject = (
    "the model as it is" if calibrator.method == "none" else f"this {calibrator.method} calibrator"
)
judged = calibrator.held_out or comparison.calibrators[calibrator.method].held_out
held_out = {key: metric_text(key, judged[key]) for key in ("ece", "noise_floor", "nll")}
text.answer(
    "Comparing methods…"
    if results.waiting
    else f"Deploy {subject}: held-out ECE {held_out['ece']} (noise floor "
    f"{held_out['noise_floor']}), log loss {held_out['nll']}."
)
text.aside(policy)
text.aside(result.description)
text.notes([*analysis.study.notes, *result.notes])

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
