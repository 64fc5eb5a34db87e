"""Every column or set of columns that could be the scores, with a rank."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...data import Scale, scales
from ...util import Array
from .. import words
from ..spelling import shared_end, shared_start, tags_of
from ..table import is_unnamed
from . import groups
from .groups import Group
from .sample import Profile
from .scale import scale_of

# How sure it is that a candidate is the model's output. A tie at the top is put to the user.
DISTRIBUTION = 9  # named for scores or classes, and sums to 1
CLASS_LOGITS = 8
PROBABILITY = 7
LOGIT = 6
PLAUSIBLE = 5  # sums to 1 with no telling name, or half a name, like "credit_score"
UNNAMED = 4  # between 0 and 1
DOUBTFUL = 3
LAST_RESORT = 2

Vocabularies = Sequence[Sequence[str]]


@dataclass(frozen=True, eq=False)
class Scores:
    members: Group
    scale: Scale | None
    rank: float = 0
    notes: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(profile.name for profile in self.members)

    @cached_property
    def values(self) -> Array:
        return groups.stacked(self.members) if len(self.members) > 1 else self.members[0].values

    @property
    def width(self) -> int:
        return self.values.shape[1] if self.values.ndim == 2 else 1

    @property
    def keys(self) -> tuple[str, ...]:
        """What the file calls each of a row's scores; nothing where it does not say."""
        keys = self.names if len(self.members) > 1 else self.members[0].column.keys
        return () if any(map(is_unnamed, keys)) else keys

    @cached_property
    def probabilities(self) -> Array:
        values = self.values.clip(-scales.LOGIT_LIMIT, scales.LOGIT_LIMIT)
        if self.scale == "logit":
            return scales.to_probabilities(values, is_logit=True)
        return groups.shares(values, self.scale or "probability")

    @cached_property
    def ranking(self) -> Array:
        """For two classes, a number that rises with the second one's probability."""
        values = self.values.clip(-scales.LOGIT_LIMIT, scales.LOGIT_LIMIT)
        return values if values.ndim == 1 else values[:, 1] - values[:, 0]

    @property
    def title(self) -> str:
        return self.names[0] if len(self.names) == 1 else f"{self.names[0]} … {self.names[-1]}"


def shared_header(members: Group) -> str:
    """What the headers of a set have in common."""
    names = [profile.name for profile in members]
    if len(names) == 1:
        return names[0]
    return f"{shared_start(names)} {shared_end(names)}"


def candidates(profiles: Sequence[Profile], vocabularies: Vocabularies) -> Iterator[Scores]:
    usable = [p for p in profiles if len(p.known) and not p.is_shortened]
    yield from filter(None, (_vector(p, vocabularies) for p in usable if p.is_vector))
    numeric = [p for p in usable if not p.is_vector and (p.is_fractional or not _is_label(p))]
    related = groups.families(numeric, vocabularies)
    grouped: set[Profile] = set()
    for group, scale in groups.distributions(numeric, related):
        is_named = words.score_word(shared_header(group)) or _class_tags(group, vocabularies)
        if any(profile.is_fractional for profile in group):
            grouped.update(group)
            yield Scores(group, scale, DISTRIBUTION if is_named else PLAUSIBLE)
        elif words.score_word(shared_header(group)) in ("probability", "score"):
            if not any(profile.role for profile in group):  # pure leaves, not a one-hot truth
                grouped.update(group)
                yield Scores(group, scale, DOUBTFUL if scale == "probability" else PROBABILITY)
        elif scale == "percent" and is_named:
            yield Scores(group, scale, PLAUSIBLE)
    free = [p for p in numeric if p not in grouped]
    fractional = tuple(p for p in free if p.is_fractional)
    for group in related:
        if grouped.isdisjoint(group) and (scores := _family(group, vocabularies)):
            yield scores
    sizes = {len(labels) for labels in vocabularies} or {len(fractional)}
    if len(fractional) > 1 and len(fractional) in sizes and not grouped:
        values = groups.stacked(fractional)
        if scale_of(values, "") == "logit" and (len(fractional) > 2 or _are_opposed(values)):
            yield Scores(fractional, "logit", DOUBTFUL)
    yield from filter(None, map(_single, free))


def _is_label(profile: Profile) -> bool:
    return profile.role is not None and words.score_word(profile.name) != "probability"


def _are_opposed(pair: Array) -> bool:
    """One model's two logits move against each other; two models' logits move together."""
    centred = np.nan_to_num(pair).clip(-1e6, 1e6)
    centred = centred - centred.mean(axis=0)
    return bool(centred[:, 0] @ centred[:, 1] < -0.5 * np.sqrt((centred**2).sum(axis=0).prod()))


def _class_tags(group: Group, vocabularies: Vocabularies) -> tuple[str, ...]:
    """The classes in the headers, if they are by and large those of one column of labels."""
    names = [profile.name for profile in group]
    for labels in () if any(map(is_unnamed, names)) else vocabularies:
        tags = tags_of(names, labels)
        shared = len(set(tags) & set(labels))
        if shared > max(1, len(labels) * 0.7) and shared >= len(tags) * 0.5:
            return tags
    return ()


def _vector(profile: Profile, vocabularies: Vocabularies) -> Scores | None:
    word = words.score_word(profile.name)
    if profile.is_discrete and word != "probability":
        return None
    scale = scale_of(profile.values, profile.name)
    sums_to_one = (
        scale in groups.SUMMING_SCALES and groups.sum_error(profile.values, scale) < np.inf
    )
    if word or profile.column.keys:
        return Scores((profile,), scale, DISTRIBUTION if sums_to_one else CLASS_LOGITS)
    if sums_to_one:
        return Scores((profile,), scale, PLAUSIBLE)
    fits = any(len(labels) == profile.values.shape[1] for labels in vocabularies)
    return Scores((profile,), scale, DOUBTFUL + 0.5 if fits else LAST_RESORT)


def _family(group: Group, vocabularies: Vocabularies) -> Scores | None:
    """A column a class that does not sum to 1: logits, or scores that will be refused."""
    if sum(profile.is_fractional for profile in group) <= len(group) / 2:
        return None
    header, values = shared_header(group), groups.stacked(group)
    word, scale = words.score_word(header), scale_of(values, header)
    tags = _class_tags(group, vocabularies)
    if not tags:
        tags = tags_of([profile.name for profile in group])
        fits = not vocabularies or any(len(labels) == len(tags) for labels in vocabularies)
        numbered = all(tag.isdecimal() for tag in tags) and (fits or "0" in tags)
        if scale != "logit" or not (numbered or (fits and word)):
            return None
        if len(group) == 2 and "0" not in tags and not _are_opposed(values):
            return None
    if word:
        return Scores(group, scale, CLASS_LOGITS)
    if not all(tag.isdecimal() for tag in tags):
        return Scores(group, scale, PLAUSIBLE if header.strip() else CLASS_LOGITS)
    return Scores(group, scale, DOUBTFUL) if scale == "logit" else None


def _single(profile: Profile) -> Scores | None:
    word, scale = words.score_word(profile.name), scale_of(profile.values, profile.name)
    is_plain = words.is_plain(profile.name)
    if not profile.is_fractional:
        # Whole numbers are scores only by name: percentages, or a tree's pure leaves.
        if word is None or not is_plain:
            return None
        return Scores((profile,), scale, DOUBTFUL if scale == "probability" else PLAUSIBLE - 0.5)
    if word in ("logit", "log-probability"):
        rank: float = LOGIT
    elif word == "probability" or (word and is_plain):
        sure = scale == "probability" or (scale == "percent" and word == "probability")
        rank = PROBABILITY if sure else PLAUSIBLE - 0.5
    elif scale == "probability":
        rank = PLAUSIBLE if word else UNNAMED
    else:
        rank = LAST_RESORT + (0.5 if word else 0)
        # With no name to go by, 0 to 100 may as well be an age.
        scale = None if scale == "percent" and not words.says_percent(profile.name) else scale
    return Scores((profile,), scale, rank)
