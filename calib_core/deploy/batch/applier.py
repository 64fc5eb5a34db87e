"""Apply a calibrator to one batch of rows after another, and keep count."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from ...calibrator import Calibrator
from ...decisions import REVIEW
from ...reading import Hints, Lines, ScoreReader, Table, distinct_names
from ...util import Array, CalibrationError, Note, counted, listed
from ..outputs import DECIDED, calibrated_names, decision_names, names_class

ROWS_NAMED = 8
_REPAIRED = "Some scores were clipped to their range or renormalised to sum to 1."
_UNKNOWN = "Rows whose predicted class was not in the fit go to review."


@dataclass(frozen=True)
class Applied:
    """What was written, with every repair or doubt."""

    rows: int
    calibrated: int  # the rows that got results
    guarded: int = 0  # the CSV cells that got an apostrophe
    notes: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        some = "" if self.calibrated == self.rows else f"{self.calibrated:,} of "
        return f"Calibrated {some}{counted(self.rows)}."


@dataclass(frozen=True, eq=False)
class Batch:
    """Some rows of the file. All but `usable` cover the usable rows only."""

    usable: Array
    calibrated: Array
    predicted: Array | None  # for top-label rows, as a policy's `decide` and `selects` take it


@dataclass
class Applier:
    calibrator: Calibrator
    hints: Hints
    reader: ScoreReader | None = None
    rows: int = 0
    unusable: int = 0
    first_unusable: list[int] = field(default_factory=list)
    notes: dict[str, None] = field(default_factory=dict)

    def reader_for(self, table: Table) -> ScoreReader:
        """The first batch settles where the scores are."""
        if self.reader is None:
            self.reader = ScoreReader.locate(table, self.calibrator, self.hints)
            self.notes |= dict.fromkeys((*table.notes, *self.reader.notes))
        return self.reader

    def extended(self, table: Table) -> pa.Table:
        """The table's own columns, then the results."""
        batch = self._batch(table)
        skipped = np.flatnonzero(~batch.usable) + self.rows + 1
        self.first_unusable += skipped[: ROWS_NAMED - len(self.first_unusable)].tolist()
        self.unusable += len(skipped)
        self.rows += table.rows
        results = _results(self.calibrator, batch)
        columns = [*(_as_arrow(values) for _, values in table.written), *results.values()]
        return pa.table(columns, names=[*self._headers(table, list(results)), *results])

    def _batch(self, table: Table) -> Batch:
        usable, values, repaired = self.reader_for(table).read(table)
        if repaired:
            self.notes[_REPAIRED] = None
        predicted = self._predicted(table)
        predicted = None if predicted is None else predicted[usable]
        return Batch(usable, self.calibrator.apply(values), predicted)

    def _predicted(self, table: Table) -> Array | None:
        """Each top-label row's class, as an index; REVIEW for a class that the fit did not see."""
        calibrator, name = self.calibrator, self.reader_for(table).origin.predicted
        if calibrator.kind != "top-label" or not names_class(calibrator):
            return None
        if name is None:
            raise CalibrationError(
                "This calibrator has a threshold per class, so it needs the predicted class.",
                "Add that column, or name it with {}.",
                "predicted",
            )
        found = table.require(name, "predicted").categories
        index = {each: place for place, each in enumerate(calibrator.classes)}
        if not index.keys() >= set(found.names):
            self.notes[_UNKNOWN] = None
        return np.array([*(index.get(each, REVIEW) for each in found.names), REVIEW])[found.codes]

    def _headers(self, table: Table, results: list[str]) -> list[str]:
        """The table's headers. One that a result needs is renamed, whatever its letter case."""
        headers = [header for header, _ in table.written]
        headers = headers if any(headers) else distinct_names(headers)
        needed = {name.casefold() for name in results}
        taken, renamed = needed | {header.casefold() for header in headers}, []
        for place, header in enumerate(headers):
            if header.strip().casefold() in needed:
                name = header.strip()
                while name.casefold() in taken:
                    name += "_input"
                taken.add(name.casefold())
                headers[place] = name
                renamed.append(name)
        if renamed:
            note = f"Columns of the file that had a result's name are now {listed(renamed)}."
            self.notes[note] = None
        return headers

    def finish(self, guarded: int = 0) -> Applied:
        notes = list(self.notes)
        if self.unusable:
            more = self.unusable - len(self.first_unusable)
            where = Lines("data row", 0).places(self.first_unusable, ROWS_NAMED)
            notes.append(
                f"{counted(self.unusable)} got empty results because the score is missing or not "
                f"on the {self.hints.scale or self.calibrator.scale} scale: {where}"
                f"{f' and {more:,} more' if more else ''}."
            )
        if guarded:
            notes.append(
                f"{counted(guarded, 'cell')} that a spreadsheet would run as a formula got a "
                "leading apostrophe. Save as Parquet to keep every cell as it is."
            )
        return Applied(self.rows, self.rows - self.unusable, guarded, tuple(map(Note, notes)))


def _results(calibrator: Calibrator, batch: Batch) -> dict[str, pa.Array]:
    policy, missing = calibrator.policy, None if batch.usable.all() else ~batch.usable
    values = dict(zip(calibrated_names(calibrator), _columns(batch.calibrated), strict=True))
    if policy:
        selected = policy.selects(batch.calibrated, batch.predicted)
        values |= zip(decision_names(calibrator), _columns(selected), strict=True)
    results = {name: _spread(column, missing) for name, column in values.items()}
    if policy and names_class(calibrator):
        decided = policy.decide(batch.calibrated, batch.predicted)
        index = _spread(np.where(decided == REVIEW, len(policy.classes), decided), missing)
        results[DECIDED] = pa.array([*policy.classes, None], pa.string()).take(index)
    return results


def _columns(values: Array) -> Array:
    return np.atleast_2d(np.ascontiguousarray(values.T))


def _as_arrow(values: Any) -> Any:
    if not isinstance(values, np.ndarray):
        return values
    return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])


def _spread(values: Array, missing: Array | None) -> pa.Array:
    """The usable rows' results, with nulls for the others."""
    if missing is None:
        return pa.array(values)
    full = np.zeros(len(missing), values.dtype)
    full[~missing] = values
    return pa.array(full, mask=missing)
