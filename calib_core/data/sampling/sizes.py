"""Standard errors and sample sizes that allow for counts, weights and groups."""

import math
from typing import Any, TypeAlias

import numpy as np
from scipy.special import ndtri, stdtrit

from ...util import Array
from ..design import SamplingDesign
from ..views import View

Sample: TypeAlias = SamplingDesign | View


def mean_and_error(values: Array, sample: Sample) -> tuple[float, float]:
    """The weighted mean of one value per row, and its standard error.

    The error is infinite if there is only one row, or one group.
    """
    mean = float(np.average(values, weights=sample.row_weights))
    units = independent_units(sample)
    if units < 2:
        return mean, math.inf
    squares, _ = _unit_squares(values - mean, sample)
    return mean, math.sqrt(squares.sum() * units / (units - 1)) / _observed(sample)


def margin(influence: Array, sample: Sample) -> float:
    """Half the width of the 95% interval of an estimate whose error is the mean of `influence`.

    Where a few rows or groups carry most of the variance, that variance is itself uncertain,
    so the t quantile takes Satterthwaite's degrees of freedom.
    """
    units = independent_units(sample)
    if units < 2:
        return math.inf
    squares, counts = _unit_squares(influence, sample)
    total = float(squares.sum())
    if total == 0:
        return 0.0
    squares /= total
    unevenness = np.einsum("i,i", squares, squares if counts is None else squares / counts)
    freedom = min(units - 1, 2 / max(unevenness - 1 / units, 1e-300))
    return stdtrit(freedom, 0.975) * math.sqrt(total * units / (units - 1)) / _observed(sample)


def _unit_squares(deviations: Array, sample: Sample) -> tuple[Array, Array | None]:
    """Each group's or row's part in the variance of a sum, and how many units it stands for."""
    parts = deviations if sample.row_weights is None else deviations * sample.row_weights
    if sample.groups is not None:
        return np.square(np.bincount(sample.groups, parts), dtype=np.float64), None
    if sample.counts is None:
        return parts**2, None
    counts = np.maximum(sample.counts, 1)
    return parts**2 / counts, counts


def independent_units(sample: Sample) -> int:
    """The number of groups, or else of observed rows."""
    if sample.groups is None:
        return _observed(sample)
    return int(np.count_nonzero(np.bincount(sample.groups)))


def t_quantile(sample: Sample, level: float = 0.975) -> float:
    """How many standard errors reach this one-sided level; more when there are few groups."""
    return float(stdtrit(max(independent_units(sample) - 1, 1), level))


def kish_size(sample: Sample) -> float:
    """(Σw)² / Σw²: how many equal rows give as precise a mean as these weighted ones."""
    if sample.weights is None or sample.row_weights is None:
        return _observed(sample)
    counts = 1 if sample.counts is None else np.maximum(sample.counts, 1)
    return float(kish_of_sums(sample.row_weights.sum(), (sample.row_weights**2 / counts).sum()))


def kish_of_sums(total: Any, squares: Any) -> Array:
    """Kish's size from Σw and Σw², which may be arrays. It is 0 where there are no rows."""
    return np.square(total) / np.where(squares > 0, squares, np.inf)


def effective_size(outcome: Array, sample: Sample, level: float = 0.975) -> float:
    """The sample size behind a rate: the smaller of Kish's, and Korn and Graubard's (1998)."""
    if sample.weights is None and sample.groups is None:
        return _observed(sample)
    rate, error = mean_and_error(outcome, sample)
    if error < 1e-12:
        return min(kish_size(sample), independent_units(sample))
    correction = (ndtri(level) / t_quantile(sample, level)) ** 2
    return min(kish_size(sample), float(rate * (1 - rate) / error**2 * correction))


def _observed(sample: Sample) -> int:
    return sample.observed if isinstance(sample, SamplingDesign) else sample.rows
