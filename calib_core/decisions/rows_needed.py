"""How many rows would prove a target four times in five, as a multiple of those at hand."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtri

from ..measures import exact_interval
from ..util import Array
from .binomial_tests import MISTAKES, fewest_trials, start_sizes
from .trials import Trials

POWER = 0.8
TAIL = 0.1  # left out on each side of each cut's interval
CUTS_TRIED = 300


class Multiples(NamedTuple):
    """An estimate within a plausible range. Infinity says that no number is enough."""

    low: float = math.inf
    likely: float = math.inf
    high: float = math.inf


def for_precision(trials: Trials, target: float, risk: float) -> Multiples:
    """Suppose the precision at each cut to be at either end of its interval, or in between."""
    rate = float(trials.in_sample(target))
    if rate >= 1:
        return Multiples()
    tried = np.unique(np.geomspace(1, len(trials.hits), CUTS_TRIED).round().astype(int)) - 1
    hits, selected = trials.hits[tried], trials.trials[tried]
    starts = start_sizes(rate, risk, most=1e15)
    # For each walk, the true precision with which it passes its first test often enough.
    required = betaincinv(starts - MISTAKES, MISTAKES + 1, POWER)

    def multiple(precision: Array) -> float:
        """How much the file must grow before some walk starts among rows that are good enough."""
        good_rows = np.where(precision >= required[:, None], selected, 0).max(axis=1)
        can_start = good_rows > 0
        return float((starts[can_start] / good_rows[can_start]).min(initial=math.inf))

    worst, best = exact_interval(hits, selected, TAIL)
    likely = (hits + 0.5) / (selected + 1)  # a few flawless rows at the top prove little
    return Multiples(multiple(best), multiple(likely), multiple(worst))


def for_share_of_a_class(trials: Trials, target: float, risk: float, rows: int) -> Multiples:
    """For a recall or a specificity, only rows of one class lack, and their share is uncertain."""
    rate = float(trials.in_sample(target, at=int(trials.hits.argmax())))
    found = min(float(trials.trials.max()), rows)
    if rate >= 1 or found == 0:
        return Multiples()
    fewest, share = fewest_trials(rate, risk), found / rows
    to_expect = fewest + ndtri(POWER) * math.sqrt(fewest * (1 - share))
    lowest, highest = exact_interval(np.array(found), np.array(rows))
    return Multiples(*(float(to_expect / (each * rows)) for each in (highest, share, lowest)))


def rounded(rows: float, upwards: bool = True) -> int | None:
    """To two digits. None if no number is enough."""
    if math.isinf(rows):
        return None
    unit = 10 ** max(int(math.log10(rows)) - 1, 0)
    return unit * (math.ceil(rows / unit) if upwards else math.floor(rows / unit))
