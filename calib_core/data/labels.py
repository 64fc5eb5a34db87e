"""Turn labels of any type into class names and indices."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..util import Array, CalibrationError, listed

# Each pair is (negative, positive), in lower case.
KNOWN_PAIRS = (
    ("0", "1"),
    ("-1", "1"),
    ("-1", "+1"),
    ("false", "true"),
    ("f", "t"),
    ("no", "yes"),
    ("n", "y"),
    ("negative", "positive"),
    ("neg", "pos"),
    ("否", "是"),
    ("阴性", "阳性"),
    ("负", "正"),
)


def class_name(value: Any) -> str:
    """Class names are text: 1, 1.0 and "1" name one class, and "01" another."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def class_index(classes: Sequence[str], value: Any) -> int:
    if class_name(value) not in classes:
        raise CalibrationError(f'There is no class "{value}". Choose from {listed(classes)}.')
    return classes.index(class_name(value))


def numbered(count: int, first: int = 0) -> tuple[str, ...]:
    return tuple(str(number) for number in range(first, first + count))


def in_natural_order(names: Sequence[str]) -> tuple[str, ...]:
    try:
        return tuple(sorted(names, key=lambda name: (float(name), name)))
    except ValueError:
        return tuple(sorted(names))


def known_pair(names: Sequence[str]) -> tuple[str, ...] | None:
    """(negative, positive), where the one or two names say by convention which is which."""
    spelled = {name.lower(): name for name in names}
    for pair in KNOWN_PAIRS:
        if len(spelled) == len(names) and set(spelled) <= set(pair):
            style = str.upper if names[0].isupper() else str.title if names[0].istitle() else str
            return tuple(spelled.get(word, style(word)) for word in pair)
    return None


def encode(labels: Any, rows: int, what: str = "labels") -> tuple[Array, list[str]]:
    """Return the distinct names, and each row's position among them. One-hot rows are allowed."""
    array = _as_array(labels, what)
    if len(array) != rows:
        raise CalibrationError(
            f"There are {rows:,} rows of scores but {len(array):,} {what}. "
            "Give both for the same rows, in the same order."
        )
    if array.dtype.kind in "iub" and 0 <= array.min() <= array.max() <= 1:
        values = np.unique([array.min(), array.max()])
        codes = array.astype(np.int8) if len(values) == 2 else np.zeros(rows, np.int8)
    else:
        try:
            codes, values = pd.factorize(array)
        except TypeError:
            raise CalibrationError(f"The {what} must be one class per row, not lists.") from None
    if codes.min() < 0:
        raise CalibrationError(
            f"Row {np.argmin(codes) + 1:,} of the {what} is missing. Remove or fill such rows."
        )
    return codes, [class_name(value) for value in values]


def _as_array(labels: Any, what: str) -> Array:
    labels = labels.detach() if hasattr(labels, "detach") else labels
    try:
        array = np.asarray(labels)
    except (TypeError, ValueError) as error:
        raise CalibrationError(f"The {what} must be one class per row ({error}).") from None
    if array.dtype.kind == "U" and not isinstance(labels, np.ndarray):
        array = np.asarray(labels, dtype=object)  # keeps a NaN among text from becoming "nan"
    if array.dtype.kind == "S":
        array = np.char.decode(array, "utf-8", "replace")
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim == 2 and array.dtype.kind in "iubf":
        ones = array == 1
        if (ones | (array == 0)).all() and (ones.sum(axis=1) == 1).all():
            return ones.argmax(axis=1)
    if array.ndim != 1:
        raise CalibrationError(
            f"The {what} have shape {array.shape}. Give one class per row, or one-hot rows."
        )
    return array


def infer_classes(names: Sequence[str], count: int) -> tuple[tuple[str, ...], list[str]]:
    """Name the `count` classes that the scores stand for, from the labels seen; with notes."""
    seen = set(names)
    if count == 2 and (pair := known_pair(list(seen))):
        return pair, []
    if seen <= set(numbered(count)):
        return numbered(count), []
    if count > 2 and seen <= set(numbered(count, first=1)):
        return numbered(count, first=1), ["Labels count from 1: label 1 is the first score column."]
    if len(seen) != count:
        raise CalibrationError(
            f"The scores are for {count:,} classes, but the labels hold {len(seen):,}: "
            f"{listed(in_natural_order(list(seen)))}.",
            "Name the classes, in the order of the scores, with {}.",
            "classes",
        )
    classes = in_natural_order(list(seen))
    if count == 2:
        return classes, [f'"{classes[1]}" was taken as the positive class, not "{classes[0]}".']
    return classes, [
        f"Score columns were matched to the labels in sorted order: {listed(classes)}."
    ]


def code_type(classes: int) -> type:
    """The integer type of class indices. It has room for arithmetic, such as 2 * index + outcome.

    Only the 0 and 1 of two classes are kept in a byte, as binary files are the longest.
    """
    return np.int8 if classes <= 2 else np.int32


def index_labels(codes: Array, names: Sequence[str], classes: Sequence[str]) -> Array:
    """Each row's index in `classes`, given the result of `encode`."""
    position = {name: index for index, name in enumerate(classes)}
    for code, name in enumerate(names):
        if name not in position:
            raise CalibrationError(
                f'The label "{name}" in row {np.argmax(codes == code) + 1:,} is not one of the '
                f"classes {listed(classes)}. Correct it, or add scores for that class."
            )
    lookup = [position[name] for name in names]
    dtype = code_type(len(classes))
    if lookup == list(range(len(names))):
        return codes.astype(dtype, copy=False)
    return np.array(lookup, dtype)[codes]
