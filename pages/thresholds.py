"""Which rule meets my target, and how sure is that?"""

from functools import partial

import pandas as pd
import streamlit as st

from calib_core import decision_curve
from calib_core.data import view_name
from calib_core.decisions import Decision
from calib_core.deploy import safe_csv
from calib_core.display import captions, figures, policy_tables
from calib_core.study import Result
from calib_core.util import counted
from pages.parts import downloads, goal, text
from pages.parts.analysis import Results
from pages.parts.glossary import HELP
from pages.parts.workspace import current, kept

MAX_CLASSES = 100  # in a confusion matrix on screen


def table_of_shares(table: pd.DataFrame) -> None:
    """The shares stay numbers, so that a column sorts by them."""
    shares = [name for name in table if name in policy_tables.SHARES]
    in_percent = table.assign(**{name: 100 * table[name] for name in shares})
    text.table(in_percent, dict.fromkeys(shares, "%.1f%%"))


def calibrated_cut(decision: Decision) -> str:
    """Ties a headline on the raw score to the calibrated threshold that the figures show."""
    is_calibrated = decision.data.model_output.provenance.calibrator
    if not is_calibrated or decision.is_in_raw_units or len(decision.rules) > 1:
        return ""
    cut = current().cached("cut", decision, partial(decision.shown, decision.rules[0]))
    return f"The threshold on the calibrated probability is {cut}. "


def lead(results: Results, result: Result, decision: Decision) -> None:
    if results.waiting:
        text.waiting()
        return
    find_raw_rule = partial(result.calibrator.raw_rule, result.counted_raw)
    raw_rule = current().cached("raw", result, find_raw_rule)
    headline = decision.headline(raw_rule)
    text.answer(headline.cause, decision.state if goal.is_set() else None)
    if raw_rule:
        text.aside(calibrated_cut(decision) + decision.detail)
    elif decision.detail:
        text.aside(decision.detail)
    text.offers(headline, accept=goal.accept)
    text.notes(decision.notes)


def curves(decision: Decision, method: str) -> None:
    picture = st.container(gap=None)
    axis = figures.ProbabilityAxis()
    if not decision.is_in_raw_units:
        log_odds = st.toggle("Log-odds axis", help=HELP["Log-odds axis"], **kept("threshold-odds"))
        axis = figures.ProbabilityAxis(log_odds)
    with picture:
        text.chart(figures.thresholds.main_rate(decision, method, axis), "threshold")
        if not decision.data.design.gaps:
            text.chart(figures.thresholds.other_rates(decision, method, axis), "other-rates")
    if decision.marks:
        text.table(policy_tables.cuts_table(decision))
    st.caption("The 95% intervals are for each threshold on its own. They are not the guarantee.")


def prediction_sets(decision: Decision, sizes: pd.DataFrame, method: str) -> None:
    text.chart(figures.thresholds.set_sizes(sizes, method), "set-sizes")
    if not decision.has_parts:
        st.caption("The coverage holds for all rows together. These classes are covered least:")
        table_of_shares(policy_tables.coverage_table(decision))


def each_part(decision: Decision) -> None:
    if decision.policy and decision.set_sizes is None:
        text.chart(figures.thresholds.parts(decision), "parts")
    table_of_shares(policy_tables.parts_table(decision))


def method_and_rows(results: Results, result: Result, decision: Decision) -> str:
    """Which probabilities are cut, and which rows were counted."""
    method = result.calibrator.method
    whose = "the model's own" if method == "none" else f"the {method}-calibrated"
    if decision.cuts_one_score and decision.goal.metric != "accuracy":
        what = f"probability of {view_name(decision.data, decision.goal.of_class)}"
    else:
        what = "probabilities"
    sentences = [f"The policy takes {whose} {what}{current().of_model}.", result.description]
    if method != results.method:
        sentences.append(
            f"Compare recommends {results.method}, but it saw the rows that prove this policy, so "
            "the method was chosen again without them."
        )
    return " ".join(sentences)


def net_benefit(result: Result, decision: Decision) -> None:
    shown = {"none": decision.uncalibrated, result.calibrator.method: decision.data}
    is_whole_file = False
    if current().data.scale == "score":
        del shown["none"]
    else:
        rows = [f"The {counted(decision.data.rows)} counted above", "Whole file, uncalibrated"]
        is_whole_file = text.choice("Rows", rows, f"net-{decision.data.rows}") == rows[1]
    if is_whole_file:
        shown = {"none": current().data}

    def benefits() -> dict[str, pd.DataFrame]:
        of_class = decision.goal.of_class
        return {
            name: decision_curve(data, of_class=of_class) for name, data in shown.items() if data
        }

    found = current().cached("net", (result, is_whole_file), benefits)
    text.chart(figures.thresholds.net_benefit(found), "net-benefit")
    st.caption(
        "Net benefit counts true positives per row, less false positives weighted by the "
        "threshold's odds. The model helps where its line is above both others."
    )


def details(result: Result, decision: Decision) -> None:
    if decision.policy and (matrix := text.details("Confusion matrix of this policy")).open:
        with matrix:
            if decision.policy.all_matches or len(decision.data.classes) <= MAX_CLASSES:
                text.table(policy_tables.confusion_table(decision))
            if decision.data.weights is not None:
                st.caption("These are the observed rows, without the weights that the rates have.")
            label = "Download the rows that were counted"
            downloads.button(label, lambda: safe_csv(result.counted_rows()), "counted.csv")
    if not decision.cuts_one_score or decision.data.design.gaps:
        return
    if decision.goal.metric != "accuracy" and (net := text.details("Decision curve")).open:
        with net:
            net_benefit(result, decision)
    usual_thresholds = decision.usual_thresholds
    if usual_thresholds and (usual := text.details("What 0.5 and other usual thresholds do")).open:
        with usual:
            text.table(policy_tables.usual_thresholds_table(usual_thresholds))
            st.caption(
                "A probability of 0.9 is not 90% precision: it is the chance of the weakest row "
                "selected, and the others score higher."
            )


def next_step(decision: Decision) -> None:
    if decision.needs_label_plan:
        text.next_step("label", "Plan which rows to label, to prove your target")
    elif decision.policy and goal.is_set():
        text.next_step("export", "Export this rule")
    else:
        text.next_step("export", "Export the calibrator without a threshold")


top = st.container(gap="xsmall")
goal.ask()
results = current().results()
with top:
    result = results.fit(goal.on_screen())
    decision, method = result.decision, result.calibrator.method
    assert decision is not None
    lead(results, result, decision)
    if not goal.is_set():
        with st.container(horizontal=True, vertical_alignment="center"):
            if decision.policy:
                st.button("Use this goal", type="primary", on_click=goal.confirm)
            st.caption("This goal is an example. Export saves no threshold until you choose one.")
    if decision.needs_label_plan:
        next_step(decision)

if decision.costs is not None:
    text.chart(figures.thresholds.costs(decision.costs, method), "costs")
    st.caption(captions.costs(decision))
if decision.set_sizes is not None:
    prediction_sets(decision, decision.set_sizes, method)
if decision.cuts_one_score:
    curves(decision, method)
elif decision.has_parts:
    each_part(decision)
text.aside(method_and_rows(results, result, decision))
details(result, decision)
if not decision.needs_label_plan:
    next_step(decision)
