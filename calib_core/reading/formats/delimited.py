"""CSV, TSV and space-separated text, whole or in batches.

Arrow reads regular files. Python's csv module, which is slower, takes over for ragged ones.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ...util import CalibrationError
from .. import cells, limits
from ..column import Lines
from ..table import Table, table_of
from .buffers import arrow_input
from .header import find_header

SEPARATORS = "\t;|, "  # in order of preference: a comma may be a decimal mark
ONE_COLUMN = "\x1f"
WIDE = 50  # columns; from here, fractions are parsed at once and their text is not kept
BATCH_CELLS = 500_000
BATCH_BYTES = 8 << 20
_END = "\x1e"

csv.field_size_limit(1 << 26)  # a cell may hold a long vector or a document


@dataclass(frozen=True)
class Dialect:
    separator: str
    headers: list[str]
    skipped: int  # lines above the data
    quote: str = '"'
    is_regular: bool = True
    fractions: tuple[int, ...] = ()  # places of the columns that start with plain fractions


def text_of(stream: IO[bytes], encoding: str) -> IO[str]:
    return io.TextIOWrapper(stream, encoding.replace("utf-8", "utf-8-sig"), "replace", newline="")


def sniff(text: IO[str]) -> Dialect:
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
    separator, width = _separator(head)
    limits.require_shape(1, width)
    numbered = list(_split(head, separator))
    rows = [row for _, row in numbered]
    headers, start = find_header(rows, width)
    skipped = numbered[start][0] - 1 if start < len(rows) else len(head)
    first = rows[start] if start < len(rows) else []
    fractions = [
        place
        for place, cell in enumerate(first[: len(headers)] if width > WIDE else ())
        if re.fullmatch(r"-?[0-9]+\.[0-9]*[1-9][0-9]*|-?[0-9.]+[eE]-[0-9]+|0\.0+", cell)
    ]
    is_regular = not any(f'{separator} "' in line for line in head)
    return Dialect(separator, headers, skipped, '"', is_regular, tuple(fractions))


def _separator(head: list[str]) -> tuple[str, int]:
    """The separator that gives the most rows one width, and that width."""
    best, most = (ONE_COLUMN, 1), 0.0
    for separator in SEPARATORS:
        rows = [row for _, row in _split(head, separator) if any(row)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths:
            continue
        width = max(widths, key=lambda size: (widths[size], size))
        usual = [row for row in rows if len(row) == width]
        if separator == " " and not _stand_apart(usual[-1]):
            continue
        if separator == "," and _has_decimal_commas(rows):
            continue
        # A header may be one cell short or long; a line that does not split at all counts against.
        fit = len(usual) + sum(widths.values()) / 2
        if fit > most and sum(widths.values()) >= len(rows) / 2:
            wider = [len(row) for row in rows[:1] if len(row) > width and all(row[1:])]
            longer = wider and widths[wider[0]] > 1
            best, most = (separator, wider[0] if longer else width), fit
            if separator != " " and len(usual) > 0.8 * len(rows) and len(rows[0]) == width:
                break
    return best


def _stand_apart(row: list[str]) -> bool:
    """Spaces also occur within vectors and sentences, and after other separators."""
    numbers = [cell for cell in row if cells.is_numeric(cell) and not cell.endswith(",")]
    return bool(numbers) and not any(re.search(r"[\[\];\t]|,$|\..*,|,.*\.", cell) for cell in row)


def _has_decimal_commas(rows: list[list[str]]) -> bool:
    """One header over lines such as 0,5009."""
    halves = all(re.fullmatch(r"-?[0-9]+(,[0-9]+%?)?", ",".join(row)) for row in rows[1:])
    return len(rows[0]) == 1 and halves


def _split(
    lines: Iterable[str], separator: str, quote: str = '"'
) -> Iterator[tuple[int, list[str]]]:
    """Each record with the line that it starts on."""
    if separator == " ":
        lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)
    line = 1
    for row in reader:
        yield line, row
        line = reader.line_num + 1


def _records(text: IO[str], dialect: Dialect) -> Iterator[tuple[int, list[str]]]:
    """The rows of data, each as wide as the header, with their lines."""
    width = len(dialect.headers)
    lines = chain(islice(text, dialect.skipped, None), [_END])
    for start, row in _split(lines, dialect.separator, dialect.quote):
        line = start + dialect.skipped
        if row in ([_END], [_END.strip()]) or (not row and width > 1):
            continue
        if row and row[-1].endswith(_END):
            raise CalibrationError(f"Line {line:,} opens a quote that is never closed. Correct it.")
        if len(row) != width:
            if row and row[0].startswith(("#", "%")):
                continue
            if any(cell.strip() for cell in row[width:]):
                raise CalibrationError(
                    f"Line {line:,} has {len(row):,} cells, but the table has {width:,} columns; "
                    f'the first extra cell is "{row[width][:60]}". Quote cells that hold the '
                    "separator."
                )
            row = (row + [""] * width)[:width]
        yield line, row


def _from_rows(rows: list[list[str]], width: int) -> pa.Table:
    columns = [pa.array([row[place] for row in rows], pa.string()) for place in range(width)]
    return pa.table(columns, names=_places(width))


def _places(width: int) -> list[str]:
    return [str(place) for place in range(width)]


def _options(dialect: Dialect, block: int, quoted: bool, floats: Iterable[int] = ()) -> Any:
    names = _places(len(dialect.headers))
    types = dict.fromkeys(names, pa.string()) | {str(place): pa.float64() for place in floats}
    return {
        "read_options": pyarrow.csv.ReadOptions(
            column_names=names, skip_rows=dialect.skipped, block_size=block
        ),
        "parse_options": pyarrow.csv.ParseOptions(
            delimiter=dialect.separator,
            quote_char=dialect.quote,
            newlines_in_values=quoted,
            ignore_empty_lines=len(names) > 1,
        ),
        "convert_options": pyarrow.csv.ConvertOptions(column_types=types),
    }


def read_delimited(content: bytes, dialect: Dialect | None = None) -> Table:
    """Read UTF-8 text whole."""
    dialect = dialect or sniff(text_of(io.BytesIO(content), "utf-8"))
    width, end = len(dialect.headers), len(content)
    while end and content[end - 1] in b"\r\n\x1a":
        end -= 1
    breaks = _line_breaks(content, end)
    limits.require_within(breaks * width / 2, limits.MOST_CELLS, "cells")
    data = _read_regular(content, end, dialect)
    lines = Lines("line", dialect.skipped + 1)
    if data is None or len(data) != breaks + 1 - dialect.skipped or _ends_in_quote(data):
        records = _records(text_of(io.BytesIO(content[:end]), "utf-8"), dialect)
        numbers, parts = [np.empty(0, np.int64)], [_from_rows([], width)]
        while batch := list(islice(records, BATCH_CELLS // width)):
            numbers.append(np.array([line for line, _ in batch]))
            parts.append(_from_rows([row for _, row in batch], width))
        data, lines = pa.concat_tables(parts), Lines("line", numbers=np.concatenate(numbers))
    return table_of(zip(dialect.headers, data.columns, strict=True), lines)


def _line_breaks(content: bytes, end: int) -> int:
    """Several times quicker than bytes.count."""
    codes, step = np.frombuffer(content, np.uint8, end), 1 << 18
    blocks = (codes[at : at + step] for at in range(0, end, step))
    return sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)


def _read_regular(content: bytes, end: int, dialect: Dialect) -> pa.Table | None:
    block = (16 if len(dialect.headers) > WIDE else 2) << 20
    quoted = dialect.quote.encode() in content
    for floats in dict.fromkeys([dialect.fractions, ()]) if dialect.is_regular else ():
        try:
            source = arrow_input(memoryview(content)[:end])
            return pyarrow.csv.read_csv(source, **_options(dialect, block, quoted, floats))
        except pa.ArrowInvalid:
            continue
    return None


def _ends_in_quote(data: pa.Table) -> bool:
    """Arrow takes all that follows an unclosed quote for the last cell."""
    return len(data) > 0 and "\n" in str(data.columns[-1][-1].as_py())


def batches(reopen: Callable[[], IO[bytes]], encoding: str, dialect: Dialect) -> Iterator[pa.Table]:
    """The rows as text, a few megabytes at a time, under the file's own headers."""
    width, done = len(dialect.headers), 0
    try:
        for data in _regular_batches(reopen(), encoding, dialect) if dialect.is_regular else ():
            yield data.rename_columns(dialect.headers)
            done += len(data)
        if done:
            return
    except (pa.ArrowInvalid, UnicodeError):
        pass
    rows, size = [], 0
    for _, row in islice(_records(text_of(reopen(), encoding), dialect), done, None):
        rows.append(row)
        size += sum(map(len, row)) + 32 * width
        if size > BATCH_BYTES:
            yield _from_rows(rows, width).rename_columns(dialect.headers)
            rows, size = [], 0
    if rows:
        yield _from_rows(rows, width).rename_columns(dialect.headers)


def _regular_batches(stream: IO[bytes], encoding: str, dialect: Dialect) -> Iterator[pa.Table]:
    """Blocks are cut here, since Arrow's own streaming reader reads far ahead."""
    text, quote = text_of(stream, encoding), dialect.quote
    for _ in range(dialect.skipped):
        text.readline()
    size = BATCH_BYTES if len(dialect.headers) > WIDE else BATCH_BYTES // 4
    options = _options(dialect, BATCH_BYTES, quoted=True)
    options["read_options"].skip_rows = 0
    while block := text.read(size):
        parts = [block, text.readline()]
        quotes, extra = block.count(quote) + parts[1].count(quote), 0
        while quotes % 2 and extra < size and (line := text.readline()):
            parts.append(line)
            quotes, extra = quotes + line.count(quote), extra + len(line)
        data = pyarrow.csv.read_csv(arrow_input("".join(parts).encode()), **options)
        if _ends_in_quote(data):
            raise pa.ArrowInvalid("the block may end within a quoted cell")
        if len(data):
            yield data
