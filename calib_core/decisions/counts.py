"""What each possible threshold selects."""

from dataclasses import dataclass, replace

import numpy as np

from ..data import View, cached
from ..util import Array
from .choice import ThresholdChoice

# Runtimes agree on a calibrated probability to about 1e-14 of its size.
ROUNDING = 1e-12
# Storing a model's scores as float32 moves their probabilities less than this, on any scale.
FLOAT32_ERROR = 5e-7
# A map may magnify that. But float32 moves six digits by less than this share of the last one.
FLOAT32_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Cuts:
    """For each distinct score, highest first: the rows, and the positive rows, at or above it.

    Both are weighted if the view is.
    """

    scores: Array
    selected: Array
    hits: Array

    @property
    def rows(self) -> float:
        return float(self.selected[-1])

    @property
    def positives(self) -> float:
        return float(self.hits[-1])


@cached
def every_cut(view: View) -> Cuts:
    pooled = view.pooled
    return Cuts(pooled.scores[::-1], pooled.rows[::-1].cumsum(), pooled.positives[::-1].cumsum())


def unweighted(view: View) -> View:
    return view if view.weights is None else replace(view, weights=None)


def clear_of_rounding(scores: Array) -> Array:
    """Which falling probabilities a cut can follow: those closer than rounding count as tied."""
    return np.append(scores[1:] < scores[:-1] * (1 - 2 * ROUNDING), True)


def highest_below(value: float, scores: Array) -> float:
    return float(scores.compress(scores < value).max(initial=-np.inf))


def value_below(score: float, scores: Array, *, is_mapped: bool, is_bucketed: bool) -> float:
    """A threshold between `score` and the next lower one, that rounding moves neither across."""
    gap = score - max(highest_below(score, scores), 0)
    # In a summary the next bucket's rows fill the gap, which leaves no room for float32.
    margin = score * ROUNDING if is_bucketed else FLOAT32_ERROR + is_mapped * FLOAT32_SHARE * gap
    return score - min(margin, gap / 2)


def measured(rule: ThresholdChoice, view: View, selected: Array) -> ThresholdChoice:
    """The rule with what it achieves by selecting these rows."""
    cell = 2 * ~selected + ~view.outcome
    counts = np.bincount(cell, view.counts, 4)
    return with_figures(rule, counts, np.bincount(cell, view.row_weights, 4))


def with_figures(rule: ThresholdChoice, counts: Array, mass: Array) -> ThresholdChoice:
    """Both arrays hold true positives, false positives, false negatives and true negatives."""
    hits, false_alarms, missed, _ = mass.tolist()
    return replace(
        rule,
        precision=hits / (hits + false_alarms) if hits + false_alarms else None,
        recall=hits / (hits + missed) if hits + missed else None,
        selected=(hits + false_alarms) / sum(mass.tolist()),
        true_positives=int(counts[0]),
        false_positives=int(counts[1]),
        false_negatives=int(counts[2]),
        true_negatives=int(counts[3]),
    )
