"""The scale of scores, and the columns that belong together as one column per class."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from ...data import Scale, scales
from ...util import Array
from .. import words
from ..spelling import boundaries, same_classes
from ..table import is_unnamed
from .sample import ENOUGH_ROWS, Profile

NEARLY_ALL = 0.9  # the rest are then errors in the file, not a sign of another scale
Members = tuple[Profile, ...]

SUMMING_SCALES: tuple[Scale, ...] = ("probability", "percent", "log-probability")


def scale_of(values: Array, header: str) -> Scale | None:
    """None where the values fit no scale. The header decides only between those that fit."""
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


def stacked(group: Sequence[Profile]) -> Array:
    return np.column_stack([profile.values for profile in group])


def shares(values: Array, scale: Scale) -> Array:
    if scale == "log-probability":
        return np.exp(np.minimum(values, 1))
    return values / 100 if scale == "percent" else values


def in_range(values: Array, scale: Scale) -> float:
    """The share of the known values that are on a scale."""
    known = values[~np.isnan(values)]
    return float(scales.usable_rows(known, scale).mean()) if len(known) else 0.0


def sum_error(values: Array, scale: Scale) -> float:
    """How far rows typically sum from 1; infinite where they are not a distribution."""
    rows = values[~np.isnan(values).any(axis=1)]
    if not len(rows) or scales.usable_rows(rows, scale).mean() < 0.75:
        return np.inf
    gaps = np.abs(shares(rows, scale).clip(-1, 2).sum(axis=1) - 1)
    return float(np.quantile(gaps, 0.75, method="lower"))


def families(numeric: Sequence[Profile], vocabularies: Sequence[Sequence[str]]) -> list[Members]:
    """Columns whose headers start or end alike, or are the names of classes."""
    found: dict[object, list[Profile]] = defaultdict(list)
    for profile in numeric:
        name = profile.name
        for cut in () if is_unnamed(name) else boundaries(name)[1:-1]:
            found["start", name[:cut]].append(profile)
            found["end", name[cut:]].append(profile)
            if name[cut:].isdecimal():
                found["numbered", name[:cut]].append(profile)
        if name.isdecimal():
            found["numbered", ""].append(profile)
    for index, labels in enumerate(vocabularies):
        named = same_classes((profile.name for profile in numeric), labels, in_headers=True)
        found[index] = [profile for profile in numeric if profile.name in named]
    groups = [tuple(members) for members in found.values()]
    # prob1_outcome starts like prob1, so each family is also tried without its whole numbers.
    groups += [tuple(profile for profile in group if profile.fractions) for group in groups]
    return [group for group in dict.fromkeys(groups) if len(group) > 1]


def distributions(
    numeric: Sequence[Profile], related: Sequence[Members]
) -> list[tuple[Members, Scale]]:
    """The sets of columns that sum to 1, no column in two of them."""
    passing = []
    for scale in SUMMING_SCALES:
        fitting = [profile for profile in numeric if in_range(profile.values, scale) > 0.9]
        allowed = set(fitting)
        fractional = [profile for profile in fitting if profile.fractions]
        tried = [group for group in related if allowed.issuperset(group)]
        for group in dict.fromkeys([*tried, *_runs(fractional, scale), *_mix(fractional, scale)]):
            if (error := sum_error(stacked(group), scale)) < np.inf:
                passing.append((error, _in_file_order(group, numeric), scale))
    chosen: list[tuple[Members, Scale]] = []
    taken: set[Profile] = set()
    for error, group, scale in sorted(passing, key=lambda entry: entry[0]):
        if taken.isdisjoint(group):
            # A class that is never likely adds nothing to the sum, but belongs all the same.
            wider = [g for e, g, _ in passing if e <= 2 * error + 1e-3 and set(g) >= set(group)]
            whole = max((g for g in wider if taken.isdisjoint(g)), key=len)
            chosen.append((whole, scale))
            taken.update(whole)
    return chosen


def _in_file_order(group: Members, numeric: Sequence[Profile]) -> Members:
    members = set(group)
    return tuple(profile for profile in numeric if profile in members)


def _complete(profiles: Sequence[Profile], scale: Scale) -> Array:
    values = shares(stacked(profiles), scale)
    return np.nan_to_num(values[np.isnan(values).mean(axis=1) < 0.5]).clip(-1, 2)


def _runs(profiles: Sequence[Profile], scale: Scale) -> Iterator[Members]:
    """Neighbouring columns whose means add up to 1."""
    values = _complete(profiles, scale) if len(profiles) > 1 else np.empty((0, 0))
    if not len(values):
        return
    totals = np.concatenate([[0], values.mean(axis=0).cumsum()])
    runs = []
    for start in range(len(profiles) - 1):
        gaps = np.abs(totals[start + 2 :] - totals[start] - 1)
        end = start + 2 + int(np.flatnonzero(gaps <= gaps.min() + 1e-4)[-1])
        if gaps.min() < scales.sum_slack(end - start):
            runs.append((gaps.min(), start, end))
    for _, start, end in sorted(runs)[:12]:
        yield tuple(profiles[start:end])


def _mix(profiles: Sequence[Profile], scale: Scale) -> Iterator[Members]:
    """Scattered columns: those that take a weight of 1 when the constant 1 is regressed on all."""
    if 2 < len(profiles) <= 200 and len(values := _complete(profiles, scale)) > 2 * len(profiles):
        weights = np.linalg.lstsq(values, np.ones(len(values)))[0]
        group = tuple(p for p, weight in zip(profiles, weights, strict=True) if weight > 0.9)
        if len(group) > 1:
            yield group
