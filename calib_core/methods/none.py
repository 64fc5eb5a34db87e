"""No calibration: the baseline that a method has to beat."""

from ..maps import Identity
from ..predictions import Predictions
from .outcome import Fitted


def fit(data: Predictions) -> Fitted:
    return Fitted(Identity())
