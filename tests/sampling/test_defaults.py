"""From a file with no settings to decisions on fresh rows, however the file was sampled."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, ndtr

import calib_core as cc

from ..decisions.simulation import allowed_misses

RUNS = 200
FAULTS = ("over-confident", "under-confident", "shifted", "uneven")


def rows(random, size, mean=-1.0, shift=0.0):
    """Calibrated scores, unless the true log-odds are shifted."""
    log_odds = random.normal(mean, 2, size)
    labels = random.random(size) < expit(log_odds + shift)
    return pd.DataFrame({"score": expit(log_odds), "label": labels.astype(int)})


def labelled_where(frame, has_label):
    return frame.assign(label=frame["label"].where(has_label))


def only_above_a_score(random):
    frame = rows(random, 5000)
    return labelled_where(frame, (frame["score"] > 0.5) & (random.random(5000) < 0.6))


def denser_at_the_top(random, mean=-1.0, with_weights=False):
    frame = rows(random, 20_000, mean)
    chance = np.where(frame["score"] > frame["score"].quantile(0.9), 1000 / 2000, 500 / 18_000)
    frame = labelled_where(frame, random.random(20_000) < chance)
    return frame.assign(sample_weight=1 / chance).dropna() if with_weights else frame


def one_negative_in_twenty(random):
    frame = rows(random, 20_000, mean=-4)
    kept = frame[(frame["label"] == 1) | (random.random(20_000) < 0.05)]
    return kept.assign(sample_weight=np.where(kept["label"], 1, 20))


def patients(random, count=40):
    """Each patient's 50 rows share much of their score and of their luck."""
    patient = np.arange(count).repeat(50)

    def shared_normal():
        return (random.normal(size=count)[patient] + random.normal(size=len(patient))) / 2**0.5

    score = expit(2 * shared_normal() - 1)
    label = (ndtr(shared_normal()) < score).astype(int)
    return pd.DataFrame({"patient_id": patient, "score": score, "label": label})


# How a file is drawn, the mean log-odds of its population, and the goals that are tried.
CASES = {
    "labels only above a score": (only_above_a_score, -1, {"precision": 0.8}),
    "denser labels": (denser_at_the_top, -1, {"precision": 0.8, "recall": 0.8}),
    "denser labels, rare positives": (
        lambda random: denser_at_the_top(random, -6.3),
        -6.3,
        {"precision": 0.2, "recall": 0.9},
    ),
    "denser labels with weights": (
        lambda random: denser_at_the_top(random, with_weights=True),
        -1,
        {"precision": 0.8, "recall": 0.8},
    ),
    "denser labels with weights, rare positives": (
        lambda random: denser_at_the_top(random, -6.3, with_weights=True),
        -6.3,
        {"precision": 0.2, "recall": 0.9},
    ),
    "a weight column": (one_negative_in_twenty, -4, {"precision": 0.5, "recall": 0.9}),
    "repeated ids": (patients, -1, {"precision": 0.7, "recall": 0.8}),
}


def true_rates(calibrator, mean, shift=0.0):
    """Precision and recall in the population, from a fine grid of its scores."""
    log_odds = mean + 2 * np.linspace(-6, 6, 6001)
    density = np.exp(-(((log_odds - mean) / 2) ** 2) / 2)
    positives = density * expit(log_odds + shift)
    selected = calibrator.predict(expit(log_odds))
    found, false_alarms = positives[selected].sum(), (density - positives)[selected].sum()
    return {
        "precision": found / (found + false_alarms),
        "recall": found / positives.sum(),
        "false_alarms": false_alarms / density.sum(),
        "missed": (positives.sum() - found) / density.sum(),
    }


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_promises_and_verdicts_hold(case):
    draw, mean, goals = CASES[case]
    random, outcomes = np.random.default_rng(0), Counter()
    for _ in range(RUNS):
        data = cc.read_predictions(draw(random))
        outcomes["false verdict"] += cc.evaluate(data).verdict in FAULTS
        for metric, target in goals.items():
            try:
                calibrator = cc.fit(data, "platt", **{metric: target})
            except cc.CalibrationError:
                outcomes[metric, "refused"] += 1
                continue
            evidence = calibrator.threshold.evidence
            outcomes[metric, evidence] += 1
            outcomes[metric, evidence, "missed"] += true_rates(calibrator, mean)[metric] < target
    print(case, {key: int(count) for key, count in outcomes.items()})
    assert outcomes["false verdict"] / RUNS <= allowed_misses(RUNS)
    assert outcomes["precision", "refused"] < RUNS / 2
    for metric in goals:
        assert outcomes[metric, "guaranteed", "missed"] / RUNS <= allowed_misses(RUNS)
        assert outcomes[metric, "approximate", "missed"] / RUNS <= 0.07


def test_reviewed_rows_prove_a_precision_but_no_recall():
    data = cc.read_predictions(only_above_a_score(np.random.default_rng(0)))
    calibrator = cc.fit(data, precision=0.8)
    assert calibrator.threshold.evidence == "guaranteed"
    assert not calibrator.predict([0.1, 0.49]).any()
    for goal in ({"recall": 0.9}, {"npv": 0.9}, {"costs": {"fp": 1, "fn": 5}}):
        with pytest.raises(cc.CalibrationError, match=r"scores below 0\.5"):
            cc.fit(data, **goal)


def dated(random, fall, size=6000):
    """Over two years, the true log-odds fall by so much."""
    lateness = np.linspace(0, 1, size)
    dates = pd.Timestamp("2023-01-01") + pd.to_timedelta((lateness * 730).astype(int), "D")
    return rows(random, size, mean=0, shift=-fall * lateness).assign(date=dates.astype(str))


@pytest.mark.parametrize("settings", [{}, {"time": "date"}])
def test_a_drifting_file_is_fitted_on_its_recent_rows(settings):
    data = cc.read_predictions(dated(np.random.default_rng(0), 1.5), **settings)
    assert "drift" in cc.evaluate(data).summary
    for calibrator in (cc.fit(data), cc.fit(data, precision=0.8)):
        assert calibrator.fitted["rows"] == pytest.approx(1500, abs=20)
        assert calibrator.predict_proba(0.5) == pytest.approx(expit(-1.3), abs=0.04)
    assert calibrator.threshold.evidence == "estimated"


@pytest.mark.parametrize("settings", [{}, {"time": "date"}])
def test_dates_without_drift_change_nothing(settings):
    frame = dated(np.random.default_rng(0), 0)
    with_dates = cc.fit(cc.read_predictions(frame, **settings), precision=0.8)
    without = cc.fit(cc.read_predictions(frame.drop(columns="date")), precision=0.8)
    assert with_dates.threshold == without.threshold
    assert with_dates.threshold.evidence == "guaranteed"


@pytest.mark.slow
def test_a_drifting_file_is_never_guaranteed_and_mostly_right():
    random, missed, costs = np.random.default_rng(0), [], []

    def cost(rates):
        return rates["false_alarms"] + 3 * rates["missed"]

    for _ in range(100):
        data = cc.read_predictions(dated(random, 1.5))
        costs.append(cost(true_rates(cc.fit(data, costs={"fp": 1, "fn": 3}), 0, shift=-1.5)))
        try:
            calibrator = cc.fit(data, precision=0.8)
        except cc.CalibrationError:
            continue
        assert calibrator.threshold.evidence == "estimated"
        missed.append(true_rates(calibrator, 0, shift=-1.5)["precision"] < 0.8)
    truth = cc.read_predictions(rows(random, 200_000, mean=0, shift=-1.5))
    best = cost(true_rates(cc.fit(truth, "platt", costs={"fp": 1, "fn": 3}), 0, shift=-1.5))
    print(f"{np.mean(missed):.0%} miss; the cost is {np.mean(costs) / best - 1:.1%} over the best")
    print(f"{100 - len(missed)} of 100 are refused")
    assert len(missed) >= 80
    assert np.mean(missed) <= 0.25
    assert np.mean(costs) <= 1.03 * best


@pytest.mark.slow
def test_a_dated_file_without_drift_keeps_its_guarantee():
    random = np.random.default_rng(0)
    files = (cc.read_predictions(dated(random, 0)) for _ in range(RUNS))
    kept = [cc.fit(data, "platt", precision=0.8).threshold.confidence == 0.95 for data in files]
    print(f"{np.mean(kept):.1%} keep it")
    assert np.mean(kept) >= 0.95
