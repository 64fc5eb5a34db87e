"""Choose the columns that hold the scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ... import scales
from ...blocks import Array
from ...errors import CalibrationError, listed
from ...scales import Scale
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


def given_scores(members: Group, scale: Scale | None) -> Scores:
    for profile in members:
        _refuse_shortened([profile])
        if profile.is_vector and len(members) > 1:
            raise CalibrationError(
                f'Column "{profile.name}" holds a vector a row, so give it alone to --scores.'
            )
    scores = Scores(members, scale)
    return _with_scale(replace(scores, scale=scale or scale_of(scores.values, _header(members))))


def find_scores(
    profiles: Sequence[Profile],
    vocabularies: Vocabularies,
    scale: Scale | None,
    widths: Sequence[int] = (),
) -> Scores:
    """The best candidate. `vocabularies` are the classes that the file's columns hold."""
    found = list(_candidates(profiles, vocabularies))
    found = [scores for scores in found if not widths or scores.width in widths]
    if scale:
        found = [_on_scale(scores, scale) for scores in found]
    found.sort(key=lambda scores: -scores.rank)
    if not found or found[0].rank < LOGIT:
        _refuse_shortened(profiles)
    if not found:
        raise CalibrationError(
            f"No scores were found among {listed(p.name for p in profiles)}. Hard predictions "
            "cannot be calibrated: save the model's probabilities or logits (predict_proba, not "
            "predict), or name their column with --scores."
        )
    best = found[0]
    others = [scores for scores in found[1:] if not _says_the_same(scores, best)]
    if tied := [scores for scores in others if scores.rank == best.rank]:
        raise CalibrationError(
            f"{len(tied) + 1} {'columns' if best.width == 1 else 'sets of columns'} could each be "
            f"the score: {listed(scores.title for scores in [best, *tied])}. Choose one with "
            "--scores; for one column a class, name them all."
        )
    rivals = [s.title for s in others if s.rank >= min(PLAUSIBLE, best.rank - 1) and s.scale]
    if rivals:
        note = f'"{best.title}" was taken as the score, not {listed(rivals)}.'
        best = replace(best, notes=(note,))
    best = _with_scale(best)
    if not scale and best.scale in ("logit", "percent") and not _names_its_scale(best):
        note = f'"{best.title}" goes beyond 0 to 1, so it was read on the {best.scale} scale.'
        best = replace(best, notes=(*best.notes, note))
    return best


def _names_its_scale(scores: Scores) -> bool:
    header = _header(scores.members)
    return words.score_word(header) == "logit" or words.says_percent(header)


def _header(members: Group) -> str:
    """What the headers of a set have in common."""
    names = [profile.name for profile in members]
    if len(names) == 1:
        return names[0]
    return f"{shared_start(names)} {shared_end(names)}"


def _on_scale(scores: Scores, scale: Scale) -> Scores:
    """With the scale given, candidates that are on it by themselves come first."""
    if scores.scale == scale:
        return replace(scores, rank=scores.rank + (DISTRIBUTION if scores.rank > UNNAMED else 0.5))
    if groups.in_range(scores.values, scale) < 0.5:
        return replace(scores, scale=scale, rank=scores.rank / 10)
    return replace(scores, scale=scale)


def _with_scale(scores: Scores) -> Scores:
    known = scores.values[~np.isnan(scores.values)]
    if not len(known):
        column = scores.members[0].column
        raise CalibrationError(
            f'Column "{column.name}" holds no scores: {column.lines.place(0)} has '
            f'"{column.cell(0)}". Name a column of numbers with --scores.'
        )
    if scores.scale is None:
        raise CalibrationError(
            f'The scores in "{scores.title}" run from {known.min():.4g} to {known.max():.4g}, which '
            f"leaves their scale open. Set --scale to one of {listed(scales.SCALES)}; use logit "
            "for any unbounded score."
        )
    return scores


def _refuse_shortened(profiles: Sequence[Profile]) -> None:
    for profile in profiles:
        if profile.is_shortened:
            cells = profile.part.data.to_pylist()
            row = profile.rows[next(i for i, cell in enumerate(cells) if "..." in (cell or ""))]
            raise CalibrationError(
                f'The arrays in column "{profile.name}" were shortened with "..." when saved '
                f'({profile.column.lines.place(row)}: "{profile.column.cell(row)}"), so scores are '
                "lost. Save them again with .tolist(), or as Parquet or .npz."
            )


def _says_the_same(other: Scores, best: Scores) -> bool:
    """Whether a candidate is a part of the best one, a copy of it, or it on another scale."""
    if set(other.members) <= set(best.members):
        return True
    if other.scale is None or best.scale is None or (other.width > 1 and other.width != best.width):
        return False
    if other.scale != best.scale and other.width == best.width == 2:
        return bool(np.mean((other.ranking > 0) == (best.ranking > 0)) > 0.99)
    ours, theirs = best.probabilities, other.probabilities
    views = [ours]
    if other.width < best.width:
        views = [ours.max(axis=1), *(ours.T if best.width == 2 else ())]
    return any(np.allclose(view, theirs, atol=1e-3, equal_nan=True) for view in views)


def _candidates(profiles: Sequence[Profile], vocabularies: Vocabularies) -> Iterator[Scores]:
    usable = [p for p in profiles if len(p.known) and not p.is_shortened]
    yield from filter(None, (_vector(p, vocabularies) for p in usable if p.is_vector))
    numeric = [p for p in usable if not p.is_vector and (p.is_fractional or not _is_label(p))]
    related = groups.families(numeric, vocabularies)
    grouped: set[Profile] = set()
    for group, scale in groups.distributions(numeric, related):
        is_named = words.score_word(_header(group)) or _class_tags(group, vocabularies)
        if any(profile.is_fractional for profile in group):
            grouped.update(group)
            yield Scores(group, scale, DISTRIBUTION if is_named else PLAUSIBLE)
        elif words.score_word(_header(group)) in ("probability", "score"):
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
    header, values = _header(group), groups.stacked(group)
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
