"""Every column or set of columns whose values could be scores, with a rank."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from ...data import Scale, scales
from ...util import Array
from .. import words
from ..spelling import shared_end, shared_start, tags_of
from ..table import is_unnamed
from . import sets
from .sample import ENOUGH_ROWS, Profile
from .sets import NEARLY_ALL, Members, code_in, scale_of

Vocabularies = Sequence[Sequence[str]]  # the classes that each possible truth holds
# Each scale, with what a header calls it.
_OTHER_SCALES = {("logit",) * 2, ("log-probability",) * 2, ("percent", "probability")}


class Support(IntEnum):
    """How much speaks for a candidate."""

    NONE = 0  # numbers, and no more
    RANGE = 1  # they lie between 0 and 1
    SOME = 2  # they sum to 1, or have half a name, such as "credit_score"
    FULL = 3  # the header names scores or classes, and the values bear it out


@dataclass(frozen=True, eq=False)
class ScoreSet:
    """One model's score columns, in the sample."""

    members: Members
    scale: Scale | None
    support: Support = Support.FULL

    @property
    def rank(self) -> tuple[Support, bool, bool]:
        """Among equals, a score per class beats one score, and probabilities beat logits."""
        is_bounded = self.scale not in (None, "logit", "log-probability")
        return self.support, self.width > 1, is_bounded and self.support > Support.NONE

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(profile.name for profile in self.members)

    @property
    def title(self) -> str:
        return self.names[0] if len(self.names) == 1 else f"{self.names[0]} … {self.names[-1]}"

    @cached_property
    def values(self) -> Array:
        return sets.stacked(self.members) if len(self.members) > 1 else self.members[0].values

    @property
    def width(self) -> int:
        return self.values.shape[1] if self.values.ndim == 2 else 1

    @property
    def keys(self) -> tuple[str, ...]:
        """What the file calls each of a row's scores; nothing where it does not say."""
        keys = self.names if len(self.members) > 1 else self.members[0].column.keys
        return () if any(map(is_unnamed, keys)) else keys

    @property
    def sums_to_one(self) -> bool:
        scale = self.scale if self.width > 1 and self.scale != "logit" else None
        return scale is not None and sets.sum_error(self.values, scale) < np.inf

    @cached_property
    def probabilities(self) -> Array:
        values = self.values.clip(-scales.LOGIT_LIMIT, scales.LOGIT_LIMIT)
        if self.scale == "logit":
            return scales.to_probabilities(values, is_logit=True)
        return sets.shares(values, self.scale or "probability")

    @property
    def chance(self) -> Array:
        """For two classes, the second one's probability."""
        return self.probabilities if self.width == 1 else self.probabilities[:, 1]

    @cached_property
    def ranking(self) -> Array:
        """For two classes, a number that rises with the second one's probability."""
        values = self.values.clip(-scales.LOGIT_LIMIT, scales.LOGIT_LIMIT)
        return values if values.ndim == 1 else values[:, 1] - values[:, 0]


def score_set(members: Members, support: Support = Support.FULL) -> ScoreSet:
    values = ScoreSet(members, None).values
    return ScoreSet(members, scale_of(values, shared_header(members)), support)


def shared_header(members: Members) -> str:
    """What the headers of a set have in common."""
    names = [profile.name for profile in members]
    return names[0] if len(names) == 1 else f"{shared_start(names)} {shared_end(names)}"


def candidates(profiles: Sequence[Profile], vocabularies: Vocabularies) -> Iterator[ScoreSet]:
    usable = [p for p in profiles if len(p.known) and (p.fractions or _named_for_scores(p))]
    yield from (_vector(profile) for profile in usable if profile.is_vector)
    # A class that is never likely has a column of zeros.
    scalars = [p for p in profiles if len(p.known) and not p.is_vector]
    numeric = [p for p in scalars if p in usable or not p.role]
    families = sets.families(numeric, vocabularies)
    taken: set[Profile] = set()
    for members, scale in sets.distributions(numeric, families):
        is_named = words.score_word(shared_header(members)) or _has_tags(members, vocabularies)
        if any(p.fractions for p in members) or (is_named and scale == "percent"):
            yield ScoreSet(members, scale, Support.FULL if is_named else Support.SOME)
        elif words.score_word(shared_header(members)):
            yield ScoreSet(members, scale, Support.NONE)  # a tree's pure leaves
        taken.update(members)
    free = tuple(p for p in usable if not p.is_vector and p not in taken)
    yield from filter(None, (_family(f, vocabularies) for f in families if taken.isdisjoint(f)))
    may_be_logits = len(free) > 1 and not taken and not _holds_probabilities(free)
    if may_be_logits and _are_class_logits(score_set(free), vocabularies):
        yield score_set(free, Support.NONE)
    yield from map(_single, free)


def _named_for_scores(profile: Profile) -> bool:
    """Whole numbers are more often labels or features; as scores they need a name that says so."""
    word = words.score_word(profile.name)
    is_plain = words.is_plain(profile.name) and not (profile.is_vector and profile.is_flag)
    return word == "probability" or bool(word and is_plain and not profile.role)


def _has_tags(members: Members, vocabularies: Vocabularies) -> bool:
    """Whether the headers by and large name the classes of one possible truth."""
    names = [profile.name for profile in members]
    for labels in () if any(map(is_unnamed, names)) else vocabularies:
        shared = len(set(tags_of(names, labels)) & set(labels))
        if shared > max(1, len(labels) * 0.6) and shared >= len(names) * 0.5:
            return True
    return False


def _are_class_logits(scores: ScoreSet, vocabularies: Vocabularies, from_0: bool = False) -> bool:
    """One model's two logits move against each other; two models' logits move together."""
    fits = not vocabularies or any(len(labels) == scores.width for labels in vocabularies)
    if scores.scale != "logit" or from_0 or not fits or scores.width > 2:
        return scores.scale == "logit" and (from_0 or fits)
    centred = np.nan_to_num(scores.values).clip(-1e6, 1e6)
    centred = centred - centred.mean(axis=0)
    return bool(centred[:, 0] @ centred[:, 1] < -0.5 * np.sqrt((centred**2).sum(axis=0).prod()))


def _vector(profile: Profile) -> ScoreSet:
    scores = score_set((profile,))
    if words.score_word(profile.name) or profile.column.keys:
        return scores
    return ScoreSet((profile,), scores.scale, Support.SOME if scores.sums_to_one else Support.NONE)


def _holds_probabilities(members: Members) -> bool:
    """Columns that stay within 0 to 1 are no logits, whatever feature stands beside them."""
    shares = [p for p in members if sets.in_range(p.known, "probability") == 1]
    return sum(p.fractions >= ENOUGH_ROWS for p in shares) >= len(members) / 3


def _family(members: Members, vocabularies: Vocabularies) -> ScoreSet | None:
    """Columns with like headers that do not sum to 1: logits, or the scores of tags."""
    if sum(bool(profile.fractions) for profile in members) <= len(members) / 2:
        return None
    scores, header = score_set(members), shared_header(members)
    if scores.scale == "logit" and _holds_probabilities(members):
        return None
    word, tags = words.score_word(header), tags_of(scores.names)
    is_numbered, has_tags = all(map(str.isdecimal, tags)), _has_tags(members, vocabularies)
    are_logits = (word or is_numbered) and _are_class_logits(scores, vocabularies, "0" in tags)
    if (word and (has_tags or are_logits)) or (has_tags and not is_numbered and not header.strip()):
        return scores
    if has_tags and not is_numbered:
        return ScoreSet(members, scores.scale, Support.SOME)
    return ScoreSet(members, scores.scale, Support.NONE) if are_logits else None


def _single(profile: Profile) -> ScoreSet:
    name = profile.name
    word, scale = words.score_word(name), scale_of(profile.values, name)
    known = profile.known[profile.known != code_in(profile.known)]
    is_share = scale == "probability" and sets.in_range(known, "probability") >= NEARLY_ALL
    is_named = word not in (None, "score") or bool(word and words.is_plain(name))
    is_borne_out = is_share or (scale, word) in _OTHER_SCALES
    if is_named and is_borne_out and profile.fractions:
        support = Support.FULL
    elif word and (is_share or words.is_plain(name)):
        support = Support.SOME
    elif is_share and not profile.role and not words.says_weight(name):
        support = Support.RANGE
    else:
        support = Support.NONE
        # With no name to go by, 0 to 100 may as well be an age.
        scale = None if scale == "percent" and not words.says_percent(name) else scale
    return ScoreSet((profile,), scale, support)
