"""The bin-free reliability curve and Brier decomposition (Dimitriadis, Gneiting, Jordan 2021)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from ..data import Predictions, View, cached, overall_view
from ..methods import isotonic
from ..util import mass_starts
from .bins import bin_view, bins_from

BAND_DRAWS = 200
BAND_BINS = 500
COARSE_BINS = 10
MAX_CORNERS = 1000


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
    """The isotonic fit of the outcome on the probability, and how much Brier score it saves."""
    view = overall_view(data)
    pooled = view.pooled
    starts, levels = isotonic.plateaus(pooled.rows, pooled.positives)
    ends = np.append(starts[1:], len(pooled.scores)) - 1
    corners = view.probability_at(pooled.scores[np.column_stack([starts, ends]).ravel()])
    curve = pd.DataFrame({"probability": corners, "observed": levels.repeat(2)})
    drawn = np.unique(np.linspace(0, len(curve) - 1, MAX_CORNERS).round().astype(int))

    brier = view.mean((view.probability - view.outcome) ** 2)
    plateau_weights = np.add.reduceat(pooled.rows, starts)
    recalibrated_brier = float(np.average(levels * (1 - levels), weights=plateau_weights))
    uncertainty = view.rate * (1 - view.rate)
    return Corp(
        curve.iloc[drawn],
        _consistency_band(view),
        miscalibration=brier - recalibrated_brier,
        discrimination=uncertainty - recalibrated_brier,
        uncertainty=uncertainty,
    )


def _consistency_band(view: View) -> pd.DataFrame:
    """Refit on outcomes drawn from the probabilities, in bins narrow in both weight and width."""
    probabilities = view.probability_at(view.pooled.scores)
    by_width = np.searchsorted(probabilities, np.arange(BAND_BINS) / BAND_BINS)
    by_weight = mass_starts(view.pooled.rows.cumsum(), BAND_BINS)
    starts = np.union1d(by_weight, by_width)
    narrow = bins_from(view, starts[starts < len(probabilities)])

    design_effects = None
    if view.groups is not None:
        # The fit pools neighbouring bins, so the effect of groups is measured in wide ones.
        coarse = bin_view(view, COARSE_BINS, "mass")
        of_coarse = coarse.equivalent.bin_design_effects()
        design_effects = np.interp(narrow.probability, coarse.probability, of_coarse)
    gaps = np.column_stack(list(narrow.equivalent.chance_gaps(BAND_DRAWS, design_effects)))
    rates = narrow.probability + gaps / narrow.weight
    curves = [scipy.optimize.isotonic_regression(rate, weights=narrow.weight).x for rate in rates]
    low, high = np.quantile(curves, [0.05, 0.95], axis=0).clip(0, 1)
    return pd.DataFrame({"probability": narrow.probability, "low": low, "high": high})
