"""Write a table part by part, as CSV or Parquet."""

import gzip
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, cast

import pyarrow as pa
import pyarrow.parquet as pq

from ...util import CalibrationError
from .column_types import with_types
from .csv_text import CsvText

ROW_GROUP_BYTES = 32 << 20
MAX_NARROW_COLUMNS = 100
SEPARATORS = {
    ".csv": ",",
    ".tsv": "\t",
    ".csv.gz": ",",
    ".tsv.gz": "\t",
    ".parquet": None,
    ".pq": None,
}


def separator_for(path: Path) -> str | None:
    """The separator that an output's name asks for; None for Parquet."""
    for ending, separator in SEPARATORS.items():
        if path.name.lower().endswith(ending):
            return separator
    raise CalibrationError(
        f'Cannot tell the format of "{path}". End its name with .csv, .tsv, .csv.gz or .parquet.'
    )


def open_output(path: Path, is_gzipped: bool) -> IO[bytes]:
    if is_gzipped:
        return cast("IO[bytes]", gzip.open(path, "wb", compresslevel=3))
    return path.open("wb")


def write_csv(parts: Iterable[pa.Table], out: IO[bytes], separator: str = ",") -> int:
    """Returns the number of cells that got an apostrophe."""
    text = CsvText(separator)
    for index, part in enumerate(parts):
        if index == 0:
            out.write(text.header(part.column_names))
        out.writelines(text.rows(part.columns))
    return text.guarded


def write_parquet(parts: Iterable[pa.Table], out: IO[bytes], types: dict[int, pa.DataType]) -> None:
    groups = _row_groups(with_types(part, types) for part in parts)
    first = next(groups)
    # What is kept for each column of each row group adds up in a wide table.
    is_narrow = first.num_columns <= MAX_NARROW_COLUMNS
    # Fractions seldom repeat, and trying a dictionary on them is most of the work of writing.
    may_repeat = [each.name for each in first.schema if not pa.types.is_floating(each.type)]
    options = {"use_dictionary": may_repeat if is_narrow else False, "write_statistics": is_narrow}
    with pq.ParquetWriter(out, first.schema, **options) as writer:
        rest = chain([first], groups)
        del first
        for group in rest:
            writer.write_table(group)
            del group


def _row_groups(parts: Iterable[pa.Table]) -> Iterator[pa.Table]:
    waiting, size = [], 0
    for part in parts:
        waiting.append(part)
        size += part.nbytes
        if size >= ROW_GROUP_BYTES:
            yield pa.concat_tables(waiting)
            waiting, size = [], 0
    if waiting:
        yield pa.concat_tables(waiting)
