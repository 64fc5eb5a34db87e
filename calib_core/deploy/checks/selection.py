"""Any policy as a few yes-or-no choices per row, one for each rule, and whether each is right."""

import numpy as np

from ...calibrator import Calibrator
from ...decisions import REVIEW, policies
from ...util import Array

BY_CLASS = (policies.PerClass, policies.PerTag)


def choices(calibrator: Calibrator, q: Array, predicted: Array | None) -> Array:
    """Whether each rule selects each row. A cost matrix has no rules, and gets one column."""
    policy = calibrator.policy
    if policy is None:
        return np.zeros((len(q), 0), bool)
    if isinstance(policy, policies.Threshold):
        return policy.selects(q)[:, None]
    decided, classes = policy.decide(q, predicted), _rule_classes(calibrator)
    if classes is None:
        return (decided != REVIEW)[:, None]
    return decided[:, classes] if calibrator.kind == "multilabel" else decided[:, None] == classes


def rightness(calibrator: Calibrator, q: Array, predicted: Array | None, truth: Array) -> Array:
    """Whether each rule would be right to select each row.

    `truth` is shaped like `q`. It holds outcomes or, for an estimate, their probabilities.
    """
    policy, classes = calibrator.policy, _rule_classes(calibrator)
    if policy is None:
        return np.zeros((len(q), 0))
    if calibrator.kind == "top-label":
        assert predicted is not None
        return truth[:, None] * (1 if classes is None else predicted[:, None] == classes)
    if calibrator.kind == "binary":
        truth = np.column_stack([1 - truth, truth])
    if classes is not None:
        return truth[:, classes]
    decided, top = policy.decide(q), q > 0.5 if q.ndim == 1 else q.argmax(axis=1)
    return np.take_along_axis(truth, np.where(decided == REVIEW, top, decided)[:, None], axis=1)


def headline(calibrator: Calibrator) -> slice:
    """The rules that the policy's precision, recall and share selected are about."""
    return slice(None if isinstance(calibrator.policy, BY_CLASS) else 1)


def share_selected(calibrator: Calibrator, shares: Array) -> float:
    """From each rule's share of the rows. A row can have many tags, so theirs is the mean."""
    shares = shares[headline(calibrator)]
    return float(shares.mean() if calibrator.kind == "multilabel" else shares.sum())


def _rule_classes(calibrator: Calibrator) -> Array | None:
    """The class that each rule selects rows for. None if that is the row's own top class."""
    policy = calibrator.policy
    match policy:
        case policies.Band():
            return np.array([1, 0] if policy.flag else [0])
        case policies.Threshold() if policy.index is not None or policy.kind == "binary":
            return np.array([1 if policy.index is None else policy.index])
        case policies.PerClass() | policies.PerTag():
            index = {name: place for place, name in enumerate(policy.classes)}
            return np.array([index[str(rule.of_class)] for rule in policy.rules])
    return None
