"""Bayesian binning into quantiles: the mean of many equal-mass histograms.

Naeini, Cooper and Hauskrecht 2015, "Obtaining well calibrated probabilities using Bayesian
binning". Each number of bins is weighted by its marginal likelihood.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import betaln, softmax

from ..data import View
from ..util import Array, cuts_before, mass_starts, short_cuts
from .fitted import Fitted
from .maps import Steps

PRIOR_ROWS = 2  # a bin's prior strength: N' / B with the authors' N' = 2B
MAX_BINS = 3000  # reached at 27 million rows
NEGLIGIBLE_WEIGHT = 1e-14


class _Histogram(NamedTuple):
    cuts: Array
    values: Array
    log_likelihood: float


def fit(view: View) -> Fitted:
    running_rows = np.cumulative_sum(view.pooled.rows, include_initial=True)
    running_positives = np.cumulative_sum(view.pooled.positives, include_initial=True)
    histograms = [
        _histogram(view, running_rows, running_positives, bins) for bins in _bin_counts(view.rows)
    ]
    weights = softmax([histogram.log_likelihood for histogram in histograms])
    kept = np.flatnonzero(weights > NEGLIGIBLE_WEIGHT)

    # The mean of step functions is one step function, with all of their cuts.
    cuts = np.unique(np.concatenate([histograms[index].cuts for index in kept]))
    upper_ends = np.append(cuts, np.inf)
    values = np.zeros(len(upper_ends))
    for index in kept:
        histogram = histograms[index]
        values += weights[index] * histogram.values[histogram.cuts.searchsorted(upper_ends)]
    return Fitted(Steps(short_cuts(view.pooled.scores, cuts), values))


def _bin_counts(rows: int) -> range:
    """From a tenth of the cube root of the rows to ten times it, with at least 5 rows a bin."""
    root = float(np.cbrt(rows))
    most = min(math.ceil(rows / 5), math.ceil(10 * root), MAX_BINS)
    fewest = min(max(1, int(root / 10)), most)
    return range(fewest, most + 1)


def _histogram(view: View, running_rows: Array, running_positives: Array, bins: int) -> _Histogram:
    """Each bin has a Beta prior that is centred on its middle, and gets its posterior mean."""
    starts = mass_starts(running_rows[1:], bins)
    bounds = np.append(starts, len(view.pooled.scores))
    rows, positives = np.diff(running_rows[bounds]), np.diff(running_positives[bounds])
    cuts = cuts_before(view.pooled.scores, starts)

    edges = np.concatenate([[0], view.probability_at(cuts), [1]])
    middles = (edges[:-1] + edges[1:]) / 2
    prior_positives = PRIOR_ROWS * middles.clip(0.005, 0.995)
    prior_negatives = PRIOR_ROWS - prior_positives
    posterior = betaln(positives + prior_positives, rows - positives + prior_negatives)
    log_likelihood = np.sum(posterior - betaln(prior_positives, prior_negatives))
    return _Histogram(cuts, (positives + prior_positives) / (rows + PRIOR_ROWS), log_likelihood)
