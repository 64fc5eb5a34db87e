"""Newton's method for small convex problems, with lower bounds and a line search."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import scipy

from ..util import Array

Objective: TypeAlias = Callable[[Array], tuple[float, Array, Array]]  # loss, gradient, Hessian

MAX_STEPS = 100
SAMPLE_RATIO = 20
SMALLEST_SAMPLE = 1000
# Tolerances on the gain that the next step promises, as a share of the loss. That step is still
# taken, which about squares the error.
COLD_TOLERANCE = 1e-11
WARM_TOLERANCE = 1e-6
LOSS_NOISE = 1e-6  # float32 blocks give no finer a loss


@dataclass(frozen=True)
class Solution:
    x: Array
    loss: float
    hessian: Array
    converged: bool


def minimise(
    on_every: Callable[[int], Objective],
    rows: int,
    start: Array,
    lower: Array | None = None,
    stride: int = 1,
) -> Solution:
    """Minimise a mean over rows. `on_every(k)` is the objective on every k-th row.

    Started from a subsample's solution, the full data needs only about two passes.
    """
    objective = on_every(stride)
    if rows // (stride * SAMPLE_RATIO) >= SMALLEST_SAMPLE:
        rough = minimise(on_every, rows, start, lower, stride * SAMPLE_RATIO)
        # A subsample that is separable, or lacks a class, runs off and is no place to start.
        if rough.converged and rough.loss > 1e-4:
            refined = _newton(objective, rough.x, lower, WARM_TOLERANCE)
            if refined.converged:
                return refined
    return _newton(objective, start, lower, COLD_TOLERANCE)


def _newton(objective: Objective, x: Array, lower: Array | None, tolerance: float) -> Solution:
    loss, gradient, hessian = objective(x)
    floor = np.full(len(x), -np.inf) if lower is None else lower
    for _ in range(MAX_STEPS):
        step = _bounded_step(gradient, hessian, floor - x)
        gain = -(gradient @ step + step @ hessian @ step / 2)
        if gain <= tolerance * loss + 1e-13:
            return Solution(np.maximum(x + step, floor), loss - gain, hessian, True)
        for size in 0.25 ** np.arange(30):
            trial = np.maximum(x + size * step, floor)
            result = objective(trial)
            if result[0] <= loss * (1 + LOSS_NOISE) - 0.1 * size * gain:
                break
        else:
            break
        x, (loss, gradient, hessian) = trial, result
    return Solution(x, loss, hessian, False)


def _bounded_step(gradient: Array, hessian: Array, least: Array) -> Array:
    unit = np.sqrt(np.maximum(np.diag(hessian), 1e-30))
    scaled = hessian / np.outer(unit, unit) + 1e-11 * np.eye(len(unit))
    step = np.linalg.solve(scaled, -gradient / unit)
    if (step < least * unit).any():
        root = np.linalg.cholesky(scaled).T
        step = scipy.optimize.lsq_linear(root, root @ step, (least * unit, np.inf), method="bvls").x
    return step / unit
