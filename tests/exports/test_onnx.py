import json

import numpy as np
import pytest

from .cases import CASES, CLASSES, binary_maps, calibrator_of
from .runtimes import assert_matches, onnx_session, run_onnx


@pytest.mark.parametrize("name", CASES)
def test_matches_the_library(name):
    calibrator, scores = CASES[name]
    assert_matches(calibrator, scores, *run_onnx(calibrator, scores))


@pytest.mark.parametrize("rows", [0, 1])
@pytest.mark.parametrize("name", ["binary-steps-logit", "multiclass-one-versus-rest-probability"])
def test_smallest_batches(name, rows):
    calibrator, scores = CASES[name]
    calibrated, decisions = onnx_session(calibrator).run(None, {"scores": scores[:rows]})
    np.testing.assert_allclose(calibrated, calibrator.predict_proba(scores[:rows]), atol=1e-9)
    assert decisions.shape == (rows,)


def test_two_column_names_ask_for_two_columns():
    calibrator, scores = calibrator_of(binary_maps(False)["beta"]), np.array([[0.2, 0.8]])
    assert_matches(calibrator, scores, *run_onnx(calibrator, scores, columns=["no", "yes"]))


def test_model_names_its_classes_and_scale():
    session = onnx_session(CASES["one-class-percent"][0])
    facts = session.get_modelmeta().custom_metadata_map
    assert (tuple(json.loads(facts["classes"])), facts["scale"]) == (CLASSES, "percent")
