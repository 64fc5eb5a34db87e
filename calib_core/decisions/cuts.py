"""What each possible threshold selects, and where a threshold lies between two scores."""

from dataclasses import dataclass, replace
from decimal import ROUND_FLOOR, Decimal, localcontext
from typing import NamedTuple

import numpy as np

from ..data import View, cached
from ..util import Array, in_parallel, row_blocks, short_decimals
from .rule import ThresholdChoice

# Runtimes agree on a calibrated probability to about 1e-14 of its size.
ROUNDING = 1e-12
# Storing a model's scores as float32 moves their probabilities less than this, on any scale.
FLOAT32_ERROR = 5e-7
# A map may magnify that. But float32 moves six digits by less than this share of the last one.
FLOAT32_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Cuts:
    """For each distinct score, highest first: the rows, and the positive rows, at or above it.

    Both are weighted if the view is. A cut is known by its position in these arrays.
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

    @property
    def expected_hits(self) -> Array:
        """The positive rows at or above each cut, if the scores are their true probabilities."""
        return (self.scores * np.diff(self.selected, prepend=0)).cumsum()


@cached
def every_cut(view: View) -> Cuts:
    pooled = view.pooled
    return Cuts(pooled.scores[::-1], pooled.rows[::-1].cumsum(), pooled.positives[::-1].cumsum())


def unweighted(view: View) -> View:
    return view if view.weights is None else _without_weights(view)


@cached
def _without_weights(view: View) -> View:
    return replace(view, weights=None)


def clear_of_rounding(probabilities: Array) -> Array:
    """Which falling probabilities a cut can follow: those closer than rounding count as tied."""
    is_apart = probabilities[1:] < probabilities[:-1] * (1 - 2 * ROUNDING)
    return np.append(is_apart, True)


def highest_below(value: float, scores: Array) -> float:
    def in_block(rows: slice) -> float:
        block = scores[rows]
        return float(block.compress(block < value).max(initial=-np.inf))

    return max(in_parallel(in_block, row_blocks(len(scores))))


def value_below(score: float, view: View, *, is_mapped: bool, is_bucketed: bool) -> float:
    """A threshold between `score` and the next lower one, that rounding moves neither across."""
    gap = score - max(highest_below(score, view.probability), 0)
    wide_margin = FLOAT32_ERROR + FLOAT32_SHARE * gap
    if is_bucketed:  # the next bucket's rows fill the gap, which leaves no room for float32
        return score - min(score * ROUNDING, gap / 2)
    if is_mapped:
        return score - min(wide_margin, gap / 2)
    highest = score - min(FLOAT32_ERROR, gap / 2)
    if view.part(np.flatnonzero(view.probability == score)).rows > 1:
        return highest
    # The threshold is saved, and a fixed margin would give away the score of this one row.
    lowest = score - min(wide_margin, 0.75 * gap)
    return float(short_decimals(np.array(lowest), np.array(highest)))


def shortened(value: float, scores: Array, at_most: bool = False) -> str:
    """The threshold in as few decimals, from four on, as select the same rows."""
    return _rounded_into_gap(value, scores, at_most, min_decimals=4, share_of_gap=0.75)


def shortened_score(score: float, scores: Array, at_most: bool) -> str:
    """The last plain score that a rule takes, rounded no further out than the rule reaches."""
    return _rounded_into_gap(score, scores, at_most, min_decimals=0, share_of_gap=FLOAT32_SHARE)


def _rounded_into_gap(
    value: float, scores: Array, at_most: bool, min_decimals: int, share_of_gap: float
) -> str:
    """Round towards the next score that is left out; the other way could drop a block of rows."""
    sign = -1 if at_most else 1
    value = sign * value
    gap = value - highest_below(value, -scores if at_most else scores)
    with localcontext(prec=400):  # room for every digit of any float
        for decimals in range(min_decimals, 18):
            short = Decimal(repr(value)).quantize(Decimal(10) ** -decimals, ROUND_FLOOR)
            if value - float(short) < share_of_gap * gap and (short != 0 or value == 0):
                return f"{sign * short + 0:f}"
    return repr(sign * value)


class Confusion(NamedTuple):
    """Rows, or their weights, by what was decided and what was true."""

    true_positives: float
    false_positives: float
    false_negatives: float
    true_negatives: float

    @classmethod
    def of(cls, selected: Array, outcome: Array, sizes: Array | None) -> "Confusion":
        if sizes is None:
            return cls.from_totals(
                hits=int(np.count_nonzero(selected & outcome)),
                selected=int(np.count_nonzero(selected)),
                positives=int(np.count_nonzero(outcome)),
                rows=len(outcome),
            )
        cell = 2 * (~selected).astype(np.int8) + ~outcome
        return cls(*np.bincount(cell, sizes, 4).tolist())

    @classmethod
    def from_totals(
        cls, hits: float, selected: float, positives: float, rows: float
    ) -> "Confusion":
        missed = max(positives - hits, 0)
        return cls(hits, selected - hits, missed, rows - selected - missed)


def measured(rule: ThresholdChoice, view: View, selected: Array) -> ThresholdChoice:
    """The rule with what it achieves by selecting these rows."""
    counts = Confusion.of(selected, view.outcome, view.counts)
    if view.weights is None:
        return with_figures(rule, counts, counts)
    return with_figures(rule, counts, Confusion.of(selected, view.outcome, view.row_weights))


def with_figures(rule: ThresholdChoice, counts: Confusion, weights: Confusion) -> ThresholdChoice:
    """The rule with its counts of observed rows, and with rates that follow the weights."""
    hits = weights.true_positives
    selected = hits + weights.false_positives
    positives = hits + weights.false_negatives
    return replace(
        rule,
        precision=hits / selected if selected else None,
        recall=hits / positives if positives else None,
        selected=selected / sum(weights),
        true_positives=int(counts.true_positives),
        false_positives=int(counts.false_positives),
        false_negatives=int(counts.false_negatives),
        true_negatives=int(counts.true_negatives),
    )
