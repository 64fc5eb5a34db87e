import datetime as dt

import numpy as np
import pandas as pd
import pytest

import calib_core as cc
from calib_core.data import DateError, as_times
from calib_core.util import Setting


@pytest.mark.parametrize(
    ("value", "instant"),
    [
        ("2024-01-31", "2024-01-31"),
        (" 2024/1/31 ", "2024-01-31"),
        ("2024.01.31", "2024-01-31"),
        ("2024-01", "2024-01-01"),
        ("1/2024", "2024-01-01"),
        ("2024Q3", "2024-07-01"),
        ("2024-01-31T10:00:00+02:00", "2024-01-31T10:00"),
        ("2024-01-31 10:00:00 UTC", "2024-01-31T10:00"),
        ("31/01/2024", "2024-01-31"),
        ("31.1.24", "2024-01-31"),
        ("1/31/2024 3:05 PM", "2024-01-31T15:05"),
        ("01-31-2024 15:05", "2024-01-31T15:05"),
        ("02/02/1999", "1999-02-02"),
        ("3 Feb 2024", "2024-02-03"),
        ("03-Feb-24", "2024-02-03"),
        ("February 3, 2024", "2024-02-03"),
        ("Feb 2024", "2024-02-01"),
        (2024, "2024-01-01"),
        (2024.0, "2024-01-01"),
        (202402, "2024-02-01"),
        (20240203, "2024-02-03"),
        (1706695200, "2024-01-31T10:00"),
        (1706695200000, "2024-01-31T10:00"),
        (dt.date(2024, 2, 3), "2024-02-03"),
        (np.datetime64("2024-02-03"), "2024-02-03"),
        (pd.Timestamp("2024-01-31 10:00", tz="Asia/Tokyo"), "2024-01-31T10:00"),
        (pd.Period("2024-02", "M"), "2024-02-01"),
    ],
)
def test_ordinary_spellings(value, instant):
    assert list(as_times([value, value])) == [np.datetime64(instant, "us")] * 2


@pytest.mark.parametrize(
    "value",
    [None, "", "soon", "today", "March", "3 Feb", "2024-13-01", "31/02/2024", "24-12-31", 7, 9999,
     2024.5, "01/31/2024", "user 2024"],
)  # fmt: skip
def test_an_unreadable_date_names_its_row(value):
    with pytest.raises(DateError, match=r"Row 3 .*2024-12-31") as caught:
        as_times(["13/01/2024", "13/01/2024", value])
    assert caught.value.row == 2


def test_day_and_month_are_never_guessed():
    dates = ["01/02/2024", "03/04/2024"]
    with pytest.raises(cc.CalibrationError) as caught:
        as_times(dates)
    assert caught.value.note.settings == (Setting("day_first", True), Setting("day_first", False))
    assert as_times(dates, day_first=True)[0] == np.datetime64("2024-02-01")
    assert as_times(dates, day_first=False)[0] == np.datetime64("2024-01-02")
    assert as_times([*dates, "12/25/2024"])[0] == np.datetime64("2024-01-02")
