"""A smooth, increasing curve in logit space, by penalised log loss.

The curve's slope is a quadratic B-spline with non-negative coefficients (Ramsay 1988, "Monotone
regression splines in action"). A penalty on their differences (Eilers and Marx 1996) leaves one
constant slope, which is Platt scaling, when rows are few. Its strength is chosen by marginal
likelihood.
"""

from dataclasses import replace

import numpy as np

from ..data import View
from ..util import Array, Pooled, mass_starts
from . import platt
from .fitted import FLIPPED_SLOPE, Fitted, by_log_loss
from .logistic import fit_logistic
from .map_inputs import input_of
from .maps import LogitCurve
from .newton import Solution

PIECES = 8
POINTS_A_PIECE = 8  # the stored curve joins this many points with straight lines
PENALTIES = (0.5, 5, 50, 500)
GROUPS = 256
REACH = 50  # how far past the fit rows, in logits, the end slopes carry on


def fit(view: View) -> Fitted:
    epsilon = platt.fitted_epsilon(view)
    groups = _grouped(view, epsilon)
    z, knots = groups.scores, _knots(groups)
    platt_slope, platt_shift = fit_logistic([z], groups.positives / groups.rows, groups.rows).x

    # Slopes are penalised relative to Platt's, so the scale of the logits does not matter.
    unit = max(abs(platt_slope), 1e-3 / (knots[-1] - knots[0]))
    basis = unit * _basis(z, knots)
    straight = np.append(np.ones(len(basis)), platt_slope * knots[0] + platt_shift)
    fits = [_penalised_fit(basis, groups, view.rows, strength, straight) for strength in PENALTIES]
    solution, _ = max(fits, key=lambda scored: scored[1])
    slopes, intercept = solution.x[:-1], solution.x[-1]

    inner = np.linspace(knots[:-1], knots[1:], POINTS_A_PIECE, endpoint=False).ravel()
    ends = np.floor(min(z[0], knots[0])) - REACH, np.ceil(max(z[-1], knots[-1])) + REACH
    x = np.unique([*inner, knots[-1], *ends])
    y = np.maximum.accumulate(slopes @ (unit * _basis(x, knots)) + intercept)
    flipped = bool(platt_slope < FLIPPED_SLOPE)
    return by_log_loss(
        LogitCurve(x, y, epsilon), solution.loss, solution.converged, flipped=flipped
    )


def _penalised_fit(
    basis: Array, groups: Pooled, rows: int, strength: float, guess: Array
) -> tuple[Solution, float]:
    """The fit at one strength, and its log marginal likelihood by Laplace's approximation."""
    differences = np.diff(np.eye(len(basis)), axis=0)
    penalty = strength / rows * differences.T @ differences
    rates = groups.positives / groups.rows
    solution = fit_logistic(
        list(basis), rates, groups.rows, least_weight=0, penalty=penalty, guess=guess
    )
    curvature = solution.hessian + 1e-12 * np.eye(len(solution.x))
    complexity = np.linalg.slogdet(curvature).logabsdet - len(differences) * np.log(strength)
    return solution, -rows * solution.loss - complexity / 2


def _grouped(view: View, epsilon: float) -> Pooled:
    """Merge close neighbours into their mean logit, so that any number of rows costs the same."""
    pooled = view.pooled
    z = replace(input_of(view), values=pooled.scores).logits(epsilon)
    # Groups of equal mass serve the bulk, and even steps the sparse tails.
    even_steps = np.sinh(np.linspace(np.arcsinh(z[0]), np.arcsinh(z[-1]), GROUPS, endpoint=False))
    starts = np.union1d(mass_starts(pooled.rows.cumsum(), GROUPS), z.searchsorted(even_steps))
    starts = starts[starts < len(z)]
    rows = np.add.reduceat(pooled.rows, starts)
    means = np.add.reduceat(z * pooled.rows, starts) / rows
    return Pooled(means, rows, np.add.reduceat(pooled.positives, starts))


def _knots(groups: Pooled) -> Array:
    """Quantiles with both outcomes weighted equally, so that a rare class gets its share."""
    positives, negatives = groups.positives, groups.rows - groups.positives
    weights = positives / max(positives.sum(), 1) + negatives / max(negatives.sum(), 1)
    shares = np.linspace(0.005, 0.995, PIECES + 1)
    quantiles = np.quantile(groups.scores, shares, weights=weights, method="inverted_cdf")
    # Among few rows a quantile is one row's score, so it is rounded.
    spread = quantiles[-1] - quantiles[0]
    decimals = 2 - int(np.floor(np.log10(np.clip(spread, 1e-4, 1))))
    knots = np.unique(quantiles.round(decimals))
    return knots if len(knots) > 1 else knots[0] + np.array([-1.0, 1.0])


def _basis(z: Array, knots: Array) -> Array:
    """The integrals of the slope's B-splines, continued straight past the ends: (splines, rows).

    A quadratic B-spline's integral is its area times the sum of the later cubic ones.
    """
    inside = z.clip(knots[0], knots[-1])
    padded = np.pad(knots, 2, mode="edge")
    areas = (padded[3:] - padded[:-3]) / 3
    cubics = _b_splines(inside, knots, degree=3)
    sums_from_each = np.flipud(np.flipud(cubics).cumsum(axis=0))
    integrals = areas[:, None] * sums_from_each[1:]
    slopes = _b_splines(inside, knots, degree=2)
    return integrals + slopes * (z - inside)


def _b_splines(z: Array, knots: Array, degree: int) -> Array:
    """By the recursion of Cox and de Boor: (splines, rows). SciPy's take 0.4 s to import."""
    piece = knots[1:-1].searchsorted(z, side="right")
    splines = np.eye(len(knots) - 1)[:, piece]
    for lower_degree in range(degree):
        padded = np.pad(knots, lower_degree, mode="edge")[:, None]
        starts, ends = padded[: len(splines)], padded[-len(splines) :]
        # Each spline is shared between the two of the next degree that overlap it.
        rising = splines * (z - starts) / (ends - starts)
        falling = splines - rising
        splines = np.pad(falling, [(0, 1), (0, 0)]) + np.pad(rising, [(1, 0), (0, 0)])
    return splines
