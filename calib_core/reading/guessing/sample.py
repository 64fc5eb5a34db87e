"""What a sample of rows shows: about each column, and about how two columns relate."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ...util import Array
from .. import words
from ..column import Column, as_text, one_hot_rows
from ..layout import as_numbers
from ..spelling import equivalent_classes, label_classes, pair_of

MAX_ROWS = 5000
MIN_ROWS = 400
CELLS = 600_000
ENOUGH_ROWS = 20  # with fewer, a pattern may be chance
# Relations are measured in standard errors.
RELATED = 3.0
PERHAPS_RELATED = 2.0


@dataclass(frozen=True, eq=False)
class Profile:
    column: Column
    rows: Array
    ignore: tuple[str, ...]
    headers: str  # of the whole table

    @property
    def name(self) -> str:
        return self.column.name

    @cached_property
    def role(self) -> words.Role | None:
        return words.role(self.name)

    @cached_property
    def part(self) -> Column:
        return self.column if len(self.rows) == len(self.column) else self.column.take(self.rows)

    @cached_property
    def values(self) -> Array:
        """The sampled cells as numbers; NaN for words and ignored values."""
        values = self.part.numbers().astype(np.float64)
        values[np.isin(values, as_numbers(self.ignore))] = np.nan
        return values

    @cached_property
    def known(self) -> Array:
        return self.values[~np.isnan(self.values)]

    @cached_property
    def texts(self) -> list[str]:
        """The different cells, as written."""
        if isinstance(self.part.data, np.ndarray):
            return []
        return [cell for cell in pc.unique(as_text(self.part.data)).to_pylist() if cell]

    @property
    def is_vector(self) -> bool:
        return self.values.ndim == 2

    @cached_property
    def fractions(self) -> int:
        """How many numbers are not whole. A few draws, coded 0.5, do not count."""
        found = self.known[self.known != np.floor(self.known)]
        return 0 if (found == 0.5).all() and len(found) < len(self.known) / 3 else len(found)

    @cached_property
    def is_discrete(self) -> bool:
        """Whether it could hold one class per row, a few slips aside."""
        if self.is_vector:
            return bool(one_hot_rows(self.values).mean() > 0.9)
        if self.fractions > len(self.known) / 20 and self.fractions > len(self.rows) / 100:
            # Fractions are classes only where the score headers name them.
            named = sum(name in self.headers for name in self.names) if self.distinct <= 100 else 0
            return named > max(1, self.distinct - 1)
        return self.distinct > 0

    @cached_property
    def is_flag(self) -> bool:
        """Whether it holds only no and yes, in any spelling."""
        if self.is_vector:
            return len(self.known) > 0 and bool(np.isin(self.known, (0, 1)).all())
        return self.is_discrete and self.distinct < 8 and pair_of(self.classes) is not None

    @cached_property
    def distinct(self) -> int:
        if self.is_vector:
            return self.values.shape[1]
        return len(np.unique(self.known) if len(self.known) > len(self.rows) / 2 else self.texts)

    @property
    def is_id(self) -> bool:
        return self.distinct > max(ENOUGH_ROWS, 0.9 * len(self.rows)) and not self.is_vector

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The sampled cells as class names, the most frequent first."""
        found = self.part.categories
        sizes = np.bincount(found.codes[found.codes >= 0], minlength=len(found.names))
        names = (found.names[index] for index in np.argsort(-sizes, kind="stable"))
        return tuple(name for name in names if name not in self.ignore)

    @cached_property
    def classes(self) -> list[str]:
        return label_classes(self.names, self.name)

    @cached_property
    def all_names(self) -> tuple[str, ...]:
        """Those of the whole file, as the sample may lack a rare class."""
        rare = set(self.column.categories.names).difference(self.names, self.ignore)
        return (*self.names, *sorted(rare))

    @cached_property
    def all_classes(self) -> list[str]:
        return label_classes(self.all_names, self.name)

    def indices(self, classes: Sequence[str]) -> Array:
        """Each sampled row's position among some classes; -1 for any other name."""
        found, position = self.part.categories, {name: i for i, name in enumerate(classes)}
        return np.array([*(position.get(name, -1) for name in found.names), -1])[found.codes]

    @cached_property
    def sides(self) -> Array:
        """Each row's place among the two commonest classes; -1 for any other."""
        return self.indices(list(dict.fromkeys([*self.classes, *self.names]))[:2])


def profiles_of(columns: Sequence[Column], ignore: tuple[str, ...]) -> list[Profile]:
    """Rows are drawn from the whole file, which may be sorted, and the same ones every time."""
    rows, width = len(columns[0]), sum(column.width for column in columns)
    size = min(max(CELLS // max(width, 1), MIN_ROWS), MAX_ROWS, rows)
    chosen = np.sort(np.random.default_rng(0).choice(rows, size, replace=False))
    headers = "\n".join(column.name for column in columns)
    return [Profile(column, chosen, ignore, headers) for column in columns]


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
