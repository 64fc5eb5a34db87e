"""Fit softmax(W x + b), W diagonal or full: the kernel of the vector and matrix methods."""

import numpy as np

from ..data import Predictions, log_softmax, require_labels, values_of
from ..util import Array, fill_blocks
from . import temperature
from .fitted import Fitted, by_log_loss
from .maps import Softmax
from .softmax_loss import Problem
from .softmax_solver import solve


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
    problem = Problem(x, labels, row_weights / data.rows, data.rows, full)

    identity = np.eye(classes) if full else np.ones(classes)
    ridge = classes / data.rows if structured else 0.0
    weights, bias, loss, converged = solve(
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
