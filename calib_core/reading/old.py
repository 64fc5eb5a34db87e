"""The earlier calls for later files, until their users have moved to later.py."""

from typing import Any

from .hints import NO_HINTS, Hints
from .interpret import interpret as interpret_first
from .later import BatchReader, read_test_file


def interpret(
    table: Any,
    hints: Hints = NO_HINTS,
    labels: Any = None,
    *,
    like: Any = None,
    need_labels: bool = True,
) -> Any:
    if like is None:
        return interpret_first(table, hints, labels, need_labels=need_labels)
    if need_labels:
        return read_test_file(table, like, hints, labels)
    reader = BatchReader.locate(table, like, hints, labels)
    batch = reader.rows(table, reader.scores(table))
    return batch.labelled or batch.all_rows


class ScoreReader(BatchReader):
    def read(self, table: Any) -> Any:
        scored = self.scores(table)
        return scored.usable, scored.model_output.values, scored.was_repaired
