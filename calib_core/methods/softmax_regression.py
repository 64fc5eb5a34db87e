"""Fit softmax(W x + b), W diagonal or full: the kernel of the vector and matrix methods."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import get_blas_funcs
from scipy.optimize import minimize

from ..blocks import Array, fill_blocks, row_blocks, stop_if_asked, sum_blocks
from ..maps import Softmax
from ..predictions import Predictions, labels_of, values_of
from ..scales import log_softmax, softmax
from . import temperature
from .outcome import Fitted, by_log_loss

MOST_STEPS = 300
LEAST_EXPONENT = -60  # keeps clear of subnormal numbers, which are very slow
# Both bound the loss that is still to be gained, as estimated from the gradient.
GOAL = 1e-10
GOOD_ENOUGH = 1e-6


def _product(a: Array, b: Array) -> Array:
    """a @ b by SciPy's BLAS, as in L-BFGS: NumPy's has threads of its own that would fight it."""
    gemm = get_blas_funcs("gemm", (a, b))
    flip_a, flip_b = not a.flags.c_contiguous, not b.flags.c_contiguous
    return gemm(1, b if flip_b else b.T, a if flip_a else a.T, trans_a=flip_b, trans_b=flip_a).T


@dataclass(frozen=True)
class _Problem:
    x: Array
    labels: Array
    shares: Array  # each row's share of all rows
    full: bool

    def mixed(self, rows: slice, weights: Array, bias: Array) -> Array:
        return (_product(self.x[rows], weights.T) if self.full else self.x[rows] * weights) + bias

    def by_weight(self, per_class: Array, x: Array) -> Array:
        """Sum per_class times x over the rows: one number for each weight."""
        return _product(per_class.T, x) if self.full else np.einsum("ij,ij->j", per_class, x)

    def add_up(self, work: Callable[[slice], Array]) -> Array:
        if not self.full:
            return sum_blocks(work, *self.x.shape)
        stop_if_asked()  # BLAS threads the products itself, and likes tall blocks
        blocks = map(work, row_blocks(len(self.x), self.x.shape[1], least_rows=2048))
        return sum(blocks, start=np.zeros(1))

    def loss_and_gradient(self, weights: Array, bias: Array) -> Array:
        weights, bias = weights.astype(self.x.dtype), bias.astype(self.x.dtype)

        def block(rows: slice) -> Array:
            z, shares = self.mixed(rows, weights, bias), self.shares[rows]
            truth = np.arange(len(z)), self.labels[rows]
            z -= z.max(axis=1, keepdims=True)
            of_truth = z[truth]
            np.exp(np.maximum(z, LEAST_EXPONENT, out=z), out=z)
            total = np.einsum("ij->i", z)
            loss = np.sum(shares * (np.log(total, dtype=np.float64) - of_truth))
            z *= (shares / total).astype(z.dtype)[:, None]
            z[truth] -= shares
            by_weight = self.by_weight(z, self.x[rows]).ravel()
            return np.concatenate([[loss], by_weight, np.einsum("ij->j", z)])

        return self.add_up(block)

    def moments(self, weights: Array, bias: Array) -> tuple[Array, Array, Array]:
        """The curvature h of each class's loss, summed over rows: h, h x and h x²."""

        def block(rows: slice) -> Array:
            q, x = softmax(self.mixed(rows, weights, bias)), self.x[rows].astype(np.float64)
            # The floor keeps a class that is all but never predicted from getting huge steps.
            h = (q * (1 - q) + 1e-3 / len(bias)) * self.shares[rows, None]
            sums = h.sum(axis=0), self.by_weight(h, x), self.by_weight(h, x * x)
            return np.concatenate([part.ravel() for part in sums])

        sums = self.add_up(block)
        first, second = sums[len(bias) :].reshape(2, len(bias), -1)
        return sums[: len(bias), None], first, second


def fit_softmax(data: Predictions, *, full: bool, structured: bool) -> Fitted:
    """Start from the fitted temperature. If structured, scale by it and shrink towards it."""
    solution, e = temperature.solve(data)
    inverse, values, classes = float(solution.x[0]), values_of(data), len(data.classes)

    def features(rows: slice) -> Array:
        z = temperature.logit_block(values[rows], None if data.scale == "logit" else e)
        return log_softmax(z * inverse) if structured else z

    as_given = data.scale == "logit" and not structured
    x = values if as_given else fill_blocks(np.empty_like(values), features, classes)
    counts = np.ones(len(x)) if data.counts is None else data.counts
    diagonal = np.eye(classes) if full else np.ones(classes)
    ridge = classes / data.rows if structured else 0.0
    weights, bias, loss, converged = _minimise(
        _Problem(x, labels_of(data), counts / data.rows, full),
        start=diagonal * (1 if structured else inverse),
        weight_ridge=ridge * np.where(diagonal == 1, 1, classes - 1),
        bias_ridge=ridge,
    )
    mapping = Softmax(weights, bias, e, 1 / inverse if structured else None)
    return by_log_loss(mapping, loss, converged)


def _minimise(
    problem: _Problem, start: Array, weight_ridge: Array, bias_ridge: float
) -> tuple[Array, Array, float, bool]:
    """L-BFGS on variables that are centred and scaled to a curvature near 1."""
    classes = len(start)
    ridge = weight_ridge.reshape(classes, -1)
    curvature, first, second = problem.moments(start, np.zeros(classes))
    curvature = curvature + 2 * bias_ridge
    centre = first / curvature
    unit = 1 / np.sqrt(np.maximum(second - centre * first, 1e-9 * second) + 2 * ridge + 1e-12)
    bias_unit = 1 / np.sqrt(curvature[:, 0])

    def unscaled(u: Array) -> tuple[Array, Array]:
        change = u[:-classes].reshape(classes, -1) * unit
        return change, u[-classes:] * bias_unit - (change * centre).sum(axis=1)

    def objective(u: Array) -> tuple[float, Array]:
        change, bias = unscaled(u)
        sums = problem.loss_and_gradient(start + change.reshape(start.shape), bias)
        loss = sums[0] + (ridge * change**2).sum() + bias_ridge * (bias**2).sum()
        by_bias = sums[-classes:] + 2 * bias_ridge * bias
        by_weight = sums[1:-classes].reshape(classes, -1) + 2 * ridge * change
        by_weight -= centre * by_bias[:, None]
        return loss, np.concatenate([(by_weight * unit).ravel(), by_bias * bias_unit])

    size = start.size + classes
    noise = 1e-9 if problem.x.dtype == np.float32 else 1e-13
    options = {"maxiter": MOST_STEPS, "gtol": np.sqrt(2 * GOAL / size), "ftol": noise}
    result = minimize(objective, np.zeros(size), jac=True, method="L-BFGS-B", options=options)
    change, bias = unscaled(result.x)
    converged = bool(np.sum(result.jac**2) / 2 < GOOD_ENOUGH)
    return start + change.reshape(start.shape), bias, float(result.fun), converged
