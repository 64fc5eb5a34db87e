"""Weights, groups and intervals."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

import calib_core as cc
from calib_core.data import checked_rows, effective_size, mean_and_error
from calib_core.measures import bin_free

from .. import made
from .simulation import SAMPLINGS, coverage, sample

FIGURES = ["ece", "mce", "noise_floor", "classwise_ece", "nll", "brier", "accuracy", "auc", "slope"]
from_probabilities = cc.Predictions.from_probabilities


def weighted(rows=2000):
    z, y = made.binary(rows)
    return expit(z), y, np.random.default_rng(1).lognormal(size=rows) * np.where(y, 1, 5)


def test_weighted_figures_equal_scikit_learns():
    p, y, w = weighted()
    result, given = cc.evaluate(from_probabilities(p, y, weights=w)), {"sample_weight": w}
    assert result.nll == approx(metrics.log_loss(y, p, **given))
    assert result.brier == approx(metrics.brier_score_loss(y, p, **given))
    assert result.auc == approx(metrics.roc_auc_score(y, p, **given))
    assert result.accuracy == approx(metrics.accuracy_score(y, p > 0.5, **given))
    assert result.observed_expected == approx(w @ y / (w @ p))
    assert w @ expit(logit(p) + result.intercept_in_the_large) == approx(w @ y)
    line = LogisticRegression(C=np.inf, tol=1e-10).fit(logit(p)[:, None], y, **given)
    assert (result.slope, result.intercept) == approx((line.coef_[0, 0], line.intercept_[0]), 1e-5)
    index = np.ceil(p * 15).astype(int)
    assert result.ece == approx(np.abs(np.bincount(index, w * (y - p))).sum() / w.sum())
    assert list(result.reliability["rows"]) == list(np.bincount(index)[1:])
    parts, fixed = bin_free(result.data), IsotonicRegression().fit(p, y, **given).predict(p)
    assert parts.uncertainty - parts.discrimination == approx(
        np.average((fixed - y) ** 2, weights=w)
    )
    assert parts.uncertainty == approx(np.cov(y, aweights=w, ddof=0))


def assert_same(one, other, rel=1e-6):
    for name in FIGURES:
        assert getattr(one, name) == approx(getattr(other, name), rel), name
    for name, interval in one.intervals.items():
        assert interval == approx(other.intervals[name], rel), name
    assert one.reliability.to_numpy() == approx(other.reliability.to_numpy(), rel)
    assert one.summary == other.summary


@pytest.mark.parametrize("binning", ["width", "mass"])
def test_what_changes_nothing(binning):
    def evaluate(p, y, **how):
        return cc.evaluate(from_probabilities(p, y, **how), binning=binning)

    p, y, w = weighted(601)
    assert_same(evaluate(p, y, weights=w), evaluate(p, y, weights=w * 1e-7 / 3))
    assert_same(evaluate(p, y), evaluate(p, y, weights=np.full(601, 0.3)))
    assert_same(evaluate(p, y), evaluate(p, y, groups=np.arange(601)))
    counts = np.arange(601) % 3 + 1
    repeated = evaluate(p.repeat(counts), y.repeat(counts), weights=w.repeat(counts))
    assert_same(evaluate(p, y, weights=w, counts=counts), repeated)


def test_rows_of_next_to_no_weight_change_nothing():
    p, y, w = weighted()
    p = p.clip(0.2, 1)
    alone = cc.evaluate(from_probabilities(p, y, weights=w))
    more = from_probabilities([*p, 0.01], [*y, 1], weights=[*w, 1e-200])
    assert (cc.evaluate(more).ece, cc.evaluate(more).verdict) == (approx(alone.ece), alone.verdict)


def test_copies_within_a_group_add_nothing():
    data = made.binary_data(600)
    p, y, groups = (values.repeat(8) for values in (data.scores, data.labels, np.arange(600)))
    once, copied = cc.evaluate(data), cc.evaluate(from_probabilities(p, y, groups=groups))
    assert copied.noise_floor == approx(once.noise_floor, rel=0.03)
    for name, interval in once.intervals.items():
        assert copied.intervals[name] == approx(interval, abs=0.002), name
    assert copied.reliability["observed_low"].to_numpy() == approx(once.reliability["observed_low"])
    widths = [bin_free(each.data).band.eval("high - low").mean() for each in (once, copied)]
    assert widths[1] == approx(widths[0], rel=0.2)


@pytest.mark.slow
@pytest.mark.parametrize("sampling", ["weights", "negatives weigh 20", "by score", "groups"])
def test_noise_floors_bins_and_bands_hold_a_calibrated_model(sampling):
    random = np.random.default_rng(0)
    results = [cc.evaluate(sample(random, 2000, sampling, mean=-2)) for _ in range(150)]
    floor = np.median([result.noise_floor for result in results])
    assert floor == approx(np.quantile([result.ece for result in results], 0.95), rel=0.15)
    held = "observed_low <= probability <= observed_high"
    assert np.mean([result.reliability.eval(held).mean() for result in results[:40]]) > 0.93
    inside = []
    for parts in map(bin_free, (result.data for result in results[:12])):
        curve = np.interp(parts.band["probability"], *parts.curve.T.to_numpy())
        inside.append(np.mean((parts.band["low"] <= curve) & (curve <= parts.band["high"])))
    assert 0.82 < np.mean(inside) < 0.97


def test_a_bin_of_downsampled_negatives_has_the_exact_interval_of_its_odds():
    data = from_probabilities([0.01, 0.01], [1, 0], counts=[40, 200], weights=[1, 20])
    share = np.array(stats.binomtest(40, 240).proportion_ci())
    row = cc.evaluate(data).reliability.iloc[0]
    assert [row["observed_low"], row["observed_high"]] == approx(expit(logit(share) - np.log(20)))


@pytest.mark.slow
@pytest.mark.parametrize("sampling", SAMPLINGS)
def test_intervals_cover_the_truth(sampling):
    held = coverage(1000, sampling, 600)
    assert len(held) == 8
    assert all(0.92 <= share <= 0.98 for share in held.values()), held


def test_the_auc_interval_is_delongs():
    data = made.binary_data(1500)
    wins = data.scores[data.labels == 1, None] > data.scores[data.labels == 0]
    error = np.hypot(stats.sem(wins.mean(axis=0)), stats.sem(wins.mean(axis=1)))
    low, high = cc.evaluate(data).intervals["auc"]
    assert high - low == approx(2 * 1.96 * error, rel=0.01)


def test_intervals_from_thinned_rows_are_those_from_all():
    z, y = made.binary(400_000)
    thinned = cc.evaluate(from_probabilities(expit(z), y))
    whole = cc.evaluate(from_probabilities(expit(z), y, counts=np.ones(len(y))))
    for name in whole.intervals:
        assert np.ptp(thinned.intervals[name]) == approx(np.ptp(whole.intervals[name]), rel=0.02)


def test_a_perfect_score_on_few_rows_is_no_certainty():
    intervals = cc.evaluate(from_probabilities([0.1, 0.9] * 5, [0, 1] * 5)).intervals
    assert intervals["accuracy"] == approx((0.025 ** (1 / 10), 1))
    assert intervals["auc"] == approx((0.025 ** (1 / 5), 1))
    assert "slope" not in intervals


def test_standard_errors_and_effective_sizes():
    values = np.random.default_rng(0).random(50)
    expected = values.mean(), stats.sem(values)
    assert mean_and_error(values, checked_rows(50, None)) == approx(expected)
    copies = checked_rows(200, None, groups=np.arange(50).repeat(4))
    assert mean_and_error(values.repeat(4), copies) == approx(expected)
    assert 45 < effective_size(values.repeat(4) > 0.5, copies) < 50
    counted = checked_rows(50, None, counts=[4] * 50, weights=[7] * 50)
    assert mean_and_error(values, counted)[1] == approx(stats.sem(values.repeat(4)))


ROW = st.tuples(
    st.sampled_from([0, 1, 0.5, 1e-300, 1e-9, 1 - 1e-16]) | st.floats(0, 1),
    st.booleans(),
    st.integers(1, 1000),
    st.floats(1e-3, 1e3),
)


@settings(max_examples=30)
@given(
    st.lists(ROW, min_size=2, max_size=12),
    st.sets(st.sampled_from(["counts", "weights", "groups"])),
)
def test_any_rows_give_figures_in_order(rows, used):
    p, y, counts, weights = zip(*rows, strict=True)
    given = {"counts": counts, "weights": weights, "groups": np.arange(len(p)) % 3}
    data = from_probabilities(p, y, classes=[False, True], **{name: given[name] for name in used})
    result = cc.evaluate(data)
    assert "nan" not in " ".join([result.summary, *result.notes])
    for name, (low, high) in result.intervals.items():
        assert low - 1e-9 <= getattr(result, name) <= high + 1e-9, name
    for table in result.reliability, result.log_odds_reliability:
        assert table["rows"].sum() == data.rows
        assert table.eval("observed_low - 1e-9 <= observed <= observed_high + 1e-9").all()
    assert bin_free(data).band.eval("low <= high").all()
