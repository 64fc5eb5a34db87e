"""Which rules each goal calls for, and which table holds them."""

from collections.abc import Sequence

from . import policy as policies
from .bands import band_rules, clearing_search
from .chooser import RuleChooser
from .f_scores import best_f_rules
from .least_cost import least_cost_policy
from .per_part import (
    rules_against_the_rest,
    rules_per_segment,
    rules_per_top_class,
    segments_of,
    top_view,
)
from .policy import Policy
from .rule import ThresholdChoice
from .sets import coverage_rule, coverage_rules_per_class


def policy_and_rules(chooser: RuleChooser) -> tuple[Policy | None, tuple[ThresholdChoice, ...]]:
    """The policy, or None if it is out of reach; and every rule, within reach or not."""
    goal, kind, classes = chooser.goal, chooser.data.kind, chooser.data.classes
    if goal.costs is not None:
        policy = least_cost_policy(chooser, goal.costs)
        return policy, policy.rules

    if goal.npv is not None:
        assert goal.target is not None
        flag, clear = band_rules(chooser, goal.target, goal.npv)
        if flag.value is None or clear.value is None or flag.cut < clear.cut:
            return None, (flag, clear)
        return policies.band(kind, classes, flag, clear), (flag, clear)

    if goal.each_segment is not None:
        column, rows_of = segments_of(chooser.data, goal.each_segment)
        rules = tuple(rules_per_segment(chooser, rows_of))
        reached = _reached(rules)
        return policies.per_segment(kind, classes, reached, column) if reached else None, rules

    rules = tuple(_rules_by_class(chooser))
    reached = _reached(rules)
    if not reached:
        return None, rules
    if kind == "multilabel" or goal.metric == "coverage":
        return policies.all_that_match(kind, classes, reached), rules
    if goal.each_class:
        return policies.per_class(kind, classes, reached), rules
    return policies.of_rule(kind, classes, reached[0]), rules


def _reached(rules: Sequence[ThresholdChoice]) -> list[ThresholdChoice]:
    return [rule for rule in rules if rule.value is not None]


def _rules_by_class(chooser: RuleChooser) -> list[ThresholdChoice]:
    """A rule for each class or tag where the goal asks for that, and otherwise one."""
    goal = chooser.goal
    if goal.beta is not None:
        return list(best_f_rules(chooser, goal.beta))
    if goal.each_class and goal.metric == "coverage":
        return coverage_rules_per_class(chooser)
    if goal.each_class:
        return list(rules_per_top_class(chooser))
    if chooser.data.kind == "multilabel" and goal.of_class is None:
        return list(rules_against_the_rest(chooser))
    return [one_rule(chooser)]


def one_rule(chooser: RuleChooser) -> ThresholdChoice:
    """The rule of a goal with one target and one cut."""
    goal = chooser.goal
    assert goal.target is not None
    if goal.metric == "coverage":
        return coverage_rule(chooser, goal.target)
    if goal.metric == "accuracy":
        raw = None if chooser.raw is None else top_view(chooser.raw)
        search = chooser.search_in(top_view(chooser.data), raw=raw)
    elif goal.metric == "npv":
        search = clearing_search(chooser)
    else:
        search = chooser.search(goal.of_class)
    return chooser.choose(search, goal.target, goal.of_class)
