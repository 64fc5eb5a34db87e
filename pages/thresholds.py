"""Which threshold gives my precision or recall, and will that hold on new data?"""

import streamlit as st

from calib_core.data import view_name
from calib_core.decisions import shortened
from calib_core.display import tables
from calib_core.display import thresholds as figures
from pages.parts import diagram, goal, text
from pages.parts.study import current_study

study = current_study()
headline = st.container()
with st.container(horizontal=True, vertical_alignment="bottom"):
    wanted, of_class = goal.ask(study)
    axis = diagram.probability_axis()
results = study.results()
decision, data = results.decision(wanted, of_class), results.comparison.test

with headline:
    text.answer(decision.answer)
    source = "raw" if results.method == "none" else f"{results.method}-calibrated"
    view = view_name(data, of_class)
    context = f"Select a row when the {source} probability of {view} is at least the threshold."
    if data.kind != "binary" and of_class is None:
        context += " Send the other rows to review."
    stored = decision.stored_in(results.trial.calibrator)
    if (raw := stored.raw_threshold) is not None and raw != decision.chosen.value:
        context += f" That is a raw {stored.scale} of {shortened(raw, data.scores)} or more."
    text.aside(context)
    if decision.chosen.confidence is None:
        text.notes(decision.remarks)

text.chart(figures.curves(decision, results.method, axis), "curves")
choices = tables.choices_table(decision)
if not choices.empty:
    text.table(choices)
if decision.chosen.confidence and decision.remarks:
    st.caption(" ".join(decision.remarks))
st.caption(
    "A calibrated probability of 0.95 is not 95% precision: it is the chance of the weakest row "
    "selected, and the others are surer. Bands are 95% intervals at each threshold on its own; "
    "they are not the guarantee."
)

if (usual := text.details("What the usual thresholds do, from 0.5 to 0.9")).open:
    with usual:
        text.table(tables.round_thresholds_table(decision.curves))
        st.caption(
            "With one score a row, a rising map cannot improve the trade-off between precision and "
            "recall. It makes the threshold readable."
        )
