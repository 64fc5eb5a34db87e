"""What is saved and exported holds no row's score, nor a number that gives one back."""

import base64
import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.special import expit, logit, softmax
from sklearn.isotonic import IsotonicRegression

import calib_core as cc
from calib_core.data import take
from calib_core.decisions import choose_policy, goal_of
from calib_core.decisions.cuts import FLOAT32_ERROR
from calib_core.methods import maps

from .. import made
from ..measures.test_display import report_of

P = cc.Predictions
Z, Y = made.binary(600, sharpen=1)
LOGITS, TRUTH = made.multiclass(600, sharpen=1)
SHARES = softmax(LOGITS, axis=1)
TAGS = np.random.default_rng(1).random(LOGITS.shape) < expit(LOGITS)
DATA = {
    "probabilities": P.from_probabilities(expit(Z), Y),
    "float32": P.from_probabilities(expit(Z).astype(np.float32), Y),
    "logits": P.from_logits(Z, Y),
    "plain scores": P.from_scores(37 * Z + 5, Y),
    "classes": P.from_probabilities(SHARES, TRUTH),
    "top label": P.from_top_label(SHARES.max(axis=1), SHARES.argmax(axis=1), TRUTH),
    "tags": P.from_multilabel(expit(LOGITS), TAGS),
}
WITH_KNOTS = {"isotonic": {}, "bbq": {}, "histogram": {"binning": "mass"}, "spline": {}}


def numbers_in(text):
    return np.array(re.findall(r"-?\d+\.\d+(?:e-?\d+)?", text), float)


def distance(numbers, scores):
    scores = np.sort(scores, axis=None)
    above = scores.searchsorted(numbers).clip(1, len(scores) - 1)
    return np.minimum(abs(numbers - scores[above]), abs(numbers - scores[above - 1])).min()


@pytest.mark.parametrize("method", WITH_KNOTS)
@pytest.mark.parametrize("name", DATA)
def test_no_knot_is_a_score_or_the_midpoint_of_two(name, method):
    calibrator = cc.fit(DATA[name], method, **WITH_KNOTS[method])
    saved, scores = numbers_in(calibrator.to_json()), np.sort(DATA[name].scores, axis=0)
    assert distance(saved, scores) > 1e-13
    if isinstance(calibrator.map, maps.Ranked):  # its step can be inverted
        scores = calibrator.map.step(scores)
        assert distance(saved, scores) > 1e-13
    assert distance(saved, (scores[1:] + scores[:-1]) / 2) > 1e-13


def test_no_knot_is_the_rounded_log_odds_of_a_class():
    calibrator = cc.fit(P.from_logits(LOGITS, TRUTH), "isotonic")
    for part, log_odds in zip(calibrator.map.maps, logit(SHARES).T, strict=True):
        assert distance(part.x, log_odds) > 1e-6


@pytest.mark.parametrize("goal", [{"precision": 0.8}, {"recall": 0.8}, {"budget": 0.2}])
@pytest.mark.parametrize("name", ["probabilities", "top label"])
def test_a_threshold_on_raw_scores_is_a_short_decimal(name, goal):
    calibrator, scores = cc.fit(DATA[name], "none", **goal), DATA[name].scores
    value = calibrator.threshold.value
    assert value == round(value, 6)
    assert distance(numbers_in(calibrator.to_json()) + FLOAT32_ERROR, scores) > 1e-13
    assert scores[scores >= value].min() - value >= FLOAT32_ERROR


def numbers_in_figures(html):
    """Plotly writes some arrays as text, and others in base64."""
    packed = re.findall(r'"dtype":"(f\d)","bdata":("[^"]*")', html)
    arrays = [np.frombuffer(base64.b64decode(json.loads(text)), dtype) for dtype, text in packed]
    numbers = np.concatenate([numbers_in(html), *arrays])
    return numbers[np.isfinite(numbers)]


@pytest.mark.parametrize("rows", [60, 600])
@pytest.mark.parametrize("name", DATA)
def test_a_report_holds_no_rows_score(name, rows):
    data = take(DATA[name], np.arange(rows))
    numbers = numbers_in_figures(report_of(data, precision=0.7, confidence=None))
    scores = expit(data.scores) if name == "logits" else data.scores
    assert len(numbers) > 500
    assert distance(numbers, scores[(scores != 0) & (scores != 1)]) > 1e-13


@pytest.mark.parametrize("decimals", [2, 12])
@pytest.mark.parametrize("weights", [None, np.linspace(1, 50, len(Y))])
def test_each_step_of_a_reports_curve_is_ten_rows_or_more(decimals, weights):
    scores = expit(Z).round(decimals)
    data = P.from_probabilities(scores, Y, weights=weights)
    curve = choose_policy(data, goal_of(0.8)).coarse_curves.after
    selected = scores >= curve["threshold"].to_numpy()[:, None]
    assert np.diff(selected.sum(axis=1), prepend=0).min() >= 10
    assert len(curve) > 30 and selected[-1].all()
    weighted = selected if weights is None else selected * weights
    assert curve["precision"].to_numpy() == approx(weighted @ Y / weighted.sum(axis=1))


def test_knots_are_the_shortest_decimals_near_the_ends_of_a_gap():
    data = P.from_probabilities([0.1234, 0.2871, 0.6149, 0.9312], [0, 0, 1, 1])
    assert cc.fit(data, "isotonic").parameters == {"x": [0, 0.34, 0.56, 1], "y": [0, 0, 1, 1]}
    assert cc.fit(data, "histogram", bins=2, binning="mass").parameters["cuts"] == [0.5]


def test_a_score_that_many_rows_share_stays_a_knot_but_a_heavy_row_does_not():
    scores, labels, sizes = [0.2871, 0.6149, 0.9312], [0, 1, 1], [1, 50, 20]
    counted = cc.fit(P.from_probabilities(scores, labels, counts=sizes), "isotonic")
    assert counted.parameters["x"] == [0, 0.34, 0.6149, 1]
    weights = np.where(np.isclose(Z, Z[Y == 1].min()), 100, 1)
    weighted = cc.fit(P.from_logits(Z, Y, weights=weights), "isotonic")
    assert distance(weighted.map.x, Z) > 1e-13


@given(
    start=st.sampled_from([1e-250, 1e-30, 0.1, 0.3, 0.5 - 1e-15, 1 - 1e-13]),
    steps=st.lists(st.integers(1, 12), min_size=8, max_size=30),
    seed=st.integers(0, 100),
)
def test_scores_a_few_floats_apart_keep_their_values(start, steps, seed):
    scores = (np.float64(start).view(np.int64) + np.cumsum(steps)).view(np.float64)
    ranks = np.arange(len(scores))
    labels = np.random.default_rng(seed).permutation(ranks % 2)
    data = P.from_probabilities(scores, labels, classes=[0, 1])
    expected = IsotonicRegression().fit_transform(ranks, labels)
    assert cc.fit(data, "isotonic").predict_proba(scores) == approx(expected, abs=1e-9)
    a_bin_each = cc.fit(data, "histogram", bins=len(scores), binning="mass")
    assert a_bin_each.predict_proba(scores) == approx(labels)
