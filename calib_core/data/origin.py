"""Where in a file the predictions were found, and how its cells became numbers."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Form: TypeAlias = Literal["columns", "vector", "named", "confidence"]
Tokens: TypeAlias = Literal["first", "mean", "sum"]


@dataclass(frozen=True)
class Origin:
    """The columns that were read. A calibrator stores them, to read later files the same way.

    Attributes
    ----------
    form
        "columns": `scores` names one column per class, in order, or the positive class's alone.
        "vector": `scores` names one column of vectors, whose entries belong to `order`.
        "named": `scores` names one column whose cells pair class names with scores.
        "confidence": `scores` names the confidence in the class that `predicted` holds.
    levels
        For scores that are words: the words, lowest first. A word's score is its position.
    normalize
        Each row's probabilities are divided by their sum, whatever it is.
    tokens
        For cells that list a score per token: how their log-probabilities become one score.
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
    levels: tuple[str, ...] = ()
    normalize: bool = False
    tokens: Tokens | None = None
