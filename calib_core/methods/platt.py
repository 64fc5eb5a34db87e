"""Platt scaling: q = sigmoid(a z + b), on the logit, with plain 0/1 targets (Platt 1999)."""

from ..data import View
from . import epsilon
from .fitted import Fitted, by_log_loss
from .logistic import fit_logistic
from .maps import Sigmoid
from .newton import Solution


def solve(view: View, e: float) -> Solution:
    return fit_logistic([view.logits(e)], view.outcome, view.row_weights)


def fitted_epsilon(view: View) -> float:
    return epsilon.for_view(view, lambda rows, e: solve(rows, e).loss)


def fit(view: View) -> Fitted:
    e = fitted_epsilon(view)
    solution = solve(view, e)
    a, b = solution.x.tolist()
    return by_log_loss(Sigmoid(a, b, e), solution.loss, solution.converged, flipped=a < -1e-6)
