"""Turn a column into a few named groups: its values, ranges of numbers, or periods of time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..data import (
    as_numbers_or_none,
    holds_dates,
    is_id,
    segment_column,
    times_or_missing,
)
from ..util import Array, CalibrationError, listed, require_choice

JOINER = " and "  # between the names, and between the values, of columns taken together
RANGES = 5
MAX_VALUES = 1000
MAX_COMBINATIONS = 2500
FEW_VALUES = 20
MIN_ROWS_PER_VALUE, MIN_ROWS_PER_ID = 10, 100
PROBED_ROWS, PROBED_CELLS = 100_000, 1000

MIN_PERIODS, MAX_PERIODS = 12, 36  # unless the user sets their length
MAX_CHOSEN_PERIODS = 2000
ROWS_PER_PERIOD = 100


@dataclass(frozen=True)
class PeriodLength:
    frequency: str  # as pandas names it
    layout: str  # of a period's name
    years: int = 1  # for the frequency "Y"

    def starts(self, times: pd.DatetimeIndex) -> pd.DatetimeIndex:
        """The first instant of each time's period."""
        if self.frequency != "Y":
            return times.to_period(self.frequency).start_time
        first_years = times.year.to_numpy() // self.years * self.years
        return pd.DatetimeIndex((first_years - 1970).astype("datetime64[Y]"))

    def name(self, start: pd.Timestamp) -> str:
        last_year = start.year + self.years - 1
        return start.strftime(self.layout.format(quarter=start.quarter, last_year=last_year))


PERIODS = {
    "minute": PeriodLength("min", "%Y-%m-%d %H:%M"),
    "hour": PeriodLength("h", "%Y-%m-%d %H:00"),
    "day": PeriodLength("D", "%Y-%m-%d"),
    "week": PeriodLength("W", "week of %Y-%m-%d"),
    "month": PeriodLength("M", "%Y-%m"),
    "quarter": PeriodLength("Q", "%Y Q{quarter}"),
    "year": PeriodLength("Y", "%Y"),
}
SPANS_OF_YEARS = [PeriodLength("Y", "%Y to {last_year}", years) for years in (5, 10, 25, 100, 1000)]


@dataclass(frozen=True, eq=False)
class Grouping:
    codes: Array  # each row's index into `names`
    names: list[str]
    starts: Array | None = None  # for periods, which are in time order: each one's first instant
    are_ranges: bool = False

    def in_a_sentence(self, code: int) -> str:
        """A value is quoted, and a range such as under 20 is not."""
        return self.names[code] if self.are_ranges else listed([self.names[code]])


def grouping_of(
    column: pd.Series, day_first: bool | None = None, period: str | None = None
) -> Grouping:
    """Dates give periods, and other columns their segments."""
    if holds_dates(column):
        return periods(times_or_missing(column, day_first), period)
    return segments_of(column)


def segments_of(column: pd.Series) -> Grouping:
    """The segments that a calibrator would take; of too many values, the commonest."""
    cells = _as_numbers_if_amounts(column)
    try:
        segments = segment_column(cells, str(column.name), RANGES)
    except CalibrationError:  # a table can show values that a calibrator cannot take
        return _commonest_values(cells)
    return Grouping(
        segments.codes(cells), list(segments.labels), are_ranges=segments.form == "ranges"
    )


def crossed(groupings: list[Grouping]) -> Grouping:
    """The combinations of several columns' groups that occur."""
    combined = groupings[0]
    for other in groupings[1:]:
        width = len(other.names)
        codes, cells = pd.factorize(combined.codes.astype(np.int64) * width + other.codes)
        if len(cells) > MAX_COMBINATIONS:
            raise CalibrationError(
                f"These columns have {len(cells):,} combinations of values, and "
                f"{MAX_COMBINATIONS:,} is the most. Choose fewer or coarser columns."
            )
        names = [
            combined.names[cell // width] + JOINER + other.names[cell % width] for cell in cells
        ]
        combined = Grouping(codes, names)
    return combined


def _as_numbers_if_amounts(column: pd.Series) -> pd.Series:
    """A column of text that holds many numbers and nothing else."""
    if column.dtype.kind in "iufb":
        return column
    codes, distinct = pd.factorize(column)
    if len(distinct) <= FEW_VALUES:
        return column
    numbers = as_numbers_or_none(pd.Series(distinct))
    if numbers is None:
        return column
    return pd.Series(np.append(numbers, np.nan)[codes], name=column.name)


def _commonest_values(column: pd.Series) -> Grouping:
    codes, values = pd.factorize(column)
    commonest = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")
    names = [str(value) for value in values[commonest[:MAX_VALUES]]]
    others, missing = len(names), len(names) + 1
    new_codes = np.append(np.minimum(np.argsort(commonest), others), missing)
    return Grouping(new_codes[codes], [*names, "(all other values)", "(missing)"])


def holds_lists(column: pd.Series) -> bool:
    """Or records: cells that are not one value."""
    return any(map(pd.api.types.is_list_like, column.dropna().head(PROBED_CELLS)))


def is_worth_grouping(column: pd.Series) -> bool:
    """False for ids, free text, lists and constants."""
    if holds_lists(column):
        return False
    probed = column.iloc[:PROBED_ROWS]
    values = probed.nunique()
    if values <= min(FEW_VALUES, len(probed) / 2):
        return values > 1 or column.nunique(dropna=False) > 1
    if holds_dates(probed):
        return True
    if is_id(probed):  # but one of a site or a store has many rows
        return values <= min(len(probed) / MIN_ROWS_PER_ID, MAX_VALUES)
    numbers = as_numbers_or_none(probed.dropna().head(PROBED_CELLS))
    if numbers is None:
        return values <= min(len(probed) / MIN_ROWS_PER_VALUE, MAX_VALUES)
    return not _are_row_numbers(probed)


def _are_row_numbers(column: pd.Series) -> bool:
    """Whole numbers that are all different, and either rise or leave few holes."""
    numbers = pd.to_numeric(column, errors="coerce").dropna()
    if not numbers.is_unique or (numbers % 1 != 0).any():
        return False
    return numbers.is_monotonic_increasing or numbers.max() - numbers.min() < 2 * len(numbers)


def periods(times: Array, period: str | None = None, rows: int | None = None) -> Grouping:
    """Periods of the given length; by default, the shortest that are few and hold enough rows.

    `rows` is the number of rows that the times stand for, if that is not one each.
    """
    codes, instants = pd.factorize(times, sort=True)
    instants = pd.DatetimeIndex(instants)
    if period is None:
        length = _suitable_length(instants, rows or len(times))
    else:
        require_choice("period", period, list(PERIODS))
        length = PERIODS[period]
    period_codes, starts = pd.factorize(length.starts(instants))
    if len(starts) > MAX_CHOSEN_PERIODS:
        raise CalibrationError(
            f"The dates span {len(starts):,} {period}s, and {MAX_CHOSEN_PERIODS:,} is the most.",
            "Choose a longer {}.",
            "period",
        )
    names = [length.name(start) for start in starts]
    return Grouping(
        np.append(period_codes, len(names))[codes],  # a missing time has the code -1
        [*names, "(no date)"],
        np.append(starts.to_numpy("datetime64[us]"), np.datetime64("NaT", "us")),
    )


def _suitable_length(instants: pd.DatetimeIndex, rows: int) -> PeriodLength:
    """Shorten the periods while they stay few. Of two equal divisions, take the longer name."""
    most = np.clip(rows // ROWS_PER_PERIOD, MIN_PERIODS, MAX_PERIODS)
    longest_first = [*PERIODS.values(), *SPANS_OF_YEARS][::-1]
    chosen, count = longest_first[0], 1
    for length in longest_first:
        found = length.starts(instants).nunique()
        # Any division is better than none.
        if found > (most if count > 1 else 2 * MAX_PERIODS):
            break
        is_one_year = length == PERIODS["year"] and found == 1
        if found > count or is_one_year:
            chosen, count = length, found
    return chosen
