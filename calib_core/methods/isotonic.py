"""Isotonic regression: the least-squares non-decreasing fit.

Zadrozny and Elkan 2002, "Transforming classifier scores into accurate multiclass probability
estimates". As in scikit-learn, straight lines join its plateaus. But each plateau reaches a little
past its rows, since the knots are saved and must not be those rows' scores.
"""

import numpy as np
import scipy

from ..data import View
from ..util import Array, pool, short_decimals
from .fitted import Fitted
from .maps import Curve
from .ranks import MIN_ROWS

RARE = 0.02  # with fewer positives than this share, it pays to drop rows before sorting
CLOSEST_KNOTS = 1e-290  # any closer, and the slope between two knots could overflow
# The parts of the gap between two plateaus in which the lower one ends and the upper one starts.
KNOTS_FROM = np.array([0.05, 0.7])
KNOTS_TO = np.array([0.3, 0.95])


def fit(view: View) -> Fitted:
    view = _without_lowest_negatives(view)
    scores = view.pooled.scores
    starts, levels = plateaus(view.pooled.rows, view.pooled.positives)
    x = np.empty(2 * len(starts))
    x[0], x[-1] = np.floor(scores[0]), np.ceil(scores[-1])
    x[1:-1] = _inner_knots(view, starts[1:]).ravel()
    y = levels.repeat(2)
    is_apart = np.concatenate([[True], x[1:] - x[:-1] > CLOSEST_KNOTS])
    return Fitted(Curve(x[is_apart], y[is_apart]))


def _inner_knots(view: View, starts: Array) -> Array:
    """Where the plateau before each of these ends, and where each starts: (plateaus, 2).

    A score that many rows share is no one row's, and stays. In a table's summary it is the lower
    edge of a bucket, and a plateau that started sooner would take in part of the bucket below.
    """
    beside_gap = starts[:, None] + [-1, 0]
    scores = view.pooled.scores[beside_gap]
    below = scores[:, :1]
    gap = scores[:, 1:] - below
    moved = short_decimals(below + KNOTS_FROM * gap, below + KNOTS_TO * gap)
    if view.weights is not None and view.counts is None:
        return moved  # a heavy row looks like many, and counting the ties would take another sort
    observed = view.pooled if view.weights is None else pool(view.score, view.outcome, view.counts)
    return np.where(observed.rows[beside_gap] >= MIN_ROWS, scores, moved)


def _without_lowest_negatives(view: View) -> View:
    """Rows below every positive make one plateau at 0, so only its two ends need sorting.

    For one class among many, those are nearly all the rows.
    """
    if view.positives > RARE * view.rows:
        return view  # whose sorted rows other methods share
    scores = view.score
    is_low = scores < scores[view.outcome].min(initial=np.inf)
    is_kept = scores >= scores.max(where=is_low, initial=-np.inf)
    is_kept[scores.argmin()] = True
    return view.part(np.flatnonzero(is_kept))


def plateaus(rows: Array, positives: Array) -> tuple[Array, Array]:
    """Where each plateau of the fit starts among the distinct scores, and its level.

    `rows` and `positives` have one entry per distinct score, from the lowest to the highest.
    """
    # A plateau can start only where the mean rises, and merging the rest first is much cheaper.
    means = positives / rows
    runs = np.flatnonzero(np.concatenate([[True], means[1:] > means[:-1]]))
    rows, positives = np.add.reduceat(rows, runs), np.add.reduceat(positives, runs)
    blocks = scipy.optimize.isotonic_regression(positives / rows, weights=rows).blocks[:-1]
    levels = np.add.reduceat(positives, blocks) / np.add.reduceat(rows, blocks)
    return runs[blocks], np.maximum.accumulate(levels)
