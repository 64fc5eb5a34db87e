"""A plan in Python, for each kind of pool and purpose."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit, softmax

import calib_core as cc
from calib_core.calibrator import from_json

from .simulation import follow

RANDOM = np.random.default_rng(0)
LOGITS = RANDOM.normal(0, 3, 20_000)
CHANCES = expit(LOGITS)
TRUTH = (RANDOM.random(len(LOGITS)) < CHANCES).astype(int)
SCORES = expit(1.5 * LOGITS)
POOL = cc.Predictions.from_probabilities(SCORES)


def finished(pool=POOL, truth=TRUTH, **request):
    plan = cc.LabelPlan(pool, **request)
    sizes = follow(plan, truth)
    assert len(sizes) <= 3
    assert sum(sizes) <= plan.request.labels
    return plan


def test_the_result_is_an_ordinary_calibrator_that_claims_no_recall():
    calibrator = from_json(finished(precision=0.9).fit().to_json())
    rule, selected = calibrator.threshold, calibrator.predict(SCORES)
    assert (rule.evidence, rule.confidence, rule.recall) == ("guaranteed", 0.95, None)
    assert rule.selected == approx(selected.mean())
    assert 0.9 < TRUTH[selected].mean() < 0.97
    assert np.abs(calibrator.predict_proba(SCORES) - CHANCES).mean() < 0.08
    assert cc.check(calibrator, cc.Predictions.from_probabilities(SCORES, TRUTH)).status != "broken"
    assert "calibrate" in cc.export(calibrator, "python")


def test_later_scores_are_compared_with_the_pool_and_not_the_sample():
    assert cc.check(finished(precision=0.9).fit(), POOL, fail_on="shift").status != "broken"


@pytest.mark.parametrize(
    "scores", [300 + 50 * LOGITS, np.exp(-LOGITS), np.digitize(LOGITS, [-4, -1, 1, 3]) + 1]
)
def test_plain_scores_in_either_direction(scores):
    calibrator = finished(cc.Predictions.from_scores(scores, None), precision=0.85).fit()
    selected = calibrator.predict(scores)
    assert calibrator.threshold.evidence == "guaranteed"
    assert TRUTH[selected].mean() > 0.85
    assert selected[TRUTH == 1].mean() > 0.6
    assert calibrator.predict_proba(scores)[CHANCES < 0.2].mean() < 0.2


@pytest.mark.parametrize("pool", [POOL, cc.Predictions.from_logits(LOGITS)])
def test_the_accuracy_of_either_answer(pool):
    calibrator = finished(pool, accuracy=0.9).fit()
    decided = calibrator.decide(pool)
    is_accepted = pd.notna(decided)
    assert set(decided[is_accepted]) == {"0", "1"}
    assert is_accepted.mean() == approx(calibrator.threshold.selected)
    assert (decided[is_accepted].astype(int) == TRUTH[is_accepted]).mean() > 0.9


@pytest.mark.parametrize("whole_vector", [False, True])
def test_top_labels(whole_vector):
    random, names = np.random.default_rng(0), np.array(["a", "b", "c", "d"])
    vectors = softmax(random.normal(0, 4, (10_000, 4)), axis=1)
    truth = names[(vectors.cumsum(axis=1) < random.random((10_000, 1))).sum(axis=1)]
    predicted = names[vectors.argmax(axis=1)]
    pool = cc.Predictions.from_top_label(vectors.max(axis=1), predicted)
    if whole_vector:
        pool = cc.Predictions.from_probabilities(vectors, classes=names)
    else:
        truth[:100] = "z"  # a class that the model never predicts
    plan = finished(pool, truth, accuracy=0.85)
    calibrator = from_json(plan.fit().to_json())
    assert cc.LabelPlan.from_sheet(pool, plan.sheet()).fit().to_json() == plan.fit().to_json()
    accepted = calibrator.predict(pool)
    assert accepted.mean() == approx(calibrator.threshold.selected)
    assert accepted.mean() > 0.4
    assert (predicted == truth)[accepted].mean() > 0.85


@pytest.mark.parametrize("pool", [POOL, cc.Predictions.from_scores(100 * LOGITS, None)])
def test_labels_without_one_mistake(pool):
    calibrator = finished(pool, np.ones(len(TRUTH), int), precision=0.9).fit()
    assert calibrator.predict(pool).mean() == approx(calibrator.threshold.selected)
    assert calibrator.threshold.selected > 0.8


def test_a_survey_stands_for_the_pool():
    plan = finished(labels=2000)
    sample = plan.labelled()
    assert sample.weights.sum() == approx(len(SCORES))
    assert np.average(sample.labels, weights=sample.weights) == approx(TRUTH.mean(), abs=0.03)
    assert np.abs(plan.fit().predict_proba(SCORES) - CHANCES).mean() < 0.04


def test_a_recall_out_of_reach_can_be_lowered():
    plan = finished(recall=0.99)
    with pytest.raises(cc.CalibrationError, match="out of reach"):
        plan.fit()
    assert plan.fit(recall=0.9).threshold.evidence == "approximate"


def test_common_positives_give_an_exact_recall():
    calibrator = finished(recall=0.9).fit()
    assert calibrator.threshold.evidence == "guaranteed"
    assert calibrator.predict(SCORES)[TRUTH == 1].mean() > 0.89


@pytest.mark.parametrize(("noise", "status"), [(0, "holds"), (0.25, "broken")])
def test_rows_for_a_later_check(noise, status):
    logits = np.random.default_rng(2).normal(0, 3, 20_000)
    labels = np.random.default_rng(3).random(20_000) < expit(logits)
    other_rows = cc.Predictions.from_probabilities(expit(1.5 * logits), labels.astype(int))
    calibrator = cc.fit(other_rows, "platt", precision=0.9)
    truth = TRUTH ^ (np.random.default_rng(1).random(len(TRUTH)) < noise)
    plan = cc.LabelPlan(POOL, calibrator=calibrator, labels=4000)
    assert calibrator.predict(SCORES[plan.next_rows()]).mean() == approx(0.8)
    assert follow(plan, truth) == [4000]
    assert cc.check(calibrator, plan.labelled(), fail_on="promise").status == status


def test_labels_at_hand_count_only_where_the_draw_picks_them():
    # Only the rows that went well were labelled. Counting them all would prove anything.
    truth = (np.random.default_rng(1).random(len(SCORES)) < 0.8).astype(int)
    plan = cc.LabelPlan(POOL, precision=0.9)
    known = np.flatnonzero(truth)[::3]
    plan.add_labels(known, truth[known])
    assert not np.isin(plan.next_rows(), known).any()
    assert sum(follow(plan, truth)) < 400
    assert plan.has_failed


@pytest.mark.slow
def test_earlier_rows_place_the_sample():
    earlier = cc.Predictions.from_probabilities(SCORES[:5000], TRUTH[:5000])
    selected = [
        [
            finished(precision=0.9, seed=seed, earlier=rows).fit().threshold.selected
            for seed in range(6)
        ]
        for rows in (None, earlier)
    ]
    assert min(selected[1]) > min(selected[0])


def test_trying_again_lowers_the_confidence_and_takes_fresh_rows():
    plan = cc.LabelPlan(POOL, precision=0.9, labels=200)
    first = plan.next_rows()
    plan.add_labels(first, TRUTH[first])
    unlucky = plan.next_rows()
    plan.add_labels(unlucky, np.arange(len(unlucky)) % 2)
    assert plan.has_failed
    assert not len(plan.next_rows())
    with pytest.raises(cc.CalibrationError, match="No threshold is proven"):
        plan.fit()

    plan.try_again(1000)
    assert not np.isin(plan.next_rows(), unlucky).any()
    follow(plan, TRUTH)
    assert plan.fit().threshold.confidence == 0.9


def test_a_row_that_nobody_can_tell_counts_as_a_mistake():
    unsure = np.where(TRUTH, "1", np.where(np.arange(len(TRUTH)) % 2, "?", "0"))
    plan = cc.LabelPlan(POOL, precision=0.9)
    scouts = plan.next_rows()
    plan.add_labels(scouts, TRUTH[scouts])
    follow(plan, unsure)
    rule, plain = plan.fit().threshold, finished(precision=0.9).fit().threshold
    assert (rule.selected, rule.false_positives) == (plain.selected, plain.false_positives)


def test_skipped_rows_are_asked_for_again():
    plan = cc.LabelPlan(POOL, precision=0.9)
    rows = plan.next_rows()
    plan.add_labels(rows, [None, np.nan, *TRUTH[rows[2:]]])
    assert sorted(plan.next_rows()) == sorted(rows[:2])
    assert "2 rows came back without a label" in plan.notes[0]
    with pytest.raises(cc.CalibrationError, match="not finished"):
        plan.fit()


@pytest.mark.parametrize(
    ("rows", "labels", "cause"),
    [
        ([1, 2], [1], "one label per row"),
        ([1, 20_000], [1, 0], "positions in the pool"),
        ([1, 2], [1, "maybe"], 'has the label "maybe"'),
        ([1, 1], [1, 0], "again, and differently"),
    ],
)
def test_bad_labels_change_nothing(rows, labels, cause):
    plan = cc.LabelPlan(POOL, precision=0.9)
    before = plan.sheet()
    with pytest.raises(cc.CalibrationError, match=cause):
        plan.add_labels(rows, labels)
    assert plan.sheet() == before


def test_rows_of_few_groups_prove_no_guarantee():
    pool = cc.Predictions.from_probabilities(SCORES, groups=np.arange(len(SCORES)) % 400)
    assert finished(pool, precision=0.8).fit().threshold.evidence == "approximate"


def test_a_pool_that_drifts_gets_no_guarantee():
    days = np.arange(len(SCORES)) // 100
    truth = TRUTH * (np.random.default_rng(1).random(len(days)) > 0.4 * (days > 150))
    pool = cc.Predictions.from_probabilities(SCORES, times=np.datetime64("2024-01-01") + days)
    assert finished(pool, truth, precision=0.7).fit().threshold.evidence == "estimated"


@pytest.mark.parametrize(
    ("pool", "request_", "cause"),
    [
        (POOL, {"precision": 0.99, "labels": 200}, "200 labels cannot prove 99"),
        (POOL, {"precision": 1.0}, "No sample can prove"),
        (POOL, {"precision": 0.9, "recall": 0.9}, "conflict"),
        (POOL, {"precision": 0.9, "labels": 2.5}, "whole number"),
        (SCORES, {"precision": 0.9}, "must be Predictions"),
        (cc.Predictions.from_probabilities(SCORES, TRUTH), {}, "has a label already"),
        (cc.Predictions.from_probabilities(SCORES[:50]), {}, "only 50 rows"),
        (cc.Predictions.from_multilabel(SCORES.reshape(-1, 2)), {}, "one tag at a time"),
    ],
)
def test_what_cannot_work_is_refused_before_any_label(pool, request_, cause):
    with pytest.raises(cc.CalibrationError, match=cause):
        cc.LabelPlan(pool, **request_)
