"""Divide rows into segments by one column: by its values, or by ranges of its numbers."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from ..util import Array, CalibrationError
from .columns import name_words, named_like_id
from .labels import class_name, in_natural_order

SegmentForm: TypeAlias = Literal["text", "whole", "ranges"]

UNSEEN = -1  # the code of a value that the fit rows did not have
MISSING_LABEL = "(missing)"
MAX_VALUES = 1_000
MAX_WHOLE_NUMBERS = 30  # more whole numbers than this are amounts, unless they are named as codes
CODE_WORDS = {"code", "zip", "zipcode", "postcode", "site", "store", "region", "state", "country"}


@dataclass(frozen=True)
class SegmentColumn:
    """A column by name, and the segments that it defines. Each segment has a code, from 0.

    Attributes
    ----------
    form
        "text": a cell is in the segment of the value that it equals, without surrounding spaces.
        "whole": the same, but cells and values are compared as numbers.
        "ranges": a number's code is how many of the rising `edges` it reaches.
    has_missing
        Whether the fit rows had missing cells. Their segment has the last code.
    """

    name: str
    form: SegmentForm
    values: tuple[str, ...] = ()
    edges: tuple[float, ...] = ()
    has_missing: bool = False

    @property
    def missing(self) -> int:
        """The code that is kept for missing cells."""
        return len(self.edges) + 1 if self.form == "ranges" else len(self.values)

    @property
    def size(self) -> int:
        """The number of codes."""
        return self.missing + 1

    @property
    def labels(self) -> tuple[str, ...]:
        """A name for each code."""
        if self.form != "ranges":
            return *self.values, MISSING_LABEL
        edges = [np.format_float_positional(edge, trim="-") for edge in self.edges]
        if not edges:
            return "any number", MISSING_LABEL
        between = [f"{low} to under {high}" for low, high in pairwise(edges)]
        return f"under {edges[0]}", *between, f"{edges[-1]} or more", MISSING_LABEL

    def codes(self, cells: pd.Series) -> Array:
        """Each cell's code, or UNSEEN."""
        of_missing = self.missing if self.has_missing else UNSEEN
        if self.form == "ranges" and pd.api.types.is_numeric_dtype(cells):
            numbers = cells.to_numpy(np.float64, na_value=np.nan)
            return np.where(np.isnan(numbers), of_missing, self._ranges(numbers)).astype(np.int32)
        positions, texts = _distinct_texts(cells, self.name)
        found = np.where(texts == "", of_missing, self._codes_of_texts(texts))
        return found.astype(np.int32)[positions]

    def _codes_of_texts(self, texts: Array) -> Array:
        if self.form == "text":
            return pd.Index(self.values, dtype=object).get_indexer(texts)
        if self.form == "whole":
            return pd.Index(self.values, dtype=object).get_indexer(list(map(_as_whole, texts)))
        numbers = pd.to_numeric(texts, errors="coerce").astype(np.float64)
        return np.where(np.isnan(numbers), UNSEEN, self._ranges(numbers))

    def _ranges(self, numbers: Array) -> Array:
        return np.searchsorted(self.edges, numbers, side="right")


def segment_column(cells: pd.Series, name: str, ranges: int = 5) -> SegmentColumn:
    """The segments of these cells: a value each, or for amounts about `ranges` equal parts."""
    if cells.dtype.kind in "iuf":
        numbers = cells.to_numpy(np.float64, na_value=np.nan)
        known = numbers[~np.isnan(numbers)]
        if _are_amounts(known, name):
            edges = _edges(known[np.isfinite(known)], ranges)
            return SegmentColumn(name, "ranges", (), edges, len(known) < len(numbers))
    positions, texts = _distinct_texts(cells, name, MAX_VALUES)
    values = in_natural_order(sorted(set(texts) - {""}))
    if len(values) > max(MAX_WHOLE_NUMBERS, len(cells) / 2):
        raise CalibrationError(
            f'"{name}" has {len(values):,} values in {len(cells):,} rows, as an id has. '
            "Choose a column whose values each have several rows."
        )
    form: SegmentForm = "whole" if cells.dtype.kind in "iuf" else "text"
    return SegmentColumn(name, form, values, (), bool((texts == "")[positions].any()))


def _are_amounts(numbers: Array, name: str) -> bool:
    """Amounts are cut into ranges. Whole numbers may instead be codes, which have no order."""
    if not (np.isfinite(numbers) & (numbers == np.floor(numbers))).all():
        return True
    if named_like_id(name) or not CODE_WORDS.isdisjoint(name_words(name)[-1:]):
        return False
    return len(pd.unique(numbers)) > MAX_WHOLE_NUMBERS


def _edges(numbers: Array, ranges: int) -> tuple[float, ...]:
    """Round numbers in the gaps between values that are nearest to the quantiles."""
    distinct, rows = np.unique(numbers, return_counts=True)
    if len(distinct) < 2:
        return ()
    share_below = rows.cumsum()[:-1] / len(numbers)  # of the gap after each value
    wanted = np.arange(1, ranges) / ranges
    gaps = np.unique([np.abs(share_below - share).argmin() for share in wanted])
    if len(distinct) <= ranges:
        gaps = np.arange(len(distinct) - 1)
    return tuple(_round_number_between(distinct[gap], distinct[gap + 1]) for gap in gaps)


def _round_number_between(low: float, high: float) -> float:
    """A short decimal above `low` and at most `high`.

    It is `high` itself only for whole numbers, which every number type holds exactly.
    """
    if high - low == 1 and high == np.floor(high):
        return float(high)
    middle, margin = low / 2 + high / 2, (high - low) / 10
    for digits in range(1, 17):
        rounded = float(f"{middle:.{digits}g}")
        if low + margin < rounded < high - margin:
            return rounded
    return float(high)


def _distinct_texts(cells: pd.Series, name: str, limit: float = np.inf) -> tuple[Array, Array]:
    """Each cell's position among the distinct cells, and their texts. A missing cell's is ""."""
    try:
        positions, distinct = pd.factorize(cells)
    except (TypeError, NotImplementedError):
        raise CalibrationError(f'"{name}" holds lists or records, not one value per row.') from None
    if len(distinct) > limit:
        raise CalibrationError(
            f'"{name}" has {len(distinct):,} different values, and segments allow {limit:,}. '
            "Merge its rare values, or choose a coarser column."
        )
    # A missing cell has the position -1, which is that of the last text.
    return positions, np.array([*map(_as_text, distinct), ""], object)


def _as_text(cell: Any) -> str:
    """One spelling of a cell, whichever type a reader has given it."""
    text = class_name(cell).strip(" ")
    return text.lower() if text in ("True", "TRUE", "False", "FALSE") else text


def _as_whole(text: str) -> str:
    """Write "7.0" and "007" as "7". Other text stays as it is."""
    whole = re.fullmatch(r"([-+]?\d{1,30})(\.0*)?", text)
    return str(int(whole[1])) if whole else text
