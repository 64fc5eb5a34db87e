"""Scores that need no bins: log loss, Brier, AUC, and the calibration slope."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from ..data import Predictions, View, cached, labels_of, main_view, row_summary
from ..methods import epsilon, platt
from ..util import Array, fill_blocks, pool

PROBABILITY_FLOOR = 1e-15


@cached
def row_losses(data: Predictions) -> Array:
    """Each row's log loss, in nats; for tags, its mean over them."""
    if data.kind == "multiclass":
        return -np.log(np.maximum(row_summary(data).of_truth, PROBABILITY_FLOOR))
    if data.kind == "multilabel":
        return _mean_over_tags(data, lambda p, truth: _losses(p, False, truth))
    view = main_view(data)
    return fill_blocks(
        np.empty(len(view.outcome)),
        lambda rows: _losses(view.score[rows], view.is_logit, view.outcome[rows]),
    )


def row_briers(data: Predictions) -> Array:
    """Each row's squared error, summed over classes; for tags, its mean over them."""
    if data.kind == "multiclass":
        summary = row_summary(data)
        return summary.squares - 2 * summary.of_truth + 1
    if data.kind == "multilabel":
        return _mean_over_tags(data, lambda p, truth: (p - truth) ** 2)
    view = main_view(data)
    errors = view.probability - view.outcome
    return np.square(errors, out=errors)


def _losses(scores: Array, is_logit: bool, outcome: Array) -> Array:
    of_truth = expit(np.where(outcome, scores, -scores)) if is_logit else np.abs(scores - ~outcome)
    return -np.log(np.maximum(of_truth, PROBABILITY_FLOOR))


def _mean_over_tags(data: Predictions, measure: Callable[[Array, Array], Array]) -> Array:
    labels = labels_of(data)

    def block(rows: slice) -> Array:
        return measure(data.output.block(rows), labels[rows]).mean(axis=1)

    return fill_blocks(np.empty(len(labels)), block, data.output.width)


def brier(data: Predictions) -> float:
    return float(np.average(row_briers(data), weights=data.sample.mass))


def auc(view: View) -> float | None:
    if view.positives in (0, view.rows):
        return None
    pooled = pool(view.score, view.outcome, view.mass)  # not kept: few methods need it again
    positives, negatives = pooled.positives, pooled.rows - pooled.positives
    beaten = negatives.cumsum() - negatives / 2  # a tie counts half
    return float((positives * beaten).sum() / view.positives / (view.rows - view.positives))


def slope_and_intercept(view: View) -> tuple[float, float] | None:
    """The logistic regression of the outcome on the logit, where it has a finite answer.

    Exact zeros and ones have no logit, so they are left out.
    """
    if not view.is_logit:
        view = view.part((view.probability > 0) & (view.probability < 1))
    scores = view.score[view.outcome], view.score[~view.outcome]
    if not all(map(len, scores)) or min(map(np.max, scores)) <= max(map(np.min, scores)):
        return None
    solution = platt.solve(view, 0 if view.is_logit else epsilon.negligible(view.probability))
    return (float(solution.x[0]), float(solution.x[1])) if solution.converged else None
