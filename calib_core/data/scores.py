"""One model's output for some rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from ..util import Array, CalibrationError, fill_blocks
from . import scales
from .labels import index_labels
from .origin import Origin
from .scales import Scale

Kind: TypeAlias = Literal["binary", "multiclass", "top-label", "multilabel"]


@dataclass(frozen=True)
class Provenance:
    """Which calibrator made some scores, so that evidence stays with what it was found for."""

    calibrator: str = ""  # a digest of its map; empty for a model's own scores
    seen: bool = False  # the map reorders or ties rows, and was fitted on these
    out_of_fold: bool = False  # but each row was calibrated by a fit that left it out
    bucketed: bool = False  # the model's scores came as the summary of a table


@dataclass(frozen=True, eq=False)
class Scores:
    kind: Kind
    scale: Scale
    classes: tuple[str, ...]
    values: Array  # cleaned scores: one per row, or one per class or tag
    predicted: Array | None = None  # where the input named the predicted class
    origin: Origin = field(default_factory=Origin)
    provenance: Provenance = Provenance()
    direction: int = 1  # -1 for a plain score whose lower values mean positive
    positive_is_guessed: bool = False  # neither names nor values say which class is wanted
    # The classes in the order in which the scores came; empty if the user has stated that order.
    assumed_classes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for array in (self.values, self.predicted):
            if array is not None:
                array.flags.writeable = False

    @property
    def width(self) -> int:
        return 1 if self.values.ndim == 1 else self.values.shape[1]

    @property
    def other_side(self) -> Array:
        """The opposite outcome's score, for one score per row."""
        return -self.values if self.scale == "logit" else scales.complement(self.values)

    def block(self, rows: slice) -> Array:
        """These rows' float64 probabilities."""
        if self.scale == "score":
            raise CalibrationError(
                "These scores put rows in order, but state no probability. Calibrate them first."
            )
        values = self.values[rows]
        flat = values.ravel() if self.kind == "multilabel" else values
        return scales.to_probabilities(flat, self.scale == "logit").reshape(values.shape)

    def probabilities(self) -> Array:
        if self.scale != "logit":
            return self.block(slice(None))
        return fill_blocks(np.empty(self.values.shape), self.block, self.width)

    def stored(self) -> "Scores":
        """The same scores, with all of them in `values`."""
        return self

    def take(self, rows: Array) -> "Scores":
        predicted = None if self.predicted is None else self.predicted[rows]
        whole = self.stored()
        return replace(whole, values=whole.values[rows], predicted=predicted)

    def as_binary(self, classes: Sequence[str]) -> "Scores":
        """Convert top-label scores of two classes, given as (negative, positive)."""
        assert self.predicted is not None
        predicted = index_labels(self.predicted, self.classes, classes)
        values = np.where(predicted == 1, self.values, self.other_side)
        return replace(
            self, kind="binary", classes=tuple(classes), values=values, predicted=predicted
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class LazyScores(Scores):
    """Calibrated a block at a time, so that memory does not grow with the number of methods.

    `values` holds the scores before calibration.
    """

    calibrate_block: Callable[[slice], Array]

    def block(self, rows: slice) -> Array:
        return self.calibrate_block(rows)

    def probabilities(self) -> Array:
        return fill_blocks(np.empty(self.values.shape), self.block, self.width)

    def stored(self) -> Scores:
        return Scores(**_fields_of(self, values=self.probabilities()))


def _fields_of(scores: Scores, **changes: Any) -> dict[str, Any]:
    return {item.name: getattr(scores, item.name) for item in fields(Scores)} | changes


def calibrated_scores(
    raw: Scores, calibrate_block: Callable[[slice], Array], provenance: Provenance
) -> Scores:
    """The probabilities that `calibrate_block` gives for each block of rows."""
    calibrated = _fields_of(raw, scale="probability", direction=1, provenance=provenance)
    lazy = LazyScores(**calibrated, calibrate_block=calibrate_block)
    return lazy if raw.width > 1 else lazy.stored()
