"""What the user says about a table, and the full account of how to read it."""

from dataclasses import dataclass

from ..data import Kind, Origin, Scale
from .column import Column
from .hints import NO_HINTS as NO_HINTS
from .hints import Hints as Hints


@dataclass(frozen=True)
class Layout:
    """Everything needed to turn a table into predictions, with nothing left to guess."""

    origin: Origin
    kind: Kind
    scale: Scale
    classes: tuple[str, ...]  # empty for top-label rows, which may hold any
    label: Column | None = None  # may come from another file, or stand for one-hot columns
    one_hot: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def scale_named(name: Scale | None) -> Scale | None:
    return name
