"""Find the cut that reaches a target in one view."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..data import View
from ..util import Array
from . import rules
from .counts import Cuts, clear_of_rounding, every_cut, unweighted
from .trials import Trials, precision_trials, recall_trials

TARGET_STEPS = 10_000
WEIGHT_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Search:
    """Positions are those of `cuts`. Any metric but recall and budget is a precision."""

    view: View
    metric: str
    risk: float | None
    miss_weight: float | None  # see `negative_weight`
    raw: View | None = None  # the same rows before a rising map: tests then run in their order

    @cached_property
    def cuts(self) -> Cuts:
        return every_cut(self._probabilities)

    @cached_property
    def trials(self) -> Trials:
        tested = self.raw or self._probabilities
        if self.metric == "recall":
            return recall_trials(tested)
        return precision_trials(tested, self.miss_weight)

    def find(self, target: float) -> int | None:
        """By the tests if there is a risk to spend, and otherwise as observed."""
        if self.risk is None:
            return self.observed(target)
        passed = self.proven(target)
        if self.raw is None:
            return self._best_of(passed)
        offered, tested = self._rows_selected
        if not np.array_equal(offered, tested):
            # A map that ties rows offers fewer cuts. Each must select just what a test did.
            position = np.searchsorted(tested, offered)
            passed = passed[position] & (tested[position] == offered)
        return self._best_of(passed)

    def proven(self, target: float) -> Array:
        assert self.risk is not None
        rule = rules.proven_recall if self.metric == "recall" else rules.proven_precision
        return rule(self.trials, target, self.risk)

    def observed(self, target: float) -> int | None:
        slack = 0 if self.view.weights is None else WEIGHT_ROUNDING
        if self.metric == "budget":
            return self._best_of(self.cuts.selected / self.cuts.rows <= target + slack)
        return self._best_of(self._rate(self.cuts.hits) >= target - slack)

    def estimated(self, target: float) -> int | None:
        """The more cautious of the observed cut and the one that the probabilities predict."""
        observed = self.observed(target)
        predicted = self._best_of(self._predicted_rate() >= target)
        if observed is None or predicted is None:
            return None
        return (max if self.metric == "recall" else min)(observed, predicted)

    def best_target(self) -> float | None:
        """The highest target that `find` reaches. The search is the same whatever was asked."""
        low, high = 0, TARGET_STEPS + 1
        while high - low > 1:
            middle = (low + high) // 2
            missed = self.find(middle / TARGET_STEPS) is None
            low, high = (low, middle) if missed else (middle, high)
        return low / TARGET_STEPS or None

    def best_estimate(self) -> float | None:
        """The highest target that `estimated` reaches."""
        rates = self._rate(self.cuts.hits), self._predicted_rate()
        best = min(rate[self._usable].max() for rate in rates)
        return float(np.floor(best * TARGET_STEPS) / TARGET_STEPS) or None

    @property
    def _probabilities(self) -> View:
        return self.view.without_logits if self.view.is_logit else self.view

    @cached_property
    def _usable(self) -> Array:
        return clear_of_rounding(self.cuts.scores)

    @cached_property
    def _rows_selected(self) -> list[Array]:
        views = self._probabilities, self.raw
        return [every_cut(unweighted(view)).selected for view in views if view]

    def _rate(self, hits: Array) -> Array:
        return hits / (max(hits[-1], 1e-300) if self.metric == "recall" else self.cuts.selected)

    def _predicted_rate(self) -> Array:
        return self._rate((self.cuts.scores * np.diff(self.cuts.selected, prepend=0)).cumsum())

    def _best_of(self, reached: Array) -> int | None:
        """The highest of these cuts for a recall, and otherwise the lowest."""
        found = np.flatnonzero(reached & self._usable)
        return int(found[0 if self.metric == "recall" else -1]) if len(found) else None
