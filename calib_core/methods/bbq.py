"""Bayesian binning into quantiles (Naeini, Cooper and Hauskrecht 2015).

Averages equal-mass binnings with different numbers of bins, weighted by marginal likelihood.
"""

import math

import numpy as np
from scipy.special import betaln, softmax

from ..data import View
from ..util import Array, cuts_before, mass_starts
from .fitted import Fitted
from .maps import Steps

PRIOR_ROWS = 2  # a bin's prior strength: N' / B with the authors' N' = 2B
MAX_BINS = 3000  # reached at 27 million rows
NEGLIGIBLE_WEIGHT = 1e-14


def fit(view: View) -> Fitted:
    pooled = view.pooled
    running = np.cumulative_sum([pooled.rows, pooled.positives], axis=1, include_initial=True)

    def binning(bins: int) -> tuple[float, Array, Array]:
        starts = mass_starts(running[0, 1:], bins)
        bounds = np.append(starts, len(pooled.scores))
        rows, positives = np.diff(running[:, bounds])
        cuts = cuts_before(pooled.scores, starts)
        edges = np.concatenate([[0], view.probability_at(cuts), [1]])
        a = PRIOR_ROWS * ((edges[:-1] + edges[1:]) / 2).clip(0.005, 0.995)
        b = PRIOR_ROWS - a
        evidence = np.sum(betaln(positives + a, rows - positives + b) - betaln(a, b))
        return evidence, cuts, (positives + a) / (rows + PRIOR_ROWS)

    root = float(np.cbrt(view.rows))
    most = min(math.ceil(view.rows / 5), math.ceil(10 * root), MAX_BINS)
    binnings = [binning(bins) for bins in range(min(max(1, int(root / 10)), most), most + 1)]
    weights = softmax([evidence for evidence, _, _ in binnings])
    kept = [
        (weight, cuts, means)
        for weight, (_, cuts, means) in zip(weights, binnings, strict=True)
        if weight > NEGLIGIBLE_WEIGHT
    ]
    all_cuts = np.unique(np.concatenate([cuts for _, cuts, _ in kept]))
    tops = np.append(all_cuts, np.inf)
    values = np.sum([w * means[np.searchsorted(cuts, tops)] for w, cuts, means in kept], axis=0)
    return Fitted(Steps(all_cuts, values))
