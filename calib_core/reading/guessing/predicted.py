"""Find the model's own hard predictions, and whether one score is the confidence in them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations, product
from math import comb

import numpy as np

from ...util import CalibrationError
from .. import words
from ..profiles import ENOUGH_ROWS, Profile
from ..questions import choices
from ..spelling import pair_of
from . import relations
from .roles import Roles
from .score_set import ScoreSet

MAX_COMPARED = 30  # columns
CONFIDENCE_HEADERS = ("prediction_score", "Score", "prediction")  # PyCaret 3 and 2, Weka


def with_predicted(roles: Roles, label: Profile | None = None) -> Roles:
    """`label` is the truth, if an earlier fit shows where it is."""
    table, scores = roles.table, roles.scores
    label = table.one("label") or label
    discrete = [each for each in (*roles.free, *table.in_labels_file) if each.is_discrete]
    discrete = [profile for profile in discrete if profile is not label]

    predicted = named = table.one("predicted")
    if table.hints.predicted is None:
        predicted = _find_predicted(scores, discrete, label)
    if predicted is None:
        return roles
    truths = [label] if label else [each for each in discrete if each.role in ("truth", "label")]
    truths = [truth for truth in truths if truth is not predicted]
    is_confidence = _is_confidence(scores, predicted, truths, is_named=named is not None)
    return replace(roles, predicted=predicted, is_confidence=is_confidence)


def _find_predicted(
    scores: ScoreSet, discrete: Sequence[Profile], label: Profile | None
) -> Profile | None:
    """A column that is named as predictions are, or else one that often equals the truth."""
    named_truths = [each for each in discrete if each.role in ("truth", "label", "class")]
    if label:
        named_truths = [label]
    unnamed = [each for each in discrete if each.role != "predicted" and not each.is_nearly_unique]
    truths = named_truths or unnamed[:MAX_COMPARED]

    named = [profile for profile in discrete if profile.role == "predicted"]
    if named_truths:
        named += [each for each in discrete if not each.role and words.may_say_predicted(each.name)]
    agreeing = [each for each in named if any(_often_agree(each, truth) for truth in truths)]
    if agreeing:
        return _best_named(agreeing, scores)

    if _may_be_confidence(scores, truths, named_truths) and (
        found := _by_agreement(scores, discrete, named_truths, label)
    ):
        return found
    # A model at chance agrees with nothing, but its predictions are still no ids or amounts.
    is_binary = any(len(truth.classes) == 2 for truth in truths)
    named = [each for each in named if each.role == "predicted" and not each.is_nearly_unique]
    named = [profile for profile in named if profile.distinct <= 3 or not is_binary]
    return max(named, key=lambda profile: words.is_plain(profile.name), default=None)


def _best_named(named: Sequence[Profile], scores: ScoreSet) -> Profile:
    """A header like the score's wins, as "pred_a" does beside "conf_a", and then a plain one.

    A tie matters only if the score may be the confidence in one of them.
    """
    in_score_header = set(words.words(scores.header))

    def merit(profile: Profile) -> tuple[int, bool]:
        shared_words = in_score_header.intersection(words.words(profile.name))
        return len(shared_words), words.is_plain(profile.name)

    highest = max(map(merit, named))
    best, *others = [profile for profile in named if merit(profile) == highest]
    rivals = [profile for profile in others if not relations.is_recoding(profile, best)]
    if rivals and scores.width == 1 and (len(best.classes) > 2 or scores.never_below_half):
        cause = f'"{best.name}" and "{rivals[0].name}" could each be the predicted class.'
        raise CalibrationError(cause, *choices("predicted", [best.name, rivals[0].name]))
    return best


def _may_be_confidence(
    scores: ScoreSet, truths: Sequence[Profile], named_truths: Sequence[Profile]
) -> bool:
    if scores.width > 1 or scores.scale == "logit":
        return False
    has_many_classes = all(len(truth.classes) > 2 for truth in truths)
    has_two_answers = len(named_truths) > 1 and _says_confidence(scores)
    return has_many_classes or has_two_answers or scores.never_below_half


def _says_confidence(scores: ScoreSet) -> bool:
    return words.says_confidence(scores.title) or scores.tokens is not None


def _by_agreement(
    scores: ScoreSet, discrete: Sequence[Profile], truths: Sequence[Profile], label: Profile | None
) -> Profile | None:
    """With no name to go by: a column that often, but not always, equals the truth."""
    columns = [each for each in discrete if each in truths or not each.is_nearly_unique]
    columns = [each for each in columns if each.role not in ("bookkeeping", "correct")]
    columns = columns[:MAX_COMPARED]
    for truth, other in product(truths, columns) if truths else permutations(columns, 2):
        if other is truth:
            continue
        if not (_often_agree(other, truth) or _is_answer_beside_gold(other, truth, scores)):
            continue
        if relations.is_recoding(other, truth) and not _differ_somewhere(other, truth):
            continue
        if truth is label or truth.role == "truth":
            return other
        if other.role == "truth" or (truth.name, scores.title) == ("Label", "Score"):  # PyCaret 2
            return truth
        raise CalibrationError(
            f'"{scores.title}" looks like the confidence in a predicted class, but "{truth.name}" '
            f'and "{other.name}" could each be that class or the true label.',
            *choices("label", [truth.name, other.name]),
        )
    return None


def _is_answer_beside_gold(answer: Profile, gold: Profile, scores: ScoreSet) -> bool:
    """The headers tell these apart, even for a model whose answers are no better than chance."""
    are_named_so = gold.role == "truth" and words.words(answer.name) == ("answer",)
    return are_named_so and _says_confidence(scores) and bool(set(answer.names) & set(gold.names))


def _differ_somewhere(first: Profile, second: Profile) -> bool:
    """Free answers are all different, so any two columns of them look like recodings."""
    ours, theirs = relations.aligned(first, second)
    return first.is_nearly_unique and bool((ours != theirs).any())


def _often_agree(first: Profile, second: Profile) -> bool:
    ours, theirs = relations.aligned(first, second)
    if len(ours) < ENOUGH_ROWS:
        return bool(np.mean(ours == theirs) >= 0.5)
    is_related = relations.agreement(ours, theirs) > relations.PERHAPS_RELATED
    return is_related and bool(np.mean(ours >= 0) > 0.2)


def _is_confidence(
    scores: ScoreSet, predicted: Profile, truths: Sequence[Profile], is_named: bool
) -> bool:
    """Whether one score is the confidence in `predicted`, not the probability of a fixed class.

    `is_named` says that the user named the column of predicted classes.
    """
    if scores.width > 1 or (scores.scale == "logit" and not is_named):
        return False
    truth_has_many = bool(truths) and all(len(truth.classes) > 2 for truth in truths)
    if len(predicted.classes) > 2:
        return is_named or truth_has_many or words.is_plain(predicted.name)

    predicts_both = len(predicted.classes) == 2
    is_cut = relations.is_cut(scores.ranking, predicted.sides)
    if not mirrors(scores, predicted):
        if is_cut:
            return False
        if truth_has_many:
            return True
        return predicts_both and (is_named or _is_stated_confidence(scores, predicted, truths))
    if is_named or (predicts_both and not is_cut):
        return True
    if is_cut:
        # With few rows of one class, they may be the least sure ones by chance.
        rows, of_one_class = int((predicted.sides >= 0).sum()), int((predicted.sides == 1).sum())
        return scores.never_below_half and comb(rows, of_one_class) < 10_000
    # With one class predicted, the two readings agree if it is the positive one.
    pair = pair_of(predicted.classes)
    predicts_positive = pair is not None and pair[0] not in predicted.classes
    return not predicts_positive or _says_confidence(scores) or scores.title in CONFIDENCE_HEADERS


def _is_stated_confidence(scores: ScoreSet, predicted: Profile, truths: Sequence[Profile]) -> bool:
    """A language model may answer yes or no, and then state any confidence, even a low one.

    Such a score is named so, and goes with being right at least as much as with the true class.
    """
    if not _says_confidence(scores) or not truths:
        return False
    ours, theirs = relations.aligned(predicted, truths[0])
    is_right = (ours == theirs).astype(int)
    with_rightness = abs(relations.rank_relation(scores.ranking, is_right))
    with_class = abs(relations.rank_relation(scores.ranking, truths[0].sides))
    return with_class < max(with_rightness, relations.RELATED)


def mirrors(scores: ScoreSet, predicted: Profile) -> bool:
    """Whether the score can be p for one class and 1 - p for the other, at some threshold.

    At a threshold t, the two classes' lowest confidences are t and 1 - t, or more.
    """
    if scores.scale == "score":
        return False
    has_score = ~np.isnan(scores.values)
    by_side = [scores.probabilities[has_score & (predicted.sides == side)] for side in (0, 1)]
    lowest = [confidences.min() for confidences in by_side if len(confidences)]
    return bool(lowest) and bool(np.mean(lowest) >= 0.5 - 1e-4)
