"""The calibration methods, one file each, and the maps that they fit."""

from . import isotonic, maps
from .logistic import fit_logistic
from .merging import merged
from .ranks import fit_step
from .registry import (
    METHODS,
    baseline_of,
    default_methods,
    fit_map,
    options_for,
    require_both_outcomes,
    suited_methods,
    why_left_out,
    why_one_outcome,
)
from .segment_fit import fit_segments
from .segment_model import LEAST_PROBABILITY, SegmentModel, Term
