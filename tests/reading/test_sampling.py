"""Weights, groups and times: read when named."""

import numpy as np
import pandas as pd
import pytest

import calib_core as cc
from calib_core.reading import read_table, read_test_file

from .models import FEATURES, ROWS, P, Y, assert_binary, csv
from .test_awkward import question, suggestions

PLAIN = {"y": Y, "p": P}
WEIGHTS = 1 + FEATURES["ratio"]
DAYS = pd.date_range("2024-01-01", periods=ROWS)


def test_named_columns_are_read_and_recorded():
    content = csv({**PLAIN, "w": WEIGHTS, "who": np.arange(ROWS) // 3, "when": DAYS})
    data = cc.read_predictions(content, weight="w", group="who", time="when")
    for read in (data, read_test_file(read_table(content), data.model_output)):
        assert_binary(read)
        origin = read.model_output.origin
        assert (origin.weight, origin.group, origin.time) == ("w", "who", "when")
        assert (read.weights == WEIGHTS).all()
        assert (read.groups == np.arange(ROWS) // 3).all()
        assert (read.times == DAYS).all()
        assert (list(read.columns), read.design.doubts) == (["who", "when"], ())


@pytest.mark.parametrize(
    ("setting", "cells", "message"),
    [
        ("weight", "1 1 -2 1", 'Line 4, column "x" has "-2"'),
        ("weight", "1 1 1 NA", "Line 5, "),
        ("weight", "5 0 0 0", "Line 3, .* every other weight is 0"),
        ("group", "b a a a", "Line 3, .* one group"),
        ("time", "2020 2021 soon 2022", 'Line 4, column "x" has "soon"'),
    ],
)
def test_a_bad_cell_is_named_by_its_line_with_a_way_out(setting, cells, message):
    content = csv({"y": [0, 1, 0, 1], "p": [None, 0.2, 0.6, 0.7], "x": cells.split()})
    (answer,) = suggestions(question(content, message, **{setting: "x"}))
    assert cc.read_predictions(content, **answer).rows == 3


@pytest.mark.parametrize("times", [DAYS.to_period("D"), DAYS.date, DAYS.tz_localize("Asia/Tokyo")])
def test_typed_times_keep_their_day(times):
    data = cc.read_predictions(pd.DataFrame({**PLAIN, "when": times}), time="when")
    assert (data.times == DAYS).all()


def test_day_and_month_are_not_guessed():
    content = csv({"y": [0, 1, 0], "p": [0.2, 0.6, 0.7], "d": ["1/2/2024", "3/2/2024", "4/2/2024"]})
    assert suggestions(question(content, time="d")) == [{"day_first": True}, {"day_first": False}]
    assert cc.read_predictions(content, time="d", day_first=True).times[1] == np.datetime64(
        "2024-02-03"
    )
