"""Find the cut that reaches a target in one view: as proven, as estimated, or as observed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import betainc

from ..data import View
from ..util import Array
from .binomial_tests import proven_precision, proven_recall, proven_specificity
from .cuts import Cuts, clear_of_rounding, every_cut, unweighted
from .long_views import is_long, with_fewer_cuts
from .rule import Metric
from .trials import Trials, Weighting, precision_trials, recall_trials, specificity_trials

TARGET_STEPS = 10_000
WEIGHT_ROUNDING = 1e-12

# An estimated cut: the prior's worth in rows, the chance that it must have, and its fewest rows.
PRIOR_ROWS = 20
MIN_CHANCE = 0.95  # at 0.9, over 15% of the classes and a third of the tags of public files missed
MIN_SELECTED = 5


@dataclass(frozen=True)
class _Rate:
    """One of the three rates that can be tested."""

    trials: Callable[[View, Weighting], Trials]
    proven: Callable[[Trials, float, float], Array]
    at_cuts: Callable[[Array, Array], Array]  # of the hits and the rows selected
    prefers_few_rows: bool = False  # of the cuts that reach the target, take the highest


def _share_of_last(running_total: Array) -> Array:
    return running_total / max(running_total[-1], 1e-300)


_PRECISION = _Rate(precision_trials, proven_precision, lambda hits, selected: hits / selected)
_RECALL = _Rate(
    recall_trials, proven_recall, lambda hits, _: _share_of_last(hits), prefers_few_rows=True
)
_SPECIFICITY = _Rate(
    specificity_trials,
    proven_specificity,
    lambda hits, selected: 1 - _share_of_last(selected - hits),
)
# Every other metric is a precision, in the view that is searched for it.
_RATES = {"recall": _RECALL, "coverage": _RECALL, "specificity": _SPECIFICITY}


@dataclass(frozen=True, eq=False)
class CutSearch:
    """Looks for a position in `cuts`. None means that the target is out of reach.

    Attributes
    ----------
    risk
        The chance of a miss that a test may take. None takes the cut as observed.
    weighting
        That of all the rows which the view was taken from.
    raw
        The same rows before a rising map. Tests then run in their order, which no fit can favour.
    floor
        Only cuts above this score may be taken.
    """

    view: View
    metric: Metric
    risk: float | None
    weighting: Weighting = field(default_factory=Weighting)
    raw: View | None = None
    floor: float = -np.inf

    @cached_property
    def cuts(self) -> Cuts:
        return every_cut(self._deployed)

    @cached_property
    def trials(self) -> Trials:
        """At the cuts of `raw`, if there is one."""
        return self._rate.trials(self._tested, self.weighting)

    @property
    def is_precision(self) -> bool:
        return self._rate is _PRECISION

    def find(self, target: float) -> int | None:
        return self._best_of(self.reaching(target))

    def reaching(self, target: float) -> Array:
        """Which cuts reach the target: by the tests, or as observed if there is no risk to take."""
        if self.risk is None:
            return self._usable & self._observed(target)
        passed = self.proven(target)
        if self.raw is None:
            return self._usable & passed
        offered = self.rows_selected
        tested = _rows_selected(self._tested)
        if not np.array_equal(offered, tested):
            # A map that ties rows offers fewer cuts. Each must select just what a test did.
            position = tested.searchsorted(offered)
            passed = passed[position] & (tested[position] == offered)
        return self._usable & passed

    def proven(self, target: float) -> Array:
        """Which of the cuts of `trials` pass the test."""
        assert self.risk is not None
        return self._rate.proven(self.trials, target, self.risk)

    def estimate(self, target: float) -> int | None:
        """The best cut that reaches the target as observed, and probably does so on new rows.

        The rate gets a Beta prior worth PRIOR_ROWS rows, centred on what the calibrated
        probabilities predict for it. The target's posterior chance must reach MIN_CHANCE.
        """
        is_reached = self._usable & self._observed(target) & (self.rows_selected >= MIN_SELECTED)
        at, trials = np.flatnonzero(is_reached), self._deployed_trials
        predicted = trials.in_sample(self._predicted_rate[at], at).clip(1e-9, 1 - 1e-9)
        hits = trials.hits[at] + PRIOR_ROWS * predicted
        misses = np.maximum(trials.trials[at] - trials.hits[at], 0) + PRIOR_ROWS * (1 - predicted)
        is_reached[at] = 1 - betainc(hits, misses, trials.in_sample(target, at)) >= MIN_CHANCE
        return self._best_of(is_reached)

    @cached_property
    def rows_selected(self) -> Array:
        """The observed rows at or above each cut, whatever their weights."""
        return _rows_selected(self._deployed)

    @property
    def _rate(self) -> _Rate:
        return _RATES.get(self.metric, _PRECISION)

    @cached_property
    def _views(self) -> tuple[View, View]:
        """The view that a deployed rule cuts, and the one whose cuts are tested."""
        # A deployed rule cuts probabilities, which may tie where their logits do not.
        deployed = self.view.without_logits if self.view.is_logit else self.view
        tested = self.raw or deployed
        if not is_long(deployed):
            return deployed, tested
        short_deployed, short_tested = with_fewer_cuts(deployed), with_fewer_cuts(tested)
        is_tested = np.isin(_rows_selected(short_deployed), _rows_selected(short_tested))
        if is_tested.mean() > 0.99:
            return short_deployed, short_tested
        return deployed, tested  # the map ties rows, and its steps lie between the fewer cuts

    @property
    def _deployed(self) -> View:
        return self._views[0]

    @property
    def _tested(self) -> View:
        return self._views[1]

    @cached_property
    def _deployed_trials(self) -> Trials:
        return self._rate.trials(self._deployed, self.weighting) if self.raw else self.trials

    @cached_property
    def _predicted_rate(self) -> Array:
        return self._rate.at_cuts(self.cuts.expected_hits, self.cuts.selected)

    @cached_property
    def _usable(self) -> Array:
        is_above_floor = self.cuts.scores > self.floor
        if self.view.is_plain:
            return is_above_floor
        return is_above_floor & clear_of_rounding(self.cuts.scores)

    def _observed(self, target: float) -> Array:
        cuts = self.cuts
        is_rounded = self.view.weights is not None or self.metric == "specificity"
        slack = WEIGHT_ROUNDING if is_rounded else 0
        if self.metric == "budget":
            return cuts.selected / cuts.rows <= target + slack
        return self._rate.at_cuts(cuts.hits, cuts.selected) >= target - slack

    def _best_of(self, is_reached: Array) -> int | None:
        if not is_reached.any():
            return None
        if self._rate.prefers_few_rows:
            return int(is_reached.argmax())
        return len(is_reached) - 1 - int(is_reached[::-1].argmax())


def _rows_selected(view: View) -> Array:
    return every_cut(unweighted(view)).selected


def highest_target(find: Callable[[float], int | None]) -> float | None:
    """The highest target for which `find` gives a cut, to four decimals, by bisection."""
    reached, missed = 0, TARGET_STEPS + 1
    while missed - reached > 1:
        middle = (reached + missed) // 2
        if find(middle / TARGET_STEPS) is None:
            missed = middle
        else:
            reached = middle
    return reached / TARGET_STEPS or None
