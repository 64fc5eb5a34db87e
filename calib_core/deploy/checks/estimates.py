"""What the scores alone suggest: the base rate (Saerens et al. 2002), precision and recall."""

from dataclasses import dataclass

import numpy as np
import scipy
from scipy.special import expit, logit

from ...calibrator import Calibrator, Reference
from ...util import Array
from . import selection
from .sums import ratio
from .tally import Tally

EDGE = 1e-9  # a share this near 0 or 1 stands for that end
ROWS_PER_CLASS = 20  # fewer leave the classes' shares to chance
MAX_STEPS = 300


@dataclass(frozen=True, eq=False)
class Estimates:
    """`plain` and `adjusted` are (precision, recall), before and after moving the base rate."""

    base_rate: Array | None
    plain: tuple[float | None, float | None]
    adjusted: tuple[float | None, float | None] = None, None


def estimate(tally: Tally) -> Estimates:
    calibrator, reference = tally.calibrator, tally.reference
    weights, q, predicted = tally.kept.rows()
    chosen, ruled = selection.choices(calibrator, q, predicted), selection.headline(calibrator)

    def expected(truth: Array) -> tuple[float | None, float | None]:
        right = selection.rightness(calibrator, q, predicted, truth)
        parts = chosen * right, chosen, right
        return precision_and_recall(*(float((weights @ part)[ruled].sum()) for part in parts))

    if reference is None or not _can_estimate(calibrator, reference, len(q)):
        return Estimates(None, expected(q))
    then = reference.means.clip(EDGE, 1 - EDGE)
    if calibrator.kind == "multiclass":
        now = _class_shares(q / then, weights / weights.sum(), then)
        moved = q * (now / then)
        moved = ratio(moved, moved.sum(axis=1, keepdims=True))
    else:
        columns = zip(q.reshape(len(q), -1).T, then, strict=True)
        now = np.array([_positive_share(column, weights, share) for column, share in columns])
        moved = expit(logit(q) + logit(now) - logit(then))
    return Estimates(now.round(8), expected(q), expected(moved))


def precision_and_recall(
    hits: float, selected: float, wanted: float
) -> tuple[float | None, float | None]:
    return hits / selected if selected else None, hits / wanted if wanted else None


def _can_estimate(calibrator: Calibrator, reference: Reference, rows: int) -> bool:
    if calibrator.kind == "multiclass":
        return min(reference.rows, rows) >= ROWS_PER_CLASS * len(calibrator.classes)
    return calibrator.kind != "top-label"


def _positive_share(q: Array, weights: Array, then: float) -> float:
    """EM's fixed point, found directly: it is where the likelihood of the scores peaks."""
    negative = (1 - q) / (1 - then)
    difference = q / then - negative

    def slope(log_odds: float) -> float:
        return float(weights @ (difference / (negative + expit(log_odds) * difference)))

    if np.ptp(q) < EDGE:  # such scores say nothing
        return float(q[0])
    low, high = logit(EDGE), logit(1 - EDGE)
    if slope(low) <= 0 or slope(high) >= 0:
        return EDGE if slope(low) <= 0 else 1 - EDGE
    return float(expit(scipy.optimize.brentq(slope, low, high, xtol=1e-7)))


def _class_shares(likelihoods: Array, weights: Array, shares: Array) -> Array:
    for _ in range(MAX_STEPS):
        earlier, shares = shares, shares * (ratio(weights, likelihoods @ shares) @ likelihoods)
        if np.abs(shares - earlier).sum() < 1e-5:
            break
    return shares
