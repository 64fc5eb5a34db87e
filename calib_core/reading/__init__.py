"""Read prediction files: bytes, then a table, then a layout, then Predictions."""

from . import cells
from .column import Lines, as_text, is_number, is_text
from .cost_matrix import read_costs
from .describe import Role, column_roles, describe_reading, with_role
from .formats.frames import arrow_values
from .guessing.infer import ROLES
from .hints import Hints, score_names
from .interpret import ScoreReader, interpret
from .models import interpret_models, on_shared_rows
from .questions import NoLabelsError, SeveralModelsError
from .read import read_models, read_predictions
from .sources import read_batches, read_table
from .table import Table, distinct_names
