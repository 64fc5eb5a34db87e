"""Histogram binning: a bin's value is its mean outcome (Zadrozny and Elkan 2001)."""

import numpy as np
from scipy.special import logit

from ..data import View
from ..util import check_bins, cuts_before, mass_starts, width_edges
from .fitted import Fitted
from .maps import Steps

# A logit that stands for a bin edge is computed, so it may come out a rounding error too high.
LOGIT_EDGE_SLACK = 1e-12
# A decimal on an edge, such as 0.2, must stay in its bin when it arrives as float32.
EDGE_SLACK = 1e-7


def fit(view: View, *, bins: int = 15, binning: str = "width") -> Fitted:
    check_bins(bins, binning)
    if binning == "mass":
        pooled = view.pooled
        starts = mass_starts(pooled.rows.cumsum(), bins)
        values = np.add.reduceat(pooled.positives, starts) / np.add.reduceat(pooled.rows, starts)
        return Fitted(Steps(cuts_before(pooled.scores, starts), values))
    edges = width_edges(bins)
    cuts = logit(edges[1:-1]) + LOGIT_EDGE_SLACK if view.is_logit else edges[1:-1] + EDGE_SLACK
    index = np.searchsorted(cuts, view.score)
    rows = np.bincount(index, view.row_weights, bins)
    positives = np.bincount(
        index, view.outcome * (1 if view.row_weights is None else view.row_weights), bins
    )
    # An empty bin knows nothing, so it leaves its scores about where they were.
    values = np.divide(positives, rows, out=(edges[:-1] + edges[1:]) / 2, where=rows > 0)
    return Fitted(Steps(cuts, values))
