"""Every column or set of columns whose values could be scores."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from .. import words
from ..hints import Hints
from ..profiles import ENOUGH_ROWS, Members, Profile
from ..spelling import tags_of
from ..table import is_unnamed
from . import sets
from .scale import NEARLY_ALL, code_in, share_on_scale
from .score_set import ScoreSet, Support, levels_of, score_set
from .sets import Distribution, Vocabularies, shared_header

# Scales other than plain probabilities, each with the header word that announces it.
_WORD_OF_SCALE = {"logit": "logit", "log-probability": "log-probability", "percent": "probability"}


def candidates(
    profiles: Sequence[Profile], vocabularies: Vocabularies, hints: Hints
) -> Iterator[ScoreSet]:
    """Vectors, sets that sum to 1, sets with like headers, and then single columns."""
    possible = [profile for profile in profiles if _may_hold_scores(profile, hints)]
    yield from (_vector(profile, hints) for profile in possible if profile.is_vector)

    # A class that is never likely has a column of zeros, so sets take whole numbers too.
    numeric = [profile for profile in profiles if len(profile.numbers) and not profile.is_vector]
    numeric = [profile for profile in numeric if not profile.role or profile in possible]
    families = sets.families(numeric, vocabularies)
    summing: set[Profile] = set()
    for distribution in sets.distributions(numeric, families):
        summing.update(distribution.members)
        if scores := _distribution(distribution, vocabularies):
            yield scores
    for family in families:
        if summing.isdisjoint(family) and (scores := _family(family, vocabularies, hints)):
            yield scores

    singles = [profile for profile in possible if not profile.is_vector and profile not in summing]
    rest = tuple(profile for profile in singles if profile.fractions)
    if len(rest) > 1 and not summing and not _hold_probabilities(rest):
        all_together = score_set(rest, hints, Support.NONE)
        if _are_class_logits(all_together, vocabularies):
            yield all_together
    yield from (_single(profile, hints) for profile in singles)


def _may_hold_scores(profile: Profile, hints: Hints) -> bool:
    """Words and whole numbers are more often labels or features, so they need more to go by."""
    if profile.fractions:
        return True
    word = words.score_word(profile.name)
    if profile.role and profile.is_flag:  # such as "pred_prob", for the class that a method chose
        return False
    if word == "probability" and len(profile.numbers):
        return True
    may_hold_classes = profile.role or words.may_say_predicted(profile.name)
    if may_hold_classes and not words.says_measure(profile.name):
        return False
    if levels_of(profile, hints):
        return bool(hints.levels) or not profile.is_flag
    if not len(profile.numbers) or (profile.is_vector and profile.is_flag):
        return False
    if word and words.is_plain(profile.name):
        return True
    is_graded = not profile.is_vector and not profile.is_flag and profile.distinct > 2
    is_asked_for = hints.scale == "score" and not profile.is_nearly_unique
    return is_graded and bool(word or words.says_measure(profile.name) or is_asked_for)


def _vector(profile: Profile, hints: Hints) -> ScoreSet:
    scores = score_set((profile,), hints)
    if scores.tokens:
        # A file's own score for the whole text comes first, unless the user asks for the tokens.
        is_named = words.score_word(profile.name) and scores.scale
        return replace(scores, support=Support.NAME if is_named else Support.NONE)
    if words.score_word(profile.name) or profile.column.keys:
        return scores
    return replace(scores, support=Support.SOME if scores.sums_to_one else Support.NONE)


def _distribution(found: Distribution, vocabularies: Vocabularies) -> ScoreSet | None:
    members, scale, _ = found
    says_scores = words.score_word(shared_header(members)) is not None
    is_named = says_scores or _headers_name_classes(members, vocabularies)
    has_fractions = any(profile.fractions for profile in members)
    if has_fractions or (is_named and scale == "percent"):
        return ScoreSet(members, scale, Support.FULL if is_named else Support.SOME)
    # Zeros and ones are one-hot labels, unless they are named as a tree's pure leaves would be.
    return ScoreSet(members, scale, Support.NONE) if says_scores else None


def _family(members: Members, vocabularies: Vocabularies, hints: Hints) -> ScoreSet | None:
    """Columns with like headers that do not sum to 1: logits, or the scores of tags."""
    if sum(profile.fractions > 0 for profile in members) <= len(members) / 2:
        return None
    scores = score_set(members, hints)
    if scores.scale == "logit" and _hold_probabilities(members):
        return None
    says_scores = words.score_word(scores.header) is not None
    names_classes = _headers_name_classes(members, vocabularies)
    tags = tags_of(scores.names)
    is_numbered = all(map(str.isdecimal, tags))
    are_logits = scores.scale == "logit" and (says_scores or is_numbered)
    if are_logits and "0" not in tags:  # models are numbered from 1 too, but seldom from 0
        are_logits = _are_class_logits(scores, vocabularies)

    if says_scores and (names_classes or are_logits):
        return scores
    if names_classes and not is_numbered:
        are_bare_names = not scores.header.strip()
        return replace(scores, support=Support.FULL if are_bare_names else Support.SOME)
    return replace(scores, support=Support.NONE) if are_logits else None


def _single(profile: Profile, hints: Hints) -> ScoreSet:
    scores = score_set((profile,), hints)
    if scores.levels:
        return replace(scores, support=_support_of_words(profile))
    return replace(scores, support=_support_of_numbers(profile, scores))


def _support_of_words(profile: Profile) -> Support:
    if profile.distinct < 2:
        return Support.NONE
    is_named = words.score_word(profile.name) or words.says_measure(profile.name)
    return Support.NAME if is_named else Support.NONE


def _support_of_numbers(profile: Profile, scores: ScoreSet) -> Support:
    name = profile.name
    word = words.score_word(name)
    if words.says_weight(name):
        return Support.NONE
    numbers = profile.numbers[profile.numbers != code_in(profile.numbers)]
    is_in_unit = share_on_scale(numbers, "probability") >= NEARLY_ALL
    are_probabilities = scores.scale == "probability" and is_in_unit

    names_scale = word not in (None, "score")
    is_plainly_named = word is not None and words.is_plain(name)
    is_borne_out = are_probabilities or _WORD_OF_SCALE.get(scores.scale or "", "") == word
    if (names_scale or is_plainly_named) and is_borne_out and profile.fractions:
        return Support.FULL
    if is_plainly_named or (word and is_in_unit and scores.scale):
        return Support.SOME
    # A header such as "label_smoothing" does not make labels of a column of probabilities.
    may_be_something_else = profile.role == "bookkeeping" or (profile.role and profile.is_discrete)
    if are_probabilities and not may_be_something_else:
        return Support.RANGE
    return Support.NAME if word or words.says_measure(name) else Support.NONE


def _headers_name_classes(members: Members, vocabularies: Vocabularies) -> bool:
    """Whether the headers by and large name the classes of one possible truth."""
    headers = [profile.name for profile in members]
    if any(map(is_unnamed, headers)):
        return False
    for classes in vocabularies:
        needed = max(1, 0.6 * len(classes))
        if len(headers) <= needed or len(classes) < len(headers) / 2:
            continue
        named = len(set(tags_of(headers, classes)) & set(classes))
        if named > needed and named >= len(headers) / 2:
            return True
    return False


def _are_class_logits(scores: ScoreSet, vocabularies: Vocabularies) -> bool:
    """Whether there is a logit for each class of some possible truth, rather than each model."""
    if scores.scale != "logit":
        return False
    if vocabularies and all(len(classes) != scores.width for classes in vocabularies):
        return False
    if scores.width > 2:
        return True
    # One model's two logits move against each other; two models' logits move together.
    values = np.nan_to_num(scores.values).clip(-1e6, 1e6)
    first, second = (values - values.mean(axis=0)).T
    return bool(first @ second < -0.5 * np.sqrt((first @ first) * (second @ second)))


def holds_probabilities(profile: Profile) -> bool:
    """Whether a column stays within 0 to 1 on so many rows that it cannot hold logits."""
    return profile.fractions >= ENOUGH_ROWS and share_on_scale(profile.numbers, "probability") == 1


def _hold_probabilities(members: Members) -> bool:
    return sum(map(holds_probabilities, members)) >= len(members) / 3
