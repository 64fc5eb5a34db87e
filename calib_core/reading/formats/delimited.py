"""CSV, TSV and space-separated text, a block at a time.

Arrow reads regular blocks. Python's csv module, which is slower, reads ragged or padded ones.
"""

import csv
import io
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, cycle, islice
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ...util import CalibrationError
from .. import cells, limits
from ..column import Lines, as_text, is_text
from ..table import Table, table_of
from .buffers import arrow_input
from .header import find_header

BATCH_BYTES = 8 << 20
WIDE = 50  # columns; narrower tables are read in smaller blocks
_END = "\x1e"  # follows the last line, so it lands in a cell only if a quote is still open
_FIELD_LIMIT = threading.Lock()
ONE_COLUMN = "\x1f"
SEPARATORS = "\x01\t;|, "  # in order of preference: a comma may be a decimal mark
_WITHIN_CELL = re.compile(r'"[^"]*"|\[[^][]*\]|\([^()\n]*\)|\{[^{}\n]*\}')


class Block(NamedTuple):
    data: pa.Table
    lines: Lines
    line_count: int  # blank lines and comments too


@dataclass(frozen=True)
class Shape:
    separator: str
    headers: list[str]
    skipped: int  # lines above the data
    fractions: tuple[int, ...] = ()  # places of the columns that start with long, plain fractions


def shape_of(text: IO[str]) -> Shape:
    """Find the separator and the header from the first lines."""
    head: list[str] = []
    size = 0
    while len(head) < 200 and size < 2 << 20 and (line := text.readline(1 << 24)):
        head.append(line)
        size += len(line)
    for index, line in enumerate(head):
        if line.strip() and not line.startswith(("#", "sep=")):
            break
        # NumPy writes its header as a comment.
        head[index] = "\n" if line.startswith("sep=") else re.sub(r"^#+(?: +|(?=[a-z]))", "", line)
    separator = _separator_of("".join(head))
    with _long_cells():
        numbered = list(_split(head, separator))
    rows = [row for _, _, row in numbered]
    limits.require_shape(1, max(map(len, rows), default=0))
    headers, start = find_header(rows)
    skipped = numbered[start][0] if start < len(rows) else len(head)
    columns = enumerate(zip(headers, *rows[start : start + 5], strict=False))
    fractions = [p for p, (_, *first) in columns if any(map(_is_long_fraction, first))]
    return Shape(separator, headers, skipped, tuple(fractions))


def _is_long_fraction(cell: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,3}\.[0-9]{3,}[1-9]0*|-?[0-9.]+[eE]-[0-9]+", cell))


def read_delimited(text: IO[str], shape: Shape, floats: Iterable[int] = ()) -> Table:
    """All the rows. The columns in `floats` are parsed at once, and their text is not kept."""
    parts, rows = [], 0
    for part in blocks(text, shape, floats):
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


def blocks(text: IO[str], shape: Shape, floats: Iterable[int] = ()) -> Iterator[Block]:
    """The rows, a few megabytes at a time. Arrow's own streaming reader reads far ahead."""
    size = BATCH_BYTES if len(shape.headers) > WIDE else BATCH_BYTES // 4
    done = sum(1 for _ in islice(text, shape.skipped))
    while block := _next_block(text, size):
        part = _regular(block, shape, done, floats) or _ragged(block, text, shape, done)
        done += part.line_count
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


def _regular(block: str, shape: Shape, done: int, floats: Iterable[int]) -> Block | None:
    """None unless Arrow reads the block correctly."""
    if shape.separator == " " and ("  " in block or "\t" in block):
        return None
    content = block.encode()
    try:
        data = _read_csv(content, shape, floats)
    except pa.ArrowInvalid:
        return _regular(block, shape, done, ()) if floats else None
    texts = [column for column in data.columns if is_text(column.type)]
    if not len(data) or ('"' in block and _has_stray_quotes(data, texts)):
        return None
    breaks = int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n")))
    if breaks == len(data):
        return Block(data, Lines("line", done + 1), breaks)
    spans = sum((np.asarray(pc.count_substring(c, "\n")) for c in texts), np.ones(len(data), int))
    lines = Lines("line", numbers=done + 1 + spans.cumsum() - spans)
    return Block(data, lines, breaks) if spans.sum() == breaks else None


def _read_csv(content: bytes, shape: Shape, floats: Iterable[int]) -> pa.Table:
    names = [str(place) for place in range(len(shape.headers))]
    types = dict.fromkeys(names, pa.string()) | {names[place]: pa.float64() for place in floats}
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


def _ragged(block: str, rest: IO[str], shape: Shape, done: int) -> Block:
    """Fit each row to the header's width. The last one may run on into the rest of the text."""
    lines, width = list(io.StringIO(block, newline="")), len(shape.headers)
    numbers, rows, end = [], [], 0
    with _long_cells():
        for start, end, row in _split(chain(lines, rest, [_END]), shape.separator):
            line = done + start + 1
            if row and row[-1].endswith(_END):
                raise CalibrationError(f"Line {line:,} opens a quote that never ends. Close it.")
            is_comment = len(row) != width and (row[0].startswith(("#", "%")) if row else width > 1)
            if not is_comment:
                numbers.append(line)
                rows.append(row if len(row) == width else _fitted(row, width, line))
            if end >= len(lines):
                break
    columns = {str(p): pa.array([row[p] for row in rows], pa.string()) for p in range(width)}
    return Block(pa.table(columns), Lines("line", numbers=np.array(numbers, int)), end)


def _fitted(row: list[str], width: int, line: int) -> list[str]:
    if any(cell.strip() for cell in row[width:]):
        raise CalibrationError(
            f"Line {line:,} has {len(row):,} cells, but the table has {width:,} columns; the "
            f'first extra cell is "{row[width][:60]}". Quote cells that hold the separator.'
        )
    return (row + [""] * width)[:width]


def _split(lines: Iterable[str], separator: str) -> Iterator[tuple[int, int, list[str]]]:
    """Each record as (lines before it, its last line, its cells)."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip(" \r\n") + "\n" * (line != _END) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 0
    for row in reader:
        yield start, reader.line_num, row
        start = reader.line_num


@contextmanager
def _long_cells() -> Iterator[None]:
    """A cell may hold a document. The csv module's limit is global, so it is put back."""
    with _FIELD_LIMIT:
        usual = csv.field_size_limit(max(limits.MAX_CELL_CHARACTERS, csv.field_size_limit()))
        try:
            yield
        finally:
            csv.field_size_limit(usual)


def _separator_of(head: str) -> str:
    """The sniffer is shown no titles, and nothing that is quoted or part of a vector."""
    lines = [line.strip(" ") for line in re.split("[\r\n]", _WITHIN_CELL.sub("x", head))]
    lines = [line for line in lines if line.strip() and not line.startswith("#")] or [""]
    middle = len(lines) // 2
    header = [line for line in lines[: middle or 1] if not re.search("[0-9][.,][0-9]", line)][-1:]
    body = lines[middle:]
    if header and "," not in header[0] and all(map(_is_one_number, body)):
        return ONE_COLUMN
    allowed = SEPARATORS if any(map(_is_spaced, body[:3])) else SEPARATORS.rstrip(" ")
    marked = [line for line in body if set(line) & set(allowed)]
    body = marked if len(marked) >= len(body) / 2 else body
    # Each mark counts once per line, since rows may be ragged.
    sample = (
        "x" + "".join(set(line) & set(allowed)) for line in [*header, *islice(cycle(body), 99)]
    )
    sniffer = csv.Sniffer()
    sniffer.preferred = list(allowed)
    try:
        return sniffer.sniff("\n".join(sample), allowed).delimiter
    except csv.Error:
        return ONE_COLUMN


def _is_spaced(line: str) -> bool:
    """Spaces also occur within names and vectors, so a number must stand apart."""
    return any(map(cells.is_numeric, line.split(" "))) and not re.match(r"[^ ]*[;|,][0-9]+\.", line)


def _is_one_number(line: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]+(,[0-9]+%?)?", line))
