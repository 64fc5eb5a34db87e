"""Which rule meets my target, and how sure is that?"""

from functools import partial

import streamlit as st

from calib_core import decision_curve
from calib_core.data import view_name
from calib_core.decisions import Decision
from calib_core.deploy import safe_csv
from calib_core.display import figures, policy_tables
from calib_core.study import Result
from calib_core.util import counted
from pages.parts import downloads, goal, text
from pages.parts.glossary import HELP
from pages.parts.workspace import current, kept

MAX_CLASSES = 100  # in a confusion matrix on screen


def curves(decision: Decision, method: str) -> None:
    picture = st.container(gap=None)
    log_odds = st.toggle("Log-odds axis", help=HELP["Log-odds axis"], **kept("threshold-log-odds"))
    axis = figures.ProbabilityAxis(log_odds)
    with picture:
        text.chart(figures.thresholds.precision(decision, method, axis), "precision")
        text.chart(figures.thresholds.recall_and_share(decision, method, axis), "recall")
    if decision.by_rule:
        text.table(policy_tables.cuts_table(decision))


def each_class(decision: Decision) -> None:
    if decision.policy:
        text.chart(figures.thresholds.classes(decision), "classes")
    shares = dict.fromkeys(["Target", "Precision", "Recall", "Best target"], "percent")
    text.table(policy_tables.classes_table(decision), shares)


def net_benefit(result: Result, decision: Decision) -> None:
    shown = {"none": decision.uncalibrated, result.calibrator.method: decision.data}
    rows = [f"The {counted(decision.data.rows)} counted above", "Whole file, uncalibrated"]
    is_whole = text.choice("Rows", rows, f"net-{decision.data.rows}") == rows[1]
    if is_whole:
        shown = {"none": current().data}
    curve = partial(decision_curve, of_class=decision.goal.of_class)
    benefits = current().cached(
        "net", (result, is_whole), lambda: {k: curve(v) for k, v in shown.items() if v}
    )
    text.chart(figures.thresholds.net_benefit(benefits), "net-benefit")
    st.caption(
        "Net benefit counts true positives per row, less false positives weighted by the "
        "threshold's odds. The model helps where its line is above both others."
    )


def details(result: Result, decision: Decision) -> None:
    if decision.policy and (matrix := text.details("Confusion matrix of this policy")).open:
        with matrix:
            if len(decision.data.classes) <= MAX_CLASSES:
                text.table(policy_tables.confusion_table(decision))
            label = "Download the rows that were counted"
            downloads.button(label, lambda: safe_csv(result.counted_rows()), "counted.csv")
    if decision.curves is None:
        return
    if decision.goal.metric != "accuracy" and (net := text.details("Decision curve")).open:
        with net:
            net_benefit(result, decision)
    if (usual := text.details("What the usual thresholds do, from 0.5 to 0.9")).open:
        with usual:
            text.table(policy_tables.round_thresholds_table(decision.curves))
            st.caption(
                "With one score per row, a rising map cannot improve the trade-off between "
                "precision and recall. It makes the threshold readable."
            )


def context(result: Result, decision: Decision) -> str:
    method, parts = result.calibrator.method, [result.description]
    source = "the model's own" if method == "none" else f"the {method}-calibrated"
    if decision.curves is not None and decision.goal.metric != "accuracy":
        view = view_name(decision.data, decision.goal.of_class)
        parts.insert(0, f"Thresholds are on {source} probability of {view}{current().of_model}.")
    else:
        parts.insert(0, f"The policy takes {source} probabilities{current().of_model}.")
    raw_rule = current().cached(
        "raw", result, partial(result.calibrator.raw_rule, result.counted_raw)
    )
    return " ".join(filter(None, [parts[0], raw_rule, parts[1]]))


analysis = current()
headline = st.container(gap="xsmall")
goal.ask()
results = analysis.results()
result = results.fit(goal.last_asked())
decision, method = result.decision, result.calibrator.method
assert decision is not None

with headline:
    text.answer("Comparing methods…" if results.waiting else decision.answer)
    text.offers(decision.answer, accept=goal.accept)
    text.aside(context(result, decision))
    proven = decision.policy and all(rule.confidence for rule in decision.rules)
    chosen = [result.calibrator.fitted.get("chosen", "")] * (method != results.method)
    text.notes([*(() if proven else decision.notes), *analysis.study.notes, *chosen])

if decision.costs is not None:
    text.chart(figures.thresholds.costs(decision.costs, method), "costs")
if decision.curves is not None:
    curves(decision, method)
elif decision.rules:
    each_class(decision)
if proven and decision.notes:
    text.aside(" ".join(decision.notes))
if decision.curves is not None:
    st.caption(
        "A calibrated probability of 0.95 is not 95% precision: it is the chance of the weakest "
        "row selected, and the others score higher. Bands are 95% intervals at each threshold on "
        "its own; they are not the guarantee."
    )
details(result, decision)
