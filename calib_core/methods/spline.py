"""A smooth, increasing curve in logit space, by penalised log loss.

The curve's slope is a quadratic B-spline with non-negative coefficients. The penalty on their
differences leaves one constant slope, which is Platt scaling, when rows are few. Its strength is
chosen by marginal likelihood.
"""

import numpy as np
import scipy

from ..data import View, to_logits
from ..util import Array, mass_starts
from . import platt
from .fitted import Fitted, by_log_loss
from .logistic import fit_logistic
from .maps import LogitCurve
from .newton import Solution

PIECES = 8
POINTS_A_PIECE = 8  # the stored curve joins this many points with straight lines
PENALTIES = (0.5, 5, 50, 500)
GROUPS = 256
REACH = 50  # how far past the fit rows, in logits, the end slopes carry on


def fit(view: View) -> Fitted:
    e = platt.fitted_epsilon(view)
    z, rows, positives = _grouped(view, e)
    knots = _knots(z, rows, positives)
    line = fit_logistic([z], positives / rows, rows)
    # Slopes are penalised relative to Platt's, so the scale of the logits does not matter.
    unit = max(abs(float(line.x[0])), 1e-3 / (knots[-1] - knots[0]))
    basis = unit * _basis(z, knots)
    differences = np.diff(np.eye(len(basis)), axis=0)

    def solve(strength: float) -> tuple[float, Solution]:
        penalty = strength / view.rows * differences.T @ differences
        found = fit_logistic(list(basis), positives / rows, rows, least_weight=0, penalty=penalty)
        volume = np.linalg.slogdet(found.hessian + 1e-12 * np.eye(len(found.x)))[1]
        return view.rows * found.loss + (volume - len(differences) * np.log(strength)) / 2, found

    solution = min(map(solve, PENALTIES), key=lambda scored: scored[0])[1]
    inner = np.linspace(knots[:-1], knots[1:], POINTS_A_PIECE, endpoint=False).ravel()
    x = np.unique([*inner, knots[-1], min(z[0], knots[0]) - REACH, max(z[-1], knots[-1]) + REACH])
    y = np.maximum.accumulate(solution.x[:-1] @ (unit * _basis(x, knots)) + solution.x[-1])
    flipped = line.x[0] < -1e-6
    return by_log_loss(LogitCurve(x, y, e), solution.loss, solution.converged, flipped)


def _grouped(view: View, e: float) -> tuple[Array, Array, Array]:
    """Merge close neighbours, so that the fit costs the same at any number of rows."""
    pooled = view.pooled
    z = to_logits(pooled.scores, view.is_logit, e)
    even_steps = np.sinh(np.linspace(np.arcsinh(z[0]), np.arcsinh(z[-1]), GROUPS, endpoint=False))
    starts = np.union1d(mass_starts(pooled.rows.cumsum(), GROUPS), np.searchsorted(z, even_steps))
    total, rows, positives = (
        np.add.reduceat(values, starts[starts < len(z)])
        for values in (z * pooled.rows, pooled.rows, pooled.positives)
    )
    return total / rows, rows, positives


def _knots(z: Array, rows: Array, positives: Array) -> Array:
    """Quantiles with both outcomes weighted equally, so that a rare class gets its share."""
    negatives = rows - positives
    weights = positives / max(positives.sum(), 1) + negatives / max(negatives.sum(), 1)
    shares = np.linspace(0.005, 0.995, PIECES + 1)
    knots = np.unique(np.quantile(z, shares, weights=weights, method="inverted_cdf").round(6))
    return knots if len(knots) > 1 else knots[0] + np.array([-1.0, 1.0])


def _basis(z: Array, knots: Array) -> Array:
    """The integrals of the slope's B-splines, a row each, continued straight past the ends."""
    slopes = scipy.interpolate.BSpline(np.pad(knots, 2, mode="edge"), np.eye(len(knots) + 1), 2)
    inside = z.clip(knots[0], knots[-1])
    return (slopes.antiderivative()(inside) + slopes(inside) * (z - inside)[:, None]).T
