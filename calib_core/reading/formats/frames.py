"""Typed tables: Parquet files and pandas DataFrames."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from tempfile import TemporaryFile
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from .. import limits
from ..column import is_text
from ..nested import from_values
from ..table import Table, from_arrow, table_of
from .buffers import arrow_input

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
    values, size = _extent(file.metadata)
    limits.require_within(values, limits.MOST_CELLS, "cells")
    limits.require_within(size, limits.MOST_BYTES, "bytes unpacked")
    # Texts that the file stores once stay so, however many rows repeat them.
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    chunks = (group.column(place) for group in groups for place in range(group.num_columns))
    texts = {field.name for field in file.schema_arrow if is_text(field.type)}
    repeated = texts & {chunk.path_in_schema for chunk in chunks if chunk.has_dictionary_page}
    return from_arrow(_parquet_file(source, read_dictionary=list(repeated)).read())


def _extent(metadata: Any) -> tuple[int, int]:
    """The number of values, entries of lists included, and their unpacked size."""
    values = size = 0
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        values += sum(group.column(place).num_values for place in range(group.num_columns))
        size += group.total_byte_size
    return values, size


def parquet_batches(stream: IO[bytes]) -> Iterator[tuple[pa.Table, float]]:
    """The rows a few megabytes at a time, with the share that has been read."""
    # Without a buffer size, each column of a row group is read whole.
    file = _parquet_file(stream, buffer_size=1 << 13, pre_buffer=False)
    rows, done = max(file.metadata.num_rows, 1), 0
    values, size = _extent(file.metadata)
    first = next(file.iter_batches(16), None) if file.metadata.num_columns <= OPEN_COLUMNS else None
    if first:  # a repeated text is larger in memory than in the file
        size = max(
            size, rows * sum(c.nbytes for c in first.columns if is_text(c.type)) // len(first)
        )
    step = min(BATCH_CELLS * rows // max(values, 1), BATCH_BYTES * rows // max(size, 1), 1 << 17)
    for group in range(file.num_row_groups):
        for batch in _group_batches(file, group, max(step, 1)):
            done += len(batch)
            yield pa.Table.from_batches([batch]), done / rows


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
            yield pa.record_batch(
                [column for part in parts for column in part.columns], schema=schema
            )


def from_frame(frame: pd.DataFrame) -> Table:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    return table_of((_header(name), arrow_values(column)) for name, column in frame.items())


def _header(name: object) -> str:
    return "_".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name)


def arrow_values(column: pd.Series) -> pa.ChunkedArray:
    try:
        # A copy, since Arrow would share the memory of a frame that may change.
        values = pa.array(column.copy(), from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return from_values([v.tolist() if hasattr(v, "tolist") else v for v in column.tolist()])
    return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])
