"""Notice an id that starts to repeat only after a file's first batch.

A file that is sorted by day, with one row for each patient a day, begins with ids that all differ.
"""

from collections import Counter
from functools import cached_property

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...data import is_id
from ...reading import Table, as_text
from ...util import CalibrationError, Setting, listed

WATCHED_PER_BATCH = 200
MAX_WATCHED = 20_000
ACCIDENTAL_SHARE = 0.04  # of the rows may share an id, without that making it a group


class IdsRepeat(CalibrationError):
    """The batches so far were counted as independent rows, and they are not."""

    def __init__(self, column: str) -> None:
        super().__init__(
            f"The ids in {listed([column])} repeat further on in the file.",
            "If rows with one id are related, set {}; if not, set {}.",
            Setting("group", column),
            Setting("group", ""),
        )
        self.column = column


class IdWatch:
    """Counts the rows of a sample of ids, in each column whose ids differ in the first batch."""

    def __init__(self, first: Table, other_columns: pd.DataFrame) -> None:
        self._first, self._other_columns = first, other_columns

    def require_distinct(self, table: Table) -> None:
        """Take in the next batch."""
        for name, rows_by_id in self._rows_by_id.items():
            _count(table, name, rows_by_id)
            repeated = sum(rows > 1 for rows in rows_by_id.values())
            if repeated > max(ACCIDENTAL_SHARE * len(rows_by_id), 1):  # one may be the blank
                raise IdsRepeat(name)

    @cached_property
    def _rows_by_id(self) -> dict[str, Counter[str | None]]:
        """By column. It waits for a second batch, as a file that comes whole needs no watch."""
        counters: dict[str, Counter[str | None]] = {}
        for name, ids in self._other_columns.items():
            if name in self._first.names and is_id(ids) and _are_distinct(ids):
                counters[name] = Counter()
                _count(self._first, name, counters[name])
        return counters


def _count(table: Table, column: str, rows_by_id: Counter[str | None]) -> None:
    """Add this batch's rows of the watched ids, and start to watch a few of its own."""
    ids = as_text(table.columns[column].data)
    watched = list(rows_by_id)
    if len(watched) < MAX_WATCHED:
        watched += ids[:: len(ids) // WATCHED_PER_BATCH + 1].to_pylist()
    is_watched = pc.is_in(ids, pa.array(watched, ids.type))
    rows_by_id.update(ids.filter(is_watched).to_pylist())


def _are_distinct(ids: pd.Series) -> bool:
    return bool(ids.dropna().duplicated(keep=False).mean() <= ACCIDENTAL_SHARE)
