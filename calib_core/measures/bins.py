"""Rows gathered into bins: ECE, MCE, the noise floor and the reliability table."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from ..data import Predictions, View, cached, class_gaps, class_views
from ..util import Array, mass_starts, width_bin, width_edges
from .equivalent import EquivalentRows, equivalent_rows, mean_probability
from .sums import BinSums, sum_by_bin

NOISE_DRAWS = 4000
MIN_WEIGHT = 1e-50  # against the largest
MAX_BINS_OF_ALL_CLASSES = 100  # with more, the classes are binned one at a time


class ByChance(NamedTuple):
    noise_floor: float
    p_value: float


@dataclass(frozen=True, eq=False)
class Bins:
    """The bins that hold rows, in rising order. Every array has one entry per bin."""

    sums: BinSums
    probability: Array  # the weighted mean that each bin states
    weight_ratio: float

    @classmethod
    def of(cls, sums: BinSums, weight_ratio: float | None = None) -> "Bins":
        """For a part of the rows, or for wide bins, give the ratio of all rows in narrow bins."""
        filled = sums.filled()
        if weight_ratio is None:
            weight_ratio = sums.weight_ratio
        return cls(filled, mean_probability(filled), weight_ratio)

    @property
    def lower(self) -> Array:
        return self.sums.lower

    @property
    def upper(self) -> Array:
        return self.sums.upper

    @property
    def rows(self) -> Array:
        """The observed rows, whatever their weights."""
        return self.sums.rows

    @property
    def total_rows(self) -> int:
        return round(self.rows.sum())

    @cached_property
    def weight(self) -> Array:
        return self.sums.errors.total.sum(axis=0)

    @cached_property
    def observed(self) -> Array:
        """The weighted share of positives."""
        _, positives = self.sums.errors.total
        return positives / self.weight

    @property
    def rate(self) -> float:
        """The weighted share of positives in all bins together."""
        return float(np.average(self.observed, weights=self.weight))

    @property
    def mean_probability(self) -> float:
        return float(np.average(self.probability, weights=self.weight))

    @property
    def ece(self) -> float:
        """The weighted mean of |observed - probability| (Naeini, Cooper and Hauskrecht 2015)."""
        return float(np.average(np.abs(self.observed - self.probability), weights=self.weight))

    @property
    def mce(self) -> float:
        """The largest |observed - probability|."""
        return float(np.abs(self.observed - self.probability).max())

    @cached_property
    def equivalent(self) -> EquivalentRows:
        return equivalent_rows(self.sums, self.probability, self.weight_ratio)

    @property
    def information(self) -> float:
        """Σ s (1 - s) over independent rows: the precision with which a shift can be measured."""
        rows = self.equivalent
        (design_effect,) = rows.design_effects(np.ones((1, len(self.weight))))
        return float(rows.expected @ (1 - rows.stated) / design_effect)

    @property
    def noise_floor(self) -> float:
        """The 95th percentile of the ECE, were each outcome drawn with its row's probability.

        This is consistency resampling (Bröcker and Smith 2007).
        """
        return self._by_chance.noise_floor

    @property
    def p_value(self) -> float:
        """How often a calibrated model shows an ECE this large. Never below 1 / NOISE_DRAWS."""
        return self._by_chance.p_value

    @property
    def above_noise(self) -> bool:
        return self.ece > self.noise_floor + 1e-12

    @cached_property
    def _by_chance(self) -> ByChance:
        total_gaps = sum(np.abs(gaps) for gaps in self.equivalent.chance_gaps(NOISE_DRAWS))
        eces = total_gaps / self.weight.sum()
        as_large = np.count_nonzero(eces >= self.ece - 1e-12)
        return ByChance(
            noise_floor=float(np.quantile(eces, 0.95, method="higher")),
            p_value=float(as_large + 1) / (NOISE_DRAWS + 1),
        )

    def restated(self, probability: Array) -> "Bins":
        """The same rows, as if the bins stated these probabilities."""
        return replace(self, probability=probability)

    def merged(self, min_events: float = 5) -> "Bins":
        """Neighbours joined until each bin has, or expects, this many rows of both outcomes."""
        rows = self.equivalent
        positives = np.maximum(rows.positives, rows.expected)
        negatives = rows.rows - np.minimum(rows.positives, rows.expected)
        ends, held = [], np.zeros(2)
        for index, events in enumerate(zip(negatives, positives, strict=True)):
            held += events
            if held.min() >= min_events:
                ends.append(index + 1)
                held[:] = 0
        starts = np.array([0, *ends[:-1]])  # what is left over joins the last bin
        return Bins.of(self.sums.merged(starts), self.weight_ratio)

    def table(self) -> pd.DataFrame:
        """One row per bin, with the 95% interval of its observed rate."""
        rows = self.equivalent
        design_effects = rows.bin_design_effects()
        low, high = exact_interval(rows.positives / design_effects, rows.rows / design_effects)
        return pd.DataFrame(
            {
                "lower": self.lower,
                "upper": self.upper,
                "rows": self.rows.round().astype(np.int64),
                "probability": self.probability,
                "observed": self.observed,
                "gap": self.observed - self.probability,
                "observed_low": rows.population_rate(low),
                "observed_high": rows.population_rate(high),
            }
        )


def exact_interval(hits: Array, trials: Array, tail: float = 0.025) -> tuple[Array, Array]:
    """The interval of a rate that misses by `tail` on each side (Clopper and Pearson 1934).

    `hits` and `trials` have any one shape, and need not be whole.
    """
    misses = np.maximum(trials - hits, 0)
    low = betaincinv(np.where(hits > 0, hits, 1), misses + 1, tail)
    high = betaincinv(hits + 1, np.where(misses > 0, misses, 1), 1 - tail)
    return np.where(hits > 0, low, 0), np.where(misses > 0, high, 1)


def log_odds_bins(view: View, weight_ratio: float | None = None) -> Bins:
    """The fixed bins of `BinSums.of`, on which calibration is tested."""
    return Bins.of(_log_odds_sums(view), weight_ratio)


def bin_view(view: View, bins: int, binning: str, weight_ratio: float | None = None) -> Bins:
    """Bins of equal width, or of equal weight ("mass") that never split tied scores."""
    if binning == "mass":
        return bins_from(view, mass_starts(view.pooled.rows.cumsum(), bins), weight_ratio)
    edges = width_edges(bins)
    return _binned(
        view,
        edges[:-1],
        edges[1:],
        lambda rows: width_bin(view.probability[rows], bins),
        weight_ratio,
    )


def bins_from(view: View, starts: Array, weight_ratio: float | None = None) -> Bins:
    """Bins that begin at these positions among the view's distinct scores."""
    scores = view.pooled.scores
    firsts = scores[starts]
    lasts = scores[np.append(starts[1:], len(scores)) - 1]
    return _binned(
        view,
        view.probability_at(firsts),
        view.probability_at(lasts),
        lambda rows: firsts[1:].searchsorted(view.score[rows], side="right"),
        weight_ratio,
    )


def weight_ratio_of(view: View) -> float:
    """See `BinSums.weight_ratio`."""
    return 1.0 if view.weights is None else _log_odds_sums(view).weight_ratio


def _binned(
    view: View,
    lower: Array,
    upper: Array,
    bin_of: Callable[[slice], Array],
    weight_ratio: float | None,
) -> Bins:
    sums = sum_by_bin(_with_weights_up_to_one(view), lower, upper, bin_of)
    return Bins.of(sums, weight_ratio or weight_ratio_of(view))


@cached
def _log_odds_sums(view: View) -> BinSums:
    return BinSums.of(_with_weights_up_to_one(view))


def _with_weights_up_to_one(view: View) -> View:
    """Weights may come on any scale, and their squares must neither overflow nor vanish."""
    if view.weights is None:
        return view
    return replace(view, weights=np.maximum(view.weights / view.weights.max(), MIN_WEIGHT))


def classwise_ece(data: Predictions, bins: int, binning: str) -> float:
    """The mean of each class's ECE against the rest (Kull et al. 2019), for multiclass data."""
    if binning == "mass" or bins > MAX_BINS_OF_ALL_CLASSES:
        return float(np.mean([bin_view(view, bins, binning).ece for view in class_views(data)]))
    return float(np.abs(class_gaps(data, bins)).sum(axis=1).mean() / data.rows)
