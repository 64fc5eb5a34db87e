"""Find the model's own hard predictions, and whether one score is the confidence in them."""

from collections.abc import Sequence
from itertools import permutations
from math import comb

import numpy as np

from .. import words
from ..questions import which_column
from ..spelling import pair_of
from . import sample
from .candidates import ScoreSet
from .sample import ENOUGH_ROWS, Profile

CONFIDENCE_HEADERS = ("prediction_score", "Score", "prediction")  # PyCaret 3 and 2, Weka


def never_below_half(scores: ScoreSet) -> bool:
    """The confidence in the likelier of two classes is never below a half."""
    is_one_share = scores.width == 1 and scores.scale != "logit"
    return is_one_share and not (scores.probabilities < 0.5 - 1e-6).any()


def find_predicted(
    scores: ScoreSet, discrete: Sequence[Profile], label: Profile | None
) -> Profile | None:
    """`discrete` are the free columns of classes; `label` is the truth, if it is known."""
    named_truths = [p for p in discrete if p.role in ("truth", "label", "class")]
    truths = [label] if label else named_truths
    others = truths or [p for p in discrete if p.role != "predicted" and not p.is_id][:30]
    is_binary = any(len(truth.classes) <= 2 for truth in others)

    def merit(profile: Profile) -> tuple[bool, bool]:
        return any(_agree(profile, other) for other in others), words.is_plain(profile.name)

    named = [p for p in discrete if p.role == "predicted"]
    has_pair = any(len(truth.classes) == 2 for truth in others)
    named = [p for p in named if merit(p)[0] or not (p.is_id or (has_pair and p.distinct > 3))]
    best = max(named, key=merit, default=None)
    if best is None or not merit(best)[0]:
        may_be_confidence = never_below_half(scores) or not is_binary
        if scores.width == 1 and scores.scale != "logit" and may_be_confidence:
            return _by_agreement(scores, discrete, truths, label) or best
        return best
    rivals = [p for p in named if merit(p) == merit(best) and not sample.is_recoding(p, best)]
    if rivals and scores.width == 1 and (len(best.classes) > 2 or never_below_half(scores)):
        cause = f'"{best.name}" and "{rivals[0].name}" could each be the predicted class.'
        raise which_column(cause, "predicted")
    return best


def _by_agreement(
    scores: ScoreSet, discrete: Sequence[Profile], truths: Sequence[Profile], label: Profile | None
) -> Profile | None:
    """With no name to go by: a column that often, but not always, equals the truth."""
    columns = [p for p in discrete if not p.is_id and p.role != "bookkeeping"][:30]
    pairs = [(truth, other) for truth in truths for other in columns if other is not truth]
    for truth, other in pairs if truths else permutations(columns, 2):
        if not _agree(other, truth) or sample.is_recoding(other, truth):
            continue
        if truth is label or truth.role == "truth":
            return other
        if other.role == "truth" or (truth.name, scores.title) == ("Label", "Score"):  # PyCaret
            return truth
        raise which_column(
            f'"{scores.title}" looks like the confidence in a predicted class, but "{truth.name}" '
            f'and "{other.name}" could each be that class or the true label.',
            *("label", "predicted"),
        )
    return None


def _agree(first: Profile, second: Profile) -> bool:
    ours, theirs = sample.aligned(first, second)
    if len(ours) < ENOUGH_ROWS:
        return bool(np.mean(ours == theirs) >= 0.5)
    is_related = sample.above_chance(ours, theirs) > sample.PERHAPS_RELATED
    return is_related and bool(np.mean(ours >= 0) > 0.2)


def is_confidence(scores: ScoreSet, predicted: Profile, is_given: bool, has_many: bool) -> bool:
    """Whether one score is the confidence in `predicted`, not the probability of a fixed class.

    `has_many` says that the labels hold more than two classes.
    """
    if scores.width > 1 or (scores.scale == "logit" and not is_given):
        return False
    if len(predicted.classes) > 2:
        return is_given or has_many or words.is_plain(predicted.name)
    sides = predicted.sides
    is_cut = sample.cut_side(scores.ranking, sides) is not None
    if not mirrors(scores, predicted):
        return not is_cut and (has_many or (is_given and len(predicted.classes) == 2))
    if is_given or (not is_cut and len(predicted.classes) == 2):
        return True
    if is_cut:
        # With few rows of one class, they may be the least sure ones by chance.
        orders = comb(int((sides >= 0).sum()), int((sides == 1).sum()))
        return never_below_half(scores) and orders < 10_000
    # With one class predicted, the two readings agree if it is the positive one.
    pair = pair_of(predicted.classes)
    is_named_so = words.says_confidence(scores.title) or scores.title in CONFIDENCE_HEADERS
    return is_named_so or not pair or pair[0] in predicted.classes


def mirrors(scores: ScoreSet, predicted: Profile) -> bool:
    """Whether the score can be p for one class and 1 - p for the other, at some threshold."""
    known = ~np.isnan(scores.values)
    parts = [scores.probabilities[known & (predicted.sides == side)] for side in (0, 1)]
    lowest = [part.min() for part in parts if len(part)]
    return bool(lowest) and np.mean(lowest) >= 0.5 - 1e-4
