"""The cut with the best F-beta, and the F that a cut reaches.

F = (1 + beta²) TP / (beta² positives + selected). For calibrated probabilities the best cut is
the best F divided by 1 + beta² (Lipton, Elkan and Narayanaswamy 2014). The best F is itself
predicted from the probabilities, so no label of the counted rows helps to choose the cut.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ..data import Predictions, View, class_index, class_views, margin, require_labels, view_for
from ..util import Array
from .chooser import RuleChooser
from .cuts import every_cut
from .least_cost import rule_at_probability
from .rule import ThresholdChoice

USUAL_CUT = 0.5


def f_beta(precision: float | None, recall: float | None, beta: float) -> float:
    if not precision or not recall:
        return 0.0
    return (1 + beta**2) * precision * recall / (beta**2 * precision + recall)


def best_f_rules(chooser: RuleChooser, beta: float) -> Iterator[ThresholdChoice]:
    """One rule, or one for each tag."""
    data, of_class = chooser.data, chooser.goal.of_class
    if data.kind == "multilabel" and of_class is None:
        for name, view in zip(data.classes, class_views(data), strict=True):
            yield _best_f_rule(chooser, view, beta, name)
    else:
        yield _best_f_rule(chooser, chooser.search(of_class).view, beta, of_class)


def _best_f_rule(
    chooser: RuleChooser, view: View, beta: float, of_class: str | None
) -> ThresholdChoice:
    cuts = every_cut(view.without_logits if view.is_logit else view)
    hits = cuts.expected_hits
    best_f = float(((1 + beta**2) * hits / (beta**2 * hits[-1] + cuts.selected)).max())
    # Where every probability is 0, so is the best F, and a cut there would select every row.
    cut = best_f / (1 + beta**2) or USUAL_CUT
    rule = rule_at_probability(chooser, view, cut, "fbeta")
    reached = min(f_beta(rule.precision, rule.recall, beta), 1.0)
    return chooser.finished(replace(rule, target=reached, of_class=of_class, beta=beta))


def f_table(
    rules: tuple[ThresholdChoice, ...], data: Predictions, usual: Predictions
) -> pd.DataFrame:
    """The `f` of the rules, and of a cut at 0.5 on the `usual` scores, from `low` to `high`.

    For tags it is the mean F of those that have a positive row.
    """
    beta = rules[0].beta
    assert beta is not None
    cuts = np.array([rule.cut for rule in rules])
    probabilities, outcomes, known = _cells(rules, data)
    usual_probabilities, _, _ = _cells(rules, usual)
    selections = {"best": probabilities >= cuts, "usual": usual_probabilities >= USUAL_CUT}
    rows = [
        (name, *_mean_f(selected & known, outcomes, beta, data))
        for name, selected in selections.items()
    ]
    return pd.DataFrame(rows, columns=["cut", "f", "low", "high"])


def _cells(rules: tuple[ThresholdChoice, ...], data: Predictions) -> tuple[Array, Array, Array]:
    """The probability, the outcome, and whether that is known: each (rows, rules)."""
    if data.kind != "multilabel":
        view = view_for(data, rules[0].of_class)
        return view.probability[:, None], view.outcome[:, None], np.array(True)
    tags = [class_index(data.classes, rule.of_class) for rule in rules]
    known = data.design.known_cells
    known = np.array(True) if known is None else known[:, tags]
    return data.probabilities[:, tags], require_labels(data)[:, tags], known


def _mean_f(
    selected: Array, outcomes: Array, beta: float, data: Predictions
) -> tuple[float, float, float]:
    """The mean F of the columns, and the ends of its 95% interval by the delta method."""
    has_positives = outcomes.any(axis=0)
    if not has_positives.any():
        return 0.0, 0.0, 1.0
    selected, outcomes = selected[:, has_positives], outcomes[:, has_positives]
    # F is the ratio of the means of these two.
    numerator = (1 + beta**2) * (selected & outcomes)
    denominator = beta**2 * outcomes + selected
    mean_denominator = np.average(denominator, axis=0, weights=data.design.row_weights)
    f = np.average(numerator, axis=0, weights=data.design.row_weights) / mean_denominator
    influence = ((numerator - f * denominator) / mean_denominator).mean(axis=1)
    mean_f, reach = float(f.mean()), margin(influence, data.design)
    return mean_f, max(mean_f - reach, 0.0), min(mean_f + reach, 1.0)
