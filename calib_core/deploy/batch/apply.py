"""Add calibrated probabilities and decisions to every row of a file."""

import io
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import IO, Literal, TypeAlias

from ...calibrator import Calibrator
from ...reading import NO_HINTS, Hints, Table, read_batches, read_table
from ...util import CalibrationError, replacing
from ..checks import Checker, CheckOptions
from . import writers
from .applier import Applied, Applier
from .column_types import is_untyped, number_types
from .side_check import SideCheck

FIRST_PASS = 0.3  # the share of the time that finding a text file's column types takes

Batches: TypeAlias = Iterator[tuple[Table, float]]  # each with the share of the file read so far
Progress: TypeAlias = Callable[[float], None]


def apply_file(
    calibrator: Calibrator,
    source_path: str | PathLike[str],
    out_path: str | PathLike[str],
    hints: Hints = NO_HINTS,
    *,
    check: CheckOptions | None = None,
    labels: Table | None = None,
    progress: Progress = lambda share: None,
) -> Applied:
    """Write the source's rows with their results, as CSV or Parquet.

    Delimited text and Parquet are streamed. With `check`, the calibrator is checked on the rows as
    they pass. `labels` from another file are joined to all rows at once, so nothing is then
    streamed. `progress` is called with the share that is done.
    """
    source, out = Path(source_path), Path(out_path)
    separator = writers.separator_for(out)
    if out.exists() and source.exists() and out.samefile(source):
        raise CalibrationError(f'"{out}" is the input file. Write the output to another name.')

    def read() -> Batches:
        if labels is not None:
            return iter([(read_table(source, encoding=hints.encoding, sheet=hints.sheet), 1.0)])
        return read_batches(source, encoding=hints.encoding, sheet=hints.sheet)

    with (
        replacing(out) as path,
        writers.open_output(path, is_gzipped=out.suffix.lower() == ".gz") as stream,
        ThreadPoolExecutor(1) as thread,
    ):
        applier = Applier(calibrator, hints)
        if check is not None:
            applier.side_check = SideCheck(Checker(calibrator, check, hints, labels), thread)
        if source.is_file():
            applied = _write(applier, read, stream, separator, progress)
        else:  # a pipe can be read only once
            kept = list(read())
            applied = _write(applier, lambda: iter(kept), stream, separator, progress)
    progress(1.0)
    return applied


def apply_table(
    calibrator: Calibrator,
    table: Table,
    hints: Hints = NO_HINTS,
    *,
    to: Literal["csv", "parquet"] = "csv",
) -> tuple[bytes, Applied]:
    """The table's rows with their results, as the content of a CSV or Parquet file."""
    applier, out = Applier(calibrator, hints), io.BytesIO()
    separator = writers.separator_for(Path(f"out.{to}"))
    applied = _write(applier, lambda: iter([(table, 1.0)]), out, separator, lambda share: None)
    return out.getvalue(), applied


def _write(
    applier: Applier,
    read: Callable[[], Batches],
    out: IO[bytes],
    separator: str | None,
    progress: Progress,
) -> Applied:
    """Write CSV with this separator, or Parquet if there is none."""

    def tables(batches: Batches, start: float = 0, end: float = 1) -> Iterator[Table]:
        for table, share in batches:
            yield table
            progress(start + (end - start) * min(share, 1))

    if separator is not None:
        guarded = writers.write_csv(map(applier.extended, tables(read())), out, separator)
        return applier.finish(guarded)

    batches = read()
    first, share = next(batches)
    batches = chain([(first, share)], batches)
    types, start = {}, 0.0
    if is_untyped(first):  # Parquet needs each column's type before the first row
        scores = applier.reader_for(first).origin.scores
        types = number_types(tables(batches, end=FIRST_PASS), scores)
        batches, start = read(), FIRST_PASS
    writers.write_parquet(map(applier.extended, tables(batches, start)), out, types)
    return applier.finish()
