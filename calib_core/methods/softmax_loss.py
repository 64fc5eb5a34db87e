"""The log loss of softmax(W x + b) and its derivatives, summed block by block."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..data import softmax
from ..util import Array, row_blocks, stop_if_asked, sum_blocks
from .maps import product

MIN_EXPONENT = -60  # keeps clear of subnormal numbers, which are very slow
CURVATURE_FLOOR = 1e-5  # so that a class that is all but never predicted gets no huge step


@dataclass(frozen=True)
class Problem:
    """The mean log loss of softmax(W x + bias) on some rows."""

    x: Array  # (rows, classes)
    labels: Array
    shares: Array  # each row's share of all rows
    rows: int
    full: bool  # W is a matrix, and not only its diagonal

    def mixed(self, rows: slice, weights: Array, bias: Array) -> Array:
        # One column per class in memory: NumPy then reduces each row several times faster.
        z = product(weights, self.x[rows].T).T if self.full else self.x[rows] * weights
        z += bias
        return z

    def by_weight(self, per_class: Array, x: Array) -> Array:
        """Sum per_class times x over the rows: one number for each weight."""
        return product(per_class.T, x) if self.full else np.einsum("ij,ij->j", per_class, x)

    def add_up(self, work: Callable[[slice], Array]) -> Array:
        if not self.full:
            return sum_blocks(work, *self.x.shape)
        stop_if_asked()  # BLAS threads the products itself, and likes tall blocks
        blocks = map(work, row_blocks(len(self.x), self.x.shape[1], least_rows=1024))
        return sum(blocks, start=np.zeros(1))

    def loss_and_gradient(self, weights: Array, bias: Array) -> Array:
        """The loss, its gradient in the weights, and that in the bias, in one flat array."""
        weights, bias = weights.astype(self.x.dtype), bias.astype(self.x.dtype)

        def block(rows: slice) -> Array:
            z, shares = self.mixed(rows, weights, bias), self.shares[rows]
            truth = np.arange(len(z)), self.labels[rows]
            z -= z.max(axis=1, keepdims=True)
            of_truth = z[truth]
            np.exp(np.maximum(z, MIN_EXPONENT, out=z), out=z)
            total = np.einsum("ij->i", z)
            loss = np.sum(shares * (np.log(total, dtype=np.float64) - of_truth))
            # z becomes each row's share of q - y, the gradient in the logits.
            z *= (shares / total).astype(z.dtype)[:, None]
            z[truth] -= shares
            by_weight = self.by_weight(z, self.x[rows]).ravel()
            return np.concatenate([[loss], by_weight, np.einsum("ij->j", z)])

        return self.add_up(block)

    def moments(self, weights: Array, bias: Array) -> tuple[Array, Array, Array]:
        """The curvature h of each class's loss, summed over rows: h, h x and h x²."""
        weights, bias = weights.astype(self.x.dtype), bias.astype(self.x.dtype)

        def block(rows: slice) -> Array:
            x, q = self.x[rows], softmax(self.mixed(rows, weights, bias))
            h = 1 - q
            h *= q
            h += CURVATURE_FLOOR / len(bias)
            h *= self.shares[rows, None].astype(h.dtype)
            sums = np.einsum("ij->j", h), self.by_weight(h, x), self.by_weight(h, x * x)
            return np.concatenate([part.ravel() for part in sums])

        sums = self.add_up(block)
        first, second = sums[len(bias) :].reshape(2, len(bias), -1)
        return sums[: len(bias), None], first, second
