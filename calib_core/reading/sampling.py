"""Signs that rows are no plain sample: unused weights, repeating ids, and stacked models."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..data import Predictions
from ..util import Array
from . import words
from .hints import Hints

SAMPLE_ROWS = 50_000
MIN_IDS = 15
MAX_ROWS_PER_ID = 50  # on average; larger groups are categories, such as countries
MAX_MODELS = 50


def _repeating_columns(data: Predictions) -> Iterator[tuple[str, Array]]:
    """The columns with many values that repeat, each with its values' numbers; -1 where empty."""
    size = data.design.size
    rows = np.sort(np.random.default_rng(0).choice(size, min(size, SAMPLE_ROWS), replace=False))
    for name, values in () if data.columns is None else data.columns.items():
        part = values.iloc[rows].dropna()
        if part.dtype.kind == "f" and (part % 1 > 0).any():
            continue
        fewest = 5 if words.says_id(name) else max(MIN_IDS, len(part) / MAX_ROWS_PER_ID)
        if fewest <= part.nunique() < len(part):
            yield name, pd.factorize(values, sort=values.dtype.kind in "iuf")[0]


@dataclass(frozen=True)
class Stack:
    column: str
    key: str | None  # the id that the models share; None if they have the same rows in order
    rows: dict[str, Array]  # of each model


def find_stack(data: Predictions, hints: Hints) -> Stack | None:
    """A column that splits the rows into parts, each with the same ids and the same labels."""
    if data.columns is None or hints.model == "":
        return None
    keys = None
    for name in sorted(data.columns, key=lambda name: not words.says_model(name)):
        values, is_named = data.columns[name], words.says_model(name)
        # Unless its name says so, a number is a visit or a fold rather than a model.
        if values.dtype.kind in "iufb" and not is_named and hints.model is None:
            continue
        if values.iloc[:5000].nunique() > MAX_MODELS:
            continue
        codes, names = pd.factorize(values)
        if not 1 < len(names) <= min(MAX_MODELS, len(values) / 3) or codes.min() < 0:
            continue
        keys = dict(_repeating_columns(data)) if keys is None else keys
        key = next((key for key, ids in keys.items() if _is_key(data, ids, codes)), None)
        if key or _are_copies(data, codes, is_named):
            rows = {str(each): np.flatnonzero(codes == code) for code, each in enumerate(names)}
            return Stack(name, key, rows)
    return None


def _is_key(data: Predictions, ids: Array, models: Array) -> bool:
    """Whether most ids repeat, never within a model, and always with the same label."""
    if ids.min() < 0 or len(ids) < 1.4 * (ids.max() + 1):
        return False
    if not pd.Index(ids * MAX_MODELS + models).is_unique:
        return False
    last = np.empty(ids.max() + 1, np.int64)
    last[ids] = np.arange(len(ids))
    return data.labels is None or bool((data.labels == data.labels[last[ids]]).all())


def _are_copies(data: Predictions, models: Array, is_named: bool) -> bool:
    """With no id: whether every part has the same labels, in an order that is no coincidence."""
    if data.labels is None or np.ptp(np.bincount(models)):
        return False
    first, *others = (data.labels[models == code] for code in range(models.max() + 1))
    changes = np.count_nonzero(first[1:] != first[:-1])
    is_irregular = 10 <= changes < 0.9 * len(first) and data.counts is None
    return bool(is_named or is_irregular) and all(np.array_equal(first, each) for each in others)
