"""95% intervals in closed form, from each row's influence on the metric."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from ..data import (
    Predictions,
    View,
    cached,
    class_views,
    independent_units,
    kish_size,
    main_view,
    margin,
    overall_view,
    require_labels,
)
from ..util import Array
from . import influence, metrics, scoring
from .bins import exact_interval

ROWS_FOR_A_VARIANCE = 1 << 17  # of each outcome


class Interval(NamedTuple):
    low: float
    high: float


class LineIntervals(NamedTuple):
    slope: Interval
    intercept: Interval


@dataclass(frozen=True, eq=False)
class ViewIntervals:
    """The intervals of one view's statistics. It needs at least two rows, or two groups."""

    view: View
    strata: Array | None = None  # each row's class, if the classes' shares were set, not sampled

    @classmethod
    def of(cls, data: Predictions) -> Self:
        return cls(main_view(data), _strata(data))

    def auc(self, value: float) -> Interval:
        thinned = self._of_fewer_rows()
        half = thinned.margin(influence.on_auc(thinned.view))
        return _of_share(value, half, self.disjoint_pairs)

    def line(self, line: scoring.Line) -> LineIntervals:
        thinned = self._of_fewer_rows()
        on_line = influence.on_line(thinned.view, line)
        return LineIntervals(
            _around(line.slope, thinned.margin(on_line.slope)),
            _around(line.intercept, thinned.margin(on_line.intercept)),
        )

    def intercept_in_the_large(self, value: float) -> Interval:
        thinned = self._of_fewer_rows()
        influences = influence.on_intercept_in_the_large(thinned.view, value)
        return _around(value, thinned.margin(influences))

    def observed_expected(self, value: float) -> Interval:
        """By the delta method for a ratio of means. With one outcome alone, it is exact."""
        view = self.view
        expected = view.mean(view.probability)
        if view.positives in (0, view.rows):
            rate = _of_share(view.rate, 0, self.trials)
            return Interval(rate.low / expected, rate.high / expected)
        thinned = self._of_fewer_rows()
        influences = (thinned.view.outcome - value * thinned.view.probability) / expected
        return _of_positive(value, thinned.margin(influences))

    @property
    def trials(self) -> float:
        return min(kish_size(self.view), independent_units(self.view))

    @property
    def disjoint_pairs(self) -> float:
        """Of a positive and a negative row: the trials behind an AUC that shows no spread."""
        return min(self.view.positives, self.view.rows - self.view.positives, self.trials)

    def margin(self, influences: Array) -> float:
        return margin(_within(self.strata, influences, self.view.row_weights), self.view)

    def _of_fewer_rows(self) -> Self:
        return replace(self, view=_thinned(self.view).view)


class Intervals(Mapping[str, tuple[float, float]]):
    """Each metric's (low, high), computed on first use. A metric that is None has no entry."""

    def __init__(self, data: Predictions) -> None:
        self._data = data

    def __getitem__(self, name: str) -> tuple[float, float]:
        if name not in self:
            raise KeyError(f"No interval for {name!r}. These have one: {', '.join(self)}.")
        low, high = _FORMULAS[name](self._data)
        return float(low), float(high)

    def __contains__(self, name: object) -> bool:
        if name not in _FORMULAS or independent_units(self._data.design) < 2:
            return False
        return getattr(metrics, str(name))(self._data) is not None

    def __iter__(self) -> Iterator[str]:
        return (name for name in _FORMULAS if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(dict(self))


class Thinned(NamedTuple):
    view: View
    rows: Array | slice  # their positions among all rows


@cached
def _thinned(view: View) -> Thinned:
    """Of very many rows, every k-th of each outcome, counted k times: ample for a variance."""
    if (
        view.row_weights is not None
        or view.groups is not None
        or view.rows <= 2 * ROWS_FOR_A_VARIANCE
    ):
        return Thinned(replace(view), slice(None))  # a copy, as the view must not hold itself
    kept, counts = [], []
    for side in (view.outcome, ~view.outcome):
        rows = np.flatnonzero(side)
        stride = len(rows) // ROWS_FOR_A_VARIANCE + 1
        kept.append(rows[::stride])
        counts.append(np.full(len(kept[-1]), stride))
    rows = np.concatenate(kept)
    return Thinned(replace(view.part(rows), counts=np.concatenate(counts)), rows)


def _around(value: float, half: float) -> Interval:
    return Interval(value - half, value + half)


def _of_positive(value: float, half: float, most: float = math.inf) -> Interval:
    """Symmetric on the log scale, so that it stays above 0."""
    factor = math.exp(min(half / value, 50)) if value > 0 else 1
    return Interval(value / factor, min(value * factor, most))


def _of_share(value: float, half: float, trials: float) -> Interval:
    """Symmetric in log-odds. A share that shows no spread gets the exact interval of its trials."""
    if half < 1e-12 or not 1e-12 < value < 1 - 1e-12:
        low, high = exact_interval(np.array(value * trials), np.array(trials))
        return Interval(float(low), float(high))
    in_log_odds = _around(logit(value), half / (value * (1 - value)))
    return Interval(expit(in_log_odds.low), expit(in_log_odds.high))


def _strata(data: Predictions) -> Array | None:
    return require_labels(data) if data.design.fixed_shares else None


def _within(strata: Array | None, influences: Array, weights: Array | None) -> Array:
    """Where the classes' shares were set, only what varies within a class is left to chance."""
    if strata is None or weights is None:
        return influences
    class_weights = np.maximum(np.bincount(strata, weights), 1e-300)
    class_means = np.bincount(strata, influences * weights) / class_weights
    return influences - class_means[strata]


def _mean_and_margin(values: Array, data: Predictions) -> tuple[float, float]:
    mean = scoring.mean_of(values, data)
    if data.kind == "multilabel":
        return mean, margin(values - mean, data.design)
    view, rows = _thinned(main_view(data))
    return mean, ViewIntervals(view, _strata(data)).margin(values[rows] - mean)


@cached
def _nll(data: Predictions) -> Interval:
    return _of_positive(*_mean_and_margin(scoring.row_losses(data), data))


@cached
def _brier(data: Predictions) -> Interval:
    most = 2 if data.kind == "multiclass" else 1
    return _of_positive(*_mean_and_margin(scoring.row_briers(data), data), most)


@cached
def _accuracy(data: Predictions) -> Interval:
    trials = min(kish_size(data.design), independent_units(data.design))
    return _of_share(*_mean_and_margin(scoring.row_hits(data), data), trials)


@cached
def _auc(data: Predictions) -> Interval:
    value = metrics.auc(data)
    assert value is not None
    if data.kind != "multilabel":
        return ViewIntervals.of(data).auc(value)
    known = data.design.known_cells
    total, pairs = np.zeros(data.design.size), []
    for tag, view in enumerate(class_views(data)):
        if view.positives in (0, view.rows):
            continue
        if known is None:
            total += influence.on_auc(view)
        else:
            total[known[:, tag]] += influence.on_auc(view) / scoring.mean_of(known[:, tag], data)
        pairs.append(ViewIntervals(view).disjoint_pairs)
    return _of_share(value, margin(total / len(pairs), data.design), min(pairs))


@cached
def _observed_expected(data: Predictions) -> Interval:
    value = metrics.observed_expected(data)
    assert value is not None
    return ViewIntervals(overall_view(data), _strata(data)).observed_expected(value)


@cached
def _in_the_large(data: Predictions) -> Interval:
    value = metrics.intercept_in_the_large(data)
    assert value is not None
    return ViewIntervals.of(data).intercept_in_the_large(value)


@cached
def _line(data: Predictions) -> LineIntervals:
    line = metrics.line(data)
    assert line is not None
    return ViewIntervals.of(data).line(line)


# By the name of the metric's function in `metrics`.
_FORMULAS: dict[str, Callable[[Predictions], Interval]] = {
    "auc": _auc,
    "brier": _brier,
    "nll": _nll,
    "accuracy": _accuracy,
    "slope": lambda data: _line(data).slope,
    "intercept": lambda data: _line(data).intercept,
    "intercept_in_the_large": _in_the_large,
    "observed_expected": _observed_expected,
}
