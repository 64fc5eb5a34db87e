"""Temperature scaling: q = softmax(z / T), or sigmoid(z / T), T > 0.

Guo, Pleiss, Sun and Weinberger 2017, "On calibration of modern neural networks". The log loss is
convex in 1 / T, the inverse temperature, so that is what is solved for.
"""

import numpy as np

from ..data import Predictions, View, cached, require_labels, values_of
from ..util import Array, sum_blocks
from .epsilon import UNSEEN_MISTAKE, fit_epsilon, negligible_epsilon, search_epsilon
from .fitted import Fitted, by_log_loss
from .logistic import fit_logistic
from .maps import Temperature
from .newton import WARM_TOLERANCE, Objective, Solution, minimise

MIN_INVERSE = 1e-6
SEARCH_CELLS = 1_000_000  # the search for epsilon samples a larger table
# From this many cells, one step from a subsample's fit is enough: it leaves T within about 1e-5.
LARGE_TABLE, LARGE_TABLE_TOLERANCE = 5_000_000, 1e-3
NARROW = 48  # NumPy reduces rows shorter than this faster when they are laid out as columns


def fit(view: View) -> Fitted:
    epsilon = fit_epsilon(view, _solve_binary)
    return _fitted(_solve_binary(view, epsilon), epsilon)


def fit_classes(data: Predictions) -> Fitted:
    return _fitted(*solve_classes(data))


def _fitted(solution: Solution, epsilon: float) -> Fitted:
    inverse = float(solution.x[0])
    mapping = Temperature(1 / inverse, epsilon)
    flipped = inverse < 2 * MIN_INVERSE
    return by_log_loss(mapping, solution.loss, solution.converged, flipped=flipped)


def _solve_binary(view: View, epsilon: float) -> Solution:
    features = [view.logits(epsilon)]
    return fit_logistic(
        features, view.outcome, view.row_weights, intercept=False, least_weight=MIN_INVERSE
    )


@cached
def solve_classes(data: Predictions) -> tuple[Solution, float]:
    """1 / T and epsilon. The vector and matrix methods start from these too."""
    values, labels, weights = values_of(data), require_labels(data), data.design.row_weights
    if data.scale == "logit":
        return _solve_multiclass(values, None, labels, weights), 0.0
    epsilon = negligible_epsilon(values)
    if values.min() == 0:
        epsilon = _epsilon_for_zeros(values, labels, weights, epsilon)
    return _solve_multiclass(values, epsilon, labels, weights), epsilon


def _epsilon_for_zeros(
    values: Array, labels: Array, weights: Array | None, smallest: float
) -> float:
    """Search on a sample. Rows whose true class got an exact zero decide it, so all are kept."""
    rows = np.arange(len(values))
    stride = max(1, values.size // SEARCH_CELLS)
    is_decisive = values[rows, labels] == 0
    kept = np.flatnonzero(is_decisive | (rows % stride == 0))
    sample, truth = values[kept], labels[kept]
    sample_weights = np.where(is_decisive[kept], 1.0, stride)
    if weights is not None:
        sample_weights *= weights[kept]
    if not is_decisive.any():
        surest = values[np.where(values.min(axis=1) == 0, values.max(axis=1), 0).argmax()]
        sample, truth = np.vstack([sample, surest]), np.append(truth, surest.argmin())
        sample_weights = np.append(sample_weights, UNSEEN_MISTAKE)

    def loss_at(epsilon: float) -> float:
        return _solve_multiclass(sample, epsilon, truth, sample_weights).loss

    return search_epsilon(loss_at, smallest)


def logit_block(block: Array, epsilon: float | None) -> Array:
    """log(p + epsilon), in the block's own precision where that holds it. None: given as logits."""
    if epsilon is None:
        return block
    if epsilon < 1e-37:
        block = block.astype(np.float64, copy=False)
    return np.log(block + epsilon)


def _solve_multiclass(
    values: Array, epsilon: float | None, labels: Array, weights: Array | None
) -> Solution:
    def on_every(stride: int) -> Objective:
        table, truth = values[::stride], labels[::stride]
        row_weights = None if weights is None else weights[::stride]
        total = len(truth) if row_weights is None else row_weights.sum()

        def objective(x: Array) -> tuple[float, Array, Array]:
            def block(rows: slice) -> Array:
                terms = _row_terms(logit_block(table[rows], epsilon), truth[rows], float(x[0]))
                if row_weights is not None:
                    terms = terms * row_weights[rows]
                return terms.sum(axis=1, dtype=np.float64)

            width = max(1, table.shape[1] // 2)
            loss, slope, curvature, skew = sum_blocks(block, len(table), width) / total
            return loss, np.array([slope]), np.array([[_along_step(slope, curvature, skew)]])

        return objective

    least = np.array([MIN_INVERSE])
    tolerance = LARGE_TABLE_TOLERANCE if values.size >= LARGE_TABLE else WARM_TOLERANCE
    return minimise(on_every, len(values), start=least, lower=least, warm_tolerance=tolerance)


def _along_step(slope: float, curvature: float, skew: float) -> float:
    """The curvature halfway along Newton's step. Using it is Halley's method."""
    if curvature <= 0:
        return 0.0
    halfway = curvature - skew * slope / curvature / 2
    return min(max(halfway, curvature / 2), 2 * curvature)


def _row_terms(z: Array, truth: Array, inverse: float) -> Array:
    """Each row's loss, and its first three derivatives in 1 / T: the shape (4, rows).

    Under the calibrated probabilities, those are the mean logit less the true class's, and the
    second and third central moments of the logits.
    """
    by_class = np.ascontiguousarray(z.T) if z.shape[1] < NARROW else z.T
    below_top = by_class - by_class.max(axis=0)
    powers = below_top * inverse
    np.exp(powers, out=powers)
    total = np.einsum("ij->j", powers)
    powers *= below_top
    mean = np.einsum("ij->j", powers) / total
    powers *= below_top
    mean_square = np.einsum("ij->j", powers) / total
    mean_cube = np.einsum("ij,ij->j", powers, below_top) / total
    variance = mean_square - mean * mean
    third_moment = mean_cube - mean * (mean_square + 2 * variance)
    of_truth = below_top[truth, np.arange(len(truth))]
    loss = np.log(total) - inverse * of_truth
    return np.array([loss, mean - of_truth, variance, third_moment])
