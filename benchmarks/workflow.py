"""What the larger jobs cost, beside the plain job that each builds on."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator

import calib_core as cc
from calib_core.decisions import choose_policy, goal_of

from .common import binary, multiclass, print_header, print_row, seconds, timed

from_probabilities, from_logits = cc.Predictions.from_probabilities, cc.Predictions.from_logits
METRICS = (
    *("summary", "nll", "ece", "noise_floor", "mce", "classwise_ece", "brier", "accuracy", "auc"),
    *("slope", "intercept"),
)


def measured(data: cc.Predictions) -> Any:
    evaluation = cc.evaluate(data)
    return evaluation, [getattr(evaluation, name) for name in METRICS]


class GivenLogits(ClassifierMixin, BaseEstimator):
    """A model whose input is already its logits."""

    def fit(self, logits: Any, labels: Any) -> "GivenLogits":
        self.classes_ = np.unique(labels)
        return self

    def decision_function(self, logits: Any) -> Any:
        return logits

    def predict(self, logits: Any) -> Any:
        return logits.argmax(axis=1)


def temperature_in_scikit_learn(logits: Any, labels: Any) -> Any:
    model = FrozenEstimator(GivenLogits().fit(logits, labels))
    return CalibratedClassifierCV(model, method="temperature").fit(logits, labels)


def jobs() -> Iterator[tuple[str, Callable[[], Any], str, Callable[[], Any]]]:
    p, y = binary(1_000_000)
    yield (
        "The metrics with all intervals, 1M rows",
        lambda: dict(measured(from_probabilities(p, y))[0].intervals),
        "The metrics alone",
        lambda: measured(from_probabilities(p, y)),
    )
    z, labels = multiclass(50_000, 1000)
    each_class: Any = goal_of(0.9, each_class=True)
    yield (
        "A cut for each class, 50,000 x 1,000",
        lambda: choose_policy(from_logits(z, labels), each_class),
        "One `evaluate`",
        lambda: measured(from_logits(z, labels)),
    )
    yield (
        "`compare`, all default methods, 50,000 x 1,000",
        lambda: cc.compare(from_logits(z, labels)).table,
        "scikit-learn's temperature scaling, on half",
        lambda: temperature_in_scikit_learn(z[:25_000], labels[:25_000]),
    )
    yield (
        "`fit(precision=0.9)`, 50,000 x 1,000",
        lambda: cc.fit(from_logits(z, labels), precision=0.9),
        "The same",
        lambda: temperature_in_scikit_learn(z[:25_000], labels[:25_000]),
    )
    scores, truth = binary(100_000)
    noisy = expit(logit(scores) + np.random.default_rng(1).normal(0, 1, (10, len(scores))))
    yield (
        "`compare_models`, ten models of 100,000 rows",
        lambda: (
            (
                cc.compare_models(
                    {str(n): from_probabilities(q, truth) for n, q in enumerate(noisy)}
                )
            ).table
        ),
        "`compare` on one",
        lambda: cc.compare(from_probabilities(noisy[0], truth)).table,
    )


def main() -> None:
    print_header("Job", "Time", "Beside", "Its time", "Ratio")
    for name, job, beside, plain in jobs():
        own, other = timed(job)[0], timed(plain)[0]
        print_row(name, seconds(own), beside, seconds(other), f"{own / other:.1f}x")


if __name__ == "__main__":
    main()
