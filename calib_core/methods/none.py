"""No calibration: the baseline that a method has to beat."""

from ..data import Predictions
from .maps import Identity
from .outcome import Fitted


def fit(data: Predictions) -> Fitted:
    return Fitted(Identity())
