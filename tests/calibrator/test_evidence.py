"""A guarantee stays with the calibrator, the cut and the rows that it was found for."""

import json
import pickle
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import calib_core as cc
from calib_core.calibrator import from_json
from calib_core.decisions import choose_policy, goal_of

from .. import made

DATA = made.binary_data()
PLATT = cc.fit(DATA, "platt")
CHOICE = cc.choose_threshold(PLATT.calibrate(DATA), recall=0.6)
SAVED = Path(__file__).parent / "saved"


def assert_withheld(calibrator, cause):
    for rule in (calibrator.threshold, from_json(calibrator.to_json()).threshold):
        assert (rule.confidence, rule.evidence) == (None, "observed")
        assert sum(cause in note for note in rule.notes) == 1


def test_a_choice_keeps_its_guarantee_only_on_its_own_scores():
    assert from_json(PLATT.with_threshold(CHOICE).to_json()).threshold == CHOICE
    on_raw = cc.choose_threshold(DATA, recall=0.6)
    assert cc.fit(DATA, "none").with_threshold(on_raw).threshold.evidence == "guaranteed"
    assert_withheld(PLATT.with_threshold(on_raw), "other scores")
    assert_withheld(cc.fit(DATA, "beta").with_threshold(CHOICE), "other scores")
    assert_withheld(PLATT.with_threshold(replace(CHOICE, value=0.9)), "changed since")


@pytest.mark.parametrize("edit", [{"value": 0.9}, {"target": 0.99}, {"of_class": "0"}])
def test_an_edited_threshold_loads_without_its_guarantee(edit):
    document = json.loads(PLATT.with_threshold(CHOICE).to_json())
    document["threshold"] |= edit
    assert_withheld(from_json(json.dumps(document)), "edited")


@pytest.mark.parametrize("name", ["platt", "isotonic", "none"])
def test_so_does_one_in_a_file_without_a_digest(name):
    document = json.loads((SAVED / "version-1" / f"{name}.json").read_text())
    assert from_json(json.dumps(document)).threshold.evidence == "guaranteed"
    document["threshold"]["value"] += 1e-4
    assert_withheld(from_json(json.dumps(document)), "edited")


def test_only_the_edited_one_of_several_rules_loses_its_guarantee():
    document = json.loads(cc.fit(DATA, "platt", precision=0.85, npv=0.85).to_json())
    document["policy"]["clear"]["value"] += 0.01
    flag, clear = from_json(json.dumps(document)).rules
    assert (flag.evidence, clear.evidence) == ("guaranteed", "observed")


def test_the_evidence_level_and_the_sampling_columns_survive_a_round_trip():
    frame = made.binary_frame().assign(w=np.arange(2000) % 3 + 1.0, who=np.arange(2000) // 2)
    data = cc.read_predictions(frame, weight="w", group="who")
    loaded = from_json(cc.fit(data, "platt", precision=0.8).to_json())
    assert (loaded.threshold.evidence, loaded.threshold.confidence) == ("approximate", None)
    assert (loaded.origin.weight, loaded.origin.group) == ("w", "who")


@pytest.mark.parametrize("seed", range(5))
def test_a_step_map_selects_no_more_than_the_raw_scores_prove(seed):
    data = made.binary_data(3000, seed=seed)
    calibrator = cc.fit(data, "isotonic")
    found = choose_policy(calibrator.calibrate(data), goal_of(precision=0.85), raw=data)
    calibrator = calibrator.with_policy(found.policy)
    assert calibrator.threshold.evidence == "guaranteed"
    assert calibrator.threshold.selected <= cc.choose_threshold(data, precision=0.85).selected
    assert calibrator.predict(data).mean() == calibrator.threshold.selected


@pytest.mark.parametrize("method", ["none", "platt", "isotonic"])
@pytest.mark.parametrize("scale", ["probability", "percent", "log-probability", "logit"])
@pytest.mark.parametrize("decimals", [1, 2, 4])
def test_float32_scores_get_the_same_decisions(method, scale, decimals):
    z, labels = made.binary(sharpen=1.3)
    scores = {"probability": expit(z), "percent": 100 * expit(z), "logit": z}
    scores = scores.get(scale, np.log(expit(z))).round(decimals)
    data = made.from_scores(scores, scale, labels)
    calibrator = cc.fit(data, method)
    calibrated = calibrator.calibrate(data)
    goals = [{"recall": r, "of_class": k} for r in (0.2, 0.5, 0.6, 0.7, 0.9) for k in (0, 1)]
    for goal in [*goals, {"precision": 0.8, "npv": 0.85}, {"costs": {"fp": 7, "fn": 3}}]:
        deciding = calibrator.with_policy(choose_policy(calibrated, goal_of(**goal)).policy)
        assert (deciding.decide(scores) == deciding.decide(scores.astype(np.float32))).all()


def numbers_in(text):
    return map(float, re.findall(r"(?:least|below) (-?[\d.e-]*\d)", text))


def test_the_raw_rule_is_stated_in_the_files_own_columns():
    z, labels = made.binary()
    logits = pd.DataFrame({"label": labels, "logit_0": -z / 2, "logit_1": z / 2})
    data = cc.read_predictions(logits)
    calibrator = cc.fit(data, "platt", precision=0.9)
    assert '"logit_1" minus "logit_0" is at least' in calibrator.raw_rule(data)
    assert ((z >= next(numbers_in(calibrator.raw_rule(data)))) == calibrator.predict(data)).all()

    percent = (100 * expit(z)).round()
    data = cc.read_predictions(pd.DataFrame({"label": labels, "p": percent}), scale="percent")
    calibrator = cc.fit(data, "platt", precision=0.9, npv=0.9)
    flag, clear = numbers_in(calibrator.raw_rule(data))
    expected = np.where(percent >= flag, "1", np.where(percent < clear, "0", None))
    assert (calibrator.decide(data) == expected).all()

    sure = expit(abs(z)).round(2)
    columns = {"label": labels, "prediction_label": (z > 0) * 1, "prediction_score": sure}
    data = cc.read_predictions(pd.DataFrame(columns))
    for recall in (0.5, 0.95):
        calibrator = cc.fit(data, "platt", recall=recall)
        positive, negative = numbers_in(calibrator.raw_rule(data))
        expected = np.where(z > 0, sure >= positive, sure < negative)
        assert (calibrator.predict(data) == expected).all()


def test_calibrators_and_calibrated_predictions_pickle():
    data = made.multiclass_data()
    calibrator = cc.fit(data, "temperature", precision=0.7, each_class=True)
    copy, calibrated = pickle.loads(pickle.dumps((calibrator, calibrator.calibrate(data))))
    assert copy.policy == calibrator.policy
    assert (calibrated.probabilities == calibrator.predict_proba(data.scores)).all()
