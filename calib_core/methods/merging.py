"""Merge rows whose scores are too close to tell a fit anything apart."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from ..data import View

MERGE_FROM = 20_000  # rows
CELLS_PER_LOGIT = 64
WIDEST_LOGIT = 30  # rows beyond this, exact 0 and 1 among them, stay as they are


def without_near_ties(view: View) -> View:
    """Equal decimals differ by 1e-16 after a subtraction, and a step must not fall between them."""
    if view.logit is None:
        return view
    rounded = view.logit.round(6)
    return replace(view, logit=np.where(np.abs(rounded - view.logit) < 1e-12, rounded, view.logit))


def merged(view: View) -> View:
    """A few thousand counted rows, on which a logistic fit gives the same to about 1e-5."""
    if len(view.outcome) < MERGE_FROM:
        return view
    with np.errstate(divide="ignore"):
        p = view.probability
        z = np.log(p / (1 - p)) if view.logit is None else view.logit
    far = np.abs(z) > WIDEST_LOGIT
    near, rest = (view.part(~far), view.part(far)) if far.any() else (view, view.part(slice(0)))
    z = z[~far] if far.any() else z
    cell = 2 * ((z + WIDEST_LOGIT) * CELLS_PER_LOGIT).astype(np.intp) + near.outcome
    counts = np.bincount(cell, near.counts)
    used = np.flatnonzero(counts)
    each = near.counts
    if near.weights is not None:
        each = near.weights if each is None else each * near.weights
    total = counts[used] if near.weights is None else np.bincount(cell, each)[used]
    means = np.bincount(cell, z if each is None else z * each)[used] / total
    rest_counts = np.ones(len(rest.outcome)) if rest.counts is None else rest.counts
    return View(
        np.append(expit(means), rest.probability),
        np.append(used % 2 == 1, rest.outcome),
        np.append(counts[used], rest_counts).astype(np.int64),
        None if rest.logit is None else np.append(means, rest.logit),
        None if rest.weights is None else np.append(total / counts[used], rest.weights),
    )
