"""Cleaned scores as a map takes them: probabilities or logits, which offer the same conversions.

`values` is float64, with the shape (rows,) for one score per row and (rows, classes) for more.
`epsilon` keeps the logarithm of an exact 0 or 1 finite, so logits have no use for it.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.special import expit, log_expit

from ..data import TINY, Scale, View, softmax
from ..util import Array

LEADING = 0.75  # above this, 1 - p has fewer digits than the sum of the other classes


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

    def against_rest(self, classes: slice = slice(None)) -> Array:
        """These classes' binary scores: their probabilities, as given."""
        return self.values[:, classes]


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

    def against_rest(self, classes: slice = slice(None)) -> Array:
        """These classes' binary scores: the log-odds of each against all others."""
        shares = softmax(self.values)
        rest = 1 - shares
        leading_rows, leading_classes = np.nonzero(shares > LEADING)
        others = shares[leading_rows]
        others[np.arange(len(others)), leading_classes] = 0
        rest[leading_rows, leading_classes] = others.sum(axis=1)
        return np.log((shares[:, classes] + TINY) / (rest[:, classes] + TINY))


MapInput: TypeAlias = Probabilities | Logits


def map_input(values: Array, scale: Scale) -> MapInput:
    """Scores that `scales.clean` has passed. On every scale but logits, those are probabilities."""
    values = values.astype(np.float64, copy=False)
    return Logits(values) if scale == "logit" else Probabilities(values)


def input_of(view: View) -> MapInput:
    return Probabilities(view.probability) if view.logit is None else Logits(view.logit)
