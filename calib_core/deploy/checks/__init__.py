"""Check a calibrator on new rows: batches become sums, and the sums become one answer."""

from .calls import check, check_source
from .checker import Checker
from .options import FAIL_ON, TOLERANCE, TOPICS, CheckOptions, check_options
from .result import Check
