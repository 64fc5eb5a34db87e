"""Pools drawn from a population, and a labeller who knows the truth."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

import calib_core as cc


@dataclass(frozen=True)
class Population:
    scores: np.ndarray
    labels: np.ndarray
    target: float
    predicted: np.ndarray | None = None  # for top labels

    def predictions(self, rows):
        if self.predicted is None:
            return cc.Predictions.from_probabilities(self.scores[rows])
        return cc.Predictions.from_top_label(self.scores[rows], self.predicted[rows])

    @property
    def is_right(self):
        return self.labels == (1 if self.predicted is None else self.predicted)


class Outcome(NamedTuple):
    has_threshold: bool
    missed: bool
    recall: float
    labels: int
    sheets: int


def real_populations(folder):
    imdb = np.load(folder / "imdb_test_set_pyx.npy")
    imdb_labels = np.load(folder / "imdb_test_set_original_labels.npy")
    notes = pd.read_csv(folder / "ontonotes_proxy.csv").to_records()
    images = pd.read_csv(folder / "resnet101_imagenet_top_label.csv").to_records()
    tags = pd.read_csv(folder / "goemotions_tags.csv.gz").to_records()
    return {
        "IMDB": Population(imdb[:, 1] / imdb.sum(axis=1), imdb_labels, 0.95),
        "OntoNotes": Population(notes.proxy_score, notes.label, 0.7),
        "ImageNet": Population(images.confidence, images.true_label, 0.95, images.pred_label),
        "GoEmotions": Population(tags.p_gratitude, tags.y_gratitude, 0.95),
    }


def follow(plan, truth):
    """Label whatever the plan asks for. Returns the size of each sheet."""
    sizes = []
    while len(rows := plan.next_rows()):
        plan.add_labels(rows, truth[rows])
        sizes.append(len(rows))
    return sizes


def run(population, seed, pool_rows=100_000, labels=500):
    """Plan on a pool drawn from the population, and judge the threshold on the population."""
    rows = np.random.default_rng(seed).integers(len(population.scores), size=pool_rows)
    pool = population.predictions(rows)
    plan = cc.LabelPlan(pool, precision=population.target, labels=labels, seed=seed)
    sizes = follow(plan, population.labels[rows])
    if plan.has_failed:
        return Outcome(False, False, 0.0, sum(sizes), len(sizes))
    calibrator = plan.fit()
    assert calibrator.threshold.evidence == "guaranteed"
    selected = calibrator.predict_proba(population.scores) >= calibrator.threshold.value
    right = population.is_right
    missed = right[selected].mean() < population.target
    return Outcome(True, missed, selected[right].mean(), sum(sizes), len(sizes))


def runs(population, count, **settings):
    return pd.DataFrame([run(population, seed, **settings) for seed in range(count)])
