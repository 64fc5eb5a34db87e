"""Add calibrated probabilities and decisions to every row of a file."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ...calibrator import Calibrator, decide
from ...reading import (
    Hints,
    Lines,
    ScoreReader,
    Table,
    distinct_names,
    is_typed,
    read_batches,
    score_names,
)
from ...util import Array, CalibrationError, counted, listed, replacing
from . import writers

ROWS_NAMED = 8


@dataclass(frozen=True)
class Applied:
    """How many rows were written, and every repair or doubt."""

    rows: int
    notes: tuple[str, ...] = ()


def apply_file(
    calibrator: Calibrator,
    source_path: str | PathLike[str],
    out_path: str | PathLike[str],
    *,
    scores: str | Sequence[str] | None = None,
    predicted: str | None = None,
    progress: Callable[[float], None] | None = None,
) -> Applied:
    """Write the source's rows with their calibrated probabilities, as CSV or Parquet.

    Delimited text and Parquet are streamed. `progress` is called with the share that is done.
    """
    source, out = Path(source_path), Path(out_path)
    separator = writers.separator_for(out)
    if out.exists() and source.exists() and out.samefile(source):
        raise CalibrationError(f'"{out}" is the input file. Write the output to another name.')
    job = _Job(calibrator, Hints(scores=score_names(scores), predicted=predicted))

    def tables(start: float, span: float) -> Iterator[Table]:
        for table, share in read_batches(source):
            yield table
            if progress:
                progress(start + span * min(share, 1))

    with replacing(out) as scratch:
        if separator:
            with writers.open_text(scratch, out.suffix.lower() == ".gz") as stream:
                writers.write_csv(map(job.extended, tables(0, 1)), stream, separator)
        else:
            # Parquet needs each column's type before the first row, which takes a pass over text.
            first_pass = 0.3 if source.is_file() and not is_typed(source) else 0
            types = writers.number_types(tables(0, first_pass)) if first_pass else {}
            parts = map(job.extended, tables(first_pass, 1 - first_pass))
            writers.write_parquet(parts, scratch, types)
        applied = job.finish()
    if progress:
        progress(1.0)
    return applied


def apply_table(
    calibrator: Calibrator,
    table: Table,
    *,
    scores: str | Sequence[str] | None = None,
    predicted: str | None = None,
) -> tuple[bytes, Applied]:
    """The table's rows with their calibrated probabilities, as CSV."""
    job = _Job(calibrator, Hints(scores=score_names(scores), predicted=predicted))
    out = io.BytesIO()
    writers.write_csv([job.extended(table)], out)
    return out.getvalue(), job.finish()


@dataclass
class _Job:
    """One file's way through a calibrator. Its first part settles where the scores are."""

    calibrator: Calibrator
    hints: Hints
    reader: ScoreReader | None = None
    rows: int = 0
    unusable: int = 0
    first_unusable: list[int] = field(default_factory=list)
    notes: dict[str, None] = field(default_factory=dict)

    def extended(self, table: Table) -> pa.Table:
        """The table's own columns, then the results."""
        calibrator = self.calibrator
        if self.reader is None:
            self.reader = ScoreReader.locate(table, calibrator, self.hints)
            self.notes |= dict.fromkeys((*table.notes, *self.reader.notes))
        usable, calibrated = self._calibrated(table, self.reader)
        skipped = np.flatnonzero(~usable)
        self.first_unusable += (skipped + self.rows + 1)[
            : ROWS_NAMED - len(self.first_unusable)
        ].tolist()
        self.unusable += len(skipped)
        self.rows += table.rows
        if calibrated.ndim == 1:
            results = {"calibrated": calibrated}
        else:
            names = (f"calibrated_{name}" for name in calibrator.classes)
            results = dict(zip(names, np.ascontiguousarray(calibrated.T), strict=True))
        if calibrator.threshold is not None:
            results["decision"] = decide(calibrator, calibrated)
        columns = [_as_arrow(values) for _, values in table.written]
        columns += [_spread(values, usable, len(skipped)) for values in results.values()]
        return pa.table(columns, names=[*self._headers(table, list(results)), *results])

    def _calibrated(self, table: Table, reader: ScoreReader) -> tuple[Array, Array]:
        """Which rows are usable, and the probabilities of those."""
        usable, values, repaired = reader.read(table)
        if repaired:
            self.notes["Some scores were clipped to their range or renormalised to sum to 1."] = (
                None
            )
        is_logit = self.calibrator.scale == "logit"
        calibrator = replace(self.calibrator, scale="logit" if is_logit else "probability")
        calibrated = calibrator.predict_proba(values)
        return usable, calibrated[:, 1] if calibrated.ndim > values.ndim else calibrated

    def _headers(self, table: Table, results: list[str]) -> list[str]:
        """The table's headers. One that a result needs gives way, whatever its letter case."""
        headers = [header for header, _ in table.written]
        headers = headers if any(headers) else distinct_names(headers)
        needed = {name.casefold() for name in results}
        taken = needed | {header.casefold() for header in headers}
        for place, header in enumerate(headers):
            if header.strip().casefold() in needed:
                name = header.strip()
                while name.casefold() in taken:
                    name += "_input"
                taken.add(name.casefold())
                headers[place] = name
        renamed = [
            new for new, (old, _) in zip(headers, table.written, strict=True) if old and new != old
        ]
        if renamed:
            note = f"Columns of the file that had a result's name are now {listed(renamed)}."
            self.notes[note] = None
        return headers

    def finish(self) -> Applied:
        notes = list(self.notes)
        if self.unusable:
            more = self.unusable - len(self.first_unusable)
            where = Lines("data row", 0).places(self.first_unusable, ROWS_NAMED)
            notes.append(
                f"{counted(self.unusable)} got empty results, for want of a usable score on the "
                f"{self.calibrator.scale} scale: {where}{f' and {more:,} more' if more else ''}."
            )
        return Applied(self.rows, tuple(notes))


def _as_arrow(values: Any) -> Any:
    if not isinstance(values, np.ndarray):
        return values
    return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])


def _spread(values: Array, usable: Array, skipped: int) -> pa.Array:
    """The usable rows' results, with nulls for the others."""
    if not skipped:
        return pa.array(values)
    full = np.zeros(len(usable), values.dtype)
    full[usable] = values
    return pa.array(full, mask=~usable)
