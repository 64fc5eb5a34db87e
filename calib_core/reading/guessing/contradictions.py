"""Ask where headers have chosen columns that the values speak against."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from ...data import View, auc_far_below_chance
from ...util import Array, CalibrationError, Setting
from ..profiles import Profile
from ..questions import choices
from . import relations
from .label_fit import is_open_to_doubt, label_fit
from .roles import Roles
from .score_set import ScoreSet, Support

MAX_COMPARED = 30  # rival scores, and rival labels


def require_related(roles: Roles, label: Profile, other_labels: Sequence[Profile]) -> None:
    """Ask if the chosen scores and labels show no relation, while other columns do."""
    _require_source_of_predictions(roles)
    chosen = label_fit(label, roles)
    if chosen.relation >= relations.RELATED:
        return
    rivals = list(roles.rivals)
    if roles.is_confidence and roles.table.hints.predicted is None:
        rivals.insert(0, roles.scores)  # as the probability of one class
    labels = [label, *other_labels] if is_open_to_doubt(chosen, roles) else [label]

    for scores, truth in product(rivals[:MAX_COMPARED], labels[:MAX_COMPARED]):
        fit = label_fit(truth, replace(roles, scores=scores, predicted=None, is_confidence=False))
        # Two features may go together too, so something else must speak for one of the two.
        is_backed = fit.is_likely and (fit.is_named or scores.support > Support.NONE)
        could_be_truth = fit.has_the_classes if truth is label else is_backed
        if could_be_truth and relations.outweighs(fit.relation, chosen.relation):
            raise _better_pair(roles, label, scores, truth)


def _require_source_of_predictions(roles: Roles) -> None:
    """A column with only its range to speak for it must at least give the hard predictions."""
    scores, predicted = roles.scores, roles.predicted
    is_weak_guess = scores.width == 1 and scores.support <= Support.RANGE
    if not is_weak_guess or roles.is_confidence or predicted is None or len(predicted.classes) < 2:
        return
    if predicted.role == "predicted" and not label_fit(predicted, roles).is_derived:
        raise CalibrationError(
            f'No scores were found: "{scores.title}" does not give the hard predictions in '
            f'"{predicted.name}".',
            "Save the model's probabilities or logits, or name their column with {}.",
            "scores",
        )


def _better_pair(
    roles: Roles, label: Profile, scores: ScoreSet, truth: Profile
) -> CalibrationError:
    if scores is roles.scores and truth is label and roles.predicted:
        return CalibrationError(
            f'"{roles.predicted.name}" looks like the predicted class, but only the score goes '
            f'with the labels in "{label.name}".',
            "If the score is the probability of one class, set {}.",
            Setting("predicted", ""),
        )
    cause = (
        f'"{roles.scores.title}" and "{label.name}" look like the score and the true label, but '
        f'show no relation, while "{scores.title}" goes with "{truth.name}".'
    )
    if scores is roles.scores:
        return CalibrationError(cause, *choices("label", [truth.name, label.name]))
    # Once the scores are settled, the labels follow from them or get a question of their own.
    return CalibrationError(cause, *choices("scores", [scores.as_named, roles.scores.as_named]))


def order_is_stated(roles: Roles) -> bool:
    """Whether the user has said which class each score is for."""
    hints = roles.table.hints
    return bool(hints.classes) or (roles.scores.width == 1 and hints.positive is not None)


def require_better_than_chance(roles: Roles, label: Profile, classes: tuple[str, ...]) -> None:
    """Ask if the scores of two classes, in the order `classes`, point clearly the wrong way."""
    scores = roles.scores
    if scores.scale == "score" or order_is_stated(roles):
        return
    sides = relations.indices_among(label, classes)
    is_known = (sides >= 0) & ~np.isnan(scores.ranking)
    sample = View(scores.ranking.astype(np.float64), sides == 1, roles.counts)
    auc = auc_far_below_chance(sample.part(is_known))
    if auc is None:
        return

    negative, positive = classes
    cause = (
        f'Read as the chance of "{positive}" in "{label.name}", "{scores.names[-1]}" does far '
        f"worse than guessing (AUC {auc:.2f})."
    )
    singles = [rival for rival in roles.rivals if rival.width == 1 and rival.support > Support.NONE]
    better = [rival for rival in singles if _relation(rival, sides, roles) > relations.RELATED]
    if better:
        fix = "If it is not the score, set {}; if it is, name it with {}."
        raise CalibrationError(cause, fix, Setting("scores", better[0].title), "scores")
    if scores.width == 2:
        fix = "If the two scores are for the classes the other way round, set {}; if not, {}."
        swapped = Setting("classes", (positive, negative))
        raise CalibrationError(cause, fix, swapped, Setting("classes", classes))
    raise CalibrationError(
        cause,
        "If it is the chance of the other class, set {}; if it is a distance or the like, {}; to "
        "read it as it is, {}.",
        Setting("positive", negative),
        Setting("scale", "score"),
        Setting("positive", positive),
    )


def _relation(scores: ScoreSet, sides: Array, roles: Roles) -> float:
    return relations.rank_relation(scores.ranking, sides, roles.counts)
