"""Logistic regression on a few features: the kernel of the smooth binary methods."""

from collections.abc import Sequence

import numpy as np

from ..util import Array, sum_blocks
from .newton import Objective, Solution, minimise


def fit_logistic(
    features: Sequence[Array],
    outcome: Array,
    mass: Array | None,
    *,
    intercept: bool = True,
    least_weight: float = -np.inf,
    penalty: Array | None = None,
    centre: Array | None = None,
) -> Solution:
    """Minimise the mean log loss of sigmoid(w . features + b), plus d' penalty d.

    The solution lists the weights, then b; d is its distance from `centre`, or from 0. An outcome
    may be a share of its row's mass.
    """
    size = len(features) + intercept
    ridge = np.zeros((size, size))
    if penalty is not None:
        ridge[: len(penalty), : len(penalty)] = penalty

    def on_every(stride: int) -> Objective:
        columns = [np.ascontiguousarray(feature[::stride]) for feature in features]
        truth, weights = outcome[::stride], None if mass is None else mass[::stride]
        total = len(truth) if weights is None else weights.sum()

        def objective(x: Array) -> tuple[float, Array, Array]:
            def block(rows: slice) -> Array:
                design = np.ones((size, rows.stop - rows.start))
                for line, column in zip(design, columns, strict=False):
                    line[:] = column[rows]
                return _sums(x, design, truth[rows], None if weights is None else weights[rows])

            sums = sum_blocks(block, len(truth), width=2) / total
            gradient, hessian = sums[1 : size + 1], sums[size + 1 :].reshape(size, size)
            d = x if centre is None else x - centre
            return sums[0] + d @ ridge @ d, gradient + 2 * ridge @ d, hessian + 2 * ridge

        return objective

    lower = np.full(size, -np.inf)
    lower[: len(features)] = least_weight
    start = np.maximum(lower, 0)
    if intercept:
        rate = np.clip(np.average(outcome, weights=mass), 1e-15, 1 - 1e-15)
        start[-1] = np.log(rate / (1 - rate))
    return minimise(on_every, len(outcome), start, lower)


def _sums(x: Array, design: Array, truth: Array, weights: Array | None) -> Array:
    """The loss, gradient and Hessian of one block, flattened."""
    z = np.einsum("i,ij->j", x, design)
    tail = np.exp(-np.abs(z))
    larger = 1 / (1 + tail)  # the likelier side's probability, which cannot overflow
    miss = np.subtract(~np.signbit(z), truth, dtype=np.float64)
    if weights is None:  # logarithms are slow, and 512 factors from 0.5 up cannot underflow
        loss = (miss * z).sum() - np.log(np.multiply.reduceat(larger, range(0, len(z), 512))).sum()
    else:
        loss = ((miss * z - np.log(larger)) * weights).sum()
    tail *= larger
    curvature = tail * larger
    residual = miss - np.copysign(tail, z, out=tail)
    if weights is not None:
        residual, curvature = residual * weights, curvature * weights
    # einsum, because BLAS would start threads of its own for these thin products.
    hessian = np.einsum("ik,jk->ij", design * curvature, design)
    return np.concatenate([[loss], np.einsum("ij,j->i", design, residual), hessian.ravel()])
