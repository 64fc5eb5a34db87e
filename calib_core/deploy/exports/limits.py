"""Refuse a calibrator that is too large for an export target."""

from typing import Any

import numpy as np

from ...calibrator import Calibrator
from ...decisions import policies
from ...methods import maps
from ...util import CalibrationError, counted

SMALLER_METHOD = "choose a smaller method such as temperature"


def parameter_count(calibrator: Calibrator) -> int:
    count = _numbers_in(calibrator.map)
    if calibrator.segments is not None:
        count += sum(term.shift.size + term.slope.size for term in calibrator.segments.terms)
    if isinstance(calibrator.policy, policies.LeastCost):
        count += np.size(calibrator.policy.costs)
    return count


def _numbers_in(part: Any) -> int:
    if isinstance(part, maps.OneVersusRest | maps.PerTag):
        return sum(map(_numbers_in, part.maps))
    if isinstance(part, maps.Ranked):
        return _numbers_in(part.step) + _numbers_in(part.then)
    return sum(np.size(value) for value in vars(part).values())


def require_at_most(most: int, found: int, noun: str, target: str, alternative: str) -> None:
    if found > most:
        raise CalibrationError(
            f"This calibrator is too large for {target}: {counted(found, noun)}, where the limit "
            f"is {most:,}. You can {alternative}, or apply the calibrator file with calib apply."
        )
