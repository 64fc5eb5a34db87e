"""Read every row as a layout directs, check it, and build the predictions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ..data import (
    MOST_ROWS,
    DateError,
    Predictions,
    Scores,
    as_times,
    checked_rows,
    cleaned_values,
    group_codes,
    in_natural_order,
    scales,
)
from ..util import Array, CalibrationError, Setting, counted, listed
from . import cells, words
from .column import Column, as_text, one_hot_rows
from .hints import Hints
from .layout import (
    Layout,
    Truth,
    class_indices,
    clipped,
    listed_tags,
    read_scores,
    rows_holding,
    score_columns,
    usable_scores,
)
from .questions import MOST_CHOICES
from .spelling import (
    codes_among,
    equivalent_classes,
    is_against_rest,
    label_classes,
    pair_of,
    real_classes,
    same_classes,
)
from .table import Table

IGNORED = "an ignored value"


def _bad_cell(
    column: Column, row: int, problem: str, fix: str, *settings: Setting | str
) -> CalibrationError:
    where = f'{column.lines.place(row).capitalize()}, column "{column.name}"'
    return CalibrationError(f'{where} has "{column.cell(row)}", {problem}.', fix, *settings)


@dataclass
class Gaps:
    table: Table
    ignore: tuple[str, ...]
    reasons: dict[str, Array] = field(default_factory=dict)  # the rows of each
    kept: Array | None = None  # a mask; None while no row is left out

    def leave_out(self, reason: str, mask: Array) -> None:
        """A row is reported under the first reason that it meets; with no reason, not at all."""
        if len(rows := np.flatnonzero(self.left(mask))):
            self.kept = np.ones(len(mask), bool) if self.kept is None else self.kept
            self.kept[rows] = False
            self.reasons[reason] = np.union1d(self.reasons.get(reason, rows), rows)

    def left(self, mask: Array) -> Array:
        return mask if self.kept is None else mask & self.kept

    def part(self, array: Array) -> Array:
        return array if self.kept is None else array[self.kept]

    def row(self, kept_row: int) -> int:
        """The place in the table of one of the kept rows."""
        return kept_row if self.kept is None else int(np.flatnonzero(self.kept)[kept_row])

    def ignoring(self, values: Sequence[str]) -> Setting:
        """The setting that leaves out these values too."""
        found = tuple(dict.fromkeys([*self.ignore, *values]))
        return Setting("ignore", found[0] if len(found) == 1 else found)

    def leave_out_blank(self, mask: Array) -> None:
        """Those of these rows that hold nothing at all, which spreadsheets leave behind."""
        columns, rows = self.table.columns.values(), np.flatnonzero(mask)
        if len(columns) > 1 and all(column.is_text for column in columns):
            for column in columns:
                trimmed = pc.utf8_trim_whitespace(column.data.take(rows)).fill_null("")
                rows = rows[np.asarray(pc.equal(trimmed, ""), bool)]
            self.leave_out("", np.isin(np.arange(len(mask)), rows))

    def notes(self) -> list[str]:
        lines = next(iter(self.table.columns.values())).lines
        found = [
            (len(rows), f"with {why} ({lines.places(rows)})")
            for why, rows in self.reasons.items()
            if why
        ]
        why = "; ".join(f"{size:,} {text}" for size, text in found)
        if self.kept is not None and not self.kept.any():
            raise CalibrationError(
                f"No row is usable: {why or 'all are empty or count 0'}.",
                "Check the file, or name the columns with {} and {}.",
                *("label", "scores"),
            )
        total = counted(sum(size for size, _ in found))
        if len(found) == 1:
            return [f"{total} left out, {found[0][1]}."]
        return [f"{total} left out: {why}."] if found else []


def assemble(table: Table, layout: Layout, hints: Hints) -> tuple[Predictions, Array | None]:
    """The predictions, and a mask of the table's rows in them; None if it is all rows."""
    origin, gaps = layout.origin, Gaps(table, hints.ignore or ())
    scores, clips = _checked_scores(layout, hints, gaps)
    classes, labels, predicted = _classes(layout, gaps)
    counts = _counts(table.columns[origin.count], gaps) if origin.count else None
    weights = _weights(table.columns[origin.weight], gaps) if origin.weight else None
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


def _classes(layout: Layout, gaps: Gaps) -> tuple[tuple[str, ...], Array | None, Array | None]:
    """The classes, and each row's true and predicted one."""
    truth, classes, predicted = layout.truth, layout.classes, None
    label = truth.columns[0] if truth else None
    chosen = gaps.table.find(layout.origin.predicted)
    if chosen:
        classes = classes or _top_label_classes(chosen, label, gaps)
    elif layout.kind == "top-label":
        classes, predicted = _right_or_wrong(layout, label), np.ones(gaps.table.rows, np.int8)
    labels = _checked_labels(truth, classes, layout, gaps) if truth else None
    if chosen:
        known = layout.classes or (label.categories.names if label else ())
        aliases = equivalent_classes(chosen.categories.names, known)
        predicted = _checked_classes(chosen, aliases, classes, gaps, "predicted class")
    return classes, labels, predicted


def _right_or_wrong(layout: Layout, label: Column | None) -> tuple[str, ...]:
    """A summary of top-label rows says only whether each prediction was right."""
    if label is None:
        return "0", "1"
    if words.role(label.name) == "correct" and (pair := pair_of(label.categories.names)):
        return pair
    raise CalibrationError(
        "The fit used a predicted class with its confidence, but the file has only "
        f'"{layout.origin.scores[0]}".',
        "Add a column of predicted classes, or name it with {}.",
        "predicted",
    )


def _one_per_row(column: Column, values: Any, setting: str) -> Any:
    if values is None or values.ndim > 1:
        raise _bad_cell(
            column, 0, "which is not one value", "Name another column with {}.", setting
        )
    return values


def _counts(column: Column, gaps: Gaps) -> Array:
    counts = _one_per_row(column, column.counts(), "count")
    broken = ~((counts >= 0) & (counts < MOST_ROWS) & (counts == np.floor(counts)))
    for row in np.flatnonzero(gaps.left(broken)).tolist():
        if not cells.is_missing(column.cell(row)) and column.cell(row) != column.name:
            fix = "Correct it, name sampling weights with {}, or count every row once with {}."
            problem = "which is not a number of rows"
            raise _bad_cell(column, row, problem, fix, "weight", Setting("count", ""))
    gaps.leave_out("no count", broken)
    gaps.leave_out("", counts == 0)
    return np.asarray(counts)


def _weights(column: Column, gaps: Gaps) -> Array:
    weights, declined = _one_per_row(column, column.numbers(), "weight"), Setting("weight", "")
    if (wrong := gaps.left(~(np.isfinite(weights) & (weights >= 0)))).any():
        fix = "Give every row a weight of 0 or more, or read the file without weights: {}."
        raise _bad_cell(column, int(wrong.argmax()), "which is not a weight", fix, declined)
    if len(kept := gaps.part(weights)) and not kept.any():
        fix = "Give positive weights, or read the file without weights: {}."
        raise _bad_cell(column, gaps.row(0), "and every other weight is 0 too", fix, declined)
    gaps.leave_out("the weight 0", weights == 0)
    return np.asarray(weights)


def _groups(column: Column, gaps: Gaps) -> Array:
    ids = _one_per_row(column, column.series(gaps.kept), "group")
    try:
        return group_codes(ids)
    except CalibrationError:
        problem = "as has every other row, and one group shows nothing about others"
        fix = "Name the id of each patient or user, or read the file without groups: {}."
        raise _bad_cell(column, gaps.row(0), problem, fix, Setting("group", "")) from None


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


def _checked_scores(layout: Layout, hints: Hints, gaps: Gaps) -> tuple[Array, list[str]]:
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
        raise _bad_cell(column, row, f"which is not {needed}", fix, gaps.ignoring([cell.strip()]))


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
    if (len(found) == 1 and len(rows) > 1) or (len(rows) <= MOST_CHOICES and not is_near):
        firsts = np.unique(values[outside & (outside.cumsum(axis=1) == 1)])  # one per row
        codes = [np.format_float_positional(code, trim="-") for code in firsts]
        fix = 'Correct it, or if it means "no score", leave such rows out with {}.'
        return _bad_cell(column, row, problem, fix, gaps.ignoring(codes))
    if is_near and scale != "log-probability":
        fix = "If the scores only overshoot their range, set {}."
        return _bad_cell(column, row, problem, fix, Setting("clip", True))
    fix = "Correct it, set another {}, or leave such rows out with {}."
    return _bad_cell(column, row, problem, fix, "scale", "ignore")


def _checked_labels(truth: Truth, classes: Sequence[str], layout: Layout, gaps: Gaps) -> Array:
    """Each row's index in `classes`; for multi-label data, a boolean per tag."""
    if not truth.tags:
        has_columns = len(layout.origin.order or layout.origin.scores) > 1
        return _checked_classes(
            truth.columns[0], layout.aliases, classes, gaps, "label", has_columns
        )
    flags = _flags(truth, gaps)[:, [truth.tags.index(name) for name in classes]]
    if layout.kind == "multilabel":
        return np.ascontiguousarray(flags == 1)
    gaps.leave_out("no single label", ~one_hot_rows(flags))
    return np.asarray(flags.argmax(axis=1).astype(np.min_scalar_type(-len(classes))))


def _flags(truth: Truth, gaps: Gaps) -> Array:
    """A 0 or 1 for each row and tag."""
    if len(truth.columns) > 1:
        found = []
        for column in truth.columns:
            names = label_classes(column.categories.names, column.name)
            pair = pair_of([name for name in names if name not in gaps.ignore]) or ("0", "1")
            found.append(_checked_classes(column, {}, pair, gaps, "label"))
        return np.column_stack(found)
    column = truth.columns[0]
    flags = listed_tags(column, truth.tags) if truth.is_list else column.numbers()
    gaps.leave_out("no label", np.isnan(flags.sum(axis=1)))
    if not truth.is_list:
        gaps.leave_out(IGNORED, rows_holding(flags, gaps.ignore))
    if (wrong := gaps.left(((flags != 0) & (flags != 1)).any(axis=1))).any():
        problem = f"which does not fit the tags {listed(truth.tags)}"
        raise _bad_cell(column, int(wrong.argmax()), problem, "Correct it, or add scores for it.")
    return flags


def _checked_classes(
    column: Column,
    aliases: dict[str, str],
    classes: Sequence[str],
    gaps: Gaps,
    what: str,
    has_columns: bool = False,
) -> Array:
    names, codes = column.categories.names, column.categories.codes

    def holding(wanted: Sequence[str]) -> Array:
        return np.isin(codes, [code for code, name in enumerate(names) if name in wanted])

    indices = class_indices(column, aliases or same_classes(names, classes), classes)
    if ignored := [name for name in map(cells.class_text, gaps.ignore) if name in names]:
        gaps.leave_out(IGNORED, holding(ignored))
    if indices.min() >= 0:
        return indices
    gaps.leave_out(f"no {what}", indices == -1)
    if is_against_rest(classes) and classes[0] not in names:
        indices[(indices == -2) & ~holding(codes_among(names))] = 0
    if pair_of(classes):
        gaps.leave_out("the label 0.5, a draw", holding(("0.5", "0,5")))
    if (strays := gaps.left(indices == -2)).any():
        raise _stray(column, int(strays.argmax()), classes, gaps, what, has_columns)
    return indices


def _stray(
    column: Column, row: int, classes: Sequence[str], gaps: Gaps, what: str, has_columns: bool
) -> CalibrationError:
    found = column.categories
    name = found.names[found.codes[row]]
    lead = f'The {what} "{name[:60]}" on {column.lines.place(row)}, column "{column.name}",'
    cause = "has no score column" if has_columns else "is not one of the two classes"
    if name in codes_among(found.names):
        fix = 'If it means "no label", leave such rows out with {}.'
        return CalibrationError(f"{lead} is not a class.", fix, gaps.ignoring([name]))
    fix = "Correct it, leave such rows out with {}, or give a score for each class."
    if not has_columns:
        fix += " With more classes, name the predicted one with {}, or pick one with {}."
    settings = ("ignore",) if has_columns else ("ignore", "predicted", "positive")
    return CalibrationError(f"{lead} {cause}. The classes are {listed(classes)}.", fix, *settings)


def _top_label_classes(predicted: Column, label: Column | None, gaps: Gaps) -> tuple[str, ...]:
    """Every class that is predicted or true. "NA" among numbered classes is a missing value."""
    chosen, truths = predicted.categories.names, label.categories.names if label else ()
    spelled = equivalent_classes(chosen, truths)
    if label and not spelled and len(predicted) > 20:
        raise CalibrationError(
            f'"{predicted.name}" holds {listed(chosen, 3)}, but "{label.name}" holds '
            f"{listed(truths, 3)}.",
            "Give predicted and true classes in the same coding, or name other columns with {} "
            "and {}.",
            *("predicted", "label"),
        )
    names = {spelled.get(name, name) for name in chosen} | set(truths)
    headers = {predicted.name, label.name if label else ""}
    names -= {*headers, *codes_among(truths)} - set(spelled.values()) | set(gaps.ignore)
    real = real_classes(names)
    are_numbers = all(re.fullmatch("0|-?[1-9][0-9]*", name) for name in real) or pair_of(real)
    return in_natural_order(real if are_numbers else list(names))
