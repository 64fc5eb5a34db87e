"""95% intervals in closed form, from each row's influence on the metric."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy.special import expit, logit

from ..data import Predictions, View, cached, class_views, main_view, require_labels
from ..util import Array, fill_blocks
from . import metrics, scoring
from .binned import exact_interval
from .sampling import independent_units, kish_size, margin

Interval: TypeAlias = tuple[float, float]
RANKED = 4096
THINNED = 1 << 17


class Intervals(Mapping[str, Interval]):
    """Each metric's (low, high), computed on first use. A metric that is None has no entry."""

    def __init__(self, data: Predictions) -> None:
        self._data = data

    def __getitem__(self, name: str) -> Interval:
        if name not in self:
            raise KeyError(f"No interval for {name!r}. These have one: {', '.join(self)}.")
        low, high = FORMULAS[name][1](self._data)
        return float(low), float(high)

    def __contains__(self, name: object) -> bool:
        if name not in FORMULAS or independent_units(self._data.design) < 2:
            return False
        return FORMULAS[str(name)][0](self._data) is not None

    def __iter__(self) -> Iterator[str]:
        return (name for name in FORMULAS if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(dict(self))


def _thinned(view: View) -> View:
    """Of very many rows, every k-th of each outcome, counted k times: ample for a variance."""
    if view.rows <= 2 * THINNED or view.row_weights is not None or view.groups is not None:
        return view
    sides = [np.flatnonzero(side) for side in (view.outcome, ~view.outcome)]
    strides = [len(side) // THINNED + 1 for side in sides]
    kept = [side[::stride] for side, stride in zip(sides, strides, strict=True)]
    counts = np.repeat(strides, [len(rows) for rows in kept])
    return replace(view.part(np.concatenate(kept)), counts=counts)


def _margin(influence: Array, data: Predictions, view: View | None = None) -> float:
    """`view` holds the rows of `influence`, where they may have been thinned."""
    sample = data.design
    if sample.fixed_shares:  # only what varies within a class is left to chance
        labels = require_labels(data)
        assert sample.row_weights is not None
        mass = np.maximum(np.bincount(labels, sample.row_weights), 1e-300)
        influence = influence - (np.bincount(labels, influence * sample.row_weights) / mass)[labels]
    return margin(influence, view or sample)


def _on_log_scale(value: float, half: float, most: float = math.inf) -> Interval:
    factor = math.exp(min(half / value, 50)) if value > 0 else 1
    return value / factor, min(value * factor, most)


def _on_logit_scale(value: float, half: float, trials: float) -> Interval:
    """For a share. One that shows no spread gets the exact interval of that many trials."""
    if half < 1e-12 or not 1e-12 < value < 1 - 1e-12:
        low, high = exact_interval(np.array(value * trials), np.array(trials))
        return float(low), float(high)
    half /= value * (1 - value)
    return expit(logit(value) - half), expit(logit(value) + half)


def _size(data: Predictions) -> float:
    return min(kish_size(data.design), independent_units(data.design))


@cached
def _nll(data: Predictions) -> Interval:
    value = metrics.nll(data)
    return _on_log_scale(value, _margin(scoring.row_losses(data) - value, data))


@cached
def _brier(data: Predictions) -> Interval:
    value, most = metrics.brier(data), 2 if data.kind == "multiclass" else 1
    return _on_log_scale(value, _margin(scoring.row_briers(data) - value, data), most)


@cached
def _accuracy(data: Predictions) -> Interval:
    value = metrics.accuracy(data)
    return _on_logit_scale(value, _margin(scoring.row_hits(data) - value, data), _size(data))


@cached
def _auc(data: Predictions) -> Interval:
    """DeLong's variance. With no spread, the trials are the disjoint pairs of outcomes."""
    value, influence, pairs = metrics.auc(data), np.zeros(1), []
    assert value is not None
    main = None if data.kind == "multilabel" else _thinned(main_view(data))
    for view in [main] if main else class_views(data):
        if 0 < view.positives < view.rows:
            influence = influence + _auc_influence(view)
            pairs.append(min(view.positives, view.rows - view.positives, _size(data)))
    return _on_logit_scale(value, _margin(influence / len(pairs), data, main), min(pairs))


def _auc_influence(view: View) -> Array:
    """From each row's placement: the share of the other outcome that it ranks rightly against.

    On many rows, scores are ranked among a sample of each outcome's, which is ample for a variance.
    """
    sides = (view.score.compress(side) for side in (view.outcome, ~view.outcome))
    steps = np.unique(np.concatenate([side[:: len(side) // RANKED + 1] for side in sides]))
    cell = fill_blocks(
        np.empty(len(view.outcome), np.intp),
        lambda rows: 2 * steps.searchsorted(view.score[rows]) + view.outcome[rows],
    )
    mass = np.bincount(cell, view.row_weights, 2 * len(steps) + 2).reshape(-1, 2)
    negatives, positives = (mass / mass.sum(axis=0)).T
    beaten, beating = negatives.cumsum() - negatives / 2, 1 - positives.cumsum() + positives / 2
    placements = np.column_stack([beating, beaten]) - np.einsum("i,i", positives, beaten)
    return (placements * view.rows / mass.sum(axis=0)).ravel()[cell]


@cached
def _observed_expected(data: Predictions) -> Interval:
    value = metrics.observed_expected(data)
    assert value is not None
    if data.kind == "multilabel":
        observed, stated = require_labels(data).mean(axis=1), data.probabilities.mean(axis=1)
    else:
        observed, stated = main_view(data).outcome, main_view(data).probability
    expected = scoring.mean_of(stated, data)
    if not observed.any() or observed.min() == 1:
        low, high = _on_logit_scale(float(observed[0]), 0, _size(data))
        return low / expected, high / expected
    return _on_log_scale(value, _margin((observed - value * stated) / expected, data))


@cached
def _in_the_large(data: Predictions) -> Interval:
    view, value = main_view(data), metrics.intercept_in_the_large(data)
    assert value is not None
    q = fill_blocks(np.empty(len(view.outcome)), partial(scoring.shifted, view, value))
    half = _margin(view.outcome - q, data) / max(view.mean(q * (1 - q)), 1e-300)
    return value - half, value + half


@cached
def _line(data: Predictions) -> tuple[Interval, Interval]:
    """The sandwich variance, with each residual enlarged for its leverage."""
    view, line = _thinned(main_view(data)), metrics.line(data)
    assert line is not None
    (slope, intercept), kept = line, scoring.has_logit(view)
    z = np.where(kept, scoring.log_odds(view), 0)
    q = expit(slope * z + intercept)
    variance = q * (1 - q) * kept
    information = view.mean(variance)
    centre = view.mean(variance * z) / information
    z -= centre
    spread = view.mean(variance * z**2)
    leverage = variance * (1 / information + z**2 / spread) / view.rows
    if view.weights is not None:
        leverage *= view.weights / np.average(view.weights, weights=view.counts)
    residual = (view.outcome - q) * kept / np.sqrt(1 - leverage.clip(max=0.9))
    on_slope = residual * z / spread
    on_intercept = residual / information - centre * on_slope
    halves = _margin(on_slope, data, view), _margin(on_intercept, data, view)
    return (slope - halves[0], slope + halves[0]), (intercept - halves[1], intercept + halves[1])


# For each metric: what must not be None, and its interval.
FORMULAS: dict[str, tuple[Callable[[Predictions], object], Callable[[Predictions], Interval]]] = {
    "auc": (metrics.auc, _auc),
    "brier": (metrics.brier, _brier),
    "nll": (metrics.nll, _nll),
    "accuracy": (metrics.accuracy, _accuracy),
    "slope": (metrics.line, lambda data: _line(data)[0]),
    "intercept": (metrics.line, lambda data: _line(data)[1]),
    "intercept_in_the_large": (metrics.intercept_in_the_large, _in_the_large),
    "observed_expected": (metrics.observed_expected, _observed_expected),
}
