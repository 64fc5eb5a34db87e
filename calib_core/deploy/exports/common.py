"""What every export needs to know about a calibrator."""

from dataclasses import fields

import numpy as np

from ...calibrator import Calibrator
from ...decisions import ThresholdChoice, policies
from ...methods import maps
from ...util import Array, CalibrationError, counted

LOWEST_LOG = -750.0  # exp is 0 from here down
NEVER = 2.0  # the cut of a class without a rule: no probability reaches it

# The forms whose results include the decided class.
ClassPolicy = policies.EitherClass | policies.PerClass | policies.Band | policies.LeastCost


def parts_of(mapping: maps.Map) -> tuple[maps.Map, ...]:
    return mapping.maps if isinstance(mapping, maps.OneVersusRest | maps.PerTag) else (mapping,)


def parameter_count(calibrator: Calibrator) -> int:
    parts = parts_of(calibrator.map)
    in_map = sum(np.size(getattr(part, item.name)) for part in parts for item in fields(part))
    return in_map + np.size(getattr(calibrator.policy, "costs", ()))


def require_at_most(most: int, found: int, noun: str, target: str, alternative: str) -> None:
    if found > most:
        raise CalibrationError(
            f"This calibrator is too large for {target}: {counted(found, noun)}, where the limit "
            f"is {most:,}. {alternative}, or apply the calibrator file with calib apply."
        )


def cut_of(rule: ThresholdChoice | None) -> float:
    return NEVER if rule is None or rule.value is None else float(rule.value)


def class_cuts(form: policies.EitherClass | policies.PerClass | policies.PerTag) -> Array:
    """A finite cut for each class or tag."""
    if isinstance(form, policies.EitherClass):
        return np.full(len(form.classes), form.cut)
    return form.cuts.clip(max=NEVER)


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
