"""Every form of calibrator, through the file, a port of its specification, and back."""

import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import calib_core as cc
from calib_core.calibrator import from_json

from ..exports import port
from .examples import EXAMPLES, fitted, table

DOC = Path(__file__).parents[2] / "docs" / "calibrator-file.md"


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_calibrator_is_saved_in_the_oldest_version_that_expresses_it(name):
    calibrator, text = fitted(name), fitted(name).to_json()
    loaded = from_json(text)
    assert json.loads(text)["version"] == EXAMPLES[name][0]
    assert (loaded.policy, loaded.inputs) == (calibrator.policy, calibrator.inputs)
    assert loaded.to_json() == text


def ported(file, row):
    columns = file["columns"]
    scores = [row[name] for name in columns["scores"]]
    predicted = str(row[columns["predicted"]]) if columns["predicted"] else None
    codes = [port.segment_code(each, row[each["name"]]) for each in file.get("segment_columns", ())]
    return port.apply(file, scores if len(scores) > 1 else scores[0], predicted, codes)


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_port_of_the_documentation_gives_the_same_results(name):
    calibrator, frame = fitted(name), table(EXAMPLES[name][1])[0][:150].copy()
    if "country" in frame:
        frame.loc[:20, "country"] = "unseen"
    file = json.loads(calibrator.to_json())
    results = [ported(file, row) for row in frame.to_dict("records")]
    outputs, decisions, *classes = zip(*results, strict=True)
    assert np.array(outputs) == approx(calibrator.predict_proba(frame), abs=1e-9)
    if calibrator.policy:
        assert list(decisions) == calibrator.predict(frame).tolist()
    if classes:
        assert list(classes[0]) == list(calibrator.decide(frame))


def entries_in(value):
    if isinstance(value, dict):
        for name, inner in value.items():
            yield name
            if name not in ("parameters", "fitted", "held_out"):
                yield from entries_in(inner)
    elif isinstance(value, list) and value:
        yield from entries_in(value[0])


def test_every_entry_is_documented():
    entries = {
        entry for name in EXAMPLES for entry in entries_in(json.loads(fitted(name).to_json()))
    }
    text = DOC.read_text("utf-8")
    assert [entry for entry in entries if f"`{entry}`" not in text] == []


def test_decide_names_the_class_or_leaves_the_row_for_review():
    assert list(fitted("cost").decide([0.01, 0.99])) == ["0", "1"]
    assert list(fitted("recall").decide([0.01, 0.99])) == ["0", "1"]
    assert list(fitted("band").decide([0.01, 0.5, 0.99])) == ["0", None, "1"]
    assert list(fitted("band").predict([0.01, 0.5, 0.99])) == [False, False, True]
    assert fitted("tags").decide([[0.99, 0.01, 0]]).tolist() == [[True, False, False]]
    top_label = fitted("each-top-label")
    assert list(top_label.decide([1, 0.2, 1], predicted=[2, 2, "owl"])) == ["2", None, None]
    with pytest.raises(cc.CalibrationError, match="predicted="):
        top_label.decide([0.9])


def test_a_set_holds_every_class_that_reaches_the_cut():
    calibrator, (frame, _) = fitted("sets"), table("classes")
    sets = calibrator.predict_sets(frame)
    assert (sets == (calibrator.predict_proba(frame) >= calibrator.threshold.value)).all()
    assert sets[np.arange(len(frame)), frame["label"]].mean() == approx(0.91, abs=0.02)
    with pytest.raises(cc.CalibrationError, match="coverage="):
        fitted("each-class").predict_sets(frame)
