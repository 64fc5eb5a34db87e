"""Standard errors and sample sizes that allow for counts, weights and groups."""

import math
from typing import TypeAlias

import numpy as np
from scipy.special import ndtri, stdtrit

from ..data import Rows, View
from ..util import Array

Sample: TypeAlias = Rows | View


def mean_and_error(values: Array, sample: Sample) -> tuple[float, float]:
    """The weighted mean of one value per row, and its standard error.

    The error is infinite if there is only one row, or one group.
    """
    mean = float(np.average(values, weights=sample.mass))
    units = independent_units(sample)
    if units < 2:
        return mean, math.inf
    deviations, mass = values - mean, sample.mass
    parts = deviations if mass is None else deviations * mass
    if sample.groups is not None:
        parts = np.bincount(sample.groups, parts)
    elif sample.counts is not None:
        parts = parts / np.sqrt(np.maximum(sample.counts, 1))
    variance = np.einsum("i,i", parts, parts) * units / (units - 1)
    return mean, math.sqrt(variance) / _observed(sample)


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
    if sample.weights is None or sample.mass is None:
        return _observed(sample)
    counts = 1 if sample.counts is None else np.maximum(sample.counts, 1)
    return float(sample.mass.sum() ** 2 / (sample.mass**2 / counts).sum())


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
    return sample.observed if isinstance(sample, Rows) else sample.rows
