"""The calibration methods, one file each, and the maps that they fit."""

from . import epsilon, isotonic, maps, platt
from .logistic import fit_logistic
from .registry import (
    METHODS,
    fit_map,
    options_for,
    require_both_outcomes,
    why_too_costly,
    why_unsuited,
)
