"""Run a saved calibrator on a new file, and see whether it still holds."""

from functools import partial

import streamlit as st

from calib_core.calibrator import from_json
from calib_core.data import view_for
from calib_core.decisions import still_holds
from calib_core.deploy import apply_and_check
from calib_core.reading import describe_reading, read_table
from calib_core.util import counted
from pages.parts import diagram, reading, text
from pages.parts.study import current_study
from pages.parts.uploads import uploader
from pages.parts.workspace import workspace

held = workspace().applying


def take(slot: str, name: str, content: bytes) -> None:
    held[slot] = name, from_json(content) if slot == "calibrator" else read_table(content, name)
    held.pop("result", None)
    workspace().dismiss()


headline = st.container()
slots = {"calibrator": "Saved calibrator (JSON)", "file": "New predictions, with or without labels"}
for column, (slot, label) in zip(st.columns(2), slots.items(), strict=True):
    with column:
        uploader(label, f"apply-{slot}", partial(take, slot))
        if slot in held:
            text.aside(f"Using {held[slot][0]}", slot)

if "calibrator" not in held or "file" not in held:
    with headline:
        text.answer("Calibrate a new file with a saved calibrator.")
        st.caption(
            "Upload the JSON from the Export page and a file of the same model's scores. With true "
            "labels in it, you also see whether the calibration and the threshold still hold."
        )
    st.stop()

calibrator, table = held["calibrator"][1], held["file"][1]
with st.expander("Name the score columns"):
    hints = reading.score_hints(table)
if "result" not in held or held["hints"] != hints:
    with st.spinner("Calibrating…"):
        held["result"], held["hints"] = apply_and_check(calibrator, table, hints), hints
result = held["result"]

st.download_button(
    f"Download {counted(result.rows)}, calibrated (CSV)",
    lambda: result.csv,
    "calibrated.csv",
    type="primary",
    on_click="ignore",
)
text.notes(result.notes)
if result.raw is None:
    with headline:
        text.answer(f"Calibrated {counted(result.rows)} with {calibrator.method}.")
        st.caption("With true labels in the file, this page also checks the result.")
    st.stop()

study = current_study()
evaluations = {"none": study.evaluate("new", result.raw)}
after = evaluations[calibrator.method] = study.evaluate("applied", result.calibrated)
with headline:
    text.answer(f"After calibration, {after.summary[0].lower()}{after.summary[1:]}")
    if choice := calibrator.threshold:
        st.markdown(f"**{still_holds(choice, view_for(result.calibrated, choice.of_class))}**")
    text.aside(f"{describe_reading(result.raw)} Measures look at {after.view}.")
    if result.calibrated.sample.doubts:
        text.notes(["These are the rows that the calibrator was fitted on, so this flatters it."])
diagram.key_figures(evaluations)
diagram.reliability_diagram(evaluations)
