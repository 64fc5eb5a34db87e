"""Structured vector and matrix scaling (Berta, Holzmüller, Jordan and Bach 2025).

Temperature first; then softmax((I + D) x + b) on the scaled log-probabilities x. The ridge
penalties are K/n on b and on D's diagonal, and K(K - 1)/n off it.
"""

from ..data import Predictions
from .fitted import Fitted
from .softmax_regression import fit_softmax


def fit_vector(data: Predictions) -> Fitted:
    return fit_softmax(data, full=False, structured=True)


def fit_matrix(data: Predictions) -> Fitted:
    return fit_softmax(data, full=True, structured=True)
