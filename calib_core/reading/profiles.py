"""What a sample of rows shows about each column, and which roles the user has named."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from ..util import Array, CalibrationError
from . import cells, words
from .column import Column, as_text, one_hot_rows
from .hints import Hints, score_names
from .joining import AlignedLabels, align_labels
from .spelling import label_classes, pair_of
from .table import Table

MAX_SAMPLED_ROWS = 5000
MIN_SAMPLED_ROWS = 400
SAMPLED_CELLS = 600_000
ENOUGH_ROWS = 20  # with fewer, a pattern may be chance

# The settings that name columns. A group, a time or a join id may have another role besides.
EXCLUSIVE_ROLES = ("label", "scores", "predicted", "count", "weight")
ROLES = (*EXCLUSIVE_ROLES, "group", "time", "join")


@dataclass(frozen=True, eq=False)
class Profile:
    """One column in the sample. Each fact is worked out when it is first asked for."""

    column: Column
    rows: Array  # the positions of the sampled rows
    ignore: tuple[str, ...]
    headers: str  # those of the whole table, one per line

    @property
    def name(self) -> str:
        return self.column.name

    @cached_property
    def role(self) -> words.Role | None:
        """What the header says, if the column holds classes."""
        return words.role(self.name)

    @cached_property
    def sample(self) -> Column:
        return self.column if len(self.rows) == len(self.column) else self.column.take(self.rows)

    @cached_property
    def values(self) -> Array:
        """The sampled cells as numbers, (rows,) or (rows, entries); NaN for any other cell."""
        values = self.sample.numbers().astype(np.float64)
        values[np.isin(values, cells.numbers_among(self.ignore))] = np.nan
        return values

    @cached_property
    def numbers(self) -> Array:
        """The values that are not NaN, flattened."""
        return self.values[~np.isnan(self.values)]

    @cached_property
    def texts(self) -> list[str]:
        """The different cells, as written."""
        if isinstance(self.sample.data, np.ndarray):
            return []
        return [cell for cell in pc.unique(as_text(self.sample.data)).to_pylist() if cell]

    @property
    def is_vector(self) -> bool:
        return self.values.ndim == 2

    @cached_property
    def holds_tokens(self) -> bool:
        """Whether each cell lists the scores of a text's tokens, rather than those of classes."""
        if not self.sample.holds_vectors or self.column.keys or not self.fractions:
            return False
        if words.says_tokens(self.name):
            return True
        numbers, lengths = self.sample.lists()
        lengths = lengths[lengths > 0]
        lengths_vary = np.bincount(lengths).max() < 0.8 * len(lengths)
        are_shares = np.all((numbers >= 0) & (numbers <= 1))
        return bool(lengths_vary and (are_shares or words.score_word(self.name)))

    @cached_property
    def fractions(self) -> int:
        """How many numbers are not whole. A few draws, coded 0.5, do not count."""
        fractions = self.numbers[self.numbers != np.floor(self.numbers)]
        are_draws = (fractions == 0.5).all() and len(fractions) < len(self.numbers) / 3
        return 0 if are_draws else len(fractions)

    @cached_property
    def distinct(self) -> int:
        """How many different values the sample has; for vectors, how many entries."""
        if self.is_vector:
            return self.values.shape[1]
        if len(self.numbers) > len(self.rows) / 2:
            return len(np.unique(self.numbers))
        return len(self.texts)

    @cached_property
    def is_discrete(self) -> bool:
        """Whether it could hold one class per row, a few slips aside."""
        if self.is_vector:
            return bool(one_hot_rows(self.values).mean() > 0.9)
        if self.fractions <= max(len(self.numbers) / 20, len(self.rows) / 100):
            return self.distinct > 0
        # Fractions are classes only where the score headers name them.
        if self.distinct > 100:
            return False
        in_headers = sum(name in self.headers for name in self.names)
        return in_headers > max(1, self.distinct - 1)

    @cached_property
    def is_flag(self) -> bool:
        """Whether it holds only no and yes, in any spelling."""
        if self.is_vector:
            return len(self.numbers) > 0 and bool(np.isin(self.numbers, (0, 1)).all())
        return self.is_discrete and self.distinct < 8 and pair_of(self.classes) is not None

    @property
    def is_correctness(self) -> bool:
        """Whether it is a yes or no under a header such as "correct"."""
        return self.role == "correct" and self.is_flag

    @property
    def is_nearly_unique(self) -> bool:
        return self.distinct > max(ENOUGH_ROWS, 0.9 * len(self.rows)) and not self.is_vector

    @property
    def is_free_text(self) -> bool:
        """Whether too few cells repeat for them to be classes."""
        return self.distinct > max(ENOUGH_ROWS, len(self.rows) / 2) and not self.is_vector

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The sampled cells as class names, the most frequent first."""
        found = self.sample.categories
        sizes = np.bincount(found.codes[found.codes >= 0], minlength=len(found.names))
        by_size = (found.names[code] for code in np.argsort(-sizes, kind="stable"))
        return tuple(name for name in by_size if name not in self.ignore)

    @cached_property
    def classes(self) -> list[str]:
        """The names, without those that may mean "no label"."""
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
        found = self.sample.categories
        position = {name: index for index, name in enumerate(classes)}
        return found.per_row([position.get(name, -1) for name in found.names], -1)

    @cached_property
    def sides(self) -> Array:
        """Each row's place among the two commonest classes; -1 for any other."""
        commonest = list(dict.fromkeys([*self.classes, *self.names]))[:2]
        return self.indices(commonest)


Members = tuple[Profile, ...]  # columns that belong together


@dataclass(frozen=True, eq=False)
class TableProfile:
    """The profiles of a table and of its labels file, with the user's settings."""

    hints: Hints
    own: dict[str, Profile]
    in_labels_file: Members
    named: dict[str, Members]  # the columns that the user gave each of ROLES
    notes: tuple[str, ...]

    def one(self, role: str) -> Profile | None:
        """The column named for a role, if there is just one."""
        return self.named[role][0] if len(self.named[role]) == 1 else None

    @property
    def unnamed(self) -> list[Profile]:
        """The table's own columns that the user gave no role."""
        taken = {profile for profiles in self.named.values() for profile in profiles}
        return [profile for profile in self.own.values() if profile not in taken]


def profile_table(table: Table, hints: Hints, labels: Table | None = None) -> TableProfile:
    """Sample the rows of a table, and of a labels file that is first lined up with it."""
    aligned = AlignedLabels()
    if labels is not None and hints.label != "":
        aligned = align_labels(table, labels, hints)
    profiles = _profiles([*table.columns.values(), *aligned.columns], hints.ignore or ())
    own = dict(zip(table.names, profiles, strict=False))
    in_labels_file = tuple(profiles[len(own) :])

    named: dict[str, Members] = {}
    for role in ROLES:
        if role == "join":
            named[role] = (own[aligned.key],) if aligned.key else ()
        elif role == "label" and in_labels_file:
            named[role] = in_labels_file if hints.label or len(in_labels_file) == 1 else ()
        else:
            named[role] = tuple(own[column.name] for column in _named_columns(table, hints, role))

    seen: set[Profile] = set()
    for profile in (profile for role in EXCLUSIVE_ROLES for profile in named[role]):
        if profile in seen:
            raise CalibrationError(f'Column "{profile.name}" is named twice. Give it one role.')
        seen.add(profile)
    return TableProfile(hints, own, in_labels_file, named, aligned.notes)


def _named_columns(table: Table, hints: Hints, role: str) -> list[Column]:
    names = [name for name in score_names(getattr(hints, role)) or () if name]
    if role == "weight":
        return [table.weight_column(name) for name in names]
    return [table.require(name, role) for name in names]


def _profiles(columns: Sequence[Column], ignore: tuple[str, ...]) -> list[Profile]:
    """Rows are drawn from the whole file, which may be sorted, and the same ones every time."""
    rows = len(columns[0])
    cells_per_row = max(sum(column.width for column in columns), 1)
    size = int(np.clip(SAMPLED_CELLS // cells_per_row, MIN_SAMPLED_ROWS, MAX_SAMPLED_ROWS))
    chosen = np.sort(np.random.default_rng(0).choice(rows, min(size, rows), replace=False))
    headers = "\n".join(column.name for column in columns)
    return [Profile(column, chosen, ignore, headers) for column in columns]
