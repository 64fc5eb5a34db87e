"""Which columns an export reads, and what they hold."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from ...calibrator import Calibrator
from ...util import CalibrationError, counted, listed
from ..outputs import names_class

Columns: TypeAlias = str | Sequence[str] | None


@dataclass(frozen=True)
class InputColumns:
    scores: tuple[str, ...]  # the score columns, in class order; or one column of vectors
    order: tuple[str, ...] = ()  # for vectors: the class of each entry
    predicted: str | None = None  # the column of the classes that the score is a confidence in

    @property
    def columns(self) -> tuple[str, ...]:
        return self.scores if self.predicted is None else (*self.scores, self.predicted)

    @property
    def width(self) -> int:
        """The number of scores in a row."""
        return len(self.order or self.scores)

    def places(self, classes: Sequence[str]) -> list[int]:
        """For vectors: each class's entry, counted from 0."""
        place = {name: index for index, name in enumerate(self.order)}
        return [place[name] for name in classes if name in place]


def input_columns(calibrator: Calibrator, columns: Columns, to: str) -> InputColumns:
    """The columns of the fit, or those that the user named in their place."""
    origin, classes, kind = calibrator.origin, calibrator.classes, calibrator.kind
    several = kind in ("multiclass", "multilabel")
    fitted = classes if origin.form == "named" else origin.scores
    names = _names(columns) or fitted or (classes if several else ("score",))
    if _reads_predicted(calibrator) and len(names) <= 2:
        return InputColumns(names[:1], predicted=(*names, origin.predicted or "predicted")[1])
    # An ONNX input has no columns, so there one name asks for the positive class's score alone.
    is_pair = (kind, origin.form) == ("binary", "vector") and not (to == "onnx" and columns)
    if len(names) == 1 and (is_pair or (several and len(classes) > 1)):
        order = origin.order if origin.form == "vector" and origin.order else classes
        if sorted(order) not in (sorted(classes), [classes[-1]] if kind == "binary" else None):
            raise CalibrationError(
                f"The entries of {listed(names)} are not those of the classes {listed(classes)}.",
                "Name one column per class with {}.",
                "columns",
            )
        return InputColumns(names, order)
    _require_width(calibrator, names)
    return InputColumns(names)


def _reads_predicted(calibrator: Calibrator) -> bool:
    if calibrator.kind == "top-label":
        return names_class(calibrator)
    return (calibrator.kind, calibrator.origin.form) == ("binary", "confidence")


def _names(columns: Columns) -> tuple[str, ...]:
    if columns is None:
        return ()
    several = isinstance(columns, Iterable) and not isinstance(columns, str)
    names = list(columns) if several else [columns]
    if not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
        raise CalibrationError(
            "The score columns need different names, as text.", "Change {}.", "columns"
        )
    return tuple(map(str, names))


def _require_width(calibrator: Calibrator, names: Sequence[str]) -> None:
    count = len(calibrator.classes)
    widths, wanted = {
        "binary": ((1, 2), "the positive class's column, or the negative's and the positive's"),
        "top-label": ((1,), "one column: the confidence in the predicted class"),
        "multiclass": ((count,), f"{count:,} columns, one per class, in the order of its classes"),
        "multilabel": ((count,), f"{count:,} columns, one per tag, in the order of its tags"),
    }[calibrator.kind]
    if len(names) not in widths:
        raise CalibrationError(
            f"The export names {counted(len(names), 'column')}, but this calibrator takes "
            f"{wanted}.",
            "Change {}.",
            "columns",
        )


def spellings(classes: Sequence[str]) -> dict[str, int]:
    """Each way that a predicted class can read as text, with the class's index."""
    found: dict[str, int] = {}
    for index, name in enumerate(classes):
        others = [f"{name}.0"] if re.fullmatch(r"-?\d+", name) else []
        if name.lower() in ("true", "false"):
            others += [name.lower(), name.title(), name.upper()]
        if len(classes) == 2:
            others += [f"1:{name}", f"2:{name}"]  # Weka numbers its classes
        found |= dict.fromkeys(others, index)
    return found | {name: index for index, name in enumerate(classes)}
