"""All that a check needs to know about some rows: the whole file, a period or a segment."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...calibrator import Calibrator, cell_count
from ...measures import BinSums
from ...util import Array
from .choices import rule_count
from .coverage import CELLS
from .rows import RULE_TABLE, Rows
from .sizes import Sizes, weight_of_rows


@dataclass(frozen=True, eq=False)
class Sums:
    """The sums of two sets of rows add up to those of both."""

    coverage: Sizes  # (CELLS, 2): the rows without and with a label, by probability
    scores: Sizes  # in the cells of the calibrator's reference summary
    rules: Sizes  # (rules + 1, *RULE_TABLE); the last table is of the rows that no rule is for
    bins: BinSums  # of the labelled rows
    probability: Array  # the sum of `Rows.score`: over the observed rows, and weighted

    @classmethod
    def of(cls, calibrator: Calibrator, rows: Rows) -> Self:
        design, policy = rows.design, calibrator.policy
        rule_cells = np.empty((design.size, 0), np.intp)
        tables = 0
        if policy is not None and rows.rule_cells is not None:
            rule_cells, tables = rows.rule_cells, rule_count(policy) + 1
        rules = Sizes.of(rule_cells, tables * int(np.prod(RULE_TABLE)), design)

        observed = rows.score.sum() if design.counts is None else rows.score @ design.counts
        weighted = observed if design.weights is None else rows.score @ weight_of_rows(design)
        return cls(
            coverage=Sizes.of(rows.coverage_cells, 2 * CELLS, design).reshape(CELLS, 2),
            scores=Sizes.of(rows.score_cells, cell_count(calibrator), design),
            rules=rules.reshape(tables, *RULE_TABLE),
            bins=BinSums.of(rows.labelled_view()) if rows.is_labelled.any() else BinSums.empty(),
            probability=np.array([observed, weighted]),
        )

    def __add__(self, other: Self) -> "Sums":
        return Sums(
            self.coverage + other.coverage,
            self.scores + other.scores,
            self.rules + other.rules,
            self.bins + other.bins,
            self.probability + other.probability,
        )

    @property
    def rows(self) -> int:
        return round(self.coverage.rows.sum())

    @property
    def labelled(self) -> Sizes:
        return self.coverage[:, 1].sum()

    @property
    def labelled_rows(self) -> int:
        return round(float(self.labelled.rows))

    def without_weights(self) -> "Sums":
        """For figures about all rows, where the weights only say which of them got a label."""
        observed, _ = self.probability
        return Sums(
            self.coverage.unweighted(),
            self.scores.unweighted(),
            self.rules.unweighted(),
            self.bins,
            np.array([observed, observed]),
        )

    @property
    def mean_probability(self) -> float:
        _, weighted = self.probability
        return float(weighted / self.coverage.weight.sum())
