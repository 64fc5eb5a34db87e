"""Weights, repeating ids and dates are used unasked, or asked about."""

import numpy as np
import pandas as pd
import pytest

import calib_core as cc
from calib_core.data import as_times
from calib_core.examples import EXAMPLES

from .. import made

FRAME = made.binary_frame(1000, sharpen=1)
CLASS_WEIGHTS = np.where(FRAME["label"], 1, 20)
OWNERS = np.random.default_rng(2).integers(0, 200, 1000)
WORDS = np.array([a + b + "n" for a in "bcdfghjklmprstvwxyzq" for b in "aeiouyäöüé"])


def read(frame=FRAME, settings=None, **columns):
    content = frame.assign(**columns).to_csv(index=False).encode()
    return cc.read_predictions(content, **(settings or {}))


def answers(frame=FRAME, **columns):
    with pytest.raises(cc.CalibrationError) as asked:
        read(frame, **columns)
    return [{each.name: each.value} for each in asked.value.note.settings]


@pytest.mark.parametrize("name", ["sample_weight", "Sampling Weight", "ipw", "survey_wt"])
def test_a_column_that_can_only_be_weights_is_used(name):
    data = read(**{name: CLASS_WEIGHTS})
    assert (data.weights == CLASS_WEIGHTS).all()
    assert data.model_output.origin.weight == name
    assert read(settings={"weight": ""}, **{name: CLASS_WEIGHTS}).weights is None


@pytest.mark.parametrize(
    ("name", "weights"),
    [
        *((name, 1 + OWNERS / 50) for name in ("pop_weight", "weight_final", "PERWT", "w")),
        ("k", CLASS_WEIGHTS),
        ("k", np.where(FRAME["score"] > 0.8, 1.5, 12)),
    ],
)
def test_a_column_that_may_be_weights_is_asked_about(name, weights):
    use, decline = answers(**{name: weights})
    assert read(settings=use, **{name: weights}).weights == pytest.approx(weights)
    assert read(settings=decline, **{name: weights}).weights is None


def test_sampling_rates_are_inverted():
    use, _ = answers(sampling_rate=1 / CLASS_WEIGHTS)
    data = read(settings=use, sampling_rate=1 / CLASS_WEIGHTS)
    assert data.weights == pytest.approx(CLASS_WEIGHTS)


def test_two_weight_columns_are_asked_about_only_if_they_differ():
    assert read(sample_weight=CLASS_WEIGHTS, ipw=CLASS_WEIGHTS / 3).weights is not None
    assert {"weight": "ipw"} in answers(sample_weight=CLASS_WEIGHTS, ipw=1 + OWNERS)


def test_one_overwhelming_weight_is_refused_and_tiny_ones_do_no_harm():
    with pytest.raises(cc.CalibrationError, match=r"weight 1e\+308"):
        read(sample_weight=np.where(FRAME.index == 5, 1e308, 1.5))
    is_tiny = FRAME["score"] < 0.2
    result = cc.evaluate(read(sample_weight=np.where(is_tiny, 1e-250, 1), user_id=OWNERS))
    assert result.ece == pytest.approx(cc.evaluate(read(FRAME[~is_tiny])).ece)
    assert result.verdict == "no evidence of miscalibration"


def related(owners):
    """The rows of one owner share their label and, but for some noise, their score."""
    noise = np.random.default_rng(0).random(len(owners))
    rows = FRAME.iloc[owners].reset_index(drop=True)
    return rows.assign(score=0.9 * rows["score"] + 0.1 * noise)


@pytest.mark.parametrize(
    ("ids", "frame"),
    [
        (np.arange(1000) // 4, FRAME),
        (np.arange(1000) % 100, FRAME),
        (np.sort(pd.factorize(OWNERS)[0]), FRAME),
        ([f"K-{n:04}" for n in OWNERS], FRAME),
        ([f"{n * 2654435761 % 16**8:08x}" for n in OWNERS], FRAME),
        (4_000_000 + 7919 * OWNERS, FRAME),
        (OWNERS, related(OWNERS)),
        (WORDS[OWNERS], related(OWNERS)),
    ],
)
def test_a_repeating_id_is_the_group_under_any_header(ids, frame):
    assert (read(frame, пациент=ids).groups == pd.factorize(pd.Series(ids))[0]).all()
    assert read(frame, {"group": ""}, пациент=ids).groups is None


def test_of_nested_ids_the_one_that_matters_is_the_group():
    visits = OWNERS * 2 + np.arange(1000) % 2
    data = read(related(OWNERS), visit_id=visits, patient_id=OWNERS)
    assert data.model_output.origin.group == "patient_id"


def test_space_around_an_id_is_ignored():
    groups = ["a", "a\xa0", " b", "b"]
    data = cc.Predictions.from_probabilities([0.1, 0.2, 0.7, 0.9], [0, 0, 1, 1], groups=groups)
    assert data.groups.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("rows", [100, 1000, 20_000])
@pytest.mark.parametrize("order", [None, "a", "b", "c", "label", "score"])
def test_ordinary_features_are_left_alone(rows, order):
    random, frame = np.random.default_rng(0), made.binary_frame(rows, sharpen=1, seed=1)
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 700, rows), "D")
    frame = frame.assign(
        a=(18 + 50 * frame["score"] + random.integers(0, 20, rows)).astype(int),  # age
        b=WORDS[random.zipf(1.3, rows) % 200],  # country
        c=days,
        d=days.strftime("%d/%m/%Y"),
        e=days.strftime("%Y%m%d"),
        f=random.lognormal(4, 1, rows).round(),
        g=random.lognormal(12.5, 0.2, rows).round(-3),
        h=random.integers(1, 500, rows),
        i=random.integers(1930, 2005, rows),
        j=random.lognormal(2, 1, rows).round(2),
        id=random.permutation(rows),
        weight_kg=random.normal(70, 9, rows).round(),
        tier=1 + (frame["score"] * 4).astype(int),
        store_id=random.integers(0, 8, rows),
    )
    data = read(frame.sort_values(order) if order else frame)
    assert (data.weights, data.groups, data.model_output.origin.time) == (None, None, "c")


def test_a_date_of_birth_does_not_date_the_rows():
    assert (
        read(birth_date=pd.date_range("1950-01-01", periods=1000), built=1900 + OWNERS).times
        is None
    )


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_examples_are_plain_samples(name):
    for data in cc.read_models(EXAMPLES[name].file).values():
        assert (data.weights, data.groups) == (None, None)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["2024-02-01T00:00:00+01:00"], "2024-02-01T00:00"),
        (["2024-02-01 00:30 CET"], "2024-02-01T00:30"),
        (["2024-02-01T10:00:00.123Z"], "2024-02-01T10:00:00.123"),
        (["Feb 1, 2024 10:00 PM"], "2024-02-01T22:00"),
        (["Thu Feb 01 2024 10:00:00 GMT+0900"], "2024-02-01T10:00"),
        (["Thu Feb 01 2024 10:00:00 GMT+0900 (Japan Standard Time)"], "2024-02-01T10:00"),
        (["01-Jan-70"], "1970-01-01"),
        (["01-Jan-24"], "2024-01-01"),
        ([45323], "2024-02-01"),
        (pd.period_range("2024-02", periods=1, freq="M"), "2024-02-01"),
        (pd.DatetimeIndex(["2024-02-01"], tz="Europe/Berlin"), "2024-02-01"),
    ],
)
def test_times_keep_the_files_own_clock(written, expected):
    assert as_times(written)[0] == np.datetime64(expected)
