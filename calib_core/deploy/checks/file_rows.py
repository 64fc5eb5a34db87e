"""Read a file's batches for a check, with the weights, groups and dates that `fit` would use."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...calibrator import Calibrator
from ...data import Origin, Stated, column_of, times_or_missing, with_design_columns
from ...reading import Batch, BatchReader, Hints, ScoredRows, Table, one_model
from ...util import Array, CalibrationError, Setting
from ..notes import unknown_word_notes
from .blocks import NewRows, buckets_of


class FileRows:
    """The first batch settles the columns, and the first one with labels may add to them."""

    def __init__(
        self, calibrator: Calibrator, hints: Hints, labels: Table | None, segments: Sequence[str]
    ) -> None:
        self.calibrator, self.hints, self.labels = calibrator, hints, labels
        self.segment_columns = segments
        self.origin = Origin()
        self._reader: BatchReader | None = None
        self._is_settled = False
        self._has_had_labels = False
        self._has_had_ids = False
        self._day_first = hints.day_first
        self._notes: dict[str, None] = {}

    @property
    def notes(self) -> list[str]:
        return list(self._notes)

    def read(
        self, table: Table, scored: ScoredRows | None, calibrated: Array | None
    ) -> tuple[NewRows, int]:
        """The batch's rows, and how many of them have no score."""
        if self._reader is None:
            self._reader = BatchReader.for_any_model(
                table, self.calibrator, self.hints, self.labels
            )
            for name in self.segment_columns:
                table.require(name, "by")
        reader = self._reader
        scored = scored or reader.scores(table)

        wanted = [*self.segment_columns, *filter(None, [self.origin.group, self.origin.time])]
        batch = reader.rows(table, scored, wanted if self._is_settled else None)
        brings_first_labels = batch.labelled is not None and not self._has_had_labels
        if batch.all_rows.design.size and (brings_first_labels or not self._is_settled):
            batch = self._settle(reader, table, scored, batch)
        self._notes |= dict.fromkeys(unknown_word_notes(scored))

        if calibrated is not None and len(calibrated) > batch.all_rows.design.size:
            calibrated = calibrated[batch.kept[scored.usable]]
        rows = NewRows(batch.all_rows, batch.labelled, batch.is_labelled, None, None, calibrated)
        if batch.all_rows.design.size:
            rows = replace(rows, buckets=self._buckets(batch), times=self._times(batch))
        return rows, batch.missing_scores

    def require_ids(self) -> None:
        """Once all batches are read: a group column without a single id says nothing."""
        if self.origin.group and not self._has_had_ids:
            raise CalibrationError(
                f'The group column "{self.origin.group}" is empty.',
                "Name the id of each patient or user, or check without groups: {}.",
                Setting("group", ""),
            )

    def _settle(self, reader: BatchReader, table: Table, scored: ScoredRows, batch: Batch) -> Batch:
        """Choose the columns, and return the batch as it is read with them."""
        if self._is_settled:  # it was read without its other columns
            batch = reader.rows(table, scored)
        batch = self._of_one_model(reader, batch)
        self._notes |= {note: None for note in batch.reading_notes if note not in scored.repairs}
        hints, data = self.hints, batch.labelled or batch.all_rows
        group = self.origin.group or reader.origin.group
        time = self.origin.time or reader.origin.time
        stated = Stated(hints.weight, group or hints.group, time or hints.time, hints.day_first)
        found = with_design_columns(data, stated, more_rows_follow=True)

        origin = found.model_output.origin
        self.origin = replace(origin, group=group or origin.group, time=time or origin.time)
        self._is_settled, self._has_had_labels = True, batch.labelled is not None
        if origin.time and not time and found.times is not None and self._day_first is None:
            # A later batch may hold only dates that could be read either way.
            day_first = times_or_missing(column_of(found, origin.time), True)
            self._day_first = np.array_equal(day_first, found.times, equal_nan=True)
        if origin.weight == reader.origin.weight:
            return batch
        reader.hints = reader.hints.changed(weight=origin.weight)
        return self._of_one_model(reader, reader.rows(table, scored))

    def _of_one_model(self, reader: BatchReader, batch: Batch) -> Batch:
        """Stacked rows of several models must not be pooled."""
        return batch if reader.chose_model else one_model(batch, self.hints)

    def _buckets(self, batch: Batch) -> Array | None:
        if not self.origin.group:
            return None
        ids = column_of(batch.all_rows, self.origin.group)
        self._has_had_ids |= bool(ids.notna().any())
        return buckets_of(ids)

    def _times(self, batch: Batch) -> Array | None:
        """In a column that nobody named, a cell that is no date counts as a blank."""
        if batch.all_rows.times is not None or not self.origin.time:
            return batch.all_rows.times
        return times_or_missing(column_of(batch.all_rows, self.origin.time), self._day_first)
