"""Spreadsheets: one sheet, read like a text file."""

import datetime
import re
import zipfile
from dataclasses import replace
from typing import IO, Any, NamedTuple

import pyarrow as pa

from ...util import CalibrationError, Note, listed
from .. import limits, words
from ..column import Lines
from ..questions import choices
from ..table import Table, table_of
from .header import find_header

_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})([0-9]{1,9})"[^>/]*>')


class Grid(NamedTuple):
    headers: list[str]
    rows: list[list[str]]
    rows_above: int  # the header and any titles


def require_modest(archive: zipfile.ZipFile) -> None:
    """Refuse a workbook past the stated limits before the library lays it out in memory.

    The library fills a sheet up to its furthest cell, however few cells are used, and cannot say
    beforehand where that is. So the cells' addresses are picked out of the XML.
    """
    size = sum(member.file_size for member in archive.infolist())
    limits.require_within(size, limits.MAX_WORKBOOK_BYTES, "bytes of unpacked sheets")
    for name in archive.namelist():
        if "worksheets/" in name and name.endswith(".xml"):
            addresses = _FILLED_CELL.findall(archive.read(name))
            rows = max((int(row) for _, row in addresses), default=0)
            columns = max(map(_column_number, {letters for letters, _ in addresses}), default=0)
            limits.require_within(rows * columns, limits.MAX_SHEET_CELLS, "cells in one sheet")


def _column_number(letters: bytes) -> int:
    """A is 1, Z is 26 and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def read_workbook(stream: IO[bytes], sheet: str | None) -> Table:
    """The named sheet, or else the one visible sheet that looks most like predictions."""
    names, values = _load(stream, sheet)
    grids = {name: _grid(rows) for name, rows in values.items() if rows}
    if not grids and (len(names) > 1 or sheet not in (None, *names)):
        cause = f'No sheet "{sheet}" holds rows.' if sheet else "No visible sheet holds rows."
        raise CalibrationError(f"{cause} The sheets are {listed(names, 20)}.", "Set {}.", "sheet")
    if not grids:
        return table_of([])
    name, notes = _chosen(grids), []
    if len(grids) > 1 or (sheet is None and len(values) < len(names)):
        cause = f'Of {len(names)} sheets, only "{name}" was read.'
        notes = [Note(cause, "For another, set {}.", "sheet")]
    headers, rows, start = grids[name]
    columns = (pa.chunked_array([column], pa.string()) for column in zip(*rows, strict=True))
    table = table_of(zip(headers, columns, strict=False), Lines("row", start + 1), notes)
    return replace(table, sheets=names, sheet=name)


def _load(stream: IO[bytes], sheet: str | None) -> tuple[tuple[str, ...], dict[str, Any]]:
    """The names of all sheets, and the cells of the named one or of the visible ones."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(stream)
        return tuple(book.sheet_names), {
            each.name: book.get_sheet_by_name(each.name).to_python(skip_empty_area=False)
            for each in book.sheets_metadata
            if (each.name == sheet if sheet else each.visible == SheetVisibleEnum.Visible)
        }
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a fault in the library's Rust code is no Exception
        raise CalibrationError(
            f"The workbook cannot be opened ({error}). Save it again, with no password, or as CSV."
        ) from None


def _grid(values: list[list[Any]]) -> Grid:
    used = [p for p in range(len(values[0])) if any(row[p] != "" for row in values)]
    rows = [[_text(row[place]) for place in used] for row in values]
    headers, start = find_header(rows[:200])
    return Grid(headers, rows[start:], start)


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return value.isoformat() if isinstance(value, datetime.date) else str(value)


def _chosen(grids: dict[str, Grid]) -> str:
    ranks = {name: _rank(grid.headers, grid.rows) for name, grid in grids.items()}
    best = [name for name, rank in ranks.items() if rank == max(ranks.values())]
    if len(best) > 1:
        cause = f"Several sheets could hold the predictions: {listed(best)}."
        raise CalibrationError(cause, *choices("sheet", best))
    return best[0]


def _rank(headers: list[str], rows: list[list[str]]) -> tuple[bool, bool, bool]:
    """Predictions have fractions, more rows than a summary, and often known headers."""
    has_fractions = any(re.search(r"[0-9][.,][0-9]", cell) for row in rows[:50] for cell in row)
    return has_fractions, len(rows) > 9, any(map(words.is_plain, headers))
