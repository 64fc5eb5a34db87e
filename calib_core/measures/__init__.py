"""Metrics, reliability curves, the noise floor and the verdict."""

from . import breakdown, evaluation
from .binned import exact_interval
from .corp import Corp
from .evaluation import Evaluation, bin_free, evaluate
from .sampling import effective_size, kish_size, mean_and_error, t_quantile
from .scoring import row_losses
from .series import LOG_ODDS_LIMIT, ece_by_bin_count, log_odds_histogram, score_histogram
