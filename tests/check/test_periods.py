import numpy as np
import pandas as pd
import pytest
from pytest import approx

import calib_core as cc
from calib_core.display import check_tables

from .. import made
from .sources import labelled_where


def dated(months=12, broken_from=12, rows=2000):
    """Rows on every day of each month, in random order."""
    parts = [
        made.binary_frame(rows, shift=3 * (month >= broken_from), seed=month).assign(
            date=[f"2026-{month:02}-{1 + row % 28:02}" for row in range(rows)]
        )
        for month in range(1, months + 1)
    ]
    return pd.concat(parts).sample(frac=1, random_state=0).reset_index(drop=True)


def test_a_broken_last_month_is_found_with_its_own_figure(calibrator):
    frame = dated()
    check = cc.check(calibrator, frame)
    december = frame[frame["date"] >= "2026-12"]
    precision = december["label"][calibrator.predict(december["score"])].mean()
    assert list(check.periods["status"] == "broken") == [False] * 11 + [True]
    assert check.summary.startswith(f"Broken, first in 2026-12: precision is {precision:.1%}")
    assert check.periods["precision"].iloc[-1] == approx(precision)
    assert "2026-12" in check.plot().layout.shapes[0].name
    assert cc.check(calibrator, frame, time="").periods is None


@pytest.mark.parametrize("settings", [{}, {"time": "date"}])
def test_blank_dates_do_not_stop_a_check(calibrator, settings):
    frame = dated()
    frame.loc[[5, 9000], "date"] = None
    check = cc.check(calibrator, frame, **settings)
    assert (check.first_broken, check.rows) == ("2026-12", 24_000)
    assert check.periods["rows"].sum() == 24_000 - 2


@pytest.mark.parametrize(
    ("days", "first", "periods"),
    [
        (1, "2024-01-01 00:00", 24),
        (7, "2024-01-01", 7),
        (28, "week of 2024-01-01", 4),
        (366, "2024-01", 12),
        (1461, "2024 Q1", 16),
        (3653, "2024", 10),
    ],
)
def test_the_periods_suit_the_span(calibrator, days, first, periods):
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(2000) * days / 2000, "D")
    table = cc.check(calibrator, made.binary_frame()[["score"]].assign(time=times)).periods
    assert (table["period"][0], len(table), table["rows"].sum()) == (first, periods, 2000)


def test_a_stray_date_does_not_stretch_the_periods(calibrator):
    frame = dated()
    frame.loc[:2, "date"] = "1970-01-01"
    assert cc.check(calibrator, frame).first_broken == "2026-12"


def test_a_column_of_years_gives_years(calibrator):
    frame = made.binary_frame().assign(year=np.repeat([2024, 2025], 1000))
    assert list(cc.check(calibrator, frame).periods["period"]) == ["2024", "2025"]


def test_period_sets_the_length(calibrator):
    assert cc.check(calibrator, dated(), period="quarter").first_broken == "2026 Q4"
    with pytest.raises(cc.CalibrationError, match="Unknown period"):
        cc.check(calibrator, dated(2), period="fortnight")
    with pytest.raises(cc.CalibrationError, match="No column of dates"):
        cc.check(calibrator, made.binary_frame(), period="month")
    times = pd.date_range("2020-01-01", periods=2000)
    with pytest.raises(cc.CalibrationError, match="more than 1,000 periods"):
        cc.check(calibrator, made.binary_frame().assign(date=times), period="day")


def test_a_month_whose_labels_are_still_arriving_is_not_broken(calibrator):
    frame = dated(broken_from=13)
    is_waiting = (frame["date"] >= "2026-12") & (frame["label"] == 1) & (frame.index % 4 > 0)
    check = cc.check(calibrator, labelled_where(frame, ~is_waiting))
    assert check.status != "broken"
    assert check.periods["status"].iloc[-1] == "unclear"


def test_the_command_lists_periods_only_if_asked_or_broken(calib):
    assert "2026-02" not in calib("check c.json new.csv", dated(3), 0)
    assert "2026-02" in calib("check c.json new.csv --period month", dated(3), 0)
    assert "2026-02" in calib("check c.json new.csv", dated(3, broken_from=3), 1)
    assert "first in 2026-03" in calib("apply c.json new.csv -o o.csv", dated(3, broken_from=3), 0)


def test_a_period_whose_base_rate_alone_has_moved_says_so(calibrator):
    frame = dated(broken_from=13)
    frame.loc[(frame["date"] >= "2026-12") & (frame.index % 2 == 0), "label"] = 0
    check = cc.check(calibrator, frame)
    assert check.first_shifted == "2026-12"
    assert any(each.startswith("The base rate has fallen") for each in check.details)


def test_a_shift_in_the_labels_alone_is_not_blamed_on_the_scores(calibrator):
    frame = dated(months=4)
    frame.loc[(frame["date"] >= "2026-04") & (frame.index % 2 == 0), "label"] = 0
    shown = check_tables.periods_table(cc.check(calibrator, frame))
    assert list(shown["Scores or base rate"]) == ["as before"] * 3 + ["shifted"]
