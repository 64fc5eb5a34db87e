"""Scores that do far worse than chance, as when labels and scores name the classes otherwise.

A fit would turn such scores around and then vouch for the result, so it asks first. A model that
is merely useless is asked about in about 1 file of 700 at most, however many tags it has.
"""

import math

import numpy as np
from scipy.special import ndtr

from ..util import CalibrationError, Setting, listed
from . import doubts
from .predictions import Predictions, cached, predicted_classes, require_labels, take, tested_rows
from .sampling import kish_of_sums, kish_size
from .sampling.sizes import Sample
from .views import View, class_views, main_view

FAR_BELOW = 0.8  # of what guessing achieves: an AUC of 0.4
FALSE_ALARMS = float(ndtr(-3))
TAG_ROWS = 5_000


def require_scores_as_meant(data: Predictions) -> None:
    """Ask about scores far worse than chance, unless the user has said which class each is for."""
    output = data.model_output
    classes = output.assumed_classes
    if not classes or data.scale == "score":  # a plain score takes its direction from the labels
        return
    cause = why_far_below_chance(data)
    if cause is None:
        return
    as_meant = Setting("classes", classes)
    # For a file, the reader has already offered the other ways to read it.
    if data.kind == "binary" and output.predicted is None and not output.origin.scores:
        raise CalibrationError(
            cause,
            "If they are for the classes the other way round, build the Predictions with {}; if "
            "they are as meant, with {}.",
            Setting("classes", classes[::-1]),
            as_meant,
        )
    raise CalibrationError(
        cause,
        "Check that labels and scores name the classes alike, and that a higher score means more "
        "likely. If they are as meant, read the predictions with {}.",
        as_meant,
    )


@cached
def why_far_below_chance(data: Predictions) -> str | None:
    """A sentence that says how the scores do far worse than chance, if they do."""
    if data.kind == "multilabel":
        return _about_tags(data)
    if data.kind == "multiclass":
        return _about_accuracy(data)
    auc = auc_far_below_chance(main_view(data))
    if auc is None:
        return _about_accuracy(data) if data.kind == "top-label" else None
    event = "a right answer" if data.kind == "top-label" else f'"{data.classes[1]}"'
    return f"Read as the chance of {event}, the scores do far worse than guessing (AUC {auc:.2f})."


def auc_far_below_chance(view: View, tests: int = 1) -> float | None:
    """The AUC, if it is 0.4 or less and too low for luck, even as the lowest of `tests`.

    Under guessing, the AUC of m positive and n negative rows has the variance (1/m + 1/n) / 12
    (Mann and Whitney 1947). Ties lower that, but also skew it, so they are not allowed for.
    """
    if not 0 < view.positives < view.rows:
        return None
    if view.counts is None and view.rows > doubts.TESTED_ROWS:
        view = view.part(doubts.some_of_each_outcome(view.outcome))
    auc = view.pooled.auc
    if auc > FAR_BELOW * 0.5:
        return None
    positives, negatives = (_size(view.part(side)) for side in (view.outcome, ~view.outcome))
    error = math.sqrt((1 / positives + 1 / negatives) / 12)
    return auc if ndtr((auc - 0.5) / error) < FALSE_ALARMS / tests else None


def _size(sample: Sample) -> float:
    """How many independent rows these are worth, if the rows of a group are all alike."""
    if sample.groups is None:
        return kish_size(sample)
    group_weights = np.bincount(sample.groups, sample.row_weights).astype(np.float64)
    return float(kish_of_sums(group_weights.sum(), np.square(group_weights).sum()))


def _about_tags(data: Predictions) -> str | None:
    if data.counts is None and data.rows > TAG_ROWS:
        data = take(data, np.random.default_rng(0).choice(data.rows, TAG_ROWS, replace=False))
    reversed_tags = [
        tag
        for tag, view in zip(data.classes, class_views(data), strict=True)
        if auc_far_below_chance(view, tests=len(data.classes)) is not None
    ]
    if not reversed_tags:
        return None
    return f"The scores of {listed(reversed_tags, 5)} do far worse than guessing."


def _about_accuracy(data: Predictions) -> str | None:
    """Test accuracy against that of the same predictions in random order."""
    data = tested_rows(data)
    predicted, labels = predicted_classes(data), require_labels(data)
    weights = data.design.row_weights
    by_chance = doubts.accuracy_by_chance(predicted, labels, weights)
    accuracy = np.average(predicted == labels, weights=weights)
    if by_chance == 0 or accuracy > FAR_BELOW * by_chance:
        return None
    error = math.sqrt(by_chance * (1 - by_chance) / _size(data.design))
    if ndtr((accuracy - by_chance) / error) >= FALSE_ALARMS:
        return None
    return (
        f"The predictions do far worse than guessing: {accuracy:.1%} are right, where "
        f"{by_chance:.1%} would be by chance."
    )
