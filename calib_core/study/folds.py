"""Seeded, stratified splits of rows into parts."""

import re

import numpy as np
import pandas as pd

from ..data import Predictions, cached, column_of, labels_of, main_view
from ..util import Array, CalibrationError

MOST_ROWS_TO_EXPAND = 2_000_000
_ID_NAME = re.compile(r"(?i:(^|[^a-z])(id|uuid|patient|user|subject|customer)$)|[a-z]I[dD]$|编号")


def deal(data: Predictions, shares: Array, seed: int, group: str | None) -> Array:
    """How many of each row's copies go to each part: an array of (parts, rows)."""
    random = np.random.default_rng(seed)
    strata = main_view(data).outcome.view(np.int8) if data.kind == "top-label" else labels_of(data)
    parts = np.arange(len(shares))[:, None]
    if group is not None:
        ids = id_codes(data, group)
        if ids.max() + 1 < max(len(shares), 4):
            raise CalibrationError(
                f'The id column "{group}" has only {ids.max() + 1} different values: too few to '
                "split on. Choose another column, or none."
            )
        typical = np.rint(np.bincount(ids, strata) / np.bincount(ids)).astype(np.int64)
        member = _deal_units(typical, shares, random)[ids] == parts
        return member if data.counts is None else member * data.counts
    if data.counts is None:
        return _deal_units(strata, shares, random) == parts
    if data.rows > max(MOST_ROWS_TO_EXPAND, 2 * len(strata)):
        return random.multinomial(data.counts, shares).T  # this many rows stratify themselves
    source = np.repeat(np.arange(len(strata)), data.counts)
    dealt = _deal_units(strata[source], shares, random)
    return np.array([np.bincount(source[dealt == part], minlength=len(strata)) for part in parts])


def _deal_units(strata: Array, shares: Array, random: np.random.Generator) -> Array:
    """Shuffle within strata, then deal out in turn, so that each stratum splits evenly."""
    order = random.permutation(len(strata))
    order = order[np.argsort(strata[order], kind="stable")]
    turns = np.arange(len(strata) + 1)
    part = np.empty(len(strata), np.int8)
    if len(shares) == 2:
        part[order] = np.diff(np.floor(turns * shares[1] + 0.5))
    else:
        part[order] = turns[1:] % len(shares)
    return part


def id_codes(data: Predictions, column: str) -> Array:
    """Number the ids. A row without one counts as an id of its own."""
    codes = pd.factorize(column_of(data, column))[0]
    missing = codes < 0
    codes[missing] = codes.max() + 1 + np.arange(np.count_nonzero(missing))
    return codes


def ids_repeat(data: Predictions, column: str) -> bool:
    return bool(id_codes(data, column).max() + 1 < data.rows)


@cached
def likely_id_column(data: Predictions) -> str | None:
    """A column that is named like an id, and has many values, some of them repeated."""
    for name in () if data.columns is None else data.columns:
        if _ID_NAME.search(str(name)):
            distinct = id_codes(data, name).max() + 1
            if max(20, data.sample.size / 200) <= distinct < data.sample.size:
                return name
    return None
