"""Validated, read-only scores with their labels, counts and classes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from ..util import Array, CalibrationError, fill_blocks, listed
from . import doubts, scales
from .labels import (
    class_name,
    encode,
    in_natural_order,
    index_labels,
    infer_classes,
    known_pair,
    numbered,
)
from .origin import Origin
from .scales import Scale

Kind: TypeAlias = Literal["binary", "multiclass", "top-label"]
Result = TypeVar("Result")

MOST_ROWS = 2**53  # beyond this, counts lose whole rows as floats


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    """A model's scores for some rows, with the true labels where they are known.

    Build one with a `from_...` method or with `read_predictions`.

    Attributes
    ----------
    kind : "binary", "multiclass" or "top-label"
    scale : "probability", "logit", "log-probability" or "percent"
    classes : tuple of str
        In the order of the score columns; for binary data, (negative, positive).
    labels : array of int, or None
        Each row's true class, as an index into `classes`.
    counts : array of int, or None
        How many rows each row stands for.
    columns : DataFrame or None
        The file's other columns, for grouping.
    """

    kind: Kind
    scale: Scale
    classes: tuple[str, ...]
    _values: Array  # cleaned probabilities or logits
    labels: Array | None = None
    counts: Array | None = None
    columns: pd.DataFrame | None = None
    _predicted: Array | None = None  # where the input named the predicted class
    _repairs: tuple[str, ...] = ()
    _origin: Origin = field(default_factory=Origin)
    _no_guarantee: str | None = None  # why no threshold can be guaranteed on these rows
    # Calibrated multiclass probabilities are made a block at a time, never held for each method.
    _lazy: Callable[[slice], Array] | None = None
    _memo: dict[Any, Any] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        for array in (self._values, self.labels, self.counts, self._predicted):
            if array is not None:
                array.flags.writeable = False

    @classmethod
    def from_probabilities(
        cls, probabilities: Any, labels: Any = None, *, classes: Any = None, counts: Any = None
    ) -> "Predictions":
        """Take the positive class's probability, or one column a class.

        `classes` names the columns in order; for one column, it is (negative, positive).
        """
        return from_scores(probabilities, "probability", labels, classes, counts)

    @classmethod
    def from_logits(
        cls, logits: Any, labels: Any = None, *, classes: Any = None, counts: Any = None
    ) -> "Predictions":
        """Take the positive class's log-odds, or one logit a class."""
        return from_scores(logits, "logit", labels, classes, counts)

    @classmethod
    def from_top_label(
        cls, confidence: Any, predicted: Any, labels: Any = None, *, counts: Any = None
    ) -> "Predictions":
        """Take each row's predicted class and its probability. Two classes give binary data."""
        data = from_confidence(confidence, "probability", predicted, labels, counts)
        pair = known_pair(data.classes) or data.classes
        if len(pair) != 2 or data._values.min() < 0.5:
            return data
        return as_binary(noted(data, *infer_classes(pair, 2)[1]), pair)

    @property
    def rows(self) -> int:
        """The number of rows, with counts summed."""
        return len(self._values) if self.counts is None else int(self.counts.sum())

    @property
    def scores(self) -> Array:
        """The scores on `scale`, after repairs: one a row unless the kind is multiclass."""
        return self.probabilities if self._lazy else scales.on_scale(self._values, self.scale)

    @property
    def probabilities(self) -> Array:
        """The scores as float64 probabilities."""
        if self._lazy is None and self.scale != "logit":
            return scales.to_probabilities(self._values, is_logit=False)
        out = np.empty(self._values.shape)
        return fill_blocks(out, lambda rows: probability_block(self, rows), width(self))

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Every repair that was made, and every doubt about the data."""
        if self.labels is None:
            return self._repairs
        if self.kind == "binary":
            found = doubts.about_scores(self.probabilities, self.labels, self.counts)
        else:
            found = doubts.about_predicted(predicted_classes(self), self.labels, self.counts)
        return (
            *self._repairs,
            *found,
            *doubts.about_classes(self.labels, self.classes, self.counts),
        )

    def __repr__(self) -> str:
        return f"<Predictions: {self.rows:,} rows, {self.kind}, classes {listed(self.classes)}>"


def from_scores(
    scores: Any, scale: Scale, labels: Any = None, classes: Any = None, counts: Any = None
) -> Predictions:
    values, notes = _own_values(scores, scale)
    count = 2 if values.ndim == 1 else values.shape[1]
    names = None if classes is None else _checked_classes(classes, count)
    headers = tuple(map(class_name, getattr(scores, "columns", ())))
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
    kind: Kind = "binary" if count == 2 else "multiclass"
    return _counted(Predictions(kind, scale, names, values, indices, _repairs=tuple(notes)), counts)


def from_confidence(
    confidence: Any, scale: Scale, predicted: Any, labels: Any = None, counts: Any = None
) -> Predictions:
    """Top-label predictions, however few classes there are."""
    if np.shape(scales.as_numbers(confidence, "confidences"))[1:] not in ((), (1,)):
        raise CalibrationError("Give one confidence a row: that of the predicted class.")
    values, notes = _own_values(confidence, scale)
    chosen = encode(predicted, len(values), "predicted classes")
    truth = None if labels is None else encode(labels, len(values))
    classes = in_natural_order(list({*chosen[1], *(truth[1] if truth else ())}))
    data = Predictions(
        "top-label",
        scale,
        classes,
        values,
        index_labels(*truth, classes) if truth else None,
        _predicted=index_labels(*chosen, classes),
        _repairs=tuple(notes),
    )
    return _counted(data, counts)


def as_binary(data: Predictions, classes: Sequence[str]) -> Predictions:
    """Convert top-label predictions of two classes, given as (negative, positive)."""
    assert data._predicted is not None
    predicted = index_labels(data._predicted, data.classes, classes)
    labels = None if data.labels is None else index_labels(data.labels, data.classes, classes)
    values = np.where(predicted == 1, data._values, other_side(data))
    return replace(
        data,
        kind="binary",
        classes=tuple(classes),
        labels=labels,
        _values=values,
        _predicted=predicted,
    )


def other_side(data: Predictions) -> Array:
    """The opposite outcome's score, for one score a row."""
    return -data._values if data.scale == "logit" else scales.complement(data._values)


def _own_values(scores: Any, scale: Scale) -> tuple[Array, list[str]]:
    given = scales.as_numbers(scores, "scores")
    values, notes = scales.clean(given, scale)
    if len(values) == 0:
        raise CalibrationError("There are no rows. Give at least one prediction.")
    # The caller may change their array later. Only one that views immutable bytes is safe to share.
    owner: Any = values
    while isinstance(owner, np.ndarray) and owner.base is not None:
        owner = owner.base
    shared = np.may_share_memory(values, given) and not isinstance(owner, bytes)
    dtype = np.float64 if values.ndim == 1 else values.dtype
    if shared and values.ndim == 2:
        copy = np.empty(values.shape, dtype)  # filled on two threads
        return fill_blocks(copy, values.__getitem__, values.shape[1]), notes
    return np.array(values, dtype, order="C", copy=True if shared else None), notes


def _checked_classes(classes: Any, count: int) -> tuple[str, ...]:
    names = tuple(map(class_name, classes)) if np.ndim(classes) == 1 else (str(classes),)
    if len(names) != count or len(set(names)) != count:
        raise CalibrationError(
            f"The scores are for {count:,} classes, so classes= needs {count:,} different names, "
            f"not {listed(names)}."
        )
    return names


def _counted(data: Predictions, counts: Any) -> Predictions:
    if counts is None:
        return data
    numbers = scales.as_numbers(counts, "counts").astype(np.float64, copy=False)
    if numbers.shape != (len(data._values),):
        raise CalibrationError(
            f"There are {len(data._values):,} rows of scores but {numbers.size:,} counts. "
            "Give one count a row."
        )
    whole = (numbers >= 0) & (numbers < MOST_ROWS) & (numbers == np.floor(numbers))
    if not whole.all():
        row = np.argmin(whole)
        raise CalibrationError(
            f"Row {row + 1:,} has the count {numbers[row]:g}. A count is a number of rows: a whole "
            "number, 0 or more. Fractional weights are not supported."
        )
    if not 0 < numbers.sum() < MOST_ROWS:
        raise CalibrationError(f"The counts sum to {numbers.sum():g}. Check the count column.")
    data = replace(data, counts=numbers.astype(np.int64))
    return data if numbers.all() else take(data, np.flatnonzero(numbers))


def noted(data: Predictions, *notes: str) -> Predictions:
    return replace(data, _repairs=(*data._repairs, *notes))


def take(data: Predictions, rows: Array, counts: Array | None = None) -> Predictions:
    """The rows at these positions, with new counts if given."""

    def part(array: Array | None) -> Array | None:
        return None if array is None else array[rows]

    return replace(
        data,
        _values=values_of(data)[rows],
        labels=part(data.labels),
        counts=part(data.counts) if counts is None else counts,
        columns=None if data.columns is None else data.columns.take(rows),
        _predicted=part(data._predicted),
        _lazy=None,
    )


def values_of(data: Predictions) -> Array:
    """The probabilities or logits that methods fit and maps take."""
    return data.probabilities if data._lazy else data._values


def labels_of(data: Predictions) -> Array:
    if not isinstance(data, Predictions):
        raise CalibrationError(
            f"Expected Predictions, not {type(data).__name__}. Build them with read_predictions "
            "or Predictions.from_probabilities."
        )
    if data.labels is None:
        raise CalibrationError("These predictions have no true labels. Add the labels first.")
    return data.labels


def column_of(data: Predictions, name: str) -> pd.Series:
    if data.columns is None or name not in data.columns:
        others = "none" if data.columns is None else listed(data.columns)
        raise CalibrationError(f'There is no column "{name}". The other columns are: {others}.')
    return data.columns[name]


def width(data: Predictions) -> int:
    """The number of scores in a row."""
    return len(data.classes) if data.kind == "multiclass" else 1


def probability_block(data: Predictions, rows: slice) -> Array:
    if data._lazy:
        return data._lazy(rows)
    return scales.to_probabilities(data._values[rows], data.scale == "logit")


def remembered(compute: Callable[[Predictions], Result]) -> Callable[[Predictions], Result]:
    """Keep a function's result with the predictions, for as long as they live."""

    @wraps(compute)
    def recall(data: Predictions) -> Result:
        if compute.__name__ not in data._memo:
            data._memo[compute.__name__] = compute(data)
        return data._memo[compute.__name__]

    return recall


@remembered
def predicted_classes(data: Predictions) -> Array:
    """Each row's most probable class; the first one wins a tie."""
    if data.kind == "binary":
        return (data._values > (0 if data.scale == "logit" else 0.5)).view(np.int8)
    if data._predicted is not None:
        return data._predicted
    block = data._lazy or data._values.__getitem__
    out = np.empty(len(data._values), np.int32)
    return fill_blocks(out, lambda rows: block(rows).argmax(axis=1), width(data))
