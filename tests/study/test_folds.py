"""Assigning the rows of a very long file to parts."""

import numpy as np
import pytest
from pytest import approx

import calib_core as cc
from calib_core.study import folds


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.8, 0.2], [0.2] * 5])
def test_a_long_sorted_file_is_divided_evenly_and_by_the_seed(shares):
    rows = folds.MAX_ROWS_TO_STRATIFY + 123_457
    labels = np.arange(rows) > 0.9 * rows
    data = cc.Predictions.from_probabilities(np.linspace(0, 1, rows), labels)
    parts = folds.assign_parts(data, np.array(shares), seed=0)
    assert (parts.sum(axis=0) == 1).all()
    assert parts.mean(axis=1) == approx(shares, abs=1e-6)
    assert parts[:, labels].mean(axis=1) == approx(shares, abs=0.005)
    other = folds.assign_parts(data, np.array(shares), seed=1)
    assert (parts[0] & other[0]).mean() == approx(shares[0] ** 2, abs=0.005)
