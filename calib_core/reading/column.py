"""One column as the file holds it, and its cells as numbers, classes or text."""

import json
import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.types import is_dictionary

from ..data import KNOWN_PAIRS
from ..util import Array
from . import cells, limits
from .questions import which_column

_PAIR_WORDS = {word for pair in KNOWN_PAIRS for word in pair if len(word) > 1}
_WEKA_CLASS = re.compile(r"([1-9][0-9]{0,5}):(.+)")


@dataclass(frozen=True, eq=False)
class Lines:
    """Where each row stands in its file."""

    unit: str = "row"
    first: int = 1
    numbers: Array | None = None  # where the rows are not consecutive
    of: str = ""  # such as " of the labels file"

    def number(self, row: int) -> int:
        return self.first + int(row) if self.numbers is None else int(self.numbers[row])

    def all_numbers(self, rows: int) -> Array:
        return self.first + np.arange(rows) if self.numbers is None else self.numbers

    def place(self, row: int) -> str:
        return f"{self.unit} {self.number(row):,}{self.of}"

    def places(self, rows: Sequence[int] | Array, most: int = 8) -> str:
        shown = ", ".join(str(self.number(row)) for row in rows[:most])
        if len(rows) > most:
            shown += f" and {len(rows) - most:,} more"
        unit = self.unit if len(rows) == 1 else f"{self.unit}s"
        return f"{unit} {shown}{self.of}"


@dataclass(frozen=True, eq=False)
class Categories:
    """Each row's position in `names`; -1 for an empty cell."""

    codes: Array
    names: tuple[str, ...]
    declared: dict[str, int] = field(default_factory=dict)  # Weka numbers its classes: "2:yes"

    def per_row(
        self, of_each_name: Sequence[Any] | Array, of_empty: Any, dtype: Any = None
    ) -> Array:
        """Spread a value for each of `names` over the rows."""
        return np.array([*of_each_name, of_empty], dtype)[self.codes]

    def holding(self, wanted: Container[str]) -> Array:
        """A mask of the rows with one of these names."""
        return self.per_row([name in wanted for name in self.names], False)


@dataclass(frozen=True, eq=False)
class Column:
    """A header with its cells. The methods read the cells in different ways."""

    name: str
    data: Any  # an Arrow ChunkedArray, or a NumPy array with a vector per row
    lines: Lines = Lines()
    keys: tuple[str, ...] = ()  # what the vectors' entries are called, where the file says
    is_named: bool = False  # every cell names its own entries, so their order means nothing

    def __len__(self) -> int:
        return len(self.data)

    @property
    def is_text(self) -> bool:
        return not isinstance(self.data, np.ndarray) and is_text(self.data.type)

    @property
    def is_single_precision(self) -> bool:
        if isinstance(self.data, np.ndarray):
            return self.data.dtype == np.float32
        return bool(self.data.type == pa.float32())

    @cached_property
    def holds_vectors(self) -> bool:
        if isinstance(self.data, np.ndarray) or is_list(self.data.type):
            return True
        filled = self.first_cells if self.is_text else []
        return sum(map(cells.is_vector, filled)) > len(filled) / 2

    @cached_property
    def width(self) -> int:
        """How many numbers the first cells hold."""
        return replace(self, data=self.data[:20]).numbers()[0].size if self.holds_vectors else 1

    @cached_property
    def first_cells(self) -> list[str]:
        """A few filled cells of a text column, to tell what kind it holds."""
        for size in (12, 2000):
            head = self.data[:size].drop_null().to_pylist()
            if filled := [cell for cell in head if not cells.is_missing(cell)]:
                return filled[:12]
        return []

    def means_nothing(self, cell: str) -> bool:
        """Whether a cell says "missing", or repeats the header as joined files do."""
        return cells.is_missing(cell) or cell.strip() == self.name

    def take(self, rows: Array) -> "Column":
        data = self.data[rows] if isinstance(self.data, np.ndarray) else _take(self.data, rows)
        return replace(self, data=data)

    def cell(self, row: int) -> str:
        """A cell as text, shortened for a message or a preview."""
        if not isinstance(self.data, np.ndarray):
            return _shortened(_texts(self.data.slice(int(row), 1))[0])
        entries = [f"{value:.4g}" for value in self.data[row, :12]]
        if self.is_named:
            entries = [f"{key}: {entry}" for key, entry in zip(self.keys, entries, strict=False)]
        return _shortened(f"[{', '.join(entries)}]")

    def numbers(self, percent_points: bool = False) -> Array:
        """One number or one vector per row; NaN where a cell holds none."""
        if isinstance(self.data, np.ndarray):
            return self.data if self.data.dtype.kind == "f" else self.data.astype(np.float32)
        if not self.holds_vectors:
            return _numbers(self.data, percent_points)
        vectors = _vectors(cells.to_lists(self.data) if self.is_text else self.data, percent_points)
        return vectors[:, 0] if vectors.shape[1] == 1 else vectors

    def lists(self, percent_points: bool = False) -> tuple[Array, Array]:
        """For lists of any length: the numbers of all rows in turn, and how many each row has."""
        if isinstance(self.data, np.ndarray) or not (self.is_text or is_list(self.data.type)):
            numbers = self.numbers(percent_points)
            return numbers.ravel(), np.full(len(numbers), numbers[:1].size)
        lists = cells.to_lists(self.data) if self.is_text else self.data
        lengths = np.asarray(pc.list_value_length(lists).fill_null(0), np.int64)
        return _numbers(pc.list_flatten(lists), percent_points), lengths

    def counts(self) -> Array:
        return cells.to_counts(self.data) if self.is_text else self.numbers()

    def series(self, kept: Array | None = None) -> pd.Series | None:
        """The rows in the mask `kept`, for pandas. None for vectors and records."""
        if self.holds_vectors or pa.types.is_nested(self.data.type):
            return None
        values = self.data if kept is None else self.data.filter(kept)
        if self.is_text or pa.types.is_decimal(values.type):
            values = cells.typed(pc.utf8_trim_whitespace(as_text(values)))
        elif not _suits_pandas(values):
            values = as_text(values)
        series = values.to_pandas(date_as_object=False)
        series.name = self.name
        return series

    @cached_property
    def categories(self) -> Categories:
        """The cells as classes. A one-hot vector is the class at the position of its 1."""
        values = pa.chunked_array([_hot(self.numbers())]) if self.holds_vectors else self.data
        if pa.types.is_nested(values.type) or pa.types.is_null(values.type):
            values = as_text(values)
        parts = values.dictionary_encode().unify_dictionaries().chunks
        distinct = parts[0].dictionary if parts else pa.nulls(0)
        if len(distinct) > limits.MAX_CLASSES:
            cause = f'"{self.name}" holds {len(distinct):,} different values, too many for classes.'
            raise which_column(cause, "label", "predicted")
        spelled = [cells.class_text(text) for text in _texts(distinct)]
        return _merged([part.indices for part in parts], spelled, self.name)


def _merged(parts: list[pa.Array], spelled: list[str], header: str) -> Categories:
    """Give the spellings of one class one code. `parts` hold each row's position in `spelled`."""
    spelled = ["" if name == "?" else name for name in spelled]

    declared = {}
    weka_classes = [_WEKA_CLASS.fullmatch(name) for name in spelled if name]
    if header in ("actual", "predicted") and all(weka_classes):
        declared = {match[2]: int(match[1]) for match in weka_classes if match}
        spelled = [name.partition(":")[2] for name in spelled]

    # Yes, yes and YES are one class, but other words that differ in case are not.
    first_spelling: dict[str, str] = {}
    for index, name in enumerate(spelled):
        if name.lower() in _PAIR_WORDS:
            spelled[index] = first_spelling.setdefault(name.lower(), name)

    names = tuple(dict.fromkeys(name for name in spelled if name))
    code_of = {name: code for code, name in enumerate(names)}
    smallest_type = np.min_scalar_type(-len(spelled) - 1)
    lookup = np.array([*(code_of.get(name, -1) for name in spelled), -1], smallest_type)
    codes = [lookup.take(part.fill_null(-1) if part.null_count else part) for part in parts]
    return Categories(np.concatenate([lookup[:0], *codes]), names, declared)


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind))


def _suits_pandas(values: pa.ChunkedArray) -> bool:
    kind = values.type
    if not (pa.types.is_timestamp(kind) or pa.types.is_date(kind)):
        return is_number(kind) or kind == pa.bool_() or is_dictionary(kind)
    try:
        ends = pc.min_max(values).as_py().values()
    except (ValueError, OverflowError, KeyError):  # an endless date, or an unknown time zone
        return False
    return all(end is None or 1700 < end.year < 2250 for end in ends)


def cell_text(value: Any) -> str:
    if value is None or (isinstance(value, float) and np.isnan(value)):
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, Decimal):
        return re.sub(r"\.0*$|(\.[0-9]*[1-9])0*$", r"\1", f"{value:f}")
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    return str(value).encode(errors="backslashreplace").decode()  # JSON allows lone surrogates


def python_values(values: pa.ChunkedArray | pa.Array) -> list[Any]:
    """Arrow's own text stands in for what Python cannot hold, such as a date in year 300,000."""
    try:
        return list(values.to_pylist())
    except (ValueError, OverflowError, KeyError):
        return [values.slice(row, 1).to_string().strip("[] \n") for row in range(len(values))]


def _texts(values: pa.ChunkedArray | pa.Array) -> list[str]:
    if values.type == pa.float32():
        values = values.cast(pa.string()).cast(pa.float64())  # 0.1, not 0.10000000149
    return [cell_text(value) for value in python_values(values)]


def as_text(values: pa.ChunkedArray) -> pa.ChunkedArray:
    try:
        return values if is_text(values.type) else values.cast(pa.string())
    except pa.ArrowException:
        return pa.chunked_array([_texts(values)], pa.string())


def _take(values: pa.ChunkedArray, rows: Array) -> pa.ChunkedArray:
    """Arrow's take first joins all chunks, which for a small sample costs more than a filter."""
    if len(rows) > len(values) / 100 or (np.diff(rows) <= 0).any():
        return values.take(rows)
    mask = np.zeros(len(values), bool)
    mask[rows] = True
    return values.filter(mask)


def _shortened(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _numbers(values: pa.ChunkedArray, percent_points: bool) -> Array:
    if pa.types.is_floating(values.type):
        return np.asarray(values)
    if pa.types.is_integer(values.type) or pa.types.is_boolean(values.type):
        return np.asarray(values.cast(pa.float64(), safe=False))
    if is_text(values.type) or pa.types.is_decimal(values.type):
        return cells.to_numbers(as_text(values), percent_points)
    return np.full(len(values), np.nan)


def _vectors(lists: pa.ChunkedArray, percent_points: bool) -> Array:
    """Rows of the usual length; any other row is NaN."""
    lengths = np.asarray(pc.list_value_length(lists).fill_null(0))
    sizes = np.bincount(lengths, minlength=2)
    # An empty cell splits into one empty entry, so a length of 1 only counts when it is alone.
    width = int(sizes[2:].argmax()) + 2 if sizes[2:].any() else 1
    limits.require_within(len(lists) * width, limits.MAX_CELLS, "cells")
    whole = lengths == width
    entries = pc.list_flatten(lists if whole.all() else lists.filter(whole))
    found = _numbers(entries, percent_points).reshape(-1, width)
    if whole.all():
        return found
    vectors = np.full((len(lists), width), np.nan, found.dtype)
    vectors[whole] = found
    return vectors


def _hot(vectors: Array) -> pa.Array:
    if vectors.ndim == 1:
        return pa.array(vectors)
    return pa.array(vectors.argmax(axis=1), mask=~one_hot_rows(vectors))


def one_hot_rows(vectors: Array) -> Array:
    return np.asarray(((vectors == 1).sum(axis=1) == 1) & ((vectors != 0).sum(axis=1) == 1))
