"""A rule table or a cost matrix in `decisions.policies`, as expressions."""

from typing import NamedTuple

import numpy as np

from ....data import UNSEEN
from ....decisions import Policy, policies
from ....util import Array
from .. import tree
from ..tree import Expr
from .segments import SegmentCodes

NEVER = 2.0  # the cut of a class or segment without a rule: no probability reaches it


class Decisions(NamedTuple):
    selected: Expr  # as `Policy.selects`
    decided: Expr | None  # as `Policy.decide`; None where `selected` is all that can be known


def decisions(policy: Policy, q: Expr, predicted: Expr | None, codes: SegmentCodes) -> Decisions:
    """`predicted` is the index of a top-label row's class, where the export reads it."""
    if isinstance(policy, policies.LeastCost):
        decided = _least_cost(policy, q)
    elif policy.all_matches:
        return Decisions((q >= _cuts(policy.cuts)).named("selected"), None)
    elif policy.form == "band":
        decided = _first_match(policy, q)
    else:
        score, candidate = _candidate(policy, q, predicted)
        reaches = (score >= _cut(policy, candidate, codes)).named("reaches")
        if candidate is None:
            return Decisions(reaches, None)
        decided = tree.where(reaches, candidate, policy.otherwise, "index").named("decided")
        if policy.is_one_cut:
            return Decisions(reaches, decided)
    selected = decided.equals(1) if policy.kind == "binary" else decided > policies.REVIEW
    return Decisions(selected, decided)


def _candidate(
    table: policies.RuleTable, q: Expr, predicted: Expr | None
) -> tuple[Expr, Expr | None]:
    """The probability of the one class that a row could be given, and that class if known."""
    if table.kind == "top-label":
        return q, predicted
    if table.on_top and table.kind == "binary":
        top = tree.where(q > 0.5, 1, 0, "index").named("top_class")
        return tree.maximum(q, 1 - q).named("highest"), top
    if table.on_top:
        highest = tree.row_max(q).named("highest")
        return highest, tree.first_true(q >= highest).named("top_class")
    index = table.rule_classes[0]
    assert index is not None
    candidate = tree.constant(index, type="index")
    if table.kind == "multiclass":
        return tree.column(q, index), candidate
    return q if index == 1 else 1 - q, candidate


def _cut(table: policies.RuleTable, candidate: Expr | None, codes: SegmentCodes) -> Expr:
    """The cut that each row must reach: that of its segment, of its class, or the only one."""
    if table.segment_column is not None:
        code = codes[table.segment_column]
        entry = tree.where(code > UNSEEN, code, len(table.cuts) - 1, "index").named("entry")
        return tree.pick(_cuts(table.cuts), entry).named("threshold")
    if table.form == "per-class":
        assert candidate is not None
        # An unknown class (-1) takes any cut: it is decided as -1, which is review, either way.
        entry = tree.maximum(candidate, 0) if table.kind == "top-label" else candidate
        return tree.pick(_cuts(table.cuts), entry).named("threshold")
    return tree.constant(min(table.rules[0].cut, NEVER), "THRESHOLD")


def _cuts(cuts: Array) -> Expr:
    return tree.constant(cuts.clip(max=NEVER), "THRESHOLDS")


def _first_match(band: policies.RuleTable, q: Expr) -> Expr:
    decided = tree.constant(band.otherwise, type="index")
    for rule, index in reversed(list(zip(band.rules, band.rule_classes, strict=True))):
        assert index is not None
        if rule.at_most:
            holds = q <= tree.constant(rule.cut, "CLEAR_UP_TO")
        else:
            holds = q >= tree.constant(rule.cut, "FLAG_FROM")
        decided = tree.where(holds, index, decided, "index").named("decided")
    return decided


def _least_cost(policy: policies.LeastCost, q: Expr) -> Expr:
    expected = tree.matrix_product(q, tree.constant(np.array(policy.costs), "COSTS"))
    expected = expected.named("expected_costs")
    least = (tree.row_min(expected) + tree.constant(policy.tie, "TIE")).named("least")
    action = tree.first_true(expected <= least).named("action")
    is_class = action < len(policy.classes)  # the action after the classes is review
    return tree.where(is_class, action, policies.REVIEW, "index").named("decided")
