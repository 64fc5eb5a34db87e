"""Turn a search into a rule, with the evidence that the rows can support."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..data import Drift, Predictions, View, drift_of, is_bucketed, main_view, view_for
from ..util import CalibrationError, Note, percent
from . import rows_needed, statements
from .cuts import ROUNDING, measured, value_below
from .goal import Goal
from .rule import Evidence, Metric, ThresholdChoice, found_for, scores_name
from .search import CutSearch, highest_target
from .trials import Weighting

NO_GUARANTEE = "No guarantee: "
SEEN = Note("these are the rows that the calibrator was fitted on.").after(NO_GUARANTEE)
REORDERED = (
    f"{NO_GUARANTEE}the calibrator changes the order of the rows, so the threshold may select "
    "some of those without labels."
)
TIED_BY_MAP = (
    "The raw scores do prove this target, but this method ties too many of them to cut there. "
    "A smooth method, such as platt, can."
)
# Advice on more rows never suggests fewer than these multiples of the rows at hand.
MIN_MULTIPLES = rows_needed.Multiples(low=1, likely=1.2, high=1.5)


@dataclass(frozen=True, eq=False)
class RuleChooser:
    """Chooses the rules for one goal on some calibrated rows.

    Attributes
    ----------
    raw
        The same rows before a rising map, if the cuts are to be tested in their order.
    uncalibrated
        The same rows before any map.
    file_rows
        The rows of the whole file, if these are only part of it.
    """

    data: Predictions
    goal: Goal
    raw: Predictions | None = None
    uncalibrated: Predictions | None = None
    file_rows: int | None = None

    @property
    def has_seen_rows(self) -> bool:
        """Whether the fit could have favoured a cut on these rows."""
        return self.data.model_output.provenance.seen and self.raw is None

    @cached_property
    def drift(self) -> Drift | None:
        return drift_of(self.data)

    @cached_property
    def keeps_order(self) -> bool:
        """Whether a cut on the calibrated probability is also a cut on the raw score."""
        if self.raw is not None or not self.data.model_output.provenance.calibrator:
            return True
        if self.uncalibrated is None:
            return self.data.kind != "multiclass"
        in_raw_order = main_view(self.data).probability[
            main_view(self.uncalibrated).score.argsort()
        ]
        return bool((np.diff(in_raw_order) >= -ROUNDING).all())

    def search(self, of_class: str | None, metric: Metric | None = None) -> CutSearch:
        """A search among all rows, for a class or else for the main view."""
        view = view_for(self.data, of_class)
        if view.positives == 0:
            raise CalibrationError(
                "No row is positive here, so precision and recall say nothing. "
                "Add rows of that class, or choose another."
            )
        raw = None if self.raw is None else view_for(self.raw, of_class)
        return self.search_in(view, raw=raw, metric=metric)

    def search_in(
        self,
        view: View,
        *,
        raw: View | None = None,
        metric: Metric | None = None,
        weighting: Weighting | None = None,
    ) -> CutSearch:
        """For a view of only some rows, give the `weighting` of all."""
        weighting = weighting or Weighting.of(view, self.data.design)
        metric = metric or self.goal.metric
        return CutSearch(view, metric, self.goal.risk, weighting, raw, self._floor)

    def choose(self, search: CutSearch, target: float, of_class: str | None) -> ThresholdChoice:
        """The finished rule that reaches the target; or one without a value, which says why."""
        position = search.find(target)
        if position is None:
            return self._out_of_reach(search, target, of_class)
        return self.finished(self.rule_at(search, position, target, of_class))

    def choose_or_estimate(
        self, search: CutSearch, target: float, of_class: str | None
    ) -> ThresholdChoice:
        """For one class, tag or segment of many: proven if its rows suffice, and else estimated."""
        is_tested = search.risk is not None
        no_rule = self.empty_rule(
            search, target, of_class, "estimated" if is_tested else "observed"
        )
        needs_positives = search.metric not in ("budget", "specificity")
        if search.view.rows == 0 or (needs_positives and search.view.positives == 0):
            return no_rule

        proves_nothing = is_tested and self.has_seen_rows
        position = None if proves_nothing else search.find(target)
        if position is not None:
            return self.rule_at(search, position, target, of_class)
        if search.metric == "budget":
            return no_rule
        if not is_tested:
            return replace(no_rule, best_target=highest_target(search.find))
        position = search.estimate(target)
        if position is None:
            return replace(no_rule, best_target=highest_target(search.estimate))
        return self.rule_at(search, position, target, of_class, "estimated")

    def rule_at(
        self,
        search: CutSearch,
        position: int,
        target: float,
        of_class: str | None,
        evidence: Evidence | None = None,
    ) -> ThresholdChoice:
        """The rule that cuts there, by default on the evidence of `search.find`."""
        view, score = search.view, float(search.cuts.scores[position])
        rule = self.empty_rule(search, target, of_class, evidence)
        if view.is_plain:
            return measured(replace(rule, value=score), view, view.score >= score)
        # Below the lowest row of a class or segment, the margin must not reach unlabelled scores.
        value = max(self.value_below(score, view), (score + search.floor) / 2)
        return measured(replace(rule, value=value), view, view.probability >= value)

    def empty_rule(
        self, search: CutSearch, target: float, of_class: str | None, evidence: Evidence | None
    ) -> ThresholdChoice:
        """A rule with its evidence and notes, but no value yet."""
        evidence = evidence or self._evidence(search)
        notes = list(self._obstacles)
        if evidence == "estimated":  # it never claimed to come from unseen rows
            notes = [note for note in notes if note is not SEEN]
        if self.drift is not None:
            notes.append(self.drift.sentence)
        return ThresholdChoice(
            value=None,
            metric=search.metric,
            target=target,
            confidence=self.goal.confidence if evidence == "guaranteed" else None,
            of_class=of_class,
            notes=tuple(notes),
            evidence=evidence,
        )

    def value_below(self, score: float, view: View) -> float:
        is_mapped = bool(self.data.model_output.provenance.calibrator)
        return value_below(score, view, is_mapped=is_mapped, is_bucketed=is_bucketed(self.data))

    def finished(self, rule: ThresholdChoice) -> ThresholdChoice:
        """The rule as it is deployed, tied to the calibrator that made these scores."""
        data, goal = self.data, self.goal
        if rule.metric == "npv" and not rule.at_most:  # it was found on the negative class's 1 - q
            value = None if rule.value is None else 1 - rule.value
            rule = replace(rule, value=value, of_class=None, at_most=True)
        if data.scale == "score":
            rule = self._in_own_units(rule)
        if data.design.gaps:
            rule = replace(rule, recall=None, selected=None)
        on_top = goal.each_class and goal.metric != "coverage"
        map_digest = data.model_output.provenance.calibrator
        scores = scores_name(map_digest, data.kind, data.classes, on_top, goal.each_segment)
        return found_for(rule, scores)

    def _in_own_units(self, rule: ThresholdChoice) -> ThresholdChoice:
        """A view turns a plain score so that higher means its class. Turn the cut back."""
        output = self.data.model_output
        is_for_negatives = rule.of_class == output.classes[0]
        sign = -output.direction if is_for_negatives else output.direction
        value, notes = sign * rule.cut + 0.0, rule.notes
        if output.origin.levels:
            notes += (f'The value {value:g} stands for "{output.origin.levels[int(value)]}".',)
        return replace(rule, value=value, at_most=sign < 0, on_plain_score=True, notes=notes)

    @cached_property
    def _obstacles(self) -> tuple[str, ...]:
        """Why no test on these rows is evidence."""
        if not self.goal.promises:
            return ()
        found: list[str] = [Note(doubt).after(NO_GUARANTEE) for doubt in self.data.design.doubts]
        if self.has_seen_rows:
            found.append(SEEN)
        if self.data.design.gaps and not self.keeps_order:
            found.append(REORDERED)
        return tuple(found)

    @cached_property
    def _floor(self) -> float:
        """A cut must stay above the scores without labels, and clear of them by a labelled row."""
        above_gaps = self.data.design.above_gaps
        if above_gaps is None:
            return -np.inf
        view = main_view(self.data)
        scores = view.score if view.is_plain else view.probability
        return float(max(scores[above_gaps].min(), scores[~above_gaps].max(initial=-np.inf)))

    def _evidence(self, search: CutSearch) -> Evidence:
        if search.risk is None:
            return "observed"
        if self.drift is not None:
            return "estimated"
        if self._obstacles:
            return "observed"
        return "guaranteed" if search.trials.is_exact else "approximate"

    def _out_of_reach(
        self, search: CutSearch, target: float, of_class: str | None
    ) -> ThresholdChoice:
        """A rule without a value. Its last note says what is in reach instead."""
        rule = self.empty_rule(search, target, of_class, None)
        if search.metric == "budget":
            top = percent(search.cuts.selected[0] / search.cuts.rows)
            cause = f"No threshold keeps to this budget: {top} of the rows tie at the top."
            return replace(rule, notes=(Note(cause, "Raise {}.", "budget"),))

        rule = replace(rule, best_target=highest_target(search.find))
        is_tested = search.risk is not None
        is_tied = is_tested and self._is_tied_by_map(search, target)
        if is_tied:
            rule = replace(rule, notes=(*rule.notes, TIED_BY_MAP))
        elif is_tested:
            rule = self._with_rows_needed(rule, search)
        why = statements.out_of_reach([rule], search.view.rows)
        return replace(rule, notes=(*rule.notes, why))

    def _is_tied_by_map(self, search: CutSearch, target: float) -> bool:
        if search.raw is None or self.data.design.gaps:
            return False
        offers_fewer_cuts = len(search.cuts.scores) < len(search.trials.hits)
        return offers_fewer_cuts and bool(search.proven(target).any())

    def _with_rows_needed(self, rule: ThresholdChoice, search: CutSearch) -> ThresholdChoice:
        trials, target, risk = search.trials, rule.target, search.risk
        assert risk is not None
        if search.is_precision:
            multiples = rows_needed.for_precision(trials, target, risk)
        else:
            multiples = rows_needed.for_share_of_a_class(trials, target, risk, search.view.rows)
        rows = self.file_rows or self.data.rows
        low, likely, high = rows * np.maximum(multiples, MIN_MULTIPLES)
        fewest = rows_needed.rounded(low, upwards=False)
        if fewest is None:
            return rule
        return replace(
            rule,
            rows_needed=rows_needed.rounded(likely),
            rows_needed_range=(max(fewest, rows), rows_needed.rounded(high)),
        )
