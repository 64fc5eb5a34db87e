"""Where in a file the predictions were found."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Form: TypeAlias = Literal["columns", "vector", "named", "confidence"]


@dataclass(frozen=True)
class Origin:
    """The columns that were read. A calibrator stores them, to read later files the same way.

    form
        "columns": `scores` names one column per class, in order, or the positive class's alone.
        "vector": `scores` names one column of vectors, whose entries belong to `order`.
        "named": `scores` names one column whose cells pair class names with scores.
        "confidence": `scores` names the confidence in the class that `predicted` holds.
    """

    form: Form = "columns"
    scores: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    predicted: str | None = None
    label: str | None = None
    count: str | None = None
    weight: str | None = None
    group: str | None = None
    time: str | None = None
