"""The exact tests that prove a rate. Each marks the cuts that pass, highest cut first."""

import math
from bisect import bisect_left

import numpy as np
from scipy.special import bdtrin, betainc, rel_entr

from ..util import Array
from .trials import Trials

# A walk starts at the fewest rows that prove the target despite so many mistakes: 0, 4, 12, 28...
MISTAKES = 2.0 ** np.arange(2, 30) - 4
# Risk can only be handed downwards, so earlier starts get more. The first serves small files.
_LATER_SHARES = 1 / np.arange(1, len(MISTAKES)) ** 2
RISK_SHARES = np.append(0.1, 0.9 * _LATER_SHARES / _LATER_SHARES.sum())
# A walk usually ends early, so its tests are made so many at a time.
BOUNDS_AT_ONCE, TAILS_AT_ONCE = 4096, 256


def binomial_p_value(hits: Array, trials: Array, rate: float | Array) -> Array:
    """The chance of this many hits or more, were the true rate only `rate`."""
    tail = betainc(np.maximum(hits, 1e-9), trials - hits + 1, rate)
    return np.where(hits > 0, tail, 1)


def fewest_trials(target: float, risk: float) -> int:
    """How many trials it takes to prove `target` when every one is a hit."""
    return math.ceil(math.log(risk) / math.log(target))


def proven_recall(trials: Trials, target: float, risk: float) -> Array:
    """Recall only rises as the cut falls, so the first cut that passes proves all below it."""
    count = len(trials.hits)
    first = bisect_left(range(count), True, key=lambda at: _passes(trials, at, target, risk))
    return np.arange(count) >= first


def proven_specificity(trials: Trials, target: float, risk: float) -> Array:
    """Specificity only falls as the cut falls, so the last cut that passes proves all above it."""
    count = len(trials.hits)
    end = bisect_left(range(count), True, key=lambda at: not _passes(trials, at, target, risk))
    return np.arange(count) < end


def _passes(trials: Trials, at: int, target: float, risk: float) -> bool:
    p_value = binomial_p_value(trials.hits[at], trials.trials[at], trials.in_sample(target, at))
    return bool(p_value <= risk)


def proven_precision(trials: Trials, target: float, risk: float) -> Array:
    """Binomial tests from high cuts to low (Learn then Test, Angelopoulos et al. 2021).

    Precision need not be monotone, so a walk stops at its first failure. Several walks share the
    risk, and one that reaches the next start hands its share on. No start depends on the labels.
    The chance that any cut passes wrongly is then at most `risk`.
    """
    passed = np.zeros(len(trials.hits), bool)
    rate = float(trials.in_sample(target))
    if rate >= 1 or trials.trials.max() < fewest_trials(rate, risk) - 1:
        return passed

    sizes = start_sizes(rate, risk, most=float(trials.sizes[-1]))
    # Walks that would start at the same cut become one, with the sum of their shares.
    starts, walk_of_size = np.unique(trials.sizes.searchsorted(sizes), return_inverse=True)
    own_risks = np.bincount(walk_of_size, RISK_SHARES) * risk
    stops = [*starts[1:], len(passed)]

    handed_on = 0.0
    for start, stop, own_risk in zip(starts, stops, own_risks, strict=True):
        walk_risk = handed_on + own_risk
        length = _walk(trials.hits[start:stop], trials.trials[start:stop], rate, walk_risk)
        passed[start : start + length] = True
        handed_on = walk_risk if start + length == stop else 0.0
    return passed


def start_sizes(target: float, risk: float, most: float = math.inf) -> Array:
    """The number of selected rows at which each walk starts, and at most `most`."""
    sizes = np.full(len(MISTAKES), most)
    may_fit = most * (1 - target) > MISTAKES
    fewest = bdtrin(MISTAKES[may_fit], risk * RISK_SHARES[may_fit], 1 - target)
    sizes[may_fit] = np.fmin(np.ceil(fewest), most)
    return sizes


def _walk(hits: Array, trials: Array, target: float, risk: float) -> int:
    """How many tests pass before the first failure."""
    for start in range(0, len(hits), BOUNDS_AT_ONCE):
        block = slice(start, start + BOUNDS_AT_ONCE)
        # Chernoff's bound on the p-value clears most cuts far faster than the exact tail.
        rate = np.maximum(hits[block] / trials[block], target)
        divergence = rel_entr(rate, target) + rel_entr(1 - rate, 1 - target)
        doubtful = start + np.flatnonzero(trials[block] * divergence < -math.log(risk))
        for cuts in np.array_split(doubtful, len(doubtful) // TAILS_AT_ONCE + 1):
            failed = cuts[binomial_p_value(hits[cuts], trials[cuts], target) > risk]
            if len(failed):
                return int(failed[0])
    return len(hits)
