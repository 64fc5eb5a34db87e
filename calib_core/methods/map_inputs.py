"""Cleaned scores as a map takes them: probabilities or logits, which offer the same conversions.

`values` is float64, with the shape (rows,) for one score per row and (rows, classes) for more.
`epsilon` keeps the logarithm of an exact 0 or 1 finite, so logits have no use for it.
"""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.special import expit, log_expit

from ..data import TINY, Scale, View, softmax
from ..util import Array


@dataclass(frozen=True, eq=False)
class Probabilities:
    values: Array

    def probabilities(self) -> Array:
        return self.values

    def logits(self, epsilon: float) -> Array:
        """log(p + e); for one score per row, log(p + e) - log(1 - p + e)."""
        if self.values.ndim == 1:
            return np.log((self.values + epsilon) / (1 - self.values + epsilon))
        return np.log(self.values + epsilon)

    def log_sides(self, epsilon: float) -> tuple[Array, Array]:
        """log p and log(1 - p), for one score per row."""
        return np.log(self.values + epsilon), np.log(1 - self.values + epsilon)

    def against_rest(self) -> Array:
        """Each class's binary score: its probability, as given."""
        return self.values


@dataclass(frozen=True, eq=False)
class Logits:
    values: Array

    def probabilities(self) -> Array:
        return expit(self.values) if self.values.ndim == 1 else softmax(self.values)

    def logits(self, epsilon: float) -> Array:
        return self.values

    def log_sides(self, epsilon: float) -> tuple[Array, Array]:
        """log p and log(1 - p), for one score per row."""
        return log_expit(self.values), log_expit(-self.values)

    def against_rest(self) -> Array:
        """Each class's binary score: its log-odds against all others."""
        powers, totals = softmax_parts(self.values)
        return log_odds(powers, totals)


class RowTotals(NamedTuple):
    """What a row's softmax needs to know of all its classes. Each has the shape (rows, 1)."""

    highest: Array  # logit
    total: Array  # of exp(logit - highest)
    others: Array  # the same without the highest


def softmax_parts(logits: Array) -> tuple[Array, RowTotals]:
    """exp(logit - the row's highest), and the rows' totals."""
    top = np.arange(len(logits)), logits.argmax(axis=1)
    highest = logits[top][:, None]
    powers = np.subtract(logits, highest, dtype=np.float64)
    np.exp(powers, out=powers)
    powers[top] = 0
    others = powers.sum(axis=1, keepdims=True)
    powers[top] = 1
    return powers, RowTotals(highest, others + 1, others)


def log_odds(powers: Array, totals: RowTotals) -> Array:
    """log(p / (1 - p)) for some or all columns of the `powers` of `softmax_parts`."""
    rest = totals.total - powers
    # For the highest class that difference may have no digits left, but the sum of the others has.
    np.copyto(rest, totals.others, where=powers == 1)
    least = TINY * totals.total
    rest += least
    odds = np.divide(powers + least, rest, out=rest)
    return np.log(odds, out=odds)


MapInput: TypeAlias = Probabilities | Logits


def map_input(values: Array, scale: Scale) -> MapInput:
    """Scores that `scales.clean` has passed. On every scale but logits, those are probabilities."""
    values = values.astype(np.float64, copy=False)
    return Logits(values) if scale == "logit" else Probabilities(values)


def input_of(view: View) -> MapInput:
    return Probabilities(view.probability) if view.logit is None else Logits(view.logit)
