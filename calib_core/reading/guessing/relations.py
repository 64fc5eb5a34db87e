"""How two columns relate in the sample.

A `ranking` is one number per row, or NaN. `sides` and other arrays of classes hold one index per
row, and -1 where the row has no class.
"""

import numpy as np
import pandas as pd

from ...util import Array
from ..profiles import Profile
from ..spelling import equivalent_classes

# Relations are measured in standard errors.
RELATED = 3.0
PERHAPS_RELATED = 2.0


def outweighs(relation: float, other: float) -> bool:
    """Whether one relation is clear, while the other is next to nothing."""
    return relation > RELATED and other < min(RELATED, relation / 2)


def rank_relation(ranking: Array, sides: Array, counts: Array | None = None) -> float:
    """By how many standard errors the ranking is higher on side 1 than on side 0.

    This is the correlation of the ranks with the sides, times the root of the number of rows: the
    z of the Mann-Whitney test.
    """
    ranks, sides, counts = _complete_rows(ranking, sides, counts)
    if counts.sum() == 0:
        return 0.0
    ranks = ranks - np.average(ranks, weights=counts)
    sides = sides - np.average(sides, weights=counts)
    spread = np.sqrt(np.sum(counts * ranks**2) * np.sum(counts * sides**2))
    if spread < 1e-9:
        return 0.0
    correlation = np.sum(counts * ranks * sides) / spread
    return float(correlation * np.sqrt(counts.sum()))


def _complete_rows(ranking: Array, sides: Array, counts: Array | None) -> tuple[Array, ...]:
    kept = (sides >= 0) & ~np.isnan(ranking)
    ranks = pd.Series(ranking[kept]).rank().to_numpy()
    return ranks, sides[kept], np.ones(len(ranks)) if counts is None else counts[kept]


def side_above_cut(ranking: Array, sides: Array) -> int | None:
    """The side with the high scores, if one threshold parts the two sides."""
    by_side = [ranking[~np.isnan(ranking) & (sides == side)] for side in (0, 1)]
    if not all(map(len, by_side)):
        return None
    for high_side in (1, 0):
        high, low = by_side[high_side], by_side[1 - high_side]
        cut = high.min()
        # Rounding may leave a few rows of each side on the threshold itself.
        tied_share = min(np.mean(high == cut), np.mean(low == cut))
        if cut >= low.max() and tied_share < 0.1:
            return high_side
    return None


def is_cut(ranking: Array, sides: Array) -> bool:
    return side_above_cut(ranking, sides) is not None


def agreement(first: Array, second: Array) -> float:
    """By how many standard errors two arrays of classes agree more often than by chance."""
    kept = (first >= 0) & (second >= 0)
    first, second, rows = first[kept], second[kept], int(kept.sum())
    if rows == 0:
        return 0.0
    classes = int(max(first.max(), second.max())) + 1
    first_shares = np.bincount(first, minlength=classes) / rows
    second_shares = np.bincount(second, minlength=classes) / rows
    by_chance = first_shares @ second_shares
    if not 0 < by_chance < 1:
        return 0.0
    error = np.sqrt(by_chance * (1 - by_chance) / rows)
    return float((np.mean(first == second) - by_chance) / error)


def aligned(first: Profile, second: Profile) -> tuple[Array, Array]:
    """Both columns as indices among the second's classes."""
    return indices_among(first, second.names), second.indices(second.names)


def indices_among(profile: Profile, classes: tuple[str, ...]) -> Array:
    """Each row's index in `classes`, which the column may spell otherwise."""
    class_of = equivalent_classes(profile.names, classes)
    own_spelling = {name: spelling for spelling, name in class_of.items()}
    return profile.indices([own_spelling.get(name, "") for name in classes])


def same_partition(first: Array, second: Array) -> bool:
    """Whether two arrays of classes are one under two codings, such as label and label_name."""
    pairs = set(zip(first.tolist(), second.tolist(), strict=True))
    return len(pairs) == len(np.unique(first)) == len(np.unique(second))


def is_recoding(first: Profile, second: Profile) -> bool:
    return same_partition(first.indices(first.names), second.indices(second.names))
