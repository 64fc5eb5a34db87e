"""Read a file's batches for a check, with the weights, groups and dates that `fit` would use."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...calibrator import Calibrator
from ...data import Origin, Predictions, Stated, column_of, times_or_missing, with_design_columns
from ...reading import Batch, BatchReader, Hints, ScoredRows, Table, one_model
from ...util import Array, CalibrationError, Setting
from ..later_rows import columns_in, unknown_word_notes
from .blocks import NewRows, buckets_of
from .late_ids import IdWatch


class FileRows:
    """The first batch settles the columns, and the first one with labels may add to them.

    Attributes
    ----------
    origin
        The columns that are read, whether the user named them or they were found.
    """

    def __init__(
        self, calibrator: Calibrator, hints: Hints, labels: Table | None, by: Sequence[str]
    ) -> None:
        self.calibrator, self.hints, self.labels, self.by = calibrator, hints, labels, by
        self.origin = Origin()
        self._reader: BatchReader | None = None
        self._has_had_rows = False
        self._has_had_labels = False
        self._some_ids: set[object] = set()
        self._id_watch: IdWatch | None = None
        self._day_first = hints.day_first
        self._notes: dict[str, None] = {}

    @property
    def notes(self) -> list[str]:
        return list(self._notes)

    def read(
        self, table: Table, scored: ScoredRows | None, calibrated: Array | None
    ) -> tuple[NewRows | None, int]:
        """The batch's rows, if any has a score, and how many have none."""
        reader = self._reader_for(table)
        scored = scored or reader.scores(table)
        self._notes |= dict.fromkeys(unknown_word_notes(scored))
        batch = reader.rows(table, scored, columns=())
        if not batch.all_rows.design.size:
            return None, batch.missing_scores
        if self._id_watch is not None:
            self._id_watch.require_distinct(table)
        has_labels = batch.labelled is not None
        if not self._has_had_rows or (has_labels and not self._has_had_labels):
            batch = self._settled(reader, table, scored)
            self._has_had_rows, self._has_had_labels = True, has_labels

        if calibrated is not None and len(calibrated) > batch.all_rows.design.size:
            calibrated = calibrated[batch.kept[scored.usable]]
        segments = [column.name for column in self.calibrator.inputs.segments]
        rows = NewRows(
            all_rows=batch.all_rows,
            labelled=batch.labelled,
            is_labelled=batch.is_labelled,
            buckets=self._buckets(table, batch),
            times=self._times(table, batch),
            segment_cells=columns_in(table, [*segments, *self.by], batch.kept),
            calibrated=calibrated,
        )
        return rows, batch.missing_scores

    def require_ids(self) -> None:
        """Once all batches are read: one group shows nothing about others."""
        if self.origin.group and len(self._some_ids) < 2:
            problem = "holds only one id" if self._some_ids else "is empty"
            raise CalibrationError(
                f'The group column "{self.origin.group}" {problem}.',
                "Name the id of each patient or user, or check without groups: {}.",
                Setting("group", ""),
            )

    def _reader_for(self, table: Table) -> BatchReader:
        if self._reader is None:
            for name in self.by:
                table.require(name, "by")
            calibrator = self.calibrator
            self._reader = BatchReader.for_any_model(table, calibrator, self.hints, self.labels)
        return self._reader

    def _settled(self, reader: BatchReader, table: Table, scored: ScoredRows) -> Batch:
        """Choose the weight, group and time columns, and return the batch as read with them."""

        def with_every_column() -> Batch:
            batch = reader.rows(table, scored)
            return batch if reader.chose_model else one_model(batch, self.hints)

        batch, hints = with_every_column(), self.hints
        self._notes |= {note: None for note in batch.reading_notes if note not in scored.repairs}
        group = self.origin.group or reader.origin.group
        time = self.origin.time or reader.origin.time
        stated = Stated(hints.weight, group or hints.group, time or hints.time, hints.day_first)
        data = with_design_columns(batch.labelled or batch.all_rows, stated, more_rows_follow=True)

        found = data.model_output.origin
        self.origin = replace(found, group=group or found.group, time=time or found.time)
        may_have_groups = hints.group is None and not self.origin.group
        if may_have_groups and data.labels is not None and data.columns is not None:
            self._id_watch = IdWatch(table, data.columns)
        if found.time and not time and self._day_first is None:
            # A later batch may hold only dates that could be read either way.
            self._day_first = _has_day_first(data, found.time)
        if found.weight == reader.origin.weight:
            return batch
        reader.hints = reader.hints.changed(weight=found.weight)
        return with_every_column()

    def _buckets(self, table: Table, batch: Batch) -> Array | None:
        if not self.origin.group:
            return None
        ids = _cells(table, self.origin.group, batch)
        if len(self._some_ids) < 2:
            self._some_ids.update(ids.dropna().unique()[:2])
        return buckets_of(ids)

    def _times(self, table: Table, batch: Batch) -> Array | None:
        """In a column that nobody named, a cell that is no date counts as a blank."""
        if batch.all_rows.times is not None or not self.origin.time:
            return batch.all_rows.times
        return times_or_missing(_cells(table, self.origin.time, batch), self._day_first)


def _cells(table: Table, name: str, batch: Batch) -> pd.Series:
    return columns_in(table, [name], batch.kept)[name]


def _has_day_first(data: Predictions, column: str) -> bool:
    """Whether the times of these rows were read with the day before the month."""
    assert data.times is not None
    if_day_first = times_or_missing(column_of(data, column), day_first=True)
    return np.array_equal(if_day_first, data.times, equal_nan=True)
