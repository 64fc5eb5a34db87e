"""Find the rows of several models, stacked in one file."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from ..data import Predictions, repeating_ids
from ..util import Array, CalibrationError, Setting
from . import words
from .hints import Hints
from .limits import MAX_STACKED_MODELS

PROBED_ROWS = 5000
MIN_ROWS_PER_MODEL = 3
# Two models give 2 rows per id, or fewer if each lacks some rows. Chance repeats give about 1.
MIN_ROWS_PER_ID = 1.4
MAX_PROBED_NAMES = 500  # a column with more values in its first rows is an id or text


@dataclass(frozen=True)
class Stack:
    column: str  # which names each row's model
    key: str | None  # the id that the models share; None if they have the same rows in order
    models: tuple[str, ...]


def find_stack(data: Predictions, hints: Hints) -> Stack | None:
    """A column that splits the rows into parts, each with the same ids and the same labels."""
    frame = data.columns
    if frame is None or hints.model == "":
        return None
    ids = cache(lambda: dict(repeating_ids(frame)))
    for name in sorted(frame, key=lambda name: not words.says_model(name)):
        is_named = words.says_model(name)
        # Unless its name says so, a number is a visit or a fold rather than a model.
        if frame[name].dtype.kind in "iufb" and not is_named and hints.model is None:
            continue
        if frame[name].iloc[:PROBED_ROWS].nunique() > MAX_PROBED_NAMES and not is_named:
            continue
        model_of_row, models = pd.factorize(frame[name])
        if not 1 < len(models) <= len(frame) / MIN_ROWS_PER_MODEL or model_of_row.min() < 0:
            continue
        keys = (key for key, codes in ids().items() if _is_key(data, codes, model_of_row))
        key = next(keys, None)
        if key or _are_copies(data, model_of_row, is_named):
            return Stack(name, key, tuple(map(str, models)))
    return None


def require_few_models(stack: Stack) -> None:
    if len(stack.models) > MAX_STACKED_MODELS:
        raise CalibrationError(
            f"The same rows come once for each of {len(stack.models):,} values of "
            f'"{stack.column}", but at most {MAX_STACKED_MODELS} stacked models can be compared.',
            "Keep fewer, or read one of them with {}. If they are not several models, set {}.",
            "model",
            as_one_model(stack),
        )


def as_one_model(stack: Stack) -> Setting:
    """The setting that reads all the rows as one model's."""
    return Setting("group", stack.key) if stack.key else Setting("model", "")


def _is_key(data: Predictions, ids: Array, model_of_row: Array) -> bool:
    """Whether most ids repeat, never within a model, and always with the same label."""
    distinct_ids = ids.max() + 1
    if ids.min() < 0 or len(ids) < MIN_ROWS_PER_ID * distinct_ids:
        return False
    if not pd.Index(model_of_row * distinct_ids + ids).is_unique:
        return False
    if data.labels is None:
        return True
    last_row_of_id = np.empty(distinct_ids, np.int64)
    last_row_of_id[ids] = np.arange(len(ids))
    return bool((data.labels == data.labels[last_row_of_id[ids]]).all())


def _are_copies(data: Predictions, model_of_row: Array, is_named: bool) -> bool:
    """With no id: whether every part has the same labels, in an order that is no coincidence."""
    sizes = np.bincount(model_of_row)
    if data.labels is None or sizes.min() != sizes.max():
        return False
    by_model = np.argsort(model_of_row, kind="stable").reshape(len(sizes), -1)
    labels = data.labels[by_model]  # (models, rows)
    first = labels[0]
    changes = np.count_nonzero(first[1:] != first[:-1])
    is_irregular = 10 <= changes < 0.9 * len(first) and data.counts is None
    return bool((is_named or is_irregular) and (labels == first).all())
