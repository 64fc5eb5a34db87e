"""What a method returns."""

from dataclasses import dataclass

from .maps import Map

FLIPPED = (
    "Higher scores do not go with the true class on the fit rows: the labels may be flipped, or "
    "belong to other rows."
)
SEPARATED = (
    "The scores separate the fit rows perfectly, so there is no finite best fit and the "
    "probabilities are pushed towards 0 and 1. Fit on more rows."
)
NOT_CONVERGED = "The fit did not converge, so it may be short of its best. Prefer a simpler method."
SEPARATED_LOSS = 1e-6


@dataclass(frozen=True)
class Fitted:
    map: Map
    converged: bool = True
    notes: tuple[str, ...] = ()


def by_log_loss(mapping: Map, loss: float, converged: bool, flipped: bool = False) -> Fitted:
    """The outcome of minimising log loss, with a note for each way in which that goes wrong."""
    separated = loss < SEPARATED_LOSS
    notes = {FLIPPED: flipped, SEPARATED: separated, NOT_CONVERGED: not (converged or separated)}
    return Fitted(mapping, converged and not separated, tuple(n for n in notes if notes[n]))
