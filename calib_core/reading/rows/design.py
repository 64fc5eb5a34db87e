"""The columns that say how rows were sampled: counts, weights, groups and times."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...data import MAX_ROWS, DateError, Predictions, as_times, group_codes
from ...util import Array, CalibrationError, Setting, counted
from ..column import Column
from ..table import Table
from .left_out import UNREPORTED, LeftOut, bad_cell, place_of


def read_counts(column: Column, left_out: LeftOut) -> Array:
    """How many rows each row stands for. Rows with no count, or with 0, are left out."""
    counts = _one_per_row(column, column.counts(), "count")
    is_valid = (counts >= 0) & (counts < MAX_ROWS) & (counts == np.floor(counts))
    for row in np.flatnonzero(~is_valid & left_out.kept).tolist():
        if not column.means_nothing(column.cell(row)):
            fix = "Correct it, name sampling weights with {}, or count every row once with {}."
            problem = "which is not a number of rows"
            raise bad_cell(column, row, problem, fix, "weight", Setting("count", ""))
    left_out.add("no count", ~is_valid)
    left_out.add(UNREPORTED, counts == 0)
    counts = np.where(left_out.kept, counts, 0)
    if counts.sum() >= MAX_ROWS:
        raise CalibrationError(f"The counts sum to {counts.sum():g}. Check the count column.")
    return counts.astype(np.int64)


def read_weights(table: Table, name: str, needed: Array, left_out: LeftOut) -> Array:
    """Each row's weight, which the rows in the mask `needed` must have; NaN for others without."""
    column, declined = table.weight_column(name), Setting("weight", "")
    weights = _one_per_row(column, column.numbers(), "weight").astype(np.float64)
    if table.find(name) is None:  # the column holds sampling rates
        with np.errstate(divide="ignore"):
            weights = 1 / weights
    is_valid = np.isfinite(weights) & (weights >= 0)
    if (row := left_out.first_kept(needed & ~is_valid)) is not None:
        fix = "Give every row a weight of 0 or more, or read the file without weights: {}."
        raise bad_cell(column, row, "which is not a weight", fix, declined)
    first = left_out.first_kept(needed)
    if first is not None and left_out.first_kept(needed & (weights > 0)) is None:
        fix = "Give positive weights, or read the file without weights: {}."
        raise bad_cell(column, first, "and every other weight is 0 too", fix, declined)
    left_out.add("the weight 0", needed & (weights == 0))
    return np.where(is_valid & (weights > 0), weights, np.nan)


def read_times(column: Column, kept: Array, day_first: bool | None) -> Array:
    """The times of the rows in the mask `kept`; NaT where a cell is blank."""
    cells = _one_per_row(column, column.series(kept), "time")
    if cells.isna().all():
        return np.full(len(cells), np.datetime64("NaT", "us"))
    try:
        return as_times(cells, day_first, blanks=True)
    except DateError as error:
        row = int(np.flatnonzero(kept)[error.row])
        fix = "To read the file without times, set {}."
        cause = f"{place_of(column, row)} {error.problem}"
        raise CalibrationError(cause, fix, Setting("time", "")) from None


def with_groups(data: Predictions, column: Column, kept: Array) -> Predictions:
    """Group the rows of `data`, which are those in the mask `kept`, by a column of ids."""
    ids = _one_per_row(column, column.series(kept), "group")
    fix = "Name the id of each patient or user, or read the file without groups: {}."
    blanks = int(ids.isna().sum())
    if blanks == len(ids):
        cause = f'The group column "{column.name}" is empty.'
        raise CalibrationError(cause, fix, Setting("group", ""))
    if not blanks and ids.nunique() == 1:
        problem = "as has every other row, and one group shows nothing about others"
        raise bad_cell(column, int(kept.argmax()), problem, fix, Setting("group", ""))
    notes = []
    if blanks:
        lines = column.lines.places(np.flatnonzero(kept)[ids.isna().to_numpy()])
        notes.append(
            f'{counted(blanks)} with no id in "{column.name}" ({lines}). '
            "Each is a group of its own."
        )
    design = replace(data.design, groups=group_codes(ids))
    return Predictions(design, data.model_output, (*data.repairs, *notes))


def _one_per_row(column: Column, values: Any, setting: str) -> Any:
    if values is None or values.ndim > 1:
        raise bad_cell(column, 0, "which is not one value", "Name another column with {}.", setting)
    return values
