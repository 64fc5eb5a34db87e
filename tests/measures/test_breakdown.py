from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import calib_core as cc
from calib_core.data import take
from calib_core.measures import breakdown_ways

from .. import made
from .simulation import population, sample
from .test_metrics import literal_ece


def with_columns(rows=2400, **columns):
    frame = made.binary_frame(rows, sharpen=1).assign(**columns)
    data = cc.Predictions.from_probabilities(frame["score"], frame["label"])
    return replace(data, design=replace(data.design, columns=frame[list(columns)])), frame


def test_breakdown_by_a_column_puts_the_worst_first():
    frame = made.binary_frame(6000, sharpen=1).assign(site=["a", "b", "007"] * 2000)
    frame.loc[frame["site"] == "007", "score"] **= 3
    data, worst = cc.read_predictions(frame), frame[frame["site"] == "007"]
    first = cc.breakdown(data, "site", calibrated=data).iloc[0]
    assert (first["group"], first["rows"], first["off"]) == ("007", 2000, True)
    assert first["ece_after"] == approx(literal_ece(worst["score"], worst["label"]))


def test_breakdown_by_class_and_top_k():
    data = made.multiclass_data()
    p, y = data.scores, data.labels
    by_class = cc.breakdown(data, "class").set_index("group")
    assert by_class.loc["2", "ece"] == approx(literal_ece(p[:, 2], y == 2))
    assert by_class.loc["2", "rows"] == (y == 2).sum()
    top_two = cc.breakdown(data, "top k").set_index("group").loc["top 2"]
    holds = (np.argsort(-p)[:, :2] == y[:, None]).any(axis=1)
    assert top_two["ece"] == approx(literal_ece(np.sort(p)[:, -2:].sum(axis=1), holds))


def test_the_worst_raw_class_stays_first_after_calibration():
    z, y = made.multiclass(4000, sharpen=1)
    raw, fixed = cc.Predictions.from_logits(z + np.eye(4)[2], y), cc.Predictions.from_logits(z, y)
    table = cc.breakdown(raw, "class", calibrated=fixed)
    assert table["group"][0] == "2"
    assert table.attrs["headline"] == "After calibration, no group is off beyond chance."
    assert 'The worst is "2", which is too high' in table.attrs["details"]
    assert table.attrs["order"].startswith("Worst first, before calibration")


@pytest.mark.slow
def test_many_calibrated_groups_raise_few_false_alarms():
    random, alarms = np.random.default_rng(0), 0
    data, frame = with_columns(site=np.arange(2400) % 12)
    for _ in range(40):
        labels = (random.random(2400) < frame["score"]).to_numpy(np.int8)
        table = cc.breakdown(replace(data, design=replace(data.design, labels=labels)), "site")
        alarms += table["off"].any()
    assert alarms <= 2


def test_numbers_are_cut_into_ranges():
    age = np.append(np.arange(2399) % 80 + 10.0, np.nan)
    table = cc.breakdown(with_columns(age=age)[0], "age").set_index("group")
    assert len(table) == 6
    assert table["rows"][["under 26", "(missing)"]].tolist() == [480, 1]


@pytest.mark.parametrize(
    ("step", "layout", "first", "count"),
    [
        ("30s", "%Y-%m-%d %H:%M:%S", "2021-01-01 00:00", 20),
        ("5min", "%Y-%m-%dT%H:%M", "2021-01-01", 9),
        ("1h", "%d/%m/%Y", "week of 2020-12-28", 15),
        ("7h", "%b %d, %Y", "2021-01", 24),
        ("12h", "%Y%m%d", "2021 Q1", 14),
        ("2D", "%Y", "2021", 14),
    ],
)
def test_dates_fall_into_a_few_periods_in_time_order(step, layout, first, count):
    dates = pd.date_range("2021-01-01", periods=2400, freq=step)[::-1].strftime(layout)
    table = cc.breakdown(with_columns(day=dates)[0], "day")
    assert (table["group"][0], len(table), table["rows"].sum()) == (first, count, 2400)
    assert table["start"].is_monotonic_increasing


def test_periods_have_a_weighted_base_rate_and_precision():
    frame = made.binary_frame().assign(year=[2024, 2023] * 1000, weight=np.arange(2000) % 5 + 1)
    p, y, year, weight = (frame[name] for name in ("score", "label", "year", "weight"))
    data = cc.Predictions.from_probabilities(p, y, times=year, weights=weight)
    table, early = cc.breakdown(data, threshold=0.8), year == 2023
    assert table[["group", "rows"]].iloc[0].tolist() == ["2023", 1000]
    assert table["observed"][0] == approx(np.average(y, weights=weight * early))
    assert table["precision"][0] == approx(np.average(y, weights=weight * early * (p >= 0.8)))
    assert table["precision_low"][0] < table["precision"][0] < table["precision_high"][0]
    pd.testing.assert_frame_equal(table, cc.breakdown(data, "time", selected=p >= 0.8))


def test_ambiguous_dates_are_asked_about():
    data, _ = with_columns(day=["01/02/2024", "01/03/2024"] * 1200)
    with pytest.raises(cc.CalibrationError, match="day_first=True"):
        cc.breakdown(data, "day")
    assert list(cc.breakdown(data, "day", day_first=True)["group"]) == ["2024-02", "2024-03"]


def test_versions_are_not_dates():
    data, _ = with_columns(version=["1.2.10", "1.3.11"] * 1200)
    assert set(cc.breakdown(data, "version")["group"]) == {"1.2.10", "1.3.11"}


def test_ids_are_not_offered():
    numbers = np.random.default_rng(0).permutation(2400)
    data, _ = with_columns(
        row=numbers,
        patient_id=numbers // 3,
        token=[f"u{number}" for number in numbers],
        same="x",
        country=["de", "fr"] * 1200,
        amount=numbers * 1.37,
    )
    assert [way.by for way in breakdown_ways(data)] == ["country", "amount", "predicted class"]
    with pytest.raises(cc.CalibrationError, match='Choose from "country"'):
        cc.breakdown(data, "county")


@pytest.mark.parametrize("sampling", ["plain", "weights", "groups"])
def test_each_group_has_the_figures_and_intervals_of_its_own_rows(sampling):
    data = sample(np.random.default_rng(0), 3000, sampling, slope=0.7)
    site = np.arange(3000) // 1000
    data = replace(data, design=replace(data.design, columns=pd.DataFrame({"site": site})))
    found = cc.breakdown(data, "site").set_index("group").loc["1"]
    alone = cc.evaluate(take(data, np.flatnonzero(site == 1)))
    for name in "slope", "observed_expected", "auc":
        assert found[name] == approx(getattr(alone, name))
        assert (found[f"{name}_low"], found[f"{name}_high"]) == approx(alone.intervals[name])
    curve = pd.DataFrame(found["reliability"])
    assert curve.to_numpy() == approx(alone.log_odds_reliability[curve.columns].to_numpy())


@pytest.mark.slow
@pytest.mark.parametrize("sampling", ["weights", "negatives weigh 20", "groups"])
def test_the_intervals_of_groups_cover_the_truth(sampling):
    random, truth, tables = np.random.default_rng(0), population(-1.5, 1.5, 0.7), []
    for _ in range(40):
        data = sample(random, 8000, sampling, mean=-1.5, slope=0.7)
        site = pd.DataFrame({"site": np.arange(data.rows) // 10 % 10})
        tables.append(
            cc.breakdown(replace(data, design=replace(data.design, columns=site)), "site")
        )
    table = pd.concat(tables)
    for name in "slope", "observed_expected", "auc":
        assert (
            0.92 < table.eval(f"{name}_low <= {getattr(truth, name)} <= {name}_high").mean() < 0.98
        )


def test_sites_that_are_also_the_groups_still_get_intervals():
    frame = made.binary_frame(3000).assign(site=np.arange(3000) % 6)
    table = cc.breakdown(cc.read_predictions(frame, group="site"), "site")
    assert table["off"].all() and (table["slope_high"] < 1).all()


def test_two_columns_together():
    data, frame = with_columns(a=["x", "y"] * 1200, b=["p", "q", "r"] * 800)
    table = cc.breakdown(data, ["a", "b"]).set_index("group")
    assert table.loc["y and r", "observed"] == approx(frame["label"][5::6].mean())
    assert len(table) == len(cc.breakdown(data, "a and b")) == 6


def test_the_length_of_the_periods_can_be_set():
    data, _ = with_columns(kind=["a", "b"] * 1200, day=pd.date_range("2021-01-01", periods=2400))
    assert cc.breakdown(data, period="year")["group"].tolist() == [str(2021 + n) for n in range(7)]
    for by, period, cause in [
        ("kind", "month", "holds no dates"),
        ("day", "fortnight", "Unknown period"),
        ("day", "hour", "2,400 hours"),
    ]:
        with pytest.raises(cc.CalibrationError, match=cause):
            cc.breakdown(data, by, period=period)


@pytest.mark.parametrize("as_text", [False, True])
def test_periods_follow_the_files_own_clock(as_text):
    starts = pd.date_range("2024-01-01", periods=12, freq="MS", tz="Europe/Berlin").repeat(200)
    data, _ = with_columns(day=starts.astype(str) if as_text else starts)
    assert cc.breakdown(data, "day")["group"].tolist() == [f"2024-{n:02}" for n in range(1, 13)]


@pytest.mark.parametrize("by", [[], 3, np.arange(2400), ["site", 3]])
def test_by_must_name_columns(by):
    with pytest.raises(cc.CalibrationError, match="name of a column"):
        cc.breakdown(with_columns(site=["a", "b"] * 1200)[0], by)


def test_columns_that_a_calibrator_refuses_stop_neither_the_search_nor_a_table():
    data, _ = with_columns(
        400, store=np.random.default_rng(0).integers(3000, size=400), tokens=[[1, 2]] * 400
    )
    assert cc.find_segments(data).empty
    assert cc.breakdown(data, "store")["rows"].sum() == 400
    with pytest.raises(cc.CalibrationError, match="holds lists"):
        cc.breakdown(data, "tokens")
