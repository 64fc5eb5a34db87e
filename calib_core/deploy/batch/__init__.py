"""Apply a calibrator to a whole file, and write tables that are safe to open."""

from .apply import Applied, apply_file, apply_table
from .csv_text import safe_csv

__all__ = ["Applied", "apply_file", "apply_table", "safe_csv"]
