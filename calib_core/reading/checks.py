"""Check every score and label, and say how to get past those that cannot be used."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from ..data import in_natural_order, scales
from ..util import Array, CalibrationError, Setting, listed
from . import cells
from .column import Column, as_text, one_hot_rows
from .gaps import Gaps, bad_cell
from .hints import Hints
from .layout import Layout, Truth
from .spelling import (
    codes_among,
    equivalent_classes,
    is_against_rest,
    pair_of,
    real_classes,
    same_classes,
)
from .values import (
    class_indices,
    clipped,
    listed_tags,
    read_scores,
    rows_holding,
    score_columns,
    usable_scores,
)

IGNORED = "an ignored value"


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
    if len(found) == 1 and (len(rows) > 1 or not is_near):
        code = np.format_float_positional(found[0], trim="-")
        fix = 'Correct it, or if it means "no score", leave such rows out with {}.'
        return bad_cell(column, row, problem, fix, gaps.ignoring([code]))
    if is_near and scale != "log-probability":
        fix = "If the scores only overshoot their range, set {}."
        return bad_cell(column, row, problem, fix, Setting("clip", True))
    fix = "Correct it, set another {}, or leave such rows out with {}."
    return bad_cell(column, row, problem, fix, "scale", "ignore")


def checked_labels(truth: Truth, classes: Sequence[str], layout: Layout, gaps: Gaps) -> Array:
    """Each row's index in `classes`; for multi-label data, a boolean per tag."""
    if not truth.tags:
        has_columns = len(layout.origin.order or layout.origin.scores) > 1
        return checked_classes(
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
            names = column.categories.names
            others = {"0.5", column.name, *codes_among(names), *gaps.ignore}
            pair = pair_of([n for n in real_classes(names) if n not in others]) or ("0", "1")
            found.append(checked_classes(column, {}, pair, gaps, "label"))
        return np.column_stack(found)
    column = truth.columns[0]
    flags = listed_tags(column, truth.tags) if truth.is_list else column.numbers()
    gaps.leave_out("no label", np.isnan(flags.sum(axis=1)))
    if not truth.is_list:
        gaps.leave_out(IGNORED, rows_holding(flags, gaps.ignore))
    if (wrong := gaps.left(((flags != 0) & (flags != 1)).any(axis=1))).any():
        problem = f"which does not fit the tags {listed(truth.tags)}"
        raise bad_cell(column, int(wrong.argmax()), problem, "Correct it, or add scores for it.")
    return flags


def checked_classes(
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


def top_label_classes(predicted: Column, label: Column | None, gaps: Gaps) -> tuple[str, ...]:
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
