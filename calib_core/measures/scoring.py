"""Scores that need no bins: log loss, Brier, AUC, and the calibration slope."""

import numpy as np
from scipy.special import expit

from ..data import Predictions, View, cached, main_view, row_summary
from ..methods import epsilon, platt
from ..util import Array, pool

PROBABILITY_FLOOR = 1e-15


@cached
def row_losses(data: Predictions) -> Array:
    """Each row's log loss, in nats."""
    view = main_view(data)
    if data.kind == "multiclass":
        of_truth = row_summary(data).of_truth
    elif view.logit is not None:
        of_truth = expit(np.where(view.outcome, view.logit, -view.logit))
    else:
        of_truth = np.abs(view.probability - ~view.outcome)
    return -np.log(np.maximum(of_truth, PROBABILITY_FLOOR))


def brier(data: Predictions) -> float:
    view = main_view(data)
    if data.kind != "multiclass":
        return view.mean((view.probability - view.outcome) ** 2)
    summary = row_summary(data)
    return view.mean(summary.squares - 2 * summary.of_truth + 1)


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
