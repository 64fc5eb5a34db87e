"""Which method calibrates best, on rows that it was not fitted on?"""

from functools import partial

import streamlit as st

from calib_core.display import captions, figures, tables
from calib_core.measures import ece_by_bin_count
from calib_core.study import learning_curve_of, map_points, method_notes, table_of
from pages.parts import diagram, text
from pages.parts.workspace import current, file_key, kept

MAIN_METRICS = ("nll", "ece", "noise_floor")
STANDING_COLUMNS = ["Standing", "Above the best", "95% interval"]

analysis = current()
study = analysis.study
results = analysis.results()
comparison = results.comparison
evaluations = comparison.evaluations
trials = comparison.trials


def headline() -> None:
    about = [comparison.details, study.description]
    if results.pending or not analysis.is_model_settled:
        text.waiting()
        about = [study.description]  # the details are about a recommendation that may yet change
    elif gain := comparison.segments:
        text.answer(gain.sentence, "good" if gain.helps else "unclear")
        about.insert(0, f"Below, each method has one map for all rows. {comparison.reason}")
    else:
        text.answer(comparison.reason, state())
    if len(analysis.studies) > 1:
        about.insert(0, f'This is "{analysis.model}".')
    text.aside(" ".join(filter(None, about)))


def state() -> text.State:
    if set(trials) == {comparison.baseline} or comparison.gain_may_be_chance:
        return "unclear"
    if comparison.recommended == "base-rate":  # the scores say nothing about the outcome
        return "bad"
    return "good"


def ranking() -> None:
    text.chart(figures.methods.ranking(comparison), "ranking")
    st.caption(captions.RANKING)


def reliability() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        usual = dict.fromkeys([comparison.baseline, results.method])
        names = st.multiselect(
            "Methods to overlay",
            list(evaluations),
            format_func=tables.method_name,
            placeholder=" and ".join(map(tables.method_name, usual)) + ", or choose others",
            label_visibility="collapsed",
            width=380,
            **kept(file_key("overlay")),
        )
        axis = diagram.probability_axis(evaluations[results.method])
        side_by_side = st.toggle("All, side by side", **kept("all-methods"))
    if side_by_side:
        with st.container(horizontal=True):
            for name, figure in figures.reliability.panels(evaluations, axis).items():
                with st.container(width=290):
                    text.chart(figure, f"reliability-{name}")
        return
    shown = {name: evaluations[name] for name in names or usual}
    left, right = st.columns([3, 2], width=diagram.WIDEST)
    with left:
        text.chart(figures.reliability.diagram(shown, axis), "reliability")
    right.caption(captions.DIAGRAM)


def learning_curve() -> None:
    if results.pending:
        st.caption("The learning curve follows when every method has been fitted.")
        return
    curve = analysis.cached("learning", trials, partial(learning_curve_of, study, list(trials)))
    st.text(curve.attrs["summary"])
    text.chart(figures.methods.learning(curve), "learning-curve")
    st.caption("Each method is fitted on ever more rows, and measured on the same held-out ones.")


def maps() -> None:
    points = {
        name: analysis.cached(("map", name), trial, partial(map_points, comparison.test, trial))
        for name, trial in trials.items()
    }
    with st.container(width=600):
        text.chart(figures.methods.maps(points, analysis.data.kind), "maps")
    st.caption("What each method makes of a raw score. Click the legend to hide one.")


def ece_by_bins() -> None:
    binning = comparison.binning
    series = {}
    for name, trial in trials.items():
        measure = partial(ece_by_bin_count, trial.calibrated, binning)
        series[name] = analysis.cached(("series", name), (trial, binning), measure)
    text.chart(figures.methods.ece_by_bins(series, results.method), "ece-by-bins")
    st.caption("ECE depends on the bins and grows with their number, so log loss does the ranking.")


def per_bin() -> None:
    names = list(evaluations)
    name = st.selectbox(
        "Method", names, names.index(results.method), format_func=tables.method_name, width=250
    )
    text.table(tables.bins_table(evaluations[name].reliability), height="content")


def all_metrics() -> None:
    everything = analysis.cached("table", comparison, lambda: comparison.table)
    shown = tables.methods_table(comparison, everything)
    text.table(shown.drop(columns=STANDING_COLUMNS), row_height=26, height="content")
    st.caption(
        "AUC can move under calibration: isotonic and the binning methods tie scores or reorder "
        "them, and on several classes a method can change which class is on top."
    )


def notes() -> list[str]:
    """Only those about the method shown, and about methods that the user asked for in vain."""
    about_method = [f"{results.method}: {n}" for n in method_notes(comparison, results.method)]
    asked_for = [*(analysis.search.methods or ()), analysis.method]
    failures = [f"{name}: {why}" for name, why in comparison.failures.items() if name in asked_for]
    return [*study.notes, *about_method, *failures]


VIEWS = {
    "Ranking": ranking,
    "Reliability": reliability,
    "Learning curve": learning_curve,
    "Maps": maps,
    "ECE by bins": ece_by_bins,
    "Per bin": per_bin,
    "All metrics": all_metrics,
}

with st.container(gap="xsmall"):
    headline()
view = VIEWS[text.choice("Show", list(VIEWS), "compare")]
with st.container():
    view()

table = analysis.cached("main metrics", comparison, partial(table_of, comparison, MAIN_METRICS))
if view is all_metrics:
    text.notes(tables.notes_by_method(table))
else:
    text.table(tables.methods_table(comparison, table), row_height=26, height="content")
    text.notes(notes())
text.next_step("thresholds", "Choose a threshold")
