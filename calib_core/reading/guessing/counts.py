"""Tell a summary, whose rows stand for many, from rows with a feature called "frequency"."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...data import named_like_id
from ...util import CalibrationError, Note, Setting
from .. import words
from ..profiles import ENOUGH_ROWS, Profile
from .roles import Roles
from .score_set import ScoreSet

MAX_SUMMARY_COLUMNS = 3  # besides scores and counts: labels, predicted classes and a segment


def with_count(roles: Roles, may_ask: bool = True) -> Roles:
    """Use a column of counts in a summary, pass over one among features, and ask in between."""
    table = roles.table
    if table.hints.count is not None:
        return replace(roles, count=table.one("count"))
    named = [profile for profile in roles.free if _may_be_count(profile)]
    if not named:
        return roles
    count = max(named, key=lambda profile: words.says_count(profile.name))
    says_count = words.says_count(count.name)

    others = [*roles.free, *table.named["label"][:1]]
    others = [profile for profile in others if profile is not count and profile.name != "column 1"]
    has_features = any(map(_is_feature, others))
    are_few = len(others) <= MAX_SUMMARY_COLUMNS
    are_pooled = _each_score_comes_once_per_label(roles.scores, others[:MAX_SUMMARY_COLUMNS])
    are_segments = all(each.distinct <= ENOUGH_ROWS or words.is_plain(each.name) for each in others)
    is_summary = are_pooled and are_few and are_segments
    is_bare = len(others) <= 1 or all(
        each.role in ("truth", "label", "predicted") for each in others
    )

    if not has_features and (is_summary or (is_bare and says_count)):
        return replace(roles, count=count)
    if not may_ask or (has_features and not are_few and not are_pooled):
        cause = f'"{count.name}" was not used: every row counts once.'
        note = Note(cause, "If it is a number of rows, name it with {}.", "count")
        return roles.noting(note) if says_count else roles
    is_plausible = says_count or not has_features
    raise CalibrationError(
        f'"{count.name}" may be a feature, or the number of rows that each row stands for.',
        "If every row counts once, set {}; otherwise {}.",
        Setting("count", ""),
        Setting("count", count.name if is_plausible else None),
    )


def _may_be_count(profile: Profile) -> bool:
    if not words.may_say_count(profile.name) or profile.is_vector or not len(profile.numbers):
        return False
    numbers_the_rows = len(profile.numbers) >= 5 and (np.diff(profile.numbers) == 1).all()
    return not numbers_the_rows


def _is_feature(profile: Profile) -> bool:
    return bool(profile.fractions) or profile.is_nearly_unique or named_like_id(profile.name)


def _each_score_comes_once_per_label(scores: ScoreSet, others: Sequence[Profile]) -> bool:
    """In a summary the scores repeat, but no row does."""
    values = np.nan_to_num(scores.values).reshape(len(scores.values), -1)
    rows = np.column_stack([values, *(profile.indices(profile.names) for profile in others)])
    scores_repeat = len(np.unique(values, axis=0)) < 0.8 * len(rows)
    return scores_repeat and len(np.unique(rows, axis=0)) == len(rows)
