"""Line up the rows of two files: by a shared id, or else by position."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from ..data import named_like_id
from ..util import Array, CalibrationError, Setting
from . import words
from .column import Column
from .hints import Hints, score_names
from .table import Table, is_unnamed, loose_name

UNNAMED = "labels file"
PROBED_ROWS = 2000
MAX_PAIRS = 20  # of columns that are compared in full

Ids = Mapping[str, pd.Series]  # a file's columns that may be ids


class Join(NamedTuple):
    """The id column of each file, and where the rows of the first stand in the second."""

    ours: str
    theirs: str
    rows: Array | None  # -1 where the second lacks an id; None if both are in one order


def find_join(ours: Ids, theirs: Ids, join: str | None, other_file: str) -> Join | None:
    """Match two files by an id that both hold. None means that they share no id.

    Values show which columns are one id, and a shared header ranks them first. `join` names the id
    in either file, or is "" to decline. `other_file` is what messages call the second file.
    """
    if join == "":
        return None
    pairs = list(product(ours, theirs))
    if join:
        pairs = [pair for pair in pairs if loose_name(join) in map(loose_name, pair)]

    def merit(pair: tuple[str, str]) -> tuple[bool, ...]:
        return _share_header(*pair), named_like_id(pair[1]), not words.is_plain(pair[1])

    for our_name, their_name in sorted(pairs, key=merit, reverse=True)[:MAX_PAIRS]:
        our_ids, their_ids = _comparable(ours[our_name], theirs[their_name])
        if not _are_one_id(our_ids, their_ids, is_named=bool(join), other_file=other_file):
            continue
        if our_ids.equals(their_ids):
            return Join(our_name, their_name, None)
        return Join(our_name, their_name, _positions(our_ids, their_ids, other_file))
    if join:
        cause = f'The files do not both have a column with the values of "{join}".'
        raise CalibrationError(cause, "Add it, or name another id with {}.", "join")
    return None


def could_join_on(values: pd.Series, join: str | None) -> bool:
    """Whether a column is worth trying as a join key: it has many values, and no fractions."""
    if join and loose_name(join) == loose_name(str(values.name)):
        return True
    values = values.iloc[:PROBED_ROWS]
    if values.dtype.kind == "f" and (values % 1 > 0).any():
        return False
    has_many = values.nunique() > min(20, max(2, len(values) / 2))
    return has_many or named_like_id(values.name)


def unmatched(cause: str) -> CalibrationError:
    fix = "Give the same rows in the same order, or name an id that the files share with {}."
    return CalibrationError(cause, fix, "join")


def _are_one_id(ours: pd.Index, theirs: pd.Index, is_named: bool, other_file: str) -> bool:
    """Whether two columns, one from each file, are the same id. `is_named`: the user named one.

    A shared header is enough if the user or the header itself says that it is an id. In any other
    case, some values must match. Under different headers, numbers are the hard case: two row
    numberings match by accident, so in different orders they are asked about.
    """
    shares_header = _share_header(ours.name, theirs.name)
    if shares_header and (is_named or named_like_id(ours.name)):
        return True
    is_found = ours.isin(theirs)
    if is_named or not is_found.any():
        return bool(is_found.any())
    if shares_header:
        return theirs.nunique() > len(theirs) / 2  # ages match too, but repeat far more

    are_numbers_in_another_order = ours.dtype.kind in "iuf" and not ours.equals(theirs)
    if are_numbers_in_another_order and is_found.all() and ours.is_unique and theirs.is_unique:
        raise CalibrationError(
            f'"{ours.name}" and "{theirs.name}" of {other_file} hold the same numbers, in another '
            "order.",
            "If they are ids, set {}; to match the rows by position, {}.",
            Setting("join", ours.name),
            Setting("join", ""),
        )
    return theirs.is_unique and not are_numbers_in_another_order


def _share_header(ours: str, theirs: str) -> bool:
    return loose_name(ours) == loose_name(theirs) and not is_unnamed(ours)


def _comparable(first: pd.Series, second: pd.Series) -> tuple[pd.Index, pd.Index]:
    """Two columns of ids: as numbers if both hold numbers, else as text."""
    if first.dtype.kind in "iuf" and second.dtype.kind in "iuf":
        return pd.Index(first), pd.Index(second)
    return pd.Index(first.astype(str)), pd.Index(second.astype(str))


def _positions(ours: pd.Index, theirs: pd.Index, other_file: str) -> Array:
    if not theirs.is_unique:
        repeated = str(theirs[theirs.duplicated()][0])[:60]
        raise CalibrationError(
            f'The id "{repeated}" is repeated in column "{theirs.name}" of {other_file}, so its '
            "rows cannot be matched.",
            "Keep one row per id, or name another id with {}.",
            "join",
        )
    rows = np.asarray(theirs.get_indexer(ours))
    if rows.max() < 0:
        first = str(ours[0])[:60]
        raise unmatched(f'Neither "{first}" nor any other id in "{ours.name}" is in {other_file}.')
    return rows


@dataclass(frozen=True)
class AlignedLabels:
    """The columns of a labels file that may hold the truth, in the order of the scores."""

    columns: tuple[Column, ...] = ()
    key: str | None = None  # the id that matched the rows, as the file of scores names it
    notes: tuple[str, ...] = ()


def align_labels(table: Table, labels: Table, hints: Hints) -> AlignedLabels:
    label_names = [name for name in score_names(hints.label) or () if name != UNNAMED]
    named = [labels.require(name, "label") for name in label_names]
    others = [column for column in labels.columns.values() if column not in named]

    their_ids = _id_columns(others, hints.join) if len(labels.columns) > 1 else {}
    our_ids = _id_columns(list(table.columns.values()), hints.join) if their_ids else {}
    join = find_join(our_ids, their_ids, hints.join, "the labels file")
    rows = join.rows if join else None
    if rows is None and labels.rows != table.rows:
        raise unmatched(f"There are {table.rows:,} rows of scores but {labels.rows:,} labels.")

    columns = named or [column for column in others if not join or column.name != join.theirs]
    if len(columns) == 1 and is_unnamed(columns[0].name):
        columns = [replace(columns[0], name=UNNAMED)]
    lines = replace(columns[0].lines, of=" of the labels file")
    columns = [replace(column, lines=lines) for column in columns]
    if join is None or rows is None:
        return AlignedLabels(tuple(columns), join.ours if join else None)
    note = f'Labels were matched to scores by "{join.ours}", not by their order.'
    return AlignedLabels(tuple(_reordered(column, rows) for column in columns), join.ours, (note,))


def _id_columns(columns: list[Column], join: str | None) -> Ids:
    """Only columns that start like ids are converted whole."""
    ids = {}
    for column in columns:
        head = column.take(np.arange(min(len(column), PROBED_ROWS))).series()
        if head is not None and could_join_on(head, join):
            ids[column.name] = column.series()
    return ids


def _reordered(column: Column, rows: Array) -> Column:
    """These rows, with an empty cell for -1."""
    lines = replace(column.lines, numbers=column.lines.all_numbers(len(column))[rows])
    if isinstance(column.data, np.ndarray):
        cells = np.where(rows[:, None] < 0, np.nan, column.data[rows])
    else:
        cells = column.data.take(pa.array(rows, mask=rows < 0))
    return replace(column, data=cells, lines=lines)
