"""A calibrator as Python, SQL or ONNX, and queries that shrink a table too large to upload."""

from .formula import formula
from .inputs import ExportInput
from .sql.dialects import DIALECTS
from .sql.summary import sample_query, summary_query
from .targets import TARGETS, export, export_input
