"""What every export needs to know about a calibrator."""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np

from ...calibrator import Calibrator
from ...methods import maps
from ...util import Array, CalibrationError, counted

LOWEST_LOG = -750.0  # exp is 0 from here down
SCORE_WORDS = {
    "probability": "probability",
    "percent": "probability in percent",
    "log-probability": "natural log of the probability",
    "logit": "logit",
}


def parts_of(mapping: maps.Map) -> tuple[maps.Map, ...]:
    return mapping.maps if isinstance(mapping, maps.OneVersusRest) else (mapping,)


def parameter_count(mapping: maps.Map) -> int:
    parts = parts_of(mapping)
    return sum(np.size(getattr(part, item.name)) for part in parts for item in fields(part))


def require_at_most(most: int, found: int, noun: str, target: str, alternative: str) -> None:
    if found > most:
        raise CalibrationError(
            f"This calibrator is too large for {target}: {counted(found, noun)}, where the limit "
            f"is {most:,}. {alternative}, or apply the calibrator file with calib apply."
        )


def require_width(calibrator: Calibrator, columns: Sequence[str]) -> None:
    """Refuse a number of score columns that this calibrator cannot take."""
    count = len(calibrator.classes)
    widths, wanted = {
        "binary": ((1, 2), "the positive class's column, or the negative's and the positive's"),
        "top-label": ((1,), "one column: the confidence in the predicted class"),
        "multiclass": ((count,), f"{count:,} columns, one a class, in the order of its classes"),
    }[calibrator.kind]
    if len(columns) not in widths:
        raise CalibrationError(
            f"columns= names {counted(len(columns), 'column')}, but this calibrator takes {wanted}."
        )


def cut_class(calibrator: Calibrator) -> int | None:
    """The index of the class that the threshold cuts. None: the only score, or the highest."""
    choice = calibrator.threshold
    if choice is None or choice.of_class is None:
        return None
    return calibrator.classes.index(choice.of_class)


def cut_value(calibrator: Calibrator) -> float | None:
    choice = calibrator.threshold
    return None if choice is None or choice.value is None else float(choice.value)


def slopes(x: Array, y: Array) -> Array:
    """The slope to the right of each knot, as `numpy.interp` computes it; flat after the last."""
    with np.errstate(over="ignore"):
        rises = np.append(np.diff(y) / np.diff(x), 0)
    if not np.isfinite(rises).all():
        raise CalibrationError(
            "This calibrator's curve has knots too close together to export. Fit it on logits, "
            "or choose another method."
        )
    return rises


def log_cuts(cuts: Array) -> Array:
    """For each cut, the highest log-probability that the library puts at or below it.

    Engines differ in the last bit of exp, which would decide the bin of a score on an edge.
    """
    low, high = np.full(len(cuts), LOWEST_LOG - 1), np.ones(len(cuts))
    while ((low < (middle := (low + high) / 2)) & (middle < high)).any():
        below = np.exp(middle).clip(max=1) <= cuts
        low, high = np.where(below, middle, low), np.where(below, high, middle)
    return low
