from functools import partial

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit

import calib_core as cc
from calib_core.measures.headlines import percentages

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


@pytest.mark.slow
@pytest.mark.parametrize("binning", ["width", "mass"])
def test_the_noise_floor_is_that_of_redrawn_labels(binning):
    p, random = made.binary_data(800).scores, np.random.default_rng(1)
    results = [
        cc.evaluate(cc.Predictions.from_probabilities(p, random.random(800) < p), binning=binning)
        for _ in range(1500)
    ]
    assert results[0].noise_floor == approx(np.quantile([r.ece for r in results], 0.95), rel=0.05)


@pytest.mark.slow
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


@pytest.mark.slow
@pytest.mark.parametrize("sampling", SAMPLINGS[1:])
@pytest.mark.parametrize(("rows", "mean"), [(300, 0), (1500, -4)])
def test_weights_and_groups_raise_no_false_alarms(sampling, rows, mean):
    assert share_found(partial(sample, rows=rows, sampling=sampling, mean=mean), 200) <= 0.05


@pytest.mark.slow
def test_a_few_large_groups_raise_no_false_alarms():
    assert share_found(partial(simulation.sites, count=6), 200) <= 0.05


@pytest.mark.slow
def test_many_classes_raise_no_false_alarms():
    assert share_found(partial(simulation.classes, rows=500, count=10), 200) <= 0.05


@pytest.mark.slow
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
        ("rare_event_one_bin.csv", "under-confident", "80,000 rows scored up to 1%"),
        ("wrong_at_the_top.csv", "uneven", "100 rows scored above 98%: they average 99%, and 54%"),
    ],
)
@pytest.mark.parametrize("bins", [1, 15])
def test_a_fault_that_the_ece_misses_is_found_and_placed(file, verdict, place, bins):
    result = cc.evaluate(cc.read_predictions(FILES / file), bins=bins)
    assert result.verdict == verdict
    assert place in result.details
    assert result.ece <= result.noise_floor
    assert "is within" in result.details
    assert result.needs_log_odds
    drawn = result.log_odds_reliability
    assert drawn["rows"].sum() == result.rows
    assert drawn["observed_low"].iloc[-1] > 0.016 and drawn["observed_high"].iloc[-1] < 0.99


def test_plain_over_confidence_opens_on_a_linear_axis():
    assert not cc.evaluate(made.binary_data()).needs_log_odds


@pytest.mark.slow
def test_the_sentence_agrees_with_the_figures():
    random, seen = np.random.default_rng(0), set()
    for _ in range(300):
        fault = {"slope": random.lognormal(0, 0.25), "shift": random.normal(0, 0.2)}
        result = cc.evaluate(sample(random, 400, mean=random.uniform(-3, 1), **fault))
        above = result.ece > result.noise_floor
        if result.verdict != "too few rows to tell":
            assert ("is within" in result.details) == (not above)
        if result.verdict == "over-confident" and result.place.probability > 0.5:
            assert result.place.probability > result.place.observed
        if result.verdict.endswith("confident"):
            assert (result.slope < 1) == (result.verdict == "over-confident")
        if result.verdict == "shifted":
            assert abs(result.intercept_in_the_large) > 0.1
            assert (result.observed_expected < 1) == ("too high" in result.summary)
        seen.add((above, result.verdict in QUIET))
    assert len(seen) == 4


def test_scores_rounded_to_zero_may_hold_a_few_positives():
    p, y = [0, 0, 0.5, 0.5], [0, 1, 0, 1]
    for positives, quiet in (3, True), (30, False):
        data = cc.Predictions.from_probabilities(p, y, counts=[1000, positives, 500, 500])
        assert (cc.evaluate(data).verdict in QUIET) == quiet


def test_two_positives_are_too_few_to_tell():
    random = np.random.default_rng(0)
    p = random.uniform(0.0002, 0.001, 1000)
    result = cc.evaluate(cc.Predictions.from_probabilities(p, np.arange(1000) < 2))
    assert result.summary == "Too few positives to tell: only 2 in 1,000 rows."
    assert (result.verdict, result.state) == ("too few rows to tell", "unclear")


@pytest.mark.parametrize(("label", "lacking"), [(0, "positives"), (1, "negatives")])
def test_one_class_alone_gets_no_verdict(label, lacking):
    p = made.binary_data().scores
    result = cc.evaluate(cc.Predictions.from_probabilities(p, [label] * len(p), classes=[0, 1]))
    assert result.summary == f"Too few {lacking} to tell: none in 2,000 rows."
    assert result.place is None


def test_two_positives_do_show_a_fault_where_hundreds_are_expected():
    data = cc.Predictions.from_probabilities(
        np.linspace(0.1, 0.5, 1000), np.arange(1000) % 500 == 7
    )
    assert "too high" in cc.evaluate(data).summary


def test_a_confidence_is_judged_by_how_often_it_is_right():
    random = np.random.default_rng(0)
    confidence = random.random(2000)
    frame = pd.DataFrame({"confidence": confidence})
    frame["correct"] = (random.random(2000) < 0.45 + 0.3 * confidence).astype(int)
    result = cc.evaluate(cc.read_predictions(frame))
    sure, right = (f"{frame[name].mean():.0%}" for name in frame)
    assert result.slope < 1
    assert result.summary == (
        f"The model is under-confident: on average it is {sure} sure, "
        f"but right {right} of the time."
    )


def test_a_column_of_the_correct_class_makes_no_confidence():
    frame = made.binary_frame()
    frame["correct"] = np.array(["negative", "positive"])[frame.pop("label")]
    assert not cc.evaluate(cc.read_predictions(frame)).is_confidence


def test_a_verdict_claims_nothing_for_scores_without_labels():
    frame = made.binary_frame(6000, sharpen=1).astype({"label": float})
    frame.loc[frame["score"] < 0.6, "label"] = np.nan
    result = cc.evaluate(cc.read_predictions(frame))
    assert result.summary.startswith("Where there are labels, no evidence")
    assert "with scores below 0.6" in result.summary
    assert result.state == "unclear"


def test_a_drift_leads_the_summary():
    random = np.random.default_rng(0)
    z, days = random.normal(0, 1.5, 6000), np.arange(6000) // 20
    y = random.random(6000) < expit(z + 0.75 - days / 200)
    data = cc.Predictions.from_logits(z, y, times=np.datetime64("2024-01-01") + days)
    result = cc.evaluate(data)
    assert result.summary.startswith("The scores drift")
    assert result.details.startswith("Over the whole file")


@pytest.mark.parametrize(
    ("shares", "texts"),
    [
        ((0.945, 0.8751), ["94%", "88%"]),
        ((0.9996, 0.95), ["99.96%", "95%"]),
        ((0.0038, 0.0015), ["0.38%", "0.15%"]),
        ((0.301, 0.304), ["30.1%", "30.4%"]),
        ((1, 0), ["100%", "0%"]),
    ],
)
def test_percentages_have_the_digits_that_tell_them_apart(shares, texts):
    assert percentages(*shares) == texts


def test_a_fault_under_the_noise_floor_says_why_it_counts():
    results = (
        cc.evaluate(made.binary_data(1000, sharpen=1, shift=0.25, seed=n)) for n in range(20)
    )
    result = next(each for each in results if each.state == "bad" and each.ece < each.noise_floor)
    assert "but the errors follow a pattern" in result.details
