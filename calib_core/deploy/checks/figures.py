"""The figures of the whole policy, as opposed to those of each rule."""

import numpy as np

from ...calibrator import Calibrator
from .choices import headline_rules
from .estimates import PrecisionAndRecall, precision_and_recall
from .judging import Judgement
from .rates import FALSE_NEGATIVE, FALSE_POSITIVE, TRUE_POSITIVE
from .rows import SELECTED, UNKNOWN


def share_selected(calibrator: Calibrator, judgement: Judgement) -> float | None:
    """Of all rows. Where a row can get many classes or tags, it is the mean over those."""
    policy = calibrator.policy
    if policy is None or not judgement.support.has_all_scores:
        return None
    table = judgement.all_rows.rules.weight[headline_rules(policy)]
    choices = table.sum() if policy.all_matches else judgement.all_rows.coverage.weight.sum()
    return float(table[:, SELECTED].sum() / choices)


def share_selected_then(calibrator: Calibrator) -> float | None:
    """None if a rule was edited or chosen on other scores, which costs it its digest."""
    policy = calibrator.policy
    if policy is None or not policy.rules:
        return None
    rules = policy.rules[headline_rules(policy)]
    if policy.form == "per-segment":
        return None  # each rule knows only its own segment's share
    if not all(rule.digest and rule.selected is not None for rule in rules):
        return None
    shares = np.array([rule.selected for rule in rules])
    return float(shares.mean() if policy.all_matches else shares.sum())


def set_size(calibrator: Calibrator, judgement: Judgement) -> float | None:
    policy, all_rows = calibrator.policy, judgement.all_rows
    if policy is None or policy.form != "sets" or not judgement.support.has_all_scores:
        return None
    return float(all_rows.rules.weight[:, SELECTED].sum() / all_rows.coverage.weight.sum())


def observed_rates(calibrator: Calibrator, judgement: Judgement) -> PrecisionAndRecall:
    """Each is given only if the labelled rows stand for those that it depends on."""
    policy, support = calibrator.policy, judgement.support
    if policy is None:
        return PrecisionAndRecall()
    table = judgement.sums.rules[headline_rules(policy)].sum(axis=0)
    hits = table.weight[TRUE_POSITIVE]
    rates = precision_and_recall(
        hits, hits + table.weight[FALSE_POSITIVE], hits + table.weight[FALSE_NEGATIVE]
    )
    if support.is_full:
        return rates
    promise = judgement.promise
    is_measured = promise is not None and promise.metric == "precision" and promise.low is not None
    are_all_labelled = support.are_others_counted and not table.rows[SELECTED, UNKNOWN]
    return PrecisionAndRecall(rates.precision if is_measured or are_all_labelled else None)
