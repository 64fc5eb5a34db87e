"""Histogram binning: a bin's value is its mean outcome.

Zadrozny and Elkan 2001, "Obtaining calibrated probability estimates from decision trees and naive
Bayesian classifiers".
"""

import numpy as np
from scipy.special import logit

from ..data import View
from ..util import check_bins, cuts_before, mass_starts, short_cuts, width_edges
from .fitted import Fitted
from .maps import Steps

# A logit that stands for a bin edge is computed, so it may come out a rounding error too high.
LOGIT_EDGE_SLACK = 1e-12
# A decimal on an edge, such as 0.2, must stay in its bin when it arrives as float32.
EDGE_SLACK = 1e-7


def fit(view: View, *, bins: int = 15, binning: str = "width") -> Fitted:
    check_bins(bins, binning)
    return Fitted(_equal_mass(view, bins) if binning == "mass" else _equal_width(view, bins))


def _equal_mass(view: View, bins: int) -> Steps:
    pooled = view.pooled
    starts = mass_starts(pooled.rows.cumsum(), bins)
    rates = np.add.reduceat(pooled.positives, starts) / np.add.reduceat(pooled.rows, starts)
    midpoints = cuts_before(pooled.scores, starts)
    return Steps(short_cuts(pooled.scores, midpoints), rates)


def _equal_width(view: View, bins: int) -> Steps:
    edges = width_edges(bins)
    inner = edges[1:-1]
    cuts = inner + EDGE_SLACK if view.logit is None else logit(inner) + LOGIT_EDGE_SLACK
    index = cuts.searchsorted(view.score)
    weights = view.row_weights
    rows = np.bincount(index, weights, bins)
    positive_weights = None if weights is None else weights[view.outcome]
    positives = np.bincount(index[view.outcome], positive_weights, bins)
    # An empty bin knows nothing, so it leaves its scores about where they were.
    middles = (edges[:-1] + edges[1:]) / 2
    return Steps(cuts, np.divide(positives, rows, out=middles, where=rows > 0))
