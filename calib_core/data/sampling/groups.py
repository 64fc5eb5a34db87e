"""Find the id that repeats, such as a patient's, whose rows are therefore not independent."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...util import Array, CalibrationError, Setting, listed
from ..columns import (
    PERSON_WORDS,
    determines,
    holds_dates,
    is_id,
    name_words,
    named_like_id,
    named_like_time,
)
from ..predictions import Predictions, predicted_classes
from ..views import overall_rows, overall_view
from .residuals import score_bins

PROBED_ROWS = 50_000
MIN_NAMED_IDS = 5
MIN_IDS = 15
MAX_ROWS_PER_ID = 50  # on average; larger groups without an id's name are categories
MIN_ROWS_PER_ID = 1.02  # fewer repeats are accidents
LARGE_DESIGN_EFFECT = 1.5


@dataclass(frozen=True, eq=False)
class _Candidate:
    name: str
    codes: Array  # each row's value as a number; -1 where it has none
    sizes: Array  # the rows of each value


def repeating_ids(columns: pd.DataFrame) -> Iterator[tuple[str, Array]]:
    """The columns with many values that repeat, each with its values' numbers; -1 where empty."""
    rows = len(columns)
    probed = np.sort(np.random.default_rng(0).choice(rows, min(rows, PROBED_ROWS), replace=False))
    for name, column in columns.items():
        part = column.iloc[probed].dropna()
        if part.dtype.kind == "f" and (part % 1 > 0).any():
            continue
        fewest = max(MIN_IDS, len(part) / MAX_ROWS_PER_ID)
        if named_like_id(name):
            fewest = MIN_NAMED_IDS
        if fewest <= part.nunique() < len(part):
            yield name, pd.factorize(column, sort=column.dtype.kind in "iuf")[0]


def group_column(data: Predictions) -> str | None:
    """Of several ids, the one that matters most. Raises a question if two matter and cross."""
    assert data.columns is not None
    if data.labels is None:
        return None
    candidates = [
        _Candidate(name, codes, np.bincount(codes[codes >= 0]))
        for name, codes in repeating_ids(data.columns)
    ]
    if not candidates:
        return None
    residuals = _residuals(data)
    ids = [each for each in candidates if _is_group(each, data, residuals)]
    if len(ids) < 2:
        return ids[0].name if ids else None
    effects = {each: _design_effect(each, residuals) for each in ids}
    chosen = max(ids, key=effects.__getitem__)
    crossing = [
        each
        for each in ids
        if effects[each] > LARGE_DESIGN_EFFECT and not determines(each.codes, chosen.codes)
    ]
    if crossing:
        names = [chosen.name, crossing[0].name]
        raise CalibrationError(
            f"Rows are alike within each of {listed(names)}, and only one can be the group.",
            "Name the one that will have new values in production: {} or {}.",
            *(Setting("group", name) for name in names),
        )
    return chosen.name


def _residuals(data: Predictions) -> Array:
    """Each row's outcome less that of rows with like scores, standardised."""
    view = overall_view(data)
    residuals = score_bins(view).centred(view.outcome.astype(np.float64))
    if data.kind == "multilabel":
        residuals = np.bincount(overall_rows(data), residuals, data.design.size)
    return residuals / max(residuals.std(), 1e-12)


def _is_group(candidate: _Candidate, data: Predictions, residuals: Array) -> bool:
    """Ages and amounts repeat too. An id is named so, looks so, or its rows belong together."""
    assert data.columns is not None
    name, sizes, column = candidate.name, candidate.sizes, data.columns[candidate.name]
    if sizes.mean() < MIN_ROWS_PER_ID or _names_the_classes(candidate, data):
        return False
    if named_like_id(name):
        is_category = len(sizes) < MIN_IDS and PERSON_WORDS.isdisjoint(name_words(name))
        return not is_category or _design_effect(candidate, residuals) > 2 * LARGE_DESIGN_EFFECT
    if sizes.mean() > MAX_ROWS_PER_ID or named_like_time(name) or holds_dates(column):
        return False
    has_even_sizes = sizes.mean() > 1.8 and sizes.var() < (sizes.mean() - 1) / 4
    return has_even_sizes or _share_errors(candidate, residuals) or is_id(column)


def _names_the_classes(candidate: _Candidate, data: Predictions) -> bool:
    """Whether the column is the true or the predicted class under another name."""
    if data.kind == "multilabel" or len(candidate.sizes) > len(data.classes):
        return False
    assert data.labels is not None
    return any(
        determines(classes, candidate.codes) for classes in (data.labels, predicted_classes(data))
    )


def _design_effect(candidate: _Candidate, residuals: Array) -> float:
    """How many times more the mean residual varies than it would on independent rows."""
    has_id = candidate.codes >= 0
    sums = np.bincount(candidate.codes[has_id], residuals[has_id])
    return float((sums**2).sum() / max((residuals[has_id] ** 2).sum(), 1e-12))


def _share_errors(candidate: _Candidate, residuals: Array) -> bool:
    """Whether residuals correlate within a value, and more than between neighbouring values."""
    has_id, sizes = candidate.codes >= 0, candidate.sizes
    codes, residuals = candidate.codes[has_id], residuals[has_id]
    sums, squares = np.bincount(codes, residuals), np.bincount(codes, residuals**2)
    pair_products = (sums**2 - squares) / np.maximum(sizes - 1, 1)
    rows_in_pairs = sizes[sizes > 1].sum()
    within = pair_products.sum() / rows_in_pairs
    means = sums / sizes
    between_neighbours = max(np.mean(means[1:] * means[:-1]), 0)
    error = np.sqrt((pair_products**2).sum()) / rows_in_pairs
    return bool(within - between_neighbours > max(0.2, 4 * error))
