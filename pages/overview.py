"""Can I trust these probabilities?"""

import streamlit as st

from calib_core import CalibrationError
from calib_core.reading import describe_reading
from calib_core.study import method_notes
from pages.parts import diagram, reading, text
from pages.parts.study import current_study

study = current_study()
source = study.source
try:
    plan = study.plan
except CalibrationError as error:
    # Rows that cannot be split can still be measured.
    evaluations = {"none": study.evaluate("raw", source.data)}
    text.answer(evaluations["none"].summary)
    context, notes = "Measured on all rows.", [str(error), *source.data.notes]
else:
    evaluations = {"none": study.evaluate("raw", plan.test)}
    text.answer(evaluations["none"].summary)
    results = study.results()
    method, comparison = results.method, results.comparison
    evaluations[method] = comparison.evaluations[method]
    context, notes = plan.description, [*comparison.notes, *results.calibrator.notes]
    if method != "none":
        why = "recommended" if method == comparison.recommended else "your choice"
        context = f"Before → after {method} ({why}). {context}"
    elif comparison.recommended == "none" and not results.pending:
        context = f"{comparison.reason} {context}"
    if comparison.evaluations[method].accuracy < evaluations["none"].accuracy:
        notes += [f"{method}: {note}" for note in method_notes(comparison, method)[-1:]]

text.aside(f"{context} Measures look at {evaluations['none'].view}.")
text.notes([*notes, *filter(None, [evaluations["none"].binned.caution])])
diagram.key_figures(evaluations)
diagram.reliability_diagram(evaluations)

text.aside(f"{source.upload.name}: {describe_reading(source.data)}")
example = source.example
about = text.details("About this example" if example else "Check or change how the file was read")
with about:
    if about.open and example:
        st.text(example.credit)
        reading.preview(source.upload, source.data)
        st.download_button(
            "Download it as a sample of the format",
            example.file.read_bytes,
            example.file.name,
            on_click="ignore",
        )
    elif about.open:
        reading.editor(source.upload, source.data)
