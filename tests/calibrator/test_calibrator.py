import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import calib_core as cc
from calib_core.calibrator import from_json

from .. import made
from ..exports import port


def saved(version):
    """Files that a release wrote. Add new ones, but never change or remove one."""
    return sorted((Path(__file__).parent / "saved" / f"version-{version}").glob("*.json"))


def with_threshold(method, make=made.binary_data):
    comparison = cc.compare(make(), methods=[method])
    calibrator = comparison.calibrators[method]
    choice = cc.choose_threshold(calibrator.calibrate(comparison.test), recall=0.8)
    return calibrator.with_threshold(choice)


GOOD = with_threshold("isotonic").to_json()


@pytest.mark.parametrize(
    ("method", "make"),
    [(name, made.binary_data) for name in made.BINARY_METHODS]
    + [(name, made.multiclass_data) for name in made.METHODS],
)
def test_loading_gives_identical_outputs(method, make, tmp_path):
    calibrator, scores = with_threshold(method, make), make(seed=1).scores
    calibrator.save(tmp_path / "c.json")
    loaded = cc.load(tmp_path / "c.json")
    assert (loaded.predict_proba(scores) == calibrator.predict_proba(scores)).all()
    assert (loaded.predict(scores) == calibrator.predict(scores)).all()
    assert loaded.to_json() == calibrator.to_json()


def test_every_method_has_a_saved_file():
    assert {cc.load(path).method for path in saved(1)} == set(made.METHODS)


@pytest.mark.parametrize("path", saved(2), ids=lambda path: path.stem)
def test_a_saved_policy_opens_whole(path):
    stored, loaded = json.loads(path.read_text()), cc.load(path)
    checks, again = stored["checks"], json.loads(loaded.to_json())
    assert loaded.predict_proba(checks["inputs"]) == approx(np.array(checks["outputs"]), abs=1e-9)
    if stored["policy"]:
        decided = loaded.decide(checks["inputs"], predicted=checks.get("predicted"))
        assert decided.tolist() == checks.get("decided_classes", checks["decisions"])
    del stored["fitted"]["fingerprint"]
    for entry in set(stored) - {"checks"}:
        assert again[entry] == stored[entry]


@pytest.mark.parametrize("path", saved(3), ids=lambda path: path.stem)
def test_a_saved_file_of_version_3_opens_whole(path):
    stored, loaded = json.loads(path.read_text()), cc.load(path)
    again = json.loads(loaded.to_json())
    checks, new_checks = stored.pop("checks"), again.pop("checks")
    assert again == stored
    for entry in ("inputs", "outputs"):
        assert np.ravel(new_checks.pop(entry)).tolist() == approx(np.ravel(checks[entry]).tolist())
    assert new_checks == {entry: checks[entry] for entry in set(checks) - {"inputs", "outputs"}}

    for row, scores in enumerate(checks["inputs"]):
        if stored["columns"]["tokens"]:
            scores = [scores]
        predicted = checks["predicted"][row] if "predicted" in checks else None
        codes = checks["segments"][row] if "segments" in checks else ()
        output, decision, *_ = port.apply(stored, scores, predicted, codes)
        assert output == approx(checks["outputs"][row], abs=1e-9)
        assert decision == (checks["decisions"][row] if stored["policy"] else None)


@pytest.mark.parametrize("path", saved(1), ids=lambda path: path.stem)
def test_a_saved_file_opens_whole(path):
    stored, loaded = json.loads(path.read_text()), cc.load(path)
    checks = stored["checks"]
    assert loaded.predict_proba(checks["inputs"]) == approx(np.array(checks["outputs"]), abs=1e-9)
    again = json.loads(loaded.to_json())
    if stored["threshold"]:
        assert list(loaded.predict(checks["inputs"])) == checks["decisions"]
        assert loaded.raw_threshold == approx(stored["threshold"].pop("raw_value"))
        del again["threshold"]["raw_value"]
    del stored["fitted"]["fingerprint"]
    for entry in set(stored) - {"checks", "version"}:
        assert again[entry] == stored[entry]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GOOD[:300], "damaged: it is not complete JSON"),
        ("[1, 2]", "not a calibrator file"),
        (GOOD.replace('"version": 1', '"version": 99'), "version 99, from a later release"),
        (GOOD.replace('"shape"', '"form"'), "'shape' is missing"),
        (GOOD.replace('"probability"', '"logits"'), '"scale" is not valid'),
        (with_threshold("platt").to_json().replace('"a": 0', '"a": 1'), "do not give the outputs"),
    ],
)
def test_a_damaged_or_later_file_gets_a_clear_error(text, cause):
    with pytest.raises(cc.CalibrationError, match=cause):
        from_json(text)


@given(st.data(), st.sampled_from([None, -1, 1e999, "x", [], [[1]], {}, True]))
def test_any_wrong_entry_is_refused_or_harmless(draw, wrong):
    document = json.loads(GOOD)
    holder = draw.draw(st.sampled_from([document, document["parameters"], document["columns"]]))
    holder[draw.draw(st.sampled_from(sorted(holder)))] = wrong
    try:
        loaded = from_json(json.dumps(document))
    except cc.CalibrationError:
        return
    assert loaded.predict_proba(0.4) == from_json(GOOD).predict_proba(0.4)


@pytest.mark.parametrize("scores", [0.3, [0.3], [[0.3]], [[0.7, 0.3]], np.empty(0)])
def test_the_shape_is_kept(scores):
    assert cc.fit(made.binary_data(), "platt").predict_proba(scores).shape == np.shape(scores)


def test_a_frame_is_matched_by_class_name():
    data = made.multiclass_data()
    calibrator, frame = cc.fit(data, "vector"), pd.DataFrame(data.scores)
    assert (calibrator.predict_proba(frame[[2, 0, 3, 1]]) == calibrator.predict_proba(frame)).all()


@pytest.mark.parametrize("method", ["none", "temperature", "platt", "beta", "spline", "isotonic"])
def test_the_raw_threshold_selects_the_same_rows(method):
    calibrator, scores = with_threshold(method), made.binary_data().scores
    assert ((scores >= calibrator.raw_threshold) == calibrator.predict(scores)).all()


def test_misuse_is_refused(tmp_path):
    calibrator = cc.fit(made.multiclass_data(), "temperature")
    for call, cause in [
        (lambda: calibrator.predict_proba([[0.5, 0.5]]), "takes 4 scores per row"),
        (lambda: calibrator.predict_proba([[3, -1, 0, 2]]), "not on the probability scale"),
        (lambda: calibrator.predict([[1, 0, 0, 0]]), "no threshold"),
        (lambda: calibrator.calibrate(cc.Predictions.from_logits([[1, 0, 0, 0]])), "logit scale"),
        (lambda: calibrator.save(tmp_path / "absent" / "c.json"), "Cannot write"),
        (lambda: cc.load(tmp_path / "absent.json"), "Cannot read"),
    ]:
        with pytest.raises(cc.CalibrationError, match=cause):
            call()
