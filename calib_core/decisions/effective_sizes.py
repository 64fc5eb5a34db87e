"""The design's effective sample size behind a rate, for all cuts in one pass.

At one cut it is what `data.effective_size` gives: the smaller of Kish's size and Korn and
Graubard's (1998). Running sums down the sorted rows give it at every cut in the time of one sort.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from ..data import View
from ..util import Array


class EffectiveSizes(NamedTuple):
    """Each array has an entry for each distinct score, highest first."""

    rate: Array
    size: Array
    steady: Array  # a size that never falls, and does not follow the labels cut by cut


@dataclass(frozen=True, eq=False)
class _Ratio:
    """At each cut, the sums behind a rate: the weight of the hits, over that of its base rows."""

    hits: Array
    base: Array
    squared_weights: Array  # of the base rows
    rows: Array  # in the base
    units: Array  # groups in the base, or else rows
    # Sums over the units, of products of each unit's own two sums:
    hits_by_hits: Array
    hits_by_base: Array
    base_by_base: Array


def effective_precision(view: View) -> EffectiveSizes:
    """The base of a precision is the rows selected so far."""
    rows = _SortedRows(view)
    hit_weights, ends = rows.weights * rows.outcome, rows.ends
    ratio = _Ratio(
        hits=hit_weights.cumsum()[ends],
        base=rows.weights.cumsum()[ends],
        squared_weights=(rows.weights**2 / rows.counts).cumsum()[ends],
        rows=rows.counts.cumsum()[ends],
        units=rows.running_units(np.ones(len(hit_weights), bool))[ends],
        hits_by_hits=rows.running_products(hit_weights, hit_weights)[ends],
        hits_by_base=rows.running_products(hit_weights, rows.weights)[ends],
        base_by_base=rows.running_products(rows.weights, rows.weights)[ends],
    )
    return _effective_sizes(ratio, is_grouped=view.groups is not None)


def effective_recall(view: View) -> EffectiveSizes:
    """The base of a recall is every positive row, at each cut."""
    rows = _SortedRows(view)
    hit_weights, ends = rows.weights * rows.outcome, rows.ends
    hits_by_hits = rows.running_products(hit_weights, hit_weights)[ends]

    def at_each_cut(total: float) -> Array:
        return np.full(len(ends), total)

    ratio = _Ratio(
        hits=hit_weights.cumsum()[ends],
        base=at_each_cut(hit_weights.sum()),
        squared_weights=at_each_cut((hit_weights**2 / rows.counts).sum()),
        rows=at_each_cut(view.positives),
        units=at_each_cut(rows.running_units(rows.outcome)[-1]),
        hits_by_hits=hits_by_hits,
        hits_by_base=(hit_weights * rows.unit_totals(hit_weights)).cumsum()[ends],
        base_by_base=at_each_cut(hits_by_hits[-1]),
    )
    return _effective_sizes(ratio, is_grouped=view.groups is not None)


def _effective_sizes(ratio: _Ratio, is_grouped: bool) -> EffectiveSizes:
    rate = (ratio.hits / ratio.base).clip(0, 1)
    kish = ratio.base**2 / ratio.squared_weights

    # The variance of the rate comes from each unit's residual, its hits less rate times its base.
    residuals = ratio.hits_by_hits - 2 * rate * ratio.hits_by_base + rate**2 * ratio.base_by_base
    varies = (rate > 1e-9) & (rate < 1 - 1e-9) & (ratio.units > 1)
    units = ratio.units[varies]
    variance = np.maximum(residuals / ratio.base**2, 1e-300)[varies] * units / (units - 1)
    for_few_units = (_t_quantile(ratio.rows[varies] - 1) / _t_quantile(units - 1)) ** 2
    korn_graubard = (rate * (1 - rate))[varies] / variance * for_few_units
    share_of_kish = np.minimum(korn_graubard / kish[varies], 1)

    # Flawless rows show no variance, so they take the design effect of the other cuts.
    if varies.any():
        typical_share = float(np.median(share_of_kish))
    else:
        typical_share = float(ratio.units[-1] / ratio.rows[-1])
    size = kish * typical_share
    size[varies] = kish[varies] * share_of_kish
    if is_grouped:
        size[ratio.units < 2] = 1
    return EffectiveSizes(rate, size, np.maximum.accumulate(kish) * typical_share)


def _t_quantile(freedom: Array) -> Array:
    """The 97.5% point of Student's t, interpolated, since there is one for each cut."""
    levels = np.unique(np.geomspace(1, 1e6, 400).round())
    return np.interp(freedom, levels, stdtrit(levels, 0.975))


class _SortedRows:
    """A view's rows, highest score first, with sums over its units: groups, or else rows."""

    def __init__(self, view: View) -> None:
        order = np.argsort(-view.score, kind="stable")
        scores = view.score[order]
        self.ends = np.flatnonzero(np.append(scores[1:] != scores[:-1], True))  # of tied scores
        self.outcome = view.outcome[order]
        self.counts = np.ones(len(order)) if view.counts is None else view.counts[order]
        self.weights = self.counts if view.row_weights is None else view.row_weights[order]
        self.groups = None if view.groups is None else view.groups[order]
        if self.groups is not None:
            self._by_group = np.argsort(self.groups, kind="stable")
            in_group_order = self.groups[self._by_group]
            self._group_start = in_group_order.searchsorted(in_group_order)

    def unit_totals(self, values: Array) -> Array:
        """For each row, its unit's sum."""
        if self.groups is None:
            return values / self.counts
        return np.bincount(self.groups, values)[self.groups]

    def running_products(self, a: Array, b: Array) -> Array:
        """After each row, the sum over units of their sum of `a` times their sum of `b`."""
        if self.groups is None:
            return (a * b / self.counts).cumsum()
        growth = a * b + a * self._earlier_in_group(b) + b * self._earlier_in_group(a)
        return growth.cumsum()

    def running_units(self, is_counted: Array) -> Array:
        """After each row, how many units hold a counted row."""
        if self.groups is None:
            return (self.counts * is_counted).cumsum()
        is_first = self._earlier_in_group(is_counted.astype(float)) == 0
        return (is_counted & is_first).cumsum()

    def _earlier_in_group(self, values: Array) -> Array:
        """For each row, the sum over the earlier rows of its group."""
        in_group_order = values[self._by_group]
        earlier = in_group_order.cumsum() - in_group_order
        found = np.empty(len(values))
        found[self._by_group] = earlier - earlier[self._group_start]
        return found
