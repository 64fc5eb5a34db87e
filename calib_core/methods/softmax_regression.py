"""Fit softmax(W x + b), W diagonal or full: the kernel of the vector and matrix methods."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import scipy

from ..data import Predictions, log_softmax, require_labels, softmax, values_of
from ..util import Array, fill_blocks, row_blocks, stop_if_asked, sum_blocks
from . import temperature
from .fitted import Fitted, by_log_loss
from .maps import Softmax, product

MAX_STEPS = 300
MIN_EXPONENT = -60  # keeps clear of subnormal numbers, which are very slow
# These bound the loss that is still to be gained, as estimated from the gradient.
GOAL, GOAL_IN_FLOAT32, GOOD_ENOUGH = 1e-9, 2e-7, 1e-6
# Without a penalty, P parameters gain P / 2n by chance alone. Among many classes some are separable
# and never stop gaining, so the fit ends when only this share of that is left.
SHARE_OF_OVERFIT, MANY_CLASSES = 3e-4, 200

Linear: TypeAlias = Callable[[Array], Array]


@dataclass(frozen=True)
class _Problem:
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
    solution, epsilon = temperature.solve_classes(data)
    inverse = float(solution.x[0])
    x = _features(data, epsilon, inverse if structured else None)

    # Only the classes that have rows are fitted.
    labels = require_labels(data)
    is_present = np.bincount(labels, minlength=len(data.classes)) > 0
    classes = int(is_present.sum())
    if not is_present.all():
        x, labels = x.compress(is_present, axis=1), (is_present.cumsum() - 1)[labels]
    row_weights = np.ones(len(x)) if data.design.row_weights is None else data.design.row_weights
    problem = _Problem(x, labels, row_weights / data.rows, data.rows, full)

    identity = np.eye(classes) if full else np.ones(classes)
    ridge = classes / data.rows if structured else 0.0
    weights, bias, loss, converged = _minimise(
        problem,
        start=identity if structured else identity * inverse,
        weight_ridge=ridge * np.where(identity == 1, 1, classes - 1),
        bias_ridge=ridge,
    )
    if not is_present.all():
        weights, bias = _with_absent_classes(weights, bias, is_present)
    mapping = Softmax(weights, bias, epsilon, 1 / inverse if structured else None)
    return by_log_loss(mapping, loss, converged)


def _features(data: Predictions, epsilon: float, inverse_temperature: float | None) -> Array:
    """The logits; or, given 1 / T, the log-probabilities after temperature scaling."""
    values = values_of(data)
    if data.scale == "logit" and inverse_temperature is None:
        return values

    def block(rows: slice) -> Array:
        z = temperature.logit_block(values[rows], None if data.scale == "logit" else epsilon)
        return z if inverse_temperature is None else log_softmax(z * inverse_temperature)

    return fill_blocks(np.empty_like(values), block, values.shape[1])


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


def _preconditioner(problem: _Problem, start: Array, ridge: Array) -> tuple[Linear, Linear]:
    """A map from variables with a curvature near 1 to changes of the parameters, and its transpose.

    A class's Hessian is close to a diagonal (its features' spread) plus one direction (their
    mean). Each parameter is scaled by the diagonal, and that direction is then shrunk.
    """
    curvature, first, second = problem.moments(start, np.zeros(len(start)))
    spread = np.maximum(second - first**2 / curvature, 1e-6 * second)
    unit = 1 / np.sqrt(np.column_stack([spread, 1e-3 * curvature]) + 2 * ridge + 1e-12)
    direction = np.column_stack([first, curvature]) / np.sqrt(curvature) * unit
    squared_length = (direction**2).sum(axis=1, keepdims=True)
    share_removed = (1 - 1 / np.sqrt(1 + squared_length)) / squared_length

    def shrunk(u: Array) -> Array:
        return u - share_removed * direction * (direction * u).sum(axis=1, keepdims=True)

    return lambda u: unit * shrunk(u), lambda gradient: shrunk(unit * gradient)


def _minimise(
    problem: _Problem, start: Array, weight_ridge: Array, bias_ridge: float
) -> tuple[Array, Array, float, bool]:
    """The weights, the bias, the loss and whether L-BFGS converged.

    The variables are the changes from `start`: a row per class, with its bias last.
    """
    classes = len(start)
    ridge = np.column_stack([weight_ridge.reshape(classes, -1), np.full(classes, bias_ridge)])
    change_of, gradient_of = _preconditioner(problem, start, ridge)
    goal = GOAL_IN_FLOAT32 if problem.x.dtype == np.float32 else GOAL
    if classes >= MANY_CLASSES and not ridge.any():
        goal = max(goal, SHARE_OF_OVERFIT * ridge.size / (2 * problem.rows))
    still_to_gain = np.inf

    def parameters(change: Array) -> tuple[Array, Array]:
        return start + change[:, :-1].reshape(start.shape), change[:, -1]

    def objective(u: Array) -> tuple[float, Array]:
        nonlocal still_to_gain
        change = change_of(u.reshape(ridge.shape))
        sums = problem.loss_and_gradient(*parameters(change))
        loss, by_weight, by_bias = sums[0], sums[1:-classes], sums[-classes:]
        loss += (ridge * change**2).sum()
        gradient = np.column_stack([by_weight.reshape(classes, -1), by_bias]) + 2 * ridge * change
        gradient = gradient_of(gradient)
        # Relative to a small loss, so that separable rows go on until they are seen to be so.
        still_to_gain = np.sum(gradient**2) / 2 / np.clip(2 * loss, 1e-9, 1)
        return loss, gradient.ravel()

    def stop_at_goal(u: Array) -> None:
        if still_to_gain < goal:
            raise StopIteration

    result = scipy.optimize.minimize(
        objective,
        np.zeros(ridge.size),
        jac=True,
        method="L-BFGS-B",
        callback=stop_at_goal,
        options={"maxiter": MAX_STEPS, "maxcor": 30, "gtol": 0, "ftol": 1e-13},
    )
    converged = bool(np.sum(result.jac**2) / 2 < max(GOOD_ENOUGH, goal))
    weights, bias = parameters(change_of(result.x.reshape(ridge.shape)))
    return weights, bias, float(result.fun), converged
