"""Beta calibration: q = sigmoid(a log p - b log(1 - p) + c), a, b >= 0.

Kull, Silva Filho and Flach 2017.
"""

from ..data import View, log_sides
from . import epsilon
from .fitted import Fitted, by_log_loss
from .logistic import fit_logistic
from .maps import Beta
from .newton import Solution


def _solve(view: View, e: float) -> Solution:
    log_p, log_rest = log_sides(view.score, view.is_logit, e)
    return fit_logistic([log_p, -log_rest], view.outcome, view.row_weights, least_weight=0)


def fit(view: View) -> Fitted:
    e = epsilon.for_view(view, lambda rows, e: _solve(rows, e).loss)
    solution = _solve(view, e)
    a, b, c = solution.x.tolist()
    return by_log_loss(Beta(a, b, c, e), solution.loss, solution.converged, flipped=a + b < 1e-9)
