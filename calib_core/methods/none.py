"""No calibration: the baseline that a method has to beat."""

from ..data import Predictions
from .fitted import Fitted
from .maps import Identity, PerTag


def fit(data: Predictions) -> Fitted:
    by_tag = data.kind == "multilabel"
    return Fitted(PerTag((Identity(),) * len(data.classes)) if by_tag else Identity())
