"""Rows gathered into bins: ECE, MCE, the noise floor and the reliability table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from ..data import Predictions, View, class_views, labels_of
from ..util import TALL_BLOCK_ROWS, Array, mass_starts, sum_blocks, width_bin, width_edges

NOISE_DRAWS = 4000
SPARSE_ROWS = 10


@dataclass(frozen=True, eq=False)
class Binned:
    """The bins that hold rows: their bounds, and sums of 1, the outcome, p and p² over each."""

    lower: Array
    upper: Array
    rows: Array
    positives: Array
    expected: Array
    squares: Array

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
    def noise_floor(self) -> float:
        """The 95th percentile of the ECE, were each outcome drawn with its row's probability."""
        trials, chance = calibrated_binomials(self.rows, self.expected, self.squares)
        random, gaps = np.random.default_rng(0), np.zeros(NOISE_DRAWS)
        for count, p, expected in zip(trials, chance, self.expected, strict=True):
            gaps += np.abs(random.binomial(count, p, NOISE_DRAWS) - expected)
        return float(np.quantile(gaps, 0.95, method="higher") / self.rows.sum())

    @property
    def above_noise(self) -> bool:
        return self.ece > self.noise_floor + 1e-12

    @property
    def caution(self) -> str | None:
        sparse = np.count_nonzero(self.rows < SPARSE_ROWS)
        if sparse <= len(self.rows) / 4:
            return None
        return (
            f"{sparse} of {len(self.rows)} bins hold fewer than {SPARSE_ROWS} rows, so their "
            "points are mostly noise. Mind the intervals, or use fewer bins."
        )

    def table(self) -> pd.DataFrame:
        low, high = exact_interval(self.positives, self.rows)
        return pd.DataFrame(
            {
                "lower": self.lower,
                "upper": self.upper,
                "rows": self.rows.astype(np.int64),
                "probability": self.probability,
                "observed": self.observed,
                "gap": self.observed - self.probability,
                "observed_low": low,
                "observed_high": high,
            }
        )


def calibrated_binomials(rows: Array, expected: Array, squares: Array) -> tuple[Array, Array]:
    """Binomials with the mean and, rounded upwards, the variance of each group's positives.

    Drawing from these costs the same at any number of rows.
    """
    effective = np.divide(expected**2, squares, out=np.ones(len(rows)), where=squares > 1e-200)
    trials = np.clip(np.ceil(effective * (1 - 1e-12)), 1, rows)
    return trials.astype(np.int64), (expected / trials).clip(0, 1)


def exact_interval(hits: Array, trials: Array, tail: float = 0.025) -> tuple[Array, Array]:
    """The Clopper-Pearson interval of a rate, missing by `tail` on each side."""
    misses = trials - hits
    low = np.where(hits > 0, betaincinv(np.maximum(hits, 1), misses + 1, tail), 0)
    high = np.where(misses > 0, betaincinv(hits + 1, np.maximum(misses, 1), 1 - tail), 1)
    return low, high


def bin_view(view: View, bins: int, binning: str) -> Binned:
    if binning == "mass":
        return bin_pooled(view, mass_starts(view.pooled.rows.cumsum(), bins))

    def block(rows: slice) -> Array:
        p, counts = view.probability[rows], None if view.mass is None else view.mass[rows]
        index = width_bin(p, bins)
        weighted = p if counts is None else p * counts
        sums = [np.bincount(index, values, bins) for values in (weighted, weighted * p)]
        index += index + view.outcome[rows]
        negatives, positives = np.bincount(index, counts, 2 * bins).reshape(bins, 2).T
        return np.array([negatives + positives, positives, *sums])

    sums, edges = sum_blocks(block, len(view.outcome)), width_edges(bins)
    filled = sums[0] > 0
    return Binned(edges[:-1][filled], edges[1:][filled], *sums[:, filled])


def bin_pooled(view: View, starts: Array) -> Binned:
    """Bins that begin at these positions among the distinct scores."""
    pooled = view.pooled
    p = view.probability_at(pooled.scores)
    weighted = p * pooled.rows
    sums = (
        np.add.reduceat(values, starts).astype(np.float64)
        for values in (pooled.rows, pooled.positives, weighted, weighted * p)
    )
    return Binned(p[starts], p[np.append(starts[1:], len(p)) - 1], *sums)


def classwise_ece(data: Predictions, bins: int, binning: str) -> float:
    if binning == "mass" or data.kind == "binary" or bins > 100:
        return float(np.mean([bin_view(view, bins, binning).ece for view in class_views(data)]))
    labels, classes = labels_of(data), data.output.width

    def block(rows: slice) -> Array:
        p = data.output.block(rows)
        residual = p.copy()
        residual[np.arange(len(p)), labels[rows]] -= 1
        if data.sample.mass is not None:
            residual *= data.sample.mass[rows, None]
        cell = width_bin(p, bins) + np.arange(classes) * bins
        return np.bincount(cell.ravel(), residual.ravel(), classes * bins)

    gaps = sum_blocks(block, len(labels), classes, TALL_BLOCK_ROWS)
    return float(np.abs(gaps).sum() / data.rows / classes)
