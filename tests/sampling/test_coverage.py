"""Labels that are missing, or denser, in some score ranges."""

import numpy as np
import pytest
from pytest import approx

import calib_core as cc
from calib_core.data import LabelCoverage

from .. import made

POOL = made.binary_frame(20_000, sharpen=1)
RANK = POOL["score"].rank(pct=True).to_numpy()


def labelled_with(chance, seed=0, **columns):
    has_label = np.random.default_rng(seed).random(len(POOL)) < chance
    return cc.read_predictions(POOL.assign(label=POOL["label"].where(has_label), **columns))


@pytest.mark.parametrize("rate", [0.005, 0.05, 0.5, 0.999])
def test_random_labels_are_left_as_they_are(rate):
    random, scores = np.random.default_rng(0), POOL["score"].to_numpy()
    coverages = [LabelCoverage.of(scores, random.random(len(scores)) < rate) for _ in range(100)]
    assert sum(not coverage.is_even for coverage in coverages) <= 1


@pytest.mark.parametrize("chance", [np.where(RANK > 0.9, 0.5, 0.03), 0.02 + 0.3 * RANK**3])
def test_denser_labels_are_weighted_to_stand_for_the_file(chance):
    rates = [
        np.average(data.labels, weights=data.weights)
        for data in (labelled_with(chance, seed) for seed in range(10))
    ]
    assert np.mean(rates) == approx(POOL["label"].mean(), abs=0.015)


def test_given_weights_are_not_applied_twice():
    chance = np.where(RANK > 0.9, 0.5, 0.03)
    data = labelled_with(chance, sample_weight=1 / chance)
    assert np.unique(data.weights) == approx([2, 1 / 0.03])


def test_a_range_without_labels_is_named():
    data = labelled_with(np.where(RANK > 0.7, 0.1, 0))
    (gap,) = data.design.gaps
    assert (data.weights, gap.low) == (None, -np.inf)
    assert gap.high == approx(POOL["score"].quantile(0.7), abs=0.01)
    assert gap.words == f"scores below {gap.high:.4g}"
    assert data.design.above_gaps.mean() > 0.99


def test_blocks_add_up_to_the_whole():
    scores, has_label = POOL["score"].to_numpy(), RANK > 0.7
    empty = LabelCoverage.on_probabilities()
    first = empty.added(scores[:500], has_label[:500])
    rest = empty.added(scores[500:], has_label[500:])
    assert (first + rest).ranges == empty.added(scores, has_label).ranges
