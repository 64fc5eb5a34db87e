"""Newton's method for small convex problems, with lower bounds and a line search."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import itemgetter
from typing import TypeAlias

import numpy as np
import scipy

from ..util import Array

Objective: TypeAlias = Callable[[Array], tuple[float, Array, Array]]  # loss, gradient, Hessian

MAX_STEPS = 100
STEP_SIZES = 0.25 ** np.arange(30)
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
    lower: Array,
    warm_tolerance: float = WARM_TOLERANCE,
    guess: Array | None = None,
) -> Solution:
    """Minimise a mean over rows, with x >= `lower`. `on_every(k)` is that on every k-th row.

    Started from a subsample's solution, the full data needs only about two passes. A `guess`
    replaces `start` if its loss is lower.
    """
    objective = on_every(1)
    sample_rows = rows // SAMPLE_RATIO
    if sample_rows >= SMALLEST_SAMPLE:
        rough = minimise(
            lambda k: on_every(k * SAMPLE_RATIO), sample_rows, start, lower, guess=guess
        )
        # A subsample that is separable, or lacks a class, runs off and is no place to start.
        if rough.converged and rough.loss > 1e-4:
            refined = _newton(objective, [rough.x], lower, warm_tolerance)
            if refined.converged:
                return refined
    starts = [start] if guess is None else [start, guess]
    return _newton(objective, starts, lower, COLD_TOLERANCE)


def _newton(objective: Objective, starts: list[Array], lower: Array, tolerance: float) -> Solution:
    tried = [(*objective(start), start) for start in starts]
    loss, gradient, hessian, x = min(tried, key=itemgetter(0))
    for _ in range(MAX_STEPS):
        step = _bounded_step(gradient, hessian, lower - x)
        gain = -(gradient @ step + step @ hessian @ step / 2)
        if gain <= tolerance * loss + 1e-13:
            return Solution(np.maximum(x + step, lower), loss - gain, hessian, converged=True)
        # Shorten the step until it gives a tenth of what it promises (Armijo's rule).
        for size in STEP_SIZES:
            trial = np.maximum(x + size * step, lower)
            trial_loss, trial_gradient, trial_hessian = objective(trial)
            if trial_loss <= loss * (1 + LOSS_NOISE) - 0.1 * size * gain:
                break
        else:
            break
        x, loss, gradient, hessian = trial, trial_loss, trial_gradient, trial_hessian
    return Solution(x, loss, hessian, converged=False)


def _bounded_step(gradient: Array, hessian: Array, least: Array) -> Array:
    """The step that minimises the quadratic approximation, with each entry at least `least`."""
    unit = np.sqrt(np.maximum(hessian.diagonal(), 1e-30))
    scaled = hessian / np.outer(unit, unit) + 1e-11 * np.eye(len(unit))
    step = np.linalg.solve(scaled, -gradient / unit)
    if (step < least * unit).any():
        # With scaled = R'R, that is the bounded step nearest to the free one in |R x|.
        root = np.linalg.cholesky(scaled).T
        step = scipy.optimize.lsq_linear(root, root @ step, (least * unit, np.inf), method="bvls").x
    return step / unit
