"""Beta calibration: q = sigmoid(a log p - b log(1 - p) + c), a, b >= 0.

Kull, Silva Filho and Flach 2017, "Beta calibration".
"""

from ..data import View
from .epsilon import fit_epsilon
from .fitted import Fitted, by_log_loss
from .logistic import fit_logistic
from .map_inputs import input_of
from .maps import Beta
from .newton import Solution


def fit(view: View) -> Fitted:
    epsilon = fit_epsilon(view, _solve)
    solution = _solve(view, epsilon)
    a, b, c = solution.x.tolist()
    mapping = Beta(a, b, c, epsilon)
    return by_log_loss(mapping, solution.loss, solution.converged, flipped=a + b < 1e-9)


def _solve(view: View, epsilon: float) -> Solution:
    log_p, log_rest = input_of(view).log_sides(epsilon)
    return fit_logistic([log_p, -log_rest], view.outcome, view.row_weights, least_weight=0)
