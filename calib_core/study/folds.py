"""Assign rows to parts at random: seeded, stratified, and with each group kept whole."""

import numpy as np

from ..data import Predictions, main_view, require_labels
from ..util import Array, CalibrationError

MIN_GROUPS = 4
MAX_ROWS_TO_EXPAND = 2_000_000


def assign_parts(data: Predictions, shares: Array, seed: int) -> Array:
    """How many of each row's copies go to each part: an array of (parts, rows)."""
    random, strata = np.random.default_rng(seed), _strata(data)
    parts = np.arange(len(shares))[:, None]
    if data.groups is not None:
        ids = np.unique(data.groups, return_inverse=True)[1]
        if ids.max() + 1 < max(len(shares), MIN_GROUPS):
            raise CalibrationError(
                f"There are only {ids.max() + 1} groups: too few to split on.",
                "Set {} to the id of each patient or user, or leave it out.",
                "group",
            )
        typical = np.rint(np.bincount(ids, strata) / np.bincount(ids)).astype(np.int64)
        member = _assign_units(typical, shares, random)[ids] == parts
        return member if data.counts is None else member * data.counts
    if data.counts is None:
        return _assign_units(strata, shares, random) == parts
    if data.rows > max(MAX_ROWS_TO_EXPAND, 2 * len(strata)):
        return random.multinomial(data.counts, shares).T  # this many rows stratify themselves
    source = np.repeat(np.arange(len(strata)), data.counts)
    part = _assign_units(strata[source], shares, random)
    return np.array([np.bincount(source[part == each], minlength=len(strata)) for each in parts])


def _strata(data: Predictions) -> Array:
    labels = require_labels(data)
    if data.kind == "multilabel":  # each row's rarest tag
        by_rarity = labels[:, np.argsort(labels.sum(axis=0))]
        return np.where(by_rarity.any(axis=1), by_rarity.argmax(axis=1), labels.shape[1])
    return main_view(data).outcome.view(np.int8) if data.kind == "top-label" else labels


def _assign_units(strata: Array, shares: Array, random: np.random.Generator) -> Array:
    """Shuffle within strata, then assign in turn, so that each stratum splits evenly."""
    order = random.permutation(len(strata))
    order = order[np.argsort(strata[order], kind="stable")]
    turns = np.arange(len(strata) + 1)
    part = np.empty(len(strata), np.int8)
    if len(shares) == 2:
        part[order] = np.diff(np.floor(turns * shares[1] + 0.5))
    else:
        part[order] = turns[1:] % len(shares)
    return part
