"""Which rows fit and which rows test."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from ..data import Predictions, column_of, labels_of, matched, take, values_of
from ..util import Array, CalibrationError, Note, counted, require_whole
from .folds import deal, ids_repeat, likely_id_column

FEWEST_ROWS = 10
ROUGH_ROWS = 100
MOST_FOLDS = 100
REFITTED = (
    "with cross-validation the calibrator is refitted on all rows, which leaves none that it has "
    "not seen; use a split or a test file"
)


@dataclass(frozen=True, eq=False)
class Plan:
    """`train` fits the calibrator that is kept, and `test` is what every figure is measured on.

    With folds both hold all rows, and `fold` says which fit left out each row of `test`.
    """

    train: Predictions
    test: Predictions
    settings: dict[str, Any]
    fold: Array | None = None
    notes: tuple[str, ...] = ()
    data_notes: tuple[str, ...] = ()  # those of all the rows, before any split

    @property
    def description(self) -> str:
        if self.fold is not None:
            return (
                f"Measured on all {counted(self.test.rows)} by {self.settings['folds']}-fold "
                "cross-validation; the calibrator to download is then refitted on all of them."
            )
        source = "of the test file" if self.settings["split"] == "test file" else "held out"
        return (
            f"Fitted on {counted(self.train.rows)}, measured on {self.test.rows:,} others {source}."
        )


def make_plan(
    data: Predictions,
    *,
    test: Predictions | None = None,
    test_size: float = 0.5,
    folds: int | None = None,
    seed: int = 0,
    group: str | None = None,
) -> Plan:
    labels_of(data)
    require_whole("The seed", seed, 0, 2**63)
    if test is not None and folds is not None:
        raise CalibrationError("Give either a test set or folds, not both.")
    if test is not None:
        plan = _with_test_set(data, test, group)
    elif data.rows < FEWEST_ROWS:
        raise CalibrationError(
            f"Comparing methods needs at least {FEWEST_ROWS} rows, to fit on some and measure on "
            f"others, and there are {data.rows}. Add rows."
        )
    elif folds is not None:
        plan = _with_folds(data, folds, seed, group)
    else:
        plan = _with_split(data, test_size, seed, group)
    plan = replace(plan, data_notes=data.notes)
    if plan.test.rows < ROUGH_ROWS:
        note = f"Measured on only {counted(plan.test.rows)}: other rows may rank methods otherwise."
        plan = replace(plan, notes=(*plan.notes, note))
    if group is None:
        if (column := likely_id_column(data)) is None:
            return plan
        note = (
            f'Values of "{column}" repeat. If it is an id, its rows are not independent: name it '
            "as the id column (group), or the results look surer than they are."
        )
        return replace(plan, notes=(*plan.notes, note))
    plan = replace(plan, settings={**plan.settings, "group": group})
    if not ids_repeat(plan.test, group):
        return plan
    reason = f'ids in "{group}" repeat, so the rows are not independent; keep one row an id'
    note = (
        f'Ids in "{group}" repeat. The ranking of methods allows for that; noise floors and the '
        "intervals in diagrams do not, and may be too small."
    )
    return replace(plan, test=_doubting(plan.test, reason), notes=(*plan.notes, note))


def _with_test_set(data: Predictions, test: Predictions, group: str | None) -> Plan:
    labels_of(test)
    test = matched(test, data.kind, data.classes, data.scale)
    overlap = None
    if data.rows == test.rows and all(
        np.array_equal(part(data), part(test)) for part in (labels_of, values_of)
    ):
        overlap = "the test set is the same as the fit set; give other rows"
    elif group and column_of(test, group).dropna().isin(column_of(data, group)).any():
        overlap = f'some ids in "{group}" are in both the fit set and the test set; separate them'
    if overlap is None:
        return Plan(data, test, {"split": "test file"})
    note = f"The results are too favourable: {overlap}."
    return Plan(data, _doubting(test, overlap), {"split": "test file"}, notes=(note,))


def _with_split(data: Predictions, test_size: float, seed: int, group: str | None) -> Plan:
    if not (isinstance(test_size, Real) and 0 < test_size < 1):
        raise CalibrationError(f"test_size must be between 0 and 1, like 0.5, not {test_size!r}.")
    copies = deal(data, np.array([1 - test_size, test_size]), seed, group)
    if not copies.any(axis=1).all():
        raise CalibrationError(
            f"A test share of {test_size:g} leaves one side without rows. Choose one nearer to 0.5."
        )
    train, test = (_rows(data, part, np.flatnonzero(part)) for part in copies)
    return Plan(train, test, {"split": "held out", "test_size": float(test_size), "seed": seed})


def _with_folds(data: Predictions, folds: int, seed: int, group: str | None) -> Plan:
    require_whole("folds", folds, 2, min(data.rows, MOST_FOLDS))
    copies = deal(data, np.full(folds, 1 / folds), seed, group).T
    rows, fold = np.nonzero(copies)
    test = data if data.counts is None else take(data, rows, copies[rows, fold])
    settings = {"split": "cross-validation", "folds": folds, "seed": seed}
    return Plan(data, _doubting(test, REFITTED), settings, fold)


def _doubting(data: Predictions, doubt: str) -> Predictions:
    return replace(data, sample=data.sample.doubting(Note(doubt)))


def _rows(data: Predictions, copies: Array, rows: Array) -> Predictions:
    return take(data, rows, None if data.counts is None else copies[rows])
