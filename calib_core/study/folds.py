"""Assign rows to parts at random: seeded, stratified, and with each group kept whole."""

import numpy as np

from ..data import Predictions, main_view, require_labels
from ..util import Array, CalibrationError

MIN_GROUPS = 4
MAX_ROWS_TO_STRATIFY = 2_000_000  # more rows stratify themselves
SHUFFLED_ROWS = 500_000  # shuffling is slow, so a longer file repeats one random pattern


def assign_parts(data: Predictions, shares: Array, seed: int) -> Array:
    """How many of each row's copies go to each part: an array of (parts, rows)."""
    random, strata = np.random.default_rng(seed), _strata(data)
    parts = np.arange(len(shares))[:, None]
    if data.groups is not None:
        is_member = _assign_groups(data.groups, strata, shares, random) == parts
        return is_member if data.counts is None else is_member * data.counts
    if data.counts is None:
        return _assign_units(strata, shares, random) == parts
    if data.rows > max(MAX_ROWS_TO_STRATIFY, 2 * len(strata)):
        return random.multinomial(data.counts, shares).T
    source = np.repeat(np.arange(len(strata)), data.counts)
    part = _assign_units(strata[source], shares, random)
    return np.array([np.bincount(source[part == each], minlength=len(strata)) for each in parts])


def _assign_groups(
    groups: Array, strata: Array, shares: Array, random: np.random.Generator
) -> Array:
    """Each row's part. A group is in the stratum that is typical of its rows."""
    distinct, group = np.unique(groups, return_inverse=True)
    if len(distinct) < max(len(shares), MIN_GROUPS):
        raise CalibrationError(
            f"There are only {len(distinct)} groups: too few to split on.",
            "Set {} to the id of each patient or user, or leave it out.",
            "group",
        )
    typical = np.rint(np.bincount(group, strata) / np.bincount(group)).astype(np.int64)
    return _assign_units(typical, shares, random)[group]


def _strata(data: Predictions) -> Array:
    labels = require_labels(data)
    if data.kind == "multilabel":  # each row's rarest tag
        by_rarity = labels[:, np.argsort(labels.sum(axis=0))]
        return np.where(by_rarity.any(axis=1), by_rarity.argmax(axis=1), labels.shape[1])
    return main_view(data).outcome.view(np.int8) if data.kind == "top-label" else labels


def _assign_units(strata: Array, shares: Array, random: np.random.Generator) -> Array:
    """Shuffle within strata, then assign in turn, so that each stratum splits evenly."""
    if len(strata) > MAX_ROWS_TO_STRATIFY:
        repeats, rest = divmod(len(strata), SHUFFLED_ROWS)
        pattern = _shuffled_parts(SHUFFLED_ROWS, shares, random)
        return np.append(np.tile(pattern, repeats), _shuffled_parts(rest, shares, random))
    order = random.permutation(len(strata))
    order = order[np.argsort(strata[order], kind="stable")]
    turns = np.arange(len(strata) + 1)
    part = np.empty(len(strata), np.int8)
    if len(shares) == 2:
        part[order] = np.diff(np.floor(turns * shares[1] + 0.5))
    else:
        part[order] = turns[1:] % len(shares)
    return part


def _shuffled_parts(rows: int, shares: Array, random: np.random.Generator) -> Array:
    ends = np.rint(shares.cumsum() * rows).astype(np.int64)
    part = np.arange(len(shares), dtype=np.int8).repeat(np.diff(ends, prepend=0))
    random.shuffle(part)
    return part
