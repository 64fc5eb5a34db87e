"""Take the action with the least expected cost, and measure what a policy costs."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..data import Predictions, View, class_index, class_views, require_labels, view_for
from ..measures import mean_and_error, t_quantile
from ..util import Array, CalibrationError, fill_blocks
from . import policy as policies
from .choice import ThresholdChoice
from .choosing import Chooser
from .cost_table import Costs
from .counts import FLOAT32_ERROR, measured
from .policy import Policy

PER_ROWS = 1000


def least_cost_policy(chooser: Chooser, costs: Costs) -> Policy:
    data, of_class = chooser.data, chooser.goal.of_class
    form, table = (data.kind, data.classes), _table(costs, data, of_class)
    if len(table) > 2:
        return policies.LeastCost(*form, tuple(map(tuple, table.tolist())))
    # Each action's cost above that of the right answer, for a negative and for a positive row.
    (_, false_alarm, *review), (miss, _, *review_positive) = table - table.diagonal()[:, None]
    if min(false_alarm, miss, *review, *review_positive) < 0:
        raise CalibrationError(
            "A mistake or a review costs less than the right answer here. Give a row per true "
            "class and a column per decided class."
        )
    if review:
        flag = _break_even(false_alarm - review[0], review_positive[0])
        clear = round(1 - _break_even(miss - review_positive[0], review[0]), 15)
        if clear < flag:
            return policies.Band(*form, _rule(chooser, flag, None), _clearing(chooser, clear))
    cut = _break_even(false_alarm, miss)
    if data.kind == "multilabel" and of_class is None:
        tags = zip(data.classes, class_views(data), strict=True)
        return policies.PerTag(*form, tuple(_rule(chooser, cut, *tag) for tag in tags))
    return policies.of_rule(*form, _rule(chooser, cut, of_class))


def _table(costs: Costs, data: Predictions, of_class: str | None) -> Array:
    if data.kind == "top-label":
        raise CalibrationError(
            "Costs need a probability for every class, and these rows hold only the top one.",
            "Give all the scores, or ask for a {}.",
            "precision",
        )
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


def _break_even(if_wrong: float, if_right: float) -> float:
    """The probability from which an answer is worth what it risks, for what it saves."""
    return float(if_wrong / (if_wrong + if_right)) if if_wrong > 0 else 0.0


def _placed(chooser: Chooser, cut: float, view: View) -> ThresholdChoice:
    """Rows right on the cut cost the same either way, and must not be left to rounding."""
    on_it = view.probability[np.abs(view.probability - cut) <= FLOAT32_ERROR / 5 * cut]
    value = min(chooser.value_below(float(on_it.min()), view), cut) if len(on_it) else cut
    rule = ThresholdChoice(value, "cost", cut, None, evidence="estimated")
    return measured(rule, view, view.probability >= value)


def _rule(
    chooser: Chooser, cut: float, of_class: str | None, view: View | None = None
) -> ThresholdChoice:
    rule = _placed(chooser, cut, view or view_for(chooser.data, of_class))
    return chooser.signed(replace(rule, of_class=of_class))


def _clearing(chooser: Chooser, cut: float) -> ThresholdChoice:
    rule = _placed(chooser, 1 - cut, view_for(chooser.data, chooser.data.classes[0]))
    return chooser.signed(replace(rule, value=round(1 - rule.cut, 15), target=cut))


def decisions_for(policy: Policy, data: Predictions) -> Array:
    """`policy.decide` on each row, a block at a time."""
    output = data.model_output

    def block(rows: slice) -> Array:
        predicted = output.predicted[rows] if output.predicted is not None else None
        return policy.decide(output.block(rows), predicted)

    shape = output.values.shape if data.kind == "multilabel" else data.design.size
    return fill_blocks(np.empty(shape, np.int32), block, output.width)


def cost_table(
    policy: Policy, costs: Costs, of_class: str | None, scores: dict[str, Predictions]
) -> pd.DataFrame:
    """Cost per 1,000 rows, with its 95% interval: on each set of scores, and of doing nothing."""
    data = next(iter(scores.values()))
    table, truth = _table(costs, data, of_class), require_labels(data).astype(np.intp)
    actions = {name: decisions_for(policy, rows) for name, rows in scores.items()}
    if of_class is not None:
        index = class_index(data.classes, of_class)
        by_tag = data.kind == "multilabel"
        truth, *chosen = (
            a[:, index] if by_tag else (a == index).astype(np.intp)
            for a in (truth, *actions.values())
        )
        actions = dict(zip(actions, chosen, strict=True))
    idle = 0  # flag nothing; where no class is the negative one, always give the cheapest answer
    if len(table) > 2:
        totals = np.bincount(truth, data.design.row_weights, len(table)) @ table
        idle = int(totals[: len(table)].argmin())
    actions["doing nothing"] = np.full(truth.shape, idle)
    rows = []
    for name, action in actions.items():
        spent = table[truth, action].reshape(len(truth), -1).sum(axis=1)  # REVIEW is the last
        mean, error = mean_and_error(spent * PER_ROWS, data.design)
        margin = error * t_quantile(data.design)
        rows.append((name, mean, max(mean - margin, 0), mean + margin))
    return pd.DataFrame(rows, columns=["policy", "cost", "low", "high"])
