"""A threshold for one compared method, chosen on the test rows."""

from dataclasses import dataclass, replace

import pandas as pd

from ..calibrator import Calibrator
from ..data import View, view_for
from ..decisions import (
    Goal,
    ThresholdChoice,
    at_round_thresholds,
    choose_in_view,
    found_for,
    no_guarantee,
    require_positives,
    scores_name,
    statements,
    thinned_curve,
)
from .split import Plan
from .trial import Trial

DEFAULT_GOAL = Goal("precision", 0.95, 0.95)


@dataclass(frozen=True, eq=False)
class Curves:
    """What the thresholds of one view do, before and after calibration, whatever the target."""

    of_class: str | None
    view: View
    before: pd.DataFrame
    after: pd.DataFrame
    round_before: pd.DataFrame
    round_after: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Decision:
    curves: Curves
    chosen: ThresholdChoice
    empirical: ThresholdChoice

    @property
    def answer(self) -> str:
        return statements.answer(self.chosen, self.curves.view)

    @property
    def by_rule(self) -> dict[str, ThresholdChoice]:
        """Where its assumptions fail, the guaranteed rule is merely cautious."""
        rules = {"Guaranteed" if self.chosen.confidence else "Cautious": self.chosen}
        if self.chosen == replace(self.empirical, of_class=self.chosen.of_class):
            rules = {}
        rules["Empirical"] = self.empirical
        return {rule: choice for rule, choice in rules.items() if choice.value is not None}

    @property
    def remarks(self) -> list[str]:
        """What the guarantee costs and assumes, or why there is none."""
        if self.chosen.confidence is None:
            return [note for note in self.chosen.notes if note != self.answer]
        cost = statements.cost(self.chosen, self.empirical)
        return [cost, statements.ASSUMPTIONS] if cost else []

    def stored_in(self, calibrator: Calibrator) -> Calibrator:
        return calibrator if self.chosen.value is None else calibrator.with_threshold(self.chosen)


def curves_of(plan: Plan, trial: Trial, of_class: str | None) -> Curves:
    raw, calibrated = (view_for(data, of_class) for data in (plan.test, trial.calibrated))
    require_positives(calibrated)
    thinned = [thinned_curve(view) for view in (raw, calibrated)]
    rounded = [at_round_thresholds(view) for view in (raw, calibrated)]
    return Curves(of_class, calibrated, *thinned, *rounded)


def decide_on(curves: Curves, trial: Trial, goal: Goal) -> Decision:
    chosen = choose_in_view(curves.view, goal, no_guarantee(trial.calibrated))
    empirical = choose_in_view(curves.view, replace(goal, confidence=None))
    data = trial.calibrated
    scores = scores_name(data.output.provenance.calibrator, data.kind, data.classes)
    return Decision(curves, found_for(replace(chosen, of_class=curves.of_class), scores), empirical)
