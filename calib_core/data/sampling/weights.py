"""Find the column that holds sampling weights, or ask about one that may."""

import re

import numpy as np
import pandas as pd

from ...util import Array, CalibrationError, Setting, listed
from ..columns import determines, name_words
from ..predictions import Predictions
from ..views import main_view

PROBED_ROWS = 50_000
MIN_ROWS = 20
MAX_STRATA = 10
MAX_RATES = 5  # more rising values within 0 to 1 are a calibrated score

_CAN_ONLY_BE_WEIGHTS = re.compile(
    "(sample|sampling|survey|design|importance|ipw?|inverseprob(ability)?|p)(weights?|wts?|wgt)"
    "|ipw|样本权重"
)
_WEIGHT_WORD = re.compile(r"\w*(weights?|wt|wgt)|iptw|gewicht|poids|peso|权重")
_OF_A_THING = {
    *("kg", "kgs", "g", "grams", "lb", "lbs", "pounds", "oz", "tons", "body", "birth", "net"),
    *("gross", "molecular", "mol", "loss", "gain", "decay", "edge", "item", "product", "package"),
    *("overweight", "underweight", "birthweight", "bodyweight"),
}
_SAMPLING_WORDS = {"sample", "sampling", "subsample", "inclusion", "selection", "keep"}
_RATE_WORDS = {"rate", "fraction", "frac", "ratio", "prob", "probability"}


def weight_column(data: Predictions, more_rows_follow: bool = False) -> str | None:
    """The column that can only be sampling weights. Raises a question about one that may be."""
    assert data.columns is not None
    numeric = {
        name: column
        for name, column in data.columns.items()
        if column.dtype.kind in "iuf" and (more_rows_follow or column.min() < column.max())
    }
    certain = [name for name in numeric if _can_only_be_weights(name)]
    if certain:
        if not _are_proportional([numeric[name] for name in certain]):
            raise _question(certain, numeric)
        return certain[0]
    if data.labels is None:
        return None
    possible = [
        name
        for name, column in numeric.items()
        if column.min() >= 0 and (_may_be_by_name(name, column) or _is_set_by_strata(column, data))
    ]
    if possible:
        raise _question(possible, numeric)
    return None


def _question(names: list[str], columns: dict[str, pd.Series]) -> CalibrationError:
    answers, offers = [], []
    for name in names[:3]:
        may_be_rates = columns[name].min() > 0 and columns[name].max() <= 1
        if may_be_rates:
            answers.append(Setting("weight", f"1/{name}"))
            offers.append("{} for the chance of being sampled")
        if not (may_be_rates and _says_sampling_rate(name)):
            answers.append(Setting("weight", name))
            offers.append("{} for weights")
    return CalibrationError(
        f"{listed(names, 3)} may say how the rows were sampled, which would change every figure.",
        f"Set {', '.join(offers)}, or {{}} if the rows are a plain sample.",
        *answers,
        Setting("weight", ""),
    )


def _can_only_be_weights(name: str) -> bool:
    return bool(_CAN_ONLY_BE_WEIGHTS.fullmatch("".join(name_words(name))))


def _are_proportional(columns: list[pd.Series]) -> bool:
    first, *others = (column.to_numpy(np.float64) / column.mean() for column in columns)
    return all(np.allclose(first, other, rtol=0.01) for other in others)


def _says_sampling_rate(name: str) -> bool:
    words = set(name_words(name))
    return bool(words & _SAMPLING_WORDS and words & _RATE_WORDS)


def _may_be_by_name(name: str, column: pd.Series) -> bool:
    if _says_sampling_rate(name):
        return bool(column.max() <= 1)
    words = name_words(name)
    says_weight = words == ["w"] or any(_WEIGHT_WORD.fullmatch(word) for word in words)
    return says_weight and _OF_A_THING.isdisjoint(words)


def _is_set_by_strata(column: pd.Series, data: Predictions) -> bool:
    """Whether a few positive values follow the label or the score range, and are no mere codes."""
    stride = len(column) // PROBED_ROWS + 1
    values = column.iloc[::stride].to_numpy(np.float64, na_value=np.nan)
    if len(values) < MIN_ROWS or data.kind == "multilabel" or not (values > 0).all():
        return False
    levels, level = np.unique(values, return_inverse=True)
    if not 2 <= len(levels) <= MAX_STRATA or _are_codes(levels):
        return False
    assert data.labels is not None
    if determines(data.labels[::stride], level):
        return True
    if levels.max() <= 1 and len(levels) > MAX_RATES:
        return False
    scores = main_view(data).score[::stride]
    is_coarse_score = determines(level, np.unique(scores, return_inverse=True)[1])
    changes = np.count_nonzero(np.diff(level[np.argsort(scores)]))
    are_filled = np.bincount(level).min() >= MIN_ROWS / 2
    return bool(changes == len(levels) - 1 and are_filled and not is_coarse_score)


def _are_codes(levels: Array) -> bool:
    """Whether the values are too close to matter as weights, or count in even steps."""
    steps = np.diff(levels)
    are_evenly_spaced = len(levels) > 2 and np.allclose(steps, steps[0])
    return bool(levels[-1] <= 2 * levels[0] or are_evenly_spaced)
