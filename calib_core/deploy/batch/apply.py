"""Add calibrated probabilities and decisions to every row of a file."""

import io
from collections.abc import Callable, Iterator
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import IO, Literal

from ...calibrator import Calibrator
from ...reading import Hints, Table, read_batches
from ...util import CalibrationError, replacing
from . import writers
from .applier import Applied, Applier
from .column_types import is_untyped, number_types

FIRST_PASS = 0.3  # the share of the time that finding a text file's column types takes
_INFERRED = Hints()

Batches = Iterator[tuple[Table, float]]  # each with the share of the file read so far


def apply_file(
    calibrator: Calibrator,
    source_path: str | PathLike[str],
    out_path: str | PathLike[str],
    hints: Hints = _INFERRED,
    *,
    progress: Callable[[float], None] | None = None,
) -> Applied:
    """Write the source's rows with their results, as CSV or Parquet.

    Delimited text and Parquet are streamed. `progress` is called with the share that is done.
    """
    source, out = Path(source_path), Path(out_path)
    separator = writers.separator_for(out)
    if out.exists() and source.exists() and out.samefile(source):
        raise CalibrationError(f'"{out}" is the input file. Write the output to another name.')

    def read() -> Batches:
        return read_batches(source, encoding=hints.encoding, sheet=hints.sheet)

    applier, report = Applier(calibrator, hints), progress or (lambda share: None)
    with replacing(out) as path, writers.open_output(path, out.suffix.lower() == ".gz") as stream:
        if source.is_file():
            applied = _write(applier, read, stream, separator, report)
        else:  # a pipe can be read only once
            applied = _write(applier, list(read()).__iter__, stream, separator, report)
    report(1.0)
    return applied


def apply_table(
    calibrator: Calibrator,
    table: Table,
    hints: Hints = _INFERRED,
    *,
    to: Literal["csv", "parquet"] = "csv",
) -> tuple[bytes, Applied]:
    """The table's rows with their results, as the content of a CSV or Parquet file."""
    applier, out = Applier(calibrator, hints), io.BytesIO()
    separator = writers.separator_for(Path(f"out.{to}"))
    applied = _write(applier, [(table, 1.0)].__iter__, out, separator, lambda share: None)
    return out.getvalue(), applied


def _write(
    applier: Applier,
    read: Callable[[], Batches],
    out: IO[bytes],
    separator: str,
    progress: Callable[[float], None],
) -> Applied:
    def tables(batches: Batches, start: float, end: float) -> Iterator[Table]:
        for table, share in batches:
            yield table
            progress(start + (end - start) * min(share, 1))

    batches = read()
    first = next(batches)
    scores = applier.reader_for(first[0]).origin.scores
    needs_types = not separator and is_untyped(first[0])
    batches = chain(iter([first]), batches)
    del first
    types, start = {}, 0.0
    if needs_types:  # Parquet needs each column's type before the first row
        types, start = number_types(tables(batches, 0, FIRST_PASS), scores), FIRST_PASS
        batches = read()
    parts = map(applier.extended, tables(batches, start, 1))
    if separator:
        return applier.finish(guarded=writers.write_csv(parts, out, separator))
    writers.write_parquet(parts, out, types)
    return applier.finish()
