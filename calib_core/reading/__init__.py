"""Read prediction files, in a line of steps that each return a value.

bytes -> Table (sources, formats/) -> TableProfile (profiles) -> Roles -> Layout -> Batch (rows/)
-> Predictions. The roles of a first file are guessed (guessing/), and those of a later file are
matched against the fit (matching/).
"""

from . import cells
from .column import Lines, as_text, is_number, is_text
from .cost_matrix import read_costs
from .describe import Role, column_roles, describe_reading, with_role
from .formats.frames import arrow_values
from .hints import NO_HINTS, TOKENS, Hints, score_names
from .interpret import interpret, one_model, read_pool
from .later import BatchReader, read_test_file, scores_in
from .models import interpret_models
from .profiles import ROLES
from .questions import NoLabelsError, SeveralModelsError, no_labels
from .read import read_models, read_predictions
from .rows.assemble import Batch
from .rows.scores import ScoredRows
from .shared_rows import on_shared_rows
from .sources import read_batches, read_table
from .table import Table, distinct_names
