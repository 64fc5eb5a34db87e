"""Reference figures on the public predictions of real models."""

import numpy as np
import pytest
from pytest import approx

import calib_core as cc
from calib_core.data.predictions import take
from calib_core.data.views import main_view

from .decisions.simulation import allowed_misses, simulate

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
