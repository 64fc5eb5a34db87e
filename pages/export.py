"""What do I put into production?"""

from functools import partial

import streamlit as st

from calib_core import CalibrationError
from calib_core.data import view_name
from calib_core.decisions import promise
from calib_core.deploy import formula, safe_csv
from calib_core.display import metric_text, report
from calib_core.study import DEFAULT_GOAL, Decision, method_notes
from pages.parts import code, goal, text
from pages.parts.study import current_study

study = current_study()
results = study.results()
comparison, calibrator, method = results.comparison, results.calibrator, results.method

asked = goal.last_asked(study)
decision: Decision | str
try:
    decision = results.decision(*asked or (DEFAULT_GOAL, None))
except CalibrationError as error:
    decision = str(error)
if not asked:
    threshold = "It has no threshold yet: set a target on the Thresholds page to add one."
elif isinstance(decision, str):
    threshold = f"It has no threshold. {decision}"
elif decision.chosen.value is None:
    threshold = f"It has no threshold. {decision.answer}"
else:
    calibrator, chosen = decision.stored_in(calibrator), decision.chosen
    view = view_name(comparison.test, chosen.of_class)
    threshold = f"Threshold {chosen.value!r} on {view}: {promise(chosen)}."

held_out = {
    key: metric_text(key, calibrator.held_out[key]) for key in ("ece", "noise_floor", "nll")
}
subject = "the model as it is" if method == "none" else f"this {method} calibrator"
text.answer(
    f"Deploy {subject}: held-out ECE {held_out['ece']} (noise floor {held_out['noise_floor']}), "
    f"log loss {held_out['nll']}."
)
text.aside(f"{threshold}\n{study.plan.description}")
text.notes([*study.plan.notes, *method_notes(comparison, method)])

with st.container(horizontal=True):
    download = partial(st.download_button, on_click="ignore", disabled=results.waiting)
    download("Calibrator (JSON)", calibrator.to_json, "calibrator.json", type="primary")
    download("Metrics table (CSV)", lambda: safe_csv(comparison.table), "metrics.csv")
    name = study.source.upload.name
    download("Report (HTML)", partial(report, comparison, method, decision, name), "report.html")

target = text.choice("Show", ["Parameters", "Python", "SQL", "ONNX", "Billions of rows"], "export")
with text.errors_shown("This export is not available"):
    if target == "Parameters":
        latex, words = formula(calibrator)
        st.latex(latex)
        st.text(words)
        code.parameters(calibrator)
    elif target == "Billions of rows":
        code.queries(study.source.data)
    elif results.waiting:
        st.caption("The code appears when every method has been fitted, or one is chosen.")
    else:
        code.exported(calibrator, target.lower())
