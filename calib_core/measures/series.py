"""Short series to draw. Their length does not grow with the rows."""

import numpy as np
import pandas as pd
from scipy.special import expit

from ..data import Predictions, cached, main_view
from .binned import bin_view

BIN_COUNTS = (5, 10, 15, 20, 30, 50, 100)
HISTOGRAM_BINS = 50
LOG_ODDS_LIMIT = 16  # about as near to 1 as float32 gets


def ece_by_bin_count(data: Predictions, binning: str) -> pd.DataFrame:
    binned = [bin_view(main_view(data), bins, binning) for bins in BIN_COUNTS]
    figures = [(each.ece, each.noise_floor) for each in binned]
    return pd.DataFrame(figures, columns=["ece", "noise_floor"]).assign(bins=BIN_COUNTS)


@cached
def score_histogram(data: Predictions) -> pd.DataFrame:
    binned = bin_view(main_view(data), HISTOGRAM_BINS, "width")
    return pd.DataFrame({"lower": binned.lower, "upper": binned.upper, "rows": binned.rows})


@cached
def log_odds_histogram(data: Predictions) -> pd.DataFrame:
    """Bins half a unit of log-odds wide; the outer two take all that lies beyond."""
    view, edges = main_view(data), expit(np.arange(-LOG_ODDS_LIMIT, LOG_ODDS_LIMIT + 0.1, 0.5))
    rows = np.bincount(np.searchsorted(edges[1:-1], view.probability), view.mass, len(edges) - 1)
    return pd.DataFrame({"lower": edges[:-1], "upper": edges[1:], "rows": rows})[rows > 0]
