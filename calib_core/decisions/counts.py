"""What each possible threshold selects."""

from dataclasses import dataclass

import numpy as np

from ..data import View
from ..util import Array

# Runtimes agree on a calibrated probability to about 1e-14 of its size.
ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Cuts:
    """For each distinct score, highest first: the rows, and the positive rows, at or above it."""

    scores: Array
    selected: Array
    hits: Array

    @property
    def rows(self) -> int:
        return int(self.selected[-1])

    @property
    def positives(self) -> int:
        return int(self.hits[-1])


def every_cut(view: View) -> Cuts:
    pooled = view.pooled
    return Cuts(pooled.scores[::-1], pooled.rows[::-1].cumsum(), pooled.positives[::-1].cumsum())


def safe_cuts(view: View) -> Cuts:
    """The cuts on probability that rounding cannot blur: scores closer than that count as tied."""
    cuts = every_cut(view.without_logits if view.is_logit else view)
    clear = np.append(cuts.scores[1:] < cuts.scores[:-1] * (1 - 2 * ROUNDING), True)
    return cuts if clear.all() else Cuts(cuts.scores[clear], cuts.selected[clear], cuts.hits[clear])


def highest_below(value: float, scores: Array) -> float:
    return float(scores.compress(scores < value).max(initial=-np.inf))


def value_below(score: float, view: View) -> float:
    """A threshold clear of `score` and its ties, yet so near that hardly a row falls between."""
    gap = score - max(highest_below(score, view.probability), 0)
    return score - max(gap * 1e-6, score * ROUNDING)
