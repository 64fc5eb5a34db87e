"""Precision and recall curves, decision policies, and the evidence for their rules."""

from . import policy as policies
from . import statements
from .choice import (
    Evidence,
    Metric,
    ThresholdChoice,
    found_for,
    scores_name,
    verified,
    without_evidence,
)
from .choosing import (
    choose_for_each_class,
    choose_in_view,
    choose_threshold,
    no_guarantee,
    require_positives,
)
from .curve import at_round_thresholds, thinned_curve, threshold_curve
from .decision import Decision, choose_policy
from .goal import Goal, goal_of
from .policy import REVIEW, Policy
from .statements import promise, shortened, still_holds
