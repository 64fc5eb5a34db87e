"""Every form of policy decides alike in the library, in Apply and in each export."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import calib_core as cc
from calib_core.decisions import ThresholdChoice, policies
from calib_core.deploy import apply_table, export, export_input, formula
from calib_core.methods import maps
from calib_core.reading import read_table

from .cases import binary_maps, calibrator_of, multiclass_maps
from .runtimes import apply_results, assert_results, onnx_results, python_results, sql_results

NAMES = ('it\'s "x"', "<b>&amp;</b> \\", "=1+1 -- */", "{0} %s é中")
PAIR = NAMES[:2]
GRID = np.arange(101) / 100
# Tenths give ties between classes and between costs, and scores exactly on a cut.
TENTHS = np.array([row for row in np.ndindex(11, 11, 11, 11) if sum(row) == 10]) / 10
COSTS = tuple(map(tuple, 1 - np.eye(4)))


def rule(value, of_class=None):
    return ThresholdChoice(value, "precision", 0.9, None, of_class)


def case(kind, mapping, scores, form, *parts, scale="probability", classes=None):
    classes = classes or (PAIR if kind == "binary" else NAMES)
    frame = pd.DataFrame(scores.reshape(len(scores), -1)).add_prefix("s")
    origin = {"scores": tuple(frame)}
    if kind == "top-label":
        origin |= {"form": "confidence", "predicted": "guess"}
        frame["guess"] = np.resize([*classes, "unseen"], len(frame))
    calibrator = calibrator_of(mapping, kind, scale, classes, **origin)
    return replace(calibrator, policy=form and form(kind, classes, *parts)), frame


def _cases():
    same, one, several = maps.Identity(), binary_maps(False), multiclass_maps(False)
    cuts = rule(0.4, NAMES[0]), rule(0.5, NAMES[1]), rule(0.3, NAMES[3])
    for name, mapping in (("raw", same), ("beta", one["beta"])):
        given = "binary", mapping, GRID
        yield f"band-{name}", case(*given, policies.band, rule(0.55), rule(0.3))
        yield f"clear-only-{name}", case(*given, policies.band, None, rule(0.3))
        yield (
            f"either-{name}",
            case(*given, policies.either_class, rule(0.5 if name == "raw" else 0.7)),
        )
        yield f"two-classes-{name}", case(*given, policies.per_class, cuts[:2])
        yield f"negative-{name}", case(*given, policies.threshold, rule(0.6, PAIR[0]))
        yield f"top-label-{name}", case("top-label", mapping, GRID, policies.per_class, cuts)
    yield "top-label-one-cut", case("top-label", same, GRID, policies.threshold, rule(0.6))
    for name, mapping in (
        ("raw", same),
        ("sharp", maps.Temperature(0.7, 1e-12)),
        ("matrix", several["matrix"]),
    ):
        given = "multiclass", mapping, TENTHS
        yield (
            f"per-class-{name}",
            case(
                *given,
                policies.per_class,
                tuple(replace(c, value=c.value - 0.001 * (name != "raw")) for c in cuts),
            ),
        )
        yield f"costs-{name}", case(*given, policies.LeastCost, COSTS)
        yield f"review-{name}", case(*given, policies.LeastCost, tuple((*r, 0.4) for r in COSTS))
    yield "one-cut", case("multiclass", same, TENTHS, policies.threshold, rule(0.4))
    yield "one-class", case("multiclass", same, TENTHS, policies.threshold, rule(0.2, NAMES[2]))
    for name, rules in (("sets", [rule(0.2)]), ("all-sets", [rule(0.0)]), ("class-sets", cuts)):
        yield name, case("multiclass", same, TENTHS, policies.all_that_match, rules)
    tags = np.random.default_rng(0).choice(GRID, (200, 4))
    for scale, scores in (
        ("probability", tags),
        ("percent", tags * 100),
        ("logit", 8 * tags - 4.001),
    ):
        parts = binary_maps(scale == "logit")
        each = tuple(parts[name] for name in ("identity", "beta", "steps", "logit-curve"))
        for count in (1, 2, 4):
            given = "multilabel", maps.PerTag(each[:count]), scores[:, :count]
            rules = tuple(cut for cut in cuts if cut.of_class in NAMES[:count])
            yield (
                f"tags-{count}-{scale}",
                case(*given, policies.all_that_match, rules, scale=scale, classes=NAMES[:count]),
            )
    yield (
        "tags-raw",
        case("multilabel", maps.PerTag((same,) * 4), 8 * tags - 4, None, scale="logit"),
    )


CASES = dict(_cases())


def library_results(calibrator, frame):
    scores = frame.filter(regex=r"^s\d").to_numpy()
    scores = scores[:, 0] if calibrator.kind in ("binary", "top-label") else scores
    q, options = calibrator.predict_proba(scores), {}
    if calibrator.kind == "top-label":
        options = {"predicted": frame["guess"]}
    results = {"calibrated": q}
    if q.ndim == 2:
        results = {f"calibrated_{name}": q[:, i] for i, name in enumerate(calibrator.classes)}
    if calibrator.policy is None:
        return results, None
    decided = calibrator.decide(scores, **options)
    selected = pd.notna(decided) if options else calibrator.predict(scores)
    if calibrator.policy.all_matches:
        results |= {f"decision_{n}": selected[:, i] for i, n in enumerate(calibrator.classes)}
    else:
        results["decision"] = selected
    if calibrator.policy.form not in ("threshold", "per-tag", "sets"):
        results["decided_class"] = decided
    return results, decided


@pytest.mark.parametrize("run", [apply_results, python_results, onnx_results])
@pytest.mark.parametrize("name", CASES)
def test_apply_python_and_onnx(name, run):
    calibrator, frame = CASES[name]
    found, (wanted, _) = run(calibrator, frame), library_results(calibrator, frame)
    assert_results(found, wanted)
    if run is not onnx_results:
        assert [name for name in found if name not in frame] == list(wanted)


@pytest.mark.parametrize("name", CASES)
def test_sql(engine, name):
    calibrator, frame = CASES[name]
    found = sql_results(engine, calibrator, pa.table(frame))
    wanted, _ = library_results(calibrator, frame)
    assert list(found) == [*frame, "_row", *wanted]
    assert_results(found, wanted)


@pytest.mark.parametrize("name", [name for name in CASES if CASES[name][0].policy])
def test_python_decides_as_the_library_does(name):
    calibrator, frame = CASES[name]
    module = {}
    exec(export(calibrator, "python"), module)
    wanted, decided = library_results(calibrator, frame)
    own = frame[module["COLUMNS"]]
    given = (frame["s0"], frame["guess"]) if calibrator.kind == "top-label" else (own,)
    assert module["decide"](*given).tolist() == decided.tolist()
    np.testing.assert_array_equal(module["predict"](own), wanted.get("decision", decided))


@pytest.mark.parametrize("name", ["band-raw", "review-raw", "top-label-raw", "tags-4-logit"])
def test_a_row_without_a_score_is_not_decided(engine, name):
    calibrator, frame = CASES[name]
    results = list(library_results(calibrator, frame)[0])
    frame = frame.assign(s0=frame["s0"].where(frame.index > 0))
    for found in (
        sql_results(engine, calibrator, pa.table(frame)),
        apply_results(calibrator, frame),
    ):
        assert [next(iter(found[name])) for name in results] == [None] * len(results)
    found = onnx_results(calibrator, frame)
    assert not any(found[name][0] for name in results if name.startswith("deci"))


def test_a_threshold_per_class_asks_for_the_predicted_class():
    calibrator, frame = CASES["top-label-raw"]
    with pytest.raises(cc.CalibrationError, match="predicted"):
        apply_table(calibrator, read_table(frame[["s0"]]))
    assert "review" in apply_table(calibrator, read_table(frame))[1].notes[0]
    module = {}
    exec(export(calibrator, "python"), module)
    with pytest.raises(ValueError, match="predicted class"):
        module["decide"](frame["s0"])


def test_weka_s_numbered_classes_after_the_stated_conversion(engine):
    calibrator, frame = CASES["top-label-raw"]
    wanted, _ = library_results(calibrator, frame)
    calibrator = replace(calibrator, origin=replace(calibrator.origin, predicted="predicted"))
    frame = pd.DataFrame({"s0": frame["s0"], "predicted": "3:" + frame["guess"]})
    expects = export_input(calibrator, "sql", dialect=engine.dialect)
    code = [conversion.code for conversion in expects.needed_for(read_table(frame))]
    assert_results(sql_results(engine, calibrator, pa.table(frame), code), wanted)
    exec(export_input(calibrator, "python").needed_for(read_table(frame))[0].code, {"frame": frame})
    assert_results(python_results(calibrator, frame), wanted)


def test_formula_for_tags_has_no_softmax_and_no_sum():
    for name in ("tags-4-logit", "tags-raw"):
        latex, _ = formula(CASES[name][0])
        assert "sigmoid" in latex
        assert "softmax" not in latex
        assert "sum" not in latex
