"""Check each batch on a second thread, while Apply writes it."""

from concurrent.futures import Executor, Future

from ...reading import ScoredRows, Table
from ...util import Array, CalibrationError, Note
from ..checks import Check, Checker

NOT_CHECKED = "The calibrator was not checked on these rows. "


class SideCheck:
    """The output stands without the check, so bad input ends the check and is kept as `problem`."""

    def __init__(self, checker: Checker, thread: Executor) -> None:
        self.checker, self.thread = checker, thread
        self.problem: Note | None = None
        self._last_batch: Future[None] | None = None

    def add(self, table: Table, scored: ScoredRows, calibrated: Array) -> None:
        """It waits for the batch before, so that batches do not pile up in memory."""
        if self._is_sound():
            self._last_batch = self.thread.submit(self.checker.add_table, table, scored, calibrated)

    def answer(self) -> Check | None:
        try:
            return self.checker.answer() if self._is_sound() else None
        except CalibrationError as error:
            self.problem = error.note.after(NOT_CHECKED)
            return None

    def _is_sound(self) -> bool:
        """Whether every batch so far was counted."""
        if self._last_batch is not None and self.problem is None:
            try:
                self._last_batch.result()
            except CalibrationError as error:
                self.problem = error.note.after(NOT_CHECKED)
        return self.problem is None
