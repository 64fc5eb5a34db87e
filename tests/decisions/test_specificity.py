import numpy as np
import pytest
from pytest import approx
from scipy.stats import binom
from sklearn.metrics import recall_score

import calib_core as cc

from .. import made
from .simulation import decision

DATA = made.binary_data(2000)


@pytest.mark.parametrize("decimals", [1, 12])
def test_the_cut_is_the_lowest_that_passes_the_literal_test(decimals):
    p, y = DATA.scores.round(decimals), DATA.labels == 1
    rule = cc.choose_threshold(cc.Predictions.from_probabilities(p, y), specificity=0.9)
    cuts = np.unique(p)
    left_out = np.searchsorted(np.sort(p[~y]), cuts)
    lowest = cuts[binom.sf(left_out - 1, np.sum(~y), 0.9) <= 0.05].min()
    assert p[p >= rule.value].min() == lowest
    assert (rule.evidence, rule.confidence) == ("guaranteed", 0.95)


def test_each_goal_has_two_names():
    assert cc.choose_threshold(DATA, fpr=0.07) == cc.choose_threshold(DATA, specificity=0.93)
    assert cc.choose_threshold(DATA, sensitivity=0.9) == cc.choose_threshold(DATA, recall=0.9)


def test_the_positive_class_is_selected_and_the_sensitivity_is_stated():
    weights = np.random.default_rng(0).uniform(1, 3, 2000)
    data = cc.Predictions.from_probabilities(DATA.scores, DATA.labels, weights=weights)
    found = decision(data, specificity=0.9)
    specificity, sensitivity = recall_score(
        data.labels, found.decided, average=None, sample_weight=weights
    )
    assert found.rules[0].specificity == approx(specificity) and specificity > 0.9
    assert f"{sensitivity:.1%} sensitivity" in found.detail


def test_another_base_rate_leaves_the_cut_and_its_guarantee():
    plain = cc.choose_threshold(DATA, fpr=0.01)
    rare = cc.choose_threshold(DATA.at_base_rate(0.01), fpr=0.01)
    assert (rare.value, rare.evidence) == (plain.value, "guaranteed")


def test_too_few_negatives_lead_to_more_labels():
    found = decision(made.binary_data(200), fpr=0.01)
    assert found.policy is None and found.lacks_rows and found.state == "bad"
    assert "200 rows are too few to prove it" in found.answer
