"""Maps do not claim what their rows cannot show: certainty, or anything about unlabelled scores."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit, logit, softmax

import calib_core as cc
from calib_core.calibrator import from_json
from calib_core.methods import registry

from .. import made

SMOOTH = ["temperature", "platt", "beta", "spline"]


def votes(seed, rows=1000):
    """The vote shares of an under-confident forest, whose 0 and 1 are never wrong."""
    z, labels = made.binary(rows, sharpen=0.5, seed=seed)
    shares = np.random.default_rng(seed).binomial(20, expit(z)) / 20
    shares[::3] = labels[::3]
    return cc.Predictions.from_probabilities(shares, np.where(shares % 1 == 0, shares, labels))


@pytest.mark.parametrize("method", [*SMOOTH, "bbq", "auto"])
def test_a_unanimous_vote_is_not_certain(method):
    for data in map(votes, range(3)):
        calibrator = cc.fit(data, method)
        lowest, highest = calibrator.predict_proba([0, 1])
        assert min(lowest, 1 - highest) > 1e-5
        assert not calibrator.gives_certainty(data)


@pytest.mark.parametrize("method", ["none", "isotonic"])
def test_a_map_that_passes_certainty_on_is_known(method):
    assert cc.fit(votes(0), method).gives_certainty(votes(0))


def test_a_unanimous_vote_among_many_classes_is_not_certain():
    logits, labels = made.multiclass(600, sharpen=0.4)
    shares = softmax(logits, axis=1)
    shares[::3] = np.eye(4)[labels[::3]]
    data = cc.Predictions.from_probabilities(shares, labels)
    assert cc.fit(data, "none").gives_certainty(data)
    assert cc.fit(data, "temperature").predict_proba(np.eye(4)).max() < 1 - 1e-5


@pytest.mark.parametrize("method", [*SMOOTH, "auto"])
@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("scale", ["probability", "logit"])
def test_an_unlabelled_range_gets_the_models_own_probabilities(method, side, scale):
    """Among the labelled rows the true slope is 4, and carried on it would give 1e-13."""
    random = np.random.default_rng(0)
    z = random.normal(0, 2, 6000)
    labels = pd.array(random.random(6000) < expit(side * 4 * (side * z - 2.5)), "Int64")
    labels[side * z < 2] = pd.NA
    to_scale = expit if scale == "probability" else np.asarray
    data = cc.read_predictions(pd.DataFrame({"label": labels, "score": to_scale(z)}), scale=scale)
    calibrator = from_json(cc.fit(data, method).to_json())

    grid = np.linspace(-12, 12, 241)
    outputs = logit(calibrator.predict_proba(to_scale(grid)).clip(1e-15, 1 - 1e-15))
    assert outputs[side * grid < -10] == approx(grid[side * grid < -10], abs=1e-3)
    assert (np.diff(outputs) >= 0).all()
    assert np.diff(outputs[side * grid < 1.8]).max() <= 0.2001
    if method != "temperature":
        assert calibrator.predict_proba(to_scale(side * 2.5)) == approx(0.5, abs=0.08)


@pytest.mark.parametrize("width", [1, 0.001])
def test_a_long_file_is_fitted_as_if_no_rows_were_merged(monkeypatch, width):
    z, labels = made.binary(registry.LONG_FILE, shift=1)
    data = cc.Predictions.from_probabilities(expit(z * width), labels)
    merged = cc.fit(data, "platt").parameters
    monkeypatch.setattr(registry, "LONG_FILE", np.inf)
    assert merged == approx(cc.fit(data, "platt").parameters, rel=1e-5)
