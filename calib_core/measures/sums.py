"""All that the binned measures need to know of some rows, as sums that add up block by block."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy

from ..data import View
from ..util import LOG_ODDS_EDGES, Array, fill_blocks, log_odds_bin, sum_blocks


@dataclass(frozen=True, eq=False)
class Moments:
    """Σ m, Σ m x and Σ m x², for a multiplier m and a value x of each row.

    Each array has the shape (2, bins): the negative rows, then the positive ones.
    """

    total: Array
    first: Array
    second: Array

    def __add__(self, other: Self) -> "Moments":
        return Moments(
            self.total + other.total, self.first + other.first, self.second + other.second
        )

    def map(self, change: Callable[[Array], Array]) -> "Moments":
        return Moments(change(self.total), change(self.first), change(self.second))


@dataclass(frozen=True, eq=False)
class GroupSums:
    """What shows how alike the rows of a group are."""

    residuals: Any  # sparse, (groups, bins): Σ weight * (outcome - probability)
    outcomes: Array  # (groups, 2): the numbers of negative and of positive rows

    def __add__(self, other: Self) -> "GroupSums":
        fewer, more = sorted([self, other], key=lambda sums: len(sums.outcomes))
        residuals = fewer.residuals.copy()
        residuals.resize(more.residuals.shape)
        outcomes = more.outcomes.copy()
        outcomes[: len(fewer.outcomes)] += fewer.outcomes
        return GroupSums(residuals + more.residuals, outcomes)


@dataclass(frozen=True, eq=False)
class BinSums:
    """Sums by outcome and by bin of the probability. A row's error is |outcome - probability|.

    The sums of two blocks of rows add up to the sums of both, provided that the blocks have their
    weights on one scale and number their groups alike.

    >>> first = View(np.array([0.3, 0.9]), np.array([False, True]), None)
    >>> second = View(np.array([0.25]), np.array([True]), None)
    >>> (BinSums.of(first) + BinSums.of(second)).filled().rows
    array([2., 1.])
    """

    lower: Array  # (bins,): each bin is (lower, upper]
    upper: Array
    errors: Moments  # of the error, times the weight
    errors_by_squared_weight: Moments
    log_weights: Moments  # of the log of the weight, with each row counting alike
    groups: GroupSums | None = None

    @classmethod
    def of(cls, view: View) -> "BinSums":
        """In fixed bins that are narrow near 0 and 1, where equal widths lump rare events."""
        return sum_by_bin(
            view,
            LOG_ODDS_EDGES[:-1],
            LOG_ODDS_EDGES[1:],
            lambda rows: log_odds_bin(view.probability[rows]),
        )

    @classmethod
    def by_part(cls, view: View, codes: Array) -> dict[int, "BinSums"]:
        """As `of`, for the rows with each code, such as a period's or a segment's."""
        return {code: cls.of(view.part(rows)) for code, rows in rows_by_code(codes).items()}

    @classmethod
    def empty(cls) -> "BinSums":
        zeros = np.zeros((2, len(LOG_ODDS_EDGES) - 1))
        nothing = Moments(zeros, zeros, zeros)
        return cls(LOG_ODDS_EDGES[:-1], LOG_ODDS_EDGES[1:], nothing, nothing, nothing)

    def __add__(self, other: Self) -> "BinSums":
        groups = self.groups or other.groups
        if self.groups and other.groups:
            groups = self.groups + other.groups
        return BinSums(
            self.lower,
            self.upper,
            self.errors + other.errors,
            self.errors_by_squared_weight + other.errors_by_squared_weight,
            self.log_weights + other.log_weights,
            groups,
        )

    @property
    def rows_by_outcome(self) -> Array:
        """The observed rows, whatever their weights: (2, bins)."""
        return self.log_weights.total

    @property
    def rows(self) -> Array:
        return self.rows_by_outcome.sum(axis=0)

    @property
    def weight_ratio(self) -> float:
        """How much a positive row weighs against a negative row with the same score.

        It compares the outcomes' mean log weights within bins, so it is exact where weights depend
        on the outcome alone. Few positives give a noisy ratio, so a difference d with variance v
        is shrunk to d - 4 v / d, and to nothing within two standard errors.
        """
        logs, rows = self.log_weights, self.rows_by_outcome
        if not rows.sum(axis=1).all():
            return 1.0
        pairs = rows.prod(axis=0) / np.maximum(
            self.rows, 1
        )  # the precision of each bin's difference
        if not pairs.any():  # the scores separate the outcomes
            negative, positive = logs.first.sum(axis=1) / rows.sum(axis=1)
            return float(np.exp(positive - negative))
        means = logs.first / np.maximum(rows, 1)
        negative, positive = means
        difference = np.average(positive - negative, weights=pairs)
        within_cells = max((logs.second - logs.first * means).sum(), 0) / rows.sum()
        variance = within_cells / pairs.sum()
        if difference**2 <= 4 * variance:
            return 1.0
        return float(np.exp(difference - 4 * variance / difference))

    def filled(self) -> "BinSums":
        """Without the bins that hold no row."""
        kept = np.flatnonzero(self.rows)
        return replace(self.merged(kept), upper=self.upper[kept])

    def merged(self, starts: Array) -> "BinSums":
        """Wider bins, each from one of these rising positions up to the next."""

        def merge(sums: Array) -> Array:
            return np.add.reduceat(sums, starts, axis=1)

        groups = self.groups
        if groups is not None:
            old = np.arange(starts[0], len(self.lower))
            new = starts.searchsorted(old, side="right") - 1
            belongs = scipy.sparse.csr_array((np.ones(len(old)), (old, new)))
            groups = replace(groups, residuals=groups.residuals @ belongs)
        last = np.append(starts[1:], len(self.upper)) - 1
        return BinSums(
            self.lower[starts],
            self.upper[last],
            self.errors.map(merge),
            self.errors_by_squared_weight.map(merge),
            self.log_weights.map(merge),
            groups,
        )


def sum_by_bin(view: View, lower: Array, upper: Array, bin_of: Callable[[slice], Array]) -> BinSums:
    """Sum the rows in any bins. `bin_of` gives the bin of each row in a block."""
    bins = len(lower)

    def sum_block(rows: slice) -> Array:
        outcome = view.outcome[rows]
        cell = bin_of(rows) + bins * outcome
        error = np.abs(outcome - view.probability[rows])
        counts = None if view.counts is None else view.counts[rows]
        if view.weights is None:
            errors = _moments(cell, counts, error, bins)
            log_weights = np.zeros(errors.shape)
            log_weights[0] = errors[0]
            return np.array([errors, errors, log_weights])
        weights = view.weights[rows]
        weighted = weights if counts is None else weights * counts
        return np.array(
            [
                _moments(cell, weighted, error, bins),
                _moments(cell, weighted * weights, error, bins),
                _moments(cell, counts, np.log(np.maximum(weights, 1e-300)), bins),
            ]
        )

    moments = [Moments(*sums) for sums in sum_blocks(sum_block, len(view.outcome))]
    errors, errors_by_squared_weight, log_weights = moments
    groups = _sum_by_group(view, bins, bin_of)
    return BinSums(lower, upper, errors, errors_by_squared_weight, log_weights, groups)


def _moments(cell: Array, multiplier: Array | None, value: Array, bins: int) -> Array:
    """The three arrays of `Moments`, stacked."""
    first = value if multiplier is None else multiplier * value
    sums = [np.bincount(cell, terms, 2 * bins) for terms in (multiplier, first, first * value)]
    return np.array(sums, np.float64).reshape(3, 2, bins)


def _sum_by_group(view: View, bins: int, bin_of: Callable[[slice], Array]) -> GroupSums | None:
    if view.groups is None:
        return None
    residuals = view.outcome - view.probability
    for multiplier in (view.counts, view.weights):
        if multiplier is not None:
            residuals = residuals * multiplier
    groups = view.groups.astype(np.intp, copy=False)
    size = int(groups.max(initial=0)) + 1
    each_bin = fill_blocks(np.empty(len(residuals), np.int32), bin_of)
    by_group = scipy.sparse.csr_array((residuals, (groups, each_bin)), shape=(size, bins))
    outcomes = np.bincount(2 * groups + view.outcome, minlength=2 * size).reshape(size, 2)
    return GroupSums(by_group, outcomes)


def rows_by_code(codes: Array) -> dict[int, Array]:
    """The positions of the rows with each code, by rising code."""
    if len(codes) and np.abs(codes).max() < 2**15:
        codes = codes.astype(np.int16)  # which NumPy sorts in linear time
    order = np.argsort(codes, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
    return {int(codes[rows[0]]): rows for rows in parts if len(rows)}
