"""The best F1 beside scikit-learn's search for it, and prediction sets beside MAPIE's."""

import os
from pathlib import Path
from typing import Any, Self

import numpy as np
from mapie.classification import SplitConformalClassifier
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import TunedThresholdClassifierCV

import calib_core as cc
from calib_core.data import require_labels, take
from calib_core.util import Array

from .common import binary, print_header, print_row, seconds, timed

ROWS = 1_000_000
SET_FILES = ("lenet-5-cifar-100.npz", "banking77_intents.csv.gz")


def best_f1() -> None:
    """Both start from a fitted model and its features, and are judged on fresh rows."""
    scores, labels = binary(ROWS)
    fresh_scores, fresh_labels = binary(ROWS, seed=1)
    features, fresh = scores[:, None], fresh_scores[:, None]
    model = LogisticRegression().fit(features[:10_000], labels[:10_000])

    def ours() -> cc.Calibrator:
        data = cc.Predictions.from_probabilities(model.predict_proba(features)[:, 1], labels)
        return cc.fit(data, fbeta=1)

    def theirs() -> Any:
        search = TunedThresholdClassifierCV(model, scoring="f1", cv="prefit", refit=False)
        return search.fit(features, labels)

    our_time, calibrator = timed(ours)
    their_time, tuned = timed(theirs)
    our_f1 = f1_score(fresh_labels, calibrator.predict(model.predict_proba(fresh)[:, 1]))
    their_f1 = f1_score(fresh_labels, tuned.predict(fresh))
    print_header(f"Best F1, {ROWS:,} rows", "Time", "F1 on fresh rows")
    print_row("fit(fbeta=1)", seconds(our_time), f"{our_f1:.4f}")
    print_row("TunedThresholdClassifierCV", seconds(their_time), f"{their_f1:.4f}")


class Given(ClassifierMixin, BaseEstimator):
    """A fitted classifier whose features are its probabilities."""

    def fit(self, probabilities: Array, labels: Array) -> Self:
        self.classes_ = np.arange(probabilities.shape[1])
        return self

    def predict_proba(self, probabilities: Array) -> Array:
        return probabilities

    def predict(self, probabilities: Array) -> Array:
        return probabilities.argmax(axis=1)


def coverage_and_size(sets: Array, labels: Array) -> tuple[float, float]:
    return float(sets[np.arange(len(labels)), labels].mean()), float(sets.sum(axis=1).mean())


def prediction_sets(folder: Path) -> None:
    """Both get half the rows. MAPIE's size is interpolated at the coverage that ours reach."""
    print_header("Sets for 90%", "Coverage on the other half", "Our mean size", "MAPIE's LAC")
    for name in SET_FILES:
        data = cc.read_predictions(folder / name)
        order = np.random.default_rng(0).permutation(data.rows)
        first, fresh = take(data, order[: data.rows // 2]), take(data, order[data.rows // 2 :])
        truth = require_labels(fresh)
        coverage, size = coverage_and_size(cc.fit(first, coverage=0.9).predict_sets(fresh), truth)

        levels = np.linspace(0.88, 0.94, 61).tolist()
        model = Given().fit(first.probabilities, require_labels(first))
        lac = SplitConformalClassifier(model, levels, conformity_score="lac", prefit=True)
        _, sets = lac.conformalize(first.probabilities, first.labels).predict_set(
            fresh.probabilities
        )
        by_level = [coverage_and_size(each, truth) for each in np.moveaxis(sets, 2, 0)]
        their_size = np.interp(coverage, *np.transpose(by_level))
        print_row(name, f"{coverage:.3f}", f"{size:.2f}", f"{their_size:.2f}")


if __name__ == "__main__":
    best_f1()
    if folder := os.environ.get("CALIB_REAL_DATA"):
        prediction_sets(Path(folder))
