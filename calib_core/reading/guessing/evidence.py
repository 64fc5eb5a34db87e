"""How a column of classes relates to the scores, or to another such column."""

import numpy as np
import pandas as pd

from ...util import Array
from ..spelling import equivalent_classes
from .sample import Profile

# Relations are measured in standard errors.
RELATED = 3.0
PERHAPS_RELATED = 2.0


def outweighs(relation: float, other: float) -> bool:
    """Whether one relation is clear, while the other is next to nothing."""
    return relation > RELATED and other < min(RELATED, relation / 2)


def lean(ranking: Array, sides: Array, counts: Array | None = None) -> float:
    """By how many standard errors the scores are higher on side 1 than on side 0."""
    kept = (sides >= 0) & ~np.isnan(ranking)
    counts = np.ones(kept.sum()) if counts is None else counts[kept]
    if counts.sum() == 0:
        return 0.0
    ranks = pd.Series(ranking[kept]).rank().to_numpy()
    x, y = (v - np.average(v, weights=counts) for v in (ranks, sides[kept]))
    spread = np.sqrt((counts * x * x).sum() * (counts * y * y).sum())
    return float((counts * x * y).sum() / spread * np.sqrt(counts.sum())) if spread > 1e-9 else 0.0


def cut_side(ranking: Array, sides: Array) -> int | None:
    """The side with the high scores, if one threshold parts the two sides."""
    parts = [ranking[~np.isnan(ranking) & (sides == side)] for side in (0, 1)]
    for high, low in ((1, 0), (0, 1)) if all(map(len, parts)) else ():
        edge = parts[high].min()
        # Rounding may leave a few rows of each side on the threshold itself.
        tied = min((parts[high] == edge).mean(), (parts[low] == edge).mean())
        if edge >= parts[low].max() and tied < 0.1:
            return high
    return None


def above_chance(first: Array, second: Array) -> float:
    """By how many standard errors two arrays of class indices agree more than by chance."""
    kept = (first >= 0) & (second >= 0)
    first, second, rows = first[kept], second[kept], int(kept.sum())
    if rows == 0:
        return 0.0
    size = int(max(first.max(), second.max())) + 1
    chance = np.bincount(first, minlength=size) @ np.bincount(second, minlength=size) / rows**2
    if not 0 < chance < 1:
        return 0.0
    return float((np.mean(first == second) - chance) / np.sqrt(chance * (1 - chance) / rows))


def aligned(first: Profile, second: Profile) -> tuple[Array, Array]:
    """Both columns as indices among the second's classes."""
    spelled = {ours: n for n, ours in equivalent_classes(first.names, second.names).items()}
    return first.indices([spelled.get(n, "") for n in second.names]), second.indices(second.names)


def same_partition(first: Array, second: Array) -> bool:
    """Whether two arrays of classes are one under two codings, such as label and label_name."""
    pairs = np.unique(np.column_stack([first, second]), axis=0)
    return len(pairs) == len(np.unique(first)) == len(np.unique(second))


def is_recoding(first: Profile, second: Profile) -> bool:
    return same_partition(first.indices(first.names), second.indices(second.names))
