"""The full account of how to read a table, and the values that it gives for all rows."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from ..data import Kind, Origin, Scale, code_type, in_natural_order, numbered, scales
from ..util import Array, CalibrationError, counted, extremes, fill_blocks, in_parallel, listed
from . import cells
from .column import Column, as_text
from .spelling import same_classes, tags_in
from .table import Table


@dataclass(frozen=True)
class Truth:
    """The columns of true labels, which may come from another file."""

    columns: tuple[Column, ...]
    # Empty for one class per row. Else the class of each 0/1 column or entry, or each listed tag.
    tags: tuple[str, ...] = ()
    is_list: bool = False


@dataclass(frozen=True)
class Layout:
    """Everything needed to turn a table into predictions, with nothing left to guess."""

    origin: Origin
    kind: Kind
    scale: Scale
    classes: tuple[str, ...]  # empty for top-label rows, which may hold any
    truth: Truth | None = None
    aliases: dict[str, str] = field(default_factory=dict)  # labels that number the classes
    notes: tuple[str, ...] = ()


def score_columns(table: Table, layout: Layout) -> list[Column]:
    return [table.require(name, "scores") for name in layout.origin.scores]


def read_scores(table: Table, layout: Layout) -> Array:
    """The scores as given, in class order; NaN where a cell holds none."""
    columns, origin = score_columns(table, layout), layout.origin
    percent_points = layout.scale == "percent"
    if len(columns) > 1 or (layout.kind == "multilabel" and origin.form == "columns"):
        return _side_by_side(columns, percent_points)
    column, scores = columns[0], columns[0].numbers(percent_points)
    width = len(layout.classes) if origin.form in ("vector", "named") else 1
    if np.isnan(scores[:1]).all() and np.isnan(scores).all():
        return np.full((len(scores), width) if width > 1 else len(scores), np.nan)
    if scores[0].size != width:
        raise CalibrationError(
            f'Column "{column.name}" has {scores[0].size:,} per row, not {width:,} scores. Use '
            "predictions of the same model, in the same layout."
        )
    if origin.form == "named":
        spelled = same_classes(origin.order, column.keys)
        if len(set(spelled.values())) != width:
            raise mismatch(origin.order, column.keys)
        return scores[:, _places(column.keys, [spelled[key] for key in origin.order])]
    if origin.form == "vector" and origin.order != layout.classes:
        return scores[:, _places(origin.order, layout.classes)]
    return scores


def mismatch(expected: Sequence[str], found: Sequence[str]) -> CalibrationError:
    return CalibrationError(
        f"The classes do not match: expected {listed(expected)}, but found "
        f"{listed(in_natural_order(found))}. Use predictions of the same model, with the same "
        "class names."
    )


def _places(names: Sequence[str], wanted: Sequence[str]) -> list[int]:
    position = {name: index for index, name in enumerate(names)}
    return [position[name] for name in wanted]


def _side_by_side(columns: list[Column], percent_points: bool) -> Array:
    """Built within a bytes object, which Predictions takes over with no copy."""
    for column in columns:
        if column.width > 1:
            raise CalibrationError(f'Column "{column.name}" holds vectors, not one score per row.')
    is_single = all(getattr(c.data, "type", pa.float32()) == pa.float32() for c in columns)
    dtype = np.dtype(np.float32 if is_single else np.float64)
    shape = len(columns[0]), len(columns)
    store = io.BytesIO()
    store.seek(shape[0] * shape[1] * dtype.itemsize - 1)
    store.write(b"\0")
    with store.getbuffer() as view:
        _fill(np.frombuffer(view, dtype).reshape(shape), columns, percent_points)
    return np.frombuffer(store.getvalue(), dtype).reshape(shape)


def _fill(out: Array, columns: list[Column], percent_points: bool) -> None:
    def fill(part: slice) -> None:
        out[:, part] = np.array([column.numbers(percent_points) for column in columns[part]]).T

    in_parallel(fill, [slice(start, start + 16) for start in range(0, len(columns), 16)])


def usable_scores(scores: Array, layout: Layout) -> Array:
    is_independent = layout.kind == "multilabel"
    if scores.ndim == 1 and scales.usable_rows(np.array(extremes(scores)), layout.scale).all():
        return np.ones(len(scores), bool)

    def check(rows: slice) -> Array:
        with np.errstate(all="ignore"):
            return scales.usable_rows(scores[rows], layout.scale, is_independent)

    return fill_blocks(np.empty(len(scores), bool), check, scores[0].size)


def clipped(scores: Array, layout: Layout) -> tuple[Array, list[str]]:
    """Within the range of their scale, with a note if any was outside."""
    ends = {"probability": (0, 1), "percent": (0, 100), "log-probability": (-np.inf, 0)}
    low, high = ends.get(layout.scale, (-np.inf, np.inf))
    outside = np.count_nonzero((scores < low) | (scores > high))
    note = f"{counted(outside, 'score')} outside {low} to {high}: clipped."
    return (scores.clip(low, high), [note]) if outside else (scores, [])


def as_numbers(names: Sequence[str]) -> Array:
    """The names that are numbers, also as single precision holds them."""
    numbers = cells.to_numbers(pa.chunked_array([names], pa.string())) if names else np.empty(0)
    return np.concatenate([numbers, numbers.clip(-1e38, 1e38).astype(np.float32)])


def rows_holding(scores: Array, names: Sequence[str]) -> Array:
    """A mask of the rows with a score that equals one of these."""
    return np.asarray(np.isin(scores, as_numbers(names)).reshape(len(scores), -1).any(axis=1))


def listed_tags(column: Column, tags: Sequence[str]) -> Array:
    """A 0 or 1 per tag from lists of their names or numbers; -2 throughout for an unknown tag."""
    position = {name: i for names in (numbered(len(tags)), tags) for i, name in enumerate(names)}
    encoded = as_text(column.data).fill_null("").dictionary_encode().combine_chunks()
    flags = np.zeros((len(encoded.dictionary), len(tags)), np.int8)
    for row, cell in zip(flags, encoded.dictionary.to_pylist(), strict=True):
        found = [position.get(tag, -1) for tag in tags_in(cell, position)]
        row[found if -1 not in found else slice(None)] = 1 if -1 not in found else -2
    return flags[np.asarray(encoded.indices)]


def class_indices(column: Column, spelled: dict[str, str], classes: Sequence[str]) -> Array:
    """Each row's index in `classes`; -1 where the cell is empty, -2 where it is no class."""
    position = {name: index for index, name in enumerate(classes)}
    lookup = [
        position.get(spelled.get(name, name), -1 if _is_no_label(name, column) else -2)
        for name in column.categories.names
    ]
    dtype = code_type(len(classes))
    return np.array([*lookup, -1], dtype)[column.categories.codes]


def _is_no_label(name: str, column: Column) -> bool:
    return cells.is_missing(name) or name == column.name
