"""The bin-free reliability curve and Brier decomposition (Dimitriadis, Gneiting, Jordan 2021)."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy

from ..data import Predictions, View, cached, overall_view
from ..methods import isotonic
from ..util import mass_starts
from .binned import bin_pooled, bin_view

BAND_DRAWS = 200
BAND_BINS = 500
COARSE_BINS = 10


@dataclass(frozen=True, eq=False)
class Corp:
    """The view's Brier score is miscalibration - discrimination + uncertainty."""

    curve: pd.DataFrame  # probability, observed
    band: pd.DataFrame  # probability, low, high: holds a calibrated model's curve 90% of the time
    miscalibration: float
    discrimination: float
    uncertainty: float


@cached
def bin_free(data: Predictions) -> Corp:
    view = overall_view(data)
    pooled = view.pooled
    starts, levels = isotonic.plateaus(pooled.rows, pooled.positives)
    plateaus = bin_pooled(view, starts)
    recalibrated = float((plateaus.rows * levels * (1 - levels)).sum() / view.rows)
    rate = view.rate
    corners = np.column_stack([plateaus.lower, plateaus.upper]).ravel()
    curve = pd.DataFrame({"probability": corners, "observed": levels.repeat(2)})
    return Corp(
        curve.iloc[np.unique(np.linspace(0, len(curve) - 1, 1000).round().astype(int))],
        _consistency_band(view),
        miscalibration=view.mean((view.probability - view.outcome) ** 2) - recalibrated,
        discrimination=rate * (1 - rate) - recalibrated,
        uncertainty=rate * (1 - rate),
    )


def _consistency_band(view: View) -> pd.DataFrame:
    """Refit on outcomes drawn from the probabilities, in bins narrow in both mass and width."""
    p = view.probability_at(view.pooled.scores)
    by_width = np.searchsorted(p, np.arange(BAND_BINS) / BAND_BINS)
    starts = np.union1d(mass_starts(view.pooled.rows.cumsum(), BAND_BINS), by_width)
    narrow, inflation = bin_pooled(view, starts[starts < len(p)]), None
    design = narrow.design
    if view.groups is not None:
        # The fit pools neighbouring bins, so the effect of groups is measured in wide ones.
        coarse = bin_view(view, COARSE_BINS, "mass")
        inflation = np.interp(narrow.probability, coarse.probability, coarse.design.bin_inflation())
        design = replace(design, residuals=None)
    gaps = np.column_stack(list(design.chance_gaps(BAND_DRAWS, inflation)))
    rates = (narrow.expected + gaps) / narrow.rows
    curves = [scipy.optimize.isotonic_regression(rate, weights=narrow.rows).x for rate in rates]
    low, high = np.quantile(curves, [0.05, 0.95], axis=0).clip(0, 1)
    return pd.DataFrame({"probability": narrow.probability, "low": low, "high": high})
