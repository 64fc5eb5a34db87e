"""Which rows fit and which rows test."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal

import numpy as np

from ..data import Drift, Predictions, at_shares_of, recent_rows, take, with_drift_settled
from ..util import Array, CalibrationError, counted, require_whole
from .folds import MIN_GROUPS, assign_parts

MIN_ROWS = 10
SMALL_FILE = 500  # rows; half of fewer is too little to fit or to measure on
SMALL_DRIFTING_FILE = 20_000
FOLDS = 5
MAX_FOLDS = 100


@dataclass(frozen=True, eq=False)
class Part:
    """Positions of rows, None for all; with new counts where a row's copies were divided."""

    rows: Array | None = None
    counts: Array | None = None

    def of(self, data: Predictions) -> Predictions:
        return data if self.rows is None else take(data, self.rows, self.counts)


@dataclass(frozen=True, eq=False)
class Split:
    """It holds positions alone, so several models can be judged on the same rows.

    With folds both parts hold all rows, and `fold` says which fit left out each test row.
    Positions are among the `current_rows`, except in a split by time.
    """

    kind: Literal["held out", "by time", "cross-validation", "test file"]
    settings: dict[str, Any]
    train: Part = Part()
    test: Part = Part()
    fold: Array | None = None
    drift: Drift | None = None

    @property
    def is_random(self) -> bool:
        """Whether the fit rows and the test rows are from one population."""
        return self.kind in ("held out", "cross-validation")

    def test_rows(self, test: Predictions) -> str:
        """The test rows, in words."""
        if self.kind == "by time":
            return f"the {counted(test.rows)} from {self.settings['test_from']} on"
        if self.kind == "test file":
            return counted(test.rows, "test row")
        since = f" from {self.drift.start} on" if self.drift else ""
        if self.kind == "held out":
            return counted(test.rows, "held-out row") + since
        return f"all {counted(test.rows)}{since}"

    def description(self, train: Predictions, test: Predictions) -> str:
        measured = f"Measured on {self.test_rows(test)}"
        if self.kind == "cross-validation":
            return f"{measured} by {self.settings['folds']}-fold cross-validation."
        others = {"by time": "earlier ones", "test file": "of the first file", "held out": "others"}
        return f"{measured}, with each method fitted on the {train.rows:,} {others[self.kind]}."


def current_rows(data: Predictions, drift: Drift | None) -> Predictions:
    """The rows that stand for future ones. Their dates have then had their say."""
    if data.times is None:
        return data
    rows = data
    if drift is not None and len(recent := recent_rows(data, drift)) < data.design.size:
        rows = at_shares_of(take(data, recent), data)
    rows = with_drift_settled(rows, drift)
    return replace(rows, design=replace(rows.design, time_is_stated=False))


def make_split(
    data: Predictions, drift: Drift | None, test_size: float | None, folds: int | None, seed: int
) -> Split:
    """With nothing asked: by time if the user gave times; in folds if rows are scarce; or in half.

    Of a drifting file only the recent rows are split, and those are scarce.
    """
    if data.rows < MIN_ROWS:
        raise CalibrationError(
            f"Comparing methods needs at least {MIN_ROWS} rows, to fit on some and measure on "
            f"others, and there are {data.rows}. Add rows."
        )
    if test_size is not None and not (isinstance(test_size, Real) and 0 < test_size < 1):
        raise CalibrationError(
            f"The test size must be between 0 and 1, like 0.5, not {test_size!r}."
        )
    if data.times is not None and data.design.time_is_stated:
        if folds is not None:
            raise CalibrationError(
                "Random folds would fit on rows later than those that they test.",
                "Leave out {} or {}.",
                "folds",
                "time",
            )
        return replace(_by_time(data, data.times, test_size or 0.5), drift=drift)

    rows = current_rows(data, drift)
    are_scarce = rows.rows < (SMALL_DRIFTING_FILE if drift else SMALL_FILE)
    if folds is None and test_size is None and are_scarce:
        folds = default_folds(rows)
    if folds is None:
        return replace(_held_out(rows, test_size or 0.5, seed), drift=drift)
    return replace(_in_folds(rows, folds, seed), drift=drift)


def default_folds(data: Predictions) -> int:
    few_groups = data.groups is not None and len(np.unique(data.groups)) < FOLDS
    return MIN_GROUPS if few_groups else FOLDS


def _held_out(data: Predictions, test_size: float, seed: int) -> Split:
    copies = assign_parts(data, np.array([1 - test_size, test_size]), seed)
    if not copies.any(axis=1).all():
        raise CalibrationError(
            f"A test share of {test_size:g} leaves one side without rows. Choose one nearer to 0.5."
        )
    train, test = (
        Part(np.flatnonzero(counts), None if data.counts is None else counts[counts > 0])
        for counts in copies
    )
    return Split("held out", {"test_size": float(test_size), "seed": seed}, train, test)


def _in_folds(data: Predictions, folds: int, seed: int) -> Split:
    require_whole("folds", folds, 2, min(data.rows, MAX_FOLDS))
    copies = assign_parts(data, np.full(folds, 1 / folds), seed).T
    rows, fold = np.nonzero(copies)
    test = Part() if data.counts is None else Part(rows, copies[rows, fold])
    return Split("cross-validation", {"folds": folds, "seed": seed}, Part(), test, fold)


def _by_time(data: Predictions, times: Array, test_size: float) -> Split:
    """Cut between two instants, as near to the asked share as that allows."""
    dated = np.where(np.isnat(times), np.nanmin(times), times)  # a row without one counts as early
    instants, index = np.unique(dated, return_inverse=True)
    if len(instants) == 1:
        raise CalibrationError(
            "Every row has the same time, so none is later than another.", "Leave out {}.", "time"
        )
    earlier = np.bincount(index, data.counts).cumsum()[:-1] / data.rows
    first = int(np.abs(1 - earlier - test_size).argmin()) + 1
    start = str(np.datetime_as_string(instants[first], unit="auto"))
    train, test = Part(np.flatnonzero(index < first)), Part(np.flatnonzero(index >= first))
    return Split("by time", {"test_size": float(test_size), "test_from": start}, train, test)
