"""Typed tables: Parquet files and pandas DataFrames."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from tempfile import TemporaryFile
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from .. import limits
from ..column import Lines, as_text, is_text
from ..nested import from_values
from ..table import Table, table_of
from .buffers import arrow_input

BATCH_ROWS = 1 << 17
BATCH_CELLS = 600_000
BATCH_BYTES = 16 << 20
OPEN_COLUMNS = 50


def _parquet_file(source: Any, **options: Any) -> Any:
    from pyarrow.parquet import ParquetFile

    return ParquetFile(source, **options)


def read_parquet(stream: IO[bytes]) -> Table:
    source = arrow_input(stream.read())
    file = _parquet_file(source)
    limits.require_shape(file.metadata.num_rows, file.metadata.num_columns)
    chunks = _chunks(file)
    values, size = _extent(chunks)
    limits.require_within(values, limits.MAX_CELLS, "cells")
    limits.require_within(size, limits.MAX_BYTES, "bytes unpacked")
    # Texts that the file stores once, with a short index per row, stay so.
    texts = {field.name for field in file.schema_arrow if is_text(field.type)}
    repeated = texts & {chunk.path_in_schema for chunk in chunks if _is_mostly_indices(chunk)}
    return _table(_parquet_file(source, read_dictionary=list(repeated)).read(), Lines())


def _is_mostly_indices(chunk: Any) -> bool:
    """Whether a column's data pages take only a few bytes per row, beside its dictionary."""
    if not chunk.has_dictionary_page:
        return False
    dictionary_bytes = chunk.data_page_offset - chunk.dictionary_page_offset
    return bool(chunk.total_compressed_size - dictionary_bytes < 3 * chunk.num_values + 10_000)


def _table(data: pa.Table, lines: Lines) -> Table:
    return table_of(zip(data.column_names, map(_valid, data.columns), strict=True), lines)


def _valid(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Parquet does not ensure that its text is UTF-8, or that a time lies within a day."""
    try:
        values.validate(full=True)
    except pa.ArrowInvalid:
        is_flat = is_text(values.type) or pa.types.is_dictionary(values.type)
        return as_text(values.cast(pa.large_binary()) if is_flat else values)
    return values


def _chunks(file: Any) -> list[Any]:
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    return [group.column(place) for group in groups for place in range(group.num_columns)]


def _extent(chunks: list[Any]) -> tuple[int, int]:
    """The number of values, entries of lists included, and their unpacked size."""
    return sum(c.num_values for c in chunks), sum(c.total_uncompressed_size for c in chunks)


def parquet_batches(stream: IO[bytes]) -> Iterator[tuple[Table, float]]:
    """The rows a few megabytes at a time, with the share that has been read."""
    # Without a buffer size, each column of a row group is read whole.
    file = _parquet_file(stream, buffer_size=1 << 13, pre_buffer=False)
    step, rows_done = _rows_per_batch(file), 0
    for group in range(file.num_row_groups):
        for batch in _group_batches(file, group, step):
            table = _table(pa.Table.from_batches([batch]), Lines(first=rows_done + 1))
            rows_done += len(batch)
            yield table, rows_done / file.metadata.num_rows


def _rows_per_batch(file: Any) -> int:
    rows = file.metadata.num_rows
    values, size = _extent(_chunks(file))
    # A repeated text is larger in memory than in the file, as the first rows show.
    if file.metadata.num_columns <= OPEN_COLUMNS and (first := next(file.iter_batches(16), None)):
        text_bytes = sum(column.nbytes for column in first.columns if is_text(column.type))
        size = max(size, rows * text_bytes // len(first))
    by_cells = BATCH_CELLS * rows // max(values, 1)
    by_bytes = BATCH_BYTES * rows // max(size, 1)
    return int(max(min(by_cells, by_bytes, BATCH_ROWS), 1))


def _group_batches(file: Any, group: int, step: int) -> Iterator[pa.RecordBatch]:
    """Each open column holds a page and a dictionary, so a wide group goes by way of the disk."""
    read = partial(file.iter_batches, step, [group], use_threads=False)
    schema, size = file.schema_arrow, file.metadata.row_group(group).total_byte_size
    is_flat = len(set(schema.names)) == file.metadata.num_columns == len(schema)
    if len(schema) <= OPEN_COLUMNS or size <= BATCH_BYTES or not is_flat:
        yield from read()
        return
    with ExitStack() as files:
        strips = []
        for start in range(0, len(schema), OPEN_COLUMNS):
            strip, names = files.enter_context(TemporaryFile()), schema.names[start:][:OPEN_COLUMNS]
            with pa.ipc.new_stream(strip, pa.schema(map(schema.field, names))) as writer:
                for batch in read(columns=names):
                    writer.write_batch(batch)
            strip.seek(0)
            strips.append(pa.ipc.open_stream(strip))
        for parts in zip(*strips, strict=True):
            columns = [column for part in parts for column in part.columns]
            yield pa.record_batch(columns, schema=schema)


def from_frame(frame: pd.DataFrame) -> Table:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    return table_of((_header(name), arrow_values(column)) for name, column in frame.items())


def _header(name: object) -> str:
    return "_".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name)


def arrow_values(column: pd.Series) -> pa.ChunkedArray:
    if isinstance(column.dtype, pd.PeriodDtype):  # Arrow would keep only a running number
        column = column.dt.to_timestamp()
    try:
        # A copy, since Arrow would share the memory of a frame that may change.
        values = pa.array(column.copy(), from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return from_values([v.tolist() if hasattr(v, "tolist") else v for v in column.tolist()])
    return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])
