"""Goals, the rules that meet them, the evidence for each rule, and the policies that hold them."""

from . import policy as policies
from .binomial_tests import binomial_p_value, fewest_trials
from .choosing import choose_policy, choose_threshold
from .curves import Curves, decision_curve, thinned_curve, threshold_curve
from .cuts import shortened
from .decision import Decision
from .goal import Goal, goal_of
from .per_part import could_prove
from .policy import REVIEW, LeastCost, Policy, RuleTable
from .rule import (
    Evidence,
    Metric,
    ThresholdChoice,
    found_for,
    verified,
    without_evidence,
)
from .statements import describe, promise
from .suitability import goal_for
