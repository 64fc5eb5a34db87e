"""Find the column that says when each row was scored."""

import numpy as np
import pandas as pd

from ...util import Array, CalibrationError, Setting, listed
from ..columns import TIME_WORDS, holds_dates, name_words, named_like_id
from ..predictions import Predictions
from ..times import times_or_missing
from .drift import find_drift

MIN_DATED_SHARE = 0.9  # a date that many rows lack is that of an event, such as a death
SAME_ORDER = 0.95  # a rank correlation

# Such a date describes the person or thing, and says nothing of when it was scored.
_OF_A_THING = {"birth", "birthdate", "birthday", "dob", "born", "death", "built", "founded"}
_OF_A_THING |= {"expiry", "expiration", "expires", "due", "manufactured", "hire", "hired"}
_BESIDE_A_TIME = {"at", "unix", "epoch", "ms", "utc", "event", "created", "scored", "prediction"}


def time_column(
    data: Predictions, day_first: bool | None, more_rows_follow: bool = False
) -> tuple[str, Array] | None:
    """The date column and its times. Raises a question if the choice would change the answer."""
    assert data.columns is not None
    found = {}
    for name, column in data.columns.items():
        if _may_date_the_rows(name, column):
            times = _times(column, data, day_first)
            if times is not None and _are_usable(times, more_rows_follow):
                found[name] = times
    if not found:
        return None
    first, *others = found
    differing = [name for name in others if not _have_same_order(found[first], found[name])]
    names = [first, *differing][:3]
    if differing and any(_drifts(data, found[name]) for name in names):
        raise CalibrationError(
            f"The scores change their meaning over time, and {listed(names)} each hold dates.",
            f"Name the one that says when a row was scored: {' or '.join(['{}'] * len(names))}. "
            "If none does, set {}.",
            *(Setting("time", name) for name in [*names, ""]),
        )
    return first, found[first]


def _may_date_the_rows(name: str, column: pd.Series) -> bool:
    """Numbers such as 1987 are taken for dates only under a plain name such as "year"."""
    words = set(name_words(name))
    if words & _OF_A_THING or named_like_id(name) or column.dtype.kind == "b":
        return False
    if column.dtype.kind in "iuf":
        is_plain = bool(words & TIME_WORDS) and words <= TIME_WORDS | _BESIDE_A_TIME
        if not (is_plain or words & {"date", "timestamp"}):
            return False
    return holds_dates(column)


def _times(column: pd.Series, data: Predictions, day_first: bool | None) -> Array | None:
    """Whether the day or the month comes first is asked only if there is drift either way."""
    try:
        return times_or_missing(column, day_first)
    except CalibrationError:
        if any(_drifts(data, times_or_missing(column, order)) for order in (True, False)):
            raise
        return None


def _are_usable(times: Array, more_rows_follow: bool) -> bool:
    known = times[~np.isnat(times)]
    if len(known) < MIN_DATED_SHARE * len(times):
        return False
    return more_rows_follow or known.min() < known.max()


def _drifts(data: Predictions, times: Array) -> bool:
    return data.labels is not None and find_drift(data, times) is not None


def _have_same_order(first: Array, second: Array) -> bool:
    stride = len(first) // 5000 + 1
    ranks = pd.DataFrame({"first": first[::stride], "second": second[::stride]}).rank()
    return bool(ranks.corr().loc["first", "second"] > SAME_ORDER)
