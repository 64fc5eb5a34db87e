"""What one of a file's other columns is, by its name and values: an id, or dates."""

import re
import unicodedata

import numpy as np
import pandas as pd

from ..util import Array
from .times import times_or_missing

PROBED_VALUES = 200
MIN_DATE_SHARE = 0.6  # of a text column's distinct values; the rest may be "unknown" or the like
MAX_AGE = 120  # whole numbers with more values than this are no ages

PERSON_WORDS = {"patient", "subject", "user", "customer", "account", "session"}
ID_WORDS = {"id", "uid", "uuid", "guid", "编号", *PERSON_WORDS}
TIME_WORDS = {"date", "datetime", "time", "timestamp", "ts", "year", "month", "week", "day", "日期"}

_WORD = re.compile(r"编号|日期|权重|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\W_]")
_VERSION = r"\d\.\d+\.\d\d?"  # 1.2.10 reads as a date, too
_AMOUNT_OR_RANGE = r"[$€£¥(\[<>]|\d+ |.*\.\d|\d\d?[-/:]\d\d?$"  # $12, (0, 5], 12 kg, 18-25


def name_words(name: object) -> list[str]:
    """A header's words in lower case: "patientID" gives ["patient", "id"]."""
    decomposed = unicodedata.normalize("NFKD", str(name)[:200])
    unaccented = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    return [word.lower() for word in _WORD.findall(unaccented)]


def named_like_id(name: object) -> bool:
    words = name_words(name)
    return bool(words) and (words[-1] in ID_WORDS or words[0] == "id")


def named_like_time(name: object) -> bool:
    return not TIME_WORDS.isdisjoint(name_words(name))


def as_numbers_or_none(values: pd.Series) -> Array | None:
    """The values as floats, if every one is a number."""
    numbers = pd.to_numeric(values.astype(object), errors="coerce")
    return numbers.to_numpy(np.float64) if numbers.notna().all() else None


def holds_dates(column: pd.Series) -> bool:
    """Text need only be mostly dates. Numbers must all be recent dates, or they are amounts."""
    if pd.api.types.is_datetime64_any_dtype(column) or isinstance(column.dtype, pd.PeriodDtype):
        return True
    probed = _some_distinct(column)
    numbers = as_numbers_or_none(probed)
    if numbers is None:
        return _are_mostly_dates(probed.astype(str))
    if not len(numbers) or numbers.min() < 1900:
        return False
    could_be_serial_days = numbers.max() >= 10_000 and numbers.min() < 100_000
    if could_be_serial_days and not named_like_time(column.name):
        return False
    times = times_or_missing(probed, True)
    return bool(((times >= np.datetime64("1900")) & (times < np.datetime64("2100"))).all())


def _are_mostly_dates(texts: pd.Series) -> bool:
    if not texts.str.contains(r"\d").any() or texts.str.fullmatch(_VERSION).all():
        return False
    is_date = ~np.isnat(times_or_missing(texts, day_first=True))
    if not is_date.all():
        is_date |= ~np.isnat(times_or_missing(texts, day_first=False))
    return bool(is_date.mean() > MIN_DATE_SHARE)


def is_id(column: pd.Series) -> bool:
    """Whether the values name things, as codes or serial numbers do, rather than measure them.

    They may repeat or not. Ages and amounts repeat too, so the values must look like codes.
    """
    values = column.dropna()
    if values.empty:
        return False
    if named_like_id(column.name):
        return True
    if named_like_time(column.name) or holds_dates(values):
        return False
    if values.dtype.kind in "iuf":
        return _are_id_numbers(values)
    return _are_codes(_some_distinct(values).astype(str))


def determines(cause: Array, effect: Array) -> bool:
    """Whether rows that share a code in `cause` also share one in `effect`. -1 is no cause."""
    has_cause = cause >= 0
    cause, effect = cause[has_cause], effect[has_cause]
    last_effect = np.zeros(cause.max() + 1, effect.dtype)
    last_effect[cause] = effect
    return bool((last_effect[cause] == effect).all())


def _some_distinct(column: pd.Series) -> pd.Series:
    stride = len(column) // PROBED_VALUES + 1
    return pd.Series(column.iloc[::stride].dropna().unique())


def _are_codes(texts: pd.Series) -> bool:
    """Texts with digits, in a few patterns or of one length, such as K-0042 or 9e3779b1."""
    if texts.str.match(_AMOUNT_OR_RANGE).all():
        return False
    patterns = texts.str.replace("[0-9a-f]*[0-9][0-9a-f]*", "9", regex=True)
    have_digits = patterns.str.contains("9").mean() > 0.9
    are_alike = patterns.nunique() <= 3 or texts.str.len().nunique() == 1
    return bool(have_digits and are_alike)


def _are_id_numbers(values: pd.Series) -> bool:
    """Whole numbers that count up without a hole, or long ones of one length."""
    numbers = values.to_numpy(np.float64)
    if not np.isfinite(numbers).all() or (numbers % 1 != 0).any():
        return False
    if np.mean(numbers % 10 == 0) > 0.3:  # rounded amounts
        return False
    low, high, distinct = numbers.min(), numbers.max(), values.nunique()
    rows_per_value = len(numbers) / distinct

    has_one_length = len(str(int(low))) == len(str(int(high))) > 5
    if has_one_length and rows_per_value > 1.5:
        return True
    has_no_hole = high - low + 1 == distinct
    could_be_ages = low > 1 and distinct <= MAX_AGE
    come_in_runs = np.count_nonzero(np.diff(numbers)) < distinct
    start_high = low >= 1000 and high < 2 * low
    return bool(has_no_hole and not could_be_ages and (come_in_runs or start_high))
