"""The rows apart from their scores: the truth, and how they were sampled."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..util import Array, CalibrationError, Note
from .coverage import LabelGap
from .scales import as_numbers
from .times import as_times

MAX_ROWS = 2**53  # beyond this, counts lose whole rows as floats
NEGLIGIBLE_SHARE = 1e-6
MIN_RELATIVE_WEIGHT = 1e-20
PER_ROW = ("labels", "counts", "weights", "groups", "times", "above_gaps", "known_cells")


@dataclass(frozen=True)
class Drift:
    """The same score means something else in later rows."""

    since: np.datetime64  # where the recent rows start
    shift: float  # in log-odds: their outcomes against those of all rows with the same scores
    is_about_answers: bool  # the outcome is a right answer, rather than a positive row

    @property
    def start(self) -> str:
        return str(np.datetime_as_string(self.since, unit="auto"))

    @property
    def sentence(self) -> str:
        if abs(self.shift) < 0.05:
            return "The scores drift: they mean something else in recent rows than in early ones."
        outcome = "right" if self.is_about_answers else "positive"
        often = "more often" if self.shift > 0 else "less often"
        return f"The scores drift: at the same score, recent rows are {outcome} {often}."


@dataclass(frozen=True, eq=False)
class SamplingDesign:
    """The labels of some rows, and which claims those rows can support. Models can share one.

    A count says that a row stands for so many observed rows. A weight says that one observed row
    stands for more of the population. Only counts add to the sample size.
    """

    size: int
    labels: Array | None = None  # an index into the classes; for tags, a boolean per tag
    counts: Array | None = None
    weights: Array | None = None
    groups: Array | None = None  # rows with one number are not independent
    times: Array | None = None  # NaT where a row has no date
    columns: pd.DataFrame | None = None
    known_cells: Array | None = None  # for tags: False where a label is ignored

    gaps: tuple[LabelGap, ...] = ()  # the file's score ranges that have no labels, lowest first
    above_gaps: Array | None = None  # whether each row scores above all of them
    drift: Drift | None = None
    is_drift_settled: bool = False  # `drift` is that of the whole file, and needs no new test
    doubts: tuple[Note, ...] = ()  # why these rows can prove nothing

    missing_score_share: float = 0.0  # of the file's rows, left out for having no score
    fixed_shares: bool = False  # the weights set the classes' shares, so those are not sampled
    weighted_by_score: bool = False  # the weights were estimated from uneven labels
    declined_weights: bool = False  # the user has said that the rows need none
    time_is_stated: bool = True  # the user gave the times, rather than the file

    def __post_init__(self) -> None:
        for name in PER_ROW:
            if (array := getattr(self, name)) is not None:
                array.flags.writeable = False

    @cached_property
    def observed(self) -> int:
        return self.size if self.counts is None else int(self.counts.sum())

    @cached_property
    def row_weights(self) -> Array | None:
        return row_weights_of(self.counts, self.weights)

    def take(self, rows: Array) -> "SamplingDesign":
        arrays = {name: getattr(self, name) for name in PER_ROW}
        taken = {name: array[rows] for name, array in arrays.items() if array is not None}
        columns = None if self.columns is None else self.columns.take(rows)
        return replace(self, size=len(rows), columns=columns, **taken)

    def doubting(self, doubt: Note) -> "SamplingDesign":
        return replace(self, doubts=(*self.doubts, doubt))

    def require_full_coverage(self, claim: str) -> None:
        """Refuse a claim, such as "A recall", that depends on scores without labels."""
        if self.gaps:
            raise CalibrationError(
                f"{claim} cannot be known from this file, as {self.gaps_in_words} have no labels.",
                "Label a random sample of those rows, or ask for a {} above them.",
                "precision",
            )

    @property
    def gaps_in_words(self) -> str:
        """Such as "the 17,500 rows with scores below 0.71"."""
        rows = sum(gap.rows for gap in self.gaps)
        return f"the {rows:,} rows with " + " or ".join(gap.words for gap in self.gaps[:3])


def row_weights_of(counts: Array | None, weights: Array | None) -> Array | None:
    """Each row's part in a mean or a fit: count times weight, scaled to the observed rows."""
    if weights is None or not len(weights):
        return counts
    weights = weights / weights.max()  # so that the sum cannot overflow
    weights = weights / np.average(weights, weights=counts)
    return weights if counts is None else weights * counts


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
        counts=None if counts is None else _checked_counts(counts),
        weights=None if weights is None else checked_weights(weights),
        groups=None if groups is None else group_codes(groups),
        times=None if times is None else as_times(times),
    )


def _checked_counts(counts: Any) -> Array:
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


def checked_weights(weights: Any) -> Array:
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
    relative = numbers / numbers.max()
    if relative.sum() < 1 + NEGLIGIBLE_SHARE and np.count_nonzero(numbers) > 1:
        raise CalibrationError(
            f"One row has the weight {numbers.max():g}, over a million times that of all the "
            "others together, so they would count for nothing. Correct that weight."
        )
    # Variances take the weights' squares and more, which must neither overflow nor vanish.
    if not MIN_RELATIVE_WEIGHT < numbers.max() < 1 / MIN_RELATIVE_WEIGHT:
        numbers = relative
    return np.where(numbers > 0, np.maximum(numbers, numbers.max() * MIN_RELATIVE_WEIGHT), 0)


def group_codes(ids: Any) -> Array:
    """Number the groups. Space around an id is ignored, and a row without one is its own group."""
    codes, distinct = pd.factorize(pd.Series(ids))
    if pd.api.types.is_string_dtype(distinct):
        trimmed = pd.Series(distinct).str.strip().str.strip("\xa0")
        merged = pd.factorize(trimmed.mask(trimmed == ""))[0]
        codes = np.append(merged, -1)[codes]
    is_missing = codes < 0
    if is_missing.all():
        raise CalibrationError(
            "No row has a group. Give each patient's or user's id, or no groups."
        )
    codes[is_missing] = codes.max() + 1 + np.arange(np.count_nonzero(is_missing))
    if not codes.any():
        raise CalibrationError(
            "Every row, from row 1 on, is in one group, and one group shows nothing about others. "
            "Give the id of each patient or user, or no groups."
        )
    return codes
