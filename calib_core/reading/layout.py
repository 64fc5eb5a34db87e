"""The full account of how to read a table."""

from dataclasses import dataclass, field

from ..data import Kind, Origin, Scale
from .column import Column

WRONG_AND_RIGHT = ("wrong", "right")


@dataclass(frozen=True)
class Truth:
    """The columns of true labels, which may come from another file."""

    columns: tuple[Column, ...]
    # Empty for one class per row. Else the class of each 0/1 column or entry, or each listed tag.
    tags: tuple[str, ...] = ()
    is_list: bool = False  # each cell lists its row's tags
    is_correctness: bool = False  # each cell only says whether the predicted class is right
    answer: Column | None = None  # free text, which is right where it equals the column's cell
    aliases: dict[str, str] = field(default_factory=dict)  # labels that spell a class otherwise


@dataclass(frozen=True)
class Layout:
    """Everything needed to turn a table into predictions, with nothing left to guess."""

    origin: Origin
    kind: Kind
    scale: Scale
    classes: tuple[str, ...]  # top-label rows may hold others too
    truth: Truth | None = None
    notes: tuple[str, ...] = ()
    positive_is_guessed: bool = False
    assumed_classes: tuple[str, ...] = ()  # as in Scores
