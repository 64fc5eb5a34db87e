"""A damaged calibrator file of any version is refused with a message, or it works."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import calib_core as cc
from calib_core.calibrator import from_json

SAVED = st.sampled_from(sorted((Path(__file__).parent / "saved").glob("*/*.json")))
VALUES = st.recursive(
    st.sampled_from([None, True, -1, 0, 1, 2, 0.5, -1e308, 1e308, 10**30, 10**400])
    | st.sampled_from(["", "logit", "score", "binary", "sets", "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("kind"), inner),
    max_leaves=5,
)


def assert_refused_or_works(text):
    try:
        loaded = from_json(text)
    except cc.CalibrationError as error:
        assert str(error).endswith(".")
        return
    width = len(loaded.classes) if loaded.kind in ("multiclass", "multilabel") else 1
    shares = np.full((2, width), 1 / max(width, 2))
    scores = {"percent": 100 * shares, "log-probability": np.log(shares)}.get(loaded.scale, shares)
    codes = np.zeros((2, len(loaded.inputs.segments)), int)
    calibrated = loaded.apply(loaded.inputs.cleaned(scores), codes)
    assert ((calibrated >= 0) & (calibrated <= 1)).all()
    assert from_json(loaded.to_json()).to_json() == loaded.to_json()


def places(value):
    for key in value if isinstance(value, dict) else range(min(len(value), 3)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@settings(max_examples=120)
@given(SAVED, st.floats(0, 1), st.integers(0, 12), st.text('{}[]",:-.09e\\', max_size=3))
def test_damaged_text(path, where, lost, added):
    text = path.read_text("utf-8")
    place = int(where * len(text))
    assert_refused_or_works(text[:place] + added + text[place + lost :])


@settings(max_examples=120)
@given(SAVED, st.integers(0, 999), VALUES)
def test_a_replaced_entry(path, place, value):
    document = json.loads(path.read_text("utf-8"))
    spots = list(places(document))
    holder, key = spots[place % len(spots)]
    holder[key] = value
    assert_refused_or_works(json.dumps(document))


@settings(max_examples=80)
@given(SAVED, st.integers(0, 999))
def test_a_lost_entry(path, place):
    document = json.loads(path.read_text("utf-8"))
    spots = list(places(document))
    holder, key = spots[place % len(spots)]
    del holder[key]
    assert_refused_or_works(json.dumps(document))


@pytest.mark.parametrize("count", [10**400, 10**30, -1])
def test_an_impossible_count_is_refused(count):
    document = json.loads((Path(__file__).parent / "saved/version-1/platt.json").read_text())
    document["threshold"]["true_positives"] = count
    with pytest.raises(cc.CalibrationError, match="damaged"):
        from_json(json.dumps(document))


@settings(max_examples=80)
@given(SAVED, SAVED, st.integers(0, 99))
def test_an_entry_of_another_file(path, other, place):
    document, donor = (json.loads(each.read_text("utf-8")) for each in (path, other))
    key = list(donor)[place % len(donor)]
    assert_refused_or_works(json.dumps(document | {key: donor[key]}))


@given(st.binary(max_size=40) | st.just(b"[" * 5000))
def test_any_bytes(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "any.json"
    path.write_bytes(content)
    with pytest.raises(cc.CalibrationError):
        cc.load(path)
