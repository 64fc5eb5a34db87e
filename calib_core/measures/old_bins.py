"""Bins from plain sums, until the check takes `BinSums`."""

import numpy as np

from ..util import Array
from .bins import Bins
from .sums import BinSums, Moments


def Binned(
    lower: Array, upper: Array, rows: Array, positives: Array, expected: Array, _: Array
) -> Bins:
    total, p = np.array([np.maximum(rows - positives, 0), positives]), expected / rows
    error = np.array([p, 1 - p])
    errors = Moments(total, total * error, total * error**2)
    return Bins(BinSums(lower, upper, errors, errors, Moments(total, 0 * total, 0 * total)), p, 1.0)
