"""Sums by time, kept no finer than the periods that they will be judged in."""

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
import pandas as pd

from ...measures import periods, rows_by_code
from ...util import Array, CalibrationError, Setting
from .rows import Rows
from .sums import Sums

MAX_PERIODS = 1000
UNDATED = np.iinfo(np.int64).min  # NaT, as a number
# From short to long, each with NumPy's unit of which it is a whole number.
UNIT_OF_PERIOD = {
    "minute": "datetime64[m]",
    "hour": "datetime64[h]",
    "day": "datetime64[D]",
    "week": "datetime64[D]",
    "month": "datetime64[M]",
    "quarter": "datetime64[M]",
    "year": "datetime64[Y]",
}


@dataclass(frozen=True, eq=False)
class Period:
    name: str
    start: np.datetime64
    sums: Sums


def suitable_period(days: Array) -> str:
    """For rows on these distinct days.

    Short periods would hold too few rows to show a fault, and long ones would hide when it began.
    Only the days that have rows count, so that one stray date cannot stretch the periods.
    """
    weeks = len(np.unique(days.astype("datetime64[W]")))
    months = len(np.unique(days.astype("datetime64[M]")))
    if len(days) <= 2:
        return "hour"
    if len(days) <= 14:
        return "day"
    if weeks <= 7:
        return "week"
    if months <= 37:
        return "month"
    return "quarter" if months <= 9 * 12 else "year"


class Timeline:
    """Each key of `sums` is a time, as a number of `unit` since 1970, or UNDATED."""

    def __init__(self, period: str | None) -> None:
        self.is_automatic = period is None
        self.period = period or "hour"
        self.sums: dict[int, Sums] = {}
        self._days = np.empty(0, "datetime64[D]")

    @property
    def unit(self) -> str:
        return UNIT_OF_PERIOD[self.period]

    def parts(self, rows: Rows, times: Array | None) -> dict[int, Rows]:
        """The rows under their keys. New times may lengthen the period."""
        if times is None:
            return {UNDATED: rows}
        if self.is_automatic:
            self._lengthen_for(times[~np.isnat(times)])
        codes, keys = pd.factorize(times.astype(self.unit).view(np.int64))
        self._require_few(len({*keys.tolist(), *self.sums} - {UNDATED}))
        if len(keys) == 1:
            return {int(keys[0]): rows}
        return {int(keys[code]): rows.part(each) for code, each in rows_by_code(codes).items()}

    def add(self, key: int, sums: Sums) -> None:
        self.sums[key] = self.sums[key] + sums if key in self.sums else sums

    def whole(self) -> Sums:
        return reduce(add, self.sums.values())

    def by_period(self) -> list[Period]:
        """In time order. Rows without a date are in none."""
        keys = np.array([key for key in self.sums if key != UNDATED], np.int64)
        if not len(keys):
            return []
        times = keys.view(self.unit).astype("datetime64[us]")
        found = periods(times, self._plainest_period(times))
        assert found.starts is not None
        return [
            Period(
                found.names[code],
                found.starts[code],
                reduce(add, (self.sums[key] for key in keys[positions].tolist())),
            )
            for code, positions in rows_by_code(found.codes).items()
        ]

    def _lengthen_for(self, times: Array) -> None:
        days = pd.unique(times.astype("datetime64[D]").view(np.int64)).view("datetime64[D]")
        self._days = np.union1d(self._days, days)
        old_unit = self.unit
        self.period = suitable_period(self._days)
        if self.unit != old_unit:
            old_sums, self.sums = self.sums, {}
            new_keys = np.array(list(old_sums), np.int64).view(old_unit).astype(self.unit)
            for key, sums in zip(new_keys.view(np.int64).tolist(), old_sums.values(), strict=True):
                self.add(key, sums)

    def _require_few(self, keys: int) -> None:
        keys_per_period = {"week": 7, "quarter": 3}.get(self.period, 1)
        if keys > MAX_PERIODS * keys_per_period:
            longer = "year" if self.period in ("month", "quarter") else "month"
            raise CalibrationError(
                f"These rows span more than {MAX_PERIODS:,} periods of a {self.period}.",
                "Choose a longer one, such as {}.",
                Setting("period", longer),
            )

    def _plainest_period(self, times: Array) -> str:
        """A column of years has all its dates on 1 January, and its periods are named as years."""
        if self.is_automatic:
            for longer in ("year", "month", "day"):
                if (times.astype(UNIT_OF_PERIOD[longer]) == times).all():
                    return max(longer, self.period, key=list(UNIT_OF_PERIOD).index)
        return self.period
