"""Seeded sources of fresh rows of each kind, and a calibrator's goal for each."""

import numpy as np
from scipy.special import expit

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
    "budget": (binary, "platt", {"budget": 0.1}),
    "costs": (binary, "platt", {"costs": {"fp": 1, "fn": 5, "review": 0.4}}),
    "rare": (rare, "platt", {"recall": 0.6}),
    "groups": (grouped, "platt", {"precision": 0.7}),
    "4 classes": (classes(4), "temperature", {"precision": 0.8}),
    "30 classes": (classes(30), "temperature", {"precision": 0.6, "each_class": True}),
    "cost matrix": (classes(3), "temperature", {"costs": [[0, 1, 2], [5, 0, 1], [1, 1, 0]]}),
    "top label": (top_label, "beta", {"precision": 0.8, "each_class": True}),
    "tags": (tags, "platt", {"precision": 0.7}),
}


def fitted(name, seed=0, rows=4000):
    source, method, goal = CASES[name]
    return cc.fit(source(rows, seed), method, **goal)
