"""Which method mends the probabilities best, on rows that it was not fitted on?"""

from functools import partial

import streamlit as st

from calib_core.display import methods as figures
from calib_core.display import reliability, tables
from calib_core.measures import ece_by_bin_count
from calib_core.methods import METHODS, why_too_costly, why_unsuited
from calib_core.study import map_points, table_of
from pages.parts import diagram, text
from pages.parts.study import current_study

study = current_study()
results = study.results()
comparison, data = results.comparison, study.source.data
evaluations, trials = comparison.evaluations, comparison.trials

text.answer("Comparing methods…" if results.pending else comparison.reason)
text.aside(f"{study.plan.description} ECE looks at {evaluations['none'].view}.")

controls = st.container(horizontal=True, vertical_alignment="center")
with controls:
    views = ["Reliability", "Panels", "Maps", "ECE by bins", "Per bin", "All metrics"]
    view = text.choice("Show", views, "compare")
if view in ("Reliability", "Panels"):
    names = list(evaluations)
    with controls:
        axis = diagram.probability_axis()
        if view == "Reliability" and not st.toggle(
            "All methods", key="all", persist_state="session"
        ):
            names = list(dict.fromkeys(["none", results.method, names[0]]))
    draw = reliability.overlaid if view == "Reliability" else reliability.panels
    bins = {name: evaluations[name].reliability for name in names}
    text.chart(draw(bins, data.kind != "binary", axis), "diagrams")
elif view == "Maps":
    maps = {
        name: results.derived(("map", name), trial, partial(map_points, comparison.test, trial))
        for name, trial in trials.items()
    }
    text.chart(figures.maps(maps, data.kind == "multiclass"), "maps")
    st.caption("What each method makes of a raw probability. Click the legend to hide one.")
elif view == "ECE by bins":
    binning = study.settings.binning
    series = {
        name: results.derived(
            ("series", name), (trial, binning), partial(ece_by_bin_count, trial.calibrated, binning)
        )
        for name, trial in trials.items()
    }
    text.chart(figures.ece_by_bins(series, results.method), "series")
    st.caption("ECE depends on the bins and grows with their number, so log loss does the ranking.")
elif view == "Per bin":
    names = list(evaluations)
    name = st.selectbox("Method", names, names.index(results.method), width=250)
    text.table(tables.bins_table(evaluations[name].reliability), height="content")
else:
    everything = tables.methods_table(
        comparison, results.derived("table", comparison, lambda: comparison.table)
    )
    text.table(
        everything.drop(columns=["Standing", "Above the best"]), row_height=26, height="content"
    )
    st.caption(
        "AUC can move under calibration: isotonic and the binning methods tie scores or reorder "
        "them, and on several classes a method can change which class is on top."
    )

table = table_of(comparison, ("nll", "ece", "noise_floor", "accuracy"))
if view != "All metrics":
    text.table(tables.methods_table(comparison, table), row_height=26, height="content")

shown_first = table.sort_index(key=lambda names: names != results.method, kind="stable")
remarks = [*study.plan.notes, *tables.notes_by_method(shown_first)]
for name in METHODS:
    if name not in study.settings.methods and not why_unsuited(name, data):
        remarks += filter(None, [why_too_costly(name, data)])
text.notes(remarks)
