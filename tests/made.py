"""Seeded predictions whose true calibration is known."""

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

import calib_core as cc
from calib_core.data import building, checked_rows

BINARY_METHODS = ["none", "temperature", "platt", "beta", "spline", "histogram", "isotonic", "bbq"]
METHODS = [*BINARY_METHODS, "vector", "matrix", "structured-vector", "structured-matrix"]


def binary(rows=2000, sharpen=2.0, shift=0.0, seed=0):
    """Logits and labels. The true log-odds are (logit - shift) / sharpen."""
    random = np.random.default_rng(seed)
    true = random.normal(0, 2, rows)
    return true * sharpen + shift, (random.random(rows) < expit(true)).astype(int)


def multiclass(rows=1500, classes=4, sharpen=2.0, seed=0):
    random = np.random.default_rng(seed)
    true = random.normal(0, 2, (rows, classes))
    return true * sharpen, (true + random.gumbel(size=true.shape)).argmax(axis=1)


def binary_data(*args, **options):
    logits, labels = binary(*args, **options)
    return cc.Predictions.from_probabilities(expit(logits), labels)


def multiclass_data(*args, **options):
    logits, labels = multiclass(*args, **options)
    return cc.Predictions.from_probabilities(softmax(logits, axis=1), labels)


def top_label_data(*args, **options):
    logits, labels = multiclass(*args, **options)
    top = softmax(logits, axis=1).max(axis=1)
    return cc.Predictions.from_top_label(top, logits.argmax(axis=1), labels)


def binary_frame(*args, **options):
    logits, labels = binary(*args, **options)
    return pd.DataFrame({"label": labels, "score": expit(logits)})


def from_scores(scores, scale, labels=None, classes=None, counts=None):
    """Predictions on any scale, as a file can give them."""
    output, indices, _ = building.class_scores(scores, scale, labels, classes)
    return cc.Predictions(checked_rows(len(output.values), indices, counts=counts), output)


def multiclass_frame(rows, classes):
    logits, labels = multiclass(rows, classes)
    return pd.DataFrame(logits).add_prefix("logit_").assign(label=labels)
