"""Sums of rows and of their weights, which add up block by block."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy
from scipy.special import ndtri

from ...data import SamplingDesign, kish_of_sums, mean_and_error, t_quantile
from ...util import Array

BUCKETS = 1024  # groups are hashed into so many, since sums of independent groups stay independent
LEVEL = 0.995  # about where a check's tests are decided, for the t quantile of few groups


@dataclass(frozen=True, eq=False)
class Sizes:
    """How many rows fall into each of some cells. The three arrays have one shape."""

    rows: Array  # observed rows, whatever their weights
    weight: Array
    squares: Array  # of the weights

    @classmethod
    def of(cls, cells: Array, count: int, design: SamplingDesign) -> Self:
        """`cells` holds numbers below `count`. Its shape is (rows,) or (rows, cells of a row)."""

        def total(per_row: Array | None) -> Array:
            if per_row is not None and cells.ndim == 2:
                per_row = per_row.repeat(cells.shape[1])
            return np.bincount(cells.ravel(), per_row, count).astype(np.float64)

        rows = total(design.counts)
        if design.weights is None:
            return cls(rows, rows, rows)
        weight = weight_of_rows(design)
        return cls(rows, total(weight), total(weight * design.weights))

    def __add__(self, other: Self) -> "Sizes":
        return Sizes(
            self.rows + other.rows, self.weight + other.weight, self.squares + other.squares
        )

    def __getitem__(self, index: Any) -> "Sizes":
        return self._changed(lambda sums: sums[index])

    def sum(self, axis: int | None = None) -> "Sizes":
        return self._changed(lambda sums: sums.sum(axis=axis))

    def reshape(self, *shape: int) -> "Sizes":
        return self._changed(lambda sums: sums.reshape(shape))

    def unweighted(self) -> "Sizes":
        return Sizes(self.rows, self.rows, self.rows)

    @property
    def effective_rows(self) -> Array:
        """How many rows of equal weight would give as precise a mean."""
        return np.asarray(kish_of_sums(self.weight, self.squares))

    @property
    def typical_weight(self) -> Array:
        """The weight of one of those equal rows; 0 in an empty cell."""
        return ratio(self.squares, self.weight)

    def _changed(self, change: Callable[[Array], Array]) -> "Sizes":
        return Sizes(change(self.rows), change(self.weight), change(self.squares))


@dataclass(frozen=True, eq=False)
class MeanSums:
    """Sums for several weighted means, and for their standard errors where rows come in groups.

    `by_row` has the shape (5, means): Σ w, Σ w x, Σ w², Σ w² x and Σ w² x², for values x with
    weights w. `group_weights` and `group_totals` are Σ w and Σ w x again for each bucket of
    groups: sparse, (BUCKETS, means). They are None for independent rows.
    """

    by_row: Array
    group_weights: Any = None
    group_totals: Any = None

    @classmethod
    def of(
        cls, values: Array, design: SamplingDesign, which: Array | None = None, means: int = 1
    ) -> Self:
        """`values` has one entry per row, and `which` says which of the means it goes into."""
        if which is None:
            which = np.zeros(len(values), np.intp)
        weight = weight_of_rows(design)
        squares = weight if design.weights is None else weight * design.weights
        terms = weight, weight * values, squares, squares * values, squares * values**2
        by_row = np.array([np.bincount(which, term, means) for term in terms], np.float64)
        if design.groups is None:
            return cls(by_row)

        def by_group(term: Array) -> Any:
            return scipy.sparse.csc_array((term, (design.groups, which)), shape=(BUCKETS, means))

        return cls(by_row, by_group(weight), by_group(weight * values))

    def __add__(self, other: Self) -> "MeanSums":
        by_row = self.by_row + other.by_row
        if self.group_weights is None or other.group_weights is None:
            grouped = other if self.group_weights is None else self
            return MeanSums(by_row, grouped.group_weights, grouped.group_totals)
        return MeanSums(
            by_row, self.group_weights + other.group_weights, self.group_totals + other.group_totals
        )

    def pooled(self) -> "MeanSums":
        """The sums for the one mean of all values."""
        by_row = self.by_row.sum(axis=1, keepdims=True)
        if self.group_weights is None:
            return MeanSums(by_row)
        everything = scipy.sparse.csc_array(np.ones((self.by_row.shape[1], 1)))
        return MeanSums(by_row, self.group_weights @ everything, self.group_totals @ everything)

    @property
    def mean(self) -> Array:
        weight, total, *_ = self.by_row
        return ratio(total, weight, np.nan)

    @property
    def error(self) -> Array:
        """The standard error of each mean."""
        return np.sqrt(self._variance_if_independent() * self.design_effects())

    def design_effects(self) -> Array:
        """How many times more each mean varies because the rows of a group are alike."""
        effects = np.ones(self.by_row.shape[1])
        if self.group_weights is None:
            return effects
        weight, _, squares, *_ = self.by_row
        effective_rows = np.asarray(kish_of_sums(weight, squares))
        if_independent = self._variance_if_independent()
        group_weights, group_totals = self.group_weights.toarray(), self.group_totals.toarray()
        for index in np.flatnonzero(weight):
            has_rows = group_weights[:, index] > 0
            weights, totals = group_weights[has_rows, index], group_totals[has_rows, index]
            groups = SamplingDesign(len(weights), weights=weights)
            if groups.size > 1 and if_independent[index] * effective_rows[index] > 1e-12:
                _, error = mean_and_error(totals / weights, groups)
                effect = error**2 / if_independent[index]
            else:  # nothing shows that a group is worth more than one row
                effect = effective_rows[index] / groups.size
            effects[index] = max(effect, 1) * (t_quantile(groups, LEVEL) / ndtri(LEVEL)) ** 2
        return effects

    def _variance_if_independent(self) -> Array:
        """Σ w² (x - mean)² / (Σ w)²."""
        weight, total, squares, first, second = self.by_row
        mean = ratio(total, weight)
        return ratio(np.maximum(second - 2 * mean * first + mean**2 * squares, 0), weight**2)


def weight_of_rows(design: SamplingDesign) -> Array:
    """Count times weight. Unlike `design.row_weights`, it has the same scale in every block."""
    weight = np.ones(design.size) if design.weights is None else design.weights
    return weight if design.counts is None else weight * design.counts


def ratio(top: Array, bottom: Array, otherwise: Array | float = 0.0) -> Array:
    """top / bottom, and `otherwise` where the bottom is not positive."""
    return np.where(bottom > 0, top / np.where(bottom > 0, bottom, 1), otherwise)
