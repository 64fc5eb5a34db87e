"""How a column of classes relates to the scores, or to another such column."""

import numpy as np
from scipy.stats import rankdata

from ...util import Array
from ..spelling import equivalent_classes, real_classes
from .sample import Profile

RELATED = 3.0  # standard errors


def two_sides(profile: Profile) -> tuple[list[str], Array]:
    """The two commonest classes, and each row's place among them; -1 for any other."""
    names = list(dict.fromkeys(real_classes(profile.commonest) + profile.commonest))[:2]
    return names, profile.indices({name: side for side, name in enumerate(names)})


def lean(ranking: Array, sides: Array, weights: Array | None = None) -> float:
    """By how many standard errors the scores are higher on side 1 than on side 0."""
    kept = (sides >= 0) & ~np.isnan(ranking)
    weights = np.ones(kept.sum()) if weights is None else weights[kept]
    if weights.sum() == 0:
        return 0.0
    x, y = (v - np.average(v, weights=weights) for v in (rankdata(ranking[kept]), sides[kept]))
    spread = np.sqrt((weights * x * x).sum() * (weights * y * y).sum())
    return (
        float((weights * x * y).sum() / spread * np.sqrt(weights.sum())) if spread > 1e-9 else 0.0
    )


def cut_side(ranking: Array, sides: Array) -> int | None:
    """The side with the high scores, if one threshold parts the two sides."""
    known = ~np.isnan(ranking)
    parts = [ranking[known & (sides == side)] for side in (0, 1)]
    if not all(map(len, parts)):
        return None
    for high, low in ((1, 0), (0, 1)):
        edge = parts[high].min()
        # Rounding may leave a few rows of each side on the threshold itself.
        tied = min((parts[high] == edge).mean(), (parts[low] == edge).mean())
        if edge >= parts[low].max() and tied < 0.1:
            return high
    return None


def above_chance(first: Array, second: Array) -> float:
    """By how many standard errors two arrays of class indices agree more than by luck."""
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
    position = {name: index for index, name in enumerate(second.names)}
    spelled = equivalent_classes(first.names, second.names)
    shared = {name: position[other] for name, other in spelled.items() if other in position}
    return first.indices(shared), second.codes.astype(np.int64)


def same_partition(first: Profile, second: Profile) -> bool:
    """Whether two columns are one under two codings, such as label and label_name."""
    pairs = np.unique(np.column_stack([first.codes, second.codes]), axis=0)
    return len(pairs) == len(np.unique(first.codes)) == len(np.unique(second.codes))
