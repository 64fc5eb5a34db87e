"""Check every row against a layout, and build the predictions."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..data import (
    MOST_ROWS,
    Predictions,
    Scores,
    checked_rows,
    cleaned_values,
    in_natural_order,
    scales,
)
from ..util import Array, CalibrationError, counted, listed
from . import cells
from .column import Column, Lines, as_text
from .layout import Layout
from .spelling import equivalent_classes, is_against_rest, pair_of, real_classes, same_classes
from .table import Table
from .values import class_indices, read_scores, score_columns, usable_scores

Gaps = dict[str, Array]  # the rows to leave out, by reason


def assemble(table: Table, layout: Layout) -> Predictions:
    origin, gaps = layout.origin, {}
    scores = read_scores(table, layout)
    gaps["no score"] = _unscored(table, layout, scores)
    chosen = table.require(origin.predicted, "predicted") if origin.predicted else None
    classes = layout.classes or _top_label_classes(chosen, layout.label)
    labels = predicted = counts = None
    if layout.label:
        labels = _labels(layout.label, classes, layout, gaps)
    if chosen:
        known = layout.classes or (layout.label.categories.names if layout.label else ())
        predicted = class_indices(
            chosen, equivalent_classes(chosen.categories.names, known), classes
        )
        _refuse_strangers(chosen, predicted, classes, "predicted class")
        gaps["no predicted class"] = np.flatnonzero(predicted < 0)
    if origin.count:
        counts = _counts(table.require(origin.count, "count"), gaps)
    kept, notes = _kept_rows(table, gaps, counts)

    def part(array: Any) -> Any:
        return array if kept is None or array is None else array[kept]

    values, repairs = cleaned_values(part(scores), layout.scale)
    output = Scores(layout.kind, layout.scale, classes, values, part(predicted), origin)
    if chosen and layout.kind == "binary":
        output = output.as_binary(classes)
    sample = checked_rows(len(values), part(labels), counts=part(counts))
    sample = replace(sample, columns=_other_columns(table, layout, kept))
    return Predictions(sample, output, (*table.notes, *layout.notes, *notes, *repairs))


def _unscored(table: Table, layout: Layout, scores: Array) -> Array:
    """The rows whose score is missing. Any other unusable score is an error."""
    rows = np.flatnonzero(~usable_scores(scores, layout))
    if not len(rows):
        return rows
    columns, values = score_columns(table, layout), scores[rows].reshape(len(rows), -1)
    for place, column in enumerate(columns):
        unread = np.isnan(values[:, place] if len(columns) > 1 else values).reshape(len(rows), -1)
        _refuse_words(column, rows[unread.any(axis=1)], layout)
    wrong = rows[~np.isnan(values).any(axis=1)]
    if len(wrong):
        raise _off_scale(columns, int(wrong[0]), np.atleast_1d(scores[wrong[0]]), layout)
    return rows


def _refuse_words(column: Column, rows: Array, layout: Layout) -> None:
    if not len(rows) or isinstance(column.data, np.ndarray):
        return
    text = as_text(column.data.take(rows))
    for cell in text.unique().drop_null().to_pylist():
        parts = cell.replace(",", " ").strip("[]() ").split() if column.holds_vectors else [cell]
        if any(map(cells.is_missing, parts or [""])) or cell.strip() == column.name:
            continue
        row = rows[pc.index(text, cell).as_py()]
        needed = (
            f"{len(layout.classes):,} numbers" if layout.origin.form == "vector" else "a number"
        )
        raise _at(column, row, f"which is not {needed}. Correct it, or empty the cell")


def _at(column: Column, row: int, problem: str) -> CalibrationError:
    where = f'{column.lines.place(row).capitalize()}, column "{column.name}"'
    return CalibrationError(f'{where} has "{column.cell(row)}", {problem}.')


def _off_scale(columns: list[Column], row: int, values: Array, layout: Layout) -> CalibrationError:
    in_range = scales.usable_rows(values, layout.scale)
    if not in_range.all():
        column = columns[int(np.argmin(in_range)) if len(columns) > 1 else 0]
        return _at(
            column,
            row,
            f"which is not on the {layout.scale} scale. Correct it; if the scores are on another "
            "scale, fit with --scale",
        )
    shares = np.exp(values) if layout.scale == "log-probability" else values
    return CalibrationError(
        f"On {columns[0].lines.place(row)}, the probabilities in "
        f"{listed(column.name for column in columns)} sum to {shares.sum():.4g}, not "
        f"{100 if layout.scale == 'percent' else 1}. Give a column for every class; for "
        "independent (multi-label) scores choose one with --scores; for logits set --scale."
    )


def _top_label_classes(predicted: Column | None, label: Column | None) -> tuple[str, ...]:
    """Every class that is predicted or true. "NA" among numbered classes is a missing value."""
    assert predicted is not None
    chosen, truths = predicted.categories.names, label.categories.names if label else ()
    spelled = equivalent_classes(chosen, truths)
    if label and not spelled and len(predicted) > 20:
        raise CalibrationError(
            f'"{predicted.name}" holds {listed(chosen, 3)}, but "{label.name}" holds '
            f"{listed(truths, 3)}. Give predicted and true classes in the same coding, or name "
            "other columns with --predicted and --label."
        )
    names = {spelled.get(name, name) for name in chosen} | set(truths)
    names -= {predicted.name, label.name if label else None} - set(spelled.values())  # headers
    real = real_classes(names)
    are_numbers = all(re.fullmatch("0|-?[1-9][0-9]*", name) for name in real) or pair_of(real)
    return in_natural_order(real if are_numbers else list(names))


def _labels(column: Column, classes: Sequence[str], layout: Layout, gaps: Gaps) -> Array:
    names = column.categories.names
    labels = class_indices(column, same_classes(names, classes), classes)
    if labels.min() >= 0:
        return labels
    gaps["no label"] = np.flatnonzero(labels == -1)
    if is_against_rest(classes) and classes[0] not in names:
        labels[labels == -2] = 0
    draws = [
        code for code, name in enumerate(names) if name in ("0.5", "0,5") and name not in classes
    ]
    if draws and pair_of(classes):
        gaps["the label 0.5, a draw"] = np.flatnonzero(np.isin(column.categories.codes, draws))
        labels[gaps["the label 0.5, a draw"]] = -1
    has_columns = (
        layout.origin.form != "confidence" and len(layout.origin.scores + layout.origin.order) > 1
    )
    _refuse_strangers(column, labels, classes, "label", has_columns)
    return labels


def _refuse_strangers(
    column: Column, indices: Array, classes: Sequence[str], what: str, has_columns: bool = False
) -> None:
    if indices.min() > -2:
        return
    row = int(np.argmin(indices))
    cause, advice = "has no score column", "Correct it, or add scores for that class"
    if not has_columns:
        cause = "is not one of the two classes"
        advice = (
            "Correct it; with more classes, give a score for each, name the predicted class "
            "with --predicted, or set one against the rest with --positive"
        )
    raise CalibrationError(
        f'The {what} "{column.cell(row).strip()}" on {column.lines.place(row)}, column '
        f'"{column.name}", {cause}. The classes are {listed(classes)}. {advice}.'
    )


def _counts(column: Column, gaps: Gaps) -> Array:
    counts = column.counts()
    if counts.ndim > 1:
        raise _at(column, 0, "which is not one count. Name another column with --count")
    whole = (counts >= 0) & (counts < MOST_ROWS) & (counts == np.floor(counts))
    gaps["no count"] = np.flatnonzero(~whole)
    for row in gaps["no count"]:
        if not cells.is_missing(column.cell(row)) and column.cell(row) != column.name:
            raise _at(
                column,
                row,
                "which is not a number of rows. Fractional weights are not supported; to ignore "
                'the column, set --count ""',
            )
    return counts


def _kept_rows(table: Table, gaps: Gaps, counts: Array | None) -> tuple[Array | None, list[str]]:
    """A mask of the rows to keep, or None for all; and a note on the others."""
    if not any(map(len, gaps.values())) and (counts is None or counts.all()):
        return None, []
    kept = np.ones(table.rows, bool)
    kept[_blank_rows(table, gaps["no score"])] = False
    lines: Lines = next(iter(table.columns.values())).lines
    reasons = []
    for reason, rows in gaps.items():
        if len(rows := rows[kept[rows]]):
            reasons.append((len(rows), f"with {reason} ({lines.places(rows)})"))
            kept[rows] = False
    if counts is not None:
        kept &= counts != 0
    why = "; ".join(f"{size:,} {text}" for size, text in reasons)
    if not kept.any():
        raise CalibrationError(
            f"No row is usable: {why or 'all are empty or count 0'}. Check the file, or name the "
            "columns with --label and --scores."
        )
    total = counted(sum(size for size, _ in reasons))
    note = (
        f"{total} left out, {reasons[0][1]}." if len(reasons) == 1 else f"{total} left out: {why}."
    )
    return kept, [note] if reasons else []


def _blank_rows(table: Table, rows: Array) -> Array:
    """Those of the rows that hold nothing at all, which spreadsheets leave behind."""
    if len(table.columns) == 1 or not all(column.is_text for column in table.columns.values()):
        return rows[:0]
    for column in table.columns.values():
        if len(rows):
            trimmed = pc.utf8_trim_whitespace(column.data.take(rows)).fill_null("")
            rows = rows[np.asarray(pc.equal(trimmed, ""))]
    return rows


def _other_columns(table: Table, layout: Layout, kept: Array | None) -> pd.DataFrame | None:
    origin = layout.origin
    used = {*origin.scores, origin.predicted, origin.count, *layout.one_hot}
    others = {
        name: _typed(column, kept)
        for name, column in table.columns.items()
        if name not in used and column is not layout.label
        if not column.holds_vectors and not pa.types.is_nested(column.data.type)
    }
    return pd.DataFrame(others, copy=False) if others else None


def _typed(column: Column, kept: Array | None) -> pd.Series:
    values = column.data if kept is None else column.data.filter(kept)
    if column.is_text:
        return cells.typed(pc.utf8_trim_whitespace(values)).to_pandas()
    is_plain = pa.types.is_primitive(values.type) and not pa.types.is_temporal(values.type)
    return (values if is_plain else as_text(values)).to_pandas()
