"""Line up the rows of a labels file with the rows of the scores."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from ..util import Array, CalibrationError
from . import words
from .column import Column, Lines, as_text
from .table import Table, is_unnamed

UNNAMED = "labels file"


def aligned_labels(table: Table, labels: Table, name: str | None) -> tuple[list[Column], list[str]]:
    """The columns that may hold the truth: joined by a shared id, or else row by row."""
    key, rows = _join(table, labels)
    if rows is None and labels.rows != table.rows:
        raise CalibrationError(
            f"There are {table.rows:,} rows of scores but {labels.rows:,} labels. Give both for "
            "the same rows, in the same order."
        )
    name = None if name == UNNAMED else name
    columns = [labels.require(name, "label")] if name else list(labels.columns.values())
    columns = [column for column in columns if column.name != key or len(columns) == 1]
    if len(columns) == 1 and is_unnamed(columns[0].name):
        columns = [replace(columns[0], name=UNNAMED)]
    lines = replace(columns[0].lines, of=" of the labels file")
    if rows is None:
        return [replace(column, lines=lines) for column in columns], []
    numbers = rows + lines.first if lines.numbers is None else lines.numbers[rows]
    lines = Lines(lines.unit, numbers=numbers, of=lines.of)
    note = f'Labels were matched to scores by "{key}", not by their order.'
    return [replace(column.take(rows), lines=lines) for column in columns], [note]


def _join(table: Table, labels: Table) -> tuple[str | None, Array | None]:
    """The id column, and each score's row among the labels if they are in another order."""
    for name, theirs in labels.columns.items():
        ours = table.find(name)
        if ours is None or is_unnamed(name) or ours.holds_vectors or theirs.holds_vectors:
            continue
        ids, known = as_text(ours.data), as_text(theirs.data).combine_chunks()
        if words.is_plain(name) or len(known.unique()) < len(known) or len(labels.columns) == 1:
            continue
        found = pc.index_in(ids, value_set=known)
        if found.null_count:
            row = pc.index(found.is_null(), True).as_py()
            raise CalibrationError(
                f'The labels file lacks "{ours.cell(row)}" ({ours.lines.place(row)}, column '
                f'"{ours.name}"). Give labels for the same rows.'
            )
        rows = np.asarray(found)
        return name, None if np.array_equal(rows, np.arange(labels.rows)) else rows
    return None, None
