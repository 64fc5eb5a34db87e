"""What a calibrator does to a raw probability, as points to draw."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ..data import Predictions, main_view
from ..util import width_bin
from .trial import Trial

MULTICLASS_BINS = 40


def map_points(raw: Predictions, trial: Trial) -> pd.DataFrame:
    """The map itself for one score a row; for K classes, the mean effect on the top probability."""
    if raw.kind == "multiclass":
        before, after = main_view(raw).probability, main_view(trial.calibrated).probability
        index, counts = width_bin(before, MULTICLASS_BINS), 1 if raw.counts is None else raw.counts
        rows = np.bincount(index, raw.counts)
        x, y = (np.bincount(index, p * counts)[rows > 0] / rows[rows > 0] for p in (before, after))
    else:
        x = np.union1d(np.linspace(0.002, 0.998, 300), expit(np.linspace(-14, 14, 57)))
        y = trial.calibrator.apply(logit(x) if raw.scale == "logit" else x)
    return pd.DataFrame({"raw": x, "calibrated": y})
