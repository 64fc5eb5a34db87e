"""What a method returns."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..util import listed
from .maps import Map

FLIPPED = (
    "Higher scores do not go with the true class on the fit rows: the labels may be flipped, or "
    "belong to other rows."
)
SEPARATED = (
    "The scores separate the fit rows perfectly, so there is no finite best fit. This one allows "
    "for a mistake that has not been seen yet. Fit on more rows."
)
NOT_CONVERGED = "The fit did not converge, so it may be short of its best. Prefer a simpler method."
SEPARATED_LOSS = 1e-6
FLIPPED_SLOPE = -1e-6


@dataclass(frozen=True)
class Fitted:
    map: Map
    converged: bool = True
    notes: tuple[str, ...] = ()
    separated: bool = False  # the scores separate the rows, so the fit ran away


def by_log_loss(mapping: Map, loss: float, converged: bool, *, flipped: bool = False) -> Fitted:
    """The outcome of minimising log loss, with a note for each way in which that goes wrong."""
    separated = loss < SEPARATED_LOSS
    notes = []
    if flipped:
        notes.append(FLIPPED)
    if separated:
        notes.append(SEPARATED)
    elif not converged:
        notes.append(NOT_CONVERGED)
    return Fitted(mapping, converged and not separated, tuple(notes), separated)


def combined(shape: type, names: Sequence[str], fits: Sequence[Fitted]) -> Fitted:
    """One fit per class or tag as one map of this shape. Each note names those that it is about."""
    names_by_note: dict[str, list[str]] = {}
    for name, fitted in zip(names, fits, strict=True):
        for note in fitted.notes:
            names_by_note.setdefault(note, []).append(name)
    notes = tuple(f"For {listed(about, 5)}: {note}" for note, about in names_by_note.items())
    mapping = shape(tuple(fitted.map for fitted in fits))
    return Fitted(mapping, all(fitted.converged for fitted in fits), notes)
