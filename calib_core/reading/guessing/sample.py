"""What a spread of rows shows about each column."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from ...util import Array
from .. import cells, words
from ..column import Column, as_text, one_hot_rows
from ..spelling import real_classes

MOST_ROWS = 5000
FEWEST_ROWS = 400
CELLS = 600_000


@dataclass(frozen=True, eq=False)
class Profile:
    column: Column
    rows: Array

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
        """The sampled cells as numbers; all NaN for a column of words."""
        first = self.part.first_cells if self.part.is_text else []
        if sum(map(cells.is_numeric, first)) < len(first) / 2:
            return np.full(len(self.rows), np.nan)
        return self.part.numbers().astype(np.float64)

    @cached_property
    def known(self) -> Array:
        return self.values[~np.isnan(self.values)]

    @property
    def is_vector(self) -> bool:
        return self.values.ndim == 2

    @cached_property
    def is_fractional(self) -> bool:
        """Whether it holds measurements. A few draws, coded 0.5, do not make labels so."""
        fractions = self.known[self.known != np.floor(self.known)]
        are_draws = (fractions == 0.5).all() and len(fractions) < len(self.known) / 3
        are_slips = self.role in ("truth", "label") and not words.score_word(self.name)
        return len(fractions) > (len(self.known) / 20 if are_slips else 0) and not are_draws

    @cached_property
    def is_zero_or_one(self) -> bool:
        return len(self.known) > 0 and bool(np.isin(self.known, (0, 0.5, 1)).all()) and not (
            self.is_fractional or self.is_vector
        )  # fmt: skip

    @cached_property
    def is_discrete(self) -> bool:
        """Whether it could hold a class a row."""
        if self.is_vector:
            return bool(one_hot_rows(self.values).mean() > 0.9)
        return not self.is_fractional and not self.is_shortened and self.distinct > 0

    @cached_property
    def is_shortened(self) -> bool:
        if not (self.part.is_text and self.part.holds_vectors):
            return False
        return bool(pc.any(pc.match_substring(self.part.data, "...")).as_py())

    @cached_property
    def distinct(self) -> int:
        """How many different cells the sample holds; cheap, so that ids are passed over early."""
        if self.is_vector:
            return self.values.shape[1]
        if len(self.known):
            return len(np.unique(self.known))
        return sum(
            bool(cell and cell.strip()) for cell in as_text(self.part.data).unique().to_pylist()
        )

    @property
    def is_id(self) -> bool:
        return self.distinct > max(20, 0.9 * len(self.rows)) and not self.is_vector

    @property
    def names(self) -> tuple[str, ...]:
        """Its classes in the whole file, as a rare one may be missing from the sample."""
        return self.column.categories.names

    @property
    def classes(self) -> list[str]:
        return real_classes(self.names)

    @cached_property
    def codes(self) -> Array:
        return self.column.categories.codes[self.rows]

    def indices(self, position: dict[str, int]) -> Array:
        """Each sampled row's position among some classes; -1 for any other name."""
        return np.array([*(position.get(name, -1) for name in self.names), -1])[self.codes]

    @cached_property
    def commonest(self) -> list[str]:
        """Its names, the most frequent first."""
        sizes = np.bincount(self.codes[self.codes >= 0], minlength=len(self.names))
        return [self.names[index] for index in np.argsort(-sizes, kind="stable")]


def profiles_of(columns: Iterable[Column], rows: int) -> list[Profile]:
    """Rows are drawn from the whole file, which may be sorted, and the same ones every time."""
    columns = list(columns)
    width = sum(column.width for column in columns)
    size = min(max(CELLS // max(width, 1), FEWEST_ROWS), MOST_ROWS, rows)
    chosen = np.sort(np.random.default_rng(0).choice(rows, size, replace=False))
    return [Profile(column, chosen) for column in columns]
