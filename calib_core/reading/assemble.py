"""Build the predictions from every row, with its count, weight, group and time."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..data import (
    MAX_ROWS,
    DateError,
    Predictions,
    Scores,
    as_times,
    checked_rows,
    cleaned_values,
    group_codes,
)
from ..util import Array, CalibrationError, Setting
from . import cells
from .column import Column
from .gaps import Gaps, bad_cell
from .hints import Hints
from .layout import (
    Layout,
)
from .row_classes import classes_of_rows
from .row_scores import checked_scores
from .table import Table


def assemble(table: Table, layout: Layout, hints: Hints) -> tuple[Predictions, Array | None]:
    """The predictions, and a mask of the table's rows in them; None if it is all rows."""
    origin, gaps = layout.origin, Gaps(table, hints.ignore or ())
    scores, clips = checked_scores(layout, hints, gaps)
    classes, labels, predicted = classes_of_rows(layout, gaps)
    counts = _counts(table.columns[origin.count], gaps) if origin.count else None
    weights = _weights(table.columns[origin.weight], gaps) if origin.weight else None
    if weights is not None and hints.weight == f"1/{origin.weight}":
        weights = 1 / np.where(weights > 0, weights, 1)
    notes = gaps.notes()

    def part(array: Array | None) -> Any:
        return None if array is None else gaps.part(array)

    values, repairs = cleaned_values(part(scores), layout.scale, layout.kind == "multilabel")
    output = Scores(layout.kind, layout.scale, classes, values, part(predicted), origin)
    if origin.predicted and layout.kind == "binary":
        output = output.as_binary(classes)
    columns = _other_columns(table, layout, gaps.kept)
    sample = replace(
        checked_rows(len(values), part(labels), counts=part(counts), weights=part(weights)),
        groups=_groups(table.columns[origin.group], gaps) if origin.group else None,
        times=_times(table.columns[origin.time], hints, gaps) if origin.time else None,
        columns=columns,
    )
    notes = [*table.notes, *layout.notes, *notes, *clips, *repairs]
    return Predictions(sample, output, tuple(notes)), gaps.kept


def _one_per_row(column: Column, values: Any, setting: str) -> Any:
    if values is None or values.ndim > 1:
        raise bad_cell(column, 0, "which is not one value", "Name another column with {}.", setting)
    return values


def _counts(column: Column, gaps: Gaps) -> Array:
    counts = _one_per_row(column, column.counts(), "count")
    broken = ~((counts >= 0) & (counts < MAX_ROWS) & (counts == np.floor(counts)))
    for row in np.flatnonzero(gaps.left(broken)).tolist():
        if not cells.is_missing(column.cell(row)) and column.cell(row) != column.name:
            fix = "Correct it, name sampling weights with {}, or count every row once with {}."
            problem = "which is not a number of rows"
            raise bad_cell(column, row, problem, fix, "weight", Setting("count", ""))
    gaps.leave_out("no count", broken)
    gaps.leave_out("", counts == 0)
    return np.asarray(counts)


def _weights(column: Column, gaps: Gaps) -> Array:
    weights, declined = _one_per_row(column, column.numbers(), "weight"), Setting("weight", "")
    if (wrong := gaps.left(~(np.isfinite(weights) & (weights >= 0)))).any():
        fix = "Give every row a weight of 0 or more, or read the file without weights: {}."
        raise bad_cell(column, int(wrong.argmax()), "which is not a weight", fix, declined)
    if len(kept := gaps.part(weights)) and not kept.any():
        fix = "Give positive weights, or read the file without weights: {}."
        raise bad_cell(column, gaps.row(0), "and every other weight is 0 too", fix, declined)
    gaps.leave_out("the weight 0", weights == 0)
    return np.asarray(weights)


def _groups(column: Column, gaps: Gaps) -> Array:
    ids = _one_per_row(column, column.series(gaps.kept), "group")
    try:
        return group_codes(ids)
    except CalibrationError:
        problem = "as has every other row, and one group shows nothing about others"
        fix = "Name the id of each patient or user, or read the file without groups: {}."
        raise bad_cell(column, gaps.row(0), problem, fix, Setting("group", "")) from None


def _times(column: Column, hints: Hints, gaps: Gaps) -> Array:
    try:
        return as_times(_one_per_row(column, column.series(gaps.kept), "time"), hints.day_first)
    except DateError as error:
        where = f'{column.lines.place(gaps.row(error.row)).capitalize()}, column "{column.name}"'
        fix = "To read the file without times, set {}."
        raise CalibrationError(f"{where} {error.problem}", fix, Setting("time", "")) from None


def _other_columns(table: Table, layout: Layout, kept: Array | None) -> pd.DataFrame | None:
    origin, labels = layout.origin, set(layout.truth.columns if layout.truth else ())
    used = {*origin.scores, origin.predicted, origin.count, origin.weight}
    others = {
        name: series
        for name, column in table.columns.items()
        if name not in used and column not in labels
        if (series := column.series(kept)) is not None
    }
    return pd.DataFrame(others, copy=False) if others else None
