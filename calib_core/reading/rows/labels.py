"""Every row's true class, or its tags."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...data import code_type, in_natural_order, numbered
from ...util import Array, CalibrationError, counted, listed
from .. import cells
from ..column import Column, as_text, one_hot_rows
from ..layout import Layout, Truth
from ..spelling import codes_among, is_against_rest, label_classes, pair_of, same_classes, tags_in
from .left_out import IGNORED, LeftOut, also_ignoring, bad_cell

BLANK, STRAY = -1, -2  # in place of a class index
ANOTHER_CLASS = "(another class)"
MANY_BLANKS = 20


class Labels(NamedTuple):
    """The truth for all of a table's rows."""

    classes: tuple[str, ...]
    values: Array  # (rows,) indices into `classes`, or (rows, tags) booleans
    is_missing: Array  # for these rows, `values` mean nothing
    known_cells: Array | None = None  # for tags, where single cells are missing
    notes: tuple[str, ...] = ()


def class_labels(
    truth: Truth, layout: Layout, classes: tuple[str, ...], ignore: Sequence[str], left_out: LeftOut
) -> Labels:
    """For one class per cell. Draws and ignored classes are added to `left_out`."""
    (column,) = truth.columns
    found = column.categories
    aliases = same_classes(found.names, classes) | truth.aliases
    if layout.kind == "top-label":
        classes = with_unseen_classes(classes, column, aliases, ignore)
    indices = class_indices(column, aliases, classes)

    codes = codes_among(found.names)
    for name in set(map(cells.class_text, ignore)) & set(found.names):
        if name in codes:  # such a row is one that nobody labelled, and tells how labels were given
            indices[found.holding([name])] = BLANK
        else:
            left_out.add(IGNORED, found.holding([name]))
    if indices.min() == STRAY:
        if is_against_rest(classes) and classes[0] not in found.names:
            indices[(indices == STRAY) & ~found.holding(codes)] = 0
        if pair_of(classes):
            left_out.add("the label 0.5, a draw", found.holding(("0.5", "0,5")))
        if (row := left_out.first_kept(indices == STRAY)) is not None:
            has_columns = len(layout.origin.order or layout.origin.scores) > 1
            raise stray_class(column, row, classes, ignore, "label", has_columns)
    return Labels(classes, indices, indices < 0)


def correctness_labels(
    truth: Truth,
    classes: tuple[str, ...],
    predicted: Array | None,
    ignore: Sequence[str],
    left_out: LeftOut,
) -> Labels:
    """For top-label rows that only say whether the predicted class is right."""
    is_right = _flags(truth.columns[0], ignore, left_out)
    if predicted is None:
        return Labels(classes, is_right, is_right == BLANK)
    values: Array = np.where(is_right == 1, predicted, len(classes)).astype(
        code_type(len(classes) + 1)
    )
    return Labels((*classes, ANOTHER_CLASS), values, is_right == BLANK)


def answer_labels(gold: Column, answer: Column, classes: tuple[str, ...]) -> Labels:
    """1 where the answer equals the gold answer in any letter case. No answer is a wrong one."""
    golds, answers = gold.categories, answer.categories
    code_of = {name.casefold(): code for code, name in enumerate(golds.names)}
    expected = golds.per_row([code_of[name.casefold()] for name in golds.names], BLANK)
    given = answers.per_row([code_of.get(name.casefold(), STRAY) for name in answers.names], STRAY)
    return Labels(classes, (given == expected).astype(np.int8), expected == BLANK)


def tag_labels(truth: Truth, layout: Layout, ignore: Sequence[str], left_out: LeftOut) -> Labels:
    """For a 0 or 1 per class. Of multi-label data, a missing cell leaves out only that cell."""
    place_of = {tag: place for place, tag in enumerate(truth.tags)}
    flags = _flag_matrix(truth, ignore, left_out)[:, [place_of[name] for name in layout.classes]]
    is_known = flags != BLANK
    if layout.kind != "multilabel":
        left_out.add("no single label", (flags == 1).sum(axis=1) > 1)
        indices = flags.argmax(axis=1).astype(code_type(len(layout.classes)))
        return Labels(layout.classes, indices, ~one_hot_rows(flags))

    values, is_missing = np.ascontiguousarray(flags == 1), ~is_known.any(axis=1)
    lone_cells = np.count_nonzero(~is_known[left_out.kept & ~is_missing])
    if not lone_cells:
        return Labels(layout.classes, values, is_missing)
    note = f"{counted(lone_cells, 'cell')} with no label left out. Their rows count for other tags."
    return Labels(layout.classes, values, is_missing, is_known, (note,))


def _flag_matrix(truth: Truth, ignore: Sequence[str], left_out: LeftOut) -> Array:
    """(rows, tags): 0, 1 or BLANK."""
    if len(truth.columns) > 1:
        flags = np.column_stack([_flags(column, ignore, left_out) for column in truth.columns])
        _refuse_blanks_for_no(truth.columns, flags, ignore)
        return flags
    (column,) = truth.columns
    if truth.is_list:
        flags, is_blank = listed_tags(column, truth.tags), np.zeros((len(column), 1), bool)
    else:
        flags = column.numbers()
        if flags.ndim == 1:  # every cell is empty
            flags = np.full((len(column), len(truth.tags)), np.nan)
        is_blank = np.isnan(flags) | np.isin(flags, cells.numbers_among(ignore))
    is_stray = (flags != 0) & (flags != 1) & ~is_blank
    if (row := left_out.first_kept(is_stray.any(axis=1))) is not None:
        problem = f"which does not fit the tags {listed(truth.tags)}"
        raise bad_cell(column, row, problem, "Correct it, or add scores for it.")
    return np.where(is_blank | is_stray, BLANK, flags).astype(np.int8)


def _flags(column: Column, ignore: Sequence[str], left_out: LeftOut) -> Array:
    """A column of no and yes, as 0, 1 or BLANK."""
    found, ignored = column.categories, [cells.class_text(value) for value in ignore]
    names = [name for name in label_classes(found.names, column.name) if name not in ignored]
    pair = pair_of(names) or ("0", "1")
    flags = class_indices(column, same_classes(found.names, pair), pair)
    if ignored:
        flags[found.holding(ignored)] = BLANK
    if flags.min() == STRAY:
        left_out.add("the label 0.5, a draw", found.holding(("0.5", "0,5")))
        if (row := left_out.first_kept(flags == STRAY)) is not None:
            raise stray_class(column, row, pair, ignore, "label", has_columns=False)
    return flags


def _refuse_blanks_for_no(columns: Sequence[Column], flags: Array, ignore: Sequence[str]) -> None:
    """Where only the true tags are marked, leaving out blanks would leave nothing but positives."""
    if ignore or (flags == 0).any():
        return
    is_blank = flags == BLANK
    if np.count_nonzero(is_blank[~is_blank.all(axis=1)]) >= MANY_BLANKS:
        raise CalibrationError(
            f"{listed(column.name for column in columns)} mark the true tags, but no false one. "
            "Write 0 in each empty cell that means no."
        )


def listed_tags(column: Column, tags: Sequence[str]) -> Array:
    """(rows, tags): 0 or 1 from lists of names or numbers; STRAY throughout for an unknown tag."""
    position = {name: index for index, name in enumerate(numbered(len(tags)))}
    position |= {name.casefold(): index for index, name in enumerate(tags)}
    exact_position = {name: index for index, name in enumerate(tags)}
    encoded = as_text(column.data).fill_null("").dictionary_encode().combine_chunks()
    flags = np.zeros((len(encoded.dictionary), len(tags)), np.int8)
    for row, cell in zip(flags, encoded.dictionary.to_pylist(), strict=True):
        found = [
            exact_position.get(tag, position.get(tag.casefold(), STRAY))
            for tag in tags_in(cell, position)
        ]
        if STRAY in found:
            row[:] = STRAY
        else:
            row[found] = 1
    return flags[np.asarray(encoded.indices)]


def class_indices(column: Column, aliases: Mapping[str, str], classes: Sequence[str]) -> Array:
    """Each row's index in `classes`; BLANK where the cell is empty, STRAY where it is no class."""
    position = {name: index for index, name in enumerate(classes)}
    found = column.categories
    indices = [
        position.get(aliases.get(name, name), BLANK if column.means_nothing(name) else STRAY)
        for name in found.names
    ]
    return found.per_row(indices, BLANK, code_type(len(classes)))


def with_unseen_classes(
    classes: tuple[str, ...], column: Column, aliases: Mapping[str, str], ignore: Sequence[str]
) -> tuple[str, ...]:
    """Top-label rows may hold any class, so those of a column are added to the known ones."""
    names = column.categories.names
    no_news = {*classes, *aliases, *ignore, *codes_among(list({*classes, *names}))}
    unseen = [name for name in names if name not in no_news and not column.means_nothing(name)]
    return (*classes, *in_natural_order(unseen))


def stray_class(
    column: Column,
    row: int,
    classes: Sequence[str],
    ignore: Sequence[str],
    what: str,
    has_columns: bool,
) -> CalibrationError:
    """The error for a cell that is none of the classes. `has_columns`: a score for each class."""
    found = column.categories
    name = found.names[found.codes[row]]
    lead = f'The {what} "{name[:60]}" on {column.lines.place(row)}, column "{column.name}",'
    if name in codes_among(list({*classes, *found.names})):
        fix = 'If it means "no label", leave it out with {}.'
        return CalibrationError(f"{lead} is not a class.", fix, also_ignoring(ignore, [name]))
    known = f"The classes are {listed(classes)}."
    fix = "Correct it, leave such rows out with {}, or give a score for each class."
    if has_columns:
        return CalibrationError(f"{lead} has no score column. {known}", fix, "ignore")
    fix += " With more classes, name the predicted one with {}, or pick one with {}."
    cause = f"{lead} is not one of the two classes. {known}"
    return CalibrationError(cause, fix, "ignore", "predicted", "positive")
