"""What becomes of a faulty row: it is left out with a reason, or refused by its cell."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from ..util import Array, CalibrationError, Setting, counted
from .column import Column
from .table import Table

IGNORED = "an ignored value"


def bad_cell(
    column: Column, row: int, problem: str, fix: str, *settings: Setting | str
) -> CalibrationError:
    where = f'{column.lines.place(row).capitalize()}, column "{column.name}"'
    return CalibrationError(f'{where} has "{column.cell(row)}", {problem}.', fix, *settings)


@dataclass
class Gaps:
    table: Table
    ignore: tuple[str, ...]
    reasons: dict[str, Array] = field(default_factory=dict)  # the rows of each
    kept: Array | None = None  # a mask; None while no row is left out

    def leave_out(self, reason: str, mask: Array) -> None:
        """A row is reported under the first reason that it meets; with no reason, not at all."""
        if len(rows := np.flatnonzero(self.left(mask))):
            self.kept = np.ones(len(mask), bool) if self.kept is None else self.kept
            self.kept[rows] = False
            self.reasons[reason] = np.union1d(self.reasons.get(reason, rows), rows)

    def left(self, mask: Array) -> Array:
        return mask if self.kept is None else mask & self.kept

    def part(self, array: Array) -> Array:
        return array if self.kept is None else array[self.kept]

    def row(self, kept_row: int) -> int:
        """The place in the table of one of the kept rows."""
        return kept_row if self.kept is None else int(np.flatnonzero(self.kept)[kept_row])

    def ignoring(self, values: Sequence[str]) -> Setting:
        """The setting that leaves out these values too."""
        found = tuple(dict.fromkeys([*self.ignore, *values]))
        return Setting("ignore", found[0] if len(found) == 1 else found)

    def leave_out_blank(self, mask: Array) -> None:
        """Those of these rows that hold nothing at all, which spreadsheets leave behind."""
        columns, rows = self.table.columns.values(), np.flatnonzero(mask)
        if len(columns) > 1 and all(column.is_text for column in columns):
            for column in columns:
                trimmed = pc.utf8_trim_whitespace(column.data.take(rows)).fill_null("")
                rows = rows[np.asarray(pc.equal(trimmed, ""), bool)]
            self.leave_out("", np.isin(np.arange(len(mask)), rows))

    def notes(self) -> list[str]:
        lines = next(iter(self.table.columns.values())).lines
        found = [
            (len(rows), f"with {why} ({lines.places(rows)})")
            for why, rows in self.reasons.items()
            if why
        ]
        why = "; ".join(f"{size:,} {text}" for size, text in found)
        if self.kept is not None and not self.kept.any():
            raise CalibrationError(
                f"No row is usable: {why or 'all are empty or count 0'}.",
                "Check the file, or name the columns with {} and {}.",
                *("label", "scores"),
            )
        total = counted(sum(size for size, _ in found))
        if len(found) == 1:
            return [f"{total} left out, {found[0][1]}."]
        return [f"{total} left out: {why}."] if found else []
