import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit
from scipy.stats import beta
from sklearn.metrics import confusion_matrix, precision_score, recall_score

import calib_core as cc
from calib_core.data import take

from .. import made
from .simulation import allowed_misses, decision

probabilities = cc.Predictions.from_probabilities
BINARY, MULTICLASS = made.binary_data(4000, sharpen=1), made.multiclass_data(4000, sharpen=1)
COSTS = np.array([[0, 1, 4, 2], [9, 0, 1, 1], [1, 2, 0, 7], [3, 1, 1, 0]])


def tags(rows=3000, seed=0):
    random = np.random.default_rng(seed)
    p = expit(random.normal([0, -1, -7], 2.5, (rows, 3)))
    return cc.Predictions.from_multilabel(p, random.random(p.shape) < p, classes=list("abc"))


GOALS = {
    "recall": (BINARY, {"recall": 0.9, "of_class": 0}),
    "budget": (BINARY, {"budget": 0.1}),
    "accuracy": (BINARY, {"accuracy": 0.9}),
    "band": (BINARY, {"precision": 0.9, "npv": 0.92}),
    "npv": (BINARY, {"npv": 0.9}),
    "cost": (BINARY, {"costs": {"fp": 1, "fn": 4}}),
    "cost-review": (BINARY, {"costs": {"fp": 5, "fn": 20, "review": 1}}),
    "cost-of-class": (MULTICLASS, {"costs": {"fp": 1, "fn": 4}, "of_class": 2}),
    "cost-matrix": (MULTICLASS, {"costs": np.column_stack([COSTS, [0.5] * 4])}),
    "each-of-two": (BINARY, {"precision": 0.9, "each_class": True}),
    "each-class": (MULTICLASS, {"precision": 0.85, "each_class": {1: 0.7}}),
    "each-top-label": (made.top_label_data(4000), {"precision": 0.8, "each_class": True}),
    "tags": (tags(), {"precision": 0.8}),
    "tags-recall": (tags(), {"recall": 0.9}),
    "tags-cost": (tags(), {"costs": {"fp": 1, "fn": 3}}),
    "one-tag": (tags(), {"precision": 0.8, "of_class": "b"}),
}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", GOALS)
def test_every_goal_is_stated_and_counted_as_it_decides(name, weighted):
    data, goal = GOALS[name]
    if weighted and data.kind != "multilabel":
        data = data.at_base_rate({data.classes[1]: 0.4})
    found = decision(data, **goal)
    assert found.policy and found.answer.endswith(".") and found.statement.endswith(".")
    assert all(note.endswith(".") for note in found.notes)
    assert len(found.table) == len(found.rules)
    assert (found.curves is None) == (not found.marks)
    decided = found.policy.decide(data.probabilities, data.model_output.predicted)
    if data.kind == "multilabel":
        for rule in found.policy.rules:
            index = data.classes.index(rule.of_class)
            hits = (decided & data.labels)[:, index].sum()
            assert found.confusion.loc[rule.of_class, "true_positives"] == hits
        return
    expected = confusion_matrix(data.labels, decided, labels=[*range(len(data.classes)), -1])
    assert (found.confusion.to_numpy() == expected[:-1, : found.confusion.shape[1]]).all()
    assert found.review_share == approx(np.average(decided == -1, weights=data.weights))


@pytest.mark.parametrize("weighted", [False, True])
def test_the_table_of_classes_is_scikit_learns(weighted):
    weights = np.random.default_rng(0).uniform(1, 3, 4000) if weighted else None
    data = probabilities(MULTICLASS.scores, MULTICLASS.labels, weights=weights)
    found = decision(data, precision=0.85, each_class={"1": 0.7})
    options = {"labels": range(4), "average": None, "sample_weight": weights}
    table = found.table
    assert list(table["target"]) == [0.85, 0.7, 0.85, 0.85]
    assert list(table["precision"]) == approx(
        precision_score(data.labels, found.decided, **options)
    )
    assert list(table["recall"]) == approx(recall_score(data.labels, found.decided, **options))
    assert list(table["rows"]) == list(np.bincount(data.labels))
    assert set(table["evidence"]) == {"approximate" if weighted else "guaranteed"}
    assert ("approximate" if weighted else "not for all at once") in found.answer + found.detail
    top = data.scores.argmax(axis=1)
    shown = data.scores.max(axis=1) >= table["shown"].to_numpy(float)[top]
    assert (shown == (found.decided >= 0)).all()


def test_few_rows_give_estimates_and_a_hopeless_class_is_named():
    data = made.multiclass_data(400, sharpen=1)
    labels = np.where(data.scores.argmax(axis=1) == 3, 0, data.labels)
    found = decision(probabilities(data.scores, labels), precision=0.85, each_class=True)
    assert list(found.table["evidence"]) == ["estimated"] * 3 + ["out of reach"]
    assert all(rule.confidence is None for rule in found.rules)
    assert 'Out of reach: "3"' in " ".join(found.notes)
    assert 3 not in found.decided


@pytest.mark.slow
def test_band_and_class_guarantees_miss_at_most_one_time_in_twenty():
    two, four = made.binary_data(200_000, seed=1), made.multiclass_data(200_000, seed=1)
    random, draws, band_misses, class_misses = np.random.default_rng(0), 200, [], []

    def precisions(population, rows, **goal):
        policy = decision(take(population, random.integers(200_000, size=rows)), **goal).policy
        decided = policy.decide(population.scores)
        right = np.bincount(decided + 1, decided == population.labels)
        return policy.rules, (right / np.maximum(np.bincount(decided + 1), 1))[1:]

    for _ in range(draws):
        band_misses.append(precisions(two, 4000, precision=0.9, npv=0.9)[1].min() < 0.9)
        rules, reached = precisions(four, 4000, precision=0.8, each_class=True)
        class_misses += [reached[int(r.of_class)] < 0.8 for r in rules if r.confidence]
    assert len(class_misses) > 3 * draws
    assert np.mean(band_misses) <= allowed_misses(draws)
    assert np.mean(class_misses) <= allowed_misses(len(class_misses))


@pytest.mark.parametrize(
    ("data", "table"),
    [
        (BINARY, [[0, 1], [4, 0]]),
        (BINARY, [[0, 5, 1], [20, 0, 1]]),
        (BINARY, [[0, 1, 3], [1, 0, 3]]),
        (BINARY, [[1, 9, 2], [30, 3, 5]]),
        (BINARY, [[0, 1, 2], [30, 0, 1]]),
        (MULTICLASS, COSTS),
        (MULTICLASS, np.column_stack([COSTS, [0.5] * 4])),
    ],
)
def test_least_cost_takes_the_cheapest_action(data, table):
    found, table, p = decision(data, costs=table), np.array(table), data.scores
    action = ((np.column_stack([1 - p, p]) if p.ndim == 1 else p) @ table).argmin(axis=1)
    assert (found.decided == np.where(action == len(table), -1, action)).all()
    spent, own = 1000 * table[data.labels, action], found.costs.iloc[0]
    assert own["cost"] == approx(spent.mean())
    assert own["high"] - own["cost"] == approx(1.96 * spent.std() / len(spent) ** 0.5, rel=1e-2)
    assert found.policy.cost_per_row == approx(spent.mean() / 1000)
    assert list(found.costs["policy"]) == ["calibrated", "raw scores", "doing nothing"]


def test_least_cost_states_the_share_sent_to_review():
    found = decision(BINARY, costs={"fp": 5, "fn": 20, "review": 1})
    assert f"sends {np.mean(found.decided == -1):.1%} of the rows to review" in found.detail


def test_least_cost_leads_with_its_own_cost_alone():
    found = decision(BINARY, costs={"fp": 1, "fn": 4})
    assert found.answer.endswith(
        f"it costs about {found.costs['cost'].iloc[0]:,.0f} per 1,000 rows."
    )
    assert f"Doing nothing costs {4000 * BINARY.labels.mean():,.0f}." in found.detail


def test_a_threshold_names_the_probability_that_it_is_for():
    assert "on the probability of the top label:" in decision(MULTICLASS, precision=0.9).answer
    calibrated = cc.fit(made.multiclass_data(seed=1), "temperature").calibrate(MULTICLASS)
    answer = decision(calibrated, recall=0.8, of_class=2).answer
    assert 'on the calibrated probability of class "2"' in answer


def test_a_band_that_is_out_of_reach_on_both_sides_offers_both_targets():
    offers = decision(BINARY, precision=0.9999, npv=0.9999).answer.settings
    assert [offer.name for offer in offers] == ["precision", "npv"]
    assert decision(BINARY, **{offer.name: offer.value for offer in offers}).policy


def test_a_tags_own_target_leaves_the_others_alone():
    common = cc.fit(tags(), precision=0.8)
    own = cc.fit(tags(), precision=0.8, each_class={"b": 0.6})
    assert own.rules[0] == common.rules[0]
    assert own.rules[1].target == 0.6 and own.rules[1].value < common.rules[1].value


def test_an_estimated_cut_is_the_literal_beta_rule():
    data = tags(120, seed=3)
    rule = decision(data, precision=0.9).rules[0]
    p, y = data.scores[:, 0], data.labels[:, 0]

    def is_good(cut):
        hits, rows, prior = y[p >= cut].sum(), np.sum(p >= cut), 20 * p[p >= cut].mean()
        chance = beta(hits + prior, rows - hits + 20 - prior).sf(0.9)
        return rows >= 5 and hits >= 0.9 * rows and chance >= 0.95

    assert rule.evidence == "estimated"
    assert p[p >= rule.value].min() == min(filter(is_good, p))


def test_a_cost_frame_is_matched_by_class_name():
    frame = pd.DataFrame(COSTS).assign(review=0.5).loc[[2, 0, 3, 1], [3, "review", 1, 0, 2]]
    assert (
        decision(MULTICLASS, costs=frame).policy
        == decision(MULTICLASS, **GOALS["cost-matrix"][1]).policy
    )


def test_a_budget_takes_the_lowest_cut_within_it():
    assert decision(BINARY, budget=0.1).decided.sum() == 400
    tied = decision(probabilities([0.9] * 5 + [0.1] * 5, [1, 0] * 5), budget=0.2)
    assert tied.policy is None and "50.0% of the rows tie at the top" in tied.answer


def test_bands_that_would_cross_become_one_cut_that_meets_both():
    found = decision(BINARY, precision=0.7, npv=0.7)
    flag, clear = found.policy.rules
    assert flag.value == clear.value and found.review_share == 0
    assert flag.evidence == clear.evidence == "guaranteed"
    flagged = BINARY.scores >= flag.value
    assert flag.precision == approx(BINARY.labels[flagged].mean())
    assert clear.precision == approx(1 - BINARY.labels[~flagged].mean())


@pytest.mark.parametrize(
    "goal", [{"npv": 0.9999}, {"accuracy": 0.9999}, {"precision": 0.9999}, {"fpr": 0}]
)
def test_the_offered_target_can_be_taken(goal):
    (setting,) = decision(BINARY, **goal).answer.settings
    assert decision(BINARY, **{setting.name: setting.value}).policy is not None


@pytest.mark.parametrize(
    ("data", "goal", "cause"),
    [
        (BINARY, {"precision": 0.9, "budget": 0.1}, "conflict"),
        (BINARY, {"npv": 0.9, "costs": {"fp": 1, "fn": 2}}, "conflict"),
        (BINARY, {"precision": 0.9, "each_class": True, "of_class": 1}, "conflict"),
        (BINARY, {"each_class": True}, "No target"),
        (BINARY, {"costs": {"fp": -1, "fn": 2}}, "cannot be negative"),
        (BINARY, {"costs": {"fp": 1}}, "false negative"),
        (BINARY, {"costs": {"fp": 0, "fn": 0}}, "costs the same"),
        (BINARY, {"costs": COSTS}, "for 4 classes, but there are 2"),
        (BINARY, {"costs": [[1, 0], [0, 1]]}, "less than the right answer"),
        (MULTICLASS, {"each_class": {"owl": 0.9}}, 'no class "owl"'),
        (MULTICLASS, {"each_class": {1: 90}}, "at most 1"),
        (MULTICLASS, {"precision": 0.9, "npv": 0.9}, "for two classes"),
        (MULTICLASS, {"costs": {"fp": 1, "fn": 2}}, "no one positive class"),
        (MULTICLASS, {"fbeta": 1}, "no one positive class"),
        (MULTICLASS, {"specificity": 0.9}, "no one positive class"),
        (MULTICLASS, {"coverage": 0.9, "of_class": 1}, "conflict"),
        (BINARY, {"coverage": 0.9}, "three or more classes"),
        (BINARY, {"fbeta": 1, "precision": 0.9}, "conflict"),
        (BINARY, {"specificity": 0.9, "fpr": 0.1}, "conflict"),
        (BINARY, {"recall": 0.9, "sensitivity": 0.9}, "conflict"),
        (BINARY, {"fbeta": 0}, "1 for F1"),
        (BINARY, {"fpr": 1}, "below 1"),
        (BINARY, {"fbeta": 1, "each_segment": "site"}, "conflict"),
        (BINARY, {"precision": 0.9, "each_segment": "site"}, 'no column "site"'),
        (BINARY, {"precision": 0.9, "each_segment": ["a", "b"]}, "one column"),
        (made.top_label_data(), {"fbeta": 1}, "only the top one"),
        (BINARY, {"recall": 0.9, "each_class": True}, "only its most probable class"),
    ],
)
def test_a_goal_that_cannot_be_served_is_refused(data, goal, cause):
    with pytest.raises(cc.CalibrationError, match=cause):
        decision(data, **goal)


def test_net_benefit_is_its_formula():
    weights = np.random.default_rng(0).uniform(1, 5, 4000)
    p, y = BINARY.scores.round(2), BINARY.labels
    for row in cc.decision_curve(probabilities(p, y, weights=weights)).itertuples():
        gain = np.where(y, 1, -row.threshold / (1 - row.threshold))
        assert row.net_benefit == approx(np.average(gain * (p >= row.threshold), weights=weights))
        assert row.treat_all == approx(np.average(gain, weights=weights))
