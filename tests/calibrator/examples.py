"""Seeded tables, and calibrators of every form that are fitted on them."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

import calib_core as cc

from .. import made

WORDS = np.array(["low", "medium", "high"])


def customers(rows=4000, seed=0):
    """The model is too low in "fr", and too sure on phones. Nothing else matters."""
    random = np.random.default_rng(seed)
    z = random.normal(0, 2, rows)
    frame = pd.DataFrame(
        {
            "country": random.choice(["de", "fr", "it"], rows),
            "phone": random.random(rows) < 0.5,
            "region": random.integers(1, 5, rows),
            "amount": np.where(random.random(rows) < 0.1, np.nan, random.lognormal(3, 1, rows)),
        }
    )
    true = z * np.where(frame["phone"], 0.5, 1) + 1.5 * (frame["country"] == "fr")
    labels = (random.random(rows) < expit(true)).astype(int)
    return frame.assign(score=expit(z), label=labels)


def with_score(score, rows=4000):
    """A table whose score is this function of the true log-odds."""
    z, labels = made.binary(rows, sharpen=1)
    return pd.DataFrame({"label": labels, "score": score(z)})


def options(rows=2000):
    logits, labels = made.multiclass(rows, 3)
    probabilities = softmax(logits, axis=1) * np.linspace(0.01, 0.5, rows)[:, None]
    return pd.DataFrame(probabilities).add_prefix("p_").assign(label=labels)


def answers(rows=4000):
    logits, labels = made.multiclass(rows)
    confidence = softmax(logits, axis=1).max(axis=1)
    columns = {"label": labels, "predicted": logits.argmax(axis=1), "confidence": confidence}
    return pd.DataFrame(columns).assign(topic=np.resize(["law", "maths"], rows))


def tags(rows=3000):
    random = np.random.default_rng(0)
    p = expit(random.normal([0, -1, -2], 2.5, (rows, 3)))
    truth = pd.DataFrame(random.random(p.shape) < p, columns=["y_a", "y_b", "y_c"]).astype(int)
    return pd.DataFrame(p, columns=["p_a", "p_b", "p_c"]).join(truth)


NAMED = {"scores": "score", "label": "label"}
TABLES = {
    "binary": (lambda: with_score(expit), {}),
    "classes": (lambda: made.multiclass_frame(4000, 4), {}),
    "answers": (answers, {}),
    "tags": (tags, {}),
    "customers": (customers, NAMED),
    "ratings": (lambda: with_score(lambda z: (z / 1.5 + 3).round().clip(1, 5)), {"scale": "score"}),
    "distances": (lambda: with_score(lambda z: np.exp(-z / 3)), {"scale": "score"}),
    "words": (lambda: with_score(lambda z: WORDS[np.digitize(z, [-1, 1.5])]), NAMED),
    "options": (options, {"normalize": True}),
    "tokens": (
        lambda: with_score(lambda z: [[np.log(p)] * (1 + i % 3) for i, p in enumerate(expit(z))]),
        NAMED | {"tokens": "mean"},
    ),
}
COSTS = [[0, 1, 4, 2, 0.5], [9, 0, 1, 1, 0.5], [1, 2, 0, 7, 0.5], [3, 1, 1, 0, 0.5]]
# For each name: the version of the file that it needs, its table, and how it is fitted.
EXAMPLES = {
    "recall": (1, "binary", {"recall": 0.9, "of_class": 0}),
    "budget": (1, "binary", {"budget": 0.1}),
    "cost": (1, "binary", {"costs": {"fp": 1, "fn": 4}}),
    "cost-of-class": (1, "classes", {"costs": {"fp": 1, "fn": 4}, "of_class": 2}),
    "accuracy": (2, "binary", {"accuracy": 0.9}),
    "band": (2, "binary", {"precision": 0.9, "npv": 0.92}),
    "npv": (2, "binary", {"npv": 0.9}),
    "cost-review": (2, "binary", {"costs": {"fp": 5, "fn": 20, "review": 1}}),
    "cost-matrix": (2, "classes", {"costs": np.array(COSTS)}),
    "each-of-two": (2, "binary", {"precision": 0.9, "each_class": True}),
    "each-class": (2, "classes", {"precision": 0.85, "each_class": {1: 0.7}}),
    "each-top-label": (2, "answers", {"precision": 0.8, "each_class": True}),
    "tags": (2, "tags", {"precision": 0.8}),
    "tags-cost": (2, "tags", {"costs": {"fp": 1, "fn": 3}}),
    "one-tag": (2, "tags", {"precision": 0.8, "of_class": "b"}),
    "ratings": (3, "ratings", {"precision": 0.8}),
    "base-rate": (3, "ratings", {"method": "base-rate"}),
    "distances": (3, "distances", {"method": "spline", "precision": 0.85, "npv": 0.9}),
    "words": (3, "words", {"method": "isotonic", "precision": 0.85}),
    "options": (3, "options", {}),
    "tokens": (3, "tokens", {"recall": 0.8}),
    "segments": (3, "customers", {"by": ["country", "phone", "region", "amount"], "recall": 0.8}),
    "segments-top-label": (3, "answers", {"by": "topic", "precision": 0.85}),
    "each-segment": (3, "customers", {"precision": 0.8, "each_segment": "country"}),
    "each-range": (3, "customers", {"by": "country", "recall": 0.8, "each_segment": "amount"}),
    "specificity": (3, "binary", {"specificity": 0.9}),
    "f2": (3, "binary", {"fbeta": 2}),
    "tags-f1": (3, "tags", {"fbeta": 1}),
    "sets": (3, "classes", {"coverage": 0.9}),
    "sets-each-class": (3, "classes", {"coverage": 0.9, "each_class": True}),
}


@cache
def table(name):
    """The rows, and the predictions that are read from them."""
    make, settings = TABLES[name]
    frame = make()
    return frame, cc.read_predictions(frame, **settings)


@cache
def fitted(name):
    _, rows, settings = EXAMPLES[name]
    return cc.fit(table(rows)[1], **{"method": "platt"} | settings)
