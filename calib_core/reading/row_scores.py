"""Read every row's scores, and say what is wrong with those that cannot be used."""

import numpy as np
import pyarrow.compute as pc

from ..data import (
    scales,
)
from ..util import Array, CalibrationError, Setting, listed
from . import cells
from .column import Column, as_text
from .gaps import IGNORED, Gaps, bad_cell
from .hints import Hints
from .layout import (
    Layout,
    clipped,
    read_scores,
    rows_holding,
    score_columns,
    usable_scores,
)
from .questions import MAX_CHOICES


def checked_scores(layout: Layout, hints: Hints, gaps: Gaps) -> tuple[Array, list[str]]:
    """Rows with a missing or ignored score are left out. Any other unusable score is an error."""
    scores, columns = read_scores(gaps.table, layout), score_columns(gaps.table, layout)
    if gaps.ignore:
        # Leaving out the label 0 must not leave out the score 0.
        label = layout.truth.columns[0] if layout.truth else None
        is_label = {"0", "1"} & set(label.categories.names if label else ())
        gaps.leave_out(IGNORED, rows_holding(scores, [v for v in gaps.ignore if v not in is_label]))
    scores, notes = clipped(scores, layout) if hints.clip else (scores, [])
    usable = usable_scores(scores, layout)
    if usable.all() or not (unusable := gaps.left(~usable)).any():
        return scores, notes
    rows = np.flatnonzero(unusable)
    unread = np.asarray(np.isnan(scores[rows]).reshape(len(rows), len(columns), -1).any(axis=2))
    for column, mask in zip(columns, unread.T, strict=True):
        _refuse_words(column, rows[mask], layout, gaps)
    if len(wrong := rows[~unread.any(axis=1)]):
        raise _off_scale(columns, wrong, scores[wrong].reshape(len(wrong), -1), layout, gaps)
    gaps.leave_out_blank(unusable)
    gaps.leave_out("no score", unusable)
    return scores, notes


def _refuse_words(column: Column, rows: Array, layout: Layout, gaps: Gaps) -> None:
    if not len(rows) or isinstance(column.data, np.ndarray):
        return
    text = as_text(column.data.take(rows))
    for cell in text.unique().drop_null().to_pylist():
        parts = cell.replace(",", " ").strip("[]() ").split() if column.holds_vectors else [cell]
        if any(map(cells.is_missing, parts or [""])) or cell.strip() in (column.name, *gaps.ignore):
            continue
        needed = f"{len(layout.classes):,} numbers" if column.holds_vectors else "a number"
        if cells.is_ambiguous(cell):
            needed = "clear: its comma could mark thousands or decimals (write 1869 or 1.869)"
        row, fix = rows[pc.index(text, cell).as_py()], "Correct it, or leave such rows out with {}."
        raise bad_cell(column, row, f"which is not {needed}", fix, gaps.ignoring([cell.strip()]))


def _off_scale(
    columns: list[Column], rows: Array, values: Array, layout: Layout, gaps: Gaps
) -> CalibrationError:
    """`values` are the scores of the unusable `rows`."""
    scale, row = layout.scale, int(rows[0])
    outside = ~scales.usable_rows(values.ravel(), scale).reshape(values.shape)
    if not outside[0].any():
        total = (np.exp(values[0]) if scale == "log-probability" else values[0]).sum()
        return CalibrationError(
            f"On {columns[0].lines.place(row)}, the probabilities in "
            f"{listed(column.name for column in columns)} sum to {total:.4g}, not "
            f"{100 if scale == 'percent' else 1}.",
            "Give a column for every class. For independent scores of tags set {}; for logits "
            "set the {}; for one column per model use {}.",
            *(Setting("multilabel", True), "scale", "models"),
        )
    column = columns[int(np.argmax(outside[0])) if len(columns) > 1 else 0]
    problem, found = f"which is not on the {scale} scale", np.unique(values[outside])
    is_near = np.abs(found / (100 if scale == "percent" else 1) - 0.5).max() < 1
    if (len(found) == 1 and len(rows) > 1) or (len(rows) <= MAX_CHOICES and not is_near):
        firsts = np.unique(values[outside & (outside.cumsum(axis=1) == 1)])  # one per row
        codes = [np.format_float_positional(code, trim="-") for code in firsts]
        fix = 'Correct it, or if it means "no score", leave such rows out with {}.'
        return bad_cell(column, row, problem, fix, gaps.ignoring(codes))
    if is_near and scale != "log-probability":
        fix = "If the scores only overshoot their range, set {}."
        return bad_cell(column, row, problem, fix, Setting("clip", True))
    fix = "Correct it, set another {}, or leave such rows out with {}."
    return bad_cell(column, row, problem, fix, "scale", "ignore")
