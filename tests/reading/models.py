"""One binary and one three-class model, to be saved in many ways and read back."""

import io

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from calib_core.reading import NO_HINTS, BatchReader

ROWS = 300
_random = np.random.default_rng(7)

Z = _random.normal(0, 2.5, ROWS)
P = expit(Z)
Y = (_random.random(ROWS) < expit(Z / 1.5)).astype(int)
HARD = (P > 0.5).astype(int)
CONFIDENCE = np.maximum(P, 1 - P)

LOGITS = _random.normal(0, 2.5, (ROWS, 3))
SHARES = softmax(LOGITS, axis=1)
TRUTH = (LOGITS / 1.5 + _random.gumbel(size=(ROWS, 3))).argmax(axis=1)
TOP = SHARES.argmax(axis=1)
ANIMALS = np.array(["cat", "dog", "fox"])

FEATURES = {
    "id": np.arange(9000, 9000 + ROWS),
    "age": _random.integers(18, 90, ROWS),
    "income": _random.normal(50_000, 9000, ROWS).round(2),
    "ratio": _random.random(ROWS),
    "smoker": _random.integers(0, 2, ROWS),
    "sex": _random.integers(0, 2, ROWS),
    "fold": np.arange(ROWS) % 2,
    "city": _random.choice(["Oslo", "Lima", "Pune"], ROWS),
}


def named(codes, *names):
    return np.array(names)[codes]


def spread(template, values, names=range(3)):
    return {template.format(name): values[:, place] for place, name in enumerate(names)}


def csv(columns, **options):
    return pd.DataFrame(columns).to_csv(**{"index": False, **options}).encode()


def jsonl(columns):
    options = {"orient": "records", "lines": True, "double_precision": 15}
    return pd.DataFrame(columns).to_json(**options).encode()


def written(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


def parquet(columns):
    return written(pd.DataFrame(columns).to_parquet)


def npz(**arrays):
    return written(lambda stream: np.savez(stream, **arrays))


def npy(array):
    return written(lambda stream: np.save(stream, array))


def read_as_fitted(table, fitted, hints=NO_HINTS):
    return BatchReader.locate(table, fitted, hints).scores(table)


def assert_binary(data):
    assert data.kind == "binary"
    np.testing.assert_allclose(data.probabilities, P, atol=1e-6)
    np.testing.assert_array_equal(data.labels, Y)


def assert_multiclass(data):
    """The classes may be in any order, as long as each label has its own score."""
    assert data.kind == "multiclass"
    rows = np.arange(ROWS)
    np.testing.assert_allclose(
        data.probabilities[rows, data.labels], SHARES[rows, TRUTH], atol=1e-6
    )


def assert_top_label(data):
    assert data.kind == "top-label"
    np.testing.assert_allclose(data.probabilities, SHARES.max(axis=1), atol=1e-6)
    np.testing.assert_array_equal(data.model_output.predicted == data.labels, TOP == TRUTH)
