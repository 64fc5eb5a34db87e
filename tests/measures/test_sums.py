"""Sums by bin add up, and give what `evaluate` gives."""

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit

import calib_core as cc
from calib_core.data import View, main_view
from calib_core.measures import Bins, BinSums, find_miscalibration

from .simulation import SAMPLINGS, sample


@pytest.mark.parametrize("sampling", SAMPLINGS)
def test_blocks_add_up_to_the_whole(sampling):
    data = sample(np.random.default_rng(0), 3000, sampling, mean=-2, slope=0.9)
    view = main_view(data)
    blocks = BinSums.by_part(view, np.arange(len(view.outcome)) // 701)
    added, whole = Bins.of(sum(blocks.values(), BinSums.empty())), Bins.of(BinSums.of(view))
    assert len(blocks) > 2
    assert added.merged().table().to_numpy() == approx(
        cc.evaluate(data).log_odds_reliability.to_numpy()
    )
    assert added.information == approx(whole.information)
    assert find_miscalibration(added).p_value == approx(find_miscalibration(whole).p_value)


def test_the_weight_ratio_is_exact_for_weights_by_outcome():
    data = sample(np.random.default_rng(0), 3000, "negatives weigh 20")
    assert BinSums.of(main_view(data)).weight_ratio == approx(1 / 20)


def test_information_is_the_sum_of_variances_and_copies_add_none():
    view = main_view(sample(np.random.default_rng(0), 3000))
    p, y = view.probability, view.outcome
    once = Bins.of(BinSums.of(view)).information
    copies = View(p.repeat(4), y.repeat(4), None, groups=np.arange(3000).repeat(4))
    assert once == approx(p @ (1 - p), rel=0.02)
    assert Bins.of(BinSums.of(copies)).information == approx(once)


@pytest.mark.parametrize(("odds", "beyond"), [(1.2, False), (1 / 1.2, False), (1.6, True)])
def test_sums_are_tested_against_a_tolerance(odds, beyond):
    random = np.random.default_rng(0)
    z = random.normal(-5, 1, 300_000)
    bins = Bins.of(
        BinSums.of(View(expit(z), random.random(len(z)) < expit(z + np.log(odds)), None))
    )
    assert find_miscalibration(bins).p_value < 0.001
    assert (find_miscalibration(bins, tolerance=0.25).p_value < 0.05) == beyond
    assert find_miscalibration(bins, worth=0.001).p_value > 0.05
    assert find_miscalibration(bins.restated(bins.observed)).p_value > 0.05
