"""Take a file's batches, or predictions, one after another, and then give the answer."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ...calibrator import Calibrator
from ...data import Predictions, SamplingDesign, Scores, matched
from ...measures import unused_time_column
from ...reading import Hints, Table, interpret
from ...util import Array, CalibrationError, Note, Setting, counted
from .answer import answer
from .calibration import TOLERANCE
from .result import Check
from .sums import ratio
from .tally import Tally

SEARCHED_BATCHES = 10  # for the rows of the fit; each search has a small risk of its own


class Checker:
    """The settings are those of `check`. `labels` suits a file that comes as one table."""

    def __init__(
        self,
        calibrator: Calibrator,
        hints: Hints,
        labels: Table | None = None,
        tolerance: float = TOLERANCE,
        fail_on_shift: bool = False,
        base_rate: Any = None,
    ) -> None:
        self.calibrator, self.hints, self.labels = calibrator, hints, labels
        self.tolerance, self.fail_on_shift, self.base_rate = tolerance, fail_on_shift, base_rate
        self._tally = Tally(calibrator)
        self._batches = self._first_rows = 0
        self._seen = False
        self._notes: list[str] = []
        if not 0 <= (tolerance if isinstance(tolerance, int | float) else -1) < math.inf:
            raise CalibrationError(
                f"A tolerance is a share of the odds, 0 or more, not {self.tolerance!r}.",
                "The default is {}.",
                Setting("tolerance", TOLERANCE),
            )

    def run(self, batches: Callable[[], Iterable[Table | Predictions]]) -> Check:
        """`batches` is called a second time only to weight the rows to a base rate."""
        for batch in batches():
            self._add(batch)
        tally, notes = self._tally, list(self._notes)
        if self._batches > 1:
            lead = f"In the first {counted(self._first_rows)}: "
            notes = [Note(note).after(lead) for note in notes]
        if self.fail_on_shift and tally.reference is None:
            raise CalibrationError(
                "This calibrator has no usable summary of its scores, so no shift can be found.",
                "Fit it again, or leave out {}.",
                "fail_on_shift",
            )
        if self.base_rate is not None:
            class_weights, said = self._at_base_rate()
            tally, notes = Tally(self.calibrator, class_weights), notes + said
            for batch in batches():
                self._count(batch, tally)
        return answer(tally, float(self.tolerance), self.fail_on_shift, self._seen, notes)

    def _add(self, batch: Table | Predictions) -> None:
        data = self._count(batch, self._tally)
        self._batches += 1
        if self._batches == 1:
            self._first_rows = batch.rows
            self._notes = [*data.repairs, *data.design.doubts]
            if column := unused_time_column(data):
                cause, time = f'"{column}" holds dates or years.', Setting("time", column)
                self._notes.append(Note(cause, "To check period by period, set {}.", time))
        if self._batches <= SEARCHED_BATCHES and not self._seen:
            self._seen = self.calibrator.has_seen(data)

    def _count(self, batch: Table | Predictions, tally: Tally) -> Predictions:
        """Add the batch to the tally. Returns its labelled rows if it has any, or else all."""
        calibrator = self.calibrator
        data = batch if isinstance(batch, Predictions) else self._read(batch)
        data = matched(data, calibrator.kind, calibrator.classes, calibrator.scale)
        every = data
        if isinstance(batch, Table) and data.labels is not None and data.design.size < batch.rows:
            unlabelled = self.hints.changed(label="")
            every = interpret(batch, unlabelled, like=calibrator, need_labels=False)
        is_partly_labelled = every.design.size > data.design.size
        tally.add(data, scores=not is_partly_labelled)
        if is_partly_labelled:
            tally.add(every)
        return data

    def _read(self, table: Table) -> Predictions:
        """Later batches take their roles from the first that shows them."""
        data = interpret(table, self.hints, self.labels, like=self.calibrator, need_labels=False)
        if self.labels is None:
            roles = ("label", "count", "weight", "group", "time")
            found = {name: getattr(data.model_output.origin, name) for name in roles}
            found = {name: column for name, column in found.items() if column in table.names}
            unset = {name: found[name] for name in found if getattr(self.hints, name) is None}
            self.hints = replace(self.hints, **unset)
        return data

    def _at_base_rate(self) -> tuple[Array, list[str]]:
        """One row per class stands for the whole file."""
        calibrator, present = self.calibrator, self._tally.classes[:-1]
        count = len(present)
        rows = (
            SamplingDesign(count, np.arange(count), weights=present.copy())
            if present.any()
            else SamplingDesign(0)
        )
        output = Scores(calibrator.kind, calibrator.scale, calibrator.classes, np.zeros(count))
        weighted = Predictions(rows, output).at_base_rate(self.base_rate)
        assert weighted.weights is not None
        return np.append(ratio(weighted.weights, present), 1), list(weighted.repairs)
