"""Whether a goal suits some rows: their kind, their classes and the way they were labelled."""

from dataclasses import replace

from ..data import Predictions, class_index, column_of
from ..util import CalibrationError, Setting, listed
from .goal import Goal

# What each goal claims, where that depends on every range of scores.
_CLAIMS = {
    "recall": "A recall",
    "specificity": "A specificity",
    "accuracy": "The accuracy of either answer",
    "npv": "A negative predictive value",
    "coverage": "The coverage of prediction sets",
    "fbeta": "An F-score",
    "budget": "The share of rows selected",
    "cost": "A cost",
}


def goal_for(goal: Goal, data: Predictions) -> Goal:
    """The goal as these rows take it. Raises if they cannot serve it, whatever their number."""
    if data.kind == "multilabel":
        goal = replace(goal, each_class=False)  # tags always have a rule each
    if data.kind == "multiclass" and goal.each_class and goal.metric == "recall":
        goal = replace(goal, metric="coverage")  # only a set can hold every class often enough
    for name in (goal.of_class, *(name for name, _ in goal.class_targets)):
        if name is not None:
            class_index(data.classes, name)
    _require_suitable_kind(goal, data)
    _require_known_positive(goal, data)
    _require_labelled_scores(goal, data)
    if goal.each_segment is not None:
        column_of(data, goal.each_segment)
    return goal


def _require_suitable_kind(goal: Goal, data: Predictions) -> None:
    kind = data.kind
    keyword = goal.metric if goal.npv is None else "npv"
    if keyword in ("npv", "accuracy") and kind != "binary":
        raise CalibrationError(
            "This goal is for two classes.",
            "Leave out {}; {} alone accepts the sure answers and leaves the rest.",
            keyword,
            "precision",
        )
    if keyword == "coverage" and kind != "multiclass":
        raise CalibrationError(
            "Prediction sets need one true class per row, and a probability for each of three or "
            "more classes.",
            "Ask for a {} or a {} instead.",
            "precision",
            "recall",
        )
    if kind == "top-label" and (keyword in ("specificity", "fbeta", "cost") or goal.of_class):
        raise CalibrationError(
            "This goal needs a probability for every class, and these rows hold only the top one.",
            "Give all the scores, or ask for a {} of the accepted answers.",
            "precision",
        )
    if goal.each_class and keyword not in ("precision", "coverage"):
        raise CalibrationError(
            f"A row gets only its most probable class, so no threshold can assure each class's "
            f"{keyword}.",
            "Leave out {}, or ask for a {} of each class.",
            "each_class",
            "precision",
        )
    if keyword in ("specificity", "fbeta") and kind == "multiclass" and goal.of_class is None:
        raise CalibrationError(
            f"With {len(data.classes):,} classes there is no one positive class.",
            "Name it with {}.",
            "of_class",
        )
    if goal.each_segment is not None and kind == "multilabel":
        raise CalibrationError(
            "Tags have a threshold each, and cannot also have one for each segment.",
            "Leave out {}, or read one tag's columns as a file of two classes.",
            "each_segment",
        )


def _require_known_positive(goal: Goal, data: Predictions) -> None:
    if data.kind != "binary" or not data.model_output.positive_is_guessed:
        return
    names_its_classes = goal.of_class is not None or (goal.costs and goal.costs.classes)
    if names_its_classes or goal.each_class or goal.metric == "accuracy":
        return
    raise CalibrationError(
        f"Which class is the positive one, that a rule should find: {listed(data.classes)}?",
        "Set {} or {}.",
        *(Setting("positive", name) for name in data.classes),
    )


def _require_labelled_scores(goal: Goal, data: Predictions) -> None:
    """Where a range of scores has no labels, only a precision above it can be known."""
    design = data.design
    if not design.gaps:
        return
    if goal.npv is not None:
        design.require_full_coverage("A review band")
    if goal.metric in _CLAIMS:
        design.require_full_coverage(_CLAIMS[goal.metric])
    if data.kind == "binary" and (goal.each_class or goal.of_class == data.classes[0]):
        design.require_full_coverage("The precision of the negative class")
    if design.above_gaps is None or not design.above_gaps.any():
        raise CalibrationError(
            f"No precision can be known from this file, as {design.gaps_in_words} have no labels, "
            "and every threshold selects them. Label a random sample of those rows."
        )
