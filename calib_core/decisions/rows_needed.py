"""How many rows would prove a target four times in five, as a multiple of those at hand.

Each function gives the low end of a plausible range, an estimate and the high end. Infinity says
that no number is enough.
"""

import math

import numpy as np
from scipy.special import betaincinv

from ..measures import exact_interval
from ..util import Array
from .rules import MISTAKES, fewest_trials, start_sizes
from .trials import Trials

POWER = 0.8
TAIL = 0.1  # left out on each side of each cut's interval
CUTS_TRIED = 300


def for_precision(trials: Trials, target: float, risk: float) -> list[float]:
    """Suppose the precision at each cut to be at either end of its interval, or in between."""
    rate = trials.in_sample(target)
    if rate >= 1:
        return [math.inf] * 3
    some = np.unique(np.geomspace(1, len(trials.hits), CUTS_TRIED).round().astype(int)) - 1
    hits, size = trials.hits[some], trials.trials[some]
    sizes = start_sizes(rate, risk, 1e15)
    # The true precision with which a walk passes its first test often enough.
    required = betaincinv(sizes - MISTAKES, MISTAKES + 1, POWER)

    def multiple(precision: Array) -> float:
        reach = np.where(precision >= required[:, None], size, 0).max(axis=1)
        return float((sizes[reach > 0] / reach[reach > 0]).min(initial=math.inf))

    low, high = exact_interval(hits, size, TAIL)
    likely = (hits + 0.5) / (size + 1)  # a few flawless rows at the top prove little
    return [multiple(high), multiple(likely), multiple(low)]


def for_recall(trials: Trials, target: float, risk: float, rows: int) -> list[float]:
    """Only the number of positive rows is lacking, and their share is uncertain."""
    if target == 1:
        return [math.inf] * 3
    fewest, found = fewest_trials(target, risk), min(float(trials.trials[-1]), rows)
    expected = fewest + math.sqrt(fewest * (1 - found / rows)) * 0.84  # the normal's 80% point
    low, high = exact_interval(np.array(found), np.array(rows))
    return [expected / float(share * rows) for share in (high, found / rows, low)]


def rounded(rows: float, upwards: bool = True) -> int | None:
    """To two digits."""
    if math.isinf(rows):
        return None
    unit = 10 ** max(int(math.log10(rows)) - 1, 0)
    return (math.ceil if upwards else math.floor)(rows / unit) * unit
