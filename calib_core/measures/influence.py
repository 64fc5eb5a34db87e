"""Each row's influence on a statistic: the statistic's error is about the mean of these.

So their spread, summed within groups, gives its standard error (Hampel 1974). Every function
returns one value per row of the view.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ..data import View
from ..util import Array, fill_blocks
from . import scoring

RANKED_SCORES = 4096
MAX_LEVERAGE = 0.9


class OnLine(NamedTuple):
    slope: Array
    intercept: Array


def on_auc(view: View) -> Array:
    """From each row's placement: the share of the other outcome that it ranks rightly against.

    This gives the variance of DeLong et al. (1988). On many rows, scores are ranked among a sample
    of each outcome's, which is ample for a variance.
    """
    sides = [view.score.compress(side) for side in (view.outcome, ~view.outcome)]
    steps = np.unique(np.concatenate([side[:: len(side) // RANKED_SCORES + 1] for side in sides]))
    cell = fill_blocks(
        np.empty(len(view.outcome), np.intp),
        lambda rows: 2 * steps.searchsorted(view.score[rows]) + view.outcome[rows],
    )
    weights = np.bincount(cell, view.row_weights, 2 * (len(steps) + 1)).reshape(-1, 2)
    weight_by_outcome = weights.sum(axis=0)
    negatives, positives = (weights / weight_by_outcome).T
    negatives_below = negatives.cumsum() - negatives / 2
    positives_above = 1 - positives.cumsum() + positives / 2
    auc = np.einsum("i,i", positives, negatives_below)
    placements = np.column_stack([positives_above, negatives_below])
    return ((placements - auc) * view.rows / weight_by_outcome).ravel()[cell]


def on_line(view: View, line: scoring.Line) -> OnLine:
    """This gives the sandwich variance, with each residual enlarged for its leverage (HC2)."""
    is_used = scoring.has_log_odds(view)
    log_odds = np.where(is_used, scoring.log_odds(view), 0)
    fitted = expit(line.slope * log_odds + line.intercept)
    variance = fitted * (1 - fitted) * is_used

    # About their weighted centre, the slope and the level are estimated independently.
    level_information = view.mean(variance)
    centre = view.mean(variance * log_odds) / level_information
    centred = log_odds - centre
    slope_information = view.mean(variance * centred**2)

    leverage = variance * (1 / level_information + centred**2 / slope_information) / view.rows
    if view.weights is not None:
        leverage *= view.weights / np.average(view.weights, weights=view.counts)
    residual = (view.outcome - fitted) * is_used / np.sqrt(1 - leverage.clip(max=MAX_LEVERAGE))
    on_slope = residual * centred / slope_information
    return OnLine(on_slope, residual / level_information - centre * on_slope)


def on_intercept_in_the_large(view: View, intercept: float) -> Array:
    fitted = fill_blocks(np.empty(len(view.outcome)), partial(scoring.shifted, view, intercept))
    information = view.mean(fitted * (1 - fitted))
    return (view.outcome - fitted) / max(information, 1e-300)
