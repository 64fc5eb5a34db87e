"""Precision and recall curves, decision policies, and the evidence for their rules."""

from . import policy as policies
from .choice import (
    Evidence,
    Metric,
    ThresholdChoice,
    found_for,
    scores_name,
    verified,
    without_evidence,
)
from .choosing import choose_threshold
from .curve import Curves, decision_curve, thinned_curve, threshold_curve
from .decision import Decision, choose_policy
from .goal import Goal, goal_of
from .per_class import could_prove
from .policy import NO_RULE, REVIEW, LeastCost, Policy, RuleTable
from .statements import describe, promise, shortened
