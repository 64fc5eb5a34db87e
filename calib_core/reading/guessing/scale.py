"""Tell the scale of scores from their values. The header decides only between scales that fit."""

import numpy as np

from ...data import Scale, scales
from ...util import Array
from .. import words
from ..profiles import ENOUGH_ROWS

NEARLY_ALL = 0.9  # the rest are then errors in the file, not a sign of another scale
LARGEST_USUAL_LOGIT = 40
SUMMING_SCALES: tuple[Scale, ...] = ("probability", "percent", "log-probability")


def scale_of(values: Array, header: str) -> Scale | None:
    """The scale of one score per row, or of a (rows, classes) matrix. None leaves it open."""
    if values.ndim == 2:
        return _scale_of_vectors(values, words.score_word(header))
    numbers = values[~np.isnan(values) & (values != code_in(values))]
    return _scale_of_numbers(numbers, header) if len(numbers) else None


def _scale_of_numbers(numbers: Array, header: str) -> Scale | None:
    """Whatever fits no other scale is a plain score."""
    word = words.score_word(header)
    share_in_unit = share_on_scale(numbers, "probability")
    if word == "log-probability" and share_on_scale(numbers, word) > NEARLY_ALL:
        return "log-probability"
    if word == "logit":
        if share_in_unit < 1 or len(numbers) < ENOUGH_ROWS:
            return "logit"
        return "probability" if words.says_probability(header) else None  # "logit_confidence"

    share_in_hundred = share_on_scale(numbers, "percent")
    may_be_percent = share_in_unit < 1 and numbers.min() >= 0 and share_in_hundred > NEARLY_ALL
    if may_be_percent and words.says_percent(header):
        return "percent"
    if words.says_measure(header):
        return "score"
    if _are_probabilities(numbers, is_named_so=word == "probability"):
        return "probability"
    # With no name to go by, 0 to 100 may as well be points; and 1 to 10 nearly always is.
    is_named_so = word == "probability" or (
        word and words.is_plain(header) and share_in_hundred == 1
    )
    if may_be_percent and is_named_so and numbers.max() > 20:
        return "percent"
    if word != "probability" and _are_logits(numbers):
        return "logit"
    return "score"


def _are_probabilities(numbers: Array, is_named_so: bool) -> bool:
    """A few may lie outside 0 to 1 by error, and more if all stay near that range."""
    share_in_unit = share_on_scale(numbers, "probability")
    is_far = np.abs(numbers - 0.5) >= 1
    if is_named_so or (not is_far.any() and len(numbers) >= ENOUGH_ROWS):
        return share_in_unit > 0.6
    has_long_tail = len(np.unique(numbers[is_far])) > max(3, len(numbers) / 100)
    return share_in_unit >= NEARLY_ALL and not has_long_tail


def _are_logits(numbers: Array) -> bool:
    """Logits have both signs and fractions, go beyond ±1 unlike a cosine, and are not huge."""
    if not numbers.min() < 0 < numbers.max():
        return False
    sizes = np.abs(numbers[np.isfinite(numbers)])
    if len(sizes) < ENOUGH_ROWS:
        return True
    has_fractions = (sizes % 1 != 0).any()
    return bool(has_fractions and sizes.max() > 1 and np.median(sizes) < LARGEST_USUAL_LOGIT)


def _scale_of_vectors(values: Array, word: words.ScoreWord | None) -> Scale | None:
    # A row such as -1, -1, -1 is a code for "no score".
    is_code = (values == values[:, :1]).all(axis=1) & (np.abs(values[:, 0] - 0.5) > 0.5)
    if not is_code.all():
        values = values[~is_code]
    for scale in SUMMING_SCALES:
        if distance_from_one(values, scale) is not None:
            return "logit" if word == "logit" and scale == "log-probability" else scale
    if share_on_scale(values, "probability") > NEARLY_ALL:
        return None if word == "logit" else "probability"
    has_negatives = (values < 0).any() and word != "probability"
    return "logit" if has_negatives or word == "logit" else None


def scale_of_tokens(numbers: Array) -> Scale | None:
    """Tokens come with probabilities or with their logarithms."""
    if share_on_scale(numbers, "log-probability") > NEARLY_ALL:
        return "log-probability"
    return "probability" if share_on_scale(numbers, "probability") > NEARLY_ALL else None


def code_in(values: Array) -> float:
    """A value that stands apart as a code for "missing" would, such as -1 or 999; else NaN."""
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    if len(distinct) <= 5:
        return np.nan
    lowest = distinct[0], counts[0], distinct[1:]
    highest = distinct[-1], counts[-1], distinct[:-1]
    for value, count, others in (lowest, highest):
        is_only_negative = value < 0 <= others.min()
        is_far_out = abs(value) > max(5 * np.abs(others).max(), 8)
        if (is_only_negative or is_far_out) and (count > 1 or value.is_integer()):
            return float(value)
    return np.nan


def as_shares(values: Array, scale: Scale) -> Array:
    """Percentages and log-probabilities as probabilities."""
    if scale == "log-probability":
        return np.exp(np.minimum(values, 1))
    return values / 100 if scale == "percent" else values


def share_on_scale(values: Array, scale: Scale) -> float:
    """The share of the values, NaN aside, that lie within a scale's range."""
    numbers = values[~np.isnan(values)]
    return float(scales.usable_rows(numbers, scale).mean()) if len(numbers) else 0.0


def distance_from_one(values: Array, scale: Scale) -> float | None:
    """How far the rows of a matrix typically sum from 1. None if they are no distributions."""
    rows = values[~np.isnan(values).any(axis=1)]
    if not len(rows) or scales.usable_rows(rows, scale).mean() < 0.75:
        return None
    distances = np.abs(as_shares(rows, scale).clip(-1, 2).sum(axis=1) - 1)
    return float(np.quantile(distances, 0.75, method="lower"))
