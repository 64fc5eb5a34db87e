"""Recognise a set of rows among others, in any order.

Coarse scores tie by chance, so a match proves nothing. But rows from one source divide each
(score, label) pair between two files at random, and shared rows divide them far too evenly.
"""

import base64
import zlib

import numpy as np

from ..util import Array, fill_blocks
from .predictions import Predictions, labels_of, values_of

SAVED_HASHES = 128
COLUMNS = 4  # of a wide table, besides the true class's
CLEAR_SIGN = 3.3  # standard errors: under one false alarm in 2,000
MIXER = np.uint32(0x9E3779B1)


def fingerprint(data: Predictions, hashes: int = SAVED_HASHES) -> str:
    """The number of rows, and the lowest hashes of (score, label) with how often each occurs."""
    every = _hashes(data)
    sampled = np.unique(every[:: max(1, len(every) // (16 * hashes))])
    kept, counts = _tally(data, every, sampled[hashes] if len(sampled) > hashes else 2**32 - 1)
    packed = kept[:hashes].astype("<u4").tobytes() + counts[:hashes].astype("<f4").tobytes()
    return f"{data.rows}:{base64.b64encode(zlib.compress(packed, 1)).decode()}"


def shares_rows(fitted: object, data: Predictions) -> bool:
    """Whether `data` holds a good part of the rows that have the fingerprint `fitted`."""
    if data.labels is None or not isinstance(fitted, str):
        return False
    try:
        rows, packed = fitted.split(":")
        table = np.frombuffer(zlib.decompress(base64.b64decode(packed)), "<u4").reshape(2, -1)
        hashes, theirs, share = table[0], table[1].view("<f4"), int(rows) / (int(rows) + data.rows)
        found, ours = _tally(data, _hashes(data), hashes.max())
    except (ValueError, zlib.error):
        return fitted == _checksum(data)
    if share == 0.5 and np.array_equal(found, hashes) and np.allclose(ours, theirs):
        return True
    cell = np.unique(np.concatenate([hashes, found]), return_inverse=True)[1]
    first = np.bincount(cell, np.concatenate([theirs, 0 * ours]))
    both = np.bincount(cell, np.concatenate([theirs, ours]))
    # The products of two rows' centred memberships, summed within each cell: 0 on average.
    pairs = (first - both * share) ** 2 - first * (1 - share) ** 2 - (both - first) * share**2
    error = share * (1 - share) * np.sqrt(np.sum(2 * (both - 1) / both))
    return bool(np.sum(pairs / both) < -CLEAR_SIGN * error - 1e-9)


def _hashes(data: Predictions) -> Array:
    """Scores are rounded to float32, so that a copy in that type is recognised."""
    values, labels = values_of(data), labels_of(data)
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
    rows = np.flatnonzero(hashes <= highest)
    if data.counts is None:
        return np.unique(hashes[rows], return_counts=True)
    distinct, cell = np.unique(hashes[rows], return_inverse=True)
    return distinct, np.bincount(cell, data.counts[rows])


def _checksum(data: Predictions) -> str:
    """The fingerprint of the first calibrator files, which knows the same rows in their order."""
    values = values_of(data)
    step = max(1, values.size // 50_000)
    parts = (values, data.labels, data.counts)
    content = b"".join(part[::step].tobytes() for part in parts if part is not None)
    return f"{data.rows}-{zlib.crc32(content):08x}"
