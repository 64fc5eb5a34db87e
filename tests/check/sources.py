"""Seeded sources of fresh rows of each kind, and a calibrator's goal for each."""

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

import calib_core as cc

from .. import made


def rare(rows, seed):
    random = np.random.default_rng(seed)
    true = random.normal(-5.5, 2, rows)
    return cc.Predictions.from_logits(1.5 * true + 3, random.random(rows) < expit(true))


def tags(rows, seed, shift=0.0):
    random = np.random.default_rng(seed)
    true = random.normal(np.linspace(-4, 0, 8), 2.5, (rows, 8))
    labels = random.random(true.shape) < expit(true - shift)
    return cc.Predictions.from_multilabel(expit(1.5 * true), labels)


def grouped(rows, seed):
    """Ten rows per group, which share much of their score and of their noise."""
    random, groups = np.random.default_rng(seed), np.arange(rows) // 10
    logits = random.normal(0, 2, rows)[groups] + random.normal(0, 1, rows)
    labels = random.random(rows) < expit(logits + random.normal(0, 1.5, rows)[groups])
    return cc.Predictions.from_logits(logits, labels, groups=groups)


def binary(rows, seed):
    return made.binary_data(rows, seed=seed)


def classes(count):
    return lambda rows, seed: made.multiclass_data(rows, count, seed=seed)


def top_label(rows, seed):
    return made.top_label_data(rows, 6, seed=seed)


# The source, the method and the goal.
CASES = {
    "no policy": (binary, "platt", {}),
    "precision": (binary, "isotonic", {"precision": 0.85}),
    "empirical": (binary, "platt", {"precision": 0.85, "confidence": None}),
    "recall": (binary, "platt", {"recall": 0.8}),
    "band": (binary, "platt", {"precision": 0.85, "npv": 0.85}),
    "either answer": (binary, "platt", {"accuracy": 0.85}),
    "specificity": (binary, "platt", {"specificity": 0.9}),
    "F2": (binary, "platt", {"fbeta": 2}),
    "budget": (binary, "platt", {"budget": 0.1}),
    "costs": (binary, "platt", {"costs": {"fp": 1, "fn": 5, "review": 0.4}}),
    "costs without review": (binary, "platt", {"costs": {"fp": 1, "fn": 5}}),
    "rare": (rare, "platt", {"recall": 0.6}),
    "groups": (grouped, "platt", {"precision": 0.7}),
    "4 classes": (classes(4), "temperature", {"precision": 0.8}),
    "30 classes": (classes(30), "temperature", {"precision": 0.6, "each_class": True}),
    "cost matrix": (classes(3), "temperature", {"costs": [[0, 1, 2], [5, 0, 1], [1, 1, 0]]}),
    "sets": (classes(6), "temperature", {"coverage": 0.9}),
    "sets for each class": (classes(6), "temperature", {"coverage": 0.9, "each_class": True}),
    "top label": (top_label, "beta", {"precision": 0.8, "each_class": True}),
    "tags": (tags, "platt", {"precision": 0.7}),
}


def fitted(name, seed=0, rows=4000):
    source, method, goal = CASES[name]
    return cc.fit(source(rows, seed), method, **goal)


def labelled_where(frame, has_label):
    return frame.assign(label=frame["label"].where(has_label))


def _chance(frame, seed):
    return np.random.default_rng(seed + 10**6).random(len(frame))


def _negatives_weigh_20(rows, seed):
    frame = made.binary_frame(rows, seed=seed)
    frame["sample_weight"] = np.where(frame["label"], 1, 20)
    return frame[_chance(frame, seed) < 1 / frame["sample_weight"]].reset_index(drop=True)


def _repeated_ids(rows, seed):
    """Fifty rows per patient, whose labels share most of their luck. Each row is as usual."""
    random, patients = np.random.default_rng(seed), np.arange(rows) // 50

    def related(share):
        shared = random.normal(size=rows)[patients]
        return np.sqrt(share) * shared + np.sqrt(1 - share) * random.normal(size=rows)

    true = 2 * related(0.3)
    labels = (ndtr(related(0.6)) < expit(true)).astype(int)
    return pd.DataFrame({"label": labels, "score": expit(2 * true), "patient_id": patients})


def _by_outcome(if_negative, if_positive):
    def source(rows, seed):
        frame = made.binary_frame(rows, seed=seed)
        chance = np.where(frame["label"], if_positive, if_negative)
        return labelled_where(frame, _chance(frame, seed) < chance)

    return source


def _denser_at_the_top(has_weights):
    def source(rows, seed):
        frame = made.binary_frame(rows, seed=seed)
        chance = np.where(frame["score"] > 0.99, 0.8, 0.1)
        frame = labelled_where(frame, _chance(frame, seed) < chance)
        return frame.assign(sample_weight=1 / chance) if has_weights else frame

    return source


def _only_above(rows, seed):
    frame = made.binary_frame(rows, seed=seed)
    return labelled_where(frame, frame["score"] > 0.95)


# Files of the same population as `made.binary_frame`, sampled in other ways.
FILES = {
    "negatives weigh 20": _negatives_weigh_20,
    "repeated ids": _repeated_ids,
    "positives are labelled sooner": _by_outcome(0.3, 0.9),
    "negatives are labelled sooner": _by_outcome(0.9, 0.3),
    "denser at the top": _denser_at_the_top(has_weights=False),
    "denser at the top, with weights": _denser_at_the_top(has_weights=True),
    "only above a score": _only_above,
}
