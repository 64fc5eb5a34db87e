"""The tests that prove a precision or a recall. Each rule marks the cuts that pass."""

import math

import numpy as np
from scipy.special import bdtrin, betainc, rel_entr

from ..util import Array
from .trials import Trials

# A walk starts at the fewest rows that prove the target despite so many mistakes: 0, 4, 12, 28...
MISTAKES = 2.0 ** np.arange(2, 30) - 4
# Risk can only be handed downwards, so earlier starts get more. The first serves small files.
_LATER = 1 / np.arange(1, len(MISTAKES)) ** 2
RISK_SHARES = np.append(0.1, 0.9 * _LATER / _LATER.sum())


def binomial_p_value(hits: Array, trials: Array, rate: float) -> Array:
    """The chance of this many hits or more, were the true rate only `rate`."""
    return np.where(hits > 0, betainc(np.maximum(hits, 1e-9), trials - hits + 1, rate), 1)


def fewest_trials(target: float, risk: float) -> int:
    """How many trials it takes to prove `target` when every one is a hit."""
    return math.ceil(math.log(risk) / math.log(target))


def start_sizes(target: float, risk: float, most: float = math.inf) -> Array:
    """The number of selected rows at which each walk starts, and at most `most`."""
    sizes, needed = np.full(len(MISTAKES), most), most * (1 - target) > MISTAKES
    exact = bdtrin(MISTAKES[needed], risk * RISK_SHARES[needed], 1 - target)
    sizes[needed] = np.fmin(np.ceil(exact), most)
    return sizes


def proven_recall(trials: Trials, target: float, risk: float) -> Array:
    """Recall only rises as the cut falls, so one test of an order statistic is enough."""
    low, high = -1, len(trials.hits)
    while target < 1 and high - low > 1:
        middle = (low + high) // 2
        proven = binomial_p_value(trials.hits[middle], trials.trials[middle], target) <= risk
        low, high = (low, middle) if proven else (middle, high)
    return np.arange(len(trials.hits)) >= high


def proven_precision(trials: Trials, target: float, risk: float) -> Array:
    """Binomial tests from high cuts to low (Learn then Test, Angelopoulos et al. 2021).

    Precision need not be monotone, so a walk stops at its first failure. Several walks share the
    risk, and one that reaches the next start hands its share on. No start depends on the labels.
    """
    passed, rate = np.zeros(len(trials.hits), bool), trials.in_sample(target)
    if rate >= 1 or trials.trials.max() < fewest_trials(rate, risk) - 1:
        return passed
    sizes = start_sizes(rate, risk, float(trials.sizes[-1]))
    starts, merged = np.unique(np.searchsorted(trials.sizes, sizes), return_inverse=True)
    shares, carried = np.bincount(merged, RISK_SHARES) * risk, 0.0
    for start, stop, share in zip(starts, [*starts[1:], len(passed)], shares, strict=True):
        length = _passes(trials.hits[start:stop], trials.trials[start:stop], rate, carried + share)
        passed[start : start + length] = True
        carried = carried + share if length == stop - start else 0.0
    return passed


def _passes(hits: Array, trials: Array, target: float, risk: float) -> int:
    """How many tests pass before the first failure."""
    for start in range(0, len(hits), 4096):
        h, n = hits[start : start + 4096], trials[start : start + 4096]
        # Chernoff's bound clears most of them far faster than the exact tail.
        rate = np.maximum(h / n, target)
        exponent = n * (rel_entr(rate, target) + rel_entr(1 - rate, 1 - target))
        doubtful = np.flatnonzero(exponent < -math.log(risk))
        for part in np.array_split(doubtful, len(doubtful) // 256 + 1):
            failed = part[binomial_p_value(h[part], n[part], target) > risk]
            if len(failed):
                return start + int(failed[0])
    return len(hits)
