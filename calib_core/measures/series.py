"""Short series to draw. Their length does not grow with the rows."""

import numpy as np
import pandas as pd
from scipy.special import expit

from ..data import Predictions, View, cached, overall_view
from ..util import Array, width_bin, width_edges
from .evaluation import evaluate

BIN_COUNTS = (5, 10, 15, 20, 30, 50, 100)
HISTOGRAM_BINS = 50
LOG_ODDS_LIMIT = 16  # about as near to 1 as float32 gets


def ece_by_bin_count(data: Predictions, binning: str) -> pd.DataFrame:
    results = [evaluate(data, bins=bins, binning=binning) for bins in BIN_COUNTS]
    figures = [(each.ece, each.noise_floor) for each in results]
    return pd.DataFrame(figures, columns=["ece", "noise_floor"]).assign(bins=BIN_COUNTS)


@cached
def score_histogram(data: Predictions) -> pd.DataFrame:
    view = overall_view(data)
    return _histogram(
        view, width_edges(HISTOGRAM_BINS), width_bin(view.probability, HISTOGRAM_BINS)
    )


@cached
def log_odds_histogram(data: Predictions) -> pd.DataFrame:
    """Bins half a unit of log-odds wide; the outer two take all that lies beyond."""
    view, edges = overall_view(data), expit(np.arange(-LOG_ODDS_LIMIT, LOG_ODDS_LIMIT + 0.1, 0.5))
    return _histogram(view, edges, np.searchsorted(edges[1:-1], view.probability))


def _histogram(view: View, edges: Array, index: Array) -> pd.DataFrame:
    """Each bin's observed rows, and its weighted share of all, of positives and of negatives."""
    cell, cells = 2 * index + view.outcome, 2 * len(edges) - 2
    rows = np.bincount(cell, view.counts, cells).reshape(-1, 2)
    mass = (
        rows if view.weights is None else np.bincount(cell, view.row_weights, cells).reshape(-1, 2)
    )
    negatives, positives = (mass / np.maximum(mass.sum(axis=0), 1e-300)).T
    table = pd.DataFrame({"lower": edges[:-1], "upper": edges[1:], "rows": rows.sum(axis=1)})
    table = table.assign(
        share=mass.sum(axis=1) / view.rows, positives=positives, negatives=negatives
    )
    return table[table["rows"] > 0]
