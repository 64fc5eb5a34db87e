"""The guarantee of a plan: its arithmetic, and simulations through the public calls."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom

import calib_core as cc
from calib_core.labelling import curves, proof
from calib_core.labelling.draws import ShuffledPool

from .simulation import Population, follow, real_populations, runs

RISK = 0.05


@settings(max_examples=25)
@given(
    target=st.sampled_from([0.6, 0.8, 0.9, 0.95, 0.99]),
    budget=st.integers(300, 900),
    positive_share=st.floats(0.01, 0.9),
    levels=st.sampled_from([5, 10_000]),
)
def test_no_cut_passes_wrongly_more_often_than_the_risk(target, budget, positive_share, levels):
    pool = ShuffledPool.of(np.ceil(np.linspace(0.001, 1, 20_000) * levels), seed=0)
    ranks = np.linspace(0.01, 0.99, 40)
    plausible = curves.plausible_curves(ranks, ranks < positive_share, 1 - target)
    designed = proof.design_proof(pool, plausible, target, RISK, budget, pool.scouts)

    first, second = designed.tests[0], designed.second_look
    for test in designed.tests:
        assert binom.cdf(test.allowed, test.size, 1 - target) <= RISK
        assert len(pool.rows_in([test.window], designed.start)) == test.size
    assert len(pool.rows_in([test.window for test in designed.tests], designed.start)) <= budget
    if second:
        early, late = np.ogrid[: first.size + 1, : second.size - first.size + 1]
        chance = binom.pmf(early, first.size, 1 - target) * binom.pmf(late, late.max(), 1 - target)
        passes = (early <= first.allowed) | (early + late <= second.allowed)
        assert chance[passes].sum() <= RISK
        assert second.size <= budget


def flat_population(precision, target):
    """The hardest case: every cut is wrong, and only just."""
    rows = np.arange(10_000)
    labels = np.floor((rows + 1) * precision) - np.floor(rows * precision)
    return Population((rows + 0.5) / len(rows), labels.astype(int), target)


@pytest.mark.slow
@pytest.mark.parametrize(("target", "pool_rows"), [(0.9, 20_000), (0.7, 600)])
def test_a_target_just_out_of_reach_is_seldom_proven(target, pool_rows):
    found = runs(flat_population(target - 0.002, target), 500, pool_rows=pool_rows, labels=300)
    assert binom.sf(found["has_threshold"].sum() - 1, len(found), RISK) > 0.05


@pytest.mark.slow
def test_500_labels_on_four_real_models(real_data):
    found = [runs(population, 100) for population in real_populations(real_data).values()]
    for each in found:
        assert each["missed"].mean() <= RISK
        assert each["has_threshold"].mean() >= 0.9
        assert each["labels"].max() <= 500
        assert each["sheets"].max() <= 3
    assert np.mean([each["recall"].mean() for each in found]) >= 0.54


@pytest.mark.slow
@pytest.mark.parametrize("base_logit", [0, -3])
def test_a_recall_from_a_survey_is_seldom_missed(base_logit):
    random = np.random.default_rng(0)
    scores = 1 / (1 + np.exp(-random.normal(base_logit, 2.5, 30_000)))
    pool, missed, answered = cc.Predictions.from_probabilities(scores), 0, 0
    for seed in range(100):
        plan = cc.LabelPlan(pool, recall=0.8, seed=seed)
        follow(plan, random.random(len(scores)) < scores)
        try:
            selected = plan.fit().predict(scores)
        except cc.CalibrationError:
            continue
        answered += 1
        missed += scores[selected].sum() / scores.sum() < 0.8
    assert answered >= 80
    assert missed <= 9  # a rate of 5% gives more than that in one test of 35
