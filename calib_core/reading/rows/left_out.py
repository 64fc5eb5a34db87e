"""What becomes of a faulty row: it is left out with a reason, or refused by its cell."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ...util import Array, CalibrationError, Setting, counted
from ..column import Column, Lines

IGNORED = "an ignored value"
UNREPORTED = ""


def bad_cell(
    column: Column, row: int, problem: str, fix: str, *settings: Setting | str
) -> CalibrationError:
    return CalibrationError(
        f'{place_of(column, row)} has "{column.cell(row)}", {problem}.', fix, *settings
    )


def place_of(column: Column, row: int) -> str:
    return f'{column.lines.place(row).capitalize()}, column "{column.name}"'


def also_ignoring(ignore: Sequence[str], values: Sequence[str]) -> Setting:
    """The setting that leaves out these values too."""
    found = tuple(dict.fromkeys([*ignore, *values]))
    return Setting("ignore", found[0] if len(found) == 1 else found)


@dataclass
class LeftOut:
    """The rows of one table that have been left out so far, each under its first reason."""

    lines: Lines
    kept: Array  # a mask over the table's rows
    rows_by_reason: dict[str, Array] = field(default_factory=dict)

    def add(self, reason: str, mask: Array) -> None:
        rows = np.flatnonzero(mask & self.kept)
        if len(rows):
            self.kept = self.kept & ~mask
            earlier = self.rows_by_reason.get(reason, rows[:0])
            self.rows_by_reason[reason] = np.sort(np.concatenate([earlier, rows]))

    def first_kept(self, mask: Array) -> int | None:
        """The first of these rows that has not been left out."""
        mask = mask & self.kept
        return int(mask.argmax()) if mask.any() else None

    @property
    def reasons(self) -> list[tuple[int, str]]:
        """Such as (2, "with no score (lines 5, 8)")."""
        return [
            (len(rows), f"with {reason} ({self.lines.places(rows)})")
            for reason, rows in self.rows_by_reason.items()
            if reason != UNREPORTED
        ]

    @property
    def summary(self) -> str:
        return "; ".join(f"{rows:,} {reason}" for rows, reason in self.reasons)

    def notes(self) -> list[str]:
        reasons = self.reasons
        total = counted(sum(rows for rows, _ in reasons))
        if len(reasons) == 1:
            return [f"{total} left out, {reasons[0][1]}."]
        return [f"{total} left out: {self.summary}."] if reasons else []
