"""Take the action with the least expected cost, and measure what a policy costs."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..data import (
    Predictions,
    View,
    class_index,
    class_views,
    mean_and_error,
    require_labels,
    t_quantile,
    view_for,
)
from ..util import Array, CalibrationError
from . import policy as policies
from .chooser import RuleChooser
from .costs import Costs
from .cuts import FLOAT32_ERROR, measured
from .deciding import decisions_for
from .policy import LeastCost, Policy, RuleTable
from .rule import Metric, ThresholdChoice

PER_ROWS = 1000


def least_cost_policy(chooser: RuleChooser, costs: Costs) -> Policy:
    data, of_class = chooser.data, chooser.goal.of_class
    table = _table_for(costs, data, of_class)
    stored = tuple(map(tuple, table.tolist()))
    policy: Policy
    if len(table) > 2:
        policy = LeastCost(data.kind, data.classes, stored)
    else:
        policy = replace(_rules_for_two_classes(chooser, table), costs=stored)
    spent = _cost_of_rows(table, decisions_for(policy, data), data, of_class)
    return replace(policy, cost_per_row=float(np.average(spent, weights=data.design.row_weights)))


def _table_for(costs: Costs, data: Predictions, of_class: str | None) -> Array:
    """The costs by true class and action. A tag, or a class against the rest, has two classes."""
    against_rest = of_class is not None or data.kind == "multilabel"
    if against_rest and (costs.is_matrix or costs.has_review):
        raise CalibrationError(
            "A tag, or one class against the rest, takes only the costs of a false positive and "
            "a false negative. Leave out the matrix or the cost of review."
        )
    if data.kind == "multiclass" and not against_rest and not costs.is_matrix:
        raise CalibrationError(
            f"With {len(data.classes):,} classes there is no one positive class.",
            "Name it with {}, or give {} as a matrix.",
            "of_class",
            "costs",
        )
    return costs.for_classes(data.classes) if costs.is_matrix else np.array(costs.table)


def _rules_for_two_classes(chooser: RuleChooser, table: Array) -> RuleTable:
    """With two classes, the cheapest action changes at one probability, or with review at two."""
    data, of_class = chooser.data, chooser.goal.of_class
    extra = table - table.diagonal()[:, None]  # each action's cost above the right answer's
    if (extra < 0).any():
        raise CalibrationError(
            "A mistake or a review costs less than the right answer here. Give a row per true "
            "class and a column per decided class."
        )
    false_alarm, miss = extra[0, 1], extra[1, 0]
    if table.shape[1] > 2:
        review_of_negative, review_of_positive = extra[:, 2]
        flag_from = _break_even(false_alarm - review_of_negative, review_of_positive)
        clear_up_to = round(1 - _break_even(miss - review_of_positive, review_of_negative), 15)
        if clear_up_to < flag_from:
            flag = _selecting_rule(chooser, view_for(data), flag_from, None)
            return policies.band(
                data.kind, data.classes, flag, _clearing_rule(chooser, clear_up_to)
            )

    cut = _break_even(false_alarm, miss)
    if data.kind == "multilabel" and of_class is None:
        tags = zip(data.classes, class_views(data), strict=True)
        rules = [_selecting_rule(chooser, view, cut, name) for name, view in tags]
        return policies.all_that_match(data.kind, data.classes, rules)
    rule = _selecting_rule(chooser, view_for(data, of_class), cut, of_class)
    return policies.of_rule(data.kind, data.classes, rule)


def _break_even(if_wrong: float, if_right: float) -> float:
    """The probability from which an answer is worth what it risks, for what it saves."""
    return float(if_wrong / (if_wrong + if_right)) if if_wrong > 0 else 0.0


def rule_at_probability(
    chooser: RuleChooser, view: View, cut: float, metric: Metric
) -> ThresholdChoice:
    """The estimated rule for a cut from a formula. Rows on the cut are not left to rounding."""
    on_the_cut = view.probability[np.abs(view.probability - cut) <= FLOAT32_ERROR / 5 * cut]
    value = cut
    if len(on_the_cut):
        value = min(chooser.value_below(float(on_the_cut.min()), view), cut)
    rule = ThresholdChoice(value, metric, target=cut, confidence=None, evidence="estimated")
    return measured(rule, view, view.probability >= value)


def _selecting_rule(
    chooser: RuleChooser, view: View, cut: float, of_class: str | None
) -> ThresholdChoice:
    rule = rule_at_probability(chooser, view, cut, "cost")
    return chooser.finished(replace(rule, of_class=of_class))


def _clearing_rule(chooser: RuleChooser, cut: float) -> ThresholdChoice:
    negatives = view_for(chooser.data, chooser.data.classes[0])
    rule = rule_at_probability(chooser, negatives, 1 - cut, "cost")
    return chooser.finished(replace(rule, value=round(1 - rule.cut, 15), target=cut, at_most=True))


def _cost_of_rows(table: Array, decided: Array, data: Predictions, of_class: str | None) -> Array:
    """What each row's decision costs; for tags, the sum over those whose label is known.

    REVIEW, as an index, finds the table's last column.
    """
    truth = require_labels(data).astype(np.intp)
    index = None if of_class is None else class_index(data.classes, of_class)
    if data.kind == "multilabel":
        spent = table[truth, decided.astype(np.intp)]
        if data.design.known_cells is not None:
            spent *= data.design.known_cells
        return spent.sum(axis=1) if index is None else spent[:, index]
    if index is None:
        return table[truth, decided]
    return table[(truth == index).astype(np.intp), (decided == index).astype(np.intp)]


def _doing_nothing(table: Array, data: Predictions, of_class: str | None) -> Array:
    """Flag no row; where no class is the negative one, always give the cheapest answer."""
    labels = require_labels(data)
    if len(table) > 2:
        total_by_action = np.bincount(labels, data.design.row_weights, len(table)) @ table
        return np.full(labels.shape, total_by_action[: len(table)].argmin())
    if of_class is not None and data.kind != "multilabel":
        return np.full(labels.shape, policies.REVIEW)  # any answer but that class
    return np.zeros(labels.shape, np.intp)


def cost_table(
    policy: Policy, of_class: str | None, data: Predictions, uncalibrated: Predictions | None
) -> pd.DataFrame:
    """The `cost` per 1,000 rows, from `low` to `high`, of each `policy` that is compared."""
    table = np.array(policy.costs)
    decisions = {"calibrated": decisions_for(policy, data)}
    if uncalibrated is not None and uncalibrated.scale != "score":
        decisions["raw scores"] = decisions_for(policy, uncalibrated)
    decisions["doing nothing"] = _doing_nothing(table, data, of_class)

    rows = []
    for name, decided in decisions.items():
        spent = _cost_of_rows(table, decided, data, of_class) * PER_ROWS
        mean, error = mean_and_error(spent, data.design)
        reach = error * t_quantile(data.design)
        rows.append((name, mean, max(mean - reach, 0), mean + reach))
    return pd.DataFrame(rows, columns=["policy", "cost", "low", "high"])
