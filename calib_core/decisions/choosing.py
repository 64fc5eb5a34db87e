"""Choose the threshold for a target precision or recall."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd

from ..data import Predictions, View, class_name, class_views, view_for
from ..util import CalibrationError
from . import rules
from .choice import ThresholdChoice, found_for, scores_name
from .counts import Cuts, safe_cuts, value_below
from .goal import Goal, goal_of

TARGET_STEPS = 10_000


def choose_threshold(
    data: Predictions,
    *,
    precision: float | None = None,
    recall: float | None = None,
    confidence: float | None = 0.95,
    of_class: Any = None,
) -> ThresholdChoice:
    """Find the threshold that delivers a precision, or a recall, on new rows.

    Parameters
    ----------
    data : Predictions
        Rows that the calibrator was not fitted on, after `calibrator.calibrate`.
    precision, recall : float
        The target; give one of them.
    confidence : float or None
        The threshold misses its target at most 1 - confidence of the time. None takes the plain
        empirical cut, which misses about half the time.
    of_class : class name, optional
        As in `threshold_curve`.
    """
    goal = goal_of(precision, recall, confidence)
    if goal is None:
        raise CalibrationError("Give one target: either a precision or a recall.")
    view = view_for(data, of_class)
    require_positives(view)
    choice = choose_in_view(view, goal, no_guarantee(data))
    choice = replace(choice, of_class=None if of_class is None else class_name(of_class))
    return found_for(
        choice, scores_name(data.output.provenance.calibrator, data.kind, data.classes)
    )


def no_guarantee(data: Predictions) -> str:
    return "; ".join(
        [
            *data.sample.doubts,
            *["these are the rows that the calibrator was fitted on"] * data.output.provenance.seen,
        ]
    )


def require_positives(view: View) -> None:
    if view.positives == 0:
        raise CalibrationError(
            "No row is positive here, so precision and recall say nothing. "
            "Add rows of that class, or choose another."
        )


def choose_in_view(view: View, goal: Goal, obstacle: str = "") -> ThresholdChoice:
    assert goal.target
    cuts, find = safe_cuts(view), _rule(goal)
    confidence, notes = goal.confidence, []
    if obstacle and confidence is not None:
        confidence, notes = None, [f"No guarantee: {obstacle}."]
    choice = ThresholdChoice(
        None,
        goal.metric,
        goal.target,
        confidence,
        notes=tuple(notes),
        evidence="guaranteed" if confidence else "observed",
    )
    position = find(cuts, goal.target)
    if position is None:
        return _out_of_reach(choice, cuts, goal)
    hits, selected = int(cuts.hits[position]), int(cuts.selected[position])
    return replace(
        choice,
        value=value_below(float(cuts.scores[position]), view),
        precision=hits / selected,
        recall=hits / cuts.positives,
        selected=selected / cuts.rows,
        true_positives=hits,
        false_positives=selected - hits,
        false_negatives=cuts.positives - hits,
        true_negatives=cuts.rows - selected - cuts.positives + hits,
    )


def _rule(goal: Goal) -> Callable[[Cuts, float], int | None]:
    by_precision = goal.metric == "precision"
    if goal.confidence is None:
        return rules.observed_precision if by_precision else rules.observed_recall
    risk = 1 - goal.confidence
    rule = rules.guaranteed_precision if by_precision else rules.guaranteed_recall
    return lambda cuts, target: rule(cuts, target, risk)


def _out_of_reach(choice: ThresholdChoice, cuts: Cuts, goal: Goal) -> ThresholdChoice:
    assert goal.target
    find, low, high = _rule(goal), 0, math.ceil(goal.target * TARGET_STEPS)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if find(cuts, middle / TARGET_STEPS) is None else (middle, high)
    best, needed = low / TARGET_STEPS or None, None
    note = f"A {goal.metric} of {100 * goal.target:g}% is out of reach on these {cuts.rows:,} rows"
    if goal.confidence is not None:
        note += f" at {100 * goal.confidence:g}% confidence"
    how = "can be guaranteed" if choice.confidence else "they support"
    note += f": the best target that {how} is {100 * best:g}%." if best else "."
    if goal.confidence is not None:
        estimate = rules.rows_for_precision if goal.metric == "precision" else rules.rows_for_recall
        if rows := estimate(cuts, goal.target, 1 - goal.confidence):
            unit = 10 ** max(int(math.log10(rows)) - 1, 0)
            needed = math.ceil(rows / unit) * unit
            note += f" About {needed:,} such rows might prove it."
        else:
            note += " Nothing here suggests that more rows would prove it."
    return replace(choice, best_target=best, rows_needed=needed, notes=(*choice.notes, note))


def choose_for_each_class(data: Predictions, goal: Goal) -> pd.DataFrame:
    """A row a class. Each guarantee holds on its own, not for all classes at once."""
    rows = []
    for name, view in zip(data.classes, class_views(data), strict=True):
        row: dict[str, Any] = {"class": name, "rows": view.positives}
        if view.positives:
            choice = choose_in_view(view, goal, no_guarantee(data))
            row["threshold"] = choice.value
            row |= {key: getattr(choice, key) for key in ("precision", "recall", "best_target")}
        rows.append(row)
    numbers = ["threshold", "precision", "recall", "best_target"]
    table = pd.DataFrame(rows, columns=["class", "rows", *numbers])
    return table.astype(dict.fromkeys(numbers, float))
