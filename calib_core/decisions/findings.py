"""The figures behind a policy: what it does to the rows that were counted."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..data import Predictions, View, class_views, require_labels, view_for
from ..util import Array
from . import sets
from .by_goal import policy_and_rules
from .chooser import RuleChooser
from .curves import (
    Curves,
    as_known,
    at_round_thresholds,
    coarse_curve,
    score_direction,
    thinned_curve,
)
from .cuts import Confusion, shortened, shortened_score
from .deciding import decisions_for, selections_for
from .f_scores import f_table
from .goal import Goal
from .least_cost import cost_table
from .per_part import rows_by_top_class, segments_of, top_view
from .policy import REVIEW, Policy
from .rule import ThresholdChoice

_RATES = ("precision", "recall", "specificity", "selected")


@dataclass(frozen=True, eq=False)
class Findings:
    """`policy` is None if the goal is out of reach. `rules` includes those that are."""

    chooser: RuleChooser
    policy: Policy | None
    rules: tuple[ThresholdChoice, ...]

    @property
    def goal(self) -> Goal:
        return self.chooser.goal

    @property
    def data(self) -> Predictions:
        """The calibrated rows that all figures here count."""
        return self.chooser.data

    @property
    def uncalibrated(self) -> Predictions | None:
        return self.chooser.uncalibrated

    @property
    def has_parts(self) -> bool:
        """Whether each class, tag or segment has a rule of its own."""
        goal = self.goal
        is_for_all_tags = self.data.kind == "multilabel" and goal.of_class is None
        return goal.each_class or goal.each_segment is not None or is_for_all_tags

    @property
    def cuts_one_score(self) -> bool:
        """Whether all rules cut the same score of the same rows, so that curves can show them."""
        return bool(self.rules) and not self.has_parts and self.goal.metric != "coverage"

    @cached_property
    def is_in_raw_units(self) -> bool:
        """Whether thresholds are shown on a plain score, such as a rating, not a probability."""
        raw, goal = self.uncalibrated, self.goal
        if raw is None or raw.scale != "score":
            return False
        cuts_either_side = goal.metric == "accuracy" or (goal.each_class and raw.kind == "binary")
        return not cuts_either_side and self.chooser.keeps_order

    @property
    def proves_any(self) -> bool:
        """Whether some rule passed a test, exact or approximate."""
        return any(rule.is_proven for rule in self.rules)

    @cached_property
    def marks(self) -> dict[str, ThresholdChoice]:
        """The cuts to mark on the curves, by name; beside a tested one, the plain empirical cut."""
        if not self.cuts_one_score:
            return {}
        if len(self.rules) == 2:
            named = {"Flag": self.rules[0], "Clear": self.rules[1]}
        elif self.goal.promises:
            # Where its assumptions fail, the tested rule is merely cautious.
            evidence = self.rules[0].evidence
            name = "Cautious" if evidence == "observed" else evidence.title()
            (empirical,) = self._rules_for(replace(self.goal, confidence=None))
            named = {name: self.rules[0], "Empirical": empirical}
        else:
            names = {"cost": "Least cost", "budget": "Budget", "fbeta": "Best F"}
            named = {names.get(self.goal.metric, "Empirical"): self.rules[0]}
        return {name: rule for name, rule in named.items() if rule.value is not None}

    @cached_property
    def curves(self) -> Curves | None:
        """None unless the policy `cuts_one_score`."""
        return self._curves(thinned_curve)

    @property
    def coarse_curves(self) -> Curves | None:
        """As `curves`, in steps of several rows, for a report."""
        return self._curves(coarse_curve)

    def _curves(self, of_view: Callable[[View], pd.DataFrame]) -> Curves | None:
        if not self.cuts_one_score:
            return None

        def curve(data: Predictions) -> pd.DataFrame:
            return as_known(of_view(self._view(data)), data, self.goal.of_class)

        return Curves(before=curve(self._comparable), after=curve(self.data))

    @cached_property
    def usual_thresholds(self) -> Curves | None:
        """What 0.5, 0.6 and so on select. None unless all raw scores are labelled probabilities."""
        raw = self.uncalibrated or self.data
        if not self.cuts_one_score or raw.scale == "score" or raw.design.gaps:
            return None
        return Curves(*(at_round_thresholds(self._view(data)) for data in (raw, self.data)))

    def shown(self, rule: ThresholdChoice, scores: Array | None = None) -> str:
        """A rule's threshold, in as few digits as select the same of these scores, or of all.

        In raw units it is a condition, such as "at least 4".
        """
        if self.is_in_raw_units:
            return self._raw_condition(rule)
        if scores is None:
            scores = self._scores_cut_by(rule)
        return shortened(rule.cut, scores, rule.at_most)

    def raw_cut(self, rule: ThresholdChoice) -> float:
        """For `is_in_raw_units`: the last raw score that the rule takes. NaN if it takes none."""
        assert self.uncalibrated is not None
        probability = self._view(self.data).probability
        is_taken = probability <= rule.cut if rule.at_most else probability >= rule.cut
        taken = self.uncalibrated.model_output.values[is_taken]
        if not len(taken):
            return np.nan
        return float(taken.min() if self._takes_high_scores(rule) else taken.max())

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per rule.

        `part` is its class, tag or segment, and `shown` its threshold as text. `rows` counts the
        rows that it should select, and `selected_rows` those that it does.
        """
        rows = []
        for rule, scores in zip(self.rules, self._scores_of_parts(), strict=True):
            is_reached = rule.value is not None
            rows.append(
                {
                    "part": rule.segment if self.goal.each_segment else rule.of_class,
                    "target": rule.target,
                    "threshold": rule.value,
                    "shown": self.shown(rule, scores) if is_reached else None,
                    **{name: getattr(rule, name) for name in _RATES},
                    "rows": self._true_rows(rule),
                    "selected_rows": rule.true_positives + rule.false_positives,
                    "evidence": rule.evidence if is_reached else "out of reach",
                    "best_target": rule.best_target,
                }
            )
        numbers = ("threshold", *_RATES, "best_target") if rows else ()
        return pd.DataFrame(rows).astype(dict.fromkeys(numbers, float))

    @cached_property
    def decided(self) -> Array | None:
        """`policy.decide` for each of the rows."""
        return None if self.policy is None else decisions_for(self.policy, self.data)

    @cached_property
    def selected(self) -> Array | None:
        """`policy.selects` for each of the rows."""
        return None if self.policy is None else selections_for(self.policy, self.data)

    @cached_property
    def review_share(self) -> float:
        """The weighted share of rows that get no class, or an empty set."""
        decided = self.decided
        if decided is None or self.data.kind == "multilabel":
            return 0.0
        is_reviewed = decided == REVIEW if decided.ndim == 1 else ~decided.any(axis=1)
        return float(np.average(is_reviewed, weights=self.data.design.row_weights))

    @cached_property
    def confusion(self) -> pd.DataFrame | None:
        """Observed rows by true class (down) and decision (across).

        For tags and prediction sets, each one's true and false positives and negatives.
        """
        if self.policy is None or self.decided is None:
            return None
        if self.policy.all_matches:
            return self._confusion_by_class(self.decided)
        classes = list(self.data.classes)
        actions = [*classes, "(review)"]
        action = np.where(self.decided == REVIEW, len(classes), self.decided)
        cell = require_labels(self.data).astype(np.intp) * len(actions) + action
        counts = np.bincount(cell, self.data.counts, len(classes) * len(actions)).astype(np.int64)
        table = pd.DataFrame(counts.reshape(len(classes), -1), classes, actions)
        return table if self.review_share else table[classes]

    @cached_property
    def costs(self) -> pd.DataFrame | None:
        """For a cost goal, the `cost_table`."""
        if self.policy is None or self.goal.costs is None:
            return None
        return cost_table(self.policy, self.goal.of_class, self.data, self.uncalibrated)

    @cached_property
    def f_scores(self) -> pd.DataFrame | None:
        """For the best F, the `f_table`. Its usual cut is on the model's own probabilities."""
        if self.goal.beta is None:
            return None
        raw = self.uncalibrated
        return f_table(self.rules, self.data, raw if raw and raw.scale != "score" else self.data)

    @cached_property
    def set_sizes(self) -> pd.DataFrame | None:
        """For prediction sets, their `size_shares`."""
        if self.goal.metric != "coverage" or self.decided is None:
            return None
        return sets.size_shares(self.decided, self.data)

    @cached_property
    def class_coverage(self) -> pd.DataFrame | None:
        """For prediction sets, each class's coverage, lowest first."""
        if self.goal.metric != "coverage" or self.decided is None:
            return None
        return sets.class_coverage(self.decided, self.data)

    def _rules_for(self, goal: Goal) -> tuple[ThresholdChoice, ...]:
        _, rules = policy_and_rules(replace(self.chooser, goal=goal))
        return rules

    @property
    def _comparable(self) -> Predictions:
        """The rows before calibration, if their scores can stand on the same axis."""
        raw = self.uncalibrated
        if raw is None or (raw.scale == "score" and not self.is_in_raw_units):
            return self.data
        return raw

    def _view(self, data: Predictions) -> View:
        if self.goal.metric == "accuracy":
            return top_view(data)
        return view_for(data, self.goal.of_class)

    def _scores_cut_by(self, rule: ThresholdChoice) -> Array:
        if rule.of_class is not None:
            return view_for(self.data, rule.of_class).probability
        if rule.metric == "coverage":
            return sets.true_class_view(self.data).probability
        return self._view(self.data).probability

    def _scores_of_parts(self) -> Iterator[Array | None]:
        """The probabilities that each rule cuts, where those are not the same for all."""
        if not self.has_parts:
            yield from (None for _ in self.rules)
            return
        if self.goal.each_segment is not None:
            scores = self._view(self.data).probability
            _, rows_of = segments_of(self.data, self.goal.each_segment)
            for rule in self.rules:
                yield scores if rule.segment is None else scores[rows_of[rule.segment]]
            return
        if self.goal.each_class and self.goal.metric != "coverage":
            top = top_view(self.data).probability
            each_class = (top[rows] for rows in rows_by_top_class(self.data))
        else:
            each_class = (view.probability for view in class_views(self.data))
        with_rule = {rule.of_class for rule in self.rules}
        for name, scores in zip(self.data.classes, each_class, strict=True):
            if name in with_rule:
                yield scores

    def _takes_high_scores(self, rule: ThresholdChoice) -> bool:
        assert self.uncalibrated is not None
        return (score_direction(self.uncalibrated, self.goal.of_class) > 0) != rule.at_most

    def _raw_condition(self, rule: ThresholdChoice) -> str:
        assert self.uncalibrated is not None
        output, cut = self.uncalibrated.model_output, self.raw_cut(rule)
        if np.isnan(cut):
            return "beyond every score seen"
        is_high = self._takes_high_scores(rule)
        if output.origin.levels:
            value = f'"{output.origin.levels[int(cut)]}"'
        else:
            value = shortened_score(cut, output.values, at_most=not is_high)
        return f"at least {value}" if is_high else f"at most {value}"

    @cached_property
    def _class_rows(self) -> dict[str, int]:
        labels, counts = require_labels(self.data), self.data.counts
        if self.data.kind == "multilabel":
            totals = labels.sum(axis=0) if counts is None else counts @ labels
        else:
            totals = np.bincount(labels, counts, len(self.data.classes))
        return dict(zip(self.data.classes, totals.astype(int).tolist(), strict=True))

    def _true_rows(self, rule: ThresholdChoice) -> int | None:
        if rule.of_class is not None and self.goal.each_segment is None:
            return self._class_rows[rule.of_class]
        return None if rule.value is None else rule.true_positives + rule.false_negatives

    def _confusion_by_class(self, given: Array) -> pd.DataFrame:
        data, labels, known = self.data, require_labels(self.data), self.data.design.known_cells
        with_rule = {rule.of_class for rule in self.rules if rule.value is not None}
        cells = {}
        for index, name in enumerate(data.classes):
            if name in with_rule or None in with_rule:
                rows = slice(None) if known is None else known[:, index]
                outcome = labels[rows, index] if data.kind == "multilabel" else labels == index
                counts = None if data.counts is None else data.counts[rows]
                cells[name] = Confusion.of(given[rows, index], outcome, counts)
        return pd.DataFrame(list(cells.values()), index=list(cells)).astype(np.int64)
