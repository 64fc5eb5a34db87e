"""Turn a column into a few named groups: its values, ranges of numbers, or periods of time."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..data import Predictions, times_or_missing
from ..util import Array, mass_starts

MAX_GROUPS = 1000
MAX_NUMBERS = 20  # a numeric column with more values than this is cut into ranges
RANGES = 8
MIN_PERIODS, MAX_PERIODS = 12, 36
ROWS_PER_PERIOD = 100
PERIODS = {
    "min": "%Y-%m-%d %H:%M",
    "h": "%Y-%m-%d %H:00",
    "D": "%Y-%m-%d",
    "W": "week of %Y-%m-%d",
    "M": "%Y-%m",
}
YEAR_SPANS = (1, 5, 10, 25, 100, 1000)
PROBED = 200  # this many distinct values show whether a column holds dates
VERSION = r"\d\.\d+\.\d\d?"  # 1.2.10 reads as a date, too
ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|key|index)$|^id[\W_]|^unnamed)|[a-z]I[Dd]$")


@dataclass(frozen=True, eq=False)
class Grouping:
    codes: Array  # each row's index into `names`
    names: list[str]
    starts: Array | None = None  # for periods, which are in time order: each one's first instant


def grouping_of(column: pd.Series, day_first: bool | None) -> Grouping:
    codes, values = pd.factorize(column)
    distinct = pd.Series(values)
    if _are_times(distinct):
        return periods(times_or_missing(column, day_first))
    names, numbers = [str(value) for value in values], _numbers(distinct)
    sizes, merged = np.bincount(codes[codes >= 0]), np.arange(len(names))
    if len(names) > MAX_NUMBERS and numbers is not None:
        order = np.argsort(numbers)
        starts = mass_starts(sizes[order].cumsum(), RANGES)
        merged[order] = starts.searchsorted(np.arange(len(order)), side="right") - 1
        names = _range_names(numbers[order[starts]], numbers[order[np.append(starts[1:], 0) - 1]])
    elif len(names) > MAX_GROUPS:
        largest = np.argsort(-sizes, kind="stable")
        merged = np.minimum(np.argsort(largest), MAX_GROUPS)
        names = [*(names[index] for index in largest[:MAX_GROUPS]), "(all other values)"]
    return Grouping(np.append(merged, len(names))[codes], [*names, "(missing)"])


def is_worth_grouping(column: pd.Series) -> bool:
    """False for ids, free text and constants."""
    distinct = pd.Series(column.dropna().unique())
    count = len(distinct)
    if count < 2:
        return False
    if _are_times(distinct) or count <= min(MAX_NUMBERS, len(column) / 2):
        return True
    numbers, is_id = _numbers(distinct), ID_NAME.search(str(column.name))
    if numbers is None or is_id:
        return count <= min(len(column) / (ROWS_PER_PERIOD if is_id else 10), MAX_GROUPS)
    is_serial = np.ptp(numbers) < 2 * count or (np.diff(numbers) > 0).all()
    return not (count == len(column) and is_serial and (numbers == numbers.round()).all())


def unused_time_column(data: Predictions) -> str | None:
    """The first column of dates or years, if the rows have no times."""
    if data.times is None and data.columns is not None:
        for name, column in data.columns.items():
            distinct = pd.Series(column.iloc[:: len(column) // PROBED + 1].dropna().unique())
            if len(distinct) > 1 and _are_times(distinct):
                return name
    return None


def periods(times: Array) -> Grouping:
    """The shortest periods, from minutes to centuries, that are few and hold enough rows."""
    codes, instants = pd.factorize(times, sort=True)
    most = np.clip(len(times) // ROWS_PER_PERIOD, MIN_PERIODS, MAX_PERIODS)
    units: list[str | int] = [*PERIODS, "Q", *YEAR_SPANS]
    index = pd.DatetimeIndex(instants)
    chosen, count = units[-1], 1
    for unit in reversed(units):
        found = _period_starts(index, unit).nunique()
        if found > (most if count > 1 else 2 * MAX_PERIODS):
            break
        if found > count or unit == 1 == found:  # the longest name for the same periods
            chosen, count = unit, found
    merged, starts = pd.factorize(_period_starts(index, chosen))
    names = [_period_name(start, chosen) for start in starts]
    firsts = np.append(starts.to_numpy("datetime64[us]"), np.datetime64("NaT", "us"))
    return Grouping(np.append(merged, len(names))[codes], [*names, "(no date)"], firsts)


def _period_starts(times: pd.DatetimeIndex, unit: str | int) -> pd.DatetimeIndex:
    if isinstance(unit, str):
        return times.to_period(unit).start_time
    years = times.year.to_numpy() // unit * unit
    return pd.DatetimeIndex((years - 1970).astype("datetime64[Y]"))


def _period_name(start: pd.Timestamp, unit: str | int) -> str:
    if isinstance(unit, int):
        return str(start.year) if unit == 1 else f"{start.year} to {start.year + unit - 1}"
    return f"{start.year} Q{start.quarter}" if unit == "Q" else start.strftime(PERIODS[unit])


def _are_times(distinct: pd.Series) -> bool:
    """Text need only be mostly dates. Numbers must all be recent ones, or they are amounts."""
    probed = distinct.iloc[:: max(1, len(distinct) // PROBED)]
    if probed.empty or probed.astype(str).str.fullmatch(VERSION).all():
        return False
    times = times_or_missing(probed, True)
    if pd.api.types.is_datetime64_any_dtype(distinct) or _numbers(probed) is None:
        return bool(np.mean(~np.isnat(times) | ~np.isnat(times_or_missing(probed, False))) > 0.6)
    return bool(((times >= np.datetime64("1900")) & (times < np.datetime64("2100"))).all())


def _numbers(distinct: pd.Series) -> Array | None:
    numbers = pd.to_numeric(distinct.astype(object), errors="coerce")
    return numbers.to_numpy(np.float64) if numbers.notna().all() else None


def _range_names(lows: Array, highs: Array) -> list[str]:
    """With the fewest digits, from three, that tell the ranges apart."""
    for digits in range(3, 18):
        starts, ends = (
            [f"{end:.0f}" if abs(end) >= 10**digits else f"{end:.{digits}g}" for end in side]
            for side in (lows, highs)
        )
        if len(set(starts)) == len(set(ends)) == len(lows):
            break
    return [a if a == b else f"{a} to {b}" for a, b in zip(starts, ends, strict=True)]
