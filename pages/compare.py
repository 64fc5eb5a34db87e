"""Which method fixes the probabilities best, on rows that it was not fitted on?"""

from functools import partial

import streamlit as st

from calib_core.display import captions, figures, tables
from calib_core.measures import ece_by_bin_count
from calib_core.study import learning_curve_of, map_points, table_of
from pages.parts import diagram, text
from pages.parts.workspace import current, kept

analysis = current()
study, data = analysis.study, analysis.data
results = analysis.results()
comparison = results.comparison
evaluations, trials = comparison.evaluations, comparison.trials


def ranking() -> None:
    text.chart(figures.methods.ranking(comparison), "ranking")
    st.caption(captions.ranking(comparison))


def reliability() -> None:
    with controls:
        axis = diagram.probability_axis(analysis.evaluate("whole", data))
        panels = st.toggle("All methods", **kept("all"))
    if panels:
        with st.container(horizontal=True):
            for name, figure in figures.reliability.panels(evaluations, axis).items():
                with st.container(width=290):
                    text.chart(figure, f"reliability-{name}")
        return
    names = ["none", results.method, next(iter(evaluations))]
    shown = {name: evaluations[name] for name in names}
    left, right = st.columns([3, 2], width=diagram.WIDEST)
    with left:
        text.chart(figures.reliability.diagram(shown, axis), "reliability")
    right.caption(f"Uncalibrated, the method shown, and the best. {captions.DIAGRAM}")


def learning_curve() -> None:
    if results.pending:
        st.caption("The learning curve follows when every method has been fitted.")
        return
    curve = analysis.cached("learning", trials, partial(learning_curve_of, study, list(trials)))
    st.text(curve.attrs["summary"])
    text.chart(figures.methods.learning(curve), "learning-curve")
    st.caption("Each method fitted on ever more rows, and measured on the same held-out ones.")


def maps() -> None:
    points = {
        name: analysis.cached(("map", name), trial, partial(map_points, comparison.test, trial))
        for name, trial in trials.items()
    }
    with st.container(width=600):
        text.chart(figures.methods.maps(points, data.kind), "maps")
    st.caption("What each method makes of a raw probability. Click the legend to hide one.")


def ece_by_bins() -> None:
    binning = comparison.binning
    series = {
        name: analysis.cached(
            ("series", name), (trial, binning), partial(ece_by_bin_count, trial.calibrated, binning)
        )
        for name, trial in trials.items()
    }
    text.chart(figures.methods.ece_by_bins(series, results.method), "ece-by-bins")
    st.caption("ECE depends on the bins and grows with their number, so log loss does the ranking.")


def per_bin() -> None:
    names = list(evaluations)
    name = st.selectbox("Method", names, names.index(results.method), width=250)
    text.table(tables.bins_table(evaluations[name].reliability), height="content")


def all_metrics() -> None:
    everything = analysis.cached("table", comparison, lambda: comparison.table)
    shown = tables.methods_table(comparison, everything)
    repeated = ["Standing", "Above the best", "95% interval"]
    text.table(shown.drop(columns=repeated), row_height=26, height="content")
    st.caption(
        "AUC can move under calibration: isotonic and the binning methods tie scores or reorder "
        "them, and on several classes a method can change which class is on top."
    )


VIEWS = {
    "Ranking": ranking,
    "Reliability": reliability,
    "Learning curve": learning_curve,
    "Maps": maps,
    "ECE by bins": ece_by_bins,
    "Per bin": per_bin,
    "All metrics": all_metrics,
}

text.answer("Comparing methods…" if results.pending else comparison.reason)
text.aside(f"{study.description} ECE looks at {evaluations['none'].view}.")
controls = st.container(horizontal=True, vertical_alignment="center")
with controls:
    view = text.choice("Show", list(VIEWS), "compare")
VIEWS[view]()

metrics = ("nll", "ece", "noise_floor")
table = analysis.cached("short table", comparison, partial(table_of, comparison, metrics))
if view != "All metrics":
    text.table(tables.methods_table(comparison, table), row_height=26, height="content")

shown_first = table.sort_index(key=lambda names: names != results.method, kind="stable")
text.notes([*study.notes, *tables.notes_by_method(shown_first)])
