"""Metrics with their intervals, reliability curves, the verdict, and breakdowns."""

from . import evaluation
from .binned import Binned, exact_interval, log_odds_bins
from .corp import Corp, bin_free
from .evaluation import Evaluation, evaluate
from .evidence import Finding, Place, adjusted, find_miscalibration
from .grouping import periods, unused_time_column
from .sampling import effective_size, kish_size, mean_and_error, t_quantile
from .scoring import row_losses
from .series import LOG_ODDS_LIMIT, ece_by_bin_count, log_odds_histogram, score_histogram
from .subgroups import Way, breakdown, breakdown_ways
