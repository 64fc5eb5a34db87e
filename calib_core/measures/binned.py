"""Rows gathered into bins: ECE, MCE, the noise floor and the reliability table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from ..data import Predictions, View, class_views, require_labels
from ..util import (
    LOG_ODDS_EDGES,
    TALL_BLOCK_ROWS,
    Array,
    fill_blocks,
    log_odds_bin,
    mass_starts,
    sum_blocks,
    width_bin,
    width_edges,
)
from .design import Design, design_of

NOISE_DRAWS = 4000
SPARSE_ROWS = 10
MIN_EVENTS = 5  # in a bin that is drawn on a log-odds axis


@dataclass(frozen=True, eq=False)
class Binned:
    """The bins that hold rows: their bounds, and sums of 1, the outcome, p and p² over each.

    The sums are weighted, so `rows` is mass; `design` has the rows behind it.
    """

    lower: Array
    upper: Array
    rows: Array
    positives: Array
    expected: Array
    squares: Array
    members: tuple[View, Array] | None = None  # if weighted or grouped: the rows, and their bins

    @property
    def probability(self) -> Array:
        return self.expected / self.rows

    @property
    def observed(self) -> Array:
        return self.positives / self.rows

    @property
    def ece(self) -> float:
        return float(np.abs(self.positives - self.expected).sum() / self.rows.sum())

    @property
    def mce(self) -> float:
        return float(np.abs(self.observed - self.probability).max())

    @cached_property
    def design(self) -> Design:
        if self.members is not None:
            return design_of(*self.members)
        sums = self.rows, self.positives, self.expected, self.squares
        return Design(self.rows, *sums, unit=np.ones(len(self.rows)))

    @property
    def noise_floor(self) -> float:
        """The 95th percentile of the ECE, were each outcome drawn with its row's probability."""
        return self._by_chance[0]

    @property
    def p_value(self) -> float:
        """How often a calibrated model shows an ECE this large. Never below 1 / NOISE_DRAWS."""
        return self._by_chance[1]

    @cached_property
    def _by_chance(self) -> tuple[float, float]:
        eces = sum(map(np.abs, self.design.chance_gaps(NOISE_DRAWS))) / self.rows.sum()
        as_large = np.count_nonzero(eces >= self.ece - 1e-12)
        return float(np.quantile(eces, 0.95, method="higher")), (as_large + 1) / (NOISE_DRAWS + 1)

    @property
    def above_noise(self) -> bool:
        return self.ece > self.noise_floor + 1e-12

    @property
    def caution(self) -> str | None:
        sparse = np.count_nonzero(self.design.observed < SPARSE_ROWS)
        if sparse <= len(self.rows) / 4:
            return None
        return (
            f"{sparse} of {len(self.rows)} bins hold fewer than {SPARSE_ROWS} rows, so their "
            "points are mostly noise. Mind the intervals, or use fewer bins."
        )

    def table(self) -> pd.DataFrame:
        design, inflation = self.design, self.design.bin_inflation()
        sampled = exact_interval(design.positives / inflation, design.rows / inflation)
        low, high = (s * design.ratio / (s * design.ratio + (1 - s)) for s in sampled)
        return pd.DataFrame(
            {
                "lower": self.lower,
                "upper": self.upper,
                "rows": design.observed.astype(np.int64),
                "probability": self.probability,
                "observed": self.observed,
                "gap": self.observed - self.probability,
                "observed_low": low,
                "observed_high": high,
            }
        )


def exact_interval(hits: Array, trials: Array, tail: float = 0.025) -> tuple[Array, Array]:
    """The Clopper-Pearson interval of a rate, missing by `tail` on each side."""
    misses = np.maximum(trials - hits, 0)
    low = np.where(hits > 0, betaincinv(np.where(hits > 0, hits, 1), misses + 1, tail), 0)
    high = np.where(misses > 0, betaincinv(hits + 1, np.where(misses > 0, misses, 1), 1 - tail), 1)
    return low, high


def bin_view(view: View, bins: int, binning: str) -> Binned:
    if binning == "mass":
        return bin_pooled(view, mass_starts(view.pooled.rows.cumsum(), bins))
    return _between(view, width_edges(bins), lambda p: width_bin(p, bins))


def log_odds_bins(view: View) -> Binned:
    """Fixed bins that are narrow near 0 and 1, where equal widths lump rare events together."""
    return _between(view, LOG_ODDS_EDGES, log_odds_bin)


def drawable_bins(view: View, fine: Binned) -> Binned:
    """Merge the bins of `log_odds_bins` until each has, or expects, a few of both outcomes."""
    design, uppers, held = fine.design, [], np.zeros(2)
    positives = np.maximum(design.positives, design.expected)
    negatives = design.rows - np.minimum(design.positives, design.expected)
    for upper, *events in zip(fine.upper, positives, negatives, strict=True):
        held += events
        if held.min() >= MIN_EVENTS:
            uppers.append(upper)
            held[:] = 0
    edges = np.array([fine.lower[0], *uppers[:-1], fine.upper[-1]])
    merged = edges[1:-1].searchsorted(LOG_ODDS_EDGES[1:])
    merged[-1] = len(edges) - 2
    return _between(view, edges, lambda p: merged[log_odds_bin(p)])


def _between(view: View, edges: Array, bin_of: Callable[[Array], Array]) -> Binned:
    bins = len(edges) - 1

    def block(rows: slice) -> Array:
        p, mass = (
            view.probability[rows],
            None if view.row_weights is None else view.row_weights[rows],
        )
        index = bin_of(p)
        weighted = p if mass is None else p * mass
        sums = [np.bincount(index, values, bins) for values in (weighted, weighted * p)]
        index += index + view.outcome[rows]
        negatives, positives = np.bincount(index, mass, 2 * bins).reshape(bins, 2).T
        return np.array([negatives + positives, positives, *sums])

    sums = sum_blocks(block, len(view.outcome))
    filled = sums[0] > 0
    rows, positives, expected, squares = sums[:, filled]
    places = filled.cumsum() - 1
    members = _members(view, lambda rows: places[bin_of(view.probability[rows])])
    return Binned(
        edges[:-1][filled], edges[1:][filled], rows, positives, expected, squares, members
    )


def bin_pooled(view: View, starts: Array) -> Binned:
    """Bins that begin at these positions among the distinct scores."""
    pooled = view.pooled
    p = view.probability_at(pooled.scores)
    weighted = p * pooled.rows
    rows, positives, expected, squares = (
        np.add.reduceat(values, starts).astype(np.float64)
        for values in (pooled.rows, pooled.positives, weighted, weighted * p)
    )
    firsts, last = pooled.scores[starts[1:]], np.append(starts[1:], len(p)) - 1
    members = _members(view, lambda rows: firsts.searchsorted(view.score[rows], side="right"))
    return Binned(p[starts], p[last], rows, positives, expected, squares, members)


def _members(view: View, bin_of: Callable[[slice], Array]) -> tuple[View, Array] | None:
    if view.weights is None and view.groups is None:
        return None
    return view, fill_blocks(np.empty(len(view.outcome), np.int32), bin_of)


def classwise_ece(data: Predictions, bins: int, binning: str) -> float:
    if binning == "mass" or bins > 100:
        return float(np.mean([bin_view(view, bins, binning).ece for view in class_views(data)]))
    labels, classes = require_labels(data), data.model_output.width

    def block(rows: slice) -> Array:
        p = data.model_output.block(rows)
        residual = p.copy()
        residual[np.arange(len(p)), labels[rows]] -= 1
        if data.design.row_weights is not None:
            residual *= data.design.row_weights[rows, None]
        cell = width_bin(p, bins) + np.arange(classes) * bins
        return np.bincount(cell.ravel(), residual.ravel(), classes * bins)

    gaps = sum_blocks(block, len(labels), classes, TALL_BLOCK_ROWS)
    return float(np.abs(gaps).sum() / data.rows / classes)
