"""Write a table part by part, as CSV or Parquet."""

import gzip
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ...reading import Table, cells, distinct_names, is_text
from ...util import CalibrationError
from .csv_text import header_line, row_lines

ROW_GROUP_BYTES = 32 << 20
_FORMATS = {".csv": ",", ".tsv": "\t", ".csv.gz": ",", ".tsv.gz": "\t", ".parquet": "", ".pq": ""}


def separator_for(path: Path) -> str:
    """The separator that an output's name asks for; "" for Parquet."""
    for ending, separator in _FORMATS.items():
        if path.name.lower().endswith(ending):
            return separator
    raise CalibrationError(
        f'Cannot tell the format of "{path}". End its name with .csv, .tsv, .csv.gz or .parquet.'
    )


def open_text(path: Path, is_gzipped: bool) -> IO[bytes]:
    return gzip.open(path, "wb", compresslevel=3) if is_gzipped else path.open("wb")  # type: ignore[return-value]


def write_csv(parts: Iterable[pa.Table], out: IO[bytes], separator: str = ",") -> None:
    for index, part in enumerate(parts):
        if index == 0:
            out.write(header_line(part.column_names, separator))
        out.writelines(row_lines(part.columns, separator))


def number_types(tables: Iterable[Table]) -> dict[int, pa.DataType]:
    """By place, the text columns that hold nothing but numbers from first row to last."""
    found: dict[int, set[pa.DataType]] = {}
    for table in tables:
        for place, (_, values) in enumerate(table.written):
            kinds = found.setdefault(place, set())
            if not isinstance(values, pa.ChunkedArray) or not is_text(values.type):
                kinds.add(pa.string())
            elif not any(map(is_text, kinds)):
                values = cells.typed(values)
                kinds.update([values.type] if values.null_count < len(values) else [])
    numeric = {p: kinds for p, kinds in found.items() if kinds and not any(map(is_text, kinds))}
    return {
        p: pa.float64() if pa.float64() in kinds else pa.int64() for p, kinds in numeric.items()
    }


def write_parquet(parts: Iterable[pa.Table], path: Path, types: dict[int, pa.DataType]) -> None:
    groups = _row_groups(_typed(part, types) for part in parts)
    first = next(groups)
    # What is kept for each column of each row group adds up in a wide table.
    is_narrow = first.num_columns <= 100
    options = {"use_dictionary": is_narrow, "write_statistics": is_narrow}
    with pq.ParquetWriter(path, first.schema, **options) as writer:
        rest = chain([first], groups)
        del first
        for group in rest:
            writer.write_table(group)
            del group


def _typed(part: pa.Table, types: dict[int, pa.DataType]) -> pa.Table:
    columns = [
        pc.if_else(pc.equal(column, ""), None, column).cast(types[p]) if p in types else column
        for p, column in enumerate(part.columns)
    ]
    return pa.table(columns, names=distinct_names(part.column_names))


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
