"""The binomial trials that stand behind a rate at each cut, given how the rows were sampled."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from ..data import View
from ..measures import exact_interval
from ..util import Array
from .counts import every_cut, unweighted


@dataclass(frozen=True, eq=False)
class Trials:
    """One entry for each of `every_cut`. Unless exact, they are effective sample sizes."""

    hits: Array
    trials: Array
    sizes: Array  # rises with the trials, but does not follow the labels cut by cut
    is_exact: bool
    miss_weight: float = 1  # how many hits one miss weighs

    def in_sample(self, rate: float) -> float:
        """The rate among observed rows that means `rate` in the population."""
        weight = self.miss_weight
        return rate if weight == 1 else weight * rate / (weight * rate + 1 - rate)

    def interval(self, chosen: Array) -> list[Array]:
        """The 95% interval of the population's rate at some cuts."""
        ends = exact_interval(self.hits[chosen], self.trials[chosen])
        return [end / (end + self.miss_weight * (1 - end)) for end in ends]


def negative_weight(weights: Array | None, outcome: Array) -> float | None:
    """A negative row's weight over a positive one's. None if weights depend on more than that."""
    if weights is None:
        return 1
    sides = weights[~outcome], weights[outcome]
    if not all(map(_is_constant, sides)):
        return None
    return float(f"{sides[0][0] / sides[1][0]:.12g}") if all(map(len, sides)) else 1


def _is_constant(weights: Array) -> bool:
    return not len(weights) or bool(np.ptp(weights) <= 1e-9 * weights.max())


def _is_independent(view: View) -> bool:
    return view.groups is None or np.count_nonzero(np.bincount(view.groups)) == view.rows


def precision_trials(view: View, miss_weight: float | None) -> Trials:
    """`miss_weight` is the `negative_weight` of all the rows that the view was taken from."""
    if miss_weight is None or not _is_independent(view):
        return _effective(view, among_positives=False)
    cuts = every_cut(unweighted(view))
    return Trials(cuts.hits, cuts.selected, cuts.selected, True, miss_weight)


def recall_trials(view: View) -> Trials:
    """Only the positive rows matter here, and so only their weights and groups."""
    if view.weights is not None or view.groups is not None:
        positives = view.part(view.outcome)
        is_even = positives.weights is None or _is_constant(positives.weights)
        if not (is_even and _is_independent(positives)):
            return _effective(view, among_positives=True)
    hits = every_cut(unweighted(view)).hits
    trials = np.broadcast_to(hits[-1], hits.shape)
    return Trials(hits, trials, trials, True)


def _effective(view: View, among_positives: bool) -> Trials:
    """The smaller of Kish's size and Korn and Graubard's, at all cuts in one pass."""
    order = np.argsort(-view.score, kind="stable")
    scores, outcome = view.score[order], view.outcome[order]
    ends = np.flatnonzero(np.append(scores[1:] != scores[:-1], True))
    counts = np.ones(len(order)) if view.counts is None else view.counts[order]
    mass = counts if view.row_weights is None else view.row_weights[order]
    units = _Units(None if view.groups is None else view.groups[order], counts)
    hit = mass * outcome
    # Recall divides by every positive row at each cut; precision by the rows selected so far.
    base, until = (hit, np.full(len(ends), -1)) if among_positives else (mass, ends)
    total = base.cumsum()[until]
    rate = (hit.cumsum()[ends] / total).clip(0, 1)
    kish = total**2 / (base**2 / counts).cumsum()[until]
    hit_squares, base_squares = units.products(hit, hit)[ends], units.products(base, base)[until]
    mixed = (hit * units.totals(hit)).cumsum() if among_positives else units.products(hit, base)
    residuals = hit_squares - 2 * rate * mixed[ends] + rate**2 * base_squares
    rows, number = (counts * (base > 0)).cumsum()[until], units.number(base > 0)[until]
    known = (rate > 1e-9) & (rate < 1 - 1e-9) & (number > 1)
    variance = np.maximum(residuals / total**2, 1e-300)[known] / (1 - 1 / number[known])
    correction = (_t_quantile(rows[known] - 1) / _t_quantile(number[known] - 1)) ** 2
    share = np.minimum(rate[known] * (1 - rate[known]) / variance * correction / kish[known], 1)
    # Flawless rows show no variance, so they take the design effect of the other cuts.
    typical = float(np.median(share)) if known.any() else float(number[-1] / rows[-1])
    trials = kish * typical
    trials[known] = kish[known] * share
    if view.groups is not None:
        trials[number < 2] = 1
    return Trials(rate * trials, trials, np.maximum.accumulate(kish) * typical, False)


def _t_quantile(freedom: Array) -> Array:
    levels = np.unique(np.geomspace(1, 1e6, 400).round())
    return np.interp(freedom, levels, stdtrit(levels, 0.975))


class _Units:
    """Running sums over the independent units: the groups, or else the observed rows."""

    def __init__(self, groups: Array | None, counts: Array) -> None:
        self.groups, self.counts = groups, counts
        if groups is not None:
            self.order = np.argsort(groups, kind="stable")
            self.first = np.searchsorted(groups[self.order], groups[self.order])

    def totals(self, values: Array) -> Array:
        """For each row, its unit's sum."""
        if self.groups is None:
            return values / self.counts
        return np.bincount(self.groups, values)[self.groups]

    def products(self, a: Array, b: Array) -> Array:
        """After each row, the sum over units of their sum of `a` times their sum of `b`."""
        if self.groups is None:
            return (a * b / self.counts).cumsum()
        return (a * b + a * self._before(b) + b * self._before(a)).cumsum()

    def number(self, counted: Array) -> Array:
        """After each row, how many units hold a counted row."""
        if self.groups is None:
            return (self.counts * counted).cumsum()
        return (counted & (self._before(counted.astype(float)) == 0)).cumsum()

    def _before(self, values: Array) -> Array:
        """For each row, the sum over the earlier rows of its group."""
        running = values[self.order].cumsum() - values[self.order]
        out = np.empty(len(values))
        out[self.order] = running - running[self.first]
        return out
