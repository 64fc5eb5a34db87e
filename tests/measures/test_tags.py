from functools import partial

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import metrics

import calib_core as cc
from calib_core.data import tag_data
from calib_core.measures import Evaluation, bin_free, score_histogram

from .simulation import share_found, tags

from_multilabel = cc.Predictions.from_multilabel


def test_overall_figures_are_means_over_tags():
    data = tags(np.random.default_rng(0), 3000, 4)
    p, y, w = data.scores, data.labels, np.arange(3000) % 4 + 1
    result = cc.evaluate(from_multilabel(p, y, weights=w))
    each = [cc.evaluate(tag_data(result.data, index)) for index in range(4)]
    assert result.auc == approx(metrics.roc_auc_score(y, p, sample_weight=w))
    assert result.nll == approx(metrics.log_loss(y.ravel(), p.ravel(), sample_weight=w.repeat(4)))
    for name in "ece", "noise_floor", "brier", "accuracy":
        assert getattr(result, name) == approx(np.mean([getattr(tag, name) for tag in each]))
    for name in "ece", "nll", "brier", "auc", "slope", "observed_expected":
        assert list(result.tags.sort_values("tag")[name]) == approx(
            [getattr(t, name) for t in each]
        )
    assert result.reliability["rows"].sum() == score_histogram(result.data)["rows"].sum() == 12_000
    assert len(bin_free(result.data).band)


def test_every_attribute_works_or_is_none():
    data = tags(np.random.default_rng(0), 300, 3)
    result = cc.evaluate(from_multilabel(data.scores, data.labels * [0, 1, 1]))
    missing = {n for n in dir(Evaluation) if n[0] != "_" and getattr(result, n) is None}
    assert missing == {"slope", "intercept", "intercept_in_the_large", "place"}
    assert "The AUC leaves out 1 tag " in " ".join(result.notes)
    assert set(dict(result.intervals)) == {"auc", "brier", "nll", "accuracy", "observed_expected"}


def test_a_rare_tag_cannot_hide_behind_a_mean_or_a_common_tag():
    data = tags(np.random.default_rng(0), 20_000, 8)
    p = data.scores * [0.1, 1, 1, 1, 1, 1, 1, 0.9]
    data = from_multilabel(p, data.labels, classes=["<b>rare", *"bcdefg", "common"])
    result = cc.evaluate(data)
    assert list(result.tags["tag"][result.tags["off"]]) == ["<b>rare", "common"]
    assert result.summary.startswith("2 of 8 tags are miscalibrated")
    assert (result.verdict, "rare" in result.summary) == ("shifted", False)
    assert set(cc.breakdown(data).query("off")["group"]) == {"<b>rare", "common"}


@pytest.mark.slow
def test_calibrated_tags_raise_few_false_alarms():
    assert share_found(partial(tags, rows=400, count=8), 100) <= 0.05


def test_tags_by_period():
    data = tags(np.random.default_rng(0), 400, 3)
    data = from_multilabel(data.scores, data.labels, times=[2020, 2021] * 200)
    table = cc.breakdown(data, "time", selected=data.scores > 0.5)
    assert list(table["rows"]) == [200, 200]
    assert table["precision"][0] == approx(data.labels[::2][data.scores[::2] > 0.5].mean())


def test_goemotions(real_data):
    frame = pd.read_csv(real_data / "goemotions_tags.csv.gz")
    result = cc.evaluate(from_multilabel(*(frame.filter(regex=f"^{s}_").to_numpy() for s in "py")))
    assert (result.auc, result.brier) == approx((0.873636, 0.054381), abs=1e-6)


@pytest.mark.parametrize(("model", "brier"), [(1, 0.008708), (2, 0.008169)])
def test_ecg(real_data, model, brier):
    labels = pd.read_csv(real_data / "ecg_labels.csv").to_numpy()
    data = from_multilabel(np.load(real_data / f"ecg_model_{model}.npy"), labels)
    assert cc.evaluate(data).brier == approx(brier, abs=1e-6)
