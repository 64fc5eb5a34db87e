"""Temperature scaling: q = softmax(z / T), or sigmoid(z / T), T > 0 (Guo et al. 2017).

The log loss is convex in 1 / T, so that is what is solved for.
"""

import numpy as np

from ..data import Predictions, View, cached, require_labels, values_of
from ..util import Array, sum_blocks
from . import epsilon
from .fitted import Fitted, by_log_loss
from .logistic import fit_logistic
from .maps import Temperature
from .newton import Objective, Solution, minimise

MIN_INVERSE = 1e-6
SEARCH_CELLS = 1_000_000
NARROW = 48  # NumPy reduces rows shorter than this faster when they are laid out as columns


def fit(view: View) -> Fitted:
    e = epsilon.for_view(view, lambda rows, e: _solve_binary(rows, e).loss)
    return _fitted(_solve_binary(view, e), e)


def fit_classes(data: Predictions) -> Fitted:
    return _fitted(*solve_classes(data))


def _fitted(solution: Solution, e: float) -> Fitted:
    inverse = float(solution.x[0])
    flipped = inverse < 2 * MIN_INVERSE
    return by_log_loss(Temperature(1 / inverse, e), solution.loss, solution.converged, flipped)


@cached
def solve_classes(data: Predictions) -> tuple[Solution, float]:
    """1 / T and e. The vector and matrix methods start from these too."""
    values, labels = values_of(data), require_labels(data)
    if data.scale == "logit":
        return _solve_multiclass(values, None, labels, data.design.row_weights), 0.0
    e = epsilon.negligible(values)
    if values.min() == 0:
        # Rows whose truth got an exact zero decide e, so the sample keeps them all.
        stride = max(1, values.size // SEARCH_CELLS)
        decisive = values[np.arange(len(values)), labels] == 0
        kept = np.flatnonzero(decisive | (np.arange(len(values)) % stride == 0))
        weights = np.where(decisive, 1, stride) * (
            1 if data.design.row_weights is None else data.design.row_weights
        )
        sample = values[kept], labels[kept], weights[kept]
        e = epsilon.search(lambda e: _solve_multiclass(sample[0], e, *sample[1:]).loss, e)
    return _solve_multiclass(values, e, labels, data.design.row_weights), e


def _solve_binary(view: View, e: float) -> Solution:
    z = view.logits(e)
    return fit_logistic(
        [z], view.outcome, view.row_weights, intercept=False, least_weight=MIN_INVERSE
    )


def logit_block(block: Array, e: float | None) -> Array:
    """Logits in the block's own precision, unless e is too small for float32 to hold."""
    if e is None:
        return block
    return np.log((block if e > 1e-37 else block.astype(np.float64, copy=False)) + e)


def _solve_multiclass(
    values: Array, e: float | None, labels: Array, mass: Array | None
) -> Solution:
    def on_every(stride: int) -> Objective:
        table, truth = values[::stride], labels[::stride]
        weights = np.ones(len(truth)) if mass is None else mass[::stride].astype(np.float64)

        def objective(x: Array) -> tuple[float, Array, Array]:
            def block(rows: slice) -> Array:
                terms = _row_terms(logit_block(table[rows], e), truth[rows], float(x[0]))
                return np.einsum("ij,j->i", terms, weights[rows])

            sums = sum_blocks(block, len(table), max(1, table.shape[1] // 2)) / weights.sum()
            return sums[0], sums[1:2], sums[2:, None].clip(min=0)

        return objective

    least = np.array([MIN_INVERSE])
    return minimise(on_every, len(values), least, least)


def _row_terms(z: Array, truth: Array, inverse: float) -> Array:
    """Each row's loss, and its first and second derivatives in 1 / T."""
    z = np.ascontiguousarray(z.T) if z.shape[1] < NARROW else z.T
    below = z - z.max(axis=0)
    shares = below * inverse
    np.exp(shares, out=shares)
    total = np.einsum("ij->j", shares)
    shares *= below
    mean = np.einsum("ij->j", shares) / total
    square = np.einsum("ij,ij->j", shares, below) / total
    of_truth = below[truth, np.arange(len(truth))]
    terms = [np.log(total) - inverse * of_truth, mean - of_truth, square - mean * mean]
    return np.array(terms, np.float64)
