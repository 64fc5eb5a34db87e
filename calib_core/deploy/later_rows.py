"""What Apply and the check both take from a later file, and tell the user about it."""

from collections.abc import Iterable, Mapping

import pandas as pd

from ..reading import ScoredRows, Table
from ..util import Array, CalibrationError, counted, listed

MAX_UNKNOWN_WORDS = 5


def columns_in(table: Table, names: Iterable[str], kept: Array) -> pd.DataFrame:
    """Those of these columns that the table has, for the rows in the mask `kept`."""
    found = {}
    for name in names:
        if (column := table.find(name)) is None:
            continue
        found[name] = column.series(None if kept.all() else kept)
        if found[name] is None:
            raise CalibrationError(f'"{name}" holds lists or records, not one value per row.')
    return pd.DataFrame(found, copy=False)


def unknown_word_notes(scored: ScoredRows) -> list[str]:
    """About one batch. They hold no counts, so that each is said once for the whole file."""
    levels = listed(scored.model_output.origin.levels)
    return [
        f"{listed([word])} is none of the fit's words ({levels}), so its rows get no number."
        for word in scored.unknown_words[:MAX_UNKNOWN_WORDS]
    ]


def unseen_notes(rows_by_column: Mapping[str, int]) -> list[str]:
    return [
        f"{counted(rows)} had a value of {listed([column])} that the fit did not see, and got no "
        "adjustment for it."
        for column, rows in rows_by_column.items()
    ]
