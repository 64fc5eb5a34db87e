"""Apply a calibrator to a whole file, and write tables that are safe to open."""

from .applier import Applied
from .apply import apply_file, apply_table
from .csv_text import safe_csv
