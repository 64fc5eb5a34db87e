import gc
import pickle
import weakref
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit
from scipy.stats import sem

import calib_core as cc
from calib_core.data import grouped_by
from calib_core.study import Study

from .. import made


def losses(calibrator, data):
    q = calibrator.predict_proba(data.scores)
    return -np.log(np.maximum(np.where(data.labels == 1, q, 1 - q), 1e-15))


def patients(rows=1200):
    frame = made.binary_frame(rows).assign(patient_id=[f"p{i // 4}" for i in range(rows)])
    return cc.read_predictions(frame)


def test_the_split_is_disjoint_stratified_and_seeded():
    data = made.binary_data(1000)
    study = Study(data, test_size=0.3)
    assert sorted([*study.train.scores, *study.test.scores]) == sorted(data.scores)
    assert study.test.rows == 300
    assert study.test.labels.sum() == approx(0.3 * data.labels.sum(), abs=1)
    assert list(Study(data, test_size=0.3).test.scores) == list(study.test.scores)
    assert list(Study(data, test_size=0.3, seed=1).test.scores) != list(study.test.scores)


@pytest.mark.parametrize("count", [10, 10**9])
def test_a_counted_row_is_split_like_its_copies(count):
    data = cc.Predictions.from_probabilities([0.2, 0.9], [0, 1], counts=[count, 3 * count])
    study = Study(data, test_size=0.5)
    assert list(study.train.counts + study.test.counts) == [count, 3 * count]
    assert study.test.counts == approx([count / 2, 3 * count / 2], rel=1e-3)


@pytest.mark.parametrize("make", [made.binary_data, made.multiclass_data, made.top_label_data])
def test_the_table_is_what_the_calibrators_do_on_the_test_rows(make):
    comparison = cc.compare(make(), bins=10)
    assert comparison.table["nll"].is_monotonic_increasing
    for name, calibrator in comparison.calibrators.items():
        result = cc.evaluate(calibrator.calibrate(comparison.test), bins=10)
        for metric in ("nll", "ece", "brier"):
            assert comparison.table.loc[name, metric] == getattr(result, metric)
            assert calibrator.held_out[metric] == getattr(result, metric)
        assert calibrator.fitted["rows"] == comparison.test.rows


def test_differences_are_paired():
    comparison = cc.compare(made.binary_data())
    best, *_ = (each := {n: losses(c, comparison.test) for n, c in comparison.calibrators.items()})
    for row in comparison.table.itertuples():
        paired = each[row.method] - each[best]
        assert (row.difference, row.standard_error) == approx((paired.mean(), sem(paired)))
        assert row.tied == (row.difference * comparison.test.rows <= 3)


@pytest.mark.parametrize(
    ("distortion", "method"),
    [({"sharpen": 1}, "none"), ({"sharpen": 3}, "temperature"), ({"shift": 2}, "platt")],
)
def test_the_simplest_method_that_fixes_it_is_recommended(distortion, method):
    data = made.binary_data(6000, seed=1, **distortion)
    assert cc.compare(data).recommended == method
    assert cc.fit(data).method == method


def test_a_few_rows_without_a_mistake_do_not_buy_certainty():
    data = cc.Predictions.from_probabilities([0.05, 0.9, 0.97] * 5, [0, 1, 1] * 5)
    comparison = cc.compare(data, folds=5)
    assert comparison.recommended == cc.fit(data).method == "none"
    assert "makes no mistake" in comparison.reason
    assert "only 15 rows" in " ".join(comparison.notes)
    timid = cc.Predictions.from_probabilities([0.3, 0.7] * 500, [0, 1] * 500)
    assert cc.compare(timid).recommended != "none"


def test_a_method_that_changes_predictions_is_pointed_out():
    comparison = cc.compare(made.multiclass_data(), methods=["temperature", "histogram"])
    test, row = comparison.test.scores, comparison.table.loc["histogram"]
    after = comparison.calibrators["histogram"].predict_proba(test)
    assert row["changed"] == approx(np.mean(after.argmax(axis=1) != test.argmax(axis=1)))
    assert "Changes the predicted class" in row["note"]
    assert comparison.table.loc["temperature", "changed"] == 0


def test_an_unsuited_method_does_not_stop_the_others():
    comparison = cc.compare(made.binary_data(), methods=["vector", "platt"])
    assert list(comparison.calibrators) == ["platt"]
    assert "three or more classes" in comparison.table.loc["vector", "note"]


def test_a_costly_method_is_left_out_with_its_reason():
    comparison = cc.compare(made.multiclass_data(600, 210))
    assert "Left out by default" in comparison.table.loc["matrix", "note"]


def test_folds_measure_on_unseen_rows_and_refit_on_all():
    data = made.binary_data(200)
    comparison = cc.compare(data, methods=["isotonic"], folds=4)
    fold, held_out = Study(data, folds=4).split.fold, []
    for part in range(4):
        fit_rows, rows = (
            cc.Predictions.from_probabilities(data.scores[chosen], data.labels[chosen])
            for chosen in (fold != part, fold == part)
        )
        held_out += list(losses(cc.fit(fit_rows, "isotonic"), rows))
    assert comparison.table.loc["isotonic", "nll"] == approx(np.mean(held_out))
    calibrator = comparison.calibrators["isotonic"]
    assert calibrator.parameters == cc.fit(data, "isotonic").parameters
    assert cc.choose_threshold(calibrator.calibrate(comparison.test), recall=0.5).confidence is None


def test_an_id_stays_on_one_side_and_the_evidence_is_approximate():
    study = Study(grouped_by(patients(), "patient_id"))
    assert not set(study.train.columns["patient_id"]) & set(study.test.columns["patient_id"])
    choice = cc.choose_threshold(study.test, precision=0.8)
    assert (choice.confidence, choice.evidence) == (None, "approximate")


def test_auto_never_says_exactly_0_or_1():
    """A forest's vote shares are 0 on a third of the rows, a few of which are positive."""
    random = np.random.default_rng(0)
    for _ in range(15):
        chance = expit(random.normal(-3.5, 2.5, 1000))
        votes = random.binomial(100, chance) / 100
        data = cc.Predictions.from_probabilities(votes, random.random(1000) < chance)
        lowest, highest = cc.fit(data).predict_proba([0, votes.max()])
        assert 0 < lowest < highest < 1


@pytest.mark.parametrize("make", [made.binary_data, made.top_label_data])
def test_a_long_file_is_ranked_as_its_own_rows_would_be(make):
    comparison = cc.compare(make(420_000), methods=["none", "platt", "spline"])
    table, train = comparison.table, Study(make(420_000)).train
    assert table["difference"].to_numpy() == approx(table["nll"] - table["nll"].min(), abs=2e-6)
    exact = cc.fit(train, "platt").parameters
    assert comparison.calibrators["platt"].parameters == approx(exact, abs=1e-4)


def test_a_long_file_of_nearly_equal_scores_keeps_their_order():
    data = made.binary_data(420_000, sharpen=0.0005)
    calibrator = cc.compare(data, methods=["platt"]).calibrators["platt"]
    assert calibrator.parameters["a"] == approx(2000, rel=0.02)


def test_a_test_set_is_matched_by_class_name():
    data, new = made.multiclass_data(), made.multiclass_data(seed=1)
    backwards = cc.Predictions.from_probabilities(
        new.scores[:, ::-1], new.labels, classes=[*"3210"]
    )
    comparison = cc.compare(data, test=backwards, methods=["vector"])
    expected = cc.evaluate(cc.fit(data, "vector").calibrate(new)).nll
    assert comparison.table.loc["vector", "nll"] == approx(expected)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"test_size": 50}, "between 0 and 1"),
        ({"folds": 1}, "folds must be"),
        ({"methods": []}, "empty"),
        ({"methods": True}, "not a list of names"),
        ({"folds": np.arange(3)}, "folds must be"),
        ({"group": np.arange(2000)}, "name of a column"),
        ({"methods": ["plat"]}, "Unknown method"),
        ({"group": "id"}, 'no column "id"'),
        ({"test": made.multiclass_data()}, "multiclass, but the fit used binary"),
    ],
)
def test_a_wrong_request_is_refused(options, cause):
    with pytest.raises(cc.CalibrationError, match=cause):
        cc.compare(made.binary_data(), **options)


@pytest.mark.parametrize("name", ["calibrated_50.csv", "calibrated_300.csv"])
def test_a_small_calibrated_file_is_left_alone(name):
    data = cc.read_predictions(Path(__file__).with_name(name))
    assert cc.compare(data).recommended == cc.fit(data).method == "none"


def test_a_comparison_pickles():
    comparison = cc.compare(made.multiclass_data(300))
    assert pickle.loads(pickle.dumps(comparison)).table.equals(comparison.table)


def test_time_fits_on_earlier_rows_and_never_splits_an_instant():
    data, years = made.binary_data(), np.random.default_rng(0).integers(2019, 2024, 2000)
    study = Study(cc.Predictions.from_probabilities(data.scores, data.labels, times=years))
    assert study.train.times.max() < study.test.times.min()
    assert study.train.rows + study.test.rows == 2000
    assert study.for_deploying.train.times.max() == study.data.times.max()


def test_a_calibrator_for_another_base_rate_is_calibrated_there():
    calibrator = cc.fit(made.binary_data(20_000).at_base_rate(0.02), recall=0.5)
    fresh = made.binary_data(200_000, seed=1)
    kept = (fresh.labels == 0) | (np.arange(200_000) % 49 == 0)
    rare = cc.Predictions.from_probabilities(fresh.scores[kept], fresh.labels[kept])
    assert cc.evaluate(calibrator.calibrate(rare)).observed_expected == approx(1, abs=0.07)
    selected = calibrator.predict(rare)
    assert rare.labels[selected].mean() == approx(calibrator.threshold.precision, abs=0.03)


def test_the_learning_curve_says_when_more_labels_would_help():
    curve = cc.learning_curve(made.binary_data(40_000), methods=["platt", "isotonic"])
    loss = curve.pivot(index="rows", columns="method", values="nll")
    assert loss["isotonic"].iloc[0] > 1.2 * loss["platt"].iloc[0]
    assert loss["isotonic"].iloc[-1] == approx(loss["platt"].iloc[-1], rel=0.01)
    assert "hardly help" in curve.attrs["summary"]
    few = cc.learning_curve(made.multiclass_data(600, 20, sharpen=4), methods=["vector"])
    assert "probably help" in few.attrs["summary"]


def test_figures_on_the_rows_of_a_refit_say_so():
    comparison = cc.compare(made.binary_data(400), methods=["isotonic"])
    again = cc.evaluate(comparison.calibrators["isotonic"].calibrate(comparison.test))
    assert "flatter" in " ".join(again.notes)
    assert "flatter" not in " ".join(comparison.evaluations["isotonic"].notes)


@pytest.mark.parametrize("goal", [{}, {"precision": 0.8}, {"fbeta": 1}])
def test_the_rows_are_freed_as_soon_as_a_fit_returns(goal):
    data = made.binary_data()
    rows = weakref.ref(data)
    gc.disable()
    try:
        cc.fit(data, **goal)
        del data
        assert rows() is None
    finally:
        gc.enable()
