"""Isotonic regression: the least-squares non-decreasing fit.

Zadrozny and Elkan 2002, "Transforming classifier scores into accurate multiclass probability
estimates". As in scikit-learn, straight lines join its plateaus.
"""

import numpy as np
import scipy

from ..data import View
from ..util import Array
from .fitted import Fitted
from .maps import Curve

CLOSEST_KNOTS = 1e-290  # any closer, and the slope between two knots could overflow


def fit(view: View) -> Fitted:
    scores = view.pooled.scores
    starts, levels = plateaus(view.pooled.rows, view.pooled.positives)
    ends = np.append(starts[1:], len(scores)) - 1
    x = scores[np.column_stack([starts, ends]).ravel()]
    y = levels.repeat(2)
    is_apart = np.diff(x, prepend=-np.inf) > CLOSEST_KNOTS
    return Fitted(Curve(x[is_apart], y[is_apart]))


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
