"""A policy for a goal, with all that is shown about it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..data import Predictions, View, require_labels, view_for
from ..util import Array, CalibrationError
from . import policy as policies
from . import statements
from .choice import ThresholdChoice
from .choosing import Chooser
from .costs import cost_table, decisions_for, least_cost_policy
from .curve import Curves, curves_of
from .goal import Goal
from .per_class import class_parts, rules_per_class, rules_per_tag, top_view
from .policy import REVIEW, Policy
from .search import Search


def choose_policy(
    calibrated: Predictions,
    goal: Goal,
    *,
    raw: Predictions | None = None,
    uncalibrated: Predictions | None = None,
    file_rows: int | None = None,
) -> "Decision":
    """Find the policy that meets a goal.

    Parameters
    ----------
    calibrated : Predictions
    goal : Goal
    raw : Predictions, optional
        The same rows before a rising map with one score per row or tag. Cuts are then tested in
        their order, so the rows of the fit count too.
    uncalibrated : Predictions, optional
        The same rows before any map, to compare with.
    file_rows : int, optional
        The rows of the whole file, if these are only part of it.
    """
    require_labels(calibrated)
    before = uncalibrated or raw
    by_order = goal.by_order or calibrated.kind == "multilabel"
    chooser = Chooser(calibrated, goal, raw if by_order else None, file_rows)
    if goal.costs:
        policy = least_cost_policy(chooser, goal.costs)
        return Decision(chooser, policy, policy.rules, before)
    rules = _rules(chooser)
    return Decision(chooser, _policy_of(chooser, rules), rules, before)


def _has_rule_per_class(chooser: Chooser) -> bool:
    goal = chooser.goal
    return goal.each_class or (chooser.data.kind == "multilabel" and goal.of_class is None)


def _rules(chooser: Chooser) -> tuple[ThresholdChoice, ...]:
    data, goal = chooser.data, chooser.goal
    needs_two = "npv" if goal.npv else goal.metric
    if needs_two in ("npv", "accuracy") and data.kind != "binary":
        raise CalibrationError(
            "This goal is for two classes.",
            "Leave out {}; {} alone accepts the sure answers and leaves the rest.",
            needs_two,
            "precision",
        )
    if _has_rule_per_class(chooser):
        return tuple((rules_per_tag if data.kind == "multilabel" else rules_per_class)(chooser))
    sides = [(goal.metric, goal.target), ("npv", goal.npv)]
    return tuple(
        chooser.choose(_search(chooser, metric), target, goal.of_class)
        for metric, target in sides
        if target is not None
    )


def _search(chooser: Chooser, metric: str) -> Search:
    if metric == "accuracy":
        return chooser.search_in(top_view(chooser.data)[0])
    if metric == "npv":
        return chooser.search(chooser.data.classes[0], "npv")
    return chooser.search(chooser.goal.of_class)


def _policy_of(chooser: Chooser, rules: tuple[ThresholdChoice, ...]) -> Policy | None:
    kind, classes = chooser.data.kind, chooser.data.classes
    reached = tuple(rule for rule in rules if rule.value is not None)
    if _has_rule_per_class(chooser):
        form = policies.PerTag if kind == "multilabel" else policies.PerClass
        return form(kind, classes, reached) if reached else None
    if len(reached) < len(rules):
        return None
    if len(rules) == 1:
        return policies.of_rule(kind, classes, rules[0])
    flag, clear = rules
    return policies.Band(kind, classes, flag, clear) if flag.cut > clear.cut else None


@dataclass(frozen=True, eq=False)
class Decision:
    """`policy` is None if the goal is out of reach. `rules` includes those that are."""

    chooser: Chooser
    policy: Policy | None
    rules: tuple[ThresholdChoice, ...]
    uncalibrated: Predictions | None

    @property
    def goal(self) -> Goal:
        return self.chooser.goal

    @property
    def data(self) -> Predictions:
        """The calibrated rows that all figures here count."""
        return self.chooser.data

    @property
    def proves_any(self) -> bool:
        """Whether some rule passed a test, exact or approximate."""
        rules = self.policy.rules if self.policy else ()
        return any(rule.evidence in ("guaranteed", "approximate") for rule in rules)

    @cached_property
    def answer(self) -> str:
        """The lead sentence. It holds no user's text."""
        if self.policy and self.costs is not None:
            return statements.cost_answer(self.policy, self._shown, self.costs)
        if _has_rule_per_class(self.chooser):
            return statements.per_class_answer(self.rules, self.data.kind, self.review_share)
        if missed := [rule.notes[-1] for rule in self.rules if rule.value is None]:
            return missed[0]
        if self.policy is None:
            return statements.crossing(*self._shown)
        return statements.answer(self.policy, self._shown, self.review_share)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Why there is no guarantee, or what it costs and assumes; and what is out of reach."""
        notes = [note for rule in self.rules for note in rule.notes if note != self.answer]
        if _has_rule_per_class(self.chooser):
            notes += statements.per_class_notes(self.rules, self.data)
        if self.policy and any(rule.confidence for rule in self.policy.rules):
            if len(self.rules) == 1 and "Empirical" in self.by_rule:
                notes.append(statements.price(self.rules[0], self.by_rule["Empirical"]))
            notes.append(statements.ASSUMPTIONS)
        if self.policy and self.data.weights is not None:
            notes.append(statements.WEIGHTED)
        return tuple(dict.fromkeys(notes))

    @property
    def statement(self) -> str | None:
        """The policy in words, with class names."""
        return statements.describe(self.policy) if self.policy else None

    @cached_property
    def by_rule(self) -> dict[str, ThresholdChoice]:
        """The one or two cuts to mark on the curves, and beside a single one the empirical cut."""
        found = [rule for rule in self.rules if rule.value is not None]
        if self.curves is None:
            return {}
        if len(self.rules) == 2:
            named = zip(("Flag", "Clear"), self.rules, strict=True)
            return {name: rule for name, rule in named if rule in found}
        if not self.goal.promises:
            name = {"cost": "Least cost", "budget": "Budget"}.get(self.goal.metric, "Empirical")
            return {name: found[0]} if found else {}
        # Where its assumptions fail, the tested rule is merely cautious.
        rules = {r.evidence.replace("observed", "cautious").title(): r for r in found}
        plain = replace(self.chooser, goal=replace(self.goal, confidence=None))
        (empirical,) = _rules(plain)
        return rules if empirical.value is None else rules | {"Empirical": empirical}

    @cached_property
    def curves(self) -> Curves | None:
        """None for a rule per class, and for a cost matrix: no one score is cut there."""
        if _has_rule_per_class(self.chooser) or not self.rules:
            return None
        return curves_of(self._view(self.uncalibrated or self.data), self._view(self.data))

    def shown(self, rule: ThresholdChoice) -> str:
        """A rule's threshold, in as few digits as select the same rows."""
        if _has_rule_per_class(self.chooser):
            return statements.shortened(rule.cut, self._parts[rule.of_class].probability)
        clears = rule.at_most
        scores = self._view(self.data).probability
        return statements.shortened(rule.cut, scores, at_most=clears or rule.metric == "npv")

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per rule. `shown` is the threshold as text; `rows` the true rows of its class."""
        classes, labels, counts = self.data.classes, require_labels(self.data), self.data.counts
        if self.data.kind == "multilabel":
            totals = labels.sum(axis=0) if counts is None else counts @ labels
        else:
            totals = np.bincount(labels, counts, len(classes))
        sizes = dict(zip(classes, totals.astype(int).tolist(), strict=True))
        rows = [
            {
                "class": rule.of_class,
                "target": rule.target,
                "threshold": rule.value,
                "shown": None if rule.value is None else self.shown(rule),
                **{name: getattr(rule, name) for name in ("precision", "recall", "selected")},
                "rows": sizes.get(rule.of_class or "", rule.true_positives + rule.false_negatives),
                "evidence": "out of reach" if rule.value is None else rule.evidence,
                "best_target": rule.best_target,
            }
            for rule in self.rules
        ]
        numbers = ("threshold", "precision", "recall", "selected", "best_target")
        return pd.DataFrame(rows).astype(dict.fromkeys(numbers if rows else (), float))

    @cached_property
    def decided(self) -> Array | None:
        """`policy.decide` for each of the rows."""
        return None if self.policy is None else decisions_for(self.policy, self.data)

    @cached_property
    def review_share(self) -> float:
        """The weighted share of rows that get no class."""
        if self.decided is None or self.data.kind == "multilabel":
            return 0.0
        return float(np.average(self.decided == REVIEW, weights=self.data.design.row_weights))

    @cached_property
    def confusion(self) -> pd.DataFrame | None:
        """Observed rows by true class (down) and decision (across). For tags, a row per tag."""
        if self.policy is None or self.decided is None:
            return None
        if self.data.kind == "multilabel":
            names = ["true_positives", "false_positives", "false_negatives", "true_negatives"]
            cells = {r.of_class: [getattr(r, name) for name in names] for r in self.policy.rules}
            return pd.DataFrame.from_dict(cells, orient="index", columns=names)
        classes, width = list(self.data.classes), len(self.data.classes) + 1
        cell = require_labels(self.data).astype(np.intp) * width + self.decided % width
        counts = np.bincount(cell, self.data.counts, len(classes) * width).astype(np.int64)
        table = pd.DataFrame(counts.reshape(-1, width), classes, [*classes, "(review)"])
        return table if self.review_share else table.iloc[:, :-1]

    @cached_property
    def costs(self) -> pd.DataFrame | None:
        """For a cost goal: policy, and its cost per 1,000 rows with the interval low to high."""
        if self.policy is None or self.goal.costs is None:
            return None
        scores = {"calibrated": self.data, "raw scores": self.uncalibrated}
        given = {name: rows for name, rows in scores.items() if rows}
        return cost_table(self.policy, self.goal.costs, self.goal.of_class, given)

    @property
    def _shown(self) -> list[str]:
        return [self.shown(rule) for rule in self.rules[:2]]

    @cached_property
    def _parts(self) -> dict[str | None, View]:
        return dict(zip(self.data.classes, class_parts(self.data), strict=True))

    def _view(self, data: Predictions) -> View:
        if self.goal.metric == "accuracy":
            return top_view(data)[0]
        return view_for(data, self.goal.of_class)
