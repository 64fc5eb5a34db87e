"""Any policy as a few yes-or-no choices for each row, and whether each choice is right.

A threshold makes one choice for a row, a review band two, and a policy that weighs every class or
tag one for each. So there are never more choices than scores, however many rules there are.
"""

from dataclasses import dataclass

import numpy as np

from ...decisions import REVIEW, Policy, RuleTable
from ...util import Array


@dataclass(frozen=True, eq=False)
class Choices:
    """The arrays have the shape (rows, choices), or one that broadcasts to it."""

    rule: Array  # the index of the rule that makes the choice; `rule_count` if there is none
    is_selected: Array
    given_class: Array  # the class that the choice would give

    def truth_of_given(self, policy: Policy, truth: Array) -> Array:
        """Whether that class is the true one, from a `truth` that is shaped like the scores.

        `truth` holds 0 or 1, or for an estimate the calibrated probabilities.
        """
        if policy.kind == "top-label":
            return truth[:, None]
        if policy.kind == "binary":
            return np.where(self.given_class == 1, truth[:, None], 1 - truth[:, None])
        if self.is_selected.shape == truth.shape:
            return truth
        return np.take_along_axis(truth, self.given_class, axis=1)


def rule_count(policy: Policy) -> int:
    """A cost matrix has no rules. Its choice to give any class stands for one."""
    return max(len(policy.rules), 1)


def headline_rules(policy: Policy) -> slice:
    """The rules that the whole policy's precision, recall and share selected are about."""
    if policy.form == "band":
        return slice(1)
    if policy.form == "per-segment":  # the positives of a segment without a rule are missed
        return slice(None)
    return slice(rule_count(policy))


def choices_of(
    policy: Policy, q: Array, predicted: Array | None, segments: Array | None
) -> Choices:
    """The policy's choices on calibrated probabilities. The arguments are those of `decide`."""
    if not isinstance(policy, RuleTable):
        decided = policy.decide(q)
        is_given = decided != REVIEW
        given = np.where(is_given, decided, q.argmax(axis=1))
        return Choices(np.array([[0]]), is_given[:, None], given[:, None])

    if policy.all_matches or (policy.form == "per-class" and policy.kind == "multiclass"):
        classes = np.arange(len(policy.classes))[None]
        decided = policy.decide(q)
        is_given = decided if policy.all_matches else decided[:, None] == classes
        return Choices(_indices(policy, policy.rule_of_class[None]), is_given, classes)

    matched = policy.matched(q, predicted, segments)[:, None]
    if policy.form == "band":
        rules = np.arange(len(policy.rules))[None]
        return Choices(rules, matched == rules, np.array([policy.rule_classes]))

    given = _given_class(policy, q, predicted)
    if policy.form == "per-class":
        rule = np.where(given < 0, -1, policy.rule_of_class[given])
    elif policy.form == "per-segment":
        rule = policy.rule_of_segment[segments][:, None]
    else:
        rule = np.array([[0]])
    return Choices(_indices(policy, rule), matched >= 0, given)


def _given_class(policy: RuleTable, q: Array, predicted: Array | None) -> Array:
    """For a policy that makes one choice for a row."""
    if not policy.on_top:
        return np.array([[policy.rule_classes[0]]])
    if policy.kind == "binary":
        return (q > 0.5).astype(np.intp)[:, None]
    if policy.kind == "multiclass":
        return q.argmax(axis=1)[:, None]
    assert predicted is not None
    return predicted[:, None]


def _indices(policy: RuleTable, rule: Array) -> Array:
    return np.where(rule < 0, rule_count(policy), rule)


def row_costs(policy: Policy, q: Array, choices: Choices, truth: Array, is_known: Array) -> Array:
    """What each row's decision cost, for a policy that has `costs`. Tags are summed."""
    costs = np.array(policy.costs)  # by true class and action; REVIEW finds the last column
    if policy.form == "band":
        return costs[truth, policy.decide(q)]
    if policy.form == "least-cost":
        return costs[truth.argmax(axis=1), policy.decide(q)]
    each = costs[choices.truth_of_given(policy, truth), choices.is_selected.astype(np.intp)]
    return (each * is_known).sum(axis=1)
