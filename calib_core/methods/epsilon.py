"""Choose e in log(p + e): negligible, unless the fit rows hold exact zeros or ones."""

from collections.abc import Callable

import numpy as np
import scipy

from ..data import TINY, View
from ..util import Array

LARGEST = 0.3
SEARCH_ROWS = 20_000


def negligible(probabilities: Array) -> float:
    """Too small to change any probability that is not 0 or 1."""
    smallest = float(probabilities.min())
    if smallest == 0:
        smallest = float(probabilities.min(where=probabilities > 0, initial=1))
    if probabilities.ndim == 1:
        smallest = min(smallest, 1 - float(probabilities.max(where=probabilities < 1, initial=0)))
    return float(np.clip(smallest * 1e-6, TINY, 1e-12))


def search(loss_at: Callable[[float], float], smallest: float) -> float:
    """The e with the least loss. A coarse grid comes first, as the loss can have several dips."""
    grid = np.log(np.unique([smallest, 1e-12, 1e-9, 1e-7, 1e-5, 1e-3, 0.03, LARGEST]))
    losses = np.array([loss_at(float(np.exp(point))) for point in grid])
    # Among equal losses the largest e is safest, should a new row contradict an exact zero.
    best = int(np.flatnonzero(losses <= losses.min() + 1e-10)[-1])
    near = scipy.optimize.minimize_scalar(
        lambda point: loss_at(float(np.exp(point))),
        bounds=(grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]),
        method="bounded",
        options={"xatol": 0.02},
    )
    return float(np.exp(near.x if near.fun < losses[best] - 1e-10 else grid[best]))


def for_view(view: View, loss_at: Callable[[View, float], float]) -> float:
    if view.is_logit:
        return 0.0
    smallest = negligible(view.probability)
    if view.probability.min() > 0 and view.probability.max() < 1:
        return smallest
    summary = _summary(view)
    return search(lambda epsilon: loss_at(summary, epsilon), smallest)


def _summary(view: View) -> View:
    """The same rows, with neighbouring scores merged if there are many; 0 and 1 stay apart."""
    scores, rows, positives = view.pooled.scores, view.pooled.rows, view.pooled.positives
    if len(scores) > SEARCH_ROWS:
        with np.errstate(divide="ignore"):
            cell = np.floor(50 * (np.log(scores) - np.log1p(-scores)))
        starts = np.flatnonzero(np.concatenate([[True], cell[1:] != cell[:-1]]))
        total, rows, positives = (
            np.add.reduceat(values, starts) for values in (scores * rows, rows, positives)
        )
        scores = total / rows
    return View(scores, positives / rows, rows)
