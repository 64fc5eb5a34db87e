"""Precision and recall curves, and choosing a threshold."""

from . import statements
from .choice import ThresholdChoice
from .choosing import (
    Goal,
    choose_for_each_class,
    choose_in_view,
    choose_threshold,
    goal_of,
    no_guarantee,
    require_positives,
)
from .curve import at_round_thresholds, thinned_curve, threshold_curve
from .statements import promise, shortened, still_holds
