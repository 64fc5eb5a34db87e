"""No figure that is shown as held out rests on rows of the fit."""

import numpy as np
import pytest
from pytest import approx

import calib_core as cc
from calib_core.data import take

from .. import made

ROWS = made.binary_frame(3000)


def fitted(first, second, **options):
    data, test = (cc.read_predictions(frame, **options) for frame in (first, second))
    return cc.fit(data, "isotonic", recall=0.8, test=test)


def measured_rows(first, second, **options):
    data, test = (cc.read_predictions(frame, **options) for frame in (first, second))
    return cc.compare(data, test=test, methods=["none"]).test.rows


@pytest.mark.parametrize(
    "frame",
    [
        ROWS,
        ROWS.round(1).assign(id=np.arange(3000)),
        ROWS.round(2).assign(case=[f"K-{number:04}" for number in range(3000)]),
    ],
    ids=["by score", "by number", "by code"],
)
@pytest.mark.parametrize("shared", [30, 1000])
def test_shared_rows_are_left_out(frame, shared):
    found, clean = (fitted(frame[:1000], frame[start:]) for start in (1000 - shared, 1000))
    assert found.held_out == clean.held_out
    assert found.threshold.value == clean.threshold.value
    assert found.threshold.evidence == "guaranteed"


@pytest.mark.parametrize("make", [made.multiclass_data, made.top_label_data])
def test_shared_rows_of_many_classes_are_left_out(make):
    rows = make(900, 4)
    comparison = cc.compare(take(rows, np.arange(600)), test=rows, methods=["none"])
    assert (comparison.test.scores == rows.scores[600:]).all()
    assert "Test file: 600 rows left out, whose exact scores" in " ".join(comparison.notes)


def test_shared_rows_are_found_in_a_float32_copy():
    copy = ROWS.astype({"score": np.float32})
    assert measured_rows(ROWS[:1000], copy) == approx(2000, abs=5)


def test_top_labels_are_found_in_a_file_with_other_classes():
    logits, labels = made.multiclass(600, 1000)
    columns = np.random.default_rng(0).random(600), logits.argmax(axis=1), labels
    data, test = (
        cc.Predictions.from_top_label(*(column[rows] for column in columns))
        for rows in (slice(300), slice(200, None))
    )
    assert cc.compare(data, test=test, methods=["none"]).test.rows == 300


def test_rows_of_a_shared_group_are_left_out():
    frame = ROWS.assign(patient_id=np.arange(3000) // 10)
    first, second = frame[:2000:2], frame[1001::2]
    assert measured_rows(first, second) == 500
    assert fitted(first, second).held_out == fitted(first, frame[2001::2]).held_out


def test_files_that_share_every_group_are_asked_about():
    frame = ROWS.assign(patient_id=np.arange(3000) // 10)
    with pytest.raises(cc.CalibrationError, match=r"1,500 have a \"patient_id\".*group=''"):
        fitted(frame[::2], frame[1::2])
    assert measured_rows(frame[::2], frame[1::2], group="") == 1500


def test_a_base_rate_holds_for_the_rows_that_remain():
    data, test = (cc.read_predictions(rows).at_base_rate(0.1) for rows in (ROWS[:1000], ROWS))
    rest = cc.compare(data, test=test, methods=["none"]).test
    assert np.average(rest.labels, weights=rest.weights) == approx(0.1)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (ROWS, ROWS[::-1]),
        (ROWS[:2950], ROWS),
        *((ROWS, ROWS.round(decimals)) for decimals in (2, 4, 6)),
        (ROWS[:2000].round(2), ROWS.round(2)),
    ],
)
def test_it_stops_if_few_rows_remain_or_they_cannot_be_told_apart(first, second):
    with pytest.raises(cc.CalibrationError, match="leave out test="):
        fitted(first, second)


def test_ids_show_that_rows_are_only_alike():
    frame = ROWS.round(2).sort_values(["score", "label"]).assign(key=np.arange(3000) + 5000)
    with pytest.raises(cc.CalibrationError, match="name it with group="):
        fitted(frame[::2], frame[1::2])
    assert measured_rows(frame[::2], frame[1::2], group="key") == 1500


@pytest.mark.parametrize("group", [None, "id"])
@pytest.mark.parametrize("is_sorted", [False, True])
@pytest.mark.parametrize("decimals", [1, 12])
def test_row_numbers_are_no_shared_ids(decimals, is_sorted, group):
    files = [rows.round(decimals) for rows in (ROWS[:2000], ROWS[2000:])]
    if is_sorted:
        files = [rows.sort_values(["score", "label"]) for rows in files]
    numbered = [rows.assign(id=np.arange(len(rows))) for rows in files]
    assert measured_rows(*numbered, group=group) == 1000


@pytest.mark.parametrize("decimals", [1, 2, 3, 12])
@pytest.mark.parametrize("rows", [50, 2000])
def test_independent_files_are_left_whole(decimals, rows):
    def drawn(seed):
        frame = made.binary_frame(rows, seed=seed)
        return cc.Predictions.from_probabilities(frame["score"].round(decimals), frame["label"])

    for seed in range(0, 200, 2):
        assert cc.compare(drawn(seed), test=drawn(seed + 1), methods=["none"]).test.rows == rows
