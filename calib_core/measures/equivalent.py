"""What bins of weighted or grouped rows are worth, in independent rows of equal weight.

If a positive row weighs r times as much as a negative one, a calibrated row with the probability p
is positive in the sample with the probability s whose odds are odds(p) / r. Tests and intervals
work with s, which is exact for weights that depend on the outcome alone (Prentice and Pyke 1979).
What is left of the weights, and any likeness within groups, lowers the number of rows (Kish 1965).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr, stdtr

from ..util import Array
from .sums import BinSums, GroupSums, Moments

MIN_VARIANCE = 1e-9  # of one row, so that rows scored exactly 0 or 1 count by their weight alone


@dataclass(frozen=True, eq=False)
class EquivalentRows:
    """Each bin as a sample of independent rows. Every array has one entry per bin."""

    rows: Array
    positives: Array
    stated: Array  # s: the share of positives that a calibrated model would show among them
    variance_share: Array  # of a binomial's: probabilities that differ within a bin vary less
    row_weight: Array  # how far one more positive moves the bin's Σ weight * (outcome - p)
    weight_ratio: float
    squares_if_independent: Array  # Σ residual², were the rows independent and of equal weight
    squares_seen: Array  # the same, with the residuals weighted and summed within groups
    group_residuals: Any  # sparse, (groups, bins); None without groups
    mixed_groups: int  # the number of groups if every one holds both outcomes, or else 0

    @property
    def expected(self) -> Array:
        return self.rows * self.stated

    def population_rate(self, sampled: Array) -> Array:
        """The rate in the population that gives this rate in the sample."""
        weighted = sampled * self.weight_ratio
        return weighted / (weighted + (1 - sampled))

    def bin_design_effects(self) -> Array:
        """How many times more each bin's positives vary than those of independent rows."""
        return _design_effect(self.squares_seen, self.squares_if_independent)

    def design_effects(self, contrasts: Array) -> Array:
        """The same for weighted sums over the bins. `contrasts` has the shape (sums, bins)."""
        if self.group_residuals is None:
            seen = contrasts**2 @ self.squares_seen
        else:
            products = (self.group_residuals.T @ self.group_residuals).toarray()
            seen = (contrasts @ products * contrasts).sum(axis=1)
        return _design_effect(seen, contrasts**2 @ self.squares_if_independent)

    def p_values(self, contrasts: Array, statistics: Array) -> Array:
        """Two-sided, for each contrast's statistic, which is standard normal on independent rows.

        A design effect counts a fault that all groups share as variance. That is safe where groups
        lack an outcome, but a few large groups could never show a fault, so those get a t test.
        """
        groups = self.mixed_groups
        if groups < 2:
            return 2 * ndtr(-statistics / np.sqrt(self.design_effects(contrasts)))
        by_group = self.group_residuals @ contrasts.T
        about_their_mean = (by_group**2).sum(axis=0) - by_group.sum(axis=0) ** 2 / groups
        seen = about_their_mean * groups / (groups - 1)
        design_effects = _design_effect(seen, contrasts**2 @ self.squares_if_independent)
        return 2 * stdtr(groups - 1, -statistics / np.sqrt(design_effects))

    def chance_gaps(self, draws: int, design_effects: Array | None = None) -> Iterator[Array]:
        """For each bin in turn, seeded draws of a calibrated model's Σ weight * (outcome - p).

        They come from a binomial with the bin's mean and variance, so they cost the same at any
        number of rows. Given `design_effects` replace the bins' own, and the bins are then drawn
        independently.
        """
        correlation = 0.0
        if design_effects is None:
            design_effects, correlation = self.bin_design_effects(), self._correlation()
        rows = _rounded_up(self.rows / design_effects)
        trials = _matching_trials(rows, self.stated, self.variance_share)
        chances = (rows * self.stated / trials).clip(0, 1).round(12)
        steps = self.row_weight * np.sqrt(design_effects * self.rows / rows)

        random = np.random.default_rng(0)
        shared = random.normal(size=draws) * np.sqrt(correlation) if correlation else 0
        for count, chance, step in zip(trials, chances, steps, strict=True):
            gaps = (random.binomial(count, chance, draws) - count * chance) * step
            if correlation:  # a group that spans bins moves them together: a Gaussian copula
                own = random.normal(size=draws) * np.sqrt(1 - correlation)
                gaps[np.argsort(shared + own)] = np.sort(gaps)
            yield gaps

    def _correlation(self) -> float:
        """The mean correlation between the gaps of two bins."""
        if self.group_residuals is None:
            return 0.0
        variances = self.squares_seen
        covariances = (self.group_residuals.sum(axis=1) ** 2).sum() - variances.sum()
        if_identical = np.sqrt(variances).sum() ** 2 - variances.sum()
        if min(covariances, if_identical) <= 1e-9 * variances.sum():
            return 0.0
        return min(covariances / if_identical, 1)


def equivalent_rows(sums: BinSums, probability: Array, weight_ratio: float) -> EquivalentRows:
    """For bins that all hold rows, and state these probabilities.

    Let u be a row's weight without the ratio, and v = p (1 - p). A bin's Σ weight * (outcome - p)
    has the variance r Σ u² v. So its typical row weighs Σ u² v / Σ u v, which is Kish's formula
    with each row counting as much as it varies.
    """
    ratio = np.array([[1], [weight_ratio]])
    negatives, positives = sums.errors.total / ratio
    weight = negatives + positives
    variance = (_variance(sums.errors) / ratio).sum(axis=0)
    variance_of_gap = (_variance(sums.errors_by_squared_weight) / ratio**2).sum(axis=0)
    own_probability = mean_probability(sums)
    binomial_variance = weight * (own_probability * (1 - own_probability) + MIN_VARIANCE)
    # The sample holds too many rows of a wide bin's upper end if positives weigh little.
    typical_weight = variance_of_gap / np.minimum(variance, binomial_variance)

    scale = probability + (1 - probability) * weight_ratio
    row_weight = typical_weight * scale
    if_independent = typical_weight * (sums.errors.second * ratio).sum(axis=0) / row_weight**2
    if sums.groups is None:
        group_residuals = None
        seen = sums.errors_by_squared_weight.second.sum(axis=0) / row_weight**2
    else:
        group_residuals = sums.groups.residuals.multiply(1 / row_weight).tocsr()
        seen = group_residuals.power(2).sum(axis=0)
    return EquivalentRows(
        rows=weight / typical_weight,
        positives=positives / typical_weight,
        stated=probability / scale,
        variance_share=np.minimum(variance / binomial_variance, 1),
        row_weight=row_weight,
        weight_ratio=weight_ratio,
        squares_if_independent=if_independent,
        squares_seen=seen,
        group_residuals=group_residuals,
        mixed_groups=_mixed_groups(sums.groups),
    )


def mean_probability(sums: BinSums) -> Array:
    """Each bin's weighted mean probability. The error of a positive row is 1 - p."""
    negatives, positives = sums.errors.total
    errors_of_negatives, errors_of_positives = sums.errors.first
    expected = errors_of_negatives + (positives - errors_of_positives)
    return (expected / (negatives + positives)).clip(0, 1)


def _variance(errors: Moments) -> Array:
    """Σ m p (1 - p). Whatever the outcome, p (1 - p) is error - error²."""
    return errors.first - errors.second + MIN_VARIANCE * errors.total


def _mixed_groups(groups: GroupSums | None) -> int:
    if groups is None:
        return 0
    present = groups.outcomes[groups.outcomes.any(axis=1)]
    return len(present) if present.all() else 0


def _design_effect(seen: Array, if_independent: Array) -> Array:
    return np.maximum(seen / np.maximum(if_independent, 1e-300), 1)


def _matching_trials(rows: Array, stated: Array, variance_share: Array) -> Array:
    """The trials of a binomial with the mean, and at least the variance, of a bin's positives."""
    chance = (1 - variance_share) + variance_share * stated
    trials = rows * stated / np.maximum(chance, 1e-300)
    return _rounded_up(trials).clip(1, rows).astype(np.int64)


def _rounded_up(numbers: Array) -> Array:
    """To whole numbers, without letting a rounding error add one."""
    return np.ceil(numbers * (1 - 1e-9))
