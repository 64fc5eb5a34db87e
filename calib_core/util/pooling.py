"""Sort scores and pool their ties: the kernel of isotonic fits, curves, AUC and equal-mass bins."""

from dataclasses import dataclass

import numpy as np

from .blocks import BLOCK_CELLS, Array, in_parallel

PIVOT_SAMPLE = 4096


@dataclass(frozen=True, eq=False)
class Pooled:
    """The distinct scores, rising, with the number of rows and of positive rows at each."""

    scores: Array
    rows: Array
    positives: Array

    @property
    def auc(self) -> float:
        """The chance that a positive row outscores a negative one. A tie counts half."""
        negatives = self.rows - self.positives
        share_beaten = (negatives.cumsum() - negatives / 2) / negatives.sum()
        return min(float(np.average(share_beaten, weights=self.positives)), 1.0)


def pool(scores: Array, outcome: Array, counts: Array | None) -> Pooled:
    if counts is None:
        scores, positives = _sort_packed(scores, outcome)
        rows = np.broadcast_to(np.int64(1), len(scores))  # read-only, and takes no memory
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
    keys, outcomes = np.empty(len(scores), np.uint64), np.empty(len(scores), np.int64)
    packed = outcomes.view(np.uint64)  # borrowed until the keys are sorted
    np.left_shift(scores.view(np.uint64), 1, out=packed)
    packed |= outcome

    def sort_side(side: tuple[Array, slice]) -> None:
        chosen, place = side
        packed.take(np.flatnonzero(chosen), out=keys[place], mode="clip")  # "raise" would copy
        keys[place].sort()

    in_parallel(sort_side, _sides(packed), fewest=2)
    np.bitwise_and(keys, 1, out=packed)
    keys >>= 1
    return keys.view(np.float64), outcomes


def _sides(keys: Array) -> list[tuple[Array, slice]]:
    """Split many keys near their median, one side per thread: which keys, and where they go."""
    if len(keys) < 2 * BLOCK_CELLS:
        return [(np.ones(len(keys), bool), slice(None))]
    sample = np.sort(keys[:: len(keys) // PIVOT_SAMPLE])
    low = keys < sample[len(sample) // 2]
    count = np.count_nonzero(low)
    return [(low, slice(count)), (~low, slice(count, None))]
