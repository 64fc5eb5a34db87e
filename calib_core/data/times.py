"""Dates and years, as instants. The order of day and month is never guessed."""

from typing import Any

import numpy as np
import pandas as pd

from ..util import Array, CalibrationError, Setting

# 31/12/2024 or 12-31-2024, and what follows. 24-12-31 is left out: its year could be either end.
DAY_AND_MONTH = r"^(\d\d?)[/.-](\d\d?)(?:[/.-](\d{4})|[/.](\d\d))((?:[ T,].*)?)$"
# What the general parser may see, as it would make up a missing year or pick an order of its own.
WITH_YEAR = (
    r"\d{4}([/.-](0?[1-9]|1[0-2]))[/.-]\d.*|\d\d?/\d{4}"
    r"|\d\d?[ -]?[a-z]{3}[ -]?\d\d|.*[a-z]{3}.*\d{4}.*|\d{4}[ -][a-z]{3}.*"
)
NUMBER_FORMATS = {4: "%Y", 6: "%Y%m", 8: "%Y%m%d", 14: "%Y%m%d%H%M%S"}  # by number of digits
UNIX_UNITS = {9: "s", 10: "s", 12: "ms", 13: "ms", 16: "us", 19: "ns"}
YEARS = 1500, 2500  # a plain number outside these is more likely an id or an amount
SERIAL_ZERO = np.datetime64("1899-12-30")  # spreadsheets count days from here
SERIAL_DAYS = 20_000, 60_000  # 1954 to 2064
# What follows a time of day: Z, +01:00, CET, or "GMT+0900 (Japan Standard Time)".
TIME_ZONE = (
    r"(\d:\d\d(?:\.\d+)?(?: ?[AaPp][Mm])?) ?(?:Z|[A-Z]{1,3}[CST]T?)?"
    r"(?: ?[+-]\d\d?(?::?\d\d)?)?(?: \(.*\))?$"
)


class DateError(CalibrationError):
    """A value that is no date. `row` counts from 0, and `problem` follows the row's name."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(f"Row {row + 1:,} {problem}")
        self.row, self.problem = row, problem


def as_times(values: Any, day_first: bool | None = None, blanks: bool = False) -> Array:
    """Read dates, datetimes, years or Unix times as datetime64, on the file's own clock.

    With `blanks`, an empty cell gives NaT rather than an error.

    >>> as_times(["31/01/2024", "1/2/2024"]).astype("datetime64[D]").astype(str).tolist()
    ['2024-01-31', '2024-02-01']
    """
    column = pd.Series(values)
    times = times_or_missing(column, day_first)
    unread = np.isnat(times)
    if blanks and not unread.all():
        unread[unread] = column[unread].notna() & (column[unread].astype(str).str.strip() != "")
    if unread.any():
        row = int(unread.argmax())
        value = "" if pd.isna(column.iloc[row]) else str(column.iloc[row]).strip()
        found = f'has "{value[:60]}", which is not a date' if value else "has no date"
        raise DateError(row, f"{found}. Write it as 2024-12-31 or as a year, or remove the row.")
    return times


def times_or_missing(column: pd.Series, day_first: bool | None) -> Array:
    """As `as_times`, with NaT for each value that is no date."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if pd.api.types.is_datetime64_any_dtype(column):
        return pd.DatetimeIndex(column).tz_localize(None).to_numpy("datetime64[us]")
    codes, distinct = pd.factorize(column)
    text = pd.Series(distinct).astype(str).str.strip()
    return np.append(_from_text(text, day_first), np.datetime64("NaT", "us"))[codes]


def _instants(values: pd.Series, **how: str) -> Array:
    parsed = pd.to_datetime(values, errors="coerce", utc=True, **how)
    return parsed.dt.tz_localize(None).to_numpy("datetime64[us]")


def _from_text(text: pd.Series, day_first: bool | None) -> Array:
    times = np.full(len(text), np.datetime64("NaT", "us"))
    is_number = text.str.fullmatch(r"\d+(\.0*)?|(\d{5}|\d{10})\.\d+").to_numpy(bool)
    times[is_number] = _from_digits(text[is_number].str.replace(r"\..*", "", regex=True))
    for quarter, month in enumerate(("01", "04", "07", "10"), 1):
        text = text.str.replace(rf"^(\d{{4}})[ -]?[Qq]{quarter}$", rf"\1-{month}", regex=True)
    text = _year_first(_with_century(text.str.replace(TIME_ZONE, r"\1", regex=True)), day_first)
    standard = ~is_number & text.str.match(r"\d{4}([/-]\d|\.\d\d?\.|\d{4}T)").to_numpy(bool)
    times[standard] = _instants(text[standard], format="ISO8601")
    other = np.isnat(times) & ~is_number & text.str.lower().str.fullmatch(WITH_YEAR).to_numpy(bool)
    times[other] = _instants(text[other], format="mixed")
    return times


def _from_digits(digits: pd.Series) -> Array:
    times, lengths = np.full(len(digits), np.datetime64("NaT", "us")), digits.str.len().to_numpy()
    for length, layout in NUMBER_FORMATS.items():
        times[lengths == length] = _instants(digits[lengths == length], format=layout)
    for length, unit in UNIX_UNITS.items():
        times[lengths == length] = _instants(pd.to_numeric(digits[lengths == length]), unit=unit)
    days = pd.to_numeric(digits[lengths == 5]).to_numpy(np.int64)
    is_serial = (days >= SERIAL_DAYS[0]) & (days <= SERIAL_DAYS[1])
    times[lengths == 5] = np.where(is_serial, SERIAL_ZERO + days, np.datetime64("NaT", "D"))
    first, last = (np.datetime64(str(year), "us") for year in YEARS)
    return np.where((times >= first) & (times < last), times, np.datetime64("NaT", "us"))


def _with_century(text: pd.Series) -> pd.Series:
    """Complete the year of 01-Jan-70 as POSIX does: 69 to 99 are in the 1900s."""
    day_and_month = r"^(\d\d?)[ -]?([A-Za-z]{3})[ -]?"
    text = text.str.replace(day_and_month + r"(69|[7-9]\d)$", r"\1 \2 19\3", regex=True)
    return text.str.replace(day_and_month + r"(\d\d)$", r"\1 \2 20\3", regex=True)


def _year_first(text: pd.Series, day_first: bool | None) -> pd.Series:
    """Rewrite the dates that start with a day or a month, all in one order."""
    dated = text[text.str.match(DAY_AND_MONTH)]
    if dated.empty:
        return text
    first, second, year, short, rest = (
        part for _, part in dated.str.extract(DAY_AND_MONTH).items()
    )
    if day_first is None:
        day_first = _day_is_first(dated, first.astype(int), second.astype(int))
    day, month = (first, second) if day_first else (second, first)
    century = pd.Series(np.where(short.astype(float) < 69, "20", "19"), dated.index)  # as in POSIX
    rewritten = year.fillna(century + short) + "-" + month + "-" + day + rest.fillna("")
    return text.mask(text.index.isin(dated.index), rewritten.where(month.astype(int) <= 12, ""))


def _day_is_first(dated: pd.Series, first: pd.Series, second: pd.Series) -> bool:
    """The first date that can be read only one way decides; one that differs is then unreadable."""
    telling = (first > 12) != (second > 12)
    if telling.any():
        return bool(first[telling].iloc[0] > 12)
    if (open_to_both := (first != second) & (first <= 12)).any():
        raise CalibrationError(
            f'The date "{dated[open_to_both].iloc[0][:60]}" could start with the day or with the '
            "month, and no other date shows which.",
            "Set {} if the day comes first, or {} if the month does.",
            Setting("day_first", True),
            Setting("day_first", False),
        )
    return True
