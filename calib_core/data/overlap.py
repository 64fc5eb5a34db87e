"""Recognise a set of rows among others, in any order.

Coarse scores tie by chance, so a match proves nothing. But rows from one source divide each
(score, label) pair between two files at random, and shared rows divide them far too evenly.
"""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..util import Array, fill_blocks, row_blocks
from .predictions import Predictions, cached, require_labels, values_of

SAMPLED_HASHES = 128
COLUMNS = 4  # of a wide table, besides the true class's
CLEAR_SIGN = 3.3  # standard errors: under one false alarm in 2,000
MIXER = np.uint32(0x9E3779B1)


@dataclass(frozen=True, eq=False)
class RowSample:
    """The lowest hashes of some rows' (score, label), and how often each occurs.

    A hash gives its row away, so a sample stays in memory and is never saved.
    """

    rows: int
    hashes: Array
    counts: Array


@cached
def rows_digest(data: Predictions) -> str:
    """32 bits that recognise the same set of rows in any order, and say nothing of any one row."""
    hashes, total = _hashes(data), 0
    for rows in row_blocks(len(hashes)):
        # Squared, so that swapping two rows' labels changes the sum.
        squares = np.square(hashes[rows], dtype=np.uint64)
        if data.counts is not None:
            squares *= data.counts[rows].astype(np.uint64)
        total += int(squares.sum())
    return hashlib.sha256(f"{data.rows}:{total % 2**64}".encode()).hexdigest()[:8]


def sample_rows(data: Predictions, size: int = SAMPLED_HASHES) -> RowSample:
    every_hash = _hashes(data)
    # A thinned pass finds a bound under which there are enough hashes, which saves a full sort.
    stride = max(1, len(every_hash) // (16 * size))
    thinned = np.unique(every_hash[::stride])
    highest = thinned[size] if len(thinned) > size else 2**32 - 1
    hashes, counts = _tally(data, every_hash, highest)
    return RowSample(data.rows, hashes[:size], counts[:size])


def shares_rows(sample: RowSample, data: Predictions) -> bool:
    """Whether `data` holds a good part of the rows that `sample` was taken from.

    Take every pair of rows with one hash. If the two sets are independent, whether one row is in
    the first set says nothing about the other. Shared rows make that correlation negative.
    """
    if data.labels is None:
        return False
    hashes, counts = _tally(data, _hashes(data), sample.hashes.max())
    is_same_size = sample.rows == data.rows and np.array_equal(hashes, sample.hashes)
    if is_same_size and np.allclose(counts, sample.counts):
        return True

    _, cell = np.unique(np.concatenate([sample.hashes, hashes]), return_inverse=True)
    in_both = np.bincount(cell, np.concatenate([sample.counts, counts]))
    in_first = np.bincount(cell[: len(sample.hashes)], sample.counts, len(in_both))
    in_second = in_both - in_first
    share = sample.rows / (sample.rows + data.rows)
    own_squares = in_first * (1 - share) ** 2 + in_second * share**2
    pair_products = (in_first - in_both * share) ** 2 - own_squares
    error = share * (1 - share) * np.sqrt(np.sum(2 * (in_both - 1) / in_both))
    return bool(np.sum(pair_products / in_both) < -CLEAR_SIGN * error - 1e-9)


def rows_with_same_scores(data: Predictions, other: Predictions, precision: type) -> Array:
    """For each row of `other`, how many observed rows of `data` have its scores, in this type.

    Labels are not compared, so that choosing rows by the result favours no outcome.
    """

    def keys(rows: Predictions) -> Array:
        values = values_of(rows).reshape(rows.design.size, -1)
        columns = np.column_stack([values[:, :COLUMNS], values.max(axis=1)])
        table = pd.DataFrame(columns.astype(precision))
        return pd.util.hash_pandas_object(table, index=False).to_numpy()

    counts = pd.Series(1 if data.counts is None else data.counts, index=keys(data))
    return counts.groupby(level=0).sum().reindex(keys(other), fill_value=0).to_numpy()


@cached
def _hashes(data: Predictions) -> Array:
    """Scores are rounded to float32, so that a copy in that type is recognised."""
    values, labels = values_of(data), require_labels(data)
    columns = [values] if values.ndim == 1 else list(values[:, :COLUMNS].T)
    if data.kind == "multiclass":
        columns.append(values[np.arange(len(values)), labels])

    def block(rows: slice) -> Array:
        hashes = (labels[rows] if labels.ndim == 1 else labels[rows].sum(axis=1)).astype(np.uint32)
        for column in columns:
            hashes *= MIXER
            hashes ^= column[rows].astype(np.float32).view(np.uint32)
        return hashes * MIXER

    return fill_blocks(np.empty(len(labels), np.uint32), block)


def _tally(data: Predictions, hashes: Array, highest: int) -> tuple[Array, Array]:
    """The distinct hashes up to `highest`, and the number of observed rows with each."""
    rows = np.flatnonzero(hashes <= highest)
    if data.counts is None:
        return np.unique(hashes[rows], return_counts=True)
    distinct, cell = np.unique(hashes[rows], return_inverse=True)
    return distinct, np.bincount(cell, data.counts[rows])
