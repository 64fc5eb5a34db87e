"""Choose the epsilon in log(p + epsilon).

It is negligible unless the fit rows hold exact zeros or ones, as a forest's vote shares do. It then
decides what those rows get, and is fitted by log loss.
"""

from collections.abc import Callable

import numpy as np
import scipy

from ..data import TINY, View
from ..util import Array
from .newton import Solution

GRID = (1e-12, 1e-9, 1e-7, 1e-5, 1e-3, 0.03, 0.3)
SAME_LOSS = 1e-10
SEARCH_ROWS = 20_000  # more distinct scores than this are merged for the search
CELLS_PER_LOGIT = 50
# A score of 0 or 1 that was never wrong counts as wrong on half a row, as under Jeffreys' prior.
# Otherwise the best epsilon would let it claim certainty.
UNSEEN_MISTAKE = 0.5


def fit_epsilon(view: View, solve: Callable[[View, float], Solution]) -> float:
    """The epsilon for one score per row. `solve` fits the method on some rows with an epsilon."""
    if view.logit is not None:
        return 0.0
    lowest, highest = float(view.probability.min()), float(view.probability.max())
    if lowest > 0 and highest < 1:
        return _far_below(min(lowest, 1 - highest))
    summary = _summary(view)
    smallest = negligible_epsilon(view.probability)
    return search_epsilon(lambda epsilon: solve(summary, epsilon).loss, smallest)


def negligible_epsilon(probabilities: Array) -> float:
    """Too small to change any probability that is not 0 or 1."""
    smallest = float(probabilities.min())
    if smallest == 0:
        smallest = float(probabilities.min(where=probabilities > 0, initial=1))
    if probabilities.ndim == 1:
        largest = float(probabilities.max(where=probabilities < 1, initial=0))
        smallest = min(smallest, 1 - largest)
    return _far_below(smallest)


def _far_below(probability: float) -> float:
    """A power of ten, which does not give that row's score away."""
    power = np.floor(np.log10(probability)) - 6
    return min(max(float(10**power), TINY), GRID[0])


def search_epsilon(loss_at: Callable[[float], float], smallest: float) -> float:
    """The epsilon with the least loss. A coarse grid comes first, as the loss can dip twice."""

    def loss_at_log(point: float) -> float:
        return loss_at(float(np.exp(point)))

    grid = np.log(np.unique([smallest, *GRID]))
    losses = np.array([loss_at_log(point) for point in grid])
    # Among equal losses the largest is safest, should a new row contradict an exact zero.
    best = int(np.flatnonzero(losses <= losses.min() + SAME_LOSS)[-1])
    neighbours = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    refined = scipy.optimize.minimize_scalar(
        loss_at_log, bounds=neighbours, method="bounded", options={"xatol": 0.02}
    )
    is_better = refined.fun < losses[best] - SAME_LOSS
    return float(np.exp(refined.x if is_better else grid[best]))


def _summary(view: View) -> View:
    """One row per distinct score, whose outcome is its share of positives.

    Neighbouring scores are merged if there are many, but 0 and 1 stay apart.
    """
    scores, rows, positives = view.pooled.scores, view.pooled.rows, view.pooled.positives
    if len(scores) > SEARCH_ROWS:
        with np.errstate(divide="ignore"):
            cell = np.floor(CELLS_PER_LOGIT * (np.log(scores) - np.log1p(-scores)))
        starts = np.flatnonzero(np.concatenate([[True], cell[1:] != cell[:-1]]))
        totals = np.add.reduceat(scores * rows, starts)
        rows = np.add.reduceat(rows, starts)
        positives = np.add.reduceat(positives, starts)
        scores = totals / rows
    least_mistakes = UNSEEN_MISTAKE / (rows + 1)
    rates = positives / rows
    rates = np.where(scores == 0, np.maximum(rates, least_mistakes), rates)
    rates = np.where(scores == 1, np.minimum(rates, 1 - least_mistakes), rates)
    return View(scores, rates, rows)
