"""The goals on the predictions of real models."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

import calib_core as cc
from calib_core.data import take

from .test_f_scores import best_in_hindsight

pytestmark = pytest.mark.slow


def split(data, seed=0, rows=None):
    order = np.random.default_rng(seed).permutation(data.rows)
    rows = rows or data.rows // 2
    return take(data, order[:rows]), take(data, order[rows:])


def test_estimated_tags_seldom_miss(real_data):
    data, missed = cc.read_predictions(real_data / "goemotions_tags.csv.gz"), []
    for seed in range(20):
        first, fresh = split(data, seed, 2000)
        calibrator = cc.fit(first, precision=0.7)
        selected = calibrator.predict(fresh)
        for rule in calibrator.rules:
            assert rule.precision >= 0.7 and rule.true_positives >= 4
            tag = data.classes.index(rule.of_class)
            if rule.evidence == "estimated":
                missed.append(fresh.labels[selected[:, tag], tag].mean() < 0.7)
    print(f"{np.mean(missed):.1%} of {len(missed)} estimated rules miss")
    assert np.mean(missed) <= 0.3


def test_estimated_classes_seldom_miss(real_data):
    data, missed, recalls = cc.read_predictions(real_data / "banking77_intents.csv.gz"), [], []
    for seed in range(8):
        first, fresh = split(data, seed)
        calibrator = cc.fit(first, "temperature", precision=0.95, each_class=True)
        assert all(rule.precision >= 0.95 for rule in calibrator.rules)
        decided, truth = calibrator.decide(fresh), np.array(data.classes)[fresh.labels]
        for name in data.classes:
            hits = np.sum((decided == name) & (truth == name))
            missed.append(hits < 0.95 * np.sum(decided == name))
            recalls.append(hits / np.sum(truth == name))
    print(f"{np.mean(missed):.1%} of the classes miss; mean recall {np.mean(recalls):.3f}")
    assert np.mean(missed) <= 0.15
    assert np.mean(recalls) >= 0.55


@pytest.mark.parametrize(
    ("file", "labels"),
    [("ontonotes_proxy.csv", None), ("imdb_test_set_pyx.npy", "imdb_test_set_original_labels.npy")],
)
def test_f1_is_near_the_best_in_hindsight(real_data, file, labels):
    data = cc.read_predictions(real_data / file, labels_file=labels and real_data / labels)
    first, fresh = split(data)
    reached = f1_score(fresh.labels, cc.fit(first, fbeta=1).predict(fresh))
    share = reached / best_in_hindsight(fresh.labels, fresh.scores)
    print(f"{file}: F1 {reached:.4f}, {share:.1%} of the best")
    assert share >= 0.95


@pytest.mark.parametrize("file", ["lenet-5-cifar-100.npz", "banking77_intents.csv.gz"])
def test_sets_are_no_larger_than_those_of_the_raw_probabilities(real_data, file):
    """MAPIE's LAC method keeps every class whose raw probability reaches a cut."""
    first, fresh = split(cc.read_predictions(real_data / file))
    calibrator = cc.fit(first, coverage=0.9)
    sets, each = calibrator.predict_sets(fresh), np.arange(fresh.rows)
    covered = sets[each, fresh.labels].sum()
    raw = fresh.probabilities
    raw_sets = raw >= np.sort(raw[each, fresh.labels])[-covered]
    size, raw_size = sets.sum(axis=1).mean(), raw_sets.sum(axis=1).mean()
    print(f"{file}, {calibrator.method}: {covered / fresh.rows:.3f}, {size:.3f} and {raw_size:.3f}")
    assert covered >= 0.9 * fresh.rows
    assert size <= raw_size
