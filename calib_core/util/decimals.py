"""Short decimals to stand between two rows' scores, in a file that must hold neither."""

import numpy as np

from .blocks import Array

MAX_DECIMALS = 300
POWERS_OF_TEN = np.array([float(10**power) for power in range(MAX_DECIMALS + 1)])


def short_decimals(low: Array, high: Array) -> Array:
    """For each range from `low` to `high`, a number in it with as few decimals as possible.

    >>> short_decimals(np.array([0.1234, 0.5981]), np.array([0.1391, 0.6002]))
    array([0.13, 0.6 ])
    """
    width = np.maximum(high - low, 10.0**-MAX_DECIMALS)
    middle = low + width / 2
    # A range holds at most one number with this many decimals, and at least one with one more.
    decimals = np.maximum(-np.log10(width), 0).astype(np.intp)
    coarse, fine = POWERS_OF_TEN[decimals], POWERS_OF_TEN.take(decimals + 1, mode="clip")
    shorter, longer = np.rint(middle * coarse) / coarse, np.rint(middle * fine) / fine
    chosen = np.where((low <= shorter) & (shorter <= high), shorter, longer)
    # Between neighbouring floats, rounding can overshoot. Adding 0 turns -0 into 0.
    return np.minimum(np.maximum(chosen, low), high) + 0.0


def short_cuts(scores: Array, cuts: Array) -> Array:
    """Cuts that divide these rising, distinct scores as the given ones do, but tell less of them.

    A midpoint gives away one neighbour to whoever knows the other, and so on along a row of cuts.
    """
    first_above = scores.searchsorted(cuts, side="right")
    below, above = scores[first_above - 1], scores[first_above]
    margin = (above - below) / 4
    short = short_decimals(below + margin, above - margin)
    return np.where(short < above, short, below)  # neighbouring floats have nothing between them
