"""Merge rows whose scores are too close for a fit to tell apart."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from ..data import TINY, View
from ..util import Array, fill_blocks

MERGE_FROM = 20_000  # rows
CELLS_PER_LOGIT = 64
LOWEST_LOGIT = -200
HIGHEST_LOGIT = 30  # above this, a probability has too few digits to stand for its logit


def without_near_ties(view: View) -> View:
    """Equal decimals differ by 1e-16 after a subtraction, and a step must not fall between them."""
    if view.logit is None:
        return view
    rounded = view.logit.round(6)
    return replace(view, logit=np.where(np.abs(rounded - view.logit) < 1e-12, rounded, view.logit))


def merged(view: View, cells_per_logit: int = CELLS_PER_LOGIT) -> View:
    """A few thousand counted rows, on which a logistic fit gives nearly the same.

    Rows with one outcome in one cell of logits become one row at their mean logit. With 64 cells
    per logit, the fit moves by about 1e-5. Extreme rows, such as exact 0 and 1, stay as they are.
    """
    if len(view.outcome) < MERGE_FROM:
        return view
    z = view.logits(epsilon=TINY)
    if z.min() >= LOWEST_LOGIT and z.max() <= HIGHEST_LOGIT:
        return _by_cell(view, z, cells_per_logit)
    is_extreme = (z < LOWEST_LOGIT) | (z > HIGHEST_LOGIT)
    ordinary = _by_cell(view.part(~is_extreme), z[~is_extreme], cells_per_logit)
    return joined([ordinary, view.part(is_extreme)])


def _by_cell(view: View, z: Array, cells_per_logit: int) -> View:
    def cells_of(rows: slice) -> Array:
        position = ((z[rows] - LOWEST_LOGIT) * cells_per_logit).astype(np.intp)
        return 2 * position + view.outcome[rows]

    cell = fill_blocks(np.empty(len(z), np.intp), cells_of)
    counts = np.bincount(cell, view.counts)
    if counts.max(initial=0) >= view.rows / cells_per_logit:
        return view  # scores so close together may need a slope that tells a cell's rows apart
    used = np.flatnonzero(counts)
    counts = counts[used].astype(np.int64)

    row_weights, totals, weights = view.counts, counts, None
    if view.weights is not None:
        row_weights = view.weights if view.counts is None else view.weights * view.counts
        totals = np.bincount(cell, row_weights)[used]
        weights = totals / counts
    means = np.bincount(cell, z if row_weights is None else z * row_weights)[used] / totals
    logits = None if view.logit is None else means
    return View(expit(means), outcome=used % 2 == 1, counts=counts, logit=logits, weights=weights)


def joined(views: list[View]) -> View:
    """The rows of all these views, which have the same kind of scores and weights."""

    def whole(name: str) -> Array | None:
        parts = [getattr(view, name) for view in views]
        return None if parts[0] is None else np.concatenate(parts)

    counts = [np.ones(len(v.outcome), np.int64) if v.counts is None else v.counts for v in views]
    return View(
        probability=np.concatenate([view.probability for view in views]),
        outcome=np.concatenate([view.outcome for view in views]),
        counts=np.concatenate(counts),
        logit=whole("logit"),
        weights=whole("weights"),
    )
