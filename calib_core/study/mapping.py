"""What a method makes of a raw score, as points to draw."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ..data import Predictions, main_view, values_of
from ..methods import maps
from ..util import Array, width_bin
from .trial import Trial

MULTICLASS_BINS = 40
POINTS = 300
SAMPLED_SCORES = 100_000


def map_points(raw: Predictions, trial: Trial) -> pd.DataFrame:
    """The columns "raw" and "calibrated", before any adjustment by segment.

    For one score per row this is the map itself, and for tags the mean of their maps. For K
    classes it is the mean effect on the top probability. Plain scores stay in their own units.
    """
    if raw.kind == "multiclass":
        return _top_probabilities(raw, trial.calibrated)
    if raw.scale == "score":
        grid = scores = _across_plain_scores(raw)
    else:
        grid = np.union1d(np.linspace(0.002, 0.998, POINTS), expit(np.linspace(-14, 14, 57)))
        scores = logit(grid) if raw.scale == "logit" else grid
    if raw.kind == "multilabel":
        for_each_tag = np.tile(scores[:, None], len(raw.classes))
        calibrated = maps.apply(trial.calibrator.map, for_each_tag, raw.scale).mean(axis=1)
    else:
        calibrated = maps.apply(trial.calibrator.map, scores, raw.scale)
    points = pd.DataFrame({"raw": grid, "calibrated": calibrated})
    points.attrs.update(is_plain=raw.scale == "score", levels=raw.model_output.origin.levels)
    return points


def _across_plain_scores(raw: Predictions) -> Array:
    """Scores that occur, evenly spaced by rank, without the outliers."""
    values = values_of(raw)
    some = values[:: len(values) // SAMPLED_SCORES + 1]
    distinct = np.unique(some)
    if len(distinct) <= POINTS:
        return distinct
    return np.unique(np.quantile(some, np.linspace(0.005, 0.995, POINTS), method="nearest"))


def _top_probabilities(raw: Predictions, calibrated: Predictions) -> pd.DataFrame:
    before, after = main_view(raw).probability, main_view(calibrated).probability
    each_bin = width_bin(before, MULTICLASS_BINS)
    weights = raw.design.row_weights
    sizes = np.bincount(each_bin, weights)

    def bin_means(values: Array) -> Array:
        sums = np.bincount(each_bin, values if weights is None else values * weights)
        return sums[sizes > 0] / sizes[sizes > 0]

    return pd.DataFrame({"raw": bin_means(before), "calibrated": bin_means(after)})
