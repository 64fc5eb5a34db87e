"""Thresholds on ratings, distances and words are in the user's own units."""

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import precision_recall_curve

import calib_core as cc
from calib_core.decisions import goal_of
from calib_core.study import Search, Study, final_fit

from .simulation import allowed_misses

CHANCES = np.array([0.1, 0.4, 0.7, 0.9, 0.97])
WORDS = ["awful", "poor", "fair", "good", "great"]


def ratings(rows, seed=0, chances=CHANCES):
    random = np.random.default_rng(seed)
    rating = random.integers(1, 6, rows)
    return rating, random.random(rows) < chances[rating - 1]


RATING, LABELS = ratings(3000)
AS_RATING = cc.Predictions.from_scores(RATING, LABELS)
AS_DISTANCE = cc.Predictions.from_scores((5 - RATING) * 0.25, LABELS)
AS_WORD = cc.Predictions.from_scores(np.array(WORDS)[RATING - 1], LABELS, levels=WORDS)


def test_the_curve_is_scikit_learns_in_the_scores_units():
    precision = precision_recall_curve(LABELS, RATING)[0][-2::-1]
    for data, cuts in ((AS_RATING, [5, 4, 3, 2, 1]), (AS_DISTANCE, [0, 0.25, 0.5, 0.75, 1])):
        curve = cc.threshold_curve(data)
        assert list(curve["threshold"]) == cuts
        assert curve["precision"].to_numpy() == approx(precision)
    assert list(cc.threshold_curve(AS_WORD)["level"]) == WORDS[::-1]


def test_a_threshold_is_a_score_with_its_direction():
    chosen = [cc.choose_threshold(data, precision=0.9) for data in (AS_RATING, AS_DISTANCE)]
    assert [(rule.value, rule.at_most) for rule in chosen] == [(4, False), (0.25, True)]
    negatives = cc.choose_threshold(AS_RATING, precision=0.85, of_class=AS_RATING.classes[0])
    assert (negatives.value, negatives.at_most) == (1, True)
    with pytest.raises(cc.CalibrationError, match="on the raw score"):
        cc.fit(AS_DISTANCE).with_threshold(chosen[1])


def test_a_target_out_of_reach_has_no_value():
    rule = cc.choose_threshold(AS_WORD, precision=0.999)
    assert rule.value is None and 0.9 < rule.best_target < 0.98


@pytest.mark.parametrize(
    ("data", "condition"),
    [(AS_RATING, "at least 4"), (AS_DISTANCE, "at most 0.25"), (AS_WORD, 'at least "good"')],
)
def test_the_rule_comes_first_in_the_users_units(data, condition):
    result = final_fit(Study(data), "auto", goal_of(precision=0.9), Search())
    found, raw_rule = result.decision, result.calibrator.raw_rule(result.counted_raw)
    assert found.shown(found.rules[0]) == condition
    assert f"{condition}: precision is at least 90%" in found.headline(raw_rule)
    assert f"{condition}: precision is at least 90%" in found.answer


@pytest.mark.slow
def test_a_guarantee_on_five_ratings_misses_at_most_one_time_in_twenty():
    """Ratings of 4 or more fall just short of the target, at 89.5%."""
    chances, draws, lowest = np.array([0.1, 0.4, 0.7, 0.82, 0.97]), 300, []
    for seed in range(draws):
        data = cc.Predictions.from_scores(*ratings(1500, seed, chances))
        try:
            selected = cc.fit(data, "platt", precision=0.9).predict([1, 2, 3, 4, 5])
            lowest.append(1 + selected.argmax())
        except cc.CalibrationError:
            continue
    missed = np.sum(np.array(lowest) < 5) / draws
    print(f"{missed:.1%} miss, {len(lowest) / draws:.0%} answered")
    assert len(lowest) > 0.8 * draws
    assert missed <= allowed_misses(draws)
