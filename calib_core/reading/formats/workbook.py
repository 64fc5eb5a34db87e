"""Spreadsheets: the sheet that holds predictions, read like a text file."""

import datetime
import re
import zipfile
from typing import IO, Any

import pyarrow as pa
from python_calamine import CalamineWorkbook

from ...util import CalibrationError
from .. import limits, words
from ..column import Lines
from ..table import Table, table_of
from .header import find_header

MOST_SHEET_CELLS = 30_000_000


def require_modest(archive: zipfile.ZipFile) -> None:
    """A sheet is laid out in full up to its furthest cell, however few cells are filled."""
    size = sum(member.file_size for member in archive.infolist())
    limits.require_within(size, limits.MOST_WORKBOOK_BYTES, "bytes of unpacked sheets")
    for name in archive.namelist():
        if "worksheets/" in name and name.endswith(".xml"):
            filled = re.findall(rb' r="([A-Z]{1,3})([0-9]{1,9})"[^>/]*>', archive.read(name))
            rows = max((int(row) for _, row in filled), default=0)
            last = max({column for column, _ in filled}, key=lambda c: (len(c), c), default=b"")
            width = sum((letter - 64) * 26**power for power, letter in enumerate(last[::-1]))
            limits.require_within(rows * width, MOST_SHEET_CELLS, "cells in one sheet")


def read_workbook(stream: IO[bytes]) -> Table:
    try:
        book = CalamineWorkbook.from_filelike(stream)
        sheets = {
            name: book.get_sheet_by_name(name).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a fault in the library's Rust code is no Exception
        raise CalibrationError(
            f"The workbook cannot be opened ({error}). Save it again, with no password, or as CSV."
        ) from None
    grids = {name: _grid(rows) for name, rows in sheets.items() if rows}
    if not grids:
        return table_of([])
    name = max(grids, key=lambda name: _promise(*grids[name][:2]))
    headers, rows, start = grids[name]
    notes = [f'Of {len(grids)} sheets, only "{name}" was read.'] if len(grids) > 1 else []
    columns = (pa.chunked_array([column], pa.string()) for column in zip(*rows, strict=True))
    return table_of(zip(headers, columns, strict=False), Lines("row", start + 1), notes)


def _grid(values: list[list[Any]]) -> tuple[list[str], list[list[str]], int]:
    used = [p for p in range(len(values[0])) if any(row[p] != "" for row in values)]
    rows = [[_text(row[place]) for place in used] for row in values]
    headers, start = find_header(rows[:200], len(used))
    return headers, rows[start:], start


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return value.isoformat() if isinstance(value, datetime.date) else str(value)


def _promise(headers: list[str], rows: list[list[str]]) -> tuple[bool, bool, int]:
    has_fractions = any(re.search(r"[0-9][.,][0-9]", cell) for row in rows[:50] for cell in row)
    return has_fractions, len(rows) > 9 and any(map(words.is_plain, headers)), len(rows)
