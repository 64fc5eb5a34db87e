"""What a calibrator does to a raw probability, as points to draw."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ..data import Predictions, main_view
from ..util import width_bin
from .trial import Trial

MULTICLASS_BINS = 40


def map_points(raw: Predictions, trial: Trial) -> pd.DataFrame:
    """The map itself for one score per row; for K classes, the mean effect on the top probability.

    For tags it is the mean of their maps.
    """
    if raw.kind == "multiclass":
        before, after = main_view(raw).probability, main_view(trial.calibrated).probability
        index, mass = (
            width_bin(before, MULTICLASS_BINS),
            1 if raw.design.row_weights is None else raw.design.row_weights,
        )
        rows = np.bincount(index, raw.design.row_weights)
        x, y = (np.bincount(index, p * mass)[rows > 0] / rows[rows > 0] for p in (before, after))
    else:
        x = np.union1d(np.linspace(0.002, 0.998, 300), expit(np.linspace(-14, 14, 57)))
        scores = logit(x) if raw.scale == "logit" else x
        if raw.kind == "multilabel":
            y = trial.calibrator.apply(np.tile(scores[:, None], len(raw.classes))).mean(axis=1)
        else:
            y = trial.calibrator.apply(scores)
    return pd.DataFrame({"raw": x, "calibrated": y})
