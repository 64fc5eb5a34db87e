"""The rows apart from their scores: the truth, and how they were sampled."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..util import Array, CalibrationError, Note
from .scales import as_numbers
from .times import as_times

MAX_ROWS = 2**53  # beyond this, counts lose whole rows as floats
ARRAYS = ("labels", "counts", "weights", "groups", "times")


@dataclass(frozen=True, eq=False)
class SamplingDesign:
    """Several models can share one of these.

    A count says that a row stands for so many observed rows. A weight says that one observed row
    stands for more of the population. Only counts add to the sample size.
    """

    size: int
    labels: Array | None = None  # an index into the classes; for tags, a boolean per tag
    counts: Array | None = None
    weights: Array | None = None
    groups: Array | None = None  # rows with one number are not independent
    times: Array | None = None
    columns: pd.DataFrame | None = None
    doubts: tuple[Note, ...] = ()  # why no threshold can be guaranteed on these rows
    fixed_shares: bool = False  # the weights set the classes' shares, so those are not sampled
    declined_weights: bool = False  # the user has said that the rows need none

    def __post_init__(self) -> None:
        for name in ARRAYS:
            if (array := getattr(self, name)) is not None:
                array.flags.writeable = False

    @cached_property
    def observed(self) -> int:
        return self.size if self.counts is None else int(self.counts.sum())

    @cached_property
    def row_weights(self) -> Array | None:
        return row_weights_of(self.counts, self.weights)

    def take(self, rows: Array) -> "SamplingDesign":
        arrays = {name: a[rows] for name in ARRAYS if (a := getattr(self, name)) is not None}
        columns = None if self.columns is None else self.columns.take(rows)
        return replace(self, size=len(rows), columns=columns, **arrays)

    def doubting(self, doubt: Note) -> "SamplingDesign":
        return replace(self, doubts=(*self.doubts, doubt))

    def settled(self, setting: str) -> "SamplingDesign":
        """Without the doubts that this setting answers."""
        kept = (d for d in self.doubts if all(each.name != setting for each in d.settings))
        return replace(self, doubts=tuple(kept))


def row_weights_of(counts: Array | None, weights: Array | None) -> Array | None:
    """Each row's part in a mean or a fit. It sums to the observed rows, at any scale of weights."""
    if weights is None or not len(weights):
        return counts
    weights = weights / weights.max()
    return weights / np.average(weights, weights=counts) * (1 if counts is None else counts)


def checked_rows(
    size: int,
    labels: Array | None,
    *,
    counts: Any = None,
    weights: Any = None,
    groups: Any = None,
    times: Any = None,
) -> SamplingDesign:
    """Validate what a user gives. `labels` are already indices."""
    given = {"counts": counts, "weights": weights, "groups": groups, "times": times}
    for what, values in given.items():
        if values is not None and np.shape(values) != (size,):
            raise CalibrationError(
                f"There are {size:,} rows of scores but {np.size(values):,} {what}. "
                f"Give one {what[:-1]} per row."
            )
    return SamplingDesign(
        size,
        labels,
        None if counts is None else _counts(counts),
        None if weights is None else _weights(weights),
        None if groups is None else group_codes(groups),
        None if times is None else as_times(times),
    )


def _counts(counts: Any) -> Array:
    numbers = as_numbers(counts, "counts").astype(np.float64, copy=False)
    whole = (numbers >= 0) & (numbers < MAX_ROWS) & (numbers == np.floor(numbers))
    if not whole.all():
        row = np.argmin(whole)
        raise CalibrationError(
            f"Row {row + 1:,} has the count {numbers[row]:g}. A count is a number of rows: a whole "
            "number, 0 or more. Give sampling weights as weights."
        )
    if not 0 < numbers.sum() < MAX_ROWS:
        raise CalibrationError(f"The counts sum to {numbers.sum():g}. Check the count column.")
    return numbers.astype(np.int64)


def _weights(weights: Any) -> Array:
    numbers = as_numbers(weights, "weights").astype(np.float64)
    usable = np.isfinite(numbers) & (numbers >= 0)
    if not usable.all():
        row = np.argmin(usable)
        found = "no weight" if np.isnan(numbers[row]) else f"the weight {numbers[row]:g}"
        raise CalibrationError(
            f"Row {row + 1:,} has {found}. A weight is a number, 0 or more: correct or remove it."
        )
    if not numbers.any():
        raise CalibrationError("Every weight is 0, from row 1 on. Give positive weights, or none.")
    return numbers


def group_codes(ids: Any) -> Array:
    """Number the groups. A row without an id is a group of its own."""
    codes = pd.factorize(pd.Series(ids))[0]
    missing = codes < 0
    codes[missing] = codes.max() + 1 + np.arange(np.count_nonzero(missing))
    if not codes.any():
        raise CalibrationError(
            "Every row, from row 1 on, is in one group, and one group shows nothing about others. "
            "Give the id of each patient or user, or no groups."
        )
    return codes
