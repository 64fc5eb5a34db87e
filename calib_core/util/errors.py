"""The one error that bad input raises, and the wording that messages share."""

from collections.abc import Iterable, Sequence
from typing import SupportsFloat


class CalibrationError(ValueError):
    """Bad input. The message names the cause and the way out."""


def listed(names: Iterable[object], most: int = 8) -> str:
    """Quote the first few names, for a message."""
    quoted = [f'"{str(name)[:60]}"' for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def counted(number: SupportsFloat, noun: str = "row") -> str:
    """Write "1 row" or "1,200 rows"."""
    plural = noun + ("es" if noun.endswith("s") else "s")
    return f"{float(number):,.0f} {noun if number == 1 else plural}"


def require_choice(what: str, value: object, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise CalibrationError(f'Unknown {what} "{value}". Choose from {listed(choices, 20)}.')


def require_whole(what: str, value: object, low: int, high: int) -> None:
    whole = hasattr(value, "__index__") and not isinstance(value, bool)
    if not whole or not low <= value <= high:  # type: ignore[operator]
        raise CalibrationError(
            f"{what} must be a whole number from {low:,} to {high:,}, not {value!r}."
        )
