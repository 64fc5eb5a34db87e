"""Tell a summary, whose rows stand for many, from rows with a feature called "frequency"."""

from collections.abc import Sequence

import numpy as np

from ...util import CalibrationError, Note, Setting
from .. import words
from .candidates import ScoreSet
from .sample import ENOUGH_ROWS, Profile

FEW_COLUMNS = 3  # a summary has labels, and perhaps predicted classes and a segment


def find_count(
    scores: ScoreSet, free: Sequence[Profile], may_ask: bool
) -> tuple[Profile | None, list[str]]:
    named = [p for p in free if words.may_say_count(p.name) and len(p.known) and not p.is_vector]
    named = [p for p in named if len(p.known) < 5 or (np.diff(p.known) != 1).any()]  # no index
    if not named:
        return None, []
    count = max(named, key=lambda profile: words.says_count(profile.name))
    others = [p for p in free if p is not count and not (p is free[0] and p.name == "column 1")]
    has_features = any(p.fractions or p.is_id or words.says_id(p.name) for p in others)
    extras = len([p for p in others if p.role not in ("truth", "label", "predicted")])
    is_bare = len(others) <= 1 or not extras
    # In a summary a score comes once with each label, and no row repeats.
    scored = np.nan_to_num(scores.values).reshape(len(count.rows), -1)
    rows = np.column_stack([scored, *(p.indices(p.names) for p in others[:FEW_COLUMNS])])
    distinct = len(np.unique(scored, axis=0))
    are_pooled = distinct < 0.8 * len(rows) and len(np.unique(rows, axis=0)) == len(rows)
    are_segments = all(p.distinct <= ENOUGH_ROWS or words.is_plain(p.name) for p in others)
    is_summary = are_pooled and are_segments and len(others) <= FEW_COLUMNS
    if not has_features and (is_summary or (is_bare and words.says_count(count.name))):
        return count, [f'Each row counts as many times as "{count.name}" says.']
    if not may_ask or (has_features and len(others) > FEW_COLUMNS and not are_pooled):
        cause = f'"{count.name}" was not used: every row counts once.'
        return None, [Note(cause, "If it is a number of rows, name it with {}.", "count")]
    is_plausible = words.says_count(count.name) or not has_features
    raise CalibrationError(
        f'"{count.name}" may be a feature, or the number of rows that each row stands for.',
        "If every row counts once, set {}; otherwise {}.",
        Setting("count", ""),
        Setting("count", count.name if is_plausible else None),
    )
