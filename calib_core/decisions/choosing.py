"""Choose one threshold, with its evidence or with what is in reach instead."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..data import Predictions, View, is_bucketed, view_for
from ..util import CalibrationError, Note, counted, percent
from . import rows_needed, statements
from .choice import Evidence, Metric, ThresholdChoice, found_for, scores_name
from .counts import measured, value_below
from .goal import Goal, goal_of
from .search import Search
from .trials import negative_weight

NO_GUARANTEE = "No guarantee: "
SEEN = Note("these are the rows that the calibrator was fitted on.")
TIED_BY_MAP = (
    "The raw scores do prove this target, but this method ties too many of them to cut there. "
    "A smooth method, such as platt, can."
)


def choose_threshold(
    data: Predictions,
    *,
    precision: float | None = None,
    recall: float | None = None,
    confidence: float | None = 0.95,
    of_class: Any = None,
) -> ThresholdChoice:
    """Find the threshold that delivers a precision, or a recall, on new rows.

    Parameters
    ----------
    data : Predictions
        Rows that the calibrator was not fitted on, after `calibrator.calibrate`.
    precision, recall : float
        The target; give one of them.
    confidence : float or None
        The threshold misses its target at most 1 - confidence of the time. None takes the plain
        empirical cut, which misses about half the time.
    of_class : class name, optional
        As in `threshold_curve`.
    """
    if (precision is None) == (recall is None):
        raise CalibrationError("Give one target: either a precision or a recall.")
    goal = goal_of(precision, recall, confidence, of_class=of_class)
    assert goal and goal.target
    chooser = Chooser(data, goal)
    return chooser.choose(chooser.search(goal.of_class), goal.target, goal.of_class)


def require_positives(view: View) -> None:
    if view.positives == 0:
        raise CalibrationError(
            "No row is positive here, so precision and recall say nothing. "
            "Add rows of that class, or choose another."
        )


@dataclass(frozen=True, eq=False)
class Chooser:
    """Turns searches on some calibrated rows into rules, and knows what those rows can support."""

    data: Predictions
    goal: Goal
    raw: Predictions | None = None
    file_rows: int | None = None

    @property
    def has_seen_rows(self) -> bool:
        return self.data.model_output.provenance.seen and self.raw is None

    @property
    def obstacles(self) -> tuple[Note, ...]:
        """Why no test on these rows is evidence."""
        seen = [SEEN] if self.has_seen_rows else []
        found = (*self.data.design.doubts, *seen) if self.goal.promises else ()
        return tuple(Note(doubt).after(NO_GUARANTEE) for doubt in found)

    def search(self, of_class: str | None, metric: Metric | None = None) -> Search:
        view = view_for(self.data, of_class)
        require_positives(view)
        return self.search_in(view, view_for(self.raw, of_class) if self.raw else None, metric)

    def search_in(
        self, view: View, raw: View | None = None, metric: Metric | None = None
    ) -> Search:
        weight = negative_weight(view.weights, view.outcome)
        return Search(view, metric or self.goal.metric, self.goal.risk, weight, raw)

    def choose(self, search: Search, target: float, of_class: str | None) -> ThresholdChoice:
        position = search.find(target)
        if position is None:
            return self._out_of_reach(search, target, of_class)
        return self.signed(self.rule_at(search, position, target, of_class))

    def rule_at(
        self, search: Search, position: int, target: float, of_class: str | None,
        evidence: Evidence | None = None,
    ) -> ThresholdChoice:  # fmt: skip
        """The rule that cuts there, by default on the evidence of `search.find`."""
        view, rule = search.view, self.empty_rule(search, target, of_class, evidence)
        value = self.value_below(float(search.cuts.scores[position]), view)
        return measured(replace(rule, value=value), view, view.probability >= value)

    def empty_rule(
        self, search: Search, target: float, of_class: str | None, evidence: Evidence | None = None
    ) -> ThresholdChoice:
        evidence = evidence or self._evidence(search)
        notes: tuple[str, ...] = self.obstacles
        if evidence == "estimated":  # it never claimed to come from unseen rows
            notes = tuple(note for note in notes if note != SEEN.after(NO_GUARANTEE))
        if evidence == "approximate":
            notes += (statements.approximation(self.goal.confidence),)
        if self.goal.chosen_from > 1 and evidence in ("guaranteed", "approximate"):
            notes += (statements.among_models(self.goal.chosen_from),)
        confidence = self.goal.confidence if evidence == "guaranteed" else None
        metric: Any = search.metric
        return ThresholdChoice(
            None, metric, target, confidence, of_class, notes=notes, evidence=evidence
        )

    def value_below(self, score: float, view: View) -> float:
        is_mapped = bool(self.data.model_output.provenance.calibrator)
        return value_below(
            score, view.probability, is_mapped=is_mapped, is_bucketed=is_bucketed(self.data)
        )

    def signed(self, rule: ThresholdChoice) -> ThresholdChoice:
        """Tie a finished rule to the calibrator that made these scores. Clearing cuts on 1 - q."""
        if rule.metric == "npv" and rule.value is not None:
            rule = replace(rule, value=1 - rule.value, of_class=None, at_most=True)
        data, calibrator = self.data, self.data.model_output.provenance.calibrator
        on_top = self.goal.each_class and data.kind != "multilabel"
        return found_for(rule, scores_name(calibrator, data.kind, data.classes, on_top))

    def _evidence(self, search: Search) -> Evidence:
        if search.risk is None or self.obstacles:
            return "observed"
        return "guaranteed" if search.trials.is_exact else "approximate"

    def _out_of_reach(self, search: Search, target: float, of_class: str | None) -> ThresholdChoice:
        """A rule without a value. Its last note says what is in reach, and what would help."""
        rule = self.empty_rule(search, target, of_class)
        if search.metric == "budget":
            top = percent(search.cuts.selected[0] / search.cuts.rows)
            note = f"No threshold keeps to this budget: {top} of the rows tie at the top."
            return replace(rule, notes=(Note(note, "Raise {}.", "budget"),))
        rule, offer = replace(rule, best_target=search.best_target()), None
        if rule.best_target and (position := search.find(rule.best_target)) is not None:
            offer = self.signed(self.rule_at(search, position, rule.best_target, of_class))
        notes = rule.notes
        if search.risk is not None and search.raw and search.proven(target).any():
            notes += (TIED_BY_MAP,)
        elif search.risk is not None:
            rule = self._with_rows_needed(rule, search, search.risk)
        probability = search.view.probability
        scores = view_for(self.data).probability if rule.metric == "npv" else probability
        rows = counted(search.view.rows)
        answer = statements.out_of_reach(rule, rows, self.goal.confidence, offer, scores)
        return replace(rule, notes=(*notes, answer))

    def _with_rows_needed(
        self, rule: ThresholdChoice, search: Search, risk: float
    ) -> ThresholdChoice:
        if search.metric == "recall":
            multiples = rows_needed.for_recall(search.trials, rule.target, risk, search.view.rows)
        else:
            multiples = rows_needed.for_precision(search.trials, rule.target, risk)
        rows = self.file_rows or self.data.rows
        low, likely, high = rows * np.maximum(multiples, [1, 1.2, 1.5])
        fewest = rows_needed.rounded(low, upwards=False)
        return replace(
            rule,
            rows_needed=rows_needed.rounded(likely),
            rows_needed_range=(max(fewest, rows), rows_needed.rounded(high)) if fewest else None,
        )
