"""Plain scores, which put rows in order but state no probability.

A monotone step takes each score to the logit of its rank among the fit rows. That logit is the
same in any units, and every binary method can be fitted on it.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from ..data import Predictions, cached, values_of
from ..util import Array, Pooled, pool
from .maps import RankStep

KNOTS = 65
MIN_ROWS = 10  # beyond the outer knots; and on a score, for it to be a knot as it is
RANK_DECIMALS = 3
SMALLEST_SCORE = 1e-100  # smaller ones count as 0, or the slope between two knots could overflow


@cached
def on_ranks(data: Predictions) -> tuple[RankStep, Predictions]:
    """The step that is fitted on these rows, and the same rows with its logits as their scores."""
    output = data.model_output
    step = fit_step(values_of(data), output.direction, data.counts, data.design.row_weights)
    logits = replace(output, scale="logit", direction=1, values=step(values_of(data)))
    return step, replace(data, model_output=logits)


def fit_step(
    values: Array, direction: int, counts: Array | None, row_weights: Array | None
) -> RankStep:
    """Put knots at quantiles of the scores, and give each the logit of its mid-rank.

    The quantiles are evenly spaced in logits, so that rare events at either end get their share.
    No label is used.
    """
    oriented = np.where(np.abs(values) < SMALLEST_SCORE, 0.0, direction * values)
    no_outcome = np.zeros(len(values), bool)
    weighted = pool(oriented, no_outcome, row_weights)
    observed = weighted if row_weights is counts else pool(oriented, no_outcome, counts)
    running = weighted.rows.cumsum() / weighted.rows.sum()
    mid_ranks = running - weighted.rows / weighted.rows.sum() / 2

    outermost = logit(min(MIN_ROWS / observed.rows.sum(), 0.25))
    shares = expit(np.linspace(outermost, -outermost, KNOTS))
    knots = _blurred(observed, np.unique(running.searchsorted(shares)))
    ranks = np.interp(knots, weighted.scores, mid_ranks).clip(1e-15, 1 - 1e-15)
    heights, rising = np.unique(logit(ranks).round(RANK_DECIMALS), return_index=True)
    if len(heights) == 1:  # nearly all rows share one score
        width = max(float(f"{np.ptp(weighted.scores):.1g}"), abs(knots[0]) * 1e-6) or 1.0
        return RankStep(direction, knots[0] + np.array([0, width]), heights[0] + np.arange(2))
    return RankStep(direction, knots[rising], heights)


def _blurred(observed: Pooled, positions: Array) -> Array:
    """The scores at these positions, rounded so that none is one row's own.

    Each keeps the digits that tell it from its neighbours. A score that many rows share, such as
    a rating, stays as it is.
    """
    knots = observed.scores[positions]
    is_shared = observed.rows[positions] >= MIN_ROWS
    gaps = np.diff(knots, prepend=-np.inf, append=np.inf)
    nearest = np.minimum(gaps[:-1], gaps[1:]) if len(knots) > 1 else np.ones(1)
    decimals = -np.floor(np.log10(nearest))
    rounded = [
        round(float(knot), int(digits)) for knot, digits in zip(knots, decimals, strict=True)
    ]
    return np.unique(np.where(is_shared, knots, rounded))
