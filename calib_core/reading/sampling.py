"""Signs that rows are no plain sample: unused weights, repeating ids, and stacked models."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..data import Predictions, main_view, tag_data
from ..util import Array, Note, Setting
from . import words
from .hints import Hints

SAMPLE_ROWS = 50_000
MIN_IDS = 15
MAX_ROWS_PER_ID = 50  # on average; larger groups are categories, such as countries
OLDEST = 120  # whole numbers with more values than this are no ages
_DATE_OR_RANGE = re.compile(
    r"(19|20)\d\d([-/. ]?(\d\d|[QW]\d)|[-/.]\d\b|$)|\d\d?[-/.:]\d\d?"
    r"|\d\d?[- ]?[A-Za-z]{3,9}[- ,]*\d\d"
    r"|[A-Za-z]{3,9}\.? \d\d?,? \d{4}|[A-Z][a-z]{2}[- ](19|20)\d\d$|[$€£¥(\[<>]|1\d{9}(000)?$"
)
MAX_MODELS = 50


def with_doubts(data: Predictions, hints: Hints, fitted_weight: str | None) -> Predictions:
    """Doubts block a guarantee until the user has used or declined the column."""
    doubts = []
    if data.labels is not None and hints.weight is None and data.weights is None:
        doubts += list(_about_weights(data, fitted_weight))[:1]
    if data.labels is not None and hints.group is None and data.groups is None:
        for name, codes in _repeating_columns(data):
            if _is_id(data, name, codes):
                cause = (
                    f'"{name}" looks like an id that repeats ({codes.max() + 1:,} values in '
                    f"{data.design.size:,} rows), so the rows may not be independent."
                )
                fix = "To keep each id's rows together, set {}; if they are independent, {}."
                doubts.append(Note(cause, fix, Setting("group", name), Setting("group", "")))
                break
    sample = replace(data.design, doubts=tuple(doubts), declined_weights=hints.weight == "")
    return replace(data, design=sample) if doubts or hints.weight == "" else data


def _about_weights(data: Predictions, fitted: str | None) -> Iterator[Note]:
    for name, values in () if data.columns is None else data.columns.items():
        is_named = words.says_weight(name) and values.nunique() > 1
        if is_named or (values.dtype.kind in "iuf" and _are_class_weights(values, data)):
            yield Note(
                f'"{name}" looks like sampling weights, but was not used.',
                "To use it, set {}; if it is something else, {}.",
                *(Setting("weight", name), Setting("weight", "")),
            )
    if fitted:
        yield Note(
            f'The fit was weighted by "{fitted}", which this file lacks.',
            "Name its weights with {}; if its rows need none, set {}.",
            *("weight", Setting("weight", "")),
        )


def _are_class_weights(values: pd.Series, data: Predictions) -> bool:
    """1 for one class and more for the other, as after keeping one negative in twenty."""
    if data.kind != "binary" or data.labels is None or len(values) < 20:
        return False
    step = len(values) // SAMPLE_ROWS + 1
    sides = [pd.unique(values.to_numpy()[::step][data.labels[::step] == side]) for side in (0, 1)]
    found = np.sort(np.concatenate(sides))
    return len(sides[0]) == len(sides[1]) == 1 and found[0] == 1 and found[1] > 2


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


def _is_id(data: Predictions, name: str, codes: Array) -> bool:
    """Ages and amounts repeat too. An id also looks like a code, or its rows belong together."""
    assert data.columns is not None
    sizes, column = np.bincount(codes[codes >= 0]), data.columns[name].dropna()
    if sizes.mean() < 1.02:  # a few accidents
        return False
    if words.says_id(name):
        return True
    some = column.iloc[:: len(column) // 500 + 1]
    texts = some.astype(str).str.removesuffix(".0")
    is_date = texts.map(lambda text: bool(_DATE_OR_RANGE.match(text))).mean() > 0.9
    if is_date or words.says_time(name) or sizes.mean() > MAX_ROWS_PER_ID:
        return False
    are_even = sizes.mean() > 1.8 and sizes.var() < (sizes.mean() - 1) / 4
    if are_even or _share_errors(data, codes, sizes):
        return True
    if column.dtype.kind not in "iuf":
        shapes = texts.str.replace("[0-9a-f]*[0-9][0-9a-f]*", "9", regex=True)
        is_measure = texts.str.match(r"\d+ |.*\.\d").all()  # such as "12 kg"
        is_code = shapes.str.contains("9").mean() > 0.9 and not is_measure
        return bool(is_code and (shapes.nunique() <= 3 or texts.str.len().nunique() == 1))
    low, high = column.min(), column.max()
    if (some % 10 == 0).mean() > 0.3:  # rounded amounts
        return False
    are_in_runs = np.count_nonzero(np.diff(codes)) < len(sizes)
    is_serial = high - low + 1 == len(sizes) and (low <= 1 or len(sizes) > OLDEST)
    is_long = len(str(int(low))) == len(str(int(high))) > 5 and sizes.mean() > 1.5
    return bool(is_long or (is_serial and (are_in_runs or 1000 <= low <= high < 2 * low)))


def _share_errors(data: Predictions, codes: Array, sizes: Array) -> bool:
    """Whether the model errs alike on rows with one value, more than on neighbouring values."""
    view = main_view(tag_data(data, 0) if data.kind == "multilabel" else data)
    errors = (view.outcome - view.probability)[codes >= 0]
    errors = (errors - errors.mean()) / max(errors.std(), 1e-12)
    sums, squares = (np.bincount(codes[codes >= 0], each) for each in (errors, errors**2))
    products = (sums**2 - squares) / np.maximum(sizes - 1, 1)
    rows, means = sizes[sizes > 1].sum(), sums / sizes
    alike = products.sum() / rows - max(np.mean(means[1:] * means[:-1]), 0)
    return bool(alike > max(0.2, 4 * np.sqrt((products**2).sum()) / rows))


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
