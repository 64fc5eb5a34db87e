"""Offer fewer cuts on millions of rows, so that a search needs little time and memory.

The cuts are fixed by the ranks of the scores and not by the labels, so every test stays exact.
"""

import math

import numpy as np

from ..data import View, cached
from ..util import in_parallel
from .cuts import ROUNDING

LONG_ROWS = 1_000_000
# From one cut to the next, the rows on its nearer side grow by this share, or by one row.
STEP = 0.0003


def is_long(view: View) -> bool:
    """Whether the view has many rows, which all count alike."""
    is_simple = view.counts is None and view.weights is None and view.groups is None
    return is_simple and len(view.outcome) > LONG_ROWS


@cached
def with_fewer_cuts(view: View) -> View:
    """The same rows, counted by outcome in narrow ranges. Each range has its lowest score."""
    rows = len(view.outcome)
    scores, positive_scores = in_parallel(view.sorted_scores, [None, view.outcome], fewest=2)
    from_an_end = np.geomspace(1, rows / 2, int(math.log(rows) / STEP)).astype(np.int64)
    ranks = np.union1d(from_an_end, rows - from_an_end)
    starts = np.unique(scores.searchsorted(scores[ranks]))  # tied rows stay together
    is_apart = scores[starts] - scores[starts - 1] > 2 * ROUNDING * np.abs(scores[starts])
    starts = np.append(0, starts[is_apart])
    lowest = scores[starts]

    positives = np.diff(positive_scores.searchsorted(lowest), append=len(positive_scores))
    negatives = np.diff(starts, append=rows) - positives
    both = np.tile(lowest, 2)
    return View(
        probability=view.probability_at(both),
        outcome=np.repeat([True, False], len(lowest)),
        counts=np.concatenate([positives, negatives]),
        logit=both if view.is_logit else None,
        plain=both if view.is_plain else None,
    )
