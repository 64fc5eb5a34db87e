"""The full account of how to read a table."""

from dataclasses import dataclass, field

from ..data import Kind, Origin, Scale
from .column import Column


@dataclass(frozen=True)
class Truth:
    """The columns of true labels, which may come from another file."""

    columns: tuple[Column, ...]
    # Empty for one class per row. Else the class of each 0/1 column or entry, or each listed tag.
    tags: tuple[str, ...] = ()
    is_list: bool = False


@dataclass(frozen=True)
class Layout:
    """Everything needed to turn a table into predictions, with nothing left to guess."""

    origin: Origin
    kind: Kind
    scale: Scale
    classes: tuple[str, ...]  # empty for top-label rows, which may hold any
    truth: Truth | None = None
    aliases: dict[str, str] = field(default_factory=dict)  # labels that number the classes
    notes: tuple[str, ...] = ()
