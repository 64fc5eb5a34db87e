"""Vector and matrix scaling: q = softmax(W z + b), W diagonal or full.

Guo, Pleiss, Sun and Weinberger 2017, "On calibration of modern neural networks".
"""

from ..data import Predictions
from .fitted import Fitted
from .softmax_regression import fit_softmax


def fit_vector(data: Predictions) -> Fitted:
    return fit_softmax(data, full=False, structured=False)


def fit_matrix(data: Predictions) -> Fitted:
    return fit_softmax(data, full=True, structured=False)
