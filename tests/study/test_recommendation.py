"""On few rows a recommendation must do no harm, and must still fix a model that is far off."""

import os

import numpy as np
import pytest
from scipy.special import expit, softmax
from scipy.stats import ttest_rel

import calib_core as cc

from .. import made

DRAWS = int(os.environ.get("CALIB_DRAWS", 12))
SIZES = (50, 100, 200, 300)


def binary(mean, spread, sharpen=1):
    def draw(rows, random):
        z = random.normal(mean, spread, rows)
        return cc.Predictions.from_probabilities(expit(z * sharpen), random.random(rows) < expit(z))

    return draw


def five_classes(rows, random):
    z = random.normal(0, 3, (rows, 5))
    labels = (z + random.gumbel(size=z.shape)).argmax(axis=1)
    return cc.Predictions.from_probabilities(softmax(z, axis=1), labels)


MODELS = {
    "calibrated": binary(0, 2),
    "sharp": binary(0, 10),
    "rare positives": binary(-4, 1.5),
    "five classes": five_classes,
    "over-confident": binary(0, 2, sharpen=4),
    "sharp and over-confident": binary(0, 8, sharpen=2),
}


def loss_ratios(model):
    """The fresh-row loss of `auto` over that of the raw scores, for files of each size."""
    random, ratios = np.random.default_rng(0), []
    fresh = MODELS[model](20_000, random)
    for rows in SIZES * DRAWS:
        data = MODELS[model](rows, random)
        if data.labels.min() < data.labels.max():
            ratios.append(cc.evaluate(cc.fit(data).calibrate(fresh)).nll / cc.evaluate(fresh).nll)
    ratios = np.array(ratios)
    print(f"{model}: {(ratios > 2).sum()} of {len(ratios)} double it; mean {ratios.mean():.3f}")
    return ratios


@pytest.mark.slow
@pytest.mark.parametrize("model", ["calibrated", "sharp", "rare positives", "five classes"])
def test_auto_doubles_the_loss_at_most_one_time_in_a_hundred(model):
    assert np.mean(loss_ratios(model) > 2) <= 0.01


@pytest.mark.slow
def test_auto_still_fixes_an_over_confident_model():
    assert loss_ratios("over-confident").mean() < 0.6


def test_a_narrow_gain_is_not_put_down_to_scores_of_0_or_1():
    comparison = cc.compare(made.binary_data(600, sharpen=1.5))
    assert comparison.reason.startswith("Use temperature: it takes the held-out log loss from")


@pytest.mark.parametrize(("sharpen", "may_be_chance"), [(1.5, True), (3, False)])
def test_the_gain_is_judged_by_a_paired_test_against_the_raw_scores(sharpen, may_be_chance):
    comparison = cc.compare(made.binary_data(600, sharpen=sharpen))
    test, calibrator = comparison.test, comparison.calibrators[comparison.recommended]
    before, after = (
        -np.log(np.where(test.labels == 1, p, 1 - p))
        for p in (test.scores, calibrator.predict_proba(test.scores))
    )
    assert (ttest_rel(before, after).pvalue > 0.05) == may_be_chance
    assert comparison.gain_may_be_chance == may_be_chance
