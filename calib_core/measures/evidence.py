"""Test calibration from sums per bin: for a trend over all scores, and in every range of them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, expit, logit, rel_entr

from ..util import Array
from .binned import Binned
from .design import Design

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


@dataclass(frozen=True)
class Finding:
    p_value: float  # allows for all the tests that were made
    place: Place


def find_miscalibration(binned: Binned, tolerance: float = 0.0) -> Finding:
    """Test that the true odds lie within a factor of 1 + `tolerance` of the stated odds.

    The bins are in rising order and at most a few hundred, such as those of `log_odds_bins`.
    """
    design, slack = binned.design, np.log1p(tolerance)
    z = logit(_stated(design).clip(1e-15, 1 - 1e-15))
    p_value, first, last = _ranges(design, z, slack)
    trends = _trends(design, z, slack) / TREND_SHARES
    chosen = slice(first, last + 1)
    mass = binned.rows[chosen].sum()
    place = Place(
        float(binned.lower[first]),
        float(binned.upper[last]),
        _in_words(binned, first, last),
        int(design.observed[chosen].sum()),
        float(mass / binned.rows.sum()),
        float(binned.expected[chosen].sum() / mass),
        float(binned.positives[chosen].sum() / mass),
    )
    return Finding(float(min(p_value / RANGE_SHARE, *trends, 1)), place)


def with_ece(finding: Finding, shown: Binned) -> Finding:
    """Add the test of the ECE that is shown."""
    return Finding(min(finding.p_value, shown.p_value / ECE_SHARE), finding.place)


def adjusted(p_values: Array) -> Array:
    """Holm's p-values: calling those under RISK off errs anywhere at most that often."""
    order, result = np.argsort(p_values), np.empty(len(p_values))
    result[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(result, 1)


def excess_loss(rows: Array, observed: Array, stated: Array) -> Array:
    """The log loss, summed over each bin's rows, that stating its observed rate would save."""
    observed, stated = observed.clip(0, 1), stated.clip(1e-15, 1 - 1e-15)
    return rows * (rel_entr(observed, stated) + rel_entr(1 - observed, 1 - stated))


def _in_words(binned: Binned, first: int, last: int) -> str:
    lower, upper = binned.lower[first], binned.upper[last]
    low, high = (f"{np.format_float_positional(100 * x, 5, trim='-')}%" for x in (lower, upper))
    if lower == upper:
        return f"exactly {low}"
    if first == 0:
        return "below 100%" if upper == 1 and last < len(binned.rows) - 1 else f"up to {high}"
    if last == len(binned.rows) - 1:
        return f"above {low}"
    return f"above {low} and {'below' if upper == 1 else 'up to'} {high}"


def _stated(design: Design) -> Array:
    """Each bin's mean probability. An exact 0 or 1 gets the benefit of the doubt of rounding."""
    p, observed = design.expected / design.rows, design.positives / design.rows
    inner = p[(p > 0) & (p < 1)]
    low = inner.min(initial=2 * MAX_ROUNDING) / 2
    high = 1 - (1 - inner).min(initial=2 * MAX_ROUNDING) / 2
    return np.select([p <= 0, p >= 1], [np.minimum(observed, low), np.maximum(observed, high)], p)


def _ranges(design: Design, z: Array, slack: float) -> tuple[float, int, int]:
    """Binomial tests of every run of bins: their joint p-value, and the worst run's ends."""
    first, last = np.triu_indices(len(z))
    bins = np.arange(len(z))
    runs = ((first[:, None] <= bins) & (bins <= last[:, None])).astype(np.float64)
    rows = runs @ design.rows
    observed = (runs @ design.positives / rows).clip(0, 1)
    least, most = (runs @ (design.rows * expit(z + side)) / rows for side in (-slack, slack))
    stated = observed.clip(least, most)
    rows /= design.inflation(runs)
    above = observed > stated
    hits = rows * np.where(above, observed, 1 - observed)
    tails = betainc(np.maximum(hits, 1e-300), rows - hits + 1, np.where(above, stated, 1 - stated))
    tails[observed == stated] = 1
    worst = np.argmax(excess_loss(rows, observed, stated))  # p-values underflow on many rows
    return 2 * len(runs) * float(tails.min()), int(first[worst]), int(last[worst])


def _trends(design: Design, z: Array, slack: float) -> Array:
    """The p-values of moving the log-odds by a shift, by a scale, and by a slope about the mean.

    Each is the larger of the score test's and the likelihood ratio test's: with few events the
    first overstates a surplus of them, and the second a lack.
    """
    exact = (design.expected <= 0) | (design.expected >= design.rows)
    rows, positives = np.where(exact, 0, design.rows), np.where(exact, 0, design.positives)
    p = expit(z)
    variance = rows * p * (1 - p)
    centre = variance @ z / max(variance.sum(), 1e-300)
    centred = np.where(np.abs(z - centre) > 1e-9, z - centre, 0)
    directions = np.array([np.ones(len(z)), z + np.log(design.ratio), centred]) * ~exact
    directions *= np.sign(directions @ (positives - rows * p))[:, None]
    gains = [_gain(z + slack * np.sign(h), h, rows, positives) for h in directions]
    return design.p_values(directions, np.sqrt(2 * np.array(gains)))


def _gain(z: Array, direction: Array, rows: Array, positives: Array) -> float:
    """The log likelihood gained by moving `z` along `direction`, at most its quadratic estimate."""
    p = expit(z)
    score, information = direction @ (positives - rows * p), direction**2 @ (rows * p * (1 - p))
    if score <= 0 or information <= 0:
        return 0.0
    steps = STEPS * min(score / information, 1e3)
    moved = np.logaddexp(0, z + steps[:, None] * direction) - np.logaddexp(0, z)
    gains = steps * (direction @ positives) - moved @ rows
    return float(np.clip(gains.max(), 0, score**2 / information / 2))
