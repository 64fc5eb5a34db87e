"""Short series to draw. Their length does not grow with the rows."""

from dataclasses import replace
from statistics import fmean

import numpy as np
import pandas as pd
from scipy.special import expit

from ..data import Predictions, View, cached, class_views, main_view, overall_view
from ..util import Array, mass_starts, width_bin, width_edges
from .bins import bin_view, bins_from

BIN_COUNTS = (5, 10, 15, 20, 30, 50, 100)
HISTOGRAM_BINS = 50
LOG_ODDS_LIMIT = 16  # about as near to 1 as float32 gets
MAX_LEVELS = 25  # a plain score with no more values than this gets a point for each
MIN_ROWS_PER_POINT = 25


def ece_by_bin_count(data: Predictions, binning: str) -> pd.DataFrame:
    """The ECE and its noise floor at several numbers of bins; for tags, the means of theirs."""
    views = list(class_views(data)) if data.kind == "multilabel" else [main_view(data)]
    rows = []
    for count in BIN_COUNTS:
        binned = [bin_view(view, count, binning) for view in views]
        ece = fmean(bins.ece for bins in binned)
        noise_floor = fmean(bins.noise_floor for bins in binned)
        rows.append({"ece": ece, "noise_floor": noise_floor, "bins": count})
    return pd.DataFrame(rows)


def rates_by_score(data: Predictions, bins: int) -> pd.DataFrame:
    """For plain scores: the observed rate at each value, or in at most `bins` equal parts."""
    return rates_in_view(main_view(data), data.model_output.direction, bins)


def rates_in_view(
    view: View, direction: int, bins: int, weight_ratio: float | None = None
) -> pd.DataFrame:
    """As `rates_by_score`. `direction` turns the view's scores back into the user's."""
    pooled = view.pooled
    if len(pooled.scores) <= MAX_LEVELS:
        starts = np.arange(len(pooled.scores))
    else:
        parts = min(bins, max(view.rows // MIN_ROWS_PER_POINT, 2))
        starts = mass_starts(pooled.rows.cumsum(), parts)

    # Intervals for weights and groups rest on residuals, so each part states its own rate.
    weights = np.add.reduceat(pooled.rows, starts)
    rates = (np.add.reduceat(pooled.positives, starts) + 0.5) / (weights + 1)
    part = pooled.scores[starts[1:]].searchsorted(view.score, side="right")
    table = bins_from(replace(view, probability=rates[part]), starts, weight_ratio).table()

    medians = pooled.rows.cumsum().searchsorted(weights.cumsum() - weights / 2)
    table = table.drop(columns=["probability", "gap"])
    table.insert(3, "score", direction * pooled.scores[medians])
    if direction < 0:
        table = table.assign(lower=-table["upper"], upper=-table["lower"])
    return table.sort_values("score", ignore_index=True)


@cached
def score_histogram(data: Predictions) -> pd.DataFrame:
    view = overall_view(data)
    edges = width_edges(HISTOGRAM_BINS)
    return _histogram(view, edges, width_bin(view.probability, HISTOGRAM_BINS))


@cached
def log_odds_histogram(data: Predictions) -> pd.DataFrame:
    """Bins half a unit of log-odds wide; the outer two take all that lies beyond."""
    view = overall_view(data)
    edges = expit(np.arange(-LOG_ODDS_LIMIT, LOG_ODDS_LIMIT + 0.1, 0.5))
    return _histogram(view, edges, np.searchsorted(edges[1:-1], view.probability))


def _histogram(view: View, edges: Array, each_bin: Array) -> pd.DataFrame:
    """Each bin's observed rows, and its weighted share of all, of positives and of negatives."""
    cell, cells = 2 * each_bin + view.outcome, 2 * (len(edges) - 1)
    rows = weights = np.bincount(cell, view.counts, cells).reshape(-1, 2)
    if view.weights is not None:
        weights = np.bincount(cell, view.row_weights, cells).reshape(-1, 2)
    negatives, positives = (weights / np.maximum(weights.sum(axis=0), 1e-300)).T
    table = pd.DataFrame(
        {
            "lower": edges[:-1],
            "upper": edges[1:],
            "rows": rows.sum(axis=1),
            "share": weights.sum(axis=1) / view.rows,
            "positives": positives,
            "negatives": negatives,
        }
    )
    return table[table["rows"] > 0]
