"""Tell the scale of scores from their values. The header decides only between those that fit."""

import numpy as np

from ...data import Scale
from ...util import Array
from .. import words
from .sample import ENOUGH_ROWS
from .sets import SUMMING_SCALES, in_range, sum_error

NEARLY_ALL = 0.9  # the rest are then errors in the file, not a sign of another scale


def scale_of(values: Array, header: str) -> Scale | None:
    """None where the values fit no scale, or fit two."""
    word = words.score_word(header)
    if values.ndim == 2:
        is_code = (values == values[:, :1]).all(axis=1) & (np.abs(values[:, 0] - 0.5) > 0.5)
        return _of_vectors(values if is_code.all() else values[~is_code], word)
    known = values[~np.isnan(values) & (values != code_in(values))]
    if not len(known):
        return None
    low, high, inside = known.min(), known.max(), in_range(known, "probability")
    if word == "log-probability" and in_range(known, word) > NEARLY_ALL:
        return word
    if word == "logit":
        return None if inside == 1 and len(known) >= ENOUGH_ROWS else word
    may_be_percent = inside < 1 and low >= 0 and in_range(known, "percent") > NEARLY_ALL
    if may_be_percent and words.says_percent(header):
        return "percent"
    overshoots = word == "probability" or (low > -0.5 and high < 1.5 and len(known) >= ENOUGH_ROWS)
    if inside >= NEARLY_ALL or (overshoots and inside > 0.6):
        return "probability"
    if may_be_percent:
        return "percent" if high > 20 else None
    return "logit" if low < 0 < high and word != "probability" else None


def _of_vectors(values: Array, word: words.ScoreWord | None) -> Scale | None:
    for scale in SUMMING_SCALES:
        if sum_error(values, scale) < np.inf:
            return "logit" if word == "logit" and scale == "log-probability" else scale
    if in_range(values, "probability") > NEARLY_ALL:
        return None if word == "logit" else "probability"
    has_signs = (values < 0).any() and word != "probability"
    return "logit" if has_signs or word == "logit" else None


def code_in(values: Array) -> float:
    """A value that stands apart as a code for "missing" would, such as -1 or 999; else NaN."""
    found, sizes = np.unique(values[np.isfinite(values)], return_counts=True)
    for end, rest in ((0, found[1:]), (-1, found[:-1])) if len(found) > 5 else ():
        value = float(found[end])
        is_apart = value < 0 <= rest.min() or abs(value) > max(5 * np.abs(rest).max(), 8)
        if is_apart and (sizes[end] > 1 or value.is_integer()):
            return value
    return np.nan
