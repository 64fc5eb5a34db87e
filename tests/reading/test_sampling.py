"""Weights, groups and times: read when named, and doubted when they seem to go unused."""

import numpy as np
import pandas as pd
import pytest

import calib_core as cc
from calib_core.examples import EXAMPLES
from calib_core.reading import interpret, read_table

from .models import FEATURES, ROWS, P, Y, assert_binary, csv
from .test_awkward import question, suggestions

PLAIN = {"y": Y, "p": P}
WEIGHTS = 1 + FEATURES["ratio"]
DAYS = pd.date_range("2024-01-01", periods=ROWS)


def test_named_columns_are_read_and_recorded():
    content = csv({**PLAIN, "w": WEIGHTS, "who": np.arange(ROWS) // 3, "when": DAYS})
    data = cc.read_predictions(content, weight="w", group="who", time="when")
    for read in (data, interpret(read_table(content), like=data.model_output)):
        assert_binary(read)
        origin = read.model_output.origin
        assert (origin.weight, origin.group, origin.time) == ("w", "who", "when")
        assert (read.weights == WEIGHTS).all()
        assert (read.groups == np.arange(ROWS) // 3).all()
        assert (read.times == DAYS).all()
        assert (list(read.columns), read.design.doubts) == (["who", "when"], ())
    assert "lacks" in interpret(read_table(csv(PLAIN)), like=data.model_output).design.doubts[0]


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


def test_day_and_month_are_not_guessed():
    content = csv({"y": [0, 1, 0], "p": [0.2, 0.6, 0.7], "d": ["1/2/2024", "3/2/2024", "4/2/2024"]})
    assert suggestions(question(content, time="d")) == [{"day_first": True}, {"day_first": False}]
    assert cc.read_predictions(content, time="d", day_first=True).times[1] == np.datetime64(
        "2024-02-03"
    )


@pytest.mark.parametrize(
    ("name", "weights"), [("sample_weight", WEIGHTS), ("Gewicht", WEIGHTS / 2), ("k", 20 - 19 * Y)]
)
def test_unused_weights_are_doubted_until_used_or_declined(name, weights):
    content = csv({**PLAIN, name: weights})
    (doubt,) = cc.read_predictions(content).design.doubts
    assert suggestions(doubt) == [{"weight": name}, {"weight": ""}]
    assert "count" not in doubt
    assert not any(cc.read_predictions(content, **s).design.doubts for s in suggestions(doubt))


def sampled(rows, owners=None):
    """Predictions; the rows of one owner share their score and label but for some noise."""
    random = np.random.default_rng(rows)
    scores = random.random(rows)
    labels = (random.random(rows) < scores) * 1
    if owners is not None:
        scores, labels = 0.9 * scores[owners] + 0.1 * random.random(rows), labels[owners]
    return {"y": labels, "p": scores}


OWNERS = np.random.default_rng(2).integers(0, 200, 1000)
WORDS = np.array([a + b + "n" for a in "bcdfghjklmprstvwxyzq" for b in "aeiouyäöüé"])


@pytest.mark.parametrize(
    ("ids", "owners"),
    [
        (np.arange(1000) // 4, None),
        (np.arange(1000) % 100, None),
        (np.sort(pd.factorize(OWNERS)[0]), None),
        ([f"K-{n:04}" for n in OWNERS], None),
        ([f"{n * 2654435761 % 16**8:08x}" for n in OWNERS], None),
        (4_000_000 + 7919 * OWNERS, None),
        (OWNERS, OWNERS),
        (WORDS[OWNERS], OWNERS),
    ],
)
def test_a_repeating_id_is_found_under_any_header(ids, owners):
    content = csv({"пациент": ids, **sampled(1000, owners)})
    (doubt,) = cc.read_predictions(content).design.doubts
    assert suggestions(doubt) == [{"group": "пациент"}, {"group": ""}]
    assert not any(cc.read_predictions(content, **s).design.doubts for s in suggestions(doubt))


@pytest.mark.parametrize("rows", [100, 1000, 20_000])
@pytest.mark.parametrize("order", [None, "a", "b", "c", "y", "p"])
def test_ordinary_features_raise_no_doubt(rows, order):
    random, columns = np.random.default_rng(0), sampled(rows)
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 700, rows), "D")
    frame = pd.DataFrame(
        {
            "a": (18 + 50 * columns["p"] + random.integers(0, 20, rows)).astype(int),  # age
            "b": WORDS[random.zipf(1.3, rows) % 200],  # country
            "c": days,
            "d": days.strftime("%d/%m/%Y"),
            "e": days.strftime("%Y%m%d"),
            "f": random.lognormal(4, 1, rows).round(),
            "g": random.lognormal(12.5, 0.2, rows).round(-3),
            "h": random.integers(1, 500, rows),
            "i": random.integers(1930, 2005, rows),
            "j": random.lognormal(2, 1, rows).round(2),
            "id": random.permutation(rows),
            "weight_kg": random.normal(70, 9, rows).round(),
            **columns,
        }
    )
    frame = frame.sort_values(order) if order else frame
    assert cc.read_predictions(csv(frame)).design.doubts == ()


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_examples_raise_no_doubt(name):
    source = EXAMPLES[name].file
    assert not any(data.design.doubts for data in cc.read_models(source).values())
