"""Each method against scikit-learn, or against its definition written out slowly."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.interpolate import BSpline
from scipy.optimize import minimize
from scipy.special import betaln, expit, log_softmax, softmax
from sklearn.calibration import _TemperatureScaling
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

import calib_core as cc
from calib_core.methods import one_versus_rest, spline

from .. import made

from_logits = cc.Predictions.from_logits


def unpenalised(features, labels):
    return LogisticRegression(C=np.inf, tol=1e-10, max_iter=5000).fit(features, labels)


# The larger size starts from a subsample's fit.
@pytest.mark.parametrize("rows", [500, 60_000])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("classes", [2, 5, 60])
def test_temperature(rows, dtype, classes):
    logits, labels = made.multiclass(rows // (1 + classes // 30), classes)
    fitted = cc.fit(from_logits(logits.astype(dtype), labels), "temperature")
    reference = 1 / _TemperatureScaling().fit(logits, labels).beta_
    assert fitted.parameters["temperature"] == approx(reference, rel=1e-4)


@pytest.mark.parametrize("rows", [300, 60_000])
def test_platt(rows):
    logits, labels = made.binary(rows, shift=1)
    model = unpenalised(logits[:, None], labels)
    expected = approx({"a": model.coef_[0, 0], "b": model.intercept_[0]}, abs=1e-5)
    assert cc.fit(from_logits(logits, labels), "platt").parameters == expected
    assert cc.fit(made.binary_data(rows, shift=1), "platt").parameters == expected


def test_beta():
    data = made.binary_data(shift=1)
    features = np.column_stack([np.log(data.scores), -np.log1p(-data.scores)])
    expected = unpenalised(features, data.labels).predict_proba(features)[:, 1]
    assert cc.fit(data, "beta").predict_proba(data.scores) == approx(expected, abs=1e-5)


def test_beta_never_falls():
    p = np.linspace(0.01, 0.99, 2000)
    labels = np.random.default_rng(0).random(2000) < 0.1 + 2 * (p - 0.4) ** 2
    parameters = cc.fit(cc.Predictions.from_probabilities(p, labels), "beta").parameters
    assert parameters["a"] == 0 < parameters["b"]


@pytest.mark.parametrize("decimals", [1, 2, 12])
def test_isotonic(decimals):
    logits, labels = made.binary()
    p, new = expit(logits).round(decimals), np.linspace(0, 1, 999)
    reference = IsotonicRegression(out_of_bounds="clip").fit(p, labels)
    fitted = cc.fit(cc.Predictions.from_probabilities(p, labels), "isotonic")
    assert fitted.predict_proba(p) == approx(reference.predict(p), abs=1e-9)

    # Between two rows, it stays between their values.
    rows = np.unique([0, *p, 1])
    above = rows.searchsorted(new).clip(min=1)
    assert (fitted.predict_proba(new) >= reference.predict(rows[above - 1]) - 1e-9).all()
    assert (fitted.predict_proba(new) <= reference.predict(rows[above]) + 1e-9).all()


@pytest.mark.parametrize("decimals", [2, 12])
def test_isotonic_with_most_rows_below_every_positive(decimals):
    logits, labels = made.binary()
    p = expit(logits).round(decimals)
    labels, weights = (
        labels * (p > 0.9) * (np.arange(len(p)) % 20 == 0),
        np.random.default_rng(0).uniform(1, 3, len(p)),
    )
    expected = IsotonicRegression().fit_transform(p, labels, sample_weight=weights)
    fitted = cc.fit(cc.Predictions.from_probabilities(p, labels, weights=weights), "isotonic")
    assert fitted.predict_proba(p) == approx(expected, abs=1e-9)


@pytest.mark.parametrize("cells_at_once", [1, 1 << 23])
def test_one_versus_rest(monkeypatch, cells_at_once):
    monkeypatch.setattr(one_versus_rest, "COLUMN_CELLS", cells_at_once)
    data = made.multiclass_data()
    columns = [
        IsotonicRegression().fit_transform(data.scores[:, k], data.labels == k) for k in range(4)
    ]
    expected = np.transpose(columns / np.sum(columns, axis=0))
    assert cc.fit(data, "isotonic").predict_proba(data.scores) == approx(expected, abs=1e-6)


def test_equal_mass_histogram():
    data = made.binary_data(1000)
    order = np.argsort(data.scores)
    expected = data.labels[order].reshape(10, 100).mean(axis=1).repeat(100)
    fitted = cc.fit(data, "histogram", bins=10, binning="mass")
    assert fitted.predict_proba(data.scores[order]) == approx(expected)


def literal_bbq(p, y, new):
    n, ordered, scores, outputs = len(p), sorted(p), [], []
    most = min(math.ceil(n / 5), math.ceil(10 * n ** (1 / 3)))
    for bins in range(max(1, int(n ** (1 / 3) / 10)), most + 1):
        lasts = {ordered[(n - 1) * k // bins] for k in range(1, bins)} - {ordered[-1]}
        edges = [0, *sorted((last + p[p > last].min()) / 2 for last in lasts), 1]
        score, output = 0, np.empty(len(new))
        for index in range(len(edges) - 1):
            low, high = edges[index] if index else -1, edges[index + 1]
            inside = y[(p > low) & (p <= high)]
            c = min(max((edges[index] + high) / 2, 0.005), 0.995)
            m, r = inside.sum(), len(inside) - inside.sum()
            score += betaln(m + 2 * c, r + 2 * (1 - c)) - betaln(2 * c, 2 * (1 - c))
            output[(new > low) & (new <= high)] = (m + 2 * c) / (m + r + 2)
        scores.append(score)
        outputs.append(output)
    return softmax(scores) @ outputs


@pytest.mark.parametrize(("rows", "decimals"), [(4, 9), (60, 1), (400, 2), (400, 12)])
def test_bbq(rows, decimals):
    logits, labels = made.binary(rows, seed=1)
    p = expit(logits).round(decimals)
    fitted = cc.fit(cc.Predictions.from_probabilities(p, labels), "bbq")
    assert fitted.predict_proba(p) == approx(literal_bbq(p, labels, p), abs=1e-9)


def test_matrix():
    logits, labels = made.multiclass()
    expected = unpenalised(logits, labels).predict_proba(logits)
    fitted = cc.fit(from_logits(logits, labels), "matrix")
    assert fitted.predict_proba(logits) == approx(expected, abs=1e-3)


@pytest.mark.parametrize("method", ["vector", "structured-vector", "structured-matrix"])
def test_softmax_methods_reach_the_minimum_of_their_definition(method):
    (logits, labels), n, k = made.multiclass(400, 3), 400, 3
    logits = logits * [1, 1.5, 0.7] + [1, 0, -1]
    x, structured = logits, method != "vector"
    if structured:
        x = log_softmax(logits * _TemperatureScaling().fit(logits, labels).beta_, axis=1)
    free = np.ones((k, k)) if method == "structured-matrix" else np.eye(k)
    ridge = np.where(np.eye(k), k / n, k * (k - 1) / n)

    def output(u):
        return log_softmax(x @ (np.eye(k) + free * u[k:].reshape(k, k)).T + u[:k], axis=1)

    def loss(u):
        penalty = k / n * (u[:k] ** 2).sum() + (ridge.ravel() * u[k:] ** 2).sum()
        return -output(u)[np.arange(n), labels].mean() + structured * penalty

    expected = np.exp(output(minimize(loss, np.zeros(k + k * k), tol=1e-9).x))
    fitted = cc.fit(from_logits(logits, labels), method)
    assert fitted.fitted["converged"]
    assert fitted.predict_proba(logits) == approx(expected, abs=1e-3)


@pytest.mark.parametrize("confusion", [0, 3])
def test_vector_reaches_its_minimum_among_many_classes(confusion):
    random, rows, k = np.random.default_rng(0), np.arange(4000), 200
    labels, logits = rows % k, random.normal(size=(len(rows), k))
    logits[rows, labels] += 2 + confusion
    logits[rows, labels ^ 1] += 1.5 * confusion  # classes in pairs, whose steps work together

    def loss_and_gradient(u):
        output = log_softmax(logits * u[:k] + u[k:], axis=1)
        errors = np.exp(output) - np.eye(k)[labels]
        gradient = np.append((errors * logits).mean(axis=0), errors.mean(axis=0))
        return -output[rows, labels].mean(), gradient

    best = minimize(loss_and_gradient, np.ones(2 * k), jac=True, method="L-BFGS-B", tol=1e-9)
    data = from_logits(logits, labels)
    fitted = cc.fit(data, "vector")
    assert fitted.fitted["converged"]
    assert cc.evaluate(fitted.calibrate(data)).nll == approx(best.fun, abs=2e-4)


@pytest.mark.parametrize("knots", [[-3, -1, 0, 0.5, 4], [0, 1]])
def test_spline_basis(knots):
    z, knots = np.linspace(-6, 6, 49), np.array(knots, float)
    slopes = BSpline(np.pad(knots, 2, mode="edge"), np.eye(len(knots) + 1), k=2)
    inside = z.clip(knots[0], knots[-1])
    expected = slopes.antiderivative()(inside) + slopes(inside) * (z - inside)[:, None]
    assert spline._basis(z, knots) == approx(expected.T, abs=1e-12)


def test_spline_follows_a_bend_on_many_rows_and_platt_on_few():
    true, labels = made.binary(40_000, sharpen=1)
    bent = np.where(true > 0, 3 * true, true / 2)

    def fitted(method, rows):
        return cc.fit(from_logits(bent[:rows], labels[:rows]), method).predict_proba(bent)

    assert np.abs(fitted("spline", 40_000) - expit(true)).mean() < 0.008
    assert np.abs(fitted("platt", 40_000) - expit(true)).mean() > 0.04
    assert np.abs(fitted("spline", 30) - fitted("platt", 30)).mean() < 0.02
