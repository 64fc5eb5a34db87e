"""Which cut reaches a target: as observed, or with a guarantee. Each rule returns its position."""

import math

import numpy as np
from scipy.special import betainc, ndtri, rel_entr

from ..util import Array
from .counts import Cuts

FIRST_START = 3  # times the fewest rows that could pass: far enough down to survive a few misses
EARLY_SHARE = 0.1  # of the risk, for a start above that, which serves small files


def luck(hits: Array, trials: Array | int, rate: float) -> Array:
    """The chance of this many hits or more, were the true rate only `rate`."""
    return np.where(hits > 0, betainc(np.maximum(hits, 1), trials - hits + 1, rate), 1)


def fewest_trials(target: float, risk: float) -> int:
    """How many trials it takes to prove `target` when every one is a hit."""
    return math.ceil(math.log(risk) / math.log(target))


def observed_precision(cuts: Cuts, target: float) -> int | None:
    reached = np.flatnonzero(cuts.hits / cuts.selected >= target)
    return int(reached[-1]) if len(reached) else None


def observed_recall(cuts: Cuts, target: float) -> int | None:
    return int(np.argmax(cuts.hits / cuts.positives >= target))


def guaranteed_recall(cuts: Cuts, target: float, risk: float) -> int | None:
    """Recall only rises as the cut falls, so one exact test of an order statistic is enough."""
    if target == 1 or cuts.positives < fewest_trials(target, risk):
        return None
    low, high = 0, cuts.positives
    while high - low > 1:
        middle = (low + high) // 2
        proven = luck(np.array(middle), cuts.positives, target) <= risk
        low, high = (low, middle) if proven else (middle, high)
    return int(np.searchsorted(cuts.hits, high))


def guaranteed_precision(cuts: Cuts, target: float, risk: float) -> int | None:
    """Exact binomial tests from high cuts to low (Learn then Test, Angelopoulos et al. 2021).

    Precision need not be monotone, so a walk stops at its first failure. Walks start at doubling
    counts of selected rows and share the risk; one that reaches the next start hands its share on.
    """
    if target == 1:
        return None
    starts, shares = _starts(cuts, target, risk)
    best, carried = None, 0.0
    for start, stop, share in zip(starts, [*starts[1:], len(cuts.hits)], shares, strict=False):
        passed = _passes(cuts.hits[start:stop], cuts.selected[start:stop], target, carried + share)
        if passed:
            best = int(start) + passed - 1
        carried = carried + share if passed == stop - start else 0.0
    return best


def _starts(cuts: Cuts, target: float, risk: float) -> tuple[Array, Array]:
    """Where the walks start, and each one's risk. Neither may depend on the labels."""
    fewest = fewest_trials(target, risk)
    if cuts.rows < fewest:
        return np.array([], int), np.array([])
    first = min(FIRST_START * fewest, cuts.rows)
    counts = first * 2 ** np.arange((cuts.rows // first).bit_length())
    # A share can only be handed downwards, so the earlier starts get more.
    shares = 1 / np.arange(1, len(counts) + 1)
    shares = np.append(EARLY_SHARE, (1 - EARLY_SHARE) * shares / shares.sum())
    counts = np.append(min(fewest_trials(target, risk * EARLY_SHARE), cuts.rows), counts)
    starts, merged = np.unique(np.searchsorted(cuts.selected, counts), return_inverse=True)
    return starts, np.bincount(merged, shares) * risk


def _passes(hits: Array, trials: Array, target: float, risk: float) -> int:
    """How many tests pass before the first failure."""
    for start in range(0, len(hits), 4096):
        h, n = hits[start : start + 4096], trials[start : start + 4096]
        # Chernoff's bound clears most of them far faster than the exact tail.
        rate = np.maximum(h / n, target)
        exponent = n * (rel_entr(rate, target) + rel_entr(1 - rate, 1 - target))
        doubtful = np.flatnonzero(exponent < -math.log(risk))
        for part in np.array_split(doubtful, len(doubtful) // 256 + 1):
            failed = part[luck(h[part], n[part], target) > risk]
            if len(failed):
                return start + int(failed[0])
    return len(hits)


def rows_for_precision(cuts: Cuts, target: float, risk: float) -> float | None:
    """Roughly how many rows would prove the target four times in five, if a cut truly beats it."""
    rate = (cuts.hits + 0.5) / (cuts.selected + 1)  # a few lucky rows at the top prove little
    better = rate > target
    if target == 1 or not better.any():
        return None
    rate, share = rate[better], risk / 3
    spread = -ndtri(share) * math.sqrt(target * (1 - target)) + 0.84 * np.sqrt(rate * (1 - rate))
    needed = np.maximum((spread / (rate - target)) ** 2, FIRST_START * fewest_trials(target, risk))
    return max(float((needed / cuts.selected[better]).min()), 1.5) * cuts.rows


def rows_for_recall(cuts: Cuts, target: float, risk: float) -> float | None:
    return None if target == 1 else fewest_trials(target, risk) * cuts.rows / cuts.positives
