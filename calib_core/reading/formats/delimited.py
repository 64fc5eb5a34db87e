"""CSV, TSV and space-separated text, a block at a time.

Arrow reads regular blocks. It cannot read three documented forms: rows that lack their last cells,
columns aligned with spaces, and comment lines. Python's slower csv module reads blocks with those.
"""

import csv
import io
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ...util import CalibrationError
from .. import limits, words
from ..column import Lines, as_text, is_text
from ..table import Table, table_of
from .buffers import arrow_input
from .header import find_header
from .separator import separator_of

BATCH_BYTES = 8 << 20
WIDE = 50  # columns; narrower tables are read in smaller blocks
_END = "\x1e"  # follows the last line, so it lands in a cell only if a quote is still open
_FIELD_LIMIT = threading.Lock()
HEAD_LINES = 200
HEAD_BYTES = 2 << 20


NumberTypes = dict[int, pa.DataType]


class Record(NamedTuple):
    """One row's cells. A quoted cell may run over several lines."""

    lines_before: int
    last_line: int
    cells: list[str]


class Block(NamedTuple):
    data: pa.Table
    lines: Lines
    line_count: int  # blank lines and comments too


@dataclass(frozen=True)
class Shape:
    separator: str
    headers: list[str]
    skipped: int  # lines above the data
    # The columns that a large file parses at once, by place: long fractions, and labels 0 and 1.
    number_types: NumberTypes = field(default_factory=dict)


def shape_of(text: IO[str]) -> Shape:
    """Find the separator and the header from the first lines."""
    head = _first_lines(text)
    separator = separator_of("".join(head))
    with _long_cells():
        records = list(_split(head, separator))
    rows = [record.cells for record in records]
    limits.require_shape(1, max(map(len, rows), default=0))
    headers, start = find_header(rows)
    skipped = records[start].lines_before if start < len(rows) else len(head)

    first_columns = zip(headers, *rows[start:], strict=False)
    types = [_number_type(header, cells) for header, *cells in first_columns]
    return Shape(
        separator, headers, skipped, {p: kind for p, kind in enumerate(types) if kind is not None}
    )


def _number_type(header: str, first_cells: list[str]) -> pa.DataType | None:
    if any(map(_is_long_fraction, first_cells[:5])):
        return pa.float64()
    is_label = words.role(header) in ("truth", "label", "correct")
    return pa.int8() if is_label and set(first_cells) <= {"0", "1"} else None


def _first_lines(text: IO[str]) -> list[str]:
    """The leading lines, with any remarks above the table made ready for the header search."""
    lines: list[str] = []
    size = 0
    while len(lines) < HEAD_LINES and size < HEAD_BYTES and (line := text.readline(1 << 24)):
        lines.append(line)
        size += len(line)
    for index, line in enumerate(lines):
        if line.startswith("sep="):  # Excel's note of the separator
            lines[index] = "\n"
        elif line.startswith("#"):  # NumPy writes its header as a comment
            lines[index] = re.sub(r"^#+(?: +|(?=[a-z]))", "", line)
        elif line.strip():
            break
    return lines


def _is_long_fraction(cell: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,3}\.[0-9]{3,}[1-9]0*|-?[0-9.]+[eE]-[0-9]+", cell))


def read_delimited(text: IO[str], shape: Shape, is_large: bool = False) -> Table:
    """All the rows. Of a large file, numbers are parsed at once, and their text is not kept."""
    parts, rows = [], 0
    for part in blocks(text, shape, shape.number_types if is_large else {}):
        parts.append(part)
        rows += len(part.data)
        limits.require_shape(rows, len(shape.headers))
    if not parts:
        return table_of([])
    columns = map(_joined, zip(*(part.data.columns for part in parts), strict=True))
    lines, last = Lines("line", parts[0].lines.number(0)), parts[-1]
    if last.lines.number(len(last.data) - 1) != lines.number(rows - 1):
        numbers = [part.lines.all_numbers(len(part.data)) for part in parts]
        lines = Lines("line", numbers=np.concatenate(numbers))
    return table_of(zip(shape.headers, columns, strict=True), lines)


def _joined(parts: tuple[pa.ChunkedArray, ...]) -> pa.ChunkedArray:
    if any(is_text(part.type) for part in parts):
        parts = tuple(map(as_text, parts))
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks])


def blocks(text: IO[str], shape: Shape, numbers: NumberTypes) -> Iterator[Block]:
    """The rows, a few megabytes at a time. Arrow's own streaming reader reads far ahead."""
    size = BATCH_BYTES if len(shape.headers) > WIDE else BATCH_BYTES // 4
    lines_done = sum(1 for _ in islice(text, shape.skipped))
    while block := _next_block(text, size):
        part = _regular(block, shape, lines_done, numbers) or _ragged(
            block, text, shape, lines_done
        )
        lines_done += part.line_count
        if len(part.data):
            yield part


def _next_block(text: IO[str], size: int) -> str:
    """Whole lines, which end outside a quoted cell if the quotes are paired."""
    parts = [text.read(size), text.readline()]
    quotes, extra = sum(part.count('"') for part in parts if '"' in part), 0
    while quotes % 2 and extra < size and (line := text.readline()):
        parts.append(line)
        quotes, extra = quotes + line.count('"'), extra + len(line)
    block = "".join(parts)
    if parts[-1].endswith(("\n", "\r")):
        return block
    last = block.rstrip("\r\n\x1a")
    return last and last + "\n"


def _regular(block: str, shape: Shape, lines_done: int, numbers: NumberTypes) -> Block | None:
    """The block as Arrow reads it, or None if Arrow cannot read it correctly."""
    if shape.separator == " " and ("  " in block or "\t" in block):
        return None
    content = block.encode()
    try:
        data = _read_csv(content, shape, numbers)
    except pa.ArrowInvalid:
        # A word among the scores is kept as text, to be named in an error later.
        return _regular(block, shape, lines_done, {}) if numbers else None
    texts = [column for column in data.columns if is_text(column.type)]
    if not len(data) or ('"' in block and _has_stray_quotes(data, texts)):
        return None

    line_count = int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n")))
    if line_count == len(data):
        return Block(data, Lines("line", lines_done + 1), line_count)
    lines_per_row = np.ones(len(data), int)
    for column in texts:
        lines_per_row += np.asarray(pc.count_substring(column, "\n"))
    if lines_per_row.sum() != line_count:  # Arrow skipped blank lines, and does not say where
        return None
    first_lines = lines_done + 1 + lines_per_row.cumsum() - lines_per_row
    return Block(data, Lines("line", numbers=first_lines), line_count)


def _read_csv(content: bytes, shape: Shape, numbers: NumberTypes) -> pa.Table:
    names = [str(place) for place in range(len(shape.headers))]
    types = dict.fromkeys(names, pa.string()) | {names[place]: numbers[place] for place in numbers}
    half = max(len(content) // 2 + 1, 1 << 20)  # for two threads
    parsing = {"newlines_in_values": b'"' in content, "ignore_empty_lines": len(names) > 1}
    return pyarrow.csv.read_csv(
        arrow_input(content),
        pyarrow.csv.ReadOptions(column_names=names, block_size=half),
        pyarrow.csv.ParseOptions(delimiter=shape.separator, **parsing),
        pyarrow.csv.ConvertOptions(column_types=types),
    )


def _has_stray_quotes(data: pa.Table, texts: list[pa.ChunkedArray]) -> bool:
    """Arrow ignores a quote after padding, and makes one cell of all after an unclosed quote."""
    is_open = str(data.columns[-1][-1].as_py()).endswith("\n")
    return is_open or any(pc.any(pc.starts_with(column, ' "')).as_py() for column in texts)


def _ragged(block: str, rest: IO[str], shape: Shape, lines_done: int) -> Block:
    """Fit each row to the header's width. The last one may run on into the rest of the text."""
    lines, width = list(io.StringIO(block, newline="")), len(shape.headers)
    line_numbers, rows, line_count = [], [], 0
    with _long_cells():
        for record in _split(chain(lines, rest, [_END]), shape.separator):
            line, line_count = lines_done + record.lines_before + 1, record.last_line
            if record.cells and record.cells[-1].endswith(_END):
                raise CalibrationError(f"Line {line:,} opens a quote that never ends. Close it.")
            if not _is_blank_or_comment(record.cells, width):
                line_numbers.append(line)
                rows.append(_fitted(record.cells, width, line))
            if line_count >= len(lines):
                break
    columns = [pa.array([row[place] for row in rows], pa.string()) for place in range(width)]
    data = pa.table(columns, names=[str(place) for place in range(width)])
    return Block(data, Lines("line", numbers=np.array(line_numbers, int)), line_count)


def _is_blank_or_comment(row: list[str], width: int) -> bool:
    if not row:
        return width > 1  # in a single column, a blank line is an empty cell
    return len(row) != width and row[0].startswith(("#", "%"))


def _fitted(row: list[str], width: int, line: int) -> list[str]:
    if len(row) == width:
        return row
    if any(cell.strip() for cell in row[width:]):
        raise CalibrationError(
            f"Line {line:,} has {len(row):,} cells, but the table has {width:,} columns; the "
            f'first extra cell is "{row[width][:60]}". Quote cells that hold the separator.'
        )
    return (row + [""] * width)[:width]


def _split(lines: Iterable[str], separator: str) -> Iterator[Record]:
    if separator == " ":
        lines = map(_without_padding, lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    lines_before = 0
    for cells in reader:
        yield Record(lines_before, reader.line_num, cells)
        lines_before = reader.line_num


def _without_padding(line: str) -> str:
    return line if line == _END else line.replace("\t", " ").strip(" \r\n") + "\n"


@contextmanager
def _long_cells() -> Iterator[None]:
    """A cell may hold a document. The csv module's limit is global, so it is put back."""
    with _FIELD_LIMIT:
        usual = csv.field_size_limit(max(limits.MAX_CELL_CHARACTERS, csv.field_size_limit()))
        try:
            yield
        finally:
            csv.field_size_limit(usual)
