"""Ratings, distances and words, from Python."""

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import roc_auc_score

import calib_core as cc

from .. import made

DATA = made.binary_data(4000, sharpen=1)
P, Y = DATA.scores, DATA.labels


@pytest.mark.parametrize("scores", [300 + 550 * P, np.exp(12 * P), 1 - P, -np.log(P)])
def test_any_range_and_direction_calibrates_as_well_as_the_probability(scores):
    data = cc.Predictions.from_scores(scores, Y)
    result = cc.evaluate(data)
    assert (data.scale, result.ece, result.brier, result.verdict) == ("score", None, None, None)
    assert result.auc == approx(roc_auc_score(Y, P))
    comparison, reference = cc.compare(data), cc.compare(DATA)
    assert comparison.baseline == "base-rate"
    assert comparison.table["nll"].min() == approx(reference.table["nll"].min(), rel=0.015)


def test_words_take_a_known_order_or_the_given_one():
    words = np.array(["Low", "medium ", "HIGH"])[(3 * P).astype(int)]
    assert (cc.Predictions.from_scores(words, Y).scores == (3 * P).astype(int)).all()
    metals = np.array(["tin", "silver", "gold"])[(3 * P).astype(int)]
    calibrator = cc.fit(cc.Predictions.from_scores(metals, Y, levels=["tin", "silver", "gold"]))
    observed = [Y[metals == metal].mean() for metal in ("gold", "tin")]
    assert calibrator.predict_proba(["gold", "tin"]) == approx(observed, abs=0.02)


@pytest.mark.parametrize(
    ("scores", "cause"),
    [
        (["low", 2, "high", 4], "mix numbers with the words .*levels="),
        (["tin", "gold", "tin", "gold"], "no known order.*levels="),
        ([3, 3, 3, 3], "same score"),
        ([1, 2, np.inf, 4], "Row 3 has an infinite score"),
        ([[1, 2]] * 4, "one score per row"),
    ],
)
def test_scores_that_give_no_order_are_refused(scores, cause):
    with pytest.raises(cc.CalibrationError, match=cause):
        cc.Predictions.from_scores(scores, [0, 1, 0, 1])


def test_a_test_file_keeps_the_fits_direction():
    first, second = (
        cc.Predictions.from_scores(-P[rows], Y[rows]) for rows in np.r_[:4000].reshape(2, -1)
    )
    calibrator = cc.fit(first, precision=0.8, test=second)
    assert Y[calibrator.predict(-P)].mean() > 0.8
