"""The bin-free reliability curve and Brier decomposition (Dimitriadis, Gneiting, Jordan 2021)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from ..data import View
from ..methods import isotonic
from ..util import mass_starts
from .binned import bin_pooled, calibrated_binomials

BAND_DRAWS = 200
BAND_GROUPS = 500


@dataclass(frozen=True, eq=False)
class Corp:
    """The view's Brier score is miscalibration - discrimination + uncertainty."""

    curve: pd.DataFrame  # probability, observed
    band: pd.DataFrame  # probability, low, high: holds a calibrated model's curve 90% of the time
    miscalibration: float
    discrimination: float
    uncertainty: float


def corp(view: View) -> Corp:
    pooled = view.pooled
    starts, levels = isotonic.plateaus(pooled.rows, pooled.positives)
    plateaus = bin_pooled(view, starts)
    recalibrated = float((plateaus.rows * levels * (1 - levels)).sum() / view.rows)
    rate = view.positives / view.rows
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
    """Refit on outcomes drawn from the probabilities, in groups narrow in both mass and width."""
    p = view.probability_at(view.pooled.scores)
    by_width = np.searchsorted(p, np.arange(BAND_GROUPS) / BAND_GROUPS)
    starts = np.union1d(mass_starts(view.pooled.rows.cumsum(), BAND_GROUPS), by_width)
    groups = bin_pooled(view, starts[starts < len(p)])
    trials, chance = calibrated_binomials(groups.rows, groups.expected, groups.squares)
    draws = np.random.default_rng(0).binomial(trials, chance, (BAND_DRAWS, len(trials)))
    curves = [isotonic_regression(draw / groups.rows, weights=groups.rows).x for draw in draws]
    low, high = np.quantile(curves, [0.05, 0.95], axis=0)
    return pd.DataFrame({"probability": groups.probability, "low": low, "high": high})
