import numpy as np
import pytest
from pytest import approx
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

import calib_core as cc


def tags(rows, count=6, centre=-2, seed=0):
    """Probabilities and labels. The tags are off in similar ways."""
    random, own = np.random.default_rng(seed), np.random.default_rng(99).normal(0, 0.8, count)
    z = random.normal(centre, 1.5, (rows, count))
    return expit(2 * z + 2 + own), random.random(z.shape) < expit(z)


def reference(p, y, weights=None):
    model = LogisticRegression(C=np.inf, tol=1e-10).fit(logit(p).reshape(-1, 1), y.ravel(), weights)
    return model.predict_proba(logit([[0.01], [0.5], [0.9]]))[:, 1]


@pytest.mark.parametrize("rows", [800, 30_000])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_shared_map_and_the_maps_per_tag_are_scikit_learns(rows, weighted):
    p, y = tags(rows, 3)
    p[:5] = 1e-20
    y[:5] = False
    weights = np.random.default_rng(0).uniform(0.2, 3, rows) if weighted else None
    data = cc.Predictions.from_multilabel(p, y, weights=weights)
    asked = np.tile([[0.01], [0.5], [0.9]], 3)
    each, shared = (cc.fit(data, name).predict_proba(asked) for name in ("platt", "shared-platt"))
    for tag in range(3):
        assert each[:, tag] == approx(reference(p[:, tag], y[:, tag], weights), abs=2e-5)
    of_cells = weights.repeat(3) if weighted else None
    assert shared[:, 0] == approx(reference(p, y, of_cells), abs=2e-5)


def test_shrinking_beats_both_on_rare_tags():
    fresh = cc.Predictions.from_multilabel(*tags(20_000, 30, -5, seed=100))
    losses = {"shared-platt": 0, "shrunk-platt": 0, "platt": 0}
    for seed in range(3):
        data = cc.Predictions.from_multilabel(*tags(600, 30, -5, seed))
        for name in losses:
            losses[name] += cc.evaluate(cc.fit(data, name).calibrate(fresh)).nll
    assert losses["shrunk-platt"] < min(losses["platt"], losses["shared-platt"])


@pytest.mark.parametrize("method", ["platt", "shrunk-platt", "isotonic"])
def test_a_tag_without_positives_uses_the_shared_map(method):
    p, y = tags(500, 3)
    y[:, 1] = False
    data = cc.Predictions.from_multilabel(p, y, classes=["a", "b", "c"])
    calibrator, shared = cc.fit(data, method), cc.fit(data, "shared-platt")
    assert calibrator.predict_proba(p)[:, 1] == approx(shared.predict_proba(p)[:, 1])
    assert any(note.startswith('For "b"') and "shared" in note for note in calibrator.notes)


def test_the_three_kinds_of_map_are_compared_by_default():
    comparison = cc.compare(cc.Predictions.from_multilabel(*tags(1500)))
    assert set(comparison.table.index) == {"none", "shared-platt", "shrunk-platt", "platt"}
    assert comparison.recommended in ("shared-platt", "shrunk-platt")
