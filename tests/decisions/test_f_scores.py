import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import fbeta_score, precision_recall_curve

import calib_core as cc

from .. import made
from .simulation import decision
from .test_policies import tags


def best_in_hindsight(labels, scores, beta=1, weights=None):
    precision, recall, _ = precision_recall_curve(labels, scores, sample_weight=weights)
    return np.max(
        (1 + beta**2) * precision * recall / np.maximum(beta**2 * precision + recall, 1e-9)
    )


@pytest.mark.parametrize("base_rate", [None, 0.05])
@pytest.mark.parametrize("beta", [0.5, 1, 2])
def test_the_cut_nearly_reaches_the_best_f_on_fresh_rows(beta, base_rate):
    data, fresh = made.binary_data(3000, shift=2), made.binary_data(30_000, shift=2, seed=1)
    if base_rate:
        data, fresh = data.at_base_rate(base_rate), fresh.at_base_rate(base_rate)
    selected = cc.fit(data, "platt", fbeta=beta).predict(fresh)
    reached = fbeta_score(fresh.labels, selected, beta=beta, sample_weight=fresh.weights)
    assert reached >= 0.97 * best_in_hindsight(fresh.labels, fresh.scores, beta, fresh.weights)


def test_the_figures_are_scikit_learns_and_no_label_moves_the_cut():
    data = made.binary_data(2000, sharpen=1)
    found = decision(data, fbeta=2)
    expected = [
        fbeta_score(data.labels, said, beta=2) for said in (found.decided, data.scores >= 0.5)
    ]
    assert list(found.f_scores["f"]) == approx(expected)
    assert found.rules[0].target == approx(expected[0])
    assert f"F2 is about {expected[0]:.3f}, against {expected[1]:.3f}" in found.answer
    shuffled = cc.Predictions.from_probabilities(data.scores, data.labels[::-1])
    assert decision(shuffled, fbeta=2).rules[0].value == found.rules[0].value


def test_each_tag_gets_its_own_cut():
    data = tags()
    found = decision(data, fbeta=1)
    assert len({rule.value for rule in found.policy.rules}) == 3
    mean_f = fbeta_score(data.labels, found.decided, beta=1, average="macro")
    assert found.f_scores["f"][0] == approx(mean_f)


@pytest.mark.slow
@pytest.mark.parametrize("copies", [1, 4])
def test_the_interval_holds_the_f_of_fresh_rows(copies):
    """Rows that are copies of each other share a group."""
    fresh, held = made.binary_data(50_000, sharpen=1, seed=999), []
    for seed in range(150):
        rows = made.binary_data(400, sharpen=1, seed=seed)
        each = np.arange(400).repeat(copies)
        data = cc.Predictions.from_probabilities(rows.scores[each], rows.labels[each], groups=each)
        found = decision(data, fbeta=1)
        selected = fresh.scores >= found.rules[0].value
        true_f = 2 * fresh.labels[selected].sum() / (selected.sum() + fresh.labels.sum())
        held.append(found.f_scores["low"][0] <= true_f <= found.f_scores["high"][0])
    assert 0.91 <= np.mean(held) <= 0.99
