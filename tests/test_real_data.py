"""Reference figures on the public predictions of real models."""

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import roc_curve

import calib_core as cc
from calib_core.data.predictions import take
from calib_core.data.views import main_view

from .decisions.simulation import allowed_misses, simulate

pytestmark = pytest.mark.slow

DRAWS = 400
FILES = {
    "cifar10": "cifar10_test_set_pyx.npy",
    "imdb": "imdb_test_set_pyx.npy",
    "20news": "20news_test_set_pyx.npy",
    "lenet": "lenet-5-cifar-100.npz",
    "resnet110": "resnet110_cifar10_top_label.csv",
    "imagenet": "resnet101_imagenet_top_label.csv",
}
# The lowest held-out log loss, in hindsight, of scikit-learn 1.9.1 and probmetrics 1.3.0.
BEST_OTHER = {
    "cifar10": 0.2001,
    "imdb": 0.2585,
    "20news": 0.3165,
    "lenet": 3.7178,
    "resnet110": 0.1439,
    "imagenet": 0.3709,
}


def read(folder, name):
    file = FILES[name]
    labels = folder / file.replace("pyx", "original_labels") if "pyx" in file else None
    return cc.read_predictions(folder / file, labels_file=labels)


def halves(data):
    order = np.random.default_rng(0).permutation(data.rows)
    return take(data, order[: data.rows // 2]), take(data, order[data.rows // 2 :])


@pytest.mark.parametrize(
    ("name", "accuracy", "temperature"),
    [("cifar10", 0.9294, 1.4664), ("imdb", 0.89576, 1.7182), ("lenet", 0.1246, 1.1182)],
)
def test_accuracy_and_temperature(real_data, name, accuracy, temperature):
    data = read(real_data, name)
    assert cc.evaluate(data).accuracy == approx(accuracy, abs=1e-6)
    assert cc.fit(data, "temperature").parameters["temperature"] == approx(temperature, abs=1e-4)


def test_exact_zeros_do_not_spoil_temperature(real_data):
    fit_rows, test = halves(read(real_data, "20news"))
    assert cc.evaluate(cc.fit(fit_rows, "temperature").calibrate(test)).nll < 0.2955


def test_auto_matches_the_best_other_tool(real_data):
    ratios = {}
    for name, best in BEST_OTHER.items():
        fit_rows, test = halves(read(real_data, name))
        ratios[name] = cc.evaluate(cc.fit(fit_rows).calibrate(test)).nll / best
    print(ratios)
    assert max(ratios.values()) <= 1.03
    assert np.prod(list(ratios.values())) <= 1


@pytest.mark.parametrize(
    ("name", "target", "rows", "floor"),
    [("imdb", 0.95, 2000, 0.55), ("imdb", 0.95, 10_000, 0.69), ("resnet110", 0.99, 5000, 0.74)],
)
def test_guaranteed_thresholds_keep_most_of_the_recall(real_data, name, target, rows, floor):
    view = main_view(read(real_data, name))
    missed, recall = simulate(view.probability, view.outcome, rows, 1000, precision=target)
    print(f"{name}, {rows} rows: {missed:.1%} miss, mean recall {recall:.3f}")
    assert missed <= allowed_misses(1000)
    assert recall >= floor


@pytest.mark.parametrize(("rows", "floor"), [(1000, 0.35), (2000, 0.56), (4000, 0.66)])
def test_every_row_of_a_small_file_helps_to_choose_the_cut(real_data, rows, floor):
    """The whole file is the population. A target that is out of reach counts as no recall."""
    whole, random, found = read(real_data, "imdb"), np.random.default_rng(0), []
    for _ in range(DRAWS):
        sample = take(whole, random.integers(whole.rows, size=rows))
        try:
            selected = whole.labels[cc.fit(sample, "platt", precision=0.95).predict(whole)]
            found.append((selected.mean() < 0.95, selected.sum() / whole.labels.sum()))
        except cc.CalibrationError:
            found.append((False, 0))
    missed, recall = np.mean(found, axis=0)
    print(f"{rows} rows: {missed:.1%} miss, mean recall {recall:.3f}")
    assert missed <= allowed_misses(DRAWS)
    assert recall >= floor - 2 * np.std(found, axis=0)[1] / DRAWS**0.5


@pytest.mark.parametrize(("fp", "fn"), [(1, 10), (1, 3), (1, 1), (3, 1), (10, 1)])
def test_the_least_cost_is_near_the_best_in_hindsight(real_data, fp, fn):
    first, fresh = halves(read(real_data, "imdb"))
    flagged, positive = cc.fit(first, costs={"fp": fp, "fn": fn}).predict(fresh), fresh.labels == 1
    cost = fp * np.sum(flagged & ~positive) + fn * np.sum(~flagged & positive)
    false_rate, true_rate, _ = roc_curve(positive, fresh.scores)
    best = np.min(fp * false_rate * np.sum(~positive) + fn * (1 - true_rate) * np.sum(positive))
    print(f"{fp}:{fn} costs {cost / best - 1:.1%} more than the best cut")
    assert cost <= 1.03 * best


def test_a_risk_models_net_benefit(real_data):
    path = real_data / "dcurves_cancer.csv"
    data = cc.read_predictions(path, scores="cancerpredmarker", label="cancer")
    benefit = cc.decision_curve(data, thresholds=[0.1, 0.2])["net_benefit"]
    assert [cc.evaluate(data).auc, *benefit] == approx([0.860628, 0.087407, 0.067333], abs=1e-6)


def test_four_rain_forecasts(real_data):
    models = cc.read_models(real_data / "niamey_rain.csv")
    expected = {"Logistic": 0.205746, "EMOS": 0.232025, "ENS": 0.266168, "EPC": 0.234282}
    briers = {name: cc.evaluate(data).brier for name, data in models.items()}
    assert briers == approx(expected, abs=1e-6)
    assert set(cc.compare_models(models).table["model"]) == set(expected)


def test_tags(real_data):
    first, fresh = halves(cc.read_predictions(real_data / "goemotions_tags.csv.gz"))
    assert cc.evaluate(cc.fit(first).calibrate(fresh)).nll <= 0.1025
    for name in ("ecg_model_1.npy", "ecg_model_2.npy"):
        data = cc.read_predictions(real_data / name, labels_file=real_data / "ecg_labels.csv")
        first, fresh = halves(data)
        assert cc.evaluate(cc.fit(first).calibrate(fresh)).nll <= cc.evaluate(fresh).nll
