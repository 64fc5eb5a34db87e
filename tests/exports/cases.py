"""A calibrator of every shape on every scale, and the scores most likely to break an export."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from calib_core import Calibrator
from calib_core.data import scales
from calib_core.data.origin import Origin
from calib_core.decisions import ThresholdChoice
from calib_core.methods import maps

EDGES = np.arange(1, 10) / 10
SCALES = ("probability", "logit", "log-probability", "percent")
CLASSES = ("ant", "bee", "cat", "dog")


def binary_maps(is_logit):
    rng = np.random.default_rng(0)
    epsilon = 0.0 if is_logit else 1e-300
    place = logit if is_logit else np.asarray
    knots = np.linspace(-20, 20, 60)
    return {
        "identity": maps.Identity(),
        "temperature": maps.Temperature(0.6, epsilon),
        "temperature-near-1": maps.Temperature(1 + 4e-8, epsilon),
        "sigmoid": maps.Sigmoid(0.004, -0.3, epsilon),
        "beta": maps.Beta(0.7, 0.01, 0.2, 0.0 if is_logit else 1e-3),
        "steps": maps.Steps(place(EDGES), np.linspace(0, 1, 10)),
        "many-steps": maps.Steps(place(np.sort(rng.random(2500))), rng.random(2501)),
        "one-step": maps.Steps(np.array([]), np.array([0.4])),
        "curve": maps.Curve(np.array([0, 0.2, 0.3, 0.6, 0.9]), np.array([0, 0.01, 0.35, 0.35, 1])),
        "one-knot": maps.Curve(np.array([0.5]), np.array([0.75])),
        "logit-curve": maps.LogitCurve(knots, np.cumsum(rng.random(60)) / 2 - 8, epsilon),
    }


def multiclass_maps(is_logit):
    rng = np.random.default_rng(1)
    epsilon = 0.0 if is_logit else 1e-300
    weights, bias = np.eye(4) + rng.normal(0, 0.1, (4, 4)), rng.normal(0, 0.5, 4)
    parts = binary_maps(is_logit)
    # No edge is a round share such as 1/2, whose last bit would depend on the engine's exp.
    cuts = np.array([0.1234, 0.6789])
    steps = maps.Steps(logit(cuts) if is_logit else cuts, np.array([0, 0, 0.9]))
    return {
        "identity": maps.Identity(),
        "temperature": maps.Temperature(150.0, epsilon),
        "vector": maps.Softmax(np.array([0.5, 1.2, 0, -0.1]), bias, epsilon),
        "matrix": maps.Softmax(weights, bias, epsilon),
        "structured": maps.Softmax(weights, bias, 0.0 if is_logit else 1e-4, 1.7),
        "all-zero-rows": maps.OneVersusRest((steps,) * 4),
        "one-versus-rest": maps.OneVersusRest(
            tuple(parts[name] for name in ("sigmoid", "beta", "curve", "logit-curve"))
        ),
    }


def calibrator_of(mapping, kind="binary", scale="probability", classes=None, **origin):
    classes = classes or (("no", "yes") if kind == "binary" else CLASSES)
    return Calibrator("test", kind, scale, classes, mapping, Origin(**origin))


def cut_at(calibrator, value, of_class=None):
    return calibrator.with_threshold(ThresholdChoice(value, "precision", 0.9, None, of_class))


def awkward_scores(scale, width):
    """Ordinary rows, both ends, bin edges, ties, repairs, and rows that must be refused."""
    rng = np.random.default_rng(2)
    inf, nan = np.inf, np.nan
    if scale == "logit":
        ends = [0, 5e-324, 1e-200, 36, 40, 700, 709.5, 720, 744, 746, 1e4, 1e6, 1e7, 1e300, inf]
        column = np.r_[ends, np.negative(ends), logit(EDGES), 0.2, 0.6, nan, rng.normal(0, 4, 60)]
        if width == 1:
            return column
        ties = np.repeat([[0], [inf], [-inf]], width, axis=1)
        return np.vstack([ties, np.c_[column, rng.normal(0, 3, (len(column), width - 1))]])
    near = np.r_[EDGES, np.nextafter(EDGES, 0), np.nextafter(EDGES, 1)]
    ends = [0, 5e-324, 1e-310, 1e-300, 1e-100, 1e-17, 1 - 1e-16, 1 - 1e-9, 1, 1.00001, -0.004]
    refused = [nan, 1.006, -0.006, 7, inf, -inf]
    p = np.r_[ends, refused, near, rng.random(30), expit(rng.normal(0, 8, 30))]
    if width > 1:
        rest = (1 - p.clip(0, 1))[:, None] * rng.dirichlet(np.ones(width - 1), len(p))
        rounded = rng.dirichlet(np.ones(width), 30).round(3) * rng.choice([1, 0.99, 1.01], (30, 1))
        constant = np.repeat([[0], [1 / width], [0.9]], width, axis=1)
        p = np.vstack([np.c_[rest, p], np.eye(width), rounded, constant])
    with np.errstate(all="ignore"):
        return scales.on_scale(p, scale)


def expected(calibrator, scores):
    """What the library gives for each row: NaN, and a decision of NaN, where it refuses."""
    width = scores.shape[1] if calibrator.kind == "multiclass" else 1
    calibrated, decisions = np.full((len(scores), width), np.nan), np.full(len(scores), np.nan)
    usable = scales.usable_rows(scores, calibrator.scale)
    if usable.any():
        q = calibrator.predict_proba(scores[usable])
        calibrated[usable] = q.reshape(len(q), -1)[:, -width:]
        if calibrator.threshold is not None:
            decisions[usable] = calibrator.predict(scores[usable])
    return calibrated, decisions


def _with_tight_cut(calibrator, scores, of_class):
    """Cut as close below some row's calibrated score as a chosen threshold can be."""
    q = calibrator.predict_proba(scores[scales.usable_rows(scores, calibrator.scale)])
    if calibrator.kind != "multiclass":
        q = q if q.ndim == 2 else np.c_[1 - q, q]
        cut_scores = q[:, 0 if of_class == "no" else 1]
    else:
        cut_scores = q.max(axis=1) if of_class is None else q[:, CLASSES.index(of_class)]
    distinct = np.unique(cut_scores)
    return cut_at(calibrator, distinct[np.argmin(abs(distinct - 0.6))] * (1 - 1e-12), of_class)


def _case(mapping, kind, scale, width, of_class=None, dtype=np.float64):
    with np.errstate(over="ignore"):
        scores = awkward_scores(scale, width).astype(dtype)
    calibrator = calibrator_of(mapping, kind, scale, scores=tuple(f"s{i}" for i in range(width)))
    return _with_tight_cut(calibrator, scores, of_class), scores


def _log_edges():
    """Logs of vote shares, each on an edge: the last bit of exp must not choose their bins."""
    edges = np.arange(1, 100) / 100
    steps = maps.Steps(edges, np.linspace(0.01, 1, 100))
    several = maps.OneVersusRest((steps, steps, maps.Identity(), steps))
    for name, mapping, kind, votes in (
        ("one", steps, "binary", edges),
        ("two", steps, "binary", np.c_[edges[::-1], edges]),
        ("four", several, "multiclass", np.c_[edges, np.outer(1 - edges, [0.5, 0.3, 0.2])]),
    ):
        calibrator, _ = _case(mapping, kind, "log-probability", votes[0].size)
        yield (
            f"log-edges-{name}",
            (calibrator, np.concatenate([np.log(votes), np.log(votes).round(2)])),
        )


def _cases():
    for scale in ("probability", "logit"):
        for name, mapping in binary_maps(scale == "logit").items():
            yield f"binary-{name}-{scale}", _case(mapping, "binary", scale, 1)
        for name, mapping in multiclass_maps(scale == "logit").items():
            yield f"multiclass-{name}-{scale}", _case(mapping, "multiclass", scale, 4)
    for scale in SCALES:
        binary, several = binary_maps(scale == "logit"), multiclass_maps(scale == "logit")
        yield f"top-label-{scale}", _case(binary["steps"], "top-label", scale, 1)
        yield f"two-columns-{scale}", _case(binary["beta"], "binary", scale, 2, "no")
        yield f"one-class-{scale}", _case(several["structured"], "multiclass", scale, 4, "bee")
    for scale in ("probability", "logit"):
        steps = binary_maps(scale == "logit")["steps"]
        yield f"float32-{scale}", _case(steps, "binary", scale, 2, "yes", np.float32)
    yield from _log_edges()
    calibrator, scores = _case(binary_maps(False)["curve"], "binary", "percent", 1)
    yield "no-threshold", (replace(calibrator, policy=None), scores)


CASES = dict(_cases())
