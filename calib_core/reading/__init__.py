"""Read prediction files: bytes, then a table, then a layout, then Predictions."""

from .describe import describe_reading, roles
from .layout import Hints
from .like import read_like
from .read import interpret, read_predictions
from .sources import read_table
from .table import Table

__all__ = [
    "Hints",
    "Table",
    "describe_reading",
    "interpret",
    "read_like",
    "read_predictions",
    "read_table",
    "roles",
]
