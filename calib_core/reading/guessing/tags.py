"""Truth with a 0 or 1 per class: one-hot columns, multi-label columns, or a list of tags."""

from collections.abc import Sequence

import numpy as np

from ...data import numbered
from ...util import Array
from .. import words
from ..layout import Truth, listed_tags
from ..spelling import pair_of, tags_in, tags_of
from . import sample
from .candidates import ScoreSet, shared_header
from .sample import Profile
from .sets import Members, families


def vocabularies(pool: Sequence[Profile]) -> list[tuple[str, ...]]:
    """The classes or tags of each possible truth; only of those named so, if there are any."""
    flags = _flag_sets(pool)
    plain = [p for p in pool if _is_named(p) and not any(p in members for members in flags[:-1])]
    found = []
    for profile in (plain or [p for p in pool if p.role != "bookkeeping"])[:30]:
        if profile.is_discrete and not profile.is_id:
            found.append(profile.all_names if plain else profile.names)
        texts = [] if profile.fractions else profile.texts[:500]
        if any(len(tags_in(cell)) > 1 or "[" in cell for cell in texts[:50]):
            found.append(tuple({tag: 0 for cell in texts for tag in tags_in(cell[:500])}))
    for members in () if plain else flags:
        found.append(tags_of([profile.name for profile in members]))
    return list(dict.fromkeys(found))


def _is_named(profile: Profile) -> bool:
    return profile.role in ("truth", "label", "class") and words.is_plain(profile.name)


def _is_flag_with_slips(profile: Profile) -> bool:
    """Its stray cells are then refused by their lines."""
    is_few = profile.is_discrete and profile.distinct < 8
    return bool(is_few and pair_of(profile.classes[:2]) and (profile.sides >= 0).mean() > 0.98)


def _flag_sets(pool: Sequence[Profile], tags: Sequence[str] = ()) -> list[Members]:
    """Families of 0/1 columns, and last all of them together."""
    flags = [p for p in pool if not p.is_vector and (p.is_flag or _is_flag_with_slips(p))]
    flags = [p for p in flags if p.role not in ("predicted", "bookkeeping") or p.name in tags]
    return [*families(flags, [tags]), tuple(flags)] if len(flags) > 1 else []


def find_tags(
    scores: ScoreSet,
    tags: tuple[str, ...],
    pool: Sequence[Profile],
    is_given: bool,
    is_multilabel: bool,
) -> tuple[Truth, Array] | None:
    """The truth for scores of these tags, and its 0/1 matrix in the sample.

    `is_given` says that the pool holds nothing but labels.
    """
    found = [*_in_columns(scores, tags, pool, is_given), *_in_cells(tags, pool, is_multilabel)]
    for truth, matrix in found:
        others = [p for p in pool if p.column not in truth.columns]
        is_cut = all(
            sample.cut_side(values, flags) is not None or np.ptp(flags) == 0
            for values, flags in zip(scores.values.T, matrix.T, strict=True)
        )
        is_named = words.role(truth.columns[0].name) in ("truth", "label")
        has_rival = not is_multilabel and any(map(_is_named, others))
        if (is_given or is_named or not is_cut) and not has_rival:
            return truth, matrix
    return None


def _in_columns(
    scores: ScoreSet, tags: tuple[str, ...], pool: Sequence[Profile], is_given: bool
) -> list[tuple[Truth, Array]]:
    """Columns matched to the scores by name come first, then those matched by position."""
    by_name, by_position = [], []
    may_lack_scores = not scores.sums_to_one and not all(map(str.isdecimal, tags))
    for members in _flag_sets(pool, tags):
        if len(members) < len(tags) or (len(members) > len(tags) and not may_lack_scores):
            continue
        theirs = tags_of([profile.name for profile in members], tags)
        if has_names := set(theirs) >= set(tags):
            members, theirs = tuple(members[theirs.index(tag)] for tag in tags), tags
        elif len(members) > len(tags):
            continue
        matrix = np.column_stack([p.indices(pair_of(p.classes[:2]) or ()) for p in members])
        truth = Truth(tuple(p.column for p in members), tags if scores.keys else theirs)
        leans = map(sample.lean, scores.values.T, matrix.T)
        is_related = len(tags) > 2 and all(each > sample.RELATED for each in leans)
        is_anonymous = set(theirs).isdisjoint(tags) or all(map(str.isdecimal, tags))
        is_named = words.role(shared_header(members)) in ("truth", "label")
        if has_names:
            by_name.append((truth, matrix))
        elif is_anonymous and (is_given or is_related or is_named):
            by_position.append((truth, matrix))
    by_name.sort(key=lambda entry: words.role(entry[0].columns[0].name) not in ("truth", "label"))
    return by_name + by_position


def _in_cells(
    tags: tuple[str, ...], pool: Sequence[Profile], is_multilabel: bool
) -> list[tuple[Truth, Array]]:
    """A 0/1 vector, or a list of tags, in each cell."""
    found, known = [], {*tags, *numbered(len(tags))}
    for profile in sorted(pool, key=lambda p: not _is_named(p)):
        if profile.role == "predicted" or profile.fractions:
            continue
        if profile.is_vector and profile.is_flag and profile.distinct == len(tags):
            found.append((Truth((profile.column,), tags), profile.values))
            continue
        lists = [tags_in(cell[:2000], known) for cell in profile.texts[:200]]
        listed = [tag in known for row in lists for tag in row]
        has_lists = any(len(row) > 1 for row in lists) or "[" in "".join(profile.texts[:1])[:1]
        is_expected = is_multilabel and (_is_named(profile) or len(pool) == 1)
        has_lists |= is_expected and not profile.is_flag
        if has_lists and listed and np.mean(listed) > 0.8:
            truth = Truth((profile.column,), tags, is_list=True)
            found.append((truth, listed_tags(profile.part, tags)))
    return found
