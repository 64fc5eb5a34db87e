"""Prediction sets."""

import numpy as np
import pytest
from pytest import approx
from scipy.stats import binom

import calib_core as cc
from calib_core.data import take

from .. import made
from .simulation import allowed_misses, decision

DATA = made.multiclass_data(3000, 6, sharpen=1)


def covered(sets, data):
    return sets[np.arange(len(sets)), data.labels]


def test_the_cut_is_the_literal_tolerance_bound():
    found = decision(DATA, coverage=0.9)
    of_truth = np.sort(covered(DATA.scores, DATA))
    misses = int(binom.ppf(0.05, 3000, 0.1)) - 1
    assert of_truth[misses - 1] < found.rules[0].value < of_truth[misses]
    assert (found.decided == (DATA.scores >= found.rules[0].value)).all()
    assert found.rules[0].evidence == "guaranteed"


@pytest.mark.parametrize("weighted", [False, True])
def test_the_figures_describe_the_sets(weighted):
    data = DATA.at_base_rate({"0": 0.4}) if weighted else DATA
    found = decision(data, coverage=0.6)
    sets, (rule,) = found.decided, found.rules
    hit, sizes = covered(sets, data), sets.sum(axis=1)
    assert rule.recall == approx(np.average(hit, weights=data.weights))
    assert 6 * rule.selected == approx(np.average(sizes, weights=data.weights))
    assert found.set_sizes["size"] @ found.set_sizes["share"] == approx(6 * rule.selected)
    assert found.review_share == approx(np.average(sizes == 0, weights=data.weights))
    assert "are empty, and go to review" in found.detail
    by_class = sorted(hit[data.labels == index].mean() for index in range(6))
    assert list(found.class_coverage["coverage"]) == approx(by_class)
    assert list(found.confusion["true_positives"]) == list(np.bincount(data.labels, hit))


def test_a_recall_for_each_class_gives_sets():
    found = decision(DATA, recall=0.9, each_class={"2": 0.7})
    assert found.policy == decision(DATA, coverage=0.9, each_class={"2": 0.7}).policy
    for index, rule in enumerate(found.rules):
        alone = cc.choose_threshold(DATA, recall=0.7 if index == 2 else 0.9, of_class=index)
        assert (rule.value, rule.evidence) == (alone.value, "guaranteed")


def test_a_rare_or_absent_class_gets_an_estimated_cut():
    is_kept = (DATA.labels < 4) | ((DATA.labels == 4) & (np.arange(3000) < 50))
    found = decision(take(DATA, np.flatnonzero(is_kept)), coverage=0.9, each_class=True)
    assert [rule.evidence for rule in found.policy.rules] == ["guaranteed"] * 4 + ["estimated"] * 2
    assert found.state == "unclear"


@pytest.mark.slow
@pytest.mark.parametrize("each_class", [False, True])
def test_coverage_misses_at_most_one_time_in_twenty(each_class):
    fresh, missed = made.multiclass_data(40_000, seed=9999), []
    for seed in range(60 if each_class else 200):
        data = made.multiclass_data(800, seed=seed)
        calibrator = cc.fit(data, "temperature", coverage=0.9, each_class=each_class)
        hit = covered(calibrator.predict_sets(fresh.scores), fresh)
        for rule in calibrator.rules:
            assert rule.evidence == "guaranteed"
            rows = fresh.labels == int(rule.of_class) if each_class else slice(None)
            missed.append(hit[rows].mean() < 0.9)
    print(f"{np.mean(missed):.1%} of {len(missed)} guarantees miss")
    assert np.mean(missed) <= allowed_misses(len(missed))
