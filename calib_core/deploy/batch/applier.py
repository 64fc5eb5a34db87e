"""Apply a calibrator to one batch of rows after another, and keep count."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from ...calibrator import Calibrator
from ...decisions import REVIEW
from ...reading import BatchReader, Hints, Lines, ScoredRows, Table, distinct_names
from ...util import Array, CalibrationError, Note, counted, listed
from ..checks import Check
from ..later_rows import columns_in, unknown_word_notes, unseen_notes
from ..outputs import DECIDED, calibrated_names, decision_names, names_class
from .side_check import SideCheck

ROWS_NAMED = 8
UNKNOWN_CLASS = "Rows whose predicted class was not in the fit go to review."


@dataclass(frozen=True)
class Applied:
    """What was written, with every repair, and the check if one was asked for."""

    rows: int
    calibrated: int  # the rows that got results
    guarded: int = 0  # the CSV cells that got an apostrophe
    notes: tuple[str, ...] = ()
    check: Check | None = None

    @property
    def summary(self) -> str:
        if self.calibrated == self.rows:
            return f"Calibrated {counted(self.rows)}."
        return f"Calibrated {self.calibrated:,} of {counted(self.rows)}."


@dataclass
class Applier:
    calibrator: Calibrator
    hints: Hints
    side_check: SideCheck | None = None
    reader: BatchReader | None = None
    rows: int = 0
    unusable: int = 0
    first_unusable: list[int] = field(default_factory=list)
    unseen: Counter[str] = field(default_factory=Counter)
    notes: dict[str, None] = field(default_factory=dict)

    def reader_for(self, table: Table) -> BatchReader:
        """The first batch settles where the scores are."""
        if self.reader is None:
            self.reader = BatchReader.locate(table, self.calibrator, self.hints)
            self.notes |= dict.fromkeys((*table.notes, *self.reader.notes))
        return self.reader

    def extended(self, table: Table) -> pa.Table:
        """The table's own columns, then the results."""
        scored = self.reader_for(table).scores(table)
        self.notes |= dict.fromkeys(unknown_word_notes(scored))
        self._count(scored.usable)
        segments = self._segment_codes(table, scored.usable)
        calibrated = self.calibrator.apply(scored.model_output.values, segments)
        if self.side_check is not None:
            self.side_check.add(table, scored, calibrated)

        results = self._results(scored, calibrated, segments)
        columns = [*(_as_arrow(values) for _, values in table.written), *results.values()]
        return pa.table(columns, names=[*self._headers(table, list(results)), *results])

    def finish(self, guarded: int = 0) -> Applied:
        notes, check = [*self.notes, *unseen_notes(self.unseen)], None
        if self.side_check is not None:
            check = self.side_check.answer()
            if self.side_check.problem is not None:
                notes.append(self.side_check.problem)
        if self.unusable:
            notes.append(self._unusable_note())
        if guarded:
            notes.append(
                f"{counted(guarded, 'cell')} that a spreadsheet would run as a formula got a "
                "leading apostrophe. Save as Parquet to keep every cell as it is."
            )
        calibrated = self.rows - self.unusable
        return Applied(self.rows, calibrated, guarded, tuple(map(Note, notes)), check)

    def _count(self, usable: Array) -> None:
        skipped = np.flatnonzero(~usable) + self.rows + 1
        self.first_unusable += skipped[: ROWS_NAMED - len(self.first_unusable)].tolist()
        self.unusable += len(skipped)
        self.rows += len(usable)

    def _segment_codes(self, table: Table, usable: Array) -> Array | None:
        inputs = self.calibrator.inputs
        if not inputs.segments:
            return None
        names = [column.name for column in inputs.segments]
        codes = inputs.segment_codes(columns_in(table, names, usable))
        self.unseen.update(inputs.unseen_counts(codes))
        return codes

    def _results(
        self, scored: ScoredRows, calibrated: Array, segments: Array | None
    ) -> dict[str, pa.Array]:
        calibrator, policy = self.calibrator, self.calibrator.policy
        missing = None if scored.usable.all() else ~scored.usable

        def named(names: list[str], values: Array) -> dict[str, pa.Array]:
            columns = np.atleast_2d(np.ascontiguousarray(values.T))
            pairs = zip(names, columns, strict=True)
            return {name: _spread(column, missing) for name, column in pairs}

        results = named(calibrated_names(calibrator), calibrated)
        if policy is None:
            return results
        predicted = self._predicted(scored)
        segments = calibrator.inputs.codes_in(policy.segment_column, segments)
        results |= named(
            decision_names(calibrator), policy.selects(calibrated, predicted, segments)
        )
        if names_class(calibrator):
            decided = policy.decide(calibrated, predicted, segments)
            positions = np.where(decided == REVIEW, len(policy.classes), decided)
            class_names = pa.array([*policy.classes, None], pa.string())
            results[DECIDED] = class_names.take(_spread(positions, missing))
        return results

    def _predicted(self, scored: ScoredRows) -> Array | None:
        """Each top-label row's class, as an index; REVIEW for a class that the fit did not see."""
        calibrator, predicted = self.calibrator, scored.model_output.predicted
        if calibrator.kind != "top-label" or not names_class(calibrator):
            return None
        if predicted is None:
            raise CalibrationError(
                "This calibrator has a threshold per class, so it needs the predicted class.",
                "Add that column, or name it with {}.",
                "predicted",
            )
        is_unknown = predicted >= len(calibrator.classes)
        if is_unknown.any():
            self.notes[UNKNOWN_CLASS] = None
        return np.where(is_unknown, REVIEW, predicted)

    def _headers(self, table: Table, results: list[str]) -> list[str]:
        """The table's headers. One that a result needs is renamed, whatever its letter case."""
        headers = [header for header, _ in table.written]
        if not any(headers):
            headers = distinct_names(headers)
        needed = {name.casefold() for name in results}
        taken = needed | {header.casefold() for header in headers}
        renamed = []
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

    def _unusable_note(self) -> str:
        where = Lines("data row", 0).places(self.first_unusable, ROWS_NAMED)
        if more := self.unusable - len(self.first_unusable):
            where += f" and {more:,} more"
        scale = self.hints.scale or self.calibrator.scale
        problem = "unusable" if scale == "score" else f"not on the {scale} scale"
        return (
            f"{counted(self.unusable)} got empty results because the score is missing or "
            f"{problem}: {where}."
        )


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
