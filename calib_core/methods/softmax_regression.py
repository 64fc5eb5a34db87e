"""Fit softmax(W x + b), W diagonal or full: the kernel of the vector and matrix methods."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy

from ..data import Predictions, log_softmax, require_labels, softmax, values_of
from ..util import Array, fill_blocks, row_blocks, stop_if_asked, sum_blocks
from . import temperature
from .fitted import Fitted, by_log_loss
from .maps import Softmax, product

MAX_STEPS = 300
MIN_EXPONENT = -60  # keeps clear of subnormal numbers, which are very slow
# Both bound the loss that is still to be gained, as estimated from the gradient.
GOAL = {"float32": 2e-7, "float64": 1e-9}
GOOD_ENOUGH = 1e-6


@dataclass(frozen=True)
class _Problem:
    x: Array
    labels: Array
    shares: Array  # each row's share of all rows
    full: bool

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
        weights, bias = weights.astype(self.x.dtype), bias.astype(self.x.dtype)

        def block(rows: slice) -> Array:
            z, shares = self.mixed(rows, weights, bias), self.shares[rows]
            truth = np.arange(len(z)), self.labels[rows]
            z -= z.max(axis=1, keepdims=True)
            of_truth = z[truth]
            np.exp(np.maximum(z, MIN_EXPONENT, out=z), out=z)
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
            z = self.mixed(rows, weights.astype(self.x.dtype), bias.astype(self.x.dtype))
            q, x = softmax(z), self.x[rows].astype(np.float64)
            # The floor keeps a class that is all but never predicted from getting huge steps.
            h = (q * (1 - q) + 1e-3 / len(bias)) * self.shares[rows, None]
            sums = h.sum(axis=0), self.by_weight(h, x), self.by_weight(h, x * x)
            return np.concatenate([part.ravel() for part in sums])

        sums = self.add_up(block)
        first, second = sums[len(bias) :].reshape(2, len(bias), -1)
        return sums[: len(bias), None], first, second


def fit_softmax(data: Predictions, *, full: bool, structured: bool) -> Fitted:
    """Start from the fitted temperature. If structured, scale by it and shrink towards it."""
    solution, e = temperature.solve_classes(data)
    inverse, values, classes = float(solution.x[0]), values_of(data), len(data.classes)

    def features(rows: slice) -> Array:
        z = temperature.logit_block(values[rows], None if data.scale == "logit" else e)
        return log_softmax(z * inverse) if structured else z

    as_given = data.scale == "logit" and not structured
    x = values if as_given else fill_blocks(np.empty_like(values), features, classes)
    mass = np.ones(len(x)) if data.design.row_weights is None else data.design.row_weights
    present = np.bincount(require_labels(data), minlength=classes) > 0
    labels, size = (present.cumsum() - 1)[require_labels(data)], int(present.sum())
    diagonal = np.eye(size) if full else np.ones(size)
    ridge = size / data.rows if structured else 0.0
    weights, bias, loss, converged = _minimise(
        _Problem(
            x if present.all() else x.compress(present, axis=1), labels, mass / data.rows, full
        ),
        start=diagonal * (1 if structured else inverse),
        weight_ridge=ridge * np.where(diagonal == 1, 1, size - 1),
        bias_ridge=ridge,
    )
    if not present.all():
        weights, bias = _with_absent_classes(weights, bias, present)
    mapping = Softmax(weights, bias, e, 1 / inverse if structured else None)
    return by_log_loss(mapping, loss, converged)


def _with_absent_classes(weights: Array, bias: Array, present: Array) -> tuple[Array, Array]:
    """A fit would push a class without rows to 0, so it is treated as the average class is."""
    every_bias = np.full(len(present), bias.mean())
    every_bias[present] = bias
    if weights.ndim == 1:
        every = np.full(len(present), weights.mean())
        every[present] = weights
        return every, every_bias
    slope = (np.trace(weights) - weights.sum() / len(bias)) / (len(bias) - 1)
    every = slope * np.eye(len(present))
    every[np.ix_(~present, present)] = weights.mean(axis=0) - slope / len(bias)
    every[np.ix_(present, present)] = weights
    return every, every_bias


def _minimise(
    problem: _Problem, start: Array, weight_ridge: Array, bias_ridge: float
) -> tuple[Array, Array, float, bool]:
    """L-BFGS on one row of changes per class, its bias last, scaled to a curvature near 1."""
    classes = len(start)
    ridge = np.column_stack([weight_ridge.reshape(classes, -1), np.full(classes, bias_ridge)])
    # A class's Hessian is near a diagonal (its features' spread) plus one direction (their mean).
    curvature, first, second = problem.moments(start, np.zeros(classes))
    spread = np.maximum(second - first**2 / curvature, 1e-6 * second)
    unit = 1 / np.sqrt(np.column_stack([spread, 1e-3 * curvature]) + 2 * ridge + 1e-12)
    mean = np.column_stack([first, curvature]) / np.sqrt(curvature) * unit
    length = (mean**2).sum(axis=1, keepdims=True)
    shrink = (1 - 1 / np.sqrt(1 + length)) / length * mean

    gains: list[float] = []

    def stop_at_goal(u: Array) -> None:
        if gains[-1] < GOAL[problem.x.dtype.name]:
            raise StopIteration

    def flattened(u: Array) -> Array:
        return u - shrink * (mean * u).sum(axis=1, keepdims=True)

    def parameters(change: Array) -> tuple[Array, Array]:
        return start + change[:, :-1].reshape(start.shape), change[:, -1]

    def objective(u: Array) -> tuple[float, Array]:
        change = unit * flattened(u.reshape(ridge.shape))
        sums = problem.loss_and_gradient(*parameters(change))
        gradient = np.column_stack([sums[1:-classes].reshape(classes, -1), sums[-classes:]])
        gradient = flattened(unit * (gradient + 2 * ridge * change))
        loss = sums[0] + (ridge * change**2).sum()
        gains.append(np.sum(gradient**2) / 2 / np.clip(2 * loss, 1e-9, 1))  # separable rows go on
        return loss, gradient.ravel()

    result = scipy.optimize.minimize(
        objective,
        np.zeros(ridge.size),
        jac=True,
        method="L-BFGS-B",
        callback=stop_at_goal,
        options={"maxiter": MAX_STEPS, "maxcor": 30, "gtol": 0, "ftol": 1e-13},
    )
    converged = bool(np.sum(result.jac**2) / 2 < GOOD_ENOUGH)
    change = unit * flattened(result.x.reshape(ridge.shape))
    return *parameters(change), float(result.fun), converged
