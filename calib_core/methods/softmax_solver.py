"""Minimise the penalised log loss of softmax(W x + b).

The variables are the changes from a start: one row per class, with its weights and then its bias.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
import scipy

from ..util import Array
from .softmax_loss import Problem

MAX_STEPS = 300
MAX_NEWTON_STEPS = 12
DAMPING = 0.3  # shortens a class's step, for each standard error of its length
# These bound the loss that is still to be gained, as estimated from the gradient.
GOAL, GOAL_IN_FLOAT32, GOOD_ENOUGH = 1e-9, 2e-7, 1e-6
# Without a penalty, P parameters gain P / 2n by chance alone. Among many classes some are separable
# and never stop gaining, so the fit ends when only this share of that is left.
SHARE_OF_OVERFIT, MANY_CLASSES = 3e-4, 200

Linear: TypeAlias = Callable[[Array], Array]


class _Point(NamedTuple):
    change: Array
    loss: float
    converged: bool


@dataclass(frozen=True)
class _Objective:
    """The problem's loss plus Σ ridge * change²."""

    problem: Problem
    start: Array
    ridge: Array

    def parameters(self, change: Array) -> tuple[Array, Array]:
        return self.start + change[:, :-1].reshape(self.start.shape), change[:, -1]

    def loss_and_gradient(self, change: Array) -> tuple[float, Array]:
        classes = len(change)
        sums = self.problem.loss_and_gradient(*self.parameters(change))
        loss, by_weight, by_bias = sums[0], sums[1:-classes], sums[-classes:]
        gradient = np.column_stack([by_weight.reshape(classes, -1), by_bias])
        return loss + (self.ridge * change**2).sum(), gradient + 2 * self.ridge * change

    def preconditioner(self, change: Array) -> tuple[Linear, Linear]:
        """A map from variables with a curvature near 1 to steps from here, and its transpose.

        A class's Hessian is close to a diagonal (its features' spread) plus one direction (their
        mean). Each parameter is scaled by the diagonal, and that direction is then shrunk.
        """
        curvature, first, second = self.problem.moments(*self.parameters(change))
        spread = np.maximum(second - first**2 / curvature, 1e-6 * second)
        unit = 1 / np.sqrt(np.column_stack([spread, 1e-3 * curvature]) + 2 * self.ridge + 1e-12)
        direction = np.column_stack([first, curvature]) / np.sqrt(curvature) * unit
        squared_length = (direction**2).sum(axis=1, keepdims=True)
        share_removed = (1 - 1 / np.sqrt(1 + squared_length)) / squared_length

        def shrunk(u: Array) -> Array:
            return u - share_removed * direction * (direction * u).sum(axis=1, keepdims=True)

        return lambda u: unit * shrunk(u), lambda gradient: shrunk(unit * gradient)


def solve(
    problem: Problem, start: Array, weight_ridge: Array, bias_ridge: float
) -> tuple[Array, Array, float, bool]:
    """The weights, the bias, the loss and whether the fit converged."""
    classes = len(start)
    ridge = np.column_stack([weight_ridge.reshape(classes, -1), np.full(classes, bias_ridge)])
    objective = _Objective(problem, start, ridge)
    goal = GOAL_IN_FLOAT32 if problem.x.dtype == np.float32 else GOAL
    if classes >= MANY_CLASSES and not ridge.any():
        goal = max(goal, SHARE_OF_OVERFIT * ridge.size / (2 * problem.rows))

    point = _Point(np.zeros(ridge.shape), np.inf, converged=False)
    if classes >= MANY_CLASSES and not problem.full:
        point = _newton_class_by_class(objective, point.change, goal)
    if not point.converged:
        point = _lbfgs(objective, point.change, goal)
    return *objective.parameters(point.change), point.loss, point.converged


def _still_to_gain(loss: float, scaled_gradient: Array) -> float:
    """Relative to a small loss, so that separable rows go on until they are seen to be so."""
    return float(np.sum(scaled_gradient**2) / 2 / np.clip(2 * loss, 1e-9, 1))


def _newton_class_by_class(objective: _Objective, change: Array, goal: float) -> _Point:
    """Give each class Newton's step as if the others stood still, for as long as that gains.

    Among many classes few are confused with each other, so this takes a fraction of L-BFGS's steps.
    """
    loss, gradient = objective.loss_and_gradient(change)
    for _ in range(MAX_NEWTON_STEPS):
        step_of, scaled = objective.preconditioner(change)
        slope = scaled(gradient)
        standard_errors = np.sqrt(objective.problem.rows * (slope**2).sum(axis=1, keepdims=True))
        trial = change - step_of(slope / (1 + DAMPING * standard_errors))
        trial_loss, trial_gradient = objective.loss_and_gradient(trial)
        if not trial_loss < loss:
            break
        change, loss, gradient = trial, trial_loss, trial_gradient
        if _still_to_gain(loss, scaled(gradient)) < goal:
            return _Point(change, loss, converged=True)
    return _Point(change, loss, converged=False)


def _lbfgs(objective: _Objective, change: Array, goal: float) -> _Point:
    step_of, scaled = objective.preconditioner(change)
    still_to_gain = np.inf

    def loss_and_slope(u: Array) -> tuple[float, Array]:
        nonlocal still_to_gain
        loss, gradient = objective.loss_and_gradient(change + step_of(u.reshape(change.shape)))
        slope = scaled(gradient)
        still_to_gain = _still_to_gain(loss, slope)
        return loss, slope.ravel()

    def stop_at_goal(u: Array) -> None:
        if still_to_gain < goal:
            raise StopIteration

    result = scipy.optimize.minimize(
        loss_and_slope,
        np.zeros(change.size),
        jac=True,
        method="L-BFGS-B",
        callback=stop_at_goal,
        options={"maxiter": MAX_STEPS, "maxcor": 30, "gtol": 0, "ftol": 1e-13},
    )
    converged = bool(np.sum(result.jac**2) / 2 < max(GOOD_ENOUGH, goal))
    return _Point(change + step_of(result.x.reshape(change.shape)), float(result.fun), converged)
