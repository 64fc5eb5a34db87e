"""Test calibration from sums by bin: for a trend over all scores, and in every range of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betainc, expit, logit, rel_entr

from ..util import Array
from .bins import Bins
from .equivalent import EquivalentRows

RISK = 0.05
# Each test's share of the risk (Bonferroni). The ECE is tested on the user's own bins.
TREND_SHARES = np.array([0.2, 0.25, 0.2])  # a shift, a scale, a slope about the mean
RANGE_SHARE = 0.2
ECE_SHARE = 0.15
MAX_ROUNDING = 0.005  # an exact 0 or 1 may be a score that was rounded by this much
STEPS = np.geomspace(1e-5, 5, 150)  # multiples of the Newton step, among which the best is taken


@dataclass(frozen=True)
class Place:
    """The range of scores (lower, upper] where the evidence is strongest."""

    lower: float
    upper: float
    scores: str  # the range in words, such as "above 98%"
    rows: int
    share: float  # of the population
    probability: float
    observed: float


@dataclass(frozen=True, eq=False)
class Ranges:
    """Every run of neighbouring bins. Each array has one entry per run."""

    bins: Bins
    first: Array
    last: Array
    members: Array  # (runs, bins): 1 where the run holds the bin
    p_values: Array  # one-sided, each for its own run alone
    strength: Array  # the log likelihood ratio, which still ranks runs once p-values underflow

    def clearest(self, suits: Callable[[Array, Array], Array] | None = None) -> Place:
        """The strongest run, if possible among those whose probability and observed rate suit."""
        bins = self.bins
        weight = self.members @ bins.weight
        probability = self.members @ (bins.weight * bins.probability) / weight
        observed = self.members @ (bins.weight * bins.observed) / weight
        strength = self.strength
        if suits is not None and (suiting := suits(probability, observed)).any():
            strength = np.where(suiting, strength, -1)
        run = np.argmax(strength)
        first, last = self.first[run], self.last[run]
        return Place(
            lower=float(bins.lower[first]),
            upper=float(bins.upper[last]),
            scores=_in_words(bins, first, last),
            rows=round(self.members[run] @ bins.rows),
            share=float(weight[run] / bins.weight.sum()),
            probability=float(probability[run]),
            observed=float(observed[run]),
        )


@dataclass(frozen=True, eq=False)
class Miscalibration:
    p_value: float  # allows for all the tests that were made
    ranges: Ranges

    @property
    def place(self) -> Place:
        return self.ranges.clearest()

    def with_ece_of(self, shown: Bins) -> "Miscalibration":
        """Add the test of the ECE that the user sees."""
        return replace(self, p_value=min(self.p_value, shown.p_value / ECE_SHARE))


def find_miscalibration(bins: Bins, tolerance: float = 0.0, worth: float = 1.0) -> Miscalibration:
    """Test that the true odds lie within a factor of 1 + `tolerance` of the stated odds.

    The bins are at most a few hundred, such as those of `BinSums.of`. `worth` is the share of
    their number that the rows count for.
    """
    rows = bins.equivalent
    rows = replace(rows, rows=rows.rows * worth, positives=rows.positives * worth)
    slack = np.log1p(tolerance)
    log_odds = logit(_stated_before_rounding(rows).clip(1e-15, 1 - 1e-15))
    ranges = _test_ranges(bins, rows, log_odds, slack)
    of_ranges = 2 * len(ranges.p_values) * ranges.p_values.min() / RANGE_SHARE
    of_trends = _test_trends(rows, log_odds, slack) / TREND_SHARES
    return Miscalibration(float(min(of_ranges, *of_trends, 1)), ranges)


def holm_adjusted(p_values: Array) -> Array:
    """Calling those under a level off errs anywhere at most that often (Holm 1979)."""
    order = np.argsort(p_values)
    tests_left = np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * tests_left)
    return np.minimum(adjusted, 1)


def excess_loss(rows: Array, observed: Array, stated: Array) -> Array:
    """The log loss, summed over each bin's rows, that stating its observed rate would save."""
    observed = observed.clip(0, 1)
    stated = stated.clip(1e-15, 1 - 1e-15)
    return rows * (rel_entr(observed, stated) + rel_entr(1 - observed, 1 - stated))


def _in_words(bins: Bins, first: int, last: int) -> str:
    lower, upper = bins.lower[first], bins.upper[last]
    low, high = (f"{np.format_float_positional(100 * x, 5, trim='-')}%" for x in (lower, upper))
    reaches_the_top = last == len(bins.upper) - 1
    if lower == upper:
        return f"exactly {low}"
    # An exact 1 has a bin of its own, above the one that ends at 1.
    up_to = "below 100%" if upper == 1 and not reaches_the_top else f"up to {high}"
    if first == 0:
        return up_to
    if reaches_the_top:
        return f"above {low}"
    return f"above {low} and {up_to}"


def _stated_before_rounding(rows: EquivalentRows) -> Array:
    """What each bin states. An exact 0 or 1 moves towards its observed rate, as rounding allows."""
    stated, observed = rows.stated, rows.positives / rows.rows
    inner = stated[(stated > 0) & (stated < 1)]
    highest_zero = inner.min(initial=2 * MAX_ROUNDING) / 2
    lowest_one = 1 - (1 - inner).min(initial=2 * MAX_ROUNDING) / 2
    stated = np.where(stated <= 0, np.minimum(observed, highest_zero), stated)
    return np.where(stated >= 1, np.maximum(observed, lowest_one), stated)


def _test_ranges(bins: Bins, rows: EquivalentRows, log_odds: Array, slack: float) -> Ranges:
    """An exact binomial test of each run of bins, against the nearest rate within the slack."""
    first, last = np.triu_indices(len(log_odds))
    positions = np.arange(len(log_odds))
    members = ((first[:, None] <= positions) & (positions <= last[:, None])).astype(np.float64)

    size = members @ rows.rows
    observed = (members @ rows.positives / size).clip(0, 1)
    least = members @ (rows.rows * expit(log_odds - slack)) / size
    most = members @ (rows.rows * expit(log_odds + slack)) / size
    nearest = observed.clip(least, most)

    trials = size / rows.design_effects(members)
    too_many_positives = observed > nearest
    hits = trials * np.where(too_many_positives, observed, 1 - observed)
    chance = np.where(too_many_positives, nearest, 1 - nearest)
    p_values = betainc(np.maximum(hits, 1e-300), trials - hits + 1, chance)  # P(at least so many)
    p_values[observed == nearest] = 1
    return Ranges(bins, first, last, members, p_values, excess_loss(trials, observed, nearest))


def _test_trends(rows: EquivalentRows, log_odds: Array, slack: float) -> Array:
    """The p-values of moving the log-odds by a shift, by a scale, and by a slope about the mean.

    These are the tests of Cox (1958), one direction at a time. Bins of exact zeros or ones have no
    log-odds, and take no part.
    """
    has_log_odds = (rows.stated > 0) & (rows.stated < 1)
    trials = rows.rows * has_log_odds
    positives = rows.positives * has_log_odds
    stated = expit(log_odds)
    variance = trials * stated * (1 - stated)
    centred = log_odds - variance @ log_odds / max(variance.sum(), 1e-300)

    shift = np.ones(len(log_odds))
    scale = log_odds + np.log(rows.weight_ratio)  # the model's own log-odds
    slope = np.where(np.abs(centred) > 1e-9, centred, 0)
    directions = np.array([shift, scale, slope]) * has_log_odds
    directions *= np.sign(directions @ (positives - trials * stated))[:, None]  # towards the data
    gains = [
        _likelihood_gain(log_odds + slack * np.sign(direction), direction, trials, positives)
        for direction in directions
    ]
    return rows.p_values(directions, np.sqrt(2 * np.array(gains)))


def _likelihood_gain(log_odds: Array, direction: Array, trials: Array, positives: Array) -> float:
    """The log likelihood gained by moving the log-odds along `direction`.

    It is the smaller of the likelihood ratio test's and the score test's: with few events the
    first overstates a lack of them, and the second a surplus.
    """
    stated = expit(log_odds)
    score = direction @ (positives - trials * stated)
    information = direction**2 @ (trials * stated * (1 - stated))
    if score <= 0 or information <= 0:
        return 0.0
    steps = STEPS * min(score / information, 1e3)
    moved = log_odds + steps[:, None] * direction
    normalisers = np.logaddexp(0, moved) - np.logaddexp(0, log_odds)
    gains = steps * (direction @ positives) - normalisers @ trials
    return float(np.clip(gains.max(), 0, score**2 / information / 2))
