"""Calibrating by segment."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import calib_core as cc

from .. import made
from .examples import NAMED, customers, fitted, table

COLUMNS = ["country", "phone", "region", "amount"]


def fit(frame, by, method="platt", **settings):
    return cc.fit(cc.read_predictions(frame, **NAMED, **settings), method, by=by)


def loss(calibrator, frame):
    return log_loss(frame["label"], calibrator.predict_proba(frame))


def test_large_segments_get_what_their_own_logistic_regressions_give():
    frame = customers(60_000)
    calibrator = fit(frame, ["country", "phone"])
    for _, rows in frame.groupby(["country", "phone"]):
        z = logit(rows[["score"]].to_numpy())
        own = LogisticRegression(C=np.inf).fit(z, rows["label"]).predict_proba(z)[:, 1]
        assert np.abs(calibrator.predict_proba(rows) - own).mean() < 0.01


def test_the_table_names_only_the_columns_that_matter_and_gives_the_result():
    frame = customers()
    calibrator, overall = fit(frame, COLUMNS), fit(frame, None)
    adjustments = calibrator.adjustments()
    assert set(adjustments["column"]) == {"country", "phone"}
    assert adjustments.iloc[0][["value", "rows"]].tolist() == ["fr", sum(frame["country"] == "fr")]

    row = frame[(frame["country"] == "fr") & frame["phone"]][:1]
    own = adjustments[adjustments["value"].isin(["fr", "true"])]
    z = logit(overall.predict_proba(row))
    expected = expit(z + own["shift"].sum() + own["slope"].sum() * z)
    assert calibrator.predict_proba(row) == approx(expected)
    assert overall.adjustments().empty


def test_a_pair_is_found_although_neither_column_matters_alone():
    random, (z, _) = np.random.default_rng(0), made.binary(6000, sharpen=1)
    frame = pd.DataFrame(random.choice(["x", "y"], (6000, 2)), columns=["a", "b"])
    true = z + np.where(frame["a"] == frame["b"], 1, -1)
    frame = frame.assign(score=expit(z), label=(random.random(6000) < expit(true)).astype(int))
    assert np.abs(fit(frame, ["a", "b"]).predict_proba(frame) - expit(true)).mean() < 0.02


def test_a_segment_where_the_model_is_far_off_is_reached():
    frame = customers().assign(score=lambda rows: rows["score"] / 1000)
    frame.loc[frame["country"] == "it", "label"] = 1
    q = fit(frame, "country", "none").predict_proba(frame)
    rates = frame.assign(q=q).groupby("country")[["q", "label"]].mean()
    assert rates["q"].to_numpy() == approx(rates["label"].to_numpy(), abs=0.02)


def test_counts_equal_repeated_rows():
    frame = customers(1500).assign(n=np.resize([1, 4], 1500))
    repeated = frame.loc[frame.index.repeat(frame["n"])].drop(columns="n")
    expected = fit(repeated, "country").predict_proba(frame)
    assert fit(frame, "country", count="n").predict_proba(frame) == approx(expected, abs=1e-4)


def test_an_unseen_value_gets_the_overall_map():
    frame = customers()
    later = frame.assign(country="es")
    expected = fit(frame, None).predict_proba(later)
    assert fit(frame, "country").predict_proba(later) == approx(expected, abs=1e-6)


def test_a_missing_column_is_an_error():
    frame, _ = table("customers")
    without = frame.drop(columns="country")
    for scores in (without, frame["score"], cc.read_predictions(without, **NAMED)):
        with pytest.raises(cc.CalibrationError, match='needs the column "country"'):
            fitted("segments").predict_proba(scores)


@pytest.mark.parametrize(
    ("by", "cause"),
    [("land", 'no column "land"'), ("label", "labels themselves"), ([1], "names")],
)
def test_a_wrong_column_is_refused(by, cause):
    with pytest.raises(cc.CalibrationError, match=cause):
        cc.fit(table("customers")[1], by=by)


def test_dates_are_refused():
    with pytest.raises(cc.CalibrationError, match="holds dates"):
        fit(customers(300).assign(day=np.resize(["2024-03-01", "2024-03-02"], 300)), "day")


def test_many_classes_are_told_what_can_be_done():
    frame = made.multiclass_frame(300, 3).assign(site="a")
    with pytest.raises(cc.CalibrationError, match="top class"):
        cc.fit(cc.read_predictions(frame), by="site")


def with_noise(rows, seed):
    random = np.random.default_rng([seed, rows])
    noise = {f"noise_{count}": random.integers(count, size=rows) for count in (2, 3, 5, 10, 25)}
    return made.binary_frame(rows, seed=seed).assign(**noise), list(noise)


@pytest.mark.slow
@pytest.mark.parametrize("rows", [300, 1000, 5000])
def test_columns_of_noise_cost_next_to_nothing(rows):
    fresh, by = with_noise(20_000, seed=999)
    costs = []
    for seed in range(60):
        frame, _ = with_noise(rows, seed)
        costs.append(loss(fit(frame, by), fresh) / loss(fit(frame, None), fresh) - 1)
    print(f"mean cost {np.mean(costs):.3%}; over 0.2% in {np.mean(np.array(costs) > 0.002):.0%}")
    assert np.mean(costs) < 0.001
    assert np.quantile(costs, 0.95) < 0.002


def halves(frame):
    shuffled = frame.iloc[np.random.default_rng(0).permutation(len(frame))]
    return shuffled[: len(frame) // 2], shuffled[len(frame) // 2 :]


@pytest.mark.parametrize(("rows", "required"), [(None, 0.4117), (1000, 0.4260)])
def test_employment(real_data, rows, required):
    frame = pd.read_parquet(real_data / "employment_segments.parquet")
    first, second = halves(frame.rename(columns={"probability": "score", "employed": "label"}))
    assert loss(fit(first[:rows], list(frame)[:5], "auto"), second) <= required


def test_an_llm_by_subject(real_data):
    frame = pd.read_csv(real_data / "mmlu_pro_llama4.csv.gz")
    frame["label"] = (frame["extracted_answer"] == frame["correct_answer"]).astype(int)
    frame["score"] = frame["verbal_numerical_confidence"]
    first, second = halves(frame[["category", "score", "label"]].dropna())
    assert loss(fit(first, "category", "auto"), second) <= 0.4490
