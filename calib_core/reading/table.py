"""A parsed file: named columns of one length, with no meaning attached yet."""

import re
import unicodedata
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..util import Array, CalibrationError, listed
from . import limits, words
from .column import Column, Lines, cell_text
from .nested import unpacked
from .questions import which_column


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    columns: dict[str, Column]  # with records unpacked
    written: tuple[tuple[str, Any], ...]  # headers and cells as the file has them
    notes: tuple[str, ...] = ()
    encoding: str | None = None  # None if the format is not text
    sheets: tuple[str, ...] = ()  # all that a workbook has
    sheet: str | None = None  # the one that was read

    @property
    def names(self) -> tuple[str, ...]:
        """The names that `label=` and `scores=` take. A column of vectors is one name."""
        return tuple(self.columns)

    @property
    def rows(self) -> int:
        return len(self.written[0][1])

    @property
    def lines(self) -> Lines:
        return next(iter(self.columns.values())).lines

    def find(self, name: str | None) -> Column | None:
        """The column of this name, or else the only one that differs just in case or spaces."""
        if name is None or name in self.columns:
            return self.columns.get(name or "")
        alike = [c for c in self.columns.values() if loose_name(c.name) == loose_name(name)]
        return alike[0] if len(alike) == 1 else None

    def require(self, name: str, setting: str) -> Column:
        column = self.find(name)
        if column is None:
            cause = f'There is no column "{name}". The columns are {listed(self.names, 20)}.'
            raise which_column(cause, setting)
        return column

    def weight_column(self, name: str) -> Column:
        """The column behind a weight's name, where "1/rate" means the inverse of "rate"."""
        return self.find(name) or self.require(name.removeprefix("1/"), "weight")

    def without(self, names: Container[str]) -> "Table":
        kept = {name: column for name, column in self.columns.items() if name not in names}
        return replace(self, columns=kept)

    def take(self, rows: Array) -> "Table":
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        written = tuple((name, column.data) for name, column in columns.items())
        return replace(self, columns=columns, written=written)

    def __repr__(self) -> str:
        return f"<Table: {self.rows:,} rows, columns {listed(self.names)}>"


def table_of(
    written: Iterable[tuple[str, Any]],
    lines: Lines | None = None,
    notes: Sequence[str] = (),
    keys: tuple[str, ...] = (),
) -> Table:
    """Build a table from headers and cells. `keys` names the entries of vectors of its length."""
    written = tuple((cell_text(header), data) for header, data in written)
    if not written or len(written[0][1]) == 0:
        raise CalibrationError("The file has no rows. Give a file with one prediction per row.")
    limits.require_shape(len(written[0][1]), len(written))
    names = distinct_names([header for header, _ in written])
    columns = [
        Column(name, data, lines or Lines()) for name, (_, data) in zip(names, written, strict=True)
    ]
    if keys:
        columns = [replace(c, keys=keys) if c.width == len(keys) else c for c in columns]
    columns = _without_huge_vectors(unpacked(columns))
    names = distinct_names([column.name for column in columns])
    by_name = {
        name: column if name == column.name else replace(column, name=name)
        for name, column in zip(names, columns, strict=True)
    }
    return Table(by_name, written, tuple(notes))


def _without_huge_vectors(columns: list[Column]) -> list[Column]:
    """Drop columns such as an image per row. If one must be the scores, refuse the file."""
    huge = [column for column in columns if column.width > limits.MAX_CLASSES]
    others = [column for column in columns if column not in huge]
    if huge and (len(others) < 2 or any(words.score_word(column.name) for column in huge)):
        raise limits.too_large(limits.MAX_CLASSES, "classes")
    return others


def distinct_names(headers: Sequence[str]) -> list[str]:
    """Name a column with no header by its place, and number the repeats of a name."""
    names: dict[str, None] = {}
    for place, header in enumerate(headers, 1):
        name = unicodedata.normalize("NFC", header).strip().strip("\ufeff") or f"column {place}"
        while name in names:
            name = f"{name} ({place})"
        names[name] = None
    return list(names)


def is_unnamed(name: str) -> bool:
    return bool(re.fullmatch(r"column [0-9]+", name))


def loose_name(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name).strip().casefold()
