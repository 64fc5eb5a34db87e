"""Which columns an export reads: those of the fit, or others that the user names."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from ...calibrator import Calibrator
from ...data import Inputs, SegmentColumn
from ...util import CalibrationError, counted, listed
from ..outputs import names_class

Columns: TypeAlias = str | Sequence[str] | None

LARGEST_EXACT_WHOLE = 2**53  # in a float64


@dataclass(frozen=True)
class InputColumns:
    scores: tuple[str, ...]  # the score columns, in class order; or one column of vectors
    order: tuple[str, ...] = ()  # for vectors: the class of each entry
    predicted: str | None = None  # the column of the classes that the score is a confidence in
    segments: tuple[SegmentColumn, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        names = list(self.scores)
        if self.predicted is not None:
            names.append(self.predicted)
        names += [column.name for column in self.segments]
        return tuple(dict.fromkeys(names))

    @property
    def width(self) -> int:
        """The number of scores in a row."""
        return len(self.order or self.scores)

    def places(self, classes: Sequence[str]) -> list[int]:
        """For vectors: each class's entry, counted from 0."""
        place = {name: index for index, name in enumerate(self.order)}
        return [place[name] for name in classes if name in place]


def is_numeric(column: SegmentColumn) -> bool:
    """Whether exports read a segment column as numbers. Very long codes only survive as text."""
    if column.form == "whole" and column.values:
        return all(abs(int(value)) < LARGEST_EXACT_WHOLE for value in column.values)
    return column.form == "ranges"


def input_columns(calibrator: Calibrator, columns: Columns, to: str) -> InputColumns:
    inputs = calibrator.inputs
    names = _checked_names(columns) or _fitted_names(inputs)
    needs_class = inputs.kind == "top-label" and names_class(calibrator)
    if (inputs.reads_predicted or needs_class) and len(names) <= 2:
        predicted = names[1] if len(names) == 2 else inputs.origin.predicted or "predicted"
        return InputColumns(names[:1], predicted=predicted, segments=inputs.segments)
    # An ONNX input has no columns, so there one name asks for the positive class's score alone.
    asks_for_one_score = to == "onnx" and bool(columns) and inputs.kind == "binary"
    if len(names) == 1 and _takes_vector(inputs) and not asks_for_one_score:
        return InputColumns(names, _vector_order(inputs, names), segments=inputs.segments)
    _require_width(inputs, names)
    return InputColumns(names, segments=inputs.segments)


def _checked_names(columns: Columns) -> tuple[str, ...]:
    if columns is None:
        return ()
    several = isinstance(columns, Iterable) and not isinstance(columns, str)
    names = list(columns) if several else [columns]
    if not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
        raise CalibrationError(
            "The score columns need different names, as text.", "Change {}.", "columns"
        )
    return tuple(map(str, names))


def _fitted_names(inputs: Inputs) -> tuple[str, ...]:
    if inputs.origin.form == "named":
        return inputs.classes
    if inputs.origin.scores:
        return inputs.origin.scores
    return inputs.classes if inputs.kind in ("multiclass", "multilabel") else ("score",)


def _takes_vector(inputs: Inputs) -> bool:
    """Whether a single column holds a score for each class."""
    if inputs.kind == "binary":
        return inputs.origin.form == "vector" and inputs.origin.tokens is None
    return inputs.kind != "top-label" and len(inputs.classes) > 1


def _vector_order(inputs: Inputs, names: Sequence[str]) -> tuple[str, ...]:
    classes, order = inputs.classes, inputs.classes
    if inputs.origin.form == "vector" and inputs.origin.order:
        order = inputs.origin.order
    is_positive_alone = inputs.kind == "binary" and order == classes[1:]
    if sorted(order) != sorted(classes) and not is_positive_alone:
        raise CalibrationError(
            f"The entries of {listed(names)} are not those of the classes {listed(classes)}.",
            "Name one column per class with {}.",
            "columns",
        )
    return order


def _require_width(inputs: Inputs, names: Sequence[str]) -> None:
    count = len(inputs.classes)
    if inputs.scale == "score" or inputs.origin.tokens is not None:
        widths, wanted = [1], "one score column"
    elif inputs.kind == "binary":
        widths, wanted = [1, 2], "the positive class's column, or the negative's and the positive's"
    elif inputs.kind == "top-label":
        widths, wanted = [1], "one column: the confidence in the predicted class"
    elif inputs.kind == "multiclass":
        widths, wanted = [count], f"{count:,} columns, one per class, in the order of its classes"
    else:
        widths, wanted = [count], f"{count:,} columns, one per tag, in the order of its tags"
    if len(names) not in widths:
        raise CalibrationError(
            f"The export names {counted(len(names), 'column')}, but this calibrator takes "
            f"{wanted}.",
            "Change {}.",
            "columns",
        )
