"""Scores that need no bins: log loss, Brier, AUC, and the calibration slope."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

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


class Line(NamedTuple):
    slope: float
    intercept: float


def mean_of(values: Array, data: Predictions) -> float:
    """The weighted mean of one value per row."""
    return float(np.average(values, weights=data.design.row_weights))


@cached
def row_losses(data: Predictions) -> Array:
    """Each row's log loss in nats, -log of the truth's probability; for tags, their mean."""
    if data.kind == "multiclass":
        return -np.log(np.maximum(row_summary(data).of_truth, PROBABILITY_FLOOR))
    if data.kind == "multilabel":
        return mean_over_tags(data, lambda probability, truth: losses(probability, False, truth))
    view = _view_of_probabilities(data)
    return fill_blocks(
        np.empty(len(view.outcome)),
        lambda rows: losses(view.score[rows], view.is_logit, view.outcome[rows]),
    )


def row_briers(data: Predictions) -> Array:
    """Each row's squared error (Brier 1950), summed over classes; for tags, the mean of theirs."""
    if data.kind == "multiclass":
        summary = row_summary(data)
        return summary.squares - 2 * summary.of_truth + 1
    if data.kind == "multilabel":
        return mean_over_tags(data, lambda probability, truth: (probability - truth) ** 2)
    view = _view_of_probabilities(data)
    errors = view.probability - view.outcome
    return np.square(errors, out=errors)


def row_hits(data: Predictions) -> Array:
    """Whether each row's predicted class is right; for tags, the share that are."""
    if data.kind == "multilabel":
        return mean_over_tags(data, lambda probability, truth: (probability > 0.5) == truth)
    return predicted_of(data) == require_labels(data)


def _view_of_probabilities(data: Predictions) -> View:
    assert data.scale != "score", "The view of plain scores holds ranks."
    return main_view(data)


def losses(scores: Array, is_logit: bool, outcome: Array) -> Array:
    """The log loss of each score against its boolean outcome, in arrays of any one shape."""
    # |p - (not outcome)| is p for a positive row and 1 - p for a negative one, with no branch.
    of_truth = expit(np.where(outcome, scores, -scores)) if is_logit else np.abs(scores - ~outcome)
    return -np.log(np.maximum(of_truth, PROBABILITY_FLOOR))


def mean_over_tags(data: Predictions, measure: Callable[[Array, Array], Array]) -> Array:
    """Each row's mean of `measure(probabilities, labels)`, which takes (rows, tags) arrays.

    An ignored label counts as 0, and the tag's other labels for more. So the mean over the rows is
    the mean of each tag's own mean.
    """
    labels, known = require_labels(data), data.design.known_cells
    if known is not None:
        known_shares = np.average(known, axis=0, weights=data.design.row_weights)

    def block(rows: slice) -> Array:
        values = measure(data.model_output.block(rows), labels[rows])
        if known is not None:
            values = values * known[rows] / known_shares
        return values.mean(axis=1)

    return fill_blocks(np.empty(len(labels)), block, data.model_output.width)


def auc(view: View) -> float | None:
    """The chance that a positive row outscores a negative one; a tie counts half.

    This is the statistic of Mann and Whitney (1947). It is None without both outcomes.
    """
    if view.positives in (0, view.rows):
        return None
    if view.row_weights is None:
        return _unweighted_auc(view)
    pooled = pool(view.score, view.outcome, view.row_weights)  # not kept: few methods need it again
    return pooled.auc


def _unweighted_auc(view: View) -> float:
    """Sort each outcome's scores, and count the negatives under each positive: one copy in all."""
    sides = [view.outcome, ~view.outcome]
    if view.rows > BLOCK_CELLS:
        positives, negatives = in_parallel(view.sorted_scores, sides, fewest=2)
    else:
        positives, negatives = map(view.sorted_scores, sides)

    def pairs_won(rows: slice) -> Array:
        block = positives[rows]
        # Searching only the negatives within the block's range keeps them in the cache.
        start = negatives.searchsorted(block[0])
        near = negatives[start : negatives.searchsorted(block[-1], "right")]
        below = near.searchsorted(block)
        tied = np.flatnonzero(np.append(near, np.inf)[below] == block)
        ties = (near.searchsorted(block[tied], "right") - below[tied]).sum()
        return np.array(start * len(block) + below.sum() + ties / 2)

    return float(sum_blocks(pairs_won, len(positives)) / len(positives) / len(negatives))


def observed_expected(view: View) -> float | None:
    """Σ outcome / Σ probability. None if every probability is 0."""
    expected = view.mean(view.probability)
    return view.rate / expected if expected > 1e-300 else None


def has_log_odds(view: View) -> Array:
    """For each row. Exact zeros and ones have none."""
    if view.is_logit:
        return np.ones(len(view.outcome), bool)
    return (view.probability > 0) & (view.probability < 1)


def log_odds(view: View, rows: slice = slice(None)) -> Array:
    """Infinite for exact zeros and ones."""
    if view.logit is not None:
        return view.logit[rows]
    probability = view.probability[rows]
    with np.errstate(divide="ignore"):
        return np.log(probability / (1 - probability))


def calibration_line(view: View) -> Line | None:
    """The logistic regression of the outcome on the log-odds (Cox 1958), if it is finite."""
    z = fill_blocks(np.empty(len(view.outcome)), partial(log_odds, view))
    outcome, weights = view.outcome, view.row_weights
    kept = has_log_odds(view)
    if not kept.all():
        z, outcome = z[kept], outcome[kept]
        weights = None if weights is None else weights[kept]
    # The first block of rows nearly always shows an overlap.
    if not (_overlap(z[:BLOCK_CELLS], outcome[:BLOCK_CELLS]) or _overlap(z, outcome)):
        return None
    solution = fit_logistic([z], outcome, weights)
    return Line(*map(float, solution.x)) if solution.converged else None


def _overlap(scores: Array, outcome: Array) -> bool:
    """Whether no cut separates the outcomes."""
    positives, negatives = scores[outcome], scores[~outcome]
    if not (len(positives) and len(negatives)):
        return False
    return bool(positives.min() < negatives.max() and negatives.min() < positives.max())


def intercept_in_the_large(view: View) -> float | None:
    """The b for which sigmoid(log-odds + b) averages to the base rate (Van Calster et al. 2019).

    Exact zeros and ones stay put, so there may be no such b.
    """
    can_move = has_log_odds(view)
    lowest_mean = view.mean((view.probability == 1) & ~can_move)
    highest_mean = lowest_mean + view.mean(can_move)
    if not lowest_mean + 1e-15 < view.rate < highest_mean - 1e-15:
        return None

    def sums(shift: float, rows: slice) -> Array:
        moved = shifted(view, shift, rows)
        weighted = moved if view.row_weights is None else moved * view.row_weights[rows]
        return np.array([weighted.sum(), np.einsum("i,i", weighted, 1 - moved)])

    shift, low, high = 0.0, -2 * LOGIT_LIMIT, 2 * LOGIT_LIMIT
    for _ in range(MAX_STEPS):  # Newton's method, bisecting whenever it would leave the bracket
        mean, slope = (sum_blocks(partial(sums, shift), len(can_move)) / view.rows).tolist()
        step = (view.rate - mean) / max(slope, 1e-300)
        if abs(step) < 1e-5:
            return shift + step
        if step > 0:
            low = shift
        else:
            high = shift
        shift = shift + step if low < shift + step < high else (low + high) / 2
    return None


def shifted(view: View, shift: float, rows: slice = slice(None)) -> Array:
    """sigmoid(log-odds + shift). Multiplying the odds is several times faster, where exact."""
    if view.is_logit or abs(shift) > 500:
        return expit(log_odds(view, rows) + shift)
    probability = view.probability[rows]
    raised = probability * np.exp(shift)
    return raised / (raised + (1 - probability))
