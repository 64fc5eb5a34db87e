"""Settle how the rows were sampled, once, before any number is computed from them."""

from .drift import drift_of, recent_rows, with_drift_settled
from .groups import repeating_ids
from .settling import Stated, settled, with_design_columns, with_label_coverage
from .sizes import (
    effective_size,
    independent_units,
    kish_of_sums,
    kish_size,
    margin,
    mean_and_error,
    t_quantile,
)
