"""Truth that is spread over one 0/1 column a class."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ..column import Column, one_hot_rows
from ..spelling import tags_of
from . import evidence
from .candidates import Scores
from .groups import Group, families, stacked
from .sample import Profile


def find_one_hot(scores: Scores, free: Sequence[Profile]) -> Group:
    """The truth columns, in the order of the scores where their headers say so."""
    flags = [p for p in free if p.is_zero_or_one and p.role not in ("predicted", "bookkeeping")]
    if scores.width == 1 or len(flags) < scores.width:
        return ()
    tags = tags_of(scores.keys) if scores.keys else ()
    sets = [
        group for group in [*families(flags, [tags]), tuple(flags)] if len(group) == scores.width
    ]
    by_position: Group = ()
    for group in sets:
        if one_hot_rows(stacked(group)).mean() < 0.9:
            continue
        theirs = tags_of([profile.name for profile in group], tags)
        if set(theirs) == set(tags):
            return tuple(group[theirs.index(tag)] for tag in tags)
        chosen, hot = np.nan_to_num(scores.values).argmax(axis=1), stacked(group).argmax(axis=1)
        is_related = scores.width > 2 and evidence.above_chance(chosen, hot) > evidence.RELATED
        if is_related or group[0].role in ("truth", "label"):
            by_position = by_position or group
    return by_position


def as_label(group: Group, classes: Sequence[str]) -> Profile:
    """One column of class names in their place. A row with no single 1 is empty."""
    flags = np.column_stack([profile.column.numbers().astype(np.float32) for profile in group])
    hot = pa.array(flags.argmax(axis=1), mask=~one_hot_rows(flags))
    names = pa.chunked_array([pa.array(classes, pa.string()).take(hot)])
    title = f"{group[0].name} … {group[-1].name}"
    return Profile(Column(title, names, group[0].column.lines), group[0].rows)
