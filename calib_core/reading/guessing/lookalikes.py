"""Layouts that look like one column per class, or like one score per row, and are neither."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ...util import CalibrationError
from .. import words
from . import evidence, sets
from .candidates import ScoreSet
from .sample import Profile

FEWEST_ROWS = 10


def runners_up(profiles: Sequence[Profile]) -> list[Profile]:
    """In top1_class, top1_prob, top2_class, ...: all but the first pair. Numbers are ranks here."""
    numbered: dict[tuple[str, ...], dict[int, Profile]] = defaultdict(dict)
    for profile in profiles:
        parts = words.words(profile.name)
        numbers = [int(part) for part in parts if part.isdecimal()]
        if len(numbers) == 1 and not profile.is_vector:
            numbered[tuple(part for part in parts if not part.isdecimal())][numbers[0]] = profile
    families = [[by[rank] for rank in sorted(by)] for by in numbered.values() if len(by) > 1]
    for scores in filter(_are_falling, families):
        for classes in families:
            if len(classes) == len(scores) and _are_rival_classes(*classes[:2]):
                return [*scores[1:], *classes[1:]]
    return []


def _are_falling(family: Sequence[Profile]) -> bool:
    if len(family[0].rows) < FEWEST_ROWS or not family[0].fractions:
        return False
    values = sets.stacked(family)
    return not (values[:, 1:] > values[:, :-1]).any()


def _are_rival_classes(first: Profile, second: Profile) -> bool:
    if not (first.is_discrete and second.is_discrete) or first.is_flag:
        return False
    ours, theirs = evidence.aligned(first, second)
    return bool(set(first.names) & set(second.names)) and not (ours == theirs).any()


def refuse_long_form(scores: ScoreSet, discrete: Sequence[Profile]) -> None:
    """The long form: each prediction takes a row for every class, and those rows sum to 1."""
    if scores.width > 1 or scores.scale != "probability":
        return
    column = scores.members[0].column
    few = [profile for profile in discrete if not profile.is_id and not profile.is_vector][:30]
    for profile in few:
        count = len(profile.names)
        if count < 2 or len(column) % count or len(column) < FEWEST_ROWS * count:
            continue
        if not any(p is not profile and set(p.names) == set(profile.names) for p in few):
            continue
        for down, across in ((count, 1), (1, len(column) // count)):  # by prediction, or by class
            first = np.add.outer(np.arange(FEWEST_ROWS) * down, np.arange(count) * across)
            codes = profile.column.take(first.ravel()).categories.codes.reshape(first.shape)
            sums = column.take(first.ravel()).numbers().reshape(first.shape).sum(axis=1)
            if (
                (codes == codes[0]).all()
                and len(set(codes[0])) == count
                and np.allclose(sums, 1, atol=0.02)
            ):
                raise CalibrationError(
                    f'Each prediction takes {count:,} rows, one per class in "{profile.name}". '
                    "Pivot the file to one row per prediction, with a score column per class."
                )
