import numpy as np
import pytest
from pytest import approx

import calib_core as cc

from .. import made

QUIET = ("no evidence of miscalibration", "too few rows to tell")


@pytest.mark.parametrize(
    ("data", "verdict"),
    [
        (made.binary_data(5000, sharpen=2), "over-confident"),
        (made.binary_data(5000, sharpen=0.5), "under-confident"),
        (made.binary_data(5000, sharpen=1, shift=1), "shifted"),
        (made.binary_data(5000, sharpen=1), "no evidence of miscalibration"),
        (made.binary_data(15, sharpen=1), "too few rows to tell"),
        (made.multiclass_data(sharpen=2), "over-confident"),
        (made.top_label_data(sharpen=0.5), "under-confident"),
    ],
)
def test_the_verdict_names_the_fault(data, verdict):
    result = cc.evaluate(data)
    assert result.verdict == verdict
    assert verdict in result.summary.lower()
    assert (result.ece > result.noise_floor) == (verdict not in QUIET)


@pytest.mark.parametrize("binning", ["width", "mass"])
def test_the_noise_floor_is_that_of_redrawn_labels(binning):
    p, random = made.binary_data(800).scores, np.random.default_rng(1)
    results = [
        cc.evaluate(cc.Predictions.from_probabilities(p, random.random(800) < p), binning=binning)
        for _ in range(1500)
    ]
    assert results[0].noise_floor == approx(np.quantile([r.ece for r in results], 0.95), rel=0.05)


@pytest.mark.parametrize(
    ("rows", "a", "b"), [(30, 1, 1), (300, 1, 1), (3000, 0.1, 0.1), (3000, 0.2, 20), (300, 9, 0.2)]
)
def test_calibrated_data_is_accused_one_time_in_twenty_at_most(rows, a, b):
    random, draws, accused = np.random.default_rng(0), 400, 0
    for _ in range(draws):
        p = random.beta(a, b, rows)
        data = cc.Predictions.from_probabilities(p, random.random(rows) < p)
        accused += cc.evaluate(data).verdict not in QUIET
    assert accused / draws <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / draws)
