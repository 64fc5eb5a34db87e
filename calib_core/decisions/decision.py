"""A policy for a goal, with all that is shown about it."""

from dataclasses import dataclass

from ..data import Predictions, view_for
from . import statements
from .choice import ThresholdChoice
from .choosing import choose_threshold
from .goal import Goal
from .policy import Policy, Threshold


@dataclass(frozen=True, eq=False)
class Decision:
    goal: Goal
    policy: Policy | None
    answer: str
    notes: tuple[str, ...]
    rules: tuple[ThresholdChoice, ...]


def choose_policy(
    calibrated: Predictions,
    goal: Goal,
    *,
    raw: Predictions | None = None,
    uncalibrated: Predictions | None = None,
    file_rows: int | None = None,
) -> Decision:
    asked = {str(goal.metric): goal.target, "confidence": goal.confidence}
    rule = choose_threshold(calibrated, of_class=goal.of_class, **asked)
    policy = None if rule.value is None else Threshold(calibrated.kind, calibrated.classes, rule)
    answer = statements.answer(rule, view_for(calibrated, goal.of_class))
    return Decision(goal, policy, answer, tuple(n for n in rule.notes if n != answer), (rule,))
