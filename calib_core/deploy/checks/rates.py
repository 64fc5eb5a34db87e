"""Each rule's rate of hits, from its table of rows by choice and truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...decisions import ThresholdChoice
from ...measures import exact_interval
from ...util import Array
from .rows import NO, PASSED, RULE_TABLE, SELECTED, UNKNOWN, YES
from .sizes import Sizes, ratio

TRUE_POSITIVE, FALSE_POSITIVE = (SELECTED, YES), (SELECTED, NO)
FALSE_NEGATIVE, TRUE_NEGATIVE = (PASSED, YES), (PASSED, NO)


@dataclass(frozen=True, eq=False)
class Scoring:
    """How much a row in each cell counts as a hit, and as a miss: (rules, *RULE_TABLE) each.

    Every metric is hits / (hits + misses). A rule that promises nothing counts no row.
    """

    hit: Array
    miss: Array

    @classmethod
    def of(cls, rules: Sequence[ThresholdChoice], is_per_segment: bool) -> Self:
        hits, misses = np.zeros((2, len(rules), *RULE_TABLE))
        for rule, hit, miss in zip(rules, hits, misses, strict=True):
            if is_per_segment and rule.segment is None:  # it only serves unseen values
                continue
            match rule.metric:
                case "precision" | "accuracy" | "npv":
                    hit[TRUE_POSITIVE] = miss[FALSE_POSITIVE] = 1
                case "recall" | "coverage":
                    hit[TRUE_POSITIVE] = miss[FALSE_NEGATIVE] = 1
                case "specificity":
                    hit[TRUE_NEGATIVE] = miss[FALSE_POSITIVE] = 1
                case "budget":  # the share of rows that are left alone, which needs no labels
                    hit[PASSED] = miss[SELECTED] = 1
                case "fbeta":
                    recall_weight = (rule.beta or 1) ** 2
                    hit[TRUE_POSITIVE] = 1 + recall_weight
                    miss[FALSE_NEGATIVE], miss[FALSE_POSITIVE] = recall_weight, 1
        return cls(hits, misses)

    @property
    def has_promise(self) -> Array:
        """A boolean for each rule."""
        return np.asarray(self.hit.any(axis=(1, 2)))

    def rows(self, table: Sizes) -> Array:
        """How many observed rows count towards each rule."""
        return (table.rows * (self.hit + self.miss > 0)).sum(axis=(1, 2))


@dataclass(frozen=True, eq=False)
class Rates:
    """Weighted rates as binomial trials, in which one hit weighs `odds` times as much as a miss.

    Each array has one entry per rule. The trials are exact where weights depend on the outcome
    alone; other weights and groups make them fewer.
    """

    hits: Array
    misses: Array
    odds: Array

    @classmethod
    def of(cls, table: Sizes, scoring: Scoring, weight_ratios: Array) -> Self:
        """`table` has the shape (rules, *RULE_TABLE).

        `weight_ratios` says how much a row of each rule's class weighs against another row with
        the same score.
        """
        row_weights = _row_weights(table, weight_ratios)

        def trials_and_weight(credit: Array) -> tuple[Array, Array]:
            """The credited weight in units of its heaviest row, to be cautious; and that unit."""
            heaviest = (credit * row_weights).max(axis=(1, 2))
            return ratio((credit * table.weight).sum(axis=(1, 2)), heaviest), heaviest

        hits, hit_weight = trials_and_weight(scoring.hit)
        misses, miss_weight = trials_and_weight(scoring.miss)
        return cls(hits, misses, ratio(hit_weight, miss_weight, 1))

    def allowing_for(self, design_effects: Array) -> "Rates":
        return Rates(self.hits / design_effects, self.misses / design_effects, self.odds)

    @property
    def trials(self) -> Array:
        return self.hits + self.misses

    @property
    def value(self) -> Array:
        """NaN for a rule without trials."""
        return self._weighted(ratio(self.hits, self.trials, np.nan))

    def low(self, tail: float) -> Array:
        """The true rate is below this with a chance of at most `tail` (Clopper and Pearson)."""
        low, _ = exact_interval(self.hits, self.trials, tail)
        return self._weighted(low)

    def high(self, tail: float) -> Array:
        _, high = exact_interval(self.hits, self.trials, tail)
        return self._weighted(high)

    def _weighted(self, share_of_trials: Array) -> Array:
        weight_of_hits = share_of_trials * self.odds
        return weight_of_hits / (weight_of_hits + (1 - share_of_trials))


def _row_weights(table: Sizes, weight_ratios: Array) -> Array:
    """What one row in each cell weighs, or would weigh if there were one.

    Heavy rows among which no miss was seen may still hide some. So on each side of the cut, both
    outcomes take the weight of the heavier one, after allowing for the weight ratio.
    """
    typical, ratios = table.typical_weight, weight_ratios[:, None]
    of_side = np.maximum(typical[:, :, NO], typical[:, :, YES] / ratios)
    of_side = np.where(of_side > 0, of_side, of_side.max() or 1)
    weights = typical.copy()
    weights[:, :, NO], weights[:, :, YES] = of_side, of_side * ratios
    return weights


def with_unknown_as(table: Sizes, *, right: bool) -> Sizes:
    """The table if the policy were right, or wrong, on every row without a label."""
    if_selected, if_passed = (YES, NO) if right else (NO, YES)

    def completed(sums: Array) -> Array:
        sums = sums.copy()
        sums[:, SELECTED, if_selected] += sums[:, SELECTED, UNKNOWN]
        sums[:, PASSED, if_passed] += sums[:, PASSED, UNKNOWN]
        sums[:, :, UNKNOWN] = 0
        return sums

    return Sizes(completed(table.rows), completed(table.weight), completed(table.squares))


def table_when_chosen(rules: Sequence[ThresholdChoice]) -> Sizes:
    """Each rule's table on the rows that chose it.

    A rule keeps its observed rows by cell. Their weights follow from its weighted share selected,
    precision and recall.
    """
    all_rows, all_weights = np.zeros((2, len(rules), *RULE_TABLE))
    for rule, rows, weight in zip(rules, all_rows, all_weights, strict=True):
        rows[TRUE_POSITIVE], rows[FALSE_POSITIVE] = rule.true_positives, rule.false_positives
        rows[FALSE_NEGATIVE], rows[TRUE_NEGATIVE] = rule.false_negatives, rule.true_negatives
        weight[:] = rows / max(rows.sum(), 1)
        if rule.precision is None:
            continue
        selected = rule.selected or weight[SELECTED].sum()
        weight[TRUE_POSITIVE] = selected * rule.precision
        weight[FALSE_POSITIVE] = selected * (1 - rule.precision)
        if rule.recall:
            weight[FALSE_NEGATIVE] = weight[TRUE_POSITIVE] * (1 / rule.recall - 1)
        weight[TRUE_NEGATIVE] = max(1 - selected - weight[FALSE_NEGATIVE], 0)
    return Sizes(all_rows, all_weights, ratio(all_weights**2, all_rows))
