"""Scores that are not probabilities: the step to their ranks, and rules in their own units."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.special import expit
from sklearn.metrics import log_loss

import calib_core as cc
from calib_core.calibrator import from_json

from .. import made
from .examples import fitted, table

from_scores = cc.Predictions.from_scores
UNITS = [lambda p: 300 + 550 * p, lambda p: np.exp(12 * p), lambda p: 1 - p]


def held_out_loss(build, scores, labels):
    first, second = np.array_split(np.random.default_rng(0).permutation(len(labels)), 2)
    calibrator = cc.fit(build(scores[first], labels[first]))
    return log_loss(labels[second], calibrator.predict_proba(scores[second]))


def assert_units_do_not_matter(p, labels):
    reference = held_out_loss(cc.Predictions.from_probabilities, p, labels)
    for units in UNITS:
        assert held_out_loss(from_scores, units(p), labels) < 1.01 * reference


def test_any_units_reach_the_loss_of_the_probabilities():
    z, labels = made.binary(8000)
    assert_units_do_not_matter(expit(z), labels)


def test_they_do_on_imdb(real_data):
    labels, scores = (np.load(path) for path in sorted(real_data.glob("imdb_test_set_*.npy")))
    assert_units_do_not_matter(cc.Predictions.from_probabilities(scores).probabilities, labels)


@pytest.mark.parametrize("rows", [12, 60, 5000])
def test_no_knot_is_a_rows_score(rows):
    scores, labels = made.binary(rows)
    knots = np.array(cc.fit(from_scores(scores, labels), "platt").parameters["x"])
    assert np.abs(knots[:, None] - scores).min() > 1e-9


def test_scores_beyond_the_fitted_range_keep_their_order_and_stay_moderate():
    scores, labels = made.binary()
    q = cc.fit(from_scores(scores, labels), "platt").predict_proba([-1e4, -99, -20, 20, 99, 1e4])
    assert (np.diff(q) > 0).all()
    assert q[0] > 1e-5


@given(
    st.lists(st.floats(-1e12, 1e12) | st.sampled_from([0, 1, 1e-9]), min_size=2, max_size=40),
    st.sampled_from(["platt", "spline", "isotonic", "base-rate"]),
)
def test_any_scores_that_vary_can_be_fitted_and_saved(scores, method):
    scores = np.array([*scores, -1, 1])
    calibrator = cc.fit(from_scores(scores, np.arange(len(scores)) % 2), method)
    q = from_json(calibrator.to_json()).predict_proba(scores)
    assert ((q >= 0) & (q <= 1)).all()


def test_the_baseline_is_the_base_rate():
    _, data = table("ratings")
    assert fitted("base-rate").predict_proba([1, 5]) == approx(data.labels.mean())
    with pytest.raises(cc.CalibrationError, match="base-rate"):
        cc.fit(data, "none")


def test_a_rule_on_ratings_names_a_rating():
    calibrator, (_, data) = fitted("ratings"), table("ratings")
    rule = 'Decide "1" when "score" is at least 4.'
    assert calibrator.raw_rule(data) == from_json(calibrator.to_json()).raw_rule() == rule
    assert (calibrator.predict(data) == (data.scores >= 4)).all()
    assert 3 < calibrator.raw_threshold <= 4


def test_a_rule_on_distances_runs_downwards():
    calibrator, (_, data) = fitted("distances"), table("distances")
    at_most, above = re.search(r"most (.*);.*above (.*)\.", calibrator.raw_rule(data)).groups()
    cleared = np.where(data.scores > float(above), "0", None)
    assert (calibrator.decide(data) == np.where(data.scores <= float(at_most), "1", cleared)).all()
    one_cut = cc.fit(data, "platt", precision=0.9)
    assert (one_cut.predict(data) == (data.scores <= one_cut.raw_threshold)).all()


def test_words_are_calibrated_and_cut_as_words():
    calibrator, (frame, data) = fitted("words"), table("words")
    rates = frame.groupby("score")["label"].mean()[["low", "high"]]
    assert calibrator.predict_proba([" Low", "HIGH"]) == approx(rates.to_numpy(), abs=0.03)
    assert (calibrator.predict_proba(data.scores) == calibrator.predict_proba(frame)).all()
    assert calibrator.raw_threshold == "high"
    assert calibrator.raw_rule() == 'Decide "1" when "score" is at least "high".'
    with pytest.raises(cc.CalibrationError, match='"maybe", first in row 2'):
        calibrator.predict_proba(["low", "maybe"])


def test_a_later_file_with_fewer_words_keeps_their_meaning():
    later = from_scores(["medium", "high"], [0, 1])
    expected = fitted("words").predict_proba(["medium", "high"])
    assert fitted("words").calibrate(later).probabilities == approx(expected)
