"""Turn users' arrays into checked scores, with their labels and notes."""

from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from ..util import Array, CalibrationError, fill_blocks, listed
from . import scales
from .labels import (
    class_name,
    encode,
    in_natural_order,
    index_labels,
    infer_classes,
    known_pair,
    numbered,
)
from .scales import Scale
from .scores import Scores

Built: TypeAlias = tuple[Scores, Array | None, list[str]]


def class_scores(scores: Any, scale: Scale, labels: Any, classes: Any) -> Built:
    values, notes = cleaned_values(scores, scale)
    count = 2 if values.ndim == 1 else values.shape[1]
    names = None if classes is None else _checked_classes(classes, count)
    headers = _headers(scores)
    indices = None
    if labels is not None:
        codes, seen = encode(labels, len(values))
        if names is None and len(set(headers)) == count and set(seen) <= set(headers):
            names = headers
        if names is None:
            names, guesses = infer_classes(seen, count)
            notes += guesses
        by_position = set(seen) <= set(numbered(count)) and not set(names) & set(numbered(count))
        one_hot = np.ndim(labels) == 2 and np.shape(labels)[1] > 1
        indices = index_labels(codes, seen, numbered(count) if by_position or one_hot else names)
    if names is None:
        names = headers if len(set(headers)) == count else numbered(count)
    built = Scores("binary" if count == 2 else "multiclass", scale, names, values)
    return _assumed_unless(classes, built), indices, notes


def _assumed_unless(stated_classes: Any, scores: Scores) -> Scores:
    return replace(scores, assumed_classes=scores.classes if stated_classes is None else ())


def confidence_scores(confidence: Any, scale: Scale, predicted: Any, labels: Any) -> Built:
    """Top-label scores, however few classes there are."""
    if np.shape(scales.as_numbers(confidence, "confidences"))[1:] not in ((), (1,)):
        raise CalibrationError("Give one confidence per row: that of the predicted class.")
    values, notes = cleaned_values(confidence, scale)
    chosen = encode(predicted, len(values), "predicted classes")
    truth = None if labels is None else encode(labels, len(values))
    classes = in_natural_order(list({*chosen[1], *(truth[1] if truth else ())}))
    scores = Scores("top-label", scale, classes, values, index_labels(*chosen, classes))
    return scores, index_labels(*truth, classes) if truth else None, notes


def top_label_scores(confidence: Any, predicted: Any, labels: Any, classes: Any = None) -> Built:
    """As `confidence_scores`, but two classes give binary scores."""
    scores, indices, notes = confidence_scores(confidence, "probability", predicted, labels)
    if classes is None:
        names = known_pair(scores.classes) or scores.classes
    else:
        names = _checked_classes(classes, max(np.size(classes), len(scores.classes)))
    is_binary = len(names) == 2 and scores.values.min() >= 0.5
    if classes is None and not is_binary:
        return _assumed_unless(classes, scores), indices, notes

    if classes is None:
        notes += infer_classes(names, 2)[1]
    indices = None if indices is None else index_labels(indices, scores.classes, names)
    if is_binary:
        return _assumed_unless(classes, scores.as_binary(names)), indices, notes
    assert scores.predicted is not None
    chosen = index_labels(scores.predicted, scores.classes, names)
    return replace(scores, classes=names, predicted=chosen), indices, notes


def tag_scores(scores: Any, scale: Scale, labels: Any, classes: Any) -> Built:
    values, notes = cleaned_values(scores, scale, independent=True)
    count = values.shape[1]
    tags = classes
    if tags is None:
        named = (names for names in map(_headers, (scores, labels)) if len(set(names)) == count)
        tags = next(named, numbered(count))
    built = Scores("multilabel", scale, _checked_classes(tags, count), values)
    built = _assumed_unless(classes, built)
    return built, None if labels is None else _tag_labels(labels, built), notes


def _tag_labels(labels: Any, scores: Scores) -> Array:
    # Booleans would take eight times the memory as floats.
    is_boolean = type(labels) is np.ndarray and labels.dtype == bool
    truth = labels.view(np.uint8) if is_boolean else scales.as_numbers(labels, "labels")
    headers = _headers(labels)
    if truth.shape != scores.values.shape:
        raise CalibrationError(
            f"The scores have shape {scores.values.shape} but the labels {truth.shape}. "
            "Give a 0 or a 1 for each row and tag."
        )
    if sorted(headers) == sorted(scores.classes):
        truth = truth[:, [headers.index(name) for name in scores.classes]]
    if (is_wrong := (truth != 0) & (truth != 1)).any():
        row, tag = np.argwhere(is_wrong)[0]
        raise CalibrationError(
            f'Row {row + 1:,} has the label {truth[row, tag]:g} for "{scores.classes[tag]}". '
            "Give a 0 or a 1 for each row and tag."
        )
    return truth == 1


def cleaned_values(scores: Any, scale: Scale, independent: bool = False) -> tuple[Array, list[str]]:
    """Checked and repaired scores that the caller can no longer change; with notes."""
    given = scales.as_numbers(scores, "scores")
    values, notes = scales.clean(given, scale, independent)
    if len(values) == 0:
        raise CalibrationError("There are no rows. Give at least one prediction.")
    # Only an array that views immutable bytes is safe to share.
    owner: Any = values
    while isinstance(owner, np.ndarray) and owner.base is not None:
        owner = owner.base
    shared = np.may_share_memory(values, given) and not isinstance(owner, bytes)
    dtype = np.float64 if values.ndim == 1 else values.dtype
    if shared and values.ndim == 2:
        copy = np.empty(values.shape, dtype)  # filled on two threads
        return fill_blocks(copy, values.__getitem__, values.shape[1]), notes
    return np.array(values, dtype, order="C", copy=True if shared else None), notes


def _headers(table: Any) -> tuple[str, ...]:
    return tuple(map(class_name, getattr(table, "columns", ())))


def _checked_classes(classes: Any, count: int) -> tuple[str, ...]:
    names = tuple(map(class_name, classes)) if np.ndim(classes) == 1 else (str(classes),)
    if len(names) != count or len(set(names)) != count:
        raise CalibrationError(
            f"The scores are for {count:,} classes, so classes= needs {count:,} different names, "
            f"not {listed(names)}."
        )
    return names
