"""Check a calibrator on new rows: batches become sums, and the sums become one answer."""

from .calibration import TOLERANCE
from .calls import check
from .checker import Checker
from .result import Check
