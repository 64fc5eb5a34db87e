"""Containers that add up over batches of rows, in bounded memory."""

from typing import TypeAlias

import numpy as np
import pandas as pd
import scipy
from scipy.special import ndtri, stdtrit

from ...measures import periods
from ...util import Array

Sums: TypeAlias = dict[str, Array]

TIME_UNITS = ("m", "h", "D", "M", "Y")  # each is a whole number of the one before
MAX_TIMES = 400
BUCKETS = 1024
ROWS_FOR_MOST_PERIODS = 10_000
NO_TIME = np.datetime64("NaT", "m")


def totals_by(codes: Array, count: int, weights: Array, values: Array) -> Array:
    """The weighted sums of the rows of `values`, for each code."""
    parts = weights, codes, np.arange(len(codes) + 1)
    members = scipy.sparse.csc_array(parts, shape=(count, len(codes)))
    return (members @ values.reshape(len(codes), -1)).reshape(count, *values.shape[1:])


def _regrouped(sums: Sums, codes: Array, count: int) -> Sums:
    return {name: totals_by(codes, count, np.ones(len(codes)), part) for name, part in sums.items()}


def _coded(times: Array) -> tuple[Array, Array]:
    codes, distinct = pd.factorize(times.view(np.int64))
    return codes, distinct.view(times.dtype)


class Timeline:
    """Sums for each minute; or for each hour, day, month or year, once there are too many."""

    def __init__(self) -> None:
        self.times: Array = np.empty(0, "datetime64[m]")
        self.sums: Sums = {}

    def locate(self, times: Array | None, rows: int) -> tuple[Array, int]:
        """Each row's place in the sums, and how many places there now are."""
        if times is None:
            codes, distinct = np.zeros(rows, np.intp), np.array([NO_TIME])
        else:
            codes, distinct = _coded(times.astype(self.times.dtype))
        known = len(self.times)
        for unit in TIME_UNITS[TIME_UNITS.index(np.datetime_data(self.times.dtype)[0]) :]:
            both = [each.astype(f"datetime64[{unit}]") for each in (self.times, distinct)]
            places, merged = _coded(np.concatenate(both))
            if len(merged) <= MAX_TIMES:
                break
        if known and (len(merged) != known or merged.dtype != self.times.dtype):
            self.sums = _regrouped(self.sums, places[:known], len(merged))
        self.times = merged
        return places[known:][codes], len(merged)

    def add(self, sums: Sums) -> None:
        for name, part in sums.items():
            self.sums[name] = self.sums.get(name, 0) + part

    def whole(self) -> Sums:
        return {name: part.sum(axis=0) for name, part in self.sums.items()}

    def by_period(self, rows: int) -> list[tuple[str, np.datetime64, Sums]]:
        """Each period's name, start and sums, in the periods that a breakdown would choose."""
        if np.isnat(self.times).all():
            return []
        size = max(len(self.times), min(rows, ROWS_FOR_MOST_PERIODS))
        found = periods(np.resize(self.times.astype("datetime64[us]"), size))
        assert found.starts is not None
        sums = _regrouped(self.sums, found.codes[: len(self.times)], len(found.names))
        return [
            (name, start, {key: part[index] for key, part in sums.items()})
            for index, (name, start) in enumerate(zip(found.names, found.starts, strict=True))
            if not np.isnat(start)
        ]


class Clusters:
    """How many times more some means vary because the rows of a group are alike.

    Groups are hashed into buckets. Sums of independent groups are still independent.
    """

    def __init__(self) -> None:
        self.by_bucket: Array | float = 0.0
        self.by_row: Array | float = 0.0

    def add(
        self, buckets: Array, mass: Array, squares: Array, values: Array, counted: Array
    ) -> None:
        """Each column of `values` is averaged over the rows that are `counted` in it."""
        values = values * counted
        parts = [totals_by(buckets, BUCKETS, mass, each) for each in (values, counted)]
        self.by_bucket = self.by_bucket + np.array(parts)
        self.by_row = self.by_row + np.array([squares @ v for v in (values**2, values, counted)])

    def inflation(self, columns: int) -> Array:
        """For each column, and last for all of them pooled."""
        if isinstance(self.by_bucket, float) or isinstance(self.by_row, float):
            return np.ones(columns + 1)
        sums, sizes = with_total(self.by_bucket)
        second, first, squares = with_total(self.by_row)
        mean, groups = ratio(sums.sum(axis=0), sizes.sum(axis=0)), np.count_nonzero(sizes, axis=0)
        freedom = np.maximum(groups - 1, 1)
        seen = ((sums - mean * sizes) ** 2).sum(axis=0) * groups / freedom
        plain = second - 2 * mean * first + mean**2 * squares
        # Where the values do not vary, nothing shows that a group is worth more than one row.
        per_group = ratio((sizes.sum(axis=0) ** 2), squares * groups)
        found = np.where(plain > 1e-9 * squares, ratio(seen, plain), per_group)
        found = np.maximum(found, per_group * (groups < 2))
        return np.maximum(found, 1) * (stdtrit(freedom, 0.995) / ndtri(0.995)) ** 2


class Subsample:
    """At most `size` rows, weighted to stand for all (priority sampling: Duffield et al. 2007)."""

    def __init__(self, size: int) -> None:
        self.size, self.bar = size, 0.0
        self._random = np.random.default_rng(0)
        self._parts: list[list[Array]] = []

    def add(self, mass: Array, interest: Array, *columns: Array) -> None:
        """A row's chance to be kept grows with its mass and its `interest`."""
        priority = mass * interest / (1 - self._random.random(len(mass)))
        kept = np.flatnonzero(priority > self.bar)
        self._parts.append([each[kept] for each in (priority, mass, interest, *columns)])
        if sum(len(part[0]) for part in self._parts) > 2 * self.size:
            self._thin()

    def rows(self) -> list[Array]:
        """The weights, then the columns."""
        _, mass, interest, *columns = self._thin()
        return [np.maximum(mass, self.bar / interest), *columns]

    def _thin(self) -> list[Array]:
        joined = [np.concatenate(column) for column in zip(*self._parts, strict=True)]
        if len(joined[0]) > self.size:
            self.bar = float(np.partition(joined[0], -self.size - 1)[-self.size - 1])
            kept = np.flatnonzero(joined[0] > self.bar)
            joined = [column[kept] for column in joined]
        self._parts = [joined]
        return joined


def with_total(values: Array) -> Array:
    """With the sum along the last axis as one more entry of it."""
    return np.concatenate([values, values.sum(axis=-1, keepdims=True)], axis=-1)


def ratio(top: Array, bottom: Array, otherwise: Array | float = 0.0) -> Array:
    return np.where(bottom > 0, top / np.where(bottom > 0, bottom, 1), otherwise)
