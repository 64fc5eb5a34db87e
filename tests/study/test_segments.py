"""Calibrating by segment, through `compare` and `fit`."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit

import calib_core as cc

from ..decisions.simulation import allowed_misses

SHIFTS = {"north": 0.0, "south": -1.2, "east": 0.6}


def countries(rows, seed=0, scale=1.0):
    random = np.random.default_rng(seed)
    country, log_odds = random.choice(list(SHIFTS), rows), random.normal(0, 2, rows)
    chance = expit(log_odds + scale * pd.Series(country).map(SHIFTS))
    label = (random.random(rows) < chance).astype(int)
    return pd.DataFrame({"country": country, "score": expit(log_odds), "label": label})


@pytest.mark.parametrize("rows", [450, 6000])
def test_compare_gives_the_held_out_gain(rows):
    comparison = cc.compare(cc.read_predictions(countries(rows, scale=2)), by="country")
    gain = comparison.segments
    assert gain.helps
    assert gain.single_map_nll == approx(comparison.table.loc[comparison.recommended, "nll"])
    assert gain.low < gain.gain < gain.high


def test_compare_says_so_if_there_is_no_gain():
    comparison = cc.compare(cc.read_predictions(countries(6000, scale=0)), by="country")
    assert "gains nothing" in comparison.segments.sentence


def test_a_column_is_used_only_if_it_is_named():
    data = cc.read_predictions(countries(6000))
    new = pd.DataFrame({"country": list(SHIFTS), "score": 0.5})
    assert np.ptp(cc.fit(data).predict_proba(new)) == 0
    expected = expit(list(SHIFTS.values()))
    assert cc.fit(data, by="country").predict_proba(new).ravel() == approx(expected, abs=0.04)


def test_the_rows_of_the_fit_do_not_prove_the_cut():
    calibrator = cc.fit(cc.read_predictions(countries(6000)), by="country", precision=0.8)
    rule = calibrator.threshold
    counted = rule.true_positives + rule.false_positives + rule.false_negatives
    assert calibrator.fitted["rows"] == counted + rule.true_negatives == 3000
    assert rule.evidence == "guaranteed"


@pytest.mark.slow
def test_at_most_one_guarantee_in_twenty_misses():
    fresh, missed = countries(200_000, seed=1000), []
    for seed in range(200):
        data = cc.read_predictions(countries(2000, seed))
        selected = cc.fit(data, "platt", by="country", precision=0.8).predict(fresh)
        missed.append(fresh["label"][selected].mean() < 0.8)
    print(f"{np.mean(missed):.1%} miss")
    assert np.mean(missed) <= allowed_misses(200)


def test_other_data_is_told_what_can_be_done():
    frame = pd.DataFrame(np.eye(3)[np.arange(30) % 3] * 0.7 + 0.1).add_prefix("p_")
    data = cc.read_predictions(frame.assign(label=np.arange(30) % 3, country="north"))
    with pytest.raises(cc.CalibrationError, match="one score per row"):
        cc.fit(data, by="country")
