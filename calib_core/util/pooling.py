"""Sort scores and pool their ties: the kernel of isotonic fits, curves, AUC and equal-mass bins."""

from dataclasses import dataclass

import numpy as np

from .blocks import BLOCK_CELLS, Array, in_parallel


@dataclass(frozen=True, eq=False)
class Pooled:
    """The distinct scores, rising, with the number of rows and of positive rows at each."""

    scores: Array
    rows: Array
    positives: Array


def pool(scores: Array, outcome: Array, counts: Array | None) -> Pooled:
    if counts is None:
        scores, positives = _sort_packed(scores, outcome)
        rows = np.ones(len(scores), np.int64)
    else:
        order = np.argsort(scores)
        scores, rows, positives = scores[order], counts[order], (counts * outcome)[order]
    is_new = scores[1:] != scores[:-1]
    if is_new.all():
        return Pooled(scores, rows, positives)
    starts = np.flatnonzero(np.concatenate([[True], is_new]))
    return Pooled(scores[starts], np.add.reduceat(rows, starts), np.add.reduceat(positives, starts))


def _sort_packed(scores: Array, outcome: Array) -> tuple[Array, Array]:
    """One plain sort, several times faster than argsort, with the outcome in the key's last bit.

    Non-negative floats sort as their bits do, and shifting drops only the sign.
    """
    if scores.min(initial=0) < 0:
        negative = scores < 0
        sizes, below = _sort_packed(-scores[negative], outcome[negative])
        others, above = _sort_packed(scores[~negative], outcome[~negative])
        return np.concatenate([-sizes[::-1], others]), np.concatenate([below[::-1], above])
    one = np.uint64(1)
    keys = scores.view(np.uint64) << one
    keys |= outcome
    _sort_on_two_threads(keys)
    outcomes = (keys & one).view(np.int64)
    keys >>= one
    return keys.view(np.float64), outcomes


def _sort_on_two_threads(keys: Array) -> None:
    if len(keys) < 2 * BLOCK_CELLS:
        keys.sort()
        return
    half = len(keys) // 2
    keys.partition(half)
    in_parallel(np.ndarray.sort, [keys[:half], keys[half:]], fewest=2)
