"""Thresholds on weighted and grouped rows."""

from itertools import product

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit, ndtr
from scipy.stats import t
from sklearn.metrics import precision_recall_curve

import calib_core as cc
from calib_core.data import main_view
from calib_core.decisions import promise
from calib_core.decisions.effective_sizes import effective_precision, effective_recall

from .. import made
from .simulation import allowed_misses

probabilities = cc.Predictions.from_probabilities
DATA, DRAWS = made.binary_data(3000), 300
METRICS = ["precision", "recall", "specificity"]
WEIGHTS = np.random.default_rng(0).uniform(1, 4, 3000)


def test_a_weighted_curve_is_scikit_learns():
    curve = cc.threshold_curve(probabilities(DATA.scores, DATA.labels, weights=WEIGHTS))
    precision, recall, _ = precision_recall_curve(DATA.labels, DATA.scores, sample_weight=WEIGHTS)
    assert curve["precision"].to_numpy() == approx(precision[-2::-1])
    assert curve["recall"].to_numpy() == approx(recall[-2::-1])


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    ("sampling", "evidence"),
    [
        ({"weights": np.where(DATA.labels, 1, 3)}, "guaranteed"),
        ({"groups": np.arange(3000)}, "guaranteed"),
        ({"weights": WEIGHTS}, "approximate"),
        ({"groups": np.arange(3000) // 3}, "approximate"),
    ],
)
def test_the_evidence_follows_the_sampling_at_any_scale_of_weights(sampling, evidence, metric):
    scaled = sampling | {"weights": sampling.get("weights", np.ones(3000)) / 7e5}
    choice, again = (
        cc.choose_threshold(probabilities(DATA.scores, DATA.labels, **how), **{metric: 0.8})
        for how in (sampling, scaled)
    )
    assert (choice.value, choice.evidence) == (again.value, evidence)
    assert (choice.confidence is None) == ("approximate" in promise(choice))
    assert (choice.confidence is None) == (evidence == "approximate")
    assert choice.true_positives + choice.false_positives == (DATA.scores >= choice.value).sum()


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("metric", ["precision", "recall"])
def test_effective_sizes_are_the_literal_formula(metric, grouped):
    random = np.random.default_rng(0)
    p, weights = random.random(400).round(1), random.lognormal(0, 1, 400)
    groups = (p * 30 + random.integers(8, size=400)).astype(int) if grouped else np.arange(400)
    y = random.random(400)[groups] < 0.7
    view = main_view(probabilities(p, y, weights=weights, groups=groups if grouped else None))
    found = (effective_precision if metric == "precision" else effective_recall)(view)
    for position, cut in enumerate(np.unique(p)[:0:-1]):
        rows, hit = (p >= cut, y) if metric == "precision" else (y, p >= cut)
        w, hit, unit = weights[rows], hit[rows], groups[rows]
        rate, units = np.average(hit, weights=w), len(set(unit))
        if rate in (0, 1):  # no variance to go by
            continue
        variance = (np.bincount(unit, w * (hit - rate) / w.sum()) ** 2).sum() * units / (units - 1)
        correction = (t.ppf(0.975, len(w) - 1) / t.ppf(0.975, units - 1)) ** 2
        size = min(w.sum() ** 2 / (w**2).sum(), rate * (1 - rate) / variance * correction)
        assert found.size[position] == approx(size, rel=1e-3)
        assert found.rate[position] == approx(rate)


def rare_positives(random, rows):
    """One negative in twenty is kept."""
    y = random.random(rows) < 0.5
    return expit(random.normal(3.5 * y - 2, 1)), y, {"weights": np.where(y, 1, 20)}


def ordinary(random, rows):
    p = random.random(rows)
    return p, random.random(rows) < p**0.5


def uneven_weights(random, rows):
    return *ordinary(random, rows), {"weights": np.where(random.random(rows) < 0.05, 20, 1)}


def heavy_rows_err(random, rows):
    p, heavy = random.random(rows), random.random(rows) < 0.05
    return p, ~heavy | (random.random(rows) < p**2), {"weights": np.where(heavy, 10, 1)}


def clustered(size):
    """Half the variance of both the score and the outcome's noise is shared within a group."""

    def draw(random, rows):
        groups = np.arange(rows) // size
        noise = random.normal(size=(2, rows))[:, groups] + random.normal(size=(2, rows))
        p, draw = ndtr(noise / 2**0.5)
        return p, draw < p**0.5, {"groups": groups}

    return draw


def negatives_weigh_about_20(random, rows):
    p, y, sampling = rare_positives(random, rows)
    return p, y, {"weights": sampling["weights"] * random.uniform(0.9, 1.1, rows)}


DESIGNS = {
    "negatives weighted about 20": negatives_weigh_about_20,
    "negatives weighted 20": rare_positives,
    "uneven weights": uneven_weights,
    "heavy rows hold the errors": heavy_rows_err,
    "200 groups of 10": clustered(10),
    "40 groups of 50": clustered(50),
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "metric"),
    # On so few heavy rows, no precision is ever proven.
    sorted(set(product(DESIGNS, METRICS)) - {("heavy rows hold the errors", "precision")}),
)
def test_miss_rates(name, metric):
    random, missed, found = np.random.default_rng(0), 0, []
    p, y, sampling = DESIGNS[name](random, 400_000)
    truth = cc.threshold_curve(probabilities(p, y, weights=sampling.get("weights")))[::-1]
    false_share = truth["selected"] * (1 - truth["precision"])
    truth["specificity"] = 1 - false_share / false_share.max()
    cuts, reached = (truth[column].to_numpy().copy() for column in ("threshold", metric))
    for _ in range(DRAWS):
        p, y, sampling = DESIGNS[name](random, 2000)
        data = probabilities(p, y, **sampling)
        choice = cc.choose_threshold(data, **{metric: 0.85})
        if choice.value is not None:
            position = min(np.searchsorted(cuts, choice.value), len(cuts) - 1)
            missed += reached[position] < 0.85
            found.append(choice.evidence)
    print(f"{name}, {metric}: {missed / DRAWS:.1%} miss, {len(found) / DRAWS:.0%} {set(found)}")
    assert found
    assert missed / DRAWS <= (allowed_misses(DRAWS) if "guaranteed" in found else 0.07)


def labelled_by_score(random, sharpness, low_rows):
    """1.2% are positive. Label 1,000 rows of the top tenth, and some of the rest."""
    ranks = np.append(random.uniform(0.9, 1, 1000), random.uniform(0, 0.9, low_rows))
    chance = 0.012 * (0.8 * sharpness * ranks ** (sharpness - 1) + 0.2)
    weights = np.where(ranks >= 0.9, 0.1 / 1000, 0.9 / low_rows)
    return probabilities(ranks, random.random(len(ranks)) < chance, weights=weights)


def test_positives_of_equal_weight_do_not_make_a_recall_exact():
    ranks = np.linspace(0, 1, 1500)
    positive = (ranks > 0.4) & (np.arange(1500) % 9 == 0)
    data = probabilities(ranks, positive, weights=np.where(ranks < 1 / 3, 18, 1))
    assert cc.choose_threshold(data, recall=0.9).value is None
    assert cc.choose_threshold(data, recall=0.5).evidence == "approximate"
    assert cc.choose_threshold(probabilities(ranks, positive), recall=0.9).confidence == 0.95


@pytest.mark.slow
@pytest.mark.parametrize(("low_rows", "target"), [(500, 0.9), (500, 0.5), (4000, 0.7)])
def test_a_recall_allows_for_positives_that_a_heavy_range_hides(low_rows, target):
    random, missed, answered = np.random.default_rng(0), 0, 0
    for _ in range(DRAWS):
        choice = cc.choose_threshold(labelled_by_score(random, 40, low_rows), recall=target)
        if choice.value is not None:
            answered += 1
            missed += 0.8 * (1 - choice.value**40) + 0.2 * (1 - choice.value) < target
    print(
        f"{low_rows} low rows, {target}: {missed / DRAWS:.1%} miss, {answered / DRAWS:.0%} answer"
    )
    assert missed / DRAWS <= 0.05
    assert answered > DRAWS / 3 or target == 0.9
