"""Read prediction files: bytes, then a table, then a layout, then Predictions."""

from . import cells
from .column import Lines, as_text, is_number, is_text
from .describe import describe_reading, roles
from .formats.frames import arrow_values
from .layout import Hints, Layout, score_names
from .like import locate_scores, read_like
from .read import interpret, read_predictions
from .sources import is_typed, read_batches, read_table
from .spelling import equivalent_classes
from .table import Table, distinct_names
from .values import class_indices, read_scores, usable_scores
