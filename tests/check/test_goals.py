"""Each kind of promise and of score, against figures worked out from the decisions."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import binomtest
from sklearn.metrics import fbeta_score, precision_score, recall_score

import calib_core as cc
from calib_core.deploy import apply_table
from calib_core.reading import read_table

from .. import made
from .sources import CASES, fitted, tags


def promise(check):
    return check.findings[check.findings["metric"] != "calibration"].iloc[0]


def test_the_interval_of_a_plain_sample_is_clopper_and_pearsons(calibrator):
    frame = made.binary_frame(3000, seed=1)
    selected = frame["label"][calibrator.predict(frame["score"])]
    expected = binomtest(int(selected.sum()), len(selected)).proportion_ci()
    found = promise(cc.check(calibrator, frame))
    assert (found["low"], found["high"], found["rows"]) == approx((*expected, len(selected)))


@pytest.mark.parametrize(
    ("name", "score"),
    [
        ("precision", precision_score),
        ("recall", recall_score),
        ("specificity", lambda *both, **more: recall_score(*both, pos_label=0, **more)),
        ("F2", lambda *both, **more: fbeta_score(*both, beta=2, **more)),
    ],
)
def test_each_metric_is_scikit_learns(name, score):
    calibrator, frame = fitted(name), made.binary_frame(3000, seed=1)
    weights = np.random.default_rng(0).uniform(0.2, 3, len(frame))
    check = cc.check(calibrator, frame.assign(sample_weight=weights))
    expected = score(frame["label"], calibrator.predict(frame["score"]), sample_weight=weights)
    assert promise(check)["value"] == approx(expected)


@pytest.mark.parametrize("name", ["specificity", "F2"])
def test_it_breaks_when_the_labels_change(name):
    logits, labels = made.binary(5000, seed=1)
    noisy = np.where(np.arange(5000) % 3 == 0, 1 - labels, labels)
    data = cc.Predictions.from_probabilities(1 / (1 + np.exp(-logits)), noisy)
    assert cc.check(fitted(name), data, fail_on="promise").status == "broken"


@pytest.mark.parametrize("name", ["sets", "sets for each class"])
def test_prediction_sets(name):
    calibrator, data = fitted(name), CASES[name][0](3000, 1)
    sets, check = calibrator.predict_sets(data), cc.check(calibrator, data)
    assert promise(check)["value"] == approx(sets[np.arange(3000), data.labels].mean())
    assert check.set_size == approx(sets.sum(axis=1).mean())
    shuffled = cc.Predictions.from_probabilities(data.probabilities, np.roll(data.labels, 1))
    assert cc.check(calibrator, shuffled, fail_on="promise").status == "broken"

    frame = pd.DataFrame(data.probabilities).add_prefix("p_")
    results = read_table(apply_table(calibrator, read_table(frame), to="parquet")[0]).columns
    written = [results[f"decision_{each}"].numbers() for each in calibrator.classes]
    np.testing.assert_array_equal(np.transpose(written), sets)


def test_each_tag_is_held_to_its_own_target():
    calibrator = cc.fit(tags(6000, 0), "platt", precision=0.7, each_class={"7": 0.9})
    data = tags(6000, 1)
    findings = cc.check(calibrator, data).findings.query("metric == 'precision'")
    own = findings.set_index("of_class").loc["7"]
    assert own["target"] == 0.9
    assert own["value"] == approx(data.labels[calibrator.predict(data)[:, 7], 7].mean())


@pytest.mark.parametrize(
    ("name", "costs"),
    [
        ("costs", [[0, 1, 0.4], [5, 0, 0.4]]),
        ("costs without review", [[0, 1], [5, 0]]),
        ("cost matrix", [[0, 1, 2], [5, 0, 1], [1, 1, 0]]),
    ],
)
def test_the_realised_cost(name, costs):
    calibrator, data = fitted(name), CASES[name][0](3000, 1)
    actions = [-1 if each is None else int(each) for each in calibrator.decide(data)]
    check = cc.check(calibrator, data)
    assert check.cost == approx(1000 * np.array(costs)[data.labels, actions].mean())
    assert check.cost_then == approx(check.cost, rel=0.2)
    assert any("per 1,000 rows" in sentence for sentence in check.details)


@pytest.mark.parametrize("change", [lambda p: 300 + 550 * p, lambda p: 40 - 30 * p])
def test_plain_scores(change):
    def frame(seed, shift=0):
        rows = made.binary_frame(6000, sharpen=1, shift=shift, seed=seed)
        return rows.assign(score=change(rows["score"]))

    calibrator = cc.fit(cc.read_predictions(frame(0), scale="score"), "platt", precision=0.85)
    check = cc.check(calibrator, frame(1))
    assert check.status == "holds"
    assert check.precision == approx(frame(1)["label"][calibrator.predict(frame(1))].mean())
    assert cc.check(calibrator, frame(1, shift=1.5)).status == "broken"


def test_an_unknown_word_gets_no_number_and_is_reported():
    def frame(seed):
        rows = made.binary_frame(4000, seed=seed)
        words = np.array(["low", "medium", "high"])[np.digitize(rows["score"], [0.2, 0.9])]
        return pd.DataFrame({"label": rows["label"], "confidence": words})

    calibrator, new = cc.fit(cc.read_predictions(frame(0)), precision=0.8), frame(1)
    new.loc[:2, "confidence"] = ["unsure", " HIGH", "unsure"]
    content, applied = apply_table(calibrator, read_table(new))
    calibrated = read_table(content).columns["calibrated"].numbers()
    assert list(np.isnan(calibrated[:4])) == [True, False, True, False]
    assert calibrated[1] == np.nanmax(calibrated)
    check = cc.check(calibrator, new)
    assert (check.status, check.rows) == ("holds", 3998)
    assert '"unsure" is none of' in applied.notes[0]
    assert check.notes == applied.notes[:1]


def test_memory_does_not_grow_with_rows_times_classes():
    random = np.random.default_rng(0)
    confidence, predicted = random.uniform(0.5, 1, 60_000), random.integers(1000, size=60_000)
    labels = np.where(random.random(60_000) < confidence, predicted, (predicted + 1) % 1000)
    data = cc.Predictions.from_top_label(confidence, predicted, labels)
    calibrator = cc.fit(data, "platt", precision=0.6, each_class=True, confidence=None)
    assert len(calibrator.rules) > 900
    tracemalloc.start()
    cc.check(calibrator, data)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 30e6  # one byte for each row and class would be 60 MB
