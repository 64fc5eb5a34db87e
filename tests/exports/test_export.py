"""What the targets share: fitted methods, refusals and the formula."""

from dataclasses import replace

import numpy as np
import pytest

import calib_core as cc
from calib_core.data import scales
from calib_core.data.origin import Origin
from calib_core.deploy.exports import export, formula
from calib_core.methods import METHODS, maps

from ..made import from_scores
from .cases import CASES, calibrator_of
from .runtimes import run_onnx, run_sql, score_columns

TAKES = {name: method.takes for name, method in METHODS.items() if method.takes != "multilabel"}
del TAKES["base-rate"]  # which is for plain scores
FITS = [(name, 3) for name in TAKES] + [(name, 2) for name in TAKES if TAKES[name] != "multiclass"]


@pytest.mark.parametrize("scale", ["probability", pytest.param("logit", marks=pytest.mark.slow)])
@pytest.mark.parametrize(("method", "width"), FITS)
def test_every_method_decides_alike_on_the_rows_of_its_threshold(duckdb, method, width, scale):
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 4, (600, width)).round()  # many ties
    labels = (logits / 2 + rng.gumbel(size=logits.shape)).argmax(axis=1)
    scores = logits if scale == "logit" else scales.softmax(logits).round(3)
    data = from_scores(scores, scale, labels)
    calibrator = replace(cc.fit(data, method), origin=Origin(scores=tuple("abc"[:width])))
    choice = cc.choose_threshold(calibrator.calibrate(data), recall=0.7, confidence=None)
    calibrator = calibrator.with_threshold(choice)
    kept = slice(1, 2) if width == 2 else slice(None)
    module = {}
    exec(export(calibrator, "python"), module)
    for calibrated, decisions in (
        (module["predict_proba"](scores)[:, kept], module["predict"](scores)),
        run_sql(duckdb, calibrator, score_columns(calibrator, scores)),
        run_onnx(calibrator, scores),
    ):
        wanted = calibrator.predict_proba(scores)[:, kept]
        np.testing.assert_allclose(calibrated.reshape(wanted.shape), wanted, rtol=0, atol=1e-9)
        np.testing.assert_array_equal(decisions, calibrator.predict(scores))
        assert decisions.sum() == choice.true_positives + choice.false_positives


@pytest.mark.parametrize(
    ("to", "count", "shape", "alternative"),
    [
        ("sql", 201, "temperature", "Python or ONNX"),
        ("sql", 100, "steps", "smaller method"),
        ("python", 1000, "matrix", "export to ONNX"),
        pytest.param("onnx", 1500, "steps", "smaller method", marks=pytest.mark.slow),
    ],
)
def test_too_large_an_export_is_refused_with_the_alternative(to, count, shape, alternative):
    steps = maps.Steps(np.linspace(0, 1, 1000), np.linspace(0, 1, 1001))
    mapping = {
        "temperature": maps.Temperature(2, 1e-12),
        "matrix": maps.Softmax(np.eye(count), np.zeros(count), 1e-12),
        "steps": maps.OneVersusRest((steps,) * count),
    }[shape]
    calibrator = calibrator_of(mapping, "multiclass", classes=tuple(map(str, range(count))))
    with pytest.raises(cc.CalibrationError, match=f"too large.*{alternative}.*calib apply"):
        export(calibrator, to)


@pytest.mark.parametrize(
    ("to", "options", "message"),
    [
        ("pmml", {}, 'Choose from "python", "sql", "onnx"'),
        ("sql", {"dialect": "mysql"}, "Unknown dialect"),
        ("sql", {"table": "schema."}, "not a table name"),
        ("sql", {"table": None}, "not a table name"),
        ("sql", {"columns": ["a", "a"]}, "different names"),
        ("sql", {"columns": 3}, "as text"),
        *((to, {"columns": list("abc")}, "names 3 columns") for to in ("python", "sql", "onnx")),
    ],
)
def test_bad_options_are_refused(to, options, message):
    with pytest.raises(cc.CalibrationError, match=message):
        export(calibrator_of(maps.Identity()), to, **options)


def test_only_a_calibrator_can_be_exported():
    with pytest.raises(cc.CalibrationError, match="fit or load"):
        export("calibrator.json", "sql")


@pytest.mark.parametrize("name", CASES)
def test_formula_defines_its_symbols_and_holds_no_user_text(name):
    calibrator = CASES[name][0]
    latex, words = formula(calibrator)
    assert latex.count("{") == latex.count("}")
    assert ("z is" in words) == (calibrator.scale == "logit")
    assert "(z" not in latex or "z is" in words or "z =" in words
    assert "varepsilon" not in latex or "ε" in words
    renamed = replace(calibrator, method="x", classes=tuple(c * 2 for c in calibrator.classes))
    assert formula(renamed) == (latex, words)


def test_formula_of_temperature_scaling():
    latex, words = formula(calibrator_of(maps.Temperature(1.5, 0.001), scale="percent"))
    assert latex == r"q = \operatorname{sigmoid}(z / T)"
    assert "divided by 100, z = ln(p + ε) − ln(1 − p + ε), and ε = 0.001" in words
