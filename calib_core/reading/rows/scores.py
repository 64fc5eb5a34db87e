"""Every row's score. A bad cell makes its row unusable here, and is no error."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...data import Scores, code_type, level_positions, normalized, scales, summarise_tokens
from ...util import Array, CalibrationError, counted, extremes, fill_blocks, in_parallel
from .. import cells
from ..column import Column
from ..hints import Hints
from ..layout import Layout
from ..questions import class_mismatch
from ..spelling import equivalent_classes, same_classes
from ..table import Table
from .labels import class_indices, with_unseen_classes

COLUMNS_PER_TASK = 16
_RANGES = {"probability": (0, 1), "percent": (0, 100), "log-probability": (-np.inf, 0)}


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """The scores of a table.

    For top-label rows, `model_output.classes` are the layout's and then any others, and
    `model_output.predicted` is -1 where the class is blank.
    """

    usable: Array  # a mask over the table's rows
    model_output: Scores  # of the usable rows
    repairs: tuple[str, ...]
    unknown_words: tuple[str, ...]
    # These cover all of the table's rows, and explain why some are unusable.
    given: Array  # NaN where a cell holds no score
    on_scale: Array
    ignored: Array | None


def scored_rows(table: Table, layout: Layout, hints: Hints) -> ScoredRows:
    """Read, clip, normalise and clean the scores, and read the predicted classes."""
    given = read_scores(table, layout)
    repairs: list[str] = []
    ignored = _ignored_rows(table, layout, given, hints.ignore) if hints.ignore else None
    if hints.clip:
        given, repairs = _clipped(given, layout)
    scores = normalized(given, layout.scale) if layout.origin.normalize else given
    on_scale = _on_scale(scores, layout)
    usable = on_scale if ignored is None else on_scale & ~ignored

    classes, predicted = _predicted_classes(table, layout, hints.ignore or ())
    is_binary_confidence = predicted is not None and layout.kind == "binary"
    if predicted is not None and is_binary_confidence:
        usable = usable & (predicted >= 0)
    if not usable.all():
        scores = scores[usable]
        predicted = None if predicted is None else predicted[usable]

    values, cleanings = scales.clean(scores, layout.scale, layout.kind == "multilabel")
    values = np.ascontiguousarray(values, np.float64 if values.ndim == 1 else None)
    model_output = Scores(
        layout.kind,
        layout.scale,
        classes,
        values,
        predicted,
        layout.origin,
        positive_is_guessed=layout.positive_is_guessed,
        assumed_classes=layout.assumed_classes,
    )
    if is_binary_confidence:
        model_output = model_output.as_binary(classes)
    unknown = unknown_words(table, layout, hints.ignore or ())
    return ScoredRows(
        usable, model_output, (*repairs, *cleanings), unknown, given, on_scale, ignored
    )


def score_columns(table: Table, layout: Layout) -> list[Column]:
    return [table.require(name, "scores") for name in layout.origin.scores]


def read_scores(table: Table, layout: Layout) -> Array:
    """The scores as given, (rows,) or (rows, classes) in class order; NaN where there is none."""
    columns, origin = score_columns(table, layout), layout.origin
    percent_points = layout.scale == "percent"
    if len(columns) > 1 or (layout.kind == "multilabel" and origin.form == "columns"):
        return _side_by_side(columns, percent_points)
    (column,) = columns
    if origin.levels:
        words = column.categories
        return words.per_row(level_positions(words.names, origin.levels), np.nan)
    if origin.tokens:
        return summarise_tokens(*column.lists(percent_points), origin.tokens, layout.scale)
    return _in_class_order(column, column.numbers(percent_points), layout)


def _in_class_order(column: Column, scores: Array, layout: Layout) -> Array:
    origin = layout.origin
    width = len(layout.classes) if origin.form in ("vector", "named") else 1
    if np.isnan(scores[:1]).all() and np.isnan(scores).all():
        return np.full((len(scores), width) if width > 1 else len(scores), np.nan)
    if scores[0].size != width:
        raise CalibrationError(
            f'Column "{column.name}" has {scores[0].size:,} per row, not {width:,} scores. Use '
            "predictions of the same model, in the same layout."
        )
    if origin.form == "named":
        key_of = same_classes(origin.order, column.keys)
        if len(set(key_of.values())) != width:
            raise class_mismatch(origin.order, column.keys)
        return scores[:, _positions(column.keys, [key_of[key] for key in origin.order])]
    if origin.form == "vector" and origin.order and origin.order != layout.classes:
        return scores[:, _positions(origin.order, layout.classes)]
    return scores


def _positions(names: Sequence[str], wanted: Sequence[str]) -> list[int]:
    position = {name: index for index, name in enumerate(names)}
    return [position[name] for name in wanted]


def _side_by_side(columns: list[Column], percent_points: bool) -> Array:
    for column in columns:
        if column.width > 1:
            raise CalibrationError(f'Column "{column.name}" holds vectors, not one score per row.')
    is_single_precision = all(column.is_single_precision for column in columns)
    shape = len(columns[0]), len(columns)
    matrix = np.empty(shape, np.float32 if is_single_precision else np.float64)

    def fill(part: slice) -> None:
        matrix[:, part] = np.array([column.numbers(percent_points) for column in columns[part]]).T

    starts = range(0, len(columns), COLUMNS_PER_TASK)
    in_parallel(fill, [slice(start, start + COLUMNS_PER_TASK) for start in starts])
    return matrix


def _ignored_rows(table: Table, layout: Layout, scores: Array, ignore: Sequence[str]) -> Array:
    if layout.origin.levels:
        return score_columns(table, layout)[0].categories.holding(ignore)
    # Leaving out the label 0 must not leave out the score 0.
    label = layout.truth.columns[0] if layout.truth else table.find(layout.origin.label)
    labels = set(label.categories.names if label else ())
    values = [value for value in ignore if not (value in labels and len(value) == 1)]
    is_ignored = np.isin(scores, cells.numbers_among(values))
    return np.asarray(is_ignored.reshape(len(scores), -1).any(axis=1))


def _clipped(scores: Array, layout: Layout) -> tuple[Array, list[str]]:
    """Within the range of their scale, with a note if any was outside."""
    low, high = _RANGES.get(layout.scale, (-np.inf, np.inf))
    outside = np.count_nonzero((scores < low) | (scores > high))
    if not outside:
        return scores, []
    return scores.clip(low, high), [
        f"{counted(outside, 'score')} outside {low} to {high}: clipped."
    ]


def _on_scale(scores: Array, layout: Layout) -> Array:
    if scores.ndim == 1 and scales.usable_rows(np.array(extremes(scores)), layout.scale).all():
        return np.ones(len(scores), bool)

    def check(rows: slice) -> Array:
        with np.errstate(all="ignore"):
            return scales.usable_rows(scores[rows], layout.scale, layout.kind == "multilabel")

    return fill_blocks(np.empty(len(scores), bool), check, scores[0].size)


def _predicted_classes(
    table: Table, layout: Layout, ignore: Sequence[str]
) -> tuple[tuple[str, ...], Array | None]:
    """The classes, and each row's predicted one; negative where it has none."""
    if layout.origin.predicted is None:
        return layout.classes, None
    column = table.require(layout.origin.predicted, "predicted")
    aliases = equivalent_classes(column.categories.names, layout.classes)
    classes = layout.classes
    if layout.kind == "top-label":
        classes = with_unseen_classes(classes, column, aliases, ignore)
    indices = class_indices(column, aliases, classes)
    return classes, np.maximum(indices, -1).astype(code_type(len(classes)), copy=False)


def unknown_words(table: Table, layout: Layout, ignore: Sequence[str]) -> tuple[str, ...]:
    """For scores that are words: those that are none of the levels."""
    if not layout.origin.levels:
        return ()
    (column,) = score_columns(table, layout)
    words = column.categories.names
    is_unknown = np.isnan(level_positions(words, layout.origin.levels))
    unknown = (word for word, flag in zip(words, is_unknown, strict=True) if flag)
    return tuple(word for word in unknown if not column.means_nothing(word) and word not in ignore)
