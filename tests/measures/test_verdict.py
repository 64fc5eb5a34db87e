from functools import partial

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit

import calib_core as cc
from calib_core.measures import Binned, find_miscalibration
from calib_core.util import LOG_ODDS_EDGES, log_odds_bin

from .. import made
from . import simulation
from .simulation import FILES, QUIET, SAMPLINGS, sample, share_found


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
    assert accused / draws <= 0.05


@pytest.mark.parametrize("sampling", SAMPLINGS[1:])
@pytest.mark.parametrize(("rows", "mean"), [(300, 0), (1500, -4)])
def test_weights_and_groups_raise_no_false_alarms(sampling, rows, mean):
    assert share_found(partial(sample, rows=rows, sampling=sampling, mean=mean), 200) <= 0.05


def test_a_few_large_groups_raise_no_false_alarms():
    assert share_found(partial(simulation.sites, count=6), 200) <= 0.05


def test_many_classes_raise_no_false_alarms():
    assert share_found(partial(simulation.classes, rows=500, count=10), 200) <= 0.05


@pytest.mark.parametrize(
    "make",
    [
        simulation.rare_and_too_extreme,
        simulation.wrong_at_the_top,
        partial(sample, rows=217, mean=-1.5, slope=0.5),
        partial(sample, rows=2000, sampling="negatives weigh 20", mean=-4, shift=0.4),
        partial(sample, rows=2000, sampling="groups", slope=0.6),
        partial(simulation.sites, count=6, shift=2),
    ],
)
def test_faults_are_found(make):
    assert share_found(make, 40) >= 0.9


@pytest.mark.parametrize(
    ("file", "verdict", "place"),
    [
        ("rare_event_one_bin.csv", "under-confident", "80,000 rows scored up to 1%: 0.38% stated"),
        ("wrong_at_the_top.csv", "uneven", "100 rows scored above 98%: 99.0% stated, 54.0%"),
    ],
)
@pytest.mark.parametrize("bins", [1, 15])
def test_a_fault_that_the_ece_misses_is_found_and_placed(file, verdict, place, bins):
    result = cc.evaluate(cc.read_predictions(FILES / file), bins=bins)
    assert result.verdict == verdict
    assert place in result.summary
    assert result.ece <= result.noise_floor
    assert "is within" in result.summary
    assert result.needs_log_odds
    drawn = result.log_odds_reliability
    assert drawn["rows"].sum() == result.rows
    assert drawn["observed_low"].iloc[-1] > 0.016 and drawn["observed_high"].iloc[-1] < 0.99


def test_plain_over_confidence_opens_on_a_linear_axis():
    assert not cc.evaluate(made.binary_data()).needs_log_odds


def test_the_sentence_agrees_with_the_figures():
    random, seen = np.random.default_rng(0), set()
    for _ in range(300):
        fault = {"slope": random.lognormal(0, 0.25), "shift": random.normal(0, 0.2)}
        result = cc.evaluate(sample(random, 400, mean=random.uniform(-3, 1), **fault))
        above = result.ece > result.noise_floor
        assert ("is within" in result.summary) == (not above)
        if result.verdict.endswith("confident"):
            assert (result.slope < 1) == (result.verdict == "over-confident")
        if result.verdict == "shifted":
            assert (result.observed_expected < 1) == ("too high" in result.summary)
        seen.add((above, result.verdict in QUIET))
    assert len(seen) == 4


def test_scores_rounded_to_zero_may_hold_a_few_positives():
    p, y = [0, 0, 0.5, 0.5], [0, 1, 0, 1]
    for positives, quiet in (3, True), (30, False):
        data = cc.Predictions.from_probabilities(p, y, counts=[1000, positives, 500, 500])
        assert (cc.evaluate(data).verdict in QUIET) == quiet


@pytest.mark.parametrize(("odds", "beyond"), [(1.2, False), (1 / 1.2, False), (1.6, True)])
def test_sums_per_bin_are_tested_against_a_tolerance(odds, beyond):
    random = np.random.default_rng(0)
    z = random.normal(-5, 1, 300_000)
    p, y = expit(z), random.random(len(z)) < expit(z + np.log(odds))
    filled, index = np.unique(log_odds_bin(p), return_inverse=True)
    sums = (np.bincount(index, values) for values in (np.ones(len(p)), y, p, p**2))
    binned = Binned(LOG_ODDS_EDGES[filled], LOG_ODDS_EDGES[filled + 1], *sums)
    assert find_miscalibration(binned).p_value < 0.001
    assert (find_miscalibration(binned, tolerance=0.25).p_value < 0.05) == beyond
