"""Line up the rows of two files: by a shared id, or else by position."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from ..util import Array, CalibrationError, Setting
from . import words
from .column import Column
from .hints import Hints, score_names
from .table import Table, is_unnamed

UNNAMED = "labels file"


def aligned_labels(
    table: Table, labels: Table, hints: Hints
) -> tuple[list[Column], str | None, list[str]]:
    """The columns that may hold the truth, in the table's order; the id that joined them; notes."""
    named = [labels.require(n, "label") for n in score_names(hints.label) or () if n != UNNAMED]
    free = [column for column in labels.columns.values() if column not in named]
    ours, theirs = _keys(table, labels, free if len(labels.columns) > 1 else [], hints.join)
    rows = _rows(ours, theirs) if ours and theirs else None
    if rows is None and labels.rows != table.rows:
        raise unmatched(f"There are {table.rows:,} rows of scores but {labels.rows:,} labels.")
    columns = named or [column for column in free if column is not theirs] or free
    if len(columns) == 1 and is_unnamed(columns[0].name):
        columns = [replace(columns[0], name=UNNAMED)]
    lines, key = replace(columns[0].lines, of=" of the labels file"), ours.name if ours else None
    if rows is None:
        return [replace(column, lines=lines) for column in columns], key, []
    lines = replace(lines, numbers=lines.all_numbers(labels.rows)[rows])
    note = f'Labels were matched to scores by "{key}", not by their order.'
    return [replace(_taken(column, rows), lines=lines) for column in columns], key, [note]


def unmatched(cause: str) -> CalibrationError:
    fix = "Give the same rows in the same order, or name an id that the files share with {}."
    return CalibrationError(cause, fix, "join")


def _keys(
    table: Table, labels: Table, free: list[Column], join: str | None
) -> tuple[Column | None, Column | None]:
    """The id column of each file. Its values show it; a shared header ranks it first."""
    if join == "":
        return None, None
    if join and table.find(join) and labels.find(join):
        return table.find(join), labels.find(join)
    given = (table.find(join) or labels.require(join, "join")) if join else None
    pairs = [
        (ours, theirs)
        for theirs in free
        if theirs is given or _may_be_id(theirs)
        for ours in table.columns.values()
        if given in (None, ours, theirs) and (ours is given or _may_be_id(ours))
    ]
    pairs.sort(key=lambda pair: (not _share_header(*pair), words.is_plain(pair[1].name)))
    for ours, theirs in pairs[:20]:
        first, second = comparable(ours.series(), theirs.series())
        found = first.isin(second)
        if _share_header(ours, theirs) and (found.any() or words.says_id(ours.name)):
            if second.is_unique or not words.is_plain(theirs.name) or len(free) == 2:
                return ours, theirs
        elif first.equals(second) or (found.any() and (given or first.dtype.kind == "O")):
            return (ours, theirs) if second.is_unique or given else (None, None)
        elif found.all() and second.is_unique:  # as any two row numberings may
            raise CalibrationError(
                f'"{ours.name}" and "{theirs.name}" of the labels file hold the same numbers, in '
                "another order.",
                "If they are ids, set {}; to match the rows by position, {}.",
                *(Setting("join", ours.name), Setting("join", "")),
            )
    if join:
        raise CalibrationError(f'The other file has no column with the values of "{join}". Add it.')
    return None, None


def _share_header(ours: Column, theirs: Column) -> bool:
    return ours.name.casefold() == theirs.name.casefold() and not is_unnamed(ours.name)


def _may_be_id(column: Column) -> bool:
    ids = column.take(np.arange(min(len(column), 2000))).series()
    if ids is None or (ids.dtype.kind == "f" and (ids % 1 > 0).any()):
        return False
    return bool(ids.nunique() > min(20, max(2, len(ids) / 2)) or words.says_id(column.name))


def comparable(first: pd.Series, second: pd.Series) -> tuple[pd.Index, pd.Index]:
    """Two columns of ids: as numbers if both hold numbers, else as text."""
    if first.dtype.kind in "iuf" and second.dtype.kind in "iuf":
        return pd.Index(first), pd.Index(second)
    return pd.Index(first.astype(str)), pd.Index(second.astype(str))


def _rows(ours: Column, theirs: Column) -> Array | None:
    """Each score's row among the labels, or -1; None if both are in one order."""
    first, second = ours.series(), theirs.series()
    if first is None or second is None:
        raise CalibrationError(f'"{ours.name}" holds no ids.', "Name another with {}.", "join")
    ids, known = comparable(first, second)
    if ids.equals(known):
        return None
    if not known.is_unique:
        row = int(known.duplicated().argmax())
        raise CalibrationError(
            f'The id "{theirs.cell(row)}" is repeated in column "{theirs.name}" of the labels file '
            f"({theirs.lines.place(row)}), so labels cannot be matched to scores.",
            "Keep one row per id, or name another id with {}.",
            "join",
        )
    rows = known.get_indexer(ids)
    if rows.max() < 0:
        first_id = ours.cell(0)
        raise unmatched(f'The labels file lacks "{first_id}" and every other id in "{ours.name}".')
    return np.asarray(rows)


def _taken(column: Column, rows: Array) -> Column:
    """These rows, with an empty cell for -1."""
    if isinstance(column.data, np.ndarray):
        return replace(column, data=np.where(rows[:, None] < 0, np.nan, column.data[rows]))
    return replace(column, data=column.data.take(pa.array(rows, mask=rows < 0)))
