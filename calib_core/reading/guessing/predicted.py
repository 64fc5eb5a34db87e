"""Find the model's own hard predictions, and whether one score is the confidence in them."""

from collections.abc import Sequence
from itertools import permutations
from math import comb

import numpy as np

from ...util import Array, CalibrationError
from .. import words
from ..spelling import pair_of
from . import evidence
from .candidates import Scores
from .sample import Profile

ENOUGH_ROWS = 20
CONFIDENCE_HEADERS = ("prediction_score", "Score", "prediction")  # PyCaret 3 and 2, Weka


def never_below_half(scores: Scores) -> bool:
    """The confidence in the likelier of two classes is never below a half."""
    if scores.width > 1 or scores.scale == "logit":
        return False
    return not (scores.probabilities < 0.5 - 1e-6).any()


def find_predicted(
    scores: Scores, discrete: Sequence[Profile], label: Profile | None
) -> Profile | None:
    """`discrete` are the free columns of classes; `label` is the truth, if the user named it."""
    named = [profile for profile in discrete if profile.role == "predicted"]
    named = [profile for profile in named if words.is_plain(profile.name) or not profile.is_id]
    truths = [label] if label else [p for p in discrete if p.role in ("truth", "label", "class")]
    if named:
        return _best_named(named, truths, scores)
    if scores.width > 1 or scores.scale == "logit":
        return None
    columns = [profile for profile in discrete if not profile.is_id][:30]
    if not never_below_half(scores):
        if any(len(profile.classes) <= 2 for profile in truths or columns):
            return None
        columns = [profile for profile in columns if len(profile.classes) > 2]
    pairs = [(t, other) for t in truths for other in columns if other is not t]
    for truth, other in pairs if truths else permutations(columns, 2):
        ours, theirs = evidence.aligned(other, truth)
        if (ours == theirs).all() or not _agree(ours, theirs):
            continue
        if truth is label or truth.role == "truth":
            return other
        if other.role == "truth" or (truth.name, scores.title) == ("Label", "Score"):  # PyCaret
            return truth
        raise CalibrationError(
            f'"{scores.title}" looks like the confidence in a predicted class, but "{truth.name}" '
            f'and "{other.name}" could each be that class or the truth. Name them with --label '
            "and --predicted."
        )
    return None


def _agree(ours: Array, theirs: Array) -> bool:
    if len(ours) < ENOUGH_ROWS:
        return bool(np.mean(ours == theirs) >= 0.5)
    return evidence.above_chance(ours, theirs) > 2


def _best_named(named: list[Profile], truths: Sequence[Profile], scores: Scores) -> Profile:
    """Prefer a column that speaks the labels' language: pred_name beside true_name."""

    def merit(profile: Profile) -> tuple[bool, bool]:
        shared = any((evidence.aligned(profile, truth)[0] >= 0).any() for truth in truths)
        return shared, words.is_plain(profile.name)

    best = max(named, key=merit)
    rivals = [p for p in named if merit(p) == merit(best) and not evidence.same_partition(p, best)]
    if rivals and scores.width == 1 and (len(best.classes) > 2 or never_below_half(scores)):
        raise CalibrationError(
            f'"{best.name}" and "{rivals[0].name}" could each be the predicted class. Choose one '
            "with --predicted."
        )
    return best


def is_confidence(scores: Scores, predicted: Profile, is_given: bool, has_many: bool) -> bool:
    """Whether one score is the confidence in `predicted`, not the probability of a fixed class.

    `has_many` says that the labels hold more than two classes.
    """
    if scores.width > 1 or (scores.scale == "logit" and not is_given):
        return False
    if len(predicted.classes) > 2:
        return is_given or has_many or words.is_plain(predicted.name)
    is_cut = cuts(predicted, scores)
    if not mirrors(scores, predicted):
        return not is_cut and (has_many or (is_given and len(predicted.classes) == 2))
    if is_given or (not is_cut and len(predicted.classes) == 2):
        return True
    if is_cut:
        # With few rows of one class, they may be the least sure ones by luck.
        sides = evidence.two_sides(predicted)[1]
        orders = comb(int((sides >= 0).sum()), int((sides == 1).sum()))
        return never_below_half(scores) and orders < 10_000
    # With one class predicted, the two readings agree if it is the positive one.
    pair = pair_of(predicted.classes)
    is_named_so = words.says_confidence(scores.title) or scores.title in CONFIDENCE_HEADERS
    return is_named_so or not pair or pair[0] in predicted.classes


def cuts(predicted: Profile, scores: Scores) -> bool:
    """Whether one threshold on the score gives the predicted classes."""
    return evidence.cut_side(scores.ranking, evidence.two_sides(predicted)[1]) is not None


def mirrors(scores: Scores, predicted: Profile) -> bool:
    """Whether the score can be p for one class and 1 - p for the other, at some threshold."""
    sides = evidence.two_sides(predicted)[1]
    parts = [scores.probabilities[(sides == side) & ~np.isnan(scores.values)] for side in (0, 1)]
    lowest = [part.min() for part in parts if len(part)]
    return bool(lowest) and np.mean(lowest) >= 0.5 - 1e-4
