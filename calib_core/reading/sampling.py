"""Signs that rows were not sampled alike and independently: unused weights, and repeating ids."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ..data import Predictions, main_view, tag_data
from ..util import Array, Note, Setting
from . import words
from .hints import Hints

SAMPLE_ROWS = 50_000
FEWEST_IDS = 15
MOST_ROWS_PER_ID = 50  # on average; larger groups are categories, such as countries
OLDEST = 120  # whole numbers with more values than this are no ages
_DATE_OR_RANGE = re.compile(
    r"(19|20)\d\d([-/. ]?(\d\d|[QW]\d)|[-/.]\d\b|$)|\d\d?[-/.:]\d\d?"
    r"|\d\d?[- ]?[A-Za-z]{3,9}[- ,]*\d\d"
    r"|[A-Za-z]{3,9}\.? \d\d?,? \d{4}|[A-Z][a-z]{2}[- ](19|20)\d\d$|[$€£¥(\[<>]|1\d{9}(000)?$"
)


def with_doubts(data: Predictions, hints: Hints, fitted_weight: str | None) -> Predictions:
    """Doubts block a guarantee until the user has used or declined the column."""
    doubts = []
    if data.labels is not None and hints.weight is None and data.weights is None:
        doubts += list(_about_weights(data, fitted_weight))[:1]
    if data.labels is not None and hints.group is None and data.groups is None:
        for name, codes in repeating_columns(data):
            if _is_id(data, name, codes):
                cause = (
                    f'"{name}" looks like an id that repeats ({codes.max() + 1:,} values in '
                    f"{data.sample.size:,} rows), so the rows may not be independent."
                )
                fix = "To keep each id's rows together, set {}; if they are independent, {}."
                doubts.append(Note(cause, fix, Setting("group", name), Setting("group", "")))
                break
    return replace(data, sample=replace(data.sample, doubts=tuple(doubts))) if doubts else data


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


def repeating_columns(data: Predictions) -> Iterator[tuple[str, Array]]:
    """The columns with many values that repeat, each with its values' numbers; -1 where empty."""
    size = data.sample.size
    rows = np.sort(np.random.default_rng(0).choice(size, min(size, SAMPLE_ROWS), replace=False))
    for name, values in () if data.columns is None else data.columns.items():
        part = values.iloc[rows].dropna()
        if part.dtype.kind == "f" and (part % 1 > 0).any():
            continue
        fewest = 5 if words.says_id(name) else max(FEWEST_IDS, len(part) / MOST_ROWS_PER_ID)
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
    if is_date or words.says_time(name) or sizes.mean() > MOST_ROWS_PER_ID:
        return False
    are_even = sizes.mean() > 1.8 and sizes.var() < (sizes.mean() - 1) / 4
    if are_even or _share_errors(data, codes, sizes):
        return True
    if column.dtype.kind not in "iuf":
        shapes = texts.str.replace("[0-9a-f]*[0-9][0-9a-f]*", "9", regex=True)
        is_code = (
            shapes.str.contains("9").mean() > 0.9 and not texts.str.match(r"\d+ |.*\.\d").all()
        )
        return bool(is_code and (shapes.nunique() <= 3 or texts.str.len().nunique() == 1))
    low, high = column.min(), column.max()
    if (some % 10 == 0).mean() > 0.3:  # rounded amounts
        return False
    are_in_runs = np.count_nonzero(np.diff(codes)) < len(sizes)
    is_serial = high - low + 1 == len(sizes) and (low <= 1 or len(sizes) > OLDEST)
    is_long = len(str(int(low))) == len(str(int(high))) > 5 and sizes.mean() > 1.5
    return bool(
        (are_in_runs and is_serial) or is_long or (low >= 1000 and high < 2 * low and is_serial)
    )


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
