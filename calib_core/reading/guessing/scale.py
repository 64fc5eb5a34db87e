"""Tell the scale of scores from their values and their header."""

import numpy as np

from ...data import Scale
from ...util import Array
from .. import words
from .groups import SUMMING_SCALES, in_range, sum_error

NEARLY_ALL = 0.9  # the rest are then errors in the file, not a sign of another scale


def scale_of(values: Array, header: str) -> Scale | None:
    """None where the values fit no scale, or fit two."""
    return _of_vectors(values, header) if values.ndim == 2 else _of_column(values, header)


def _of_vectors(values: Array, header: str) -> Scale | None:
    word = words.score_word(header)
    for scale in SUMMING_SCALES:
        if sum_error(values, scale) < np.inf:
            return "logit" if word == "logit" and scale == "log-probability" else scale
    if word == "logit":
        return "logit"
    if in_range(values, "probability") > NEARLY_ALL:
        return "probability"  # refused later, with the sum of a row
    has_signs = (values < 0).any() or word == "log-probability"
    return "logit" if has_signs and word != "probability" else None


def _of_column(values: Array, header: str) -> Scale | None:
    word, known = words.score_word(header), values[~np.isnan(values)]
    if not len(known):
        return None
    if word == "logit":
        return "logit"
    if word == "log-probability":
        return word
    fitting = in_range(known, "probability")
    if fitting == 1:
        return "probability"
    if known.min() >= 0 and in_range(known, "percent") > NEARLY_ALL and words.says_percent(header):
        return "percent"
    if fitting >= NEARLY_ALL or (word == "probability" and fitting > 0.6):
        return "probability"
    if known.min() >= 0 and in_range(known, "percent") > NEARLY_ALL:
        return "percent" if known.max() > 20 else None
    return "logit" if known.min() < 0 < known.max() and word != "probability" else None
