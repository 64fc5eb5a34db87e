"""Truth with a 0 or 1 per class: one-hot columns, multi-label columns, or a list of tags."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...data import numbered
from ...util import listed
from .. import words
from ..column import one_hot_rows
from ..layout import Truth
from ..profiles import Members, Profile
from ..questions import NoLabelsError
from ..rows.labels import listed_tags
from ..spelling import pair_of, same_classes, tags_in, tags_of
from . import relations
from .roles import Roles, TagTruth
from .score_set import ScoreSet
from .sets import families, shared_header

MAX_TRUTHS = 30  # columns whose classes are collected


def vocabularies(pool: Sequence[Profile]) -> list[tuple[str, ...]]:
    """The classes or tags of each possible truth; only of those named so, if there are any."""
    flags = _flag_columns(pool)
    flag_families = families(flags, [])
    in_a_family = {profile for family in flag_families for profile in family}
    named = [each for each in pool if _is_plainly_named(each) and each not in in_a_family]
    possible = named or [profile for profile in pool if profile.role != "bookkeeping"]

    found = []
    for profile in possible[:MAX_TRUTHS]:
        if profile.is_discrete and not profile.is_nearly_unique:
            found.append(profile.all_names if named else profile.names)
        if listed_names := _tags_in_cells(profile):
            found.append(listed_names)
    if not named and len(flags) > 1:
        found += [tags_of([each.name for each in members]) for members in (*flag_families, flags)]
    return list(dict.fromkeys(found))


def _tags_in_cells(profile: Profile) -> tuple[str, ...]:
    """The tags that a column lists; nothing if its first cells hold no lists."""
    texts = [] if profile.fractions else profile.texts[:500]
    if not any("[" in cell or len(tags_in(cell[:500])) > 1 for cell in texts[:50]):
        return ()
    return tuple(dict.fromkeys(tag for cell in texts for tag in tags_in(cell[:500])))


def _is_plainly_named(profile: Profile) -> bool:
    return profile.role in ("truth", "label", "class") and words.is_plain(profile.name)


def _flag_columns(pool: Sequence[Profile], tags: Sequence[str] = ()) -> list[Profile]:
    """The 0/1 columns that could each be one class's truth."""
    flags = [each for each in pool if not each.is_vector and _is_flag_but_for_slips(each)]
    return [
        each for each in flags if each.role not in ("predicted", "bookkeeping") or each.name in tags
    ]


def _is_flag_but_for_slips(profile: Profile) -> bool:
    """Stray cells are refused later, by their lines."""
    if profile.is_flag:
        return True
    if not profile.is_discrete or profile.distinct >= 8 or not pair_of(profile.classes[:2]):
        return False
    return bool(np.mean(profile.sides >= 0) > 0.98)


def with_tags(roles: Roles, tags: tuple[str, ...], is_multilabel: bool, need_labels: bool) -> Roles:
    """Find the truth of scores for these tags or classes, if it has a 0 or 1 for each."""
    pool, table = roles.label_pool, roles.table
    is_given = bool(table.named["label"] or table.in_labels_file)
    found = [
        *_in_columns(roles.scores, tags, pool, is_given),
        *_in_cells(tags, pool, is_multilabel),
    ]
    found = [each for each in found if _may_be_truth(each, roles, is_given, is_multilabel)]
    named_flags = [each for each in pool if each.is_flag and each.role in ("truth", "label")]
    if found:
        roles = replace(roles, tags=found[0])
        unused = set(named_flags).intersection(roles.free)
        names = [profile.name for profile in named_flags if profile in unused]
        return roles.noting(f"No scores were matched to {listed(names)}.") if names else roles
    if is_multilabel and (need_labels or named_flags or (is_given and pool)):
        raise NoLabelsError(
            f"The file has no true labels for every one of the tags {listed(tags)}.",
            "Add a 0/1 column per tag or a list of tags per row, name them with {}, or give a {}.",
            "label",
            "labels_file",
        )
    return roles


def _may_be_truth(found: TagTruth, roles: Roles, is_given: bool, is_multilabel: bool) -> bool:
    """Not if a plain label column stands beside it, or if it is the model's own decisions."""
    others = set(roles.label_pool).difference(found.members)
    if not is_multilabel and any(map(_is_plainly_named, others)):
        return False
    if is_given or found.members[0].role in ("truth", "label"):
        return True
    scores = roles.scores.values.reshape(len(found.matrix), -1)
    return not all(
        np.ptp(flags) == 0 or relations.is_cut(values, flags)
        for values, flags in zip(scores.T, found.matrix.T, strict=True)
    )


def _in_columns(
    scores: ScoreSet, tags: tuple[str, ...], pool: Sequence[Profile], is_given: bool
) -> list[TagTruth]:
    """Sets of 0/1 columns: first those matched to the scores by name, then by position."""
    flags = _flag_columns(pool, tags)
    if len(flags) < 2:
        return []
    may_lack_scores = not scores.sums_to_one and not all(map(str.isdecimal, tags))
    by_name, by_position = [], []
    for members in dict.fromkeys([*families(flags, [tags]), tuple(flags)]):
        if len(members) < len(tags) or (len(members) > len(tags) and not may_lack_scores):
            continue
        their_tags = tags_of([profile.name for profile in members], tags)
        member_of = dict(zip(their_tags, members, strict=True))
        if member_of.keys() >= set(tags):
            by_name.append(_tag_truth(tuple(member_of[tag] for tag in tags), tags))
        elif len(members) == len(tags):
            found = _tag_truth(members, tags if scores.keys else their_tags)
            names_conflict = set(their_tags) & set(tags) and not all(map(str.isdecimal, tags))
            if not names_conflict and _fits_by_position(found, scores, is_given):
                by_position.append(found)
    by_name.sort(key=lambda found: found.members[0].role not in ("truth", "label"))
    return by_name + by_position


def _tag_truth(members: Members, tags: tuple[str, ...]) -> TagTruth:
    matrix = np.column_stack([each.indices(pair_of(each.classes[:2]) or ()) for each in members])
    return TagTruth(Truth(tuple(profile.column for profile in members), tags), members, matrix)


def _fits_by_position(found: TagTruth, scores: ScoreSet, is_given: bool) -> bool:
    """Any 0/1 features could stand beside as many scores, so more must speak for them."""
    if scores.sums_to_one and one_hot_rows(found.matrix).mean() < 0.75:
        return False  # such scores are for one true class per row
    if is_given or words.role(shared_header(found.members)) in ("truth", "label"):
        return True
    each_relation = map(relations.rank_relation, scores.values.T, found.matrix.T)
    return scores.width > 2 and all(relation > relations.RELATED for relation in each_relation)


def _in_cells(
    tags: tuple[str, ...], pool: Sequence[Profile], is_multilabel: bool
) -> list[TagTruth]:
    """Columns with a 0/1 vector, or a list of tags, in each cell."""
    known = {name.casefold() for name in (*tags, *numbered(len(tags)))}
    found = []
    for profile in sorted(pool, key=lambda profile: not _is_plainly_named(profile)):
        if profile.role == "predicted" or profile.fractions:
            continue
        if profile.is_vector and profile.is_flag and profile.distinct == len(tags):
            found.append(TagTruth(Truth((profile.column,), tags), (profile,), profile.values))
            continue
        lists = [tags_in(cell[:2000], known) for cell in profile.texts[:200]]
        has_lists = any(len(row) > 1 for row in lists) or "".join(profile.texts[:1])[:1] == "["
        is_expected = is_multilabel and (_is_plainly_named(profile) or len(pool) == 1)
        if not has_lists and not (is_expected and not profile.is_flag):
            continue
        mentioned = [tag for row in lists for tag in row]
        if mentioned and np.mean([tag.casefold() in known for tag in mentioned]) > 0.8:
            as_in_cells = same_classes(tags, sorted(set(mentioned)))
            spelled = tuple(as_in_cells.get(tag, tag) for tag in tags)
            truth = Truth((profile.column,), spelled, is_list=True)
            found.append(TagTruth(truth, (profile,), listed_tags(profile.sample, spelled)))
    return found
