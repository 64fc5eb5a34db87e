"""What a sample of rows shows about each column."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from ...util import Array
from .. import words
from ..column import Column, as_text, one_hot_rows
from ..spelling import codes_among, pair_of, real_classes
from ..values import as_numbers

MOST_ROWS = 5000
FEWEST_ROWS = 400
CELLS = 600_000
ENOUGH_ROWS = 20  # with fewer, a pattern may be chance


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
            return self.distinct <= 100 and sum(n in self.headers for n in self.names) > max(
                1, self.distinct - 1
            )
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
        return self.real(self.names)

    @cached_property
    def all_names(self) -> tuple[str, ...]:
        """Those of the whole file, as the sample may lack a rare class."""
        rare = set(self.column.categories.names).difference(self.names, self.ignore)
        return (*self.names, *sorted(rare))

    def real(self, names: Sequence[str]) -> list[str]:
        """Without missing values, draws, repeated headers and codes for "no label"."""
        others = {"0.5", self.name, *codes_among(names)}
        return [name for name in real_classes(names) if name not in others]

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
    size = min(max(CELLS // max(width, 1), FEWEST_ROWS), MOST_ROWS, rows)
    chosen = np.sort(np.random.default_rng(0).choice(rows, size, replace=False))
    headers = "\n".join(column.name for column in columns)
    return [Profile(column, chosen, ignore, headers) for column in columns]
