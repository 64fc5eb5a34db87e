import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.metrics import confusion_matrix, precision_recall_curve

import calib_core as cc
from calib_core.decisions import long_views, shortened

from .. import made

probabilities = cc.Predictions.from_probabilities
ROWS = st.lists(st.tuples(st.floats(0, 1) | st.sampled_from([0, 0.5, 1]), st.booleans()))


def with_a_positive(rows):
    return map(np.array, zip(*rows, (0.7, True), strict=True))


@given(ROWS)
def test_the_curve_is_scikit_learns_without_its_invented_point(rows):
    p, y = with_a_positive(rows)
    curve = cc.threshold_curve(probabilities(p, y))[::-1]
    precision, recall, thresholds = precision_recall_curve(y, p)
    expected = [thresholds, precision[:-1], recall[:-1], [(p >= t).mean() for t in thresholds]]
    assert approx(np.array(expected)) == curve.to_numpy().T


def test_a_curve_long_enough_for_two_threads_is_scikit_learns():
    logits, y = made.binary(300_000)
    curve = cc.threshold_curve(cc.Predictions.from_logits(logits.round(4), y))
    precision, _, thresholds = precision_recall_curve(y, logits.round(4))
    assert np.array_equal(curve["logit"], thresholds[::-1])
    assert np.allclose(curve["precision"], precision[-2::-1], rtol=0, atol=1e-12)


def test_multiclass_curves():
    data = made.multiclass_data()
    p, y = data.scores, data.labels
    for of_class, truth, score in ((None, p.argmax(1) == y, p.max(1)), (2, y == 2, p[:, 2])):
        expected = precision_recall_curve(truth, score)[0][-2::-1]
        curve = cc.threshold_curve(data, of_class=of_class)
        assert curve["precision"].to_numpy() == approx(expected)


@given(ROWS, st.sampled_from(["precision", "recall"]), st.floats(0.05, 1))
def test_a_threshold_selects_the_rows_that_it_reports(rows, metric, target):
    p, y = with_a_positive(rows)
    choice = cc.choose_threshold(probabilities(p, y), confidence=None, **{metric: target})
    if choice.value is None:
        assert choice.best_target < target
        return
    counts = choice.true_negatives, choice.false_positives, choice.false_negatives
    matrix = confusion_matrix(y, p >= choice.value, labels=[False, True])
    assert (*counts, choice.true_positives) == tuple(matrix.ravel())
    assert getattr(choice, metric) >= target
    assert ((p >= float(shortened(choice.value, p))) == (p >= choice.value)).all()


def test_counts_equal_repeated_rows():
    data, counts = made.binary_data(500), np.random.default_rng(0).integers(0, 9, 500)
    counted = probabilities(data.scores, data.labels, counts=counts)
    repeated = probabilities(data.scores.repeat(counts), data.labels.repeat(counts))
    for goal in ({"precision": 0.9}, {"recall": 0.9}):
        assert cc.choose_threshold(counted, **goal) == cc.choose_threshold(repeated, **goal)


@pytest.mark.parametrize(("rows", "proven"), [(58, False), (59, True)])
def test_59_hits_in_a_row_are_the_fewest_that_prove_95_percent(rows, proven):
    data = probabilities(np.linspace(0.1, 0.9, rows), [1] * rows)
    for goal in ({"precision": 0.95}, {"recall": 0.95}):
        assert (cc.choose_threshold(data, **goal).value is not None) == proven


def test_out_of_reach_says_what_is_in_reach_and_how_many_rows_would_help():
    data = made.binary_data(200)
    choice = cc.choose_threshold(data, precision=0.95)
    assert choice.value is None
    assert cc.choose_threshold(data, precision=choice.best_target).value is not None
    assert cc.choose_threshold(data, precision=choice.best_target + 1e-4).value is None
    more = [made.binary_data(choice.rows_needed, seed=seed) for seed in range(20)]
    assert sum(cc.choose_threshold(rows, precision=0.95).value is not None for rows in more) >= 10
    with pytest.raises(cc.CalibrationError, match="out of reach"):
        cc.fit(data, "platt").with_threshold(choice)


def test_the_fit_rows_give_no_guarantee():
    data = made.binary_data()
    choice = cc.choose_threshold(cc.fit(data, "isotonic").calibrate(data), precision=0.9)
    assert choice.confidence is None
    assert "fitted on" in choice.notes[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "Give one target"),
        ({"precision": 0.9, "recall": 0.9}, "Give one target"),
        ({"precision": 95}, "like 0.95, not 95"),
        ({"recall": 0.9, "confidence": 1}, "confidence must be between"),
        ({"recall": 0.9, "of_class": "owl"}, 'no class "owl"'),
    ],
)
def test_a_wrong_goal_is_refused(options, cause):
    with pytest.raises(cc.CalibrationError, match=cause):
        cc.choose_threshold(made.binary_data(), **options)


@pytest.mark.parametrize("decimals", [3, 12])
@pytest.mark.parametrize("metric", ["precision", "recall", "specificity"])
def test_a_long_file_gets_nearly_the_same_cut_from_fewer(metric, decimals, monkeypatch):
    logits, y = made.binary(40_000)
    data = cc.Predictions.from_logits(logits.round(decimals), y)
    rules = []
    for long_rows in (10**6, 1000):
        monkeypatch.setattr(long_views, "LONG_ROWS", long_rows)
        rules.append(cc.fit(data, "platt", **{metric: 0.9}).threshold)
    every, fewer = rules
    assert fewer.evidence == "guaranteed"
    assert getattr(every, metric) <= getattr(fewer, metric) <= getattr(every, metric) + 0.001
