"""What bins of weighted or grouped rows are worth, in independent rows of equal weight.

If positives weigh `ratio` times as much as negatives, a calibrated row is positive in the sample
with the probability s whose odds are odds(p) / ratio. Tests and intervals work with s, which is
exact for weights that depend on the outcome alone. What is left of the weights, and any likeness
within groups, lowers the number of rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from scipy.special import ndtr, stdtr

from ..data import View
from ..util import Array


@dataclass(frozen=True, eq=False)
class Design:
    """For each bin: sums of 1, the outcome, s and s² over its equivalent independent rows."""

    observed: Array  # the rows that were really seen
    rows: Array
    positives: Array
    expected: Array
    squares: Array
    unit: Array  # the mass by which one of these rows moves the bin's gap
    ratio: float = 1.0
    residuals: Any = None  # sparse, groups by bins: the sum of outcome - s
    residual_squares: Array | None = None  # what their squares would sum to, were rows independent
    mixed_groups: int = 0  # the number of groups, if every one of them holds both outcomes

    def inflation(self, contrasts: Array) -> Array:
        """How many times more each weighted sum over bins varies than independent rows let it."""
        if self.residual_squares is None:
            return np.ones(len(contrasts))
        products = (self.residuals.T @ self.residuals).toarray()
        seen = np.einsum("ij,ij->i", contrasts @ products, contrasts)
        return _at_least_one(seen, contrasts**2 @ self.residual_squares)

    def p_values(self, contrasts: Array, statistics: Array) -> Array:
        """Two-sided, for statistics that are standard normal on independent rows.

        `inflation` counts a fault that all groups share as variance. That is safe where groups
        lack an outcome, but a few large groups could never show a fault, so those get a t test.
        """
        if (groups := self.mixed_groups) < 2:
            return 2 * ndtr(-statistics / np.sqrt(self.inflation(contrasts)))
        sums = self.residuals @ contrasts.T
        seen = ((sums**2).sum(axis=0) - sums.sum(axis=0) ** 2 / groups) * groups / (groups - 1)
        inflation = _at_least_one(seen, contrasts**2 @ self.residual_squares)
        return 2 * stdtr(groups - 1, -statistics / np.sqrt(inflation))

    def bin_inflation(self) -> Array:
        if self.residual_squares is None:
            return np.ones(len(self.rows))
        return _at_least_one(self.residuals.power(2).sum(axis=0), self.residual_squares)

    def chance_gaps(self, draws: int, inflation: Array | None = None) -> Iterator[Array]:
        """For each bin, seeded draws of positives - expected for a calibrated model, in mass."""
        inflation = self.bin_inflation() if inflation is None else inflation
        rows = np.ceil(self.rows / inflation * (1 - 1e-9))
        share = rows / self.rows
        trials, chance = _binomials(rows, self.expected * share, self.squares * share)
        steps = self.unit * np.sqrt(inflation / share)
        random, correlation = np.random.default_rng(0), self._correlation()
        common = random.normal(size=draws) * np.sqrt(correlation) if correlation else 0
        for count, p, step in zip(trials, chance, steps, strict=True):
            gaps = (random.binomial(count, p, draws) - count * p) * step
            if correlation:  # a group that spans bins moves them together
                order = np.argsort(common + random.normal(size=draws) * np.sqrt(1 - correlation))
                gaps[order] = np.sort(gaps)
            yield gaps

    def _correlation(self) -> float:
        """The mean correlation between the gaps of two bins."""
        if self.residuals is None:
            return 0.0
        variances = self.residuals.power(2).sum(axis=0)
        shared = (self.residuals.sum(axis=1) ** 2).sum() - variances.sum()
        most = np.sqrt(variances).sum() ** 2 - variances.sum()
        return min(shared / most, 1) if min(shared, most) > 1e-9 * variances.sum() else 0.0


def design_of(view: View, index: Array) -> Design:
    """`index` is each row's bin, and no bin is empty."""
    ratio, p, outcome = view.weight_ratio, view.probability, view.outcome
    counts = np.ones(len(p)) if view.counts is None else view.counts
    mass = (counts if view.row_weights is None else view.row_weights) / np.where(outcome, ratio, 1)
    weight = mass / counts
    scale = (
        p + (1 - p) * ratio
    )  # a row's mass times (outcome - p) is weight * scale * (outcome - s)
    s = p / scale

    def total(values: Array) -> Array:
        return np.bincount(index, mass * values)

    variance = s * (1 - s) + 1e-30
    weighted_variance = total(weight * variance)
    typical = weighted_variance / total(variance)
    unit = typical * np.sqrt(total(weight * variance * scale**2) / weighted_variance)
    sums = (total(values) / typical for values in (np.ones(len(p)), outcome, s, s**2))
    rows, positives, expected, squares = sums
    errors = outcome - s
    if view.groups is None:
        residuals = scipy.sparse.diags_array(np.sqrt(total(weight * errors**2)) / typical).tocsr()
    else:
        cells = mass * errors / typical[index], (view.groups, index)
        residuals = scipy.sparse.coo_array(cells).tocsr()
    observed, plain = np.bincount(index, counts), total(errors**2) / typical
    dependence = residuals, plain, _mixed_groups(view)
    return Design(observed, rows, positives, expected, squares, unit, ratio, *dependence)


def _mixed_groups(view: View) -> int:
    if view.groups is None:
        return 0
    rows, positives = np.bincount(view.groups), np.bincount(view.groups, view.outcome)
    mixed = (positives > 0) & (positives < rows)
    return int(mixed.sum()) if (mixed == (rows > 0)).all() else 0


def _at_least_one(seen: Array, plain: Array) -> Array:
    return np.maximum(seen / np.maximum(plain, 1e-300), 1)


def _binomials(rows: Array, expected: Array, squares: Array) -> tuple[Array, Array]:
    """Binomials with the mean and, rounded upwards, the variance of each bin's positives.

    Drawing from these costs the same at any number of rows.
    """
    effective = np.divide(expected**2, squares, out=np.ones(len(rows)), where=squares > 1e-200)
    trials = np.clip(np.ceil(effective * (1 - 1e-12)), 1, rows)
    return trials.astype(np.int64), (expected / trials).clip(0, 1).round(14)
