"""The two calls that choose: one threshold for a target, and a whole policy for a goal."""

from typing import Any

from ..data import Predictions, drift_of, recent_rows, require_labels, take, with_drift_settled
from ..util import CalibrationError
from .by_goal import one_rule, policy_and_rules
from .chooser import RuleChooser
from .decision import Decision
from .goal import Goal, goal_of
from .rule import ThresholdChoice
from .suitability import goal_for


def choose_threshold(
    data: Predictions,
    *,
    precision: float | None = None,
    recall: float | None = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    fpr: float | None = None,
    confidence: float | None = 0.95,
    of_class: Any = None,
) -> ThresholdChoice:
    """Find the threshold that delivers a precision, a recall or a specificity on new rows.

    Parameters
    ----------
    data : Predictions
        A model's own scores, or rows after `calibrator.calibrate`. For a score that is no
        probability, the threshold is in its own units. If the scores drift, recent rows decide.
    precision, recall, sensitivity, specificity, fpr : float
        The target; give one of them. Sensitivity is recall, and fpr is 1 - specificity.
    confidence : float or None
        The threshold misses its target at most 1 - confidence of the time. None takes the plain
        empirical cut, which misses about half the time.
    of_class : class name, optional
        As in `threshold_curve`.
    """
    require_labels(data)
    targets = (precision, recall, sensitivity, specificity, fpr)
    if sum(target is not None for target in targets) != 1:
        raise CalibrationError("Give one target: a precision, a recall or a specificity.")
    goal = goal_of(
        precision,
        recall,
        confidence,
        sensitivity=sensitivity,
        specificity=specificity,
        fpr=fpr,
        of_class=of_class,
    )
    assert goal is not None
    drift = drift_of(data)
    if drift is not None:
        data = take(data, recent_rows(data, drift))
    return one_rule(RuleChooser(with_drift_settled(data, drift), goal_for(goal, data)))


def choose_policy(
    calibrated: Predictions,
    goal: Goal,
    *,
    raw: Predictions | None = None,
    uncalibrated: Predictions | None = None,
    file_rows: int | None = None,
) -> Decision:
    """Find the policy that meets a goal.

    Parameters
    ----------
    calibrated : Predictions
    goal : Goal
    raw : Predictions, optional
        The same rows before a rising map with one score per row or tag. Cuts are then tested in
        their order, so the rows of the fit count too. For either of two answers, the map must also
        treat both classes alike.
    uncalibrated : Predictions, optional
        The same rows before any map, to compare with.
    file_rows : int, optional
        The rows of the whole file, if these are only part of it.
    """
    require_labels(calibrated)
    goal = goal_for(goal, calibrated)
    tested_raw = raw if goal.by_order or goal.metric == "accuracy" else None
    chooser = RuleChooser(calibrated, goal, tested_raw, uncalibrated or raw, file_rows)
    return Decision(chooser, *policy_and_rules(chooser))
