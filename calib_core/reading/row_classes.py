"""Read every row's true and predicted class, or its tags."""

import re
from collections.abc import Sequence

import numpy as np

from ..data import (
    code_type,
    in_natural_order,
)
from ..util import Array, CalibrationError, listed
from . import cells, words
from .column import Column, one_hot_rows
from .gaps import IGNORED, Gaps, bad_cell
from .layout import (
    Layout,
    Truth,
    class_indices,
    listed_tags,
    rows_holding,
)
from .spelling import (
    codes_among,
    equivalent_classes,
    is_against_rest,
    label_classes,
    pair_of,
    real_classes,
    same_classes,
)


def classes_of_rows(
    layout: Layout, gaps: Gaps
) -> tuple[tuple[str, ...], Array | None, Array | None]:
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
    return np.asarray(flags.argmax(axis=1).astype(code_type(len(classes))))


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
        raise bad_cell(column, int(wrong.argmax()), problem, "Correct it, or add scores for it.")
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
