"""The calibration methods, one file each, and the maps that they fit."""

from . import epsilon, isotonic, maps, platt
from .logistic import fit_logistic
from .registry import (
    METHODS,
    default_methods,
    fit_map,
    options_for,
    require_both_outcomes,
    suited_methods,
    why_left_out,
    why_one_outcome,
)
