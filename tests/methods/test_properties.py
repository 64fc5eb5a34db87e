"""What must hold of every method."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.special import expit, softmax

import calib_core as cc
from calib_core.methods import METHODS, newton

from .. import made

EVERY_FIT = [(name, 2) for name in made.BINARY_METHODS] + [(name, 3) for name in made.METHODS]
SCORES = st.floats(0, 1) | st.sampled_from([0, 0.5, 1, 1e-300, 1 - 1e-16])
LOGITS = st.floats(-50, 50) | st.sampled_from([0, 800, -1e9, np.inf])


def test_these_tests_know_every_method():
    assert {*made.METHODS, "shared-platt", "shrunk-platt", "base-rate"} == set(METHODS)


@pytest.mark.parametrize(("method", "classes"), EVERY_FIT)
def test_counts_equal_repeated_rows(method, classes):
    logits, labels = made.multiclass(300, classes)
    p, counts = softmax(logits, axis=1), np.random.default_rng(0).integers(0, 5, 300)
    counted = cc.Predictions.from_probabilities(p, labels, counts=counts)
    repeated = cc.Predictions.from_probabilities(p.repeat(counts, axis=0), labels.repeat(counts))
    expected = cc.fit(repeated, method).predict_proba(p)
    assert cc.fit(counted, method).predict_proba(p) == approx(expected, abs=1e-5)


@pytest.mark.parametrize(("method", "classes"), [fit for fit in EVERY_FIT if fit[0] != "none"])
def test_over_confidence_is_mended_on_new_rows(method, classes):
    fit_rows, new = (made.multiclass_data(4000, classes, sharpen=3, seed=s) for s in (0, 1))
    after = cc.evaluate(cc.fit(fit_rows, method).calibrate(new))
    assert after.ece < cc.evaluate(new).ece / 2


@pytest.mark.parametrize("method", made.BINARY_METHODS)
@pytest.mark.parametrize("is_logit", [False, True])
@settings(max_examples=15)
@given(st.data())
def test_any_binary_rows_give_probabilities(method, is_logit, draw):
    scores = draw.draw(st.lists(LOGITS if is_logit else SCORES, min_size=2, max_size=12))
    rest = draw.draw(st.lists(st.integers(0, 1), min_size=10, max_size=10))
    build = cc.Predictions.from_logits if is_logit else cc.Predictions.from_probabilities
    calibrator = cc.fit(build(scores, [0, 1, *rest][: len(scores)]), method)
    q = calibrator.predict_proba(np.sort([*scores, 0, 0.5, 1]))
    assert ((q >= 0) & (q <= 1)).all()
    if method in ("temperature", "beta", "spline", "isotonic"):
        assert (np.diff(q) >= -1e-12).all()


@pytest.mark.parametrize("method", made.METHODS)
@settings(max_examples=10)
@given(st.lists(st.tuples(LOGITS, LOGITS, LOGITS), min_size=2, max_size=8))
def test_any_multiclass_rows_sum_to_one(method, logits):
    data = cc.Predictions.from_logits(logits, np.arange(len(logits)) % 3)
    q = cc.fit(data, method).predict_proba(logits)
    assert q.min() >= 0
    assert q.sum(axis=1) == approx(1)


def test_temperature_keeps_the_predicted_class():
    data = made.multiclass_data()
    after = cc.fit(data, "temperature").predict_proba(data.scores)
    assert (after.argmax(axis=1) == data.scores.argmax(axis=1)).all()


@pytest.mark.parametrize("method", ["temperature", "platt", "beta", "spline"])
def test_exact_zeros_get_a_fitted_epsilon(method):
    logits, labels = made.binary(5000)
    rounded = cc.Predictions.from_probabilities(expit(logits).round(1), labels)
    calibrator = cc.fit(rounded, method)
    assert calibrator.predict_proba(0) == approx(labels[rounded.scores == 0].mean(), abs=0.02)
    assert "epsilon" not in cc.fit(made.binary_data(), method).parameters


def test_a_fit_that_stops_short_says_so(monkeypatch):
    monkeypatch.setattr(newton, "MAX_STEPS", 1)
    calibrator = cc.fit(made.binary_data(), "platt")
    assert not calibrator.fitted["converged"]
    assert "did not converge" in calibrator.notes[0]


def test_separable_rows_are_pointed_out():
    calibrator = cc.fit(cc.Predictions.from_logits([-2, -1, 1, 2], [0, 0, 1, 1]), "platt")
    assert "separate the fit rows perfectly" in calibrator.notes[0]


@pytest.mark.parametrize(
    ("method", "options", "cause"),
    [
        ("plat", {}, 'Unknown method "plat". Choose from .*"platt"'),
        ("platt", {"bins": 3}, 'platt has no option "bins"'),
        ("auto", {"bins": 3}, 'auto has no option "bins"'),
        ("histogram", {"bins": 0}, "number of bins"),
        ("vector", {}, "three or more classes"),
    ],
)
def test_a_wrong_request_is_refused(method, options, cause):
    with pytest.raises(cc.CalibrationError, match=cause):
        cc.fit(made.binary_data(), method, **options)
