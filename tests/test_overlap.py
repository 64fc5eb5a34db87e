import pickle

import numpy as np
import pytest

import calib_core as cc
from calib_core.data import sample_rows, shares_rows, take

from . import made


def rounded(rows, decimals, seed):
    data = made.binary_data(rows, sharpen=1, seed=seed)
    return cc.Predictions.from_probabilities(data.scores.round(decimals), data.labels)


@pytest.mark.parametrize("decimals", [2, 4, 12])
def test_fit_rows_are_found_in_any_order_and_among_others(decimals):
    everything, random = rounded(6000, decimals, 0), np.random.default_rng(0)
    fitted = sample_rows(take(everything, np.arange(3000)))
    assert shares_rows(fitted, take(everything, random.permutation(3000)))
    assert shares_rows(fitted, take(everything, random.permutation(6000)))
    assert not shares_rows(fitted, take(everything, np.arange(3000, 6000)))


def test_a_float32_copy_and_multiclass_rows_are_found():
    for data in (made.binary_data(), made.multiclass_data()):
        copy = cc.Predictions.from_probabilities(data.scores.astype("f4")[::-1], data.labels[::-1])
        assert shares_rows(sample_rows(data), copy)


@pytest.mark.parametrize("decimals", [1, 2, 3, 4])
@pytest.mark.parametrize("rows", [200, 5000])
def test_ties_in_coarse_scores_are_no_overlap(decimals, rows):
    pairs = ((rounded(rows, decimals, s), rounded(2000, decimals, s + 100)) for s in range(40))
    assert not any(shares_rows(sample_rows(first), second) for first, second in pairs)


def test_a_saved_calibrator_knows_its_file_but_holds_no_row(tmp_path):
    data = made.binary_data()
    calibrator = cc.fit(data, "isotonic", precision=0.8)
    calibrator.save(tmp_path / "calibrator.json")
    for kept in (cc.load(tmp_path / "calibrator.json"), pickle.loads(pickle.dumps(calibrator))):
        assert kept.fit_rows is None
        texts = [value for value in kept.fitted.values() if isinstance(value, str)]
        assert max(map(len, texts)) <= 8
        assert kept.has_seen(take(data, np.arange(data.rows)[::-1]))
        assert not kept.has_seen(made.binary_data(seed=1))
