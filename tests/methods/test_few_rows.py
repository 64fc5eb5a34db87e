"""Fits on rows that would let a method claim too much."""

import numpy as np
import pytest
from pytest import approx
from scipy.special import softmax

import calib_core as cc

from .. import made


@pytest.mark.parametrize("method", ["temperature", "platt", "beta", "spline"])
def test_separable_rows_give_platts_soft_targets(method):
    data = cc.Predictions.from_logits([-2] * 8 + [2] * 8, [0] * 8 + [1] * 8)
    calibrator = cc.fit(data, method)
    assert calibrator.predict_proba([-2, 2]) == approx([0.1, 0.9], abs=1e-3)
    assert "separate" in calibrator.notes[0]


@pytest.mark.parametrize("method", ["temperature", "vector", "matrix", "platt"])
def test_separable_classes_do_not_run_away(method):
    logits = np.tile(3 * np.eye(3), (8, 1))
    calibrator = cc.fit(cc.Predictions.from_logits(logits, [0, 1, 2] * 8), method)
    assert calibrator.predict_proba(logits).max() < 0.95


@pytest.mark.parametrize("method", [name for name in made.METHODS if name != "none"])
def test_a_class_without_rows_is_not_pushed_to_zero(method):
    logits, labels = made.multiclass(400, sharpen=1)
    kept = (labels != 2) & (logits.argmax(axis=1) != 2)
    data = cc.Predictions.from_probabilities(softmax(logits[kept], axis=1), labels[kept])
    calibrator = cc.fit(data, method)
    assert calibrator.predict_proba([[0.02, 0.02, 0.94, 0.02]])[0, 2] > 0.8
    assert any(note.startswith('For "2"') for note in calibrator.notes)


def test_a_calibrator_that_can_say_0_or_1_carries_a_note():
    data = made.binary_data(60)
    for method, certain in {"histogram": True, "isotonic": True, "bbq": False}.items():
        assert ("exactly 0 or 1" in " ".join(cc.fit(data, method).notes)) == certain


@pytest.mark.parametrize("method", ["histogram", "isotonic", "bbq"])
def test_decimals_calibrate_alike_as_float32(method):
    logits, labels = made.multiclass(2000, classes=2)
    for build, scores in (
        (cc.Predictions.from_logits, logits.round(1)),
        (cc.Predictions.from_probabilities, softmax(logits, axis=1)[:, 1].round(2)),
    ):
        calibrator = cc.fit(build(scores, labels), method)
        as_float32 = calibrator.predict_proba(scores.astype(np.float32))
        assert as_float32 == approx(calibrator.predict_proba(scores), abs=1e-4)


@pytest.mark.parametrize("method", ["temperature", "platt", "beta", "isotonic", "histogram"])
def test_weights_fit_like_counts_at_any_scale(method):
    data, counts = made.binary_data(600), np.random.default_rng(0).integers(1, 6, 600)
    build, scores = cc.Predictions.from_probabilities, data.scores
    expected = cc.fit(build(scores, data.labels, counts=counts), method).predict_proba(scores)
    for scale in (1e-3, 250):
        weighted = cc.fit(build(scores, data.labels, weights=counts * scale), method)
        assert weighted.predict_proba(scores) == approx(expected, abs=1e-6)
