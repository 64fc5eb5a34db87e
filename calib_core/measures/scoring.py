"""Scores that need no bins: log loss, Brier, AUC, and the calibration slope."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import expit

from ..data import (
    LOGIT_LIMIT,
    Predictions,
    View,
    cached,
    main_view,
    predicted_of,
    require_labels,
    row_summary,
)
from ..methods import fit_logistic
from ..util import BLOCK_CELLS, Array, fill_blocks, in_parallel, pool, sum_blocks

PROBABILITY_FLOOR = 1e-15
MAX_STEPS = 200


@cached
def row_losses(data: Predictions) -> Array:
    """Each row's log loss, in nats; for tags, its mean over them."""
    if data.kind == "multiclass":
        return -np.log(np.maximum(row_summary(data).of_truth, PROBABILITY_FLOOR))
    if data.kind == "multilabel":
        return _mean_over_tags(data, lambda p, truth: losses(p, False, truth))
    view = main_view(data)
    return fill_blocks(
        np.empty(len(view.outcome)),
        lambda rows: losses(view.score[rows], view.is_logit, view.outcome[rows]),
    )


def mean_of(values: Array, data: Predictions) -> float:
    return float(np.average(values, weights=data.design.row_weights))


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


def losses(scores: Array, is_logit: bool, outcome: Array) -> Array:
    of_truth = expit(np.where(outcome, scores, -scores)) if is_logit else np.abs(scores - ~outcome)
    return -np.log(np.maximum(of_truth, PROBABILITY_FLOOR))


def _mean_over_tags(data: Predictions, measure: Callable[[Array, Array], Array]) -> Array:
    labels = require_labels(data)

    def block(rows: slice) -> Array:
        return measure(data.model_output.block(rows), labels[rows]).mean(axis=1)

    return fill_blocks(np.empty(len(labels)), block, data.model_output.width)


def row_hits(data: Predictions) -> Array:
    """Whether each row's predicted class is right; for tags, the share that are."""
    right = predicted_of(data) == require_labels(data)
    return right.mean(axis=1) if data.kind == "multilabel" else right


def auc(view: View) -> float | None:
    if view.positives in (0, view.rows):
        return None
    if view.row_weights is None:
        return _plain_auc(view)
    pooled = pool(view.score, view.outcome, view.row_weights)  # not kept: few methods need it again
    positives, negatives = pooled.positives, pooled.rows - pooled.positives
    beaten = negatives.cumsum() - negatives / 2  # a tie counts half
    return min(float((positives * beaten).sum() / positives.sum() / negatives.sum()), 1.0)


def _plain_auc(view: View) -> float:
    """Sort each outcome's scores, and count the negatives under each positive: one copy in all."""

    def rising(chosen: Array) -> Array:
        scores = view.score.compress(chosen)
        scores.sort()
        return scores

    parts = [view.outcome, ~view.outcome]
    positives, negatives = in_parallel(rising, parts, 2 if view.rows > BLOCK_CELLS else 3)

    def beaten(rows: slice) -> Array:
        block = positives[rows]
        start, stop = negatives.searchsorted(block[0]), negatives.searchsorted(block[-1], "right")
        near = negatives[start:stop]
        below = near.searchsorted(block)
        tied = np.flatnonzero(np.append(near, np.inf)[below] == block)
        ties = (near.searchsorted(block[tied], "right") - below[tied]).sum()
        return np.array(start * len(block) + below.sum() + ties / 2)  # a tie counts half

    return float(sum_blocks(beaten, len(positives)) / len(positives) / len(negatives))


def observed_expected(view: View) -> float | None:
    expected = view.mean(view.probability)
    return view.rate / expected if expected > 1e-300 else None


def has_logit(view: View) -> Array:
    """Exact zeros and ones have none."""
    if view.is_logit:
        return np.ones(len(view.outcome), bool)
    return (view.probability > 0) & (view.probability < 1)


def log_odds(view: View, rows: slice = slice(None)) -> Array:
    """Infinite for exact zeros and ones."""
    if view.logit is not None:
        return view.logit[rows]
    with np.errstate(divide="ignore"):
        return np.log(view.probability[rows] / (1 - view.probability[rows]))


def slope_and_intercept(view: View) -> tuple[float, float] | None:
    """The logistic regression of the outcome on the logit, where it has a finite answer."""
    z = fill_blocks(np.empty(len(view.outcome)), lambda rows: log_odds(view, rows))
    outcome, mass, kept = view.outcome, view.row_weights, has_logit(view)
    if not kept.all():
        z, outcome, mass = z[kept], outcome[kept], None if mass is None else mass[kept]
    if not _overlap(z, outcome):
        return None
    solution = fit_logistic([z], outcome, mass)
    return (float(solution.x[0]), float(solution.x[1])) if solution.converged else None


def _overlap(z: Array, outcome: Array) -> bool:
    """Whether no cut separates the outcomes. The first block of rows nearly always shows it."""
    for rows in slice(BLOCK_CELLS), slice(None):
        sides = z[rows][outcome[rows]], z[rows][~outcome[rows]]
        if all(map(len, sides)) and min(map(np.max, sides)) > max(map(np.min, sides)):
            return True
    return False


def intercept_in_the_large(view: View) -> float | None:
    """The b for which sigmoid(z + b) averages to the base rate. Exact zeros and ones stay put."""
    ones, inner = view.probability == 1, has_logit(view)
    least = view.mean(ones & ~inner)
    if not least + 1e-15 < view.rate < least + view.mean(inner) - 1e-15:
        return None

    def sums(shift: float, rows: slice) -> Array:
        q = shifted(view, shift, rows)
        weighted = q if view.row_weights is None else q * view.row_weights[rows]
        return np.array([weighted.sum(), np.einsum("i,i", weighted, 1 - q)])

    shift, low, high = 0.0, -2 * LOGIT_LIMIT, 2 * LOGIT_LIMIT
    for _ in range(MAX_STEPS):  # Newton's method, bisecting whenever it would leave the bracket
        mean, slope = (sum_blocks(partial(sums, shift), len(inner)) / view.rows).tolist()
        step = (view.rate - mean) / max(slope, 1e-300)
        if abs(step) < 1e-5:
            return shift + step
        low, high = (shift, high) if step > 0 else (low, shift)
        shift = shift + step if low < shift + step < high else (low + high) / 2
    return None


def shifted(view: View, shift: float, rows: slice = slice(None)) -> Array:
    """sigmoid(z + shift). Multiplying the odds is several times faster, where it is as exact."""
    if view.is_logit or abs(shift) > 500:
        return expit(log_odds(view, rows) + shift)
    p = view.probability[rows]
    odds = p * np.exp(shift)
    return odds / (odds + (1 - p))
