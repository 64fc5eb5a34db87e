"""What the user asks of a check."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, TypeAlias, get_args

from ...data import class_name
from ...measures import PERIODS
from ...util import CalibrationError, Setting, require_choice

Topic: TypeAlias = Literal["promise", "calibration", "shift"]

TOPICS: tuple[Topic, ...] = get_args(Topic)
TOLERANCE = 0.25
FAIL_ON: tuple[Topic, ...] = ("promise", "calibration")


@dataclass(frozen=True)
class CheckOptions:
    """The keywords of `check` that do not say how to read a file. Build it with `check_options`."""

    tolerance: float = TOLERANCE
    fail_on: tuple[Topic, ...] = FAIL_ON
    by: tuple[str, ...] = ()
    period: str | None = None


def check_options(
    tolerance: Any = TOLERANCE,
    fail_on: Any = None,
    by: Any = None,
    period: Any = None,
    fail_on_shift: bool = False,
) -> CheckOptions:
    """Validate the options as users give them: one name or several."""
    if not (isinstance(tolerance, Real) and 0 <= float(tolerance) < math.inf):
        raise CalibrationError(
            f"A tolerance is a share of the odds, 0 or more, not {tolerance!r}.",
            "The default is {}.",
            Setting("tolerance", TOLERANCE),
        )
    if period is not None:
        require_choice("period", period, list(PERIODS))

    named = list(FAIL_ON) if fail_on is None else _names(fail_on)
    if fail_on_shift:
        named.append("shift")
    for name in named:
        require_choice("reason to fail", name, TOPICS)
    if not named:
        raise CalibrationError(
            "Nothing is chosen that could fail the check.",
            'Give {} one or more of "promise", "calibration" and "shift".',
            "fail_on",
        )
    topics = tuple(topic for topic in TOPICS if topic in named)
    columns = tuple(dict.fromkeys(filter(None, _names(by))))
    return CheckOptions(float(tolerance), topics, columns, period)


def _names(given: Any) -> list[str]:
    if given is None:
        return []
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = [given]
    return [class_name(name).strip() for name in given]
