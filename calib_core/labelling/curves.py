"""What a few labels suggest about the rest of the pool. It steers labels, and proves nothing."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from ..util import Array

# The grid of ranks on which curves are drawn: shares of the pool from the top, even in log-odds.
RANK_EDGES = np.concatenate([[0], expit(np.linspace(-16, 6, 221)), [1]])
RANKS = (RANK_EDGES[:-1] + RANK_EDGES[1:]) / 2

# The prior gives the same weight to each combination of these.
MIDPOINTS = np.arange(-14, 8, 0.2)
SLOPES = np.array([0.5, 0.9, 1.3, 1.8, 2.5, 3.5, 5.5, 9])
FLOORS = np.array([0.02, 0.1, 0.2, 0.4, 1.2])  # as multiples of the error rate that is allowed
CURVES = 40


@dataclass(frozen=True, eq=False)
class PlausibleCurves:
    """Equally plausible curves of the chance that a row is positive, against its rank."""

    rates: Array  # (curves, RANKS)

    def positives_within(self, shares: Array) -> Array:
        """The positives among the top shares, as a share of the pool: (curves, *shares.shape)."""
        by_step = self.rates * np.diff(RANK_EDGES)
        before_step = by_step.cumsum(axis=1) - by_step
        step = RANK_EDGES[1:-1].searchsorted(shares)
        return before_step[:, step] + self.rates[:, step] * (shares - RANK_EDGES[step])

    def rank_below(self, rate: float) -> Array:
        """For each curve, the rank at which it falls under this rate."""
        steps_above = np.count_nonzero(self.rates >= rate, axis=1)
        return RANKS[steps_above.clip(max=len(RANKS) - 1)]


def plausible_curves(ranks: Array, is_positive: Array, allowed: float) -> PlausibleCurves:
    """Draw curves from the posterior, given labelled rows and their ranks from the top.

    A curve is (1 - floor) sigmoid(slope (midpoint - logit(rank))): even the best rows are wrong at
    the rate `floor`, whose prior scales with the `allowed` rate of errors. Ranks make it the same
    for every scale of score. The posterior is computed on a grid, and sampled at even steps of its
    cumulative weight.
    """
    steps, step_of_row = np.unique(RANK_EDGES[1:-1].searchsorted(ranks), return_inverse=True)
    positives = np.bincount(step_of_row, is_positive, len(steps))
    negatives = np.bincount(step_of_row, ~is_positive, len(steps))

    floors = np.minimum(FLOORS * allowed, 0.99)
    grid = np.stack(np.meshgrid(floors, SLOPES, MIDPOINTS, indexing="ij"), axis=-1).reshape(-1, 3)
    # A stray positive among the low scores must not rule out every steep curve.
    rates = _rates(grid, RANKS[steps]).clip(min=0.005)
    log_likelihood = np.log(rates) @ positives + np.log1p(-rates) @ negatives
    running = np.exp(log_likelihood - log_likelihood.max()).cumsum()
    drawn = running.searchsorted((np.arange(CURVES) + 0.5) / CURVES * running[-1])
    return PlausibleCurves(_rates(grid[drawn], RANKS))


def _rates(parameters: Array, ranks: Array) -> Array:
    floor, slope, midpoint = parameters.T[:, :, None]
    return (1 - floor) * expit(slope * (midpoint - logit(ranks)))
