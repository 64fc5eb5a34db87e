"""Random draws from a pool that anyone can repeat from a few numbers."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ..util import Array

SCOUT_SHARE = 1 / 3
OWN_STREAM = 0x1ABE15  # so that a pool which was itself drawn with this seed is unrelated to it
SCAN_ROWS = 1 << 16


class Window(NamedTuple):
    """The first `size` rows, in shuffled order, whose score is at least `low` and under `high`."""

    low: float
    high: float
    size: int

    def holds(self, scores: Array) -> Array:
        return (scores >= self.low) & (scores < self.high)


@dataclass(frozen=True, eq=False)
class ShuffledPool:
    """The pool's rows in a random order. A "place" is a position in that order.

    The first `scouts` places may steer the plan, and only the others may prove anything. So the
    rows of a proof are independent of every choice that was made before it.
    """

    rows: Array  # by place: the position in the pool
    scores: Array  # by place

    @classmethod
    def of(cls, scores: Array, seed: int) -> Self:
        """Sort by random keys whose low bits are the row: far quicker than swapping rows about.

        A bit generator's raw numbers are the same in every version of NumPy, unlike a shuffle.
        """
        row_mask = np.uint64(2 ** len(scores).bit_length() - 1)
        keys = np.random.PCG64([seed, OWN_STREAM]).random_raw(len(scores))
        keys &= ~row_mask
        keys |= np.arange(len(scores), dtype=np.uint32)
        keys.sort()
        keys &= row_mask
        rows = keys.astype(np.int32)
        del keys
        return cls(rows, scores[rows])

    def with_scores(self, scores: Array) -> Self:
        """The same order of rows, with other scores, given by position in the pool."""
        return replace(self, scores=scores[self.rows])

    @property
    def size(self) -> int:
        return len(self.rows)

    @property
    def scouts(self) -> int:
        return int(self.size * SCOUT_SHARE)

    @cached_property
    def _ascending(self) -> Array:
        return np.sort(self.scores[: self.scouts])

    def cut_at(self, shares: Array) -> Array:
        """The scores that select at least these shares of the scouts, counted from the top."""
        ranks = np.ceil(shares * self.scouts).astype(np.intp).clip(1, self.scouts)
        return self._ascending[self.scouts - ranks]

    def share_from(self, cuts: Array) -> Array:
        """The share of the scouts whose score is at least each cut."""
        return 1 - self._ascending.searchsorted(cuts) / self.scouts

    def rank_of(self, scores: Array) -> Array:
        """Each score's rank from the top, strictly between 0 and 1. Ties get their middle."""
        below = self._ascending.searchsorted(scores, "left")
        up_to = self._ascending.searchsorted(scores, "right")
        return 1 - ((below + up_to) / 2 + 0.5) / (self.scouts + 1)

    def scores_of(self, rows: Array) -> Array:
        """The scores at these positions in the pool, which are in rising order."""
        places = np.flatnonzero(np.isin(self.rows, rows))
        return self.scores[places[self.rows[places].argsort()]]

    def places_in(self, window: Window, start: int, stop: int | None = None) -> Array:
        """The window's places from `start` on. They are fewer than its size if the rows run out."""
        scores = self.scores[:stop]
        found, missing = [np.empty(0, np.intp)], window.size
        for first in range(start, len(scores), SCAN_ROWS):
            inside = window.holds(scores[first : first + SCAN_ROWS])
            found.append(first + np.flatnonzero(inside)[:missing])
            missing -= len(found[-1])
            if not missing:
                break
        return np.concatenate(found)

    def rows_in(self, windows: Iterable[Window], start: int, stop: int | None = None) -> Array:
        """The pool's positions of the rows in any of the windows, each once."""
        places = [self.places_in(window, start, stop) for window in windows]
        return self.rows[np.unique(np.concatenate([np.empty(0, np.intp), *places]))]
