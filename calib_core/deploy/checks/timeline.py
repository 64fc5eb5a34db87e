"""Sums by time, kept no finer than the periods that they will be judged in."""

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from ...measures import periods, rows_by_code
from ...util import Array, CalibrationError, Setting
from .rows import Rows
from .sums import Sums

MAX_PERIODS = 1000
UNDATED = np.iinfo(np.int64).min  # NaT, as a number
# NumPy's unit of which each period is a whole number.
UNIT_OF_PERIOD = {
    "minute": "m",
    "hour": "h",
    "day": "D",
    "week": "D",
    "month": "M",
    "quarter": "M",
    "year": "Y",
}
# The period that suits rows which span fewer than so many days. Short periods would hold too few
# rows to show a fault, and long ones would hide when it began.
PERIOD_BY_SPAN = {2: "hour", 14: "day", 49: "week", 3 * 365: "month", 9 * 365: "quarter"}


@dataclass(frozen=True, eq=False)
class Period:
    name: str
    start: np.datetime64
    sums: Sums


class Timeline:
    """Each key of `sums` is a time, as a number of `unit` since 1970, or UNDATED."""

    def __init__(self, period: str | None) -> None:
        self.asked_period = period
        self.period = period or "hour"
        self.sums: dict[int, Sums] = {}
        self._ends = np.empty(0, "datetime64[us]")  # the first and the last time so far

    @property
    def unit(self) -> str:
        return f"datetime64[{UNIT_OF_PERIOD[self.period]}]"

    def parts(self, rows: Rows, times: Array | None) -> dict[int, Rows]:
        """The rows under their keys. This may lengthen the unit."""
        if times is None:
            return {UNDATED: rows}
        if self.asked_period is None:
            self._widen_to(times[~np.isnat(times)])
        by_key = rows_by_code(times.astype(self.unit).view(np.int64))
        if len(by_key.keys() | self.sums.keys()) > MAX_PERIODS * (
            7 if self.period == "week" else 1
        ):
            raise CalibrationError(
                f"These rows span more than {MAX_PERIODS:,} periods of a {self.period}.",
                "Choose a longer one, such as {}.",
                Setting("period", "month" if UNIT_OF_PERIOD[self.period] in "mhD" else "year"),
            )
        return {key: rows.part(positions) for key, positions in by_key.items()}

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

    def _widen_to(self, times: Array) -> None:
        if not len(times):
            return
        self._ends = np.sort(np.append(self._ends, [times.min(), times.max()]))[[0, -1]]
        days = np.ptp(self._ends) / np.timedelta64(1, "D")
        old_unit = self.unit
        self.period = next((name for most, name in PERIOD_BY_SPAN.items() if days < most), "year")
        if self.unit != old_unit:
            old_sums, self.sums = self.sums, {}
            new_keys = np.array(list(old_sums), np.int64).view(old_unit).astype(self.unit)
            for key, sums in zip(new_keys.view(np.int64).tolist(), old_sums.values(), strict=True):
                self.add(key, sums)

    def _plainest_period(self, times: Array) -> str:
        """A column of years has all its dates on 1 January, and its periods are named as years."""
        if self.asked_period is None:
            for longer in ("year", "month", "day"):
                if (times.astype(f"datetime64[{UNIT_OF_PERIOD[longer]}]") == times).all():
                    order = list(UNIT_OF_PERIOD)
                    return max(longer, self.period, key=order.index)
        return self.period
