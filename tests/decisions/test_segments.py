"""The target in each segment of one column."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import calib_core as cc
from calib_core.data import take

from .simulation import allowed_misses, decision, rates

SHIFTS = {"de": 0.0, "fr": -1.2, "us": 0.8, "tiny": 0.0}


def countries(rows, seed=0):
    """The same score means something else in each country."""
    random = np.random.default_rng(seed)
    country = pd.Series(random.choice(list(SHIFTS), rows, p=[0.33, 0.33, 0.33, 0.01]))
    logits = random.normal(0, 2, rows)
    labels = random.random(rows) < expit(logits + country.map(SHIFTS).to_numpy())
    data = cc.Predictions.from_probabilities(expit(logits), labels)
    return replace(data, design=replace(data.design, columns=country.to_frame("country")))


DATA = countries(6000)


@pytest.mark.parametrize("metric", ["precision", "recall", "specificity"])
def test_each_segment_gets_the_rule_that_its_rows_alone_would(metric):
    found = decision(DATA, **{metric: 0.85}, each_segment="country")
    rules = {rule.segment: rule for rule in found.rules}
    for name in ("de", "fr", "us"):
        rows = np.flatnonzero(DATA.columns["country"] == name)
        alone = cc.choose_threshold(take(DATA, rows), **{metric: 0.85})
        assert replace(rules[name], segment=None) == alone
        assert (found.selected[rows] == (DATA.scores[rows] >= alone.value)).all()
    assert "guaranteed for" in found.answer and "for its own segment" in found.detail


def test_a_small_segment_is_estimated_and_an_unseen_one_is_promised_nothing():
    calibrator = cc.fit(DATA, "platt", precision=0.85, each_segment="country")
    rules = {rule.segment: rule for rule in calibrator.rules}
    assert rules["tiny"].evidence == "estimated"
    assert (rules[None].evidence, rules[None].confidence) == ("observed", None)
    assert rules["us"].value < rules[None].value < rules["fr"].value


def test_a_segment_that_is_out_of_reach_selects_nothing():
    labels = np.where(DATA.columns["country"] == "fr", 0, DATA.labels).astype(np.int8)
    data = replace(DATA, design=replace(DATA.design, labels=labels))
    found = decision(data, precision=0.85, each_segment="country")
    assert not found.selected[DATA.columns["country"] == "fr"].any()
    assert 'Out of reach: "fr"' in found.notes[-1] and found.state == "unclear"


@pytest.mark.slow
@pytest.mark.parametrize("by", [None, ["country"]])
def test_each_segments_guarantee_misses_at_most_one_time_in_twenty(by):
    fresh, missed = countries(90_000, seed=9999), []
    rows_of = fresh.columns.groupby("country").indices
    for seed in range(100):
        data = countries(4000, seed)
        calibrator = cc.fit(data, "platt", precision=0.8, each_segment="country", by=by)
        selected = calibrator.predict(fresh)
        for rule in calibrator.rules:
            if rule.evidence == "guaranteed":
                rows = rows_of[rule.segment]
                missed.append(rates(selected[rows], fresh.labels[rows] == 1)["precision"] < 0.8)
    print(f"by {by}: {np.mean(missed):.1%} of {len(missed)} guarantees miss")
    assert len(missed) > 200
    assert np.mean(missed) <= allowed_misses(len(missed))
