"""Scores that put rows in order but state no probability: ratings, distances and words."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..util import Array, CalibrationError, listed
from . import scales
from .inputs import level_positions
from .labels import class_name

RANKED_VALUES = 20_000

# Each scale runs from low to high. A file may use any of its words, and need not use all.
WORD_SCALES = (
    "none, minimal, very low, low, medium low, medium, moderate, med, mid, medium high, high, "
    "very high, extreme, critical, certain",
    "impossible, highly unlikely, very unlikely, unlikely, somewhat unlikely, uncertain, unsure, "
    "possible, somewhat likely, likely, probable, very likely, highly likely, almost certain, "
    "certain",
    "not confident, slightly confident, somewhat confident, moderately confident, "
    "fairly confident, confident, very confident, highly confident, extremely confident",
    "very poor, very bad, poor, bad, fair, average, ok, good, very good, great, excellent",
    "strongly disagree, disagree, somewhat disagree, neutral, somewhat agree, agree, "
    "strongly agree",
    "definitely no, definitely not, no, probably no, probably not, maybe, unsure, probably, "
    "probably yes, yes, definitely, definitely yes",
    "never, rarely, sometimes, often, usually, always",
    "very weak, weak, medium, moderate, strong, very strong",
    "none, mild, moderate, severe, critical",
    "低, 中, 高",
)


def order_of_words(words: Iterable[str]) -> tuple[str, ...] | None:
    """The words from low to high, if a built-in scale has them all. Letter case is ignored."""
    spellings = {word.strip().lower(): word.strip() for word in words}
    for scale in WORD_SCALES:
        place = {word: index for index, word in enumerate(scale.split(", "))}
        places = {word: place.get(re.sub(r"[\s_-]+", " ", word), -1) for word in spellings}
        if places and min(places.values()) >= 0:
            return tuple(spellings[word] for word in sorted(places, key=places.__getitem__))
    return None


def checked_levels(levels: Any) -> tuple[str, ...]:
    names = tuple(class_name(level).strip() for level in np.atleast_1d(np.array(levels, object)))
    if len({name.lower() for name in names}) < max(len(names), 2):
        raise CalibrationError(
            f"The levels {listed(names)} are not two or more different words.",
            "List them from lowest to highest with {}.",
            "levels",
        )
    return names


def score_values(scores: Any, levels: Sequence[str] | None = None) -> tuple[Array, tuple[str, ...]]:
    """Numbers as they are, or words as their positions; and the words' order, if there are any."""
    cells = scores.detach() if hasattr(scores, "detach") else scores
    cells = np.asarray(cells)
    if cells.ndim != 1 and cells.shape[1:] != (1,):
        raise CalibrationError(f"The scores have shape {cells.shape}. Give one score per row.")
    cells = cells.ravel()
    if levels is None and cells.dtype.kind not in "OUS":
        return scales.as_numbers(cells, "scores"), ()

    codes, distinct = pd.factorize(cells)
    words = [class_name(word) for word in distinct]
    if levels is None:
        numbers = pd.to_numeric(pd.Series(words, dtype=object), errors="coerce").to_numpy(float)
        if not np.isnan(numbers).any():
            return np.append(numbers, np.nan)[codes], ()
        levels = _known_order(words, is_number=~np.isnan(numbers))
    levels = checked_levels(levels)
    positions = level_positions(words, levels)
    if unknown := [word for word, place in zip(words, positions, strict=True) if np.isnan(place)]:
        raise CalibrationError(
            f"The scores hold {listed(unknown)}, but the levels are {listed(levels)}.",
            "List every word, from lowest to highest, with {}.",
            "levels",
        )
    return np.append(positions, np.nan)[codes], levels


def _known_order(words: list[str], is_number: Array) -> tuple[str, ...]:
    if is_number.any():
        cause = f"The scores mix numbers with the words {listed(np.array(words)[~is_number])}."
        fix = "Replace the words, or list all values from lowest to highest with {}."
        raise CalibrationError(cause, fix, "levels")
    if (order := order_of_words(words)) is None:
        cause = f"The scores are words of no known order: {listed(words)}."
        raise CalibrationError(cause, "List them from lowest to highest with {}.", "levels")
    require_varying(np.arange(len(order)))
    return order


def require_varying(values: Array) -> None:
    if values.min() == values.max():
        raise CalibrationError(
            "Every row has the same score, so the scores put no rows in order. Give a score that "
            "varies."
        )


def mid_ranks(values: Array) -> Array:
    """Each value's rank as a share between 0 and 1, ties in the middle; on many, among a sample."""
    sample = np.sort(values[:: len(values) // RANKED_VALUES + 1])
    below, up_to = sample.searchsorted(values), sample.searchsorted(values, "right")
    return (below + up_to + 1) / (2 * len(sample) + 2)


def direction_of(values: Array, outcome: Array, row_weights: Array | None = None) -> int:
    """+1 if higher scores go with the outcome, or nothing does; -1 if lower ones do."""
    ranks = mid_ranks(values)
    centred = ranks - np.average(ranks, weights=row_weights)
    return -1 if np.average(centred * outcome, weights=row_weights) < -1e-12 else 1
