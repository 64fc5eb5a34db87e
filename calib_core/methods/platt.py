"""Platt scaling: q = sigmoid(a z + b), on the logit, with plain 0/1 targets.

Platt 1999, "Probabilistic outputs for support vector machines".
"""

import numpy as np

from ..data import View
from .epsilon import fit_epsilon
from .fitted import FLIPPED_SLOPE, Fitted, by_log_loss
from .logistic import fit_logistic
from .maps import Sigmoid
from .newton import Solution


def fit(view: View) -> Fitted:
    epsilon = fitted_epsilon(view)
    solution = _solve(view, epsilon)
    a, b = solution.x.tolist()
    mapping = Sigmoid(a, b, epsilon)
    return by_log_loss(mapping, solution.loss, solution.converged, flipped=a < FLIPPED_SLOPE)


def fitted_epsilon(view: View) -> float:
    return fit_epsilon(view, _solve)


def _solve(view: View, epsilon: float) -> Solution:
    unchanged = np.array([1.0, 0.0])
    return fit_logistic([view.logits(epsilon)], view.outcome, view.row_weights, guess=unchanged)
