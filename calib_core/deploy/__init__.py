"""Put a calibrator to work: exports, batch apply, and checks on new data."""

from . import exports
from .batch import Applied, apply_file, apply_table, safe_csv
from .checks import FAIL_ON, TOLERANCE, TOPICS, Check, check, check_options, check_source
from .exports import (
    DIALECTS,
    TARGETS,
    ExportInput,
    export,
    export_input,
    formula,
    sample_query,
    summary_query,
)
