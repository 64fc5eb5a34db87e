"""The stage after the map that adjusts a probability by the row's segments."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ..data import UNSEEN, SegmentColumn
from ..util import Array

LEAST_PROBABILITY = 1e-6  # the map's output is kept this far from 0 and 1, to have a logit


@dataclass(frozen=True, eq=False)
class Term:
    """The adjustments of one column, or of a pair of columns.

    Each array has an entry per cell: a segment of the column, or a pair of segments. The cell of
    the codes (i, j) is i * (the second column's size) + j.
    """

    columns: tuple[int, ...]  # positions among the model's columns
    shift: Array
    slope: Array
    rows: Array  # how many fit rows each cell had


@dataclass(frozen=True, eq=False)
class SegmentModel:
    """q = sigmoid(z + the sum over the terms of (shift + slope z)), z being the map's logit.

    A term adds nothing to a row with an unseen value. A column that does not matter has no term.
    """

    columns: tuple[SegmentColumn, ...]
    terms: tuple[Term, ...]

    def __call__(self, probabilities: Array, codes: Array) -> Array:
        """Adjust the map's output. `codes` has the shape (rows, columns); more are ignored."""
        z = logits_of(probabilities)
        adjusted = z.copy()
        for term in self.terms:
            cell = cells_of(self.columns, term.columns, codes)
            adjusted += np.where(cell == UNSEEN, 0, term.shift[cell] + term.slope[cell] * z)
        return expit(adjusted)


def logits_of(probabilities: Array) -> Array:
    clipped = probabilities.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    return np.log(clipped / (1 - clipped))


def cells_of(columns: tuple[SegmentColumn, ...], positions: tuple[int, ...], codes: Array) -> Array:
    """Each row's cell in a term on the columns at these positions, or UNSEEN."""
    first = codes[:, positions[0]]
    if len(positions) == 1:
        return first
    second = codes[:, positions[1]]
    cell = first * columns[positions[1]].size + second
    return np.where((first == UNSEEN) | (second == UNSEEN), UNSEEN, cell)
