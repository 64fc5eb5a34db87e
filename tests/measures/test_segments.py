"""The search for segments in which the model is off."""

from functools import partial

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit

import calib_core as cc
from calib_core.examples import EXAMPLES

from . import simulation
from .simulation import SAMPLINGS, sample, share_with_a_segment, with_columns


def faulty(fault, rows=12_000, mean=0.0, overall=0.0, build=cc.Predictions.from_logits):
    """`fault(z, country, device)` is added to the true log-odds; `overall` to the stated ones."""
    random = np.random.default_rng(0)
    z = random.normal(mean, 1.5, rows)
    country = random.choice(["DE", "FR", "US", "JP", "BR"], rows)
    device = random.choice(["web", "ios", "android"], rows)
    labels = random.random(rows) < expit(z + fault(z, country, device))
    return with_columns(build(z + overall, labels), country=country, device=device)


def named(data):
    return cc.find_segments(data)[["column", "value", "scores"]].to_numpy().tolist()


@pytest.mark.parametrize("overall", [0, 1.5])
@pytest.mark.parametrize("build", [cc.Predictions.from_logits, cc.Predictions.from_scores])
def test_one_segment_is_found_once_whatever_the_overall_fault(overall, build):
    data = faulty(lambda z, country, _: -1.0 * (country == "DE"), overall=overall, build=build)
    table, is_german = cc.find_segments(data), data.columns["country"] == "DE"
    assert table[["column", "value", "rows"]].to_numpy().tolist() == [
        ["country", "DE", is_german.sum()]
    ]
    assert table["observed"][0] == approx(data.labels[is_german].mean())
    assert table["expected"][0] == approx(data.labels.mean(), abs=0.015)
    opening = "Scores mean something else" if data.scale == "score" else "The model is off"
    assert table.attrs["headline"].startswith(f'{opening} where "country" is "DE": 3')


def test_a_segment_in_which_a_poor_model_does_best_is_not_called_off():
    data = faulty(lambda z, country, _: 1.5 * (country == "DE"), overall=1.5)
    assert cc.find_segments(data).attrs["headline"].startswith("Scores mean something else")


def test_a_pair_is_named_only_where_neither_column_explains_the_fault():
    data = faulty(lambda z, country, device: 1.5 * ((country == "JP") & (device == "ios")))
    assert named(data) == [["country and device", "JP and ios", "all"]]
    assert cc.find_segments(data)["columns"][0] == ("country", "device")


def test_several_faults_come_worst_first():
    data = faulty(lambda z, country, _: 0.7 * (country == "FR") - 1.5 * (country == "US"))
    assert [value for _, value, _ in named(data)] == ["US", "FR"]


def test_a_segment_with_the_right_mean_but_the_wrong_slope_is_found():
    (found, *_) = named(faulty(lambda z, country, _: -0.6 * z * (country == "BR")))
    assert found[1] == "BR" and found[2] != "all"


def test_of_two_values_the_one_that_the_model_gets_wrong_is_named():
    for wrong in "ab":
        random = np.random.default_rng(0)
        z, side = random.normal(0, 1.5, 4000), np.array(["a", "b"] * 2000)
        labels = random.random(4000) < expit(z + (side == wrong))
        data = with_columns(cc.Predictions.from_logits(z, labels), side=side)
        assert named(data) == [["side", wrong, "all"]]


@pytest.mark.slow
def test_on_many_rows_a_slight_fault_does_not_matter_but_one_in_rare_events_does():
    assert named(faulty(lambda z, country, _: 0.12 * (country == "DE"), rows=300_000)) == []
    rare = faulty(lambda z, country, _: 0.7 * (country == "DE"), rows=300_000, mean=-7)
    assert named(rare) == [["country", "DE", "all"]]
    assert cc.find_segments(rare)["rows"][0] == (rare.columns["country"] == "DE").sum()


@pytest.mark.parametrize("mean", [0, -4])
def test_ids_text_and_columns_that_give_the_label_away_are_passed_over(mean):
    data, random = faulty(lambda *_: 0, mean=mean), np.random.default_rng(2)
    rows, is_positive = data.rows, data.labels == 1
    answer = random.integers(4, size=rows)
    data = with_columns(
        data,
        order_id=np.argsort(np.argsort(is_positive)),
        comment=[f"{'bad' if each else 'fine'} {n}" for n, each in enumerate(is_positive)],
        status=np.where(is_positive, "refunded", "paid"),
        second_opinion=is_positive ^ (random.random(rows) < 0.02),
        reason=np.where(is_positive & (random.random(rows) < 0.5), "stolen", None),
        loss=is_positive * random.lognormal(size=rows),
        blurred=is_positive + random.normal(0, 0.1, rows),
        answer=answer,
        gold=np.where(is_positive, answer, (answer + random.integers(1, 4, rows)) % 4),
        tokens=[[1, 2]] * rows,
    )
    assert named(data) == []


def test_classes_and_tags_are_searched_too():
    random, part = np.random.default_rng(0), np.arange(6000) % 4
    classes, tags = simulation.classes(random, 6000, 4), simulation.tags(random, 6000, 4)
    shuffled = np.where((part == 0) & (random.random(6000) < 0.3), 0, classes.labels)
    added = tags.labels | ((part == 0)[:, None] & (random.random((6000, 4)) < 0.1))
    for data in (
        cc.Predictions.from_probabilities(classes.scores, shuffled),
        cc.Predictions.from_multilabel(tags.scores, added),
    ):
        assert named(with_columns(data, part=part))[0][:2] == ["part", "0"]


def test_a_file_without_other_columns_has_no_segments():
    table = cc.find_segments(sample(np.random.default_rng(0), 200))
    assert table.empty and {"column", "value"} <= set(table) and table.attrs["headline"] == ""


@pytest.mark.slow
@pytest.mark.parametrize("sampling", SAMPLINGS)
@pytest.mark.parametrize("mean", [0, -4])
def test_noise_columns_are_reported_one_time_in_twenty_at_most(sampling, mean):
    make = partial(sample, rows=3000, sampling=sampling, mean=mean, slope=0.6, shift=0.5)
    assert share_with_a_segment(make, 40) <= 0.05


def test_disability_is_the_worst_segment_of_the_employment_model(real_data):
    data = cc.read_predictions(real_data / "employment_segments.parquet", label="employed")
    assert named(data)[0] == ["DIS", "1", "all"]


def test_the_example_is_calibrated_overall_but_off_for_the_self_employed():
    data = cc.read_predictions(EXAMPLES["Example: employers, one segment off"].file)
    assert cc.evaluate(data).state == "good"
    assert named(data)[0] == ["employer", "self-employed", "all"]
    assert cc.compare(data, by=["employer"], methods=["platt"]).segments.helps
