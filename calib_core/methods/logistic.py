"""Logistic regression on a few features: the kernel of the smooth binary methods."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logit

from ..util import Array, sum_blocks
from .newton import Objective, Solution, minimise

FACTORS_PER_LOG = 512  # logarithms are slow, and so many factors from 0.5 up cannot underflow


def fit_logistic(
    features: Sequence[Array],
    outcome: Array,
    weights: Array | None,
    *,
    intercept: bool = True,
    least_weight: float = -np.inf,
    penalty: Array | None = None,
    centre: Array | None = None,
    guess: Array | None = None,
) -> Solution:
    """Minimise the mean log loss of sigmoid(w . features + b), plus d' penalty d.

    Each feature, `outcome` and `weights` have one entry per row; an outcome may be a share of
    positives. The solution lists w, each at least `least_weight`, and then b. d is its distance
    from `centre`, or from 0. A good `guess` at the solution saves steps.
    """
    size = len(features) + intercept
    ridge = np.zeros((size, size))
    if penalty is not None:
        ridge[: len(penalty), : len(penalty)] = penalty

    def on_every(stride: int) -> Objective:
        columns = [np.ascontiguousarray(feature[::stride]) for feature in features]
        truth = outcome[::stride]
        row_weights = None if weights is None else weights[::stride].astype(np.float64, copy=False)
        total = len(truth) if row_weights is None else row_weights.sum()

        def block_sums(x: Array, rows: slice) -> Array:
            design = np.ones((size, rows.stop - rows.start))  # an intercept's row stays 1
            for index, column in enumerate(columns):
                design[index] = column[rows]
            return _sums(x, design, truth[rows], None if row_weights is None else row_weights[rows])

        def objective(x: Array) -> tuple[float, Array, Array]:
            means = sum_blocks(lambda rows: block_sums(x, rows), len(truth), width=2) / total
            loss, gradient, hessian = means[0], means[1 : size + 1], means[size + 1 :]
            distance = x if centre is None else x - centre
            pull = ridge @ distance
            return (
                loss + distance @ pull,
                gradient + 2 * pull,
                hessian.reshape(size, -1) + 2 * ridge,
            )

        return objective

    lower = np.full(size, -np.inf)
    lower[: len(features)] = least_weight
    start = np.maximum(lower, 0)
    if intercept:
        start[-1] = logit(np.clip(np.average(outcome, weights=weights), 1e-15, 1 - 1e-15))
    return minimise(on_every, len(outcome), start, lower, guess=guess)


def _sums(x: Array, design: Array, truth: Array, weights: Array | None) -> Array:
    """The loss, gradient and Hessian of one block, in one flat array. `design` is (size, rows).

    Everything is written for each row's likelier side, whose probability cannot overflow.
    """
    z = np.einsum("i,ij->j", x, design)
    odds_against = np.exp(-np.abs(z))
    likelier = 1 / (1 + odds_against)
    unlikelier = odds_against * likelier
    # 1 for a negative row with z >= 0, -1 for a positive row with z < 0, and else 0.
    miss = np.subtract(~np.signbit(z), truth, dtype=np.float64)
    residual = miss - np.copysign(unlikelier, z)
    curvature = unlikelier * likelier
    if weights is None:
        products = np.multiply.reduceat(likelier, range(0, len(z), FACTORS_PER_LOG))
        loss = (miss * z).sum() - np.log(products).sum()
    else:
        loss = ((miss * z - np.log(likelier)) * weights).sum()
        residual *= weights
        curvature *= weights
    # einsum, because BLAS would start threads of its own for these thin products.
    gradient = np.einsum("ij,j->i", design, residual)
    hessian = np.einsum("ik,jk->ij", design * curvature, design)
    return np.concatenate([[loss], gradient, hessian.ravel()])
