"""One model's score columns in the sample, and how much speaks for them."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from ...data import (
    Scale,
    Tokens,
    level_positions,
    mid_ranks,
    order_of_words,
    scales,
    summarise_tokens,
)
from ...util import Array
from ..hints import Hints
from ..profiles import Members, Profile
from ..spelling import real_classes
from ..table import is_unnamed
from .scale import NEARLY_ALL, as_shares, distance_from_one, scale_of, scale_of_tokens
from .sets import shared_header, stacked

MAX_LEVELS = 30  # a column with more different words is text


class Support(IntEnum):
    NONE = 0  # numbers, and no more
    NAME = 1  # no probabilities, under a name such as "rating" or "credit_score"
    RANGE = 2  # they lie between 0 and 1
    SOME = 3  # they sum to 1, or have both half a name and the range, or a plain name alone
    FULL = 4  # the header names scores or classes, and the values bear it out


@dataclass(frozen=True, eq=False)
class ScoreSet:
    members: Members
    scale: Scale | None  # None while it is open
    support: Support = Support.FULL
    levels: tuple[str, ...] = ()  # where the scores are words: these, lowest first
    tokens: Tokens | None = None  # where each cell lists tokens: how they become one score

    @property
    def rank(self) -> tuple[bool, Support, bool, bool]:
        """Higher is better. Among equals, a score per class wins, and then probabilities do.

        Any feature could be a plain score, so without a plain name those come last.
        """
        may_be_feature = self.scale in ("score", None) and self.support <= Support.NAME
        are_probabilities = self.scale in ("probability", "percent") and self.support > Support.NONE
        return not may_be_feature, self.support, self.width > 1, are_probabilities

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(profile.name for profile in self.members)

    @property
    def header(self) -> str:
        return shared_header(self.members)

    @property
    def title(self) -> str:
        """What messages call the set."""
        return self.names[0] if len(self.names) == 1 else f"{self.names[0]} … {self.names[-1]}"

    @property
    def as_named(self) -> str | tuple[str, ...]:
        """The value of the setting `scores` that picks this set."""
        return self.names[0] if len(self.names) == 1 else self.names

    @cached_property
    def values(self) -> Array:
        """The sampled scores, (rows,) or (rows, classes); NaN where there is none."""
        first = self.members[0]
        if self.levels:
            found = first.sample.categories
            return found.per_row(level_positions(found.names, self.levels), np.nan)
        if self.tokens:
            return summarise_tokens(*first.sample.lists(), self.tokens, self.scale or "logit")
        return stacked(self.members) if len(self.members) > 1 else first.values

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
        if self.width == 1 or self.scale is None or self.scale in ("logit", "score"):
            return False
        return distance_from_one(self.values, self.scale) is not None

    @cached_property
    def probabilities(self) -> Array:
        """The values as probabilities. For plain scores their ranks stand in."""
        if self.scale == "score" and self.width == 1:
            return np.where(np.isnan(self.values), np.nan, mid_ranks(self.values))
        values = self.values.clip(-scales.LOGIT_LIMIT, scales.LOGIT_LIMIT)
        if self.scale == "logit":
            return scales.to_probabilities(values, is_logit=True)
        return as_shares(values, self.scale or "probability")

    @property
    def second_probability(self) -> Array:
        """For two classes, the second one's probability."""
        return self.probabilities if self.width == 1 else self.probabilities[:, 1]

    @cached_property
    def ranking(self) -> Array:
        """For two classes, a number that rises with the second one's probability."""
        if self.width == 1:
            return self.values
        finite = self.values.clip(-scales.LOGIT_LIMIT, scales.LOGIT_LIMIT)
        return finite[:, 1] - finite[:, 0]

    @property
    def never_below_half(self) -> bool:
        """The confidence in the likelier of two classes is never below a half."""
        if self.width > 1 or self.scale in ("logit", "score"):
            return False
        return not (self.probabilities < 0.5 - 1e-6).any()


def score_set(members: Members, hints: Hints, support: Support = Support.FULL) -> ScoreSet:
    """These columns as scores, on the scale that they show."""
    if len(members) > 1:
        return ScoreSet(members, scale_of(stacked(members), shared_header(members)), support)
    (profile,) = members
    if levels := levels_of(profile, hints):
        return ScoreSet(members, "score", support, levels=levels)
    if profile.holds_tokens or (hints.tokens and profile.sample.holds_vectors):
        scale = scale_of_tokens(profile.sample.lists()[0])
        return ScoreSet(members, scale, support, tokens=hints.tokens or "mean")
    return ScoreSet(members, scale_of(profile.values, profile.name), support)


def levels_of(profile: Profile, hints: Hints) -> tuple[str, ...]:
    """The order of a column's words, if the user gave it or a built-in scale has them all."""
    if profile.is_vector or profile.distinct > MAX_LEVELS + len(hints.levels or ()):
        return ()
    if hints.levels:
        is_level = ~np.isnan(level_positions(profile.names, hints.levels))
        return hints.levels if is_level.any() else ()
    if len(profile.numbers):
        return ()
    # The commonest words pick the scale. A few strays are refused later, by their lines.
    known: list[str] = []
    for name in real_classes(profile.names):
        if order_of_words([*known, name]):
            known.append(name)
    is_filled = profile.indices(real_classes(profile.names)) >= 0
    if not known or np.mean(profile.indices(known)[is_filled] >= 0) < NEARLY_ALL:
        return ()
    # Rare words may be missing from the sample, and "None" is a level beside low and high.
    for name in profile.all_names[:MAX_LEVELS]:
        if name not in known and order_of_words([*known, name]):
            known.append(name)
    return order_of_words(known) or ()
