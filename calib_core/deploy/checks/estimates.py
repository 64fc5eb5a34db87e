"""What the scores alone suggest: the base rate (Saerens et al. 2002), precision and recall."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from ...calibrator import Calibrator, Reference
from ...util import Array
from .choices import choices_of, headline_rules, rule_count
from .sizes import ratio
from .tally import Tally

EDGE = 1e-9  # a share this near 0 or 1 stands for that end
ROWS_PER_CLASS = 20  # fewer leave the classes' shares to chance
MAX_STEPS = 300
LOG_ODDS_PRECISION = 1e-6


class PrecisionAndRecall(NamedTuple):
    precision: float | None = None
    recall: float | None = None


@dataclass(frozen=True, eq=False)
class Estimates:
    base_rate: Array | None  # one share, or one per class or tag
    plain: PrecisionAndRecall  # if each score still means the same probability
    adjusted: PrecisionAndRecall  # if only the base rate has moved


def estimate(tally: Tally, is_weighted: bool) -> Estimates:
    """From the rows that the tally has kept, with their weights or without."""
    calibrator, reference, policy = tally.calibrator, tally.reference, tally.calibrator.policy
    weights, kept = tally.kept.rows()
    if is_weighted:
        weights = weights * kept["weights"]
    q = kept["q"]

    def expected(true_probabilities: Array) -> PrecisionAndRecall:
        if policy is None:
            return PrecisionAndRecall()
        choices = choices_of(policy, q, kept.get("predicted"), kept.get("policy_segments"))
        headline = np.arange(rule_count(policy) + 1)[headline_rules(policy)]
        counted = weights[:, None] * np.isin(choices.rule, headline)
        wanted = counted * choices.truth_of_given(policy, true_probabilities)
        return precision_and_recall(
            hits=(wanted * choices.is_selected).sum(),
            selected=(counted * choices.is_selected).sum(),
            wanted=wanted.sum(),
        )

    if reference is None or not _can_estimate(calibrator, reference, len(q)):
        return Estimates(None, expected(q), PrecisionAndRecall())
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


def precision_and_recall(hits: float, selected: float, wanted: float) -> PrecisionAndRecall:
    return PrecisionAndRecall(
        float(hits / selected) if selected else None, float(hits / wanted) if wanted else None
    )


def _can_estimate(calibrator: Calibrator, reference: Reference, rows: int) -> bool:
    if calibrator.kind == "multiclass":
        return min(reference.rows, rows) >= ROWS_PER_CLASS * len(calibrator.classes)
    return calibrator.kind != "top-label"


def _positive_share(q: Array, weights: Array, then: float) -> float:
    """The share of positives under which these probabilities are most likely.

    At the share s, a row's likelihood is proportional to s q / then + (1 - s) (1 - q) / (1 - then).
    The log likelihood is concave, so its peak is the one root of its slope.
    """
    if_negative = (1 - q) / (1 - then)
    gain_if_positive = q / then - if_negative

    def slope(log_odds: float) -> float:
        likelihoods = if_negative + expit(log_odds) * gain_if_positive
        return float(weights @ (gain_if_positive / likelihoods))

    if np.ptp(q) < EDGE:  # such scores say nothing
        return float(q[0])
    low, high = logit(EDGE), logit(1 - EDGE)
    if slope(low) <= 0:
        return EDGE
    if slope(high) >= 0:
        return 1 - EDGE
    while high - low > LOG_ODDS_PRECISION:  # importing scipy.optimize would take ten times as long
        middle = (low + high) / 2
        low, high = (middle, high) if slope(middle) > 0 else (low, middle)
    return float(expit((low + high) / 2))


def _class_shares(likelihoods: Array, weights: Array, shares: Array) -> Array:
    """The same for many classes, by EM. `likelihoods` has the shape (rows, classes)."""
    for _ in range(MAX_STEPS):
        earlier = shares
        shares = shares * (ratio(weights, likelihoods @ shares) @ likelihoods)
        if np.abs(shares - earlier).sum() < 1e-5:
            break
    return shares
