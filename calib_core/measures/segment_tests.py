"""Test whether the rows of a segment turn out otherwise than all rows with the same scores.

Rows are compared with the isotonic fit of all rows, not with what the model states. So a fault
that every segment shares, which one map can fix, is held against none of them.
"""

from dataclasses import dataclass, fields, replace
from typing import NamedTuple, Self

import numpy as np
import scipy
from scipy.special import ndtr

from ..data import Predictions, View, class_views, main_view
from ..methods import isotonic
from ..util import Array
from .bins import weight_ratio_of

STRATA = 8  # ranges of the score that hold equal information; the upper half are "high scores"
MIN_ROWS = 30
MIN_SHIFT = 0.2  # in log-odds, which is 5 points at 50%
MIN_GAP, MIN_RELATIVE_GAP = 0.02, 0.1  # the second, of the rarer outcome's rate, is for rare events


@dataclass(frozen=True, eq=False)
class Residuals:
    """Each row's outcome against the rate q at its score. For tags, means over the row's tags."""

    rows: Array  # how many observed rows it stands for
    weight: Array
    outcome: Array
    stated: Array  # the model's probability; NaN for plain scores
    expected: Array  # q
    information: Array  # q (1 - q)
    variance: Array  # of weight * (outcome - q), if the row's segment does not matter
    independent: Array  # the number of independent rows that its weight is shared among
    stratum: Array
    groups: Array | None

    @classmethod
    def of(cls, data: Predictions) -> Self:
        design = data.design
        views = list(class_views(data)) if data.kind == "multilabel" else [main_view(data)]
        rows = np.ones(design.size) if design.counts is None else design.counts
        weight = rows if design.row_weights is None else design.row_weights

        outcome, stated, expected, information, variance, tags = np.zeros((6, design.size))
        for tag, view in enumerate(views):
            known = slice(None) if design.known_cells is None else design.known_cells[:, tag]
            rate = _isotonic_rates(view)
            ratio = weight_ratio_of(view)
            outcome[known] += view.outcome
            stated[known] += np.nan if view.is_plain else view.probability
            expected[known] += rate
            information[known] += rate * (1 - rate)
            # Whatever its outcome, a row could have had the weight of either (see `equivalent`).
            variance[known] += rate * (1 - rate) * np.where(view.outcome, 1 / ratio, ratio)
            tags[known] += 1
        tags = np.maximum(tags, 1)
        return cls(
            rows=rows,
            weight=weight,
            outcome=outcome / tags,
            stated=stated / tags,
            expected=expected / tags,
            information=information / tags,
            variance=variance / tags**2 * weight**2 / rows,
            independent=rows,
            stratum=_strata(expected / tags, weight * information),
            groups=design.groups,
        )

    @property
    def residual(self) -> Array:
        return self.outcome - self.expected

    def mean(self, values: Array, rows: Array) -> float:
        return float(np.average(values[rows], weights=self.weight[rows]))

    def sample(self, size: int) -> tuple[Self, Array]:
        """About this many rows, weighted to stand for all, and their positions.

        A row is the likelier to be kept the larger its residual, so rare events all stay.
        """
        if len(self.rows) <= size:
            return self, np.arange(len(self.rows))
        interest = self.weight * np.abs(self.residual)
        interest = interest + interest.mean() + 1e-300
        chance = np.minimum(size * interest / interest.sum(), 1)
        kept = np.flatnonzero(np.random.default_rng(0).random(len(chance)) < chance)
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        taken = {name: array[kept] for name, array in arrays.items() if array is not None}
        for name in ("rows", "weight", "variance"):
            taken[name] = taken[name] / chance[kept]
        return replace(self, **taken), kept

    def allowing_for(self, is_member: Array) -> Self:
        """As if these rows, and the others, had each been calibrated apart."""
        cell = 2 * self.stratum + is_member
        weights = np.maximum(np.bincount(cell, self.weight), 1e-300)
        gaps = np.bincount(cell, self.weight * self.residual) / weights
        return replace(self, expected=self.expected + gaps[cell])


def _isotonic_rates(view: View) -> Array:
    pooled = view.pooled
    starts, levels = isotonic.plateaus(pooled.rows, pooled.positives)
    return levels[pooled.scores[starts[1:]].searchsorted(view.score, side="right")].clip(0, 1)


def _strata(rate: Array, information: Array) -> Array:
    """Each row's range of the rate, from 0 to STRATA - 1."""
    stride = len(rate) // 100_000 + 1
    order = np.argsort(rate[::stride])
    running = information[::stride][order].cumsum()
    ends = running.searchsorted(running[-1] * np.arange(1, STRATA) / STRATA)
    return rate[::stride][order[ends]].searchsorted(rate)


class Tested(NamedTuple):
    """Each array has one entry per segment."""

    has_enough_rows: Array
    chi_squared: Array
    p_value: Array  # two-sided, for that segment alone
    matters: Array

    def of(self, segments: slice) -> "Tested":
        return Tested(*(array[segments] for array in self))


def shift_tests(residuals: Residuals, codes: Array, size: int) -> Tested:
    """The score test of a shift in the log-odds of each segment's rows, with `codes` below `size`.

    The variance is the larger of the model's and the sandwich estimate: the first is safe where
    events are lacking, and the second where they are in surplus or come in groups. The residuals
    of all rows sum to 0, so a segment with a share s of the variance keeps 1 - s of its own.
    """

    def totals(values: Array) -> Array:
        return np.bincount(codes, values, size)

    weighted = residuals.weight * residuals.residual
    score = totals(weighted)
    if residuals.groups is None:
        sandwich = totals(weighted**2 / residuals.independent)
    else:
        shape = size, int(residuals.groups.max()) + 1
        by_group = scipy.sparse.csr_array((weighted, (codes, residuals.groups)), shape=shape)
        sandwich = by_group.power(2).sum(axis=1)
    model = totals(residuals.variance)
    share = model / max(model.sum(), 1e-300)
    variance = np.maximum(model, sandwich) * np.maximum(1 - share, 0.01)
    chi_squared = score**2 / np.maximum(variance, 1e-300)

    rate = np.average(residuals.outcome, weights=residuals.weight)
    least_gap = min(MIN_GAP, MIN_RELATIVE_GAP * min(rate, 1 - rate))
    is_wide = np.abs(score) > least_gap * totals(residuals.weight)
    is_steep = np.abs(score) > MIN_SHIFT * totals(residuals.weight * residuals.information)
    return Tested(
        has_enough_rows=totals(residuals.rows) >= MIN_ROWS,
        chi_squared=chi_squared,
        p_value=2 * ndtr(-np.sqrt(chi_squared)),
        matters=is_wide & is_steep,
    )


def gives_the_label_away(residuals: Residuals, codes: Array) -> bool:
    """Whether the segments say so much that they must have been filled in after the outcome.

    Either they predict it far better than the score does, or those that hold one outcome alone,
    against all expectation, account for much of what the score leaves open.
    """
    weight = residuals.weight
    size = np.maximum(np.bincount(codes, weight), 1e-300)
    observed = np.bincount(codes, weight * residuals.outcome) / size
    expected = np.bincount(codes, weight * residuals.expected) / size
    rows = np.bincount(codes, residuals.rows)
    errors = np.bincount(codes, weight * residuals.residual**2)
    information = np.bincount(codes, weight * residuals.information)

    errors_of_segments = weight @ (residuals.outcome - observed[codes]) ** 2
    if errors_of_segments < errors.sum() / 3:
        return True
    lacks_positives = (observed < expected / 20) & (rows * expected >= 3)
    lacks_negatives = (1 - observed < (1 - expected) / 20) & (rows * (1 - expected) >= 3)
    is_pure = lacks_positives | lacks_negatives
    holds_many_errors = errors[is_pure].sum() > errors.sum() / 6
    return bool(holds_many_errors or information[is_pure].sum() > information.sum() / 2)
