"""Fit the adjustments by segment: logistic regression with normal priors, by empirical Bayes.

With z the logit of the map's output, and s the same standardised, the model is

    q = sigmoid(z + a + b s + the sum over the terms of (u[cell] + v[cell] s)).

A term is a column or a pair of columns. Its u and v have normal priors around 0, whose variances
maximise the marginal likelihood. So a rare value leans on the others, and a term that does not
matter drops out.

Each round replaces the log loss by its quadratic approximation (Breslow and Clayton 1993,
"Approximate inference in generalized linear mixed models"). The terms are then fitted in turn to
what the others leave (backfitting; Hastie and Tibshirani 1990). That needs only a few sums for each
profile: a combination of segments that occurs in the rows.
"""

import math
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from ..data import SegmentColumn
from ..util import Array, row_blocks, stop_if_asked
from .segment_model import SegmentModel, Term, cells_of, logits_of

MAX_PAIRED_COLUMNS = 8  # pairs are formed among this many of the columns that matter most
MAX_PAIR_CELLS = 2_500
MIN_CELL_ROWS = 5  # a smaller cell gets no adjustment of its own, which would show its labels
# The nats of marginal likelihood that a term must gain. Noise seldom gains as much.
MIN_GAIN = 3.5  # and the log of the number of terms that are tried with it
MIN_PAIR_GAIN = 1.0  # for a pair of columns that each matter alone
VARIANCES = np.array([0, *np.geomspace(0.01, 3, 15) ** 2])  # those that a prior can have
OVERALL_VARIANCE = 25.0  # of a and b
MAX_ROUNDS, SWEEPS = 20, 4
MAX_STEP = 3.0  # in logits: far from the fit, the approximation overshoots
TOLERANCE = 0.003  # on the root mean square of a round's change in logits


class _Curvature(NamedTuple):
    """Sums of h, h s and h s², with h = weight q (1 - q): a 2 x 2 matrix per profile or cell."""

    shift: Array
    mixed: Array
    slope: Array

    def times(self, effects: Array) -> Array:
        u, v = effects
        return np.array([self.shift * u + self.mixed * v, self.mixed * u + self.slope * v])


@dataclass(eq=False)
class _Effects:
    """One term while it is being fitted."""

    columns: tuple[int, ...]  # none for the overall a and b
    cell: Array  # of each profile
    rows: Array  # in each cell
    values: Array  # u and v: the shape (2, cells)
    min_gain: float
    gain: float = 0.0
    variances: tuple[float, float] = (0.0, 0.0)  # of the priors of u and v
    is_settled: bool = False  # its variances are not estimated any more

    def sums(self, by_profile: Array) -> Array:
        return np.bincount(self.cell, by_profile, len(self.rows)) * (self.rows >= MIN_CELL_ROWS)


class _Rows:
    """The fit rows, and the profile of each."""

    def __init__(self, z: Array, outcome: Array, weights: Array, codes: Array) -> None:
        self.z, self.outcome, self.weights = z, outcome, weights
        # Standardised by curvature, so that a shift and a slope are nearly uncorrelated.
        curvature = weights * expit(z) * expit(-z)
        self.centre = float(np.average(z, weights=curvature))
        self.spread = math.sqrt(np.average((z - self.centre) ** 2, weights=curvature)) + 0.01
        self.standardised = (z - self.centre) / self.spread
        self.profile = np.zeros(len(z), np.int64)
        for column in codes.T:
            self.profile = pd.factorize(self.profile * (int(column.max()) + 1) + column)[0]
        self.profile_codes = np.empty((self.profile.max() + 1, codes.shape[1]), np.intp, order="F")
        self.profile_codes[self.profile] = codes

    def approximation(self, effects: Array) -> tuple[Array, _Curvature]:
        """By profile, given its total u and v: the log likelihood's gradient and curvature."""
        profiles = len(self.profile_codes)
        sums = np.zeros((5, profiles))
        for rows in row_blocks(len(self.z), least_rows=profiles):
            profile, s, weights = self.profile[rows], self.standardised[rows], self.weights[rows]
            q = expit(self.z[rows] + effects[0][profile] + effects[1][profile] * s)
            residual, h = weights * (self.outcome[rows] - q), weights * q * (1 - q)
            for total, part in zip(
                sums, (residual, residual * s, h, h * s, h * s * s), strict=True
            ):
                total += np.bincount(profile, part, profiles)
        return sums[:2], _Curvature(*sums[2:])


def fit_segments(
    probabilities: Array,
    outcome: Array,
    weights: Array,
    counts: Array | None,
    columns: tuple[SegmentColumn, ...],
    codes: Array,
) -> SegmentModel:
    """Fit the columns, and then their pairs as well.

    `weights` sum to the effective number of rows, and `codes` has the shape (rows, columns).
    """
    rows = _Rows(logits_of(probabilities), outcome, weights, codes)
    profile_rows = np.bincount(rows.profile, counts)

    def new_terms(candidates: list[tuple[int, ...]]) -> list[_Effects]:
        terms = []
        for positions in candidates:
            cell = cells_of(columns, positions, rows.profile_codes)
            size = math.prod(columns[position].size for position in positions)
            cell_rows = np.bincount(cell, profile_rows, size)
            min_gain = MIN_GAIN + math.log(len(candidates))
            terms.append(_Effects(positions, cell, cell_rows, np.zeros((2, size)), min_gain))
        return terms

    one_cell = np.zeros(len(profile_rows), np.intp)
    overall = _Effects((), one_cell, profile_rows.sum(keepdims=True), np.zeros((2, 1)), 0)
    overall.variances, overall.is_settled = (OVERALL_VARIANCE, OVERALL_VARIANCE), True
    singles = new_terms([(position,) for position in range(len(columns))])
    _fit(rows, [overall, *singles])

    for term in singles:  # or else a pair would take over what one column can say
        term.is_settled = True
    pairs = new_terms(_pairs(columns, singles))
    for term in pairs:
        if all(singles[position].values.any() for position in term.columns):
            term.min_gain = MIN_PAIR_GAIN
    if pairs:
        _fit(rows, [overall, *singles, *pairs])
    return SegmentModel(columns, _as_terms(rows, overall, singles, pairs))


def _pairs(columns: tuple[SegmentColumn, ...], singles: list[_Effects]) -> list[tuple[int, ...]]:
    by_gain = sorted(range(len(columns)), key=lambda position: -singles[position].gain)
    return [
        (first, second)
        for first, second in combinations(sorted(by_gain[:MAX_PAIRED_COLUMNS]), 2)
        if columns[first].size * columns[second].size <= MAX_PAIR_CELLS
    ]


def _fit(rows: _Rows, terms: list[_Effects]) -> None:
    """Improve the terms' values, in place, until the logits stop moving."""
    for _ in range(MAX_ROUNDS):
        stop_if_asked()
        start, before = [term.values for term in terms], _totals(terms)
        gradient, curvature = rows.approximation(before)
        _backfit(terms, gradient, curvature)
        change = _totals(terms) - before
        largest = np.abs(change).sum(axis=0).max()
        if largest > MAX_STEP:
            for term, old in zip(terms, start, strict=True):
                term.values = old + (term.values - old) * (MAX_STEP / largest)
        elif np.sum(change * curvature.times(change)) < TOLERANCE**2 * curvature.shift.sum():
            return


def _totals(terms: list[_Effects]) -> Array:
    """Each profile's u and v, summed over the terms."""
    totals = np.zeros((2, len(terms[0].cell)))
    for term in terms:
        if term.values.any():
            totals += term.values.take(term.cell, axis=1)
    return totals


def _backfit(terms: list[_Effects], gradient: Array, curvature: _Curvature) -> None:
    """Fit each term in turn to the quadratic approximation. `gradient` follows their changes."""
    by_cell = {term: _Curvature(*map(term.sums, curvature)) for term in terms}
    for _ in range(SWEEPS):
        for term in terms:
            own = by_cell[term]
            without_term = np.array([*map(term.sums, gradient)]) + own.times(term.values)
            if not term.is_settled:
                term.gain, variances = _best_variances(without_term, own)
                term.variances = variances if term.gain >= term.min_gain else (0.0, 0.0)
            values = _posterior(without_term, own, *term.variances)[0]
            if (values != term.values).any():
                gradient -= curvature.times((values - term.values).take(term.cell, axis=1))
                term.values = values
        terms = [term for term in terms if term.values.any()]


def _best_variances(gradient: Array, curvature: _Curvature) -> tuple[float, tuple[float, float]]:
    """The highest gain in log marginal likelihood, and the variances of u and v that give it."""
    used = curvature.shift > 0
    in_use = _Curvature(*(part[used] for part in curvature))
    of_shift, of_slope = VARIANCES[:, None, None], VARIANCES[None, :, None]
    gains = _posterior(gradient[:, used], in_use, of_shift, of_slope)[1].sum(axis=-1)
    best_shift, best_slope = np.unravel_index(gains.argmax(), gains.shape)
    return float(gains.max()), (VARIANCES[best_shift], VARIANCES[best_slope])


def _posterior(
    gradient: Array, curvature: _Curvature, of_shift: Array | float, of_slope: Array | float
) -> tuple[Array, Array]:
    """Each cell's posterior mean of (u, v), and its log marginal likelihood over that of (0, 0).

    With the gradient g, the curvature H and the prior's diagonal covariance V, these are
    m = V (I + H V)⁻¹ g, and (g · m - log det(I + H V)) / 2.
    """
    first = 1 + curvature.shift * of_shift
    second = 1 + curvature.slope * of_slope
    determinant = first * second - curvature.mixed**2 * of_shift * of_slope
    u = of_shift * (second * gradient[0] - curvature.mixed * of_slope * gradient[1]) / determinant
    v = of_slope * (first * gradient[1] - curvature.mixed * of_shift * gradient[0]) / determinant
    gain = (gradient[0] * u + gradient[1] * v - np.log(determinant)) / 2
    return np.array([u, v]), gain


def _as_terms(
    rows: _Rows, overall: _Effects, singles: list[_Effects], pairs: list[_Effects]
) -> tuple[Term, ...]:
    """The terms that matter, on z itself.

    Each column is centred on its average row, and the columns share what is left of a and b. An
    unseen value, which adds nothing, so gets the overall map.
    """
    pairs = [term for term in pairs if term.values.any()]
    paired = {position for term in pairs for position in term.columns}
    singles = [term for term in singles if term.values.any() or term.columns[0] in paired]
    means = [np.average(term.values, axis=1, weights=term.rows, keepdims=True) for term in singles]
    left_over = overall.values + sum(means)
    for term, mean in zip(singles, means, strict=True):
        term.values = (term.values - mean + left_over / len(singles)) * (term.rows > 0)

    terms = []
    for term in (*singles, *pairs):
        slope = term.values[1] / rows.spread
        shift = term.values[0] - slope * rows.centre
        terms.append(Term(term.columns, shift.round(6), slope.round(6), term.rows.astype(np.int64)))
    return tuple(terms)
