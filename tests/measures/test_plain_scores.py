"""Scores that are no probabilities have an AUC and observed rates, and nothing else."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

import calib_core as cc

from .. import made
from .simulation import with_columns


@pytest.mark.parametrize("direction", [1, -1])
def test_only_the_ranking_is_judged(direction):
    z, y = made.binary()
    scores = 500 + direction * 40 * z
    result = cc.evaluate(cc.Predictions.from_scores(scores, y))
    assert result.auc == approx(roc_auc_score(y, z))
    assert list(result.intervals) == ["auc"]
    for name in "ece", "mce", "noise_floor", "brier", "nll", "accuracy", "slope", "verdict":
        assert getattr(result, name) is None, name
    assert f"{result.auc:.0%} of the time" in result.summary
    assert result.details.startswith("Higher" if direction > 0 else "Lower")
    for point in result.reliability.itertuples():
        inside = (scores >= point.lower) & (scores <= point.upper)
        assert (point.rows, point.observed) == approx((inside.sum(), y[inside].mean()))
        assert point.score == approx(np.median(scores[inside]), rel=0.01)


def test_each_word_has_its_own_rate_with_an_exact_interval():
    words = ["low"] * 50 + ["high"] * 30 + ["medium"] * 20
    labels = np.isin(np.arange(100), [*range(5), *range(50, 77), *range(80, 90)])
    table = cc.evaluate(cc.Predictions.from_scores(words, labels)).reliability
    assert table[["score", "rows"]].to_numpy().tolist() == [[0, 50], [1, 20], [2, 30]]
    assert table.iloc[2][["observed_low", "observed_high"]].tolist() == approx(
        tuple(binomtest(27, 30).proportion_ci())
    )


def test_scores_that_say_nothing_are_not_praised():
    result = cc.evaluate(cc.Predictions.from_scores(np.arange(500), np.arange(500) % 2))
    assert "no better than chance" in result.summary


def test_a_breakdown_compares_how_well_they_rank():
    random, site = np.random.default_rng(0), np.array(["good", "poor"] * 1500)
    z = random.normal(0, 2, 3000)
    labels = random.random(3000) < expit(np.where(site == "good", z, z / 5))
    data = with_columns(cc.Predictions.from_scores(700 + 50 * z, labels), site=site)
    table = cc.breakdown(data, "site")
    assert table["auc"][0] == approx(roc_auc_score(labels[1::2], z[1::2]))
    assert table[["ece", "slope", "observed_expected", "verdict"]].isna().all(axis=None)
    assert table.attrs["headline"].startswith('The scores rank less well in "poor"')
    assert pd.DataFrame(table["reliability"][0])["score"].between(400, 1000).all()
    with pytest.raises(cc.CalibrationError, match="state none"):
        cc.breakdown(data, "site", threshold=0.5)
