"""Several models on one set of rows."""

from collections.abc import Mapping

from ..data import Predictions
from .hints import NO_HINTS, Hints
from .interpret import interpret
from .table import Table


def interpret_models(
    tables: Mapping[str, Table], hints: Hints = NO_HINTS, labels: Table | None = None
) -> dict[str, Predictions]:
    """The models of one table or of several."""
    return {name: interpret(table, hints, labels) for name, table in tables.items()}
