import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.special import expit
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.isotonic import IsotonicRegression

import calib_core as cc
from calib_core.data import main_view
from calib_core.measures import bin_free, score_histogram
from calib_core.measures.scoring import calibration_line
from calib_core.util import LOG_ODDS_EDGES, log_odds_bin, width_bin

from .. import made
from .simulation import FILES

METRICS = ["ece", "mce", "noise_floor", "classwise_ece", "nll", "brier", "accuracy", "auc", "slope"]


def literal_ece(p, y, bins=15):
    total = 0
    for k in range(bins):
        inside = ((p > k / bins) | (k == 0)) & (p <= (k + 1) / bins)
        total += abs(y[inside].sum() - p[inside].sum())
    return total / len(p)


@given(st.lists(st.tuples(st.floats(0, 1), st.booleans()), min_size=1), st.integers(1, 30))
def test_ece_is_its_definition(rows, bins):
    p, y = map(np.array, zip(*rows, strict=True))
    result = cc.evaluate(cc.Predictions.from_probabilities(p, y), bins=bins)
    assert result.ece == approx(literal_ece(p, y, bins), abs=1e-12)
    assert result.ece <= result.mce + 1e-12


@pytest.mark.parametrize(("binning", "strategy"), [("width", "uniform"), ("mass", "quantile")])
def test_reliability(binning, strategy):
    data = made.binary_data()
    observed, stated = calibration_curve(data.labels, data.scores, n_bins=15, strategy=strategy)
    result = cc.evaluate(data, binning=binning)
    assert result.reliability["observed"].to_numpy() == approx(observed)
    assert result.reliability["probability"].to_numpy() == approx(stated)
    assert result.mce == approx(np.abs(observed - stated).max())
    row = result.reliability.iloc[3]
    interval = binomtest(round(row["observed"] * row["rows"]), int(row["rows"])).proportion_ci()
    assert (row["observed_low"], row["observed_high"]) == approx(tuple(interval))


def test_equal_mass_bins_keep_ties_together():
    data = cc.Predictions.from_probabilities([0.5] * 90 + [0.9] * 10, [0, 1] * 50)
    assert list(cc.evaluate(data, binning="mass").reliability["rows"]) == [90, 10]


def test_binary_scores():
    data = made.binary_data()
    result, y, p = cc.evaluate(data), data.labels, data.scores
    assert result.nll == approx(metrics.log_loss(y, p))
    assert result.brier == approx(metrics.brier_score_loss(y, p))
    assert result.auc == approx(metrics.roc_auc_score(y, p))
    assert result.accuracy == approx(metrics.accuracy_score(y, p > 0.5))


def test_multiclass_scores():
    data = made.multiclass_data()
    result, y, p = cc.evaluate(data), data.labels, data.scores
    right = p.argmax(axis=1) == y
    assert result.view == "the top label"
    assert result.ece == approx(literal_ece(p.max(axis=1), right))
    assert result.classwise_ece == approx(np.mean([literal_ece(p[:, k], y == k) for k in range(4)]))
    assert result.nll == approx(metrics.log_loss(y, p))
    assert result.brier == approx(metrics.brier_score_loss(y, p))
    assert result.auc == approx(metrics.roc_auc_score(right, p.max(axis=1)))
    assert cc.evaluate(made.top_label_data()).ece == approx(result.ece)


@pytest.mark.parametrize("bins", [1, 10, 15, 101])
@pytest.mark.parametrize("classes", [3, 150])
def test_classwise_ece_of_counted_rows_with_scores_on_the_edges(bins, classes):
    random = np.random.default_rng(0)
    p = random.multinomial(30, random.dirichlet(np.full(classes, 0.1), 1200)) / 30
    y, counts = random.integers(classes, size=len(p)), random.integers(1, 4, len(p))
    result = cc.evaluate(cc.Predictions.from_probabilities(p, y, counts=counts), bins=bins)
    p, y = p.repeat(counts, axis=0), y.repeat(counts)
    expected = np.mean([literal_ece(p[:, k], y == k, bins) for k in range(classes)])
    assert result.classwise_ece == approx(expected)


def test_slope_and_intercept_recover_the_distortion():
    result = cc.evaluate(made.binary_data(100_000, sharpen=2, shift=1))
    assert (result.slope, result.intercept) == approx((0.5, -0.5), abs=0.02)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("binning", ["width", "mass"])
def test_counts_equal_repeated_rows(classes, binning):
    (z, y), counts = made.multiclass(200, classes), np.random.default_rng(0).integers(0, 5, 200)
    counted = cc.evaluate(cc.Predictions.from_logits(z, y, counts=counts), binning=binning)
    rows = cc.Predictions.from_logits(z.repeat(counts, axis=0), y.repeat(counts))
    repeated = cc.evaluate(rows, binning=binning)
    for metric in METRICS:
        assert getattr(counted, metric) == approx(getattr(repeated, metric)), metric
    assert counted.reliability.to_numpy() == approx(repeated.reliability.to_numpy())


def test_the_brier_score_splits_into_three():
    data = made.binary_data()
    parts, brier = bin_free(data), cc.evaluate(data).brier
    fixed = IsotonicRegression().fit_transform(data.scores, data.labels)
    assert parts.miscalibration == approx(brier - metrics.brier_score_loss(data.labels, fixed))
    assert parts.miscalibration - parts.discrimination + parts.uncertainty == approx(brier)


@pytest.mark.slow
def test_a_calibrated_curve_stays_in_its_band_nine_times_in_ten():
    inside = []
    for seed in range(20):
        parts = bin_free(made.binary_data(1000, sharpen=1, seed=seed))
        curve = np.interp(parts.band["probability"], *parts.curve.T.to_numpy())
        inside.append(np.mean((parts.band["low"] <= curve) & (curve <= parts.band["high"])))
    assert 0.85 < np.mean(inside) < 0.96


def test_float32_scores_fall_in_the_bins_of_their_decimals():
    assert cc.evaluate(cc.read_predictions(FILES / "float32_on_bin_edges.npz")).ece == approx(0.2)
    decimals = np.arange(1001) / 1000
    single = decimals.astype(np.float32).astype(np.float64)
    assert (log_odds_bin(single) == log_odds_bin(decimals)).all()
    for bins in 10, 15, 20, 50, 1000:
        assert (width_bin(single, bins) == width_bin(decimals, bins)).all()


def test_log_odds_bins_are_those_of_a_search_among_the_edges():
    p = np.concatenate([expit(np.linspace(-40, 36, 200_001)), LOG_ODDS_EDGES[2:-2], [5e-324]])
    edges = np.maximum(LOG_ODDS_EDGES, LOG_ODDS_EDGES.astype(np.float32))
    assert (log_odds_bin(p) == np.searchsorted(edges[1:-1], p)).all()
    assert log_odds_bin(np.array([0.0, -0.0, 1.0])).tolist() == [0, 0, len(LOG_ODDS_EDGES) - 2]


@pytest.mark.parametrize("digits", [2, 15])
def test_many_rows_sort_and_tie_as_few_do(digits):
    z, y = made.binary(150_000)
    p = expit(z).round(digits)
    data = cc.Predictions.from_probabilities(p, y)
    assert cc.evaluate(data).auc == approx(metrics.roc_auc_score(y, p), abs=1e-12)
    precision = metrics.precision_recall_curve(y, p)[0][-2::-1]
    assert np.allclose(cc.threshold_curve(data)["precision"], precision)


def test_rows_left_out_of_the_slope_are_noted():
    result = cc.evaluate(cc.read_predictions(FILES / "slope_without_zeros_and_ones.csv"))
    assert any("leave out 36 rows" in note for note in result.notes)


@pytest.mark.parametrize("shift", [0.5, -12, 30])
def test_observed_expected_and_the_intercept_in_the_large(shift):
    z, y = made.binary(shift=shift)
    result = cc.evaluate(cc.Predictions.from_logits(z, y))
    assert result.observed_expected == approx(y.sum() / expit(z).sum())
    assert expit(z + result.intercept_in_the_large).sum() == approx(y.sum())


def test_each_outcome_has_its_distribution_of_scores():
    data = made.binary_data()
    table = score_histogram(data.at_base_rate(0.01))
    assert table["rows"].sum() == data.rows
    for column, label in ("positives", 1), ("negatives", 0):
        low = table[column][table["upper"] <= 0.5].sum()
        assert low == approx(np.mean(data.scores[data.labels == label] <= 0.5))
    assert table["share"].to_numpy() == approx(table.eval("0.01 * positives + 0.99 * negatives"))


@pytest.mark.slow
def test_the_slope_of_a_long_file_is_that_of_all_its_rows():
    z, y = made.binary(510_000, shift=0.5)
    data = cc.Predictions.from_probabilities(np.append(expit(z), [0, 1]), np.append(y, [1, 1]))
    result = cc.evaluate(data)
    assert (result.slope, result.intercept) == approx(calibration_line(main_view(data)), abs=3e-5)
    moved = expit(z + result.intercept_in_the_large).sum()
    assert moved == approx(y.sum() + 1, rel=1e-5)
