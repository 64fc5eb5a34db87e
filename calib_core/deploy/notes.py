"""What Apply and the check both tell the user about a later file, in the same words."""

from collections.abc import Mapping

from ..reading import ScoredRows
from ..util import counted, listed

MAX_UNKNOWN_WORDS = 5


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
