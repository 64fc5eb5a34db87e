"""Numbers and names as they stand in a sentence."""

import math
from collections.abc import Iterable
from typing import SupportsFloat


def listed(names: Iterable[object], most: int = 8) -> str:
    """Quote the first few names, for a message."""
    quoted = [f'"{str(name)[:60]}"' for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def counted(number: SupportsFloat, noun: str = "row") -> str:
    """Write "1 row" or "1,200 rows"."""
    plural = noun + ("es" if noun.endswith("s") else "s")
    return f"{float(number):,.0f} {noun if number == 1 else plural}"


def points(share: float) -> str:
    """A difference of probabilities, in percentage points."""
    size = 100 * abs(share)
    return f"{size:.1f} points" if size >= 0.95 or size < 1e-6 else f"{size:.2g} points"


def percent(share: float) -> str:
    """A share with enough digits to tell it from 0% and 100%."""
    room = min(share, 1 - share)
    digits = min(max(-math.floor(math.log10(room)) - 1, 1), 5) if room > 0 else 1
    return f"{share:.{digits}%}"
