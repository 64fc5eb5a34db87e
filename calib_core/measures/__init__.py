"""Metrics with their intervals, reliability curves, the verdict, and breakdowns."""

from .bins import Bins, exact_interval, log_odds_bins
from .breakdown_table import breakdown
from .calibration_tests import Miscalibration, Place, find_miscalibration, holm_adjusted
from .corp import Corp, bin_free
from .evaluation import Evaluation, evaluate
from .grouping import PERIODS, periods
from .scoring import mean_of, row_losses
from .segment_search import find_segments
from .series import LOG_ODDS_LIMIT, ece_by_bin_count, log_odds_histogram, score_histogram
from .sums import BinSums, rows_by_code
from .tags import verdicts_in_words
from .verdict import NO_EVIDENCE, TOO_FEW
from .ways import Way, breakdown_ways, by_columns
