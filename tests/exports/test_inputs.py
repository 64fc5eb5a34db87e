"""Plain scores, words, options, tokens and segments give the same results in every export."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from calib_core.data import SegmentColumn, scales, summarise_tokens
from calib_core.decisions import ThresholdChoice, policies
from calib_core.deploy import export, export_input
from calib_core.methods import SegmentModel, Term, maps

from .cases import binary_maps, calibrator_of, cut_at, multiclass_maps
from .runtimes import apply_results, assert_results, onnx_results, python_results, sql_results

RNG = np.random.default_rng(0)
ON_LOGITS, ON_PROBABILITIES = binary_maps(True), binary_maps(False)
ODD = ('it\'s "x"', "\\ ${a} -- */", "{0} %s É中", "7", "true")
LEVELS = ("Low", "it's FAIR", "Élevé")
MANY = tuple(f"shop {number}" for number in range(150))

PLACE = SegmentColumn('the "place"', "text", ODD, has_missing=True)
SHOP = SegmentColumn("shop", "text", MANY)
STORE = SegmentColumn("店", "whole", ("-3", "10", "2", "10000000"), has_missing=True)
AGE = SegmentColumn("age", "ranges", edges=(18.0, 30.5, 65.0), has_missing=True)
LONG_CODE = SegmentColumn("account", "whole", (str(2**60), str(2**60 + 1)))
CELLS = {
    PLACE: [*ODD, f" {ODD[0]}  ", "TRUE", "new", "", None],
    SHOP: [*MANY[::20], "new", None],
    STORE: [-3, 2, 10, 1e7, 2.5, -9, 2e7, None],
    AGE: [-1, 17.9, 18, 30.5, 64, 65, np.inf, None],
    LONG_CODE: [2**60, 2**60 + 1, 2**60 + 2],
}


def ranked(then, direction=1, knots=(300.0, 420, 700, 850), kind="binary", **origin):
    step = maps.RankStep(
        direction, np.sort(direction * np.array(knots)), np.linspace(-3, 3, len(knots))
    )
    mapping = maps.Ranked(step, ON_LOGITS[then])
    return cut_at(calibrator_of(mapping, kind, "score", scores=("s",), **origin), 0.45)


def segment_frame(columns, rows=400):
    frame = pd.DataFrame({"s": RNG.choice(np.arange(101) / 100, rows)})
    for column in columns:
        frame[column.name] = [
            CELLS[column][at] for at in RNG.integers(len(CELLS[column]), size=rows)
        ]
    return frame


def segmented(columns, terms):
    def term(positions):
        size = np.prod([columns[position].size for position in positions])
        return Term(positions, RNG.normal(size=size), RNG.normal(0, 0.2, size), np.ones(size))

    calibrator = calibrator_of(ON_PROBABILITIES["curve"], scores=("s",))
    return replace(calibrator, segments=SegmentModel(columns, tuple(map(term, terms))))


def cut_per_segment(calibrator, column):
    """The second segment has no rule."""
    names = [column.labels[0], *column.labels[2:], None]
    cuts = np.linspace(0.2, 0.8, len(names)) + 0.001
    rules = [
        ThresholdChoice(cut, "precision", 0.9, None, segment=name)
        for cut, name in zip(cuts, names, strict=True)
    ]
    policy = policies.per_segment(calibrator.kind, calibrator.classes, rules, column)
    return replace(calibrator, policy=policy)


def _cases():
    plain = pd.DataFrame({"s": [-1e9, 0, 299.9, 300, 420, 555.5, 850, 851, 1e12]})
    for then in ("sigmoid", "beta", "steps", "curve", "logit-curve"):
        yield f"plain-{then}", (ranked(then), plain)
    yield "plain-reversed", (ranked("identity", direction=-1), plain)
    yield "plain-top-label", (ranked("identity", kind="top-label"), plain)
    words = pd.DataFrame({"s": [*LEVELS, "low", "LOW", "It's fair"]})
    yield "words", (ranked("identity", knots=(0.0, 1, 2), levels=LEVELS), words)

    options = RNG.dirichlet(np.ones(5), 50)[:, :4]
    options[0, 1:] = 0
    with np.errstate(divide="ignore"):
        scaled = {
            "probability": options,
            "percent": 100 * options,
            "log-probability": np.log(options),
        }
    for scale, scores in scaled.items():
        for kind, width, mapping in (
            ("multiclass", 4, multiclass_maps(False)["matrix"]),
            ("binary", 2, ON_PROBABILITIES["beta"]),
        ):
            frame = pd.DataFrame(scores[:, :width]).add_prefix("s")
            calibrator = calibrator_of(mapping, kind, scale, scores=tuple(frame), normalize=True)
            yield f"options-{kind}-{scale}", (cut_at(calibrator, 0.45), frame)

    every = tuple(CELLS)
    frame, stage = segment_frame(every), segmented(every, [(0,), (1,), (2,), (3,), (4,), (0, 3)])
    yield "segments", (cut_at(stage, 0.45), frame)
    yield "segments-without-terms", (segmented((PLACE, AGE), []), frame)
    yield "segments-and-their-cuts", (cut_per_segment(stage, PLACE), frame)
    alone = calibrator_of(maps.Identity(), scores=("s",))
    for column in (PLACE, STORE, AGE):
        yield f"cut-by-{column.form}", (cut_per_segment(alone, column), frame)
    top_label = calibrator_of(maps.Identity(), "top-label", scores=("s",))
    yield "top-label-cut-by-text", (cut_per_segment(top_label, SHOP), frame)


CASES = dict(_cases())


def library_results(calibrator, frame):
    q = calibrator.predict_proba(frame.assign(other=0))
    if calibrator.kind == "multiclass":
        results = {f"calibrated_{name}": q[:, at] for at, name in enumerate(calibrator.classes)}
    else:
        results = {"calibrated": q if q.ndim == 1 else q[:, 1]}
    if calibrator.policy is not None:
        results["decision"] = calibrator.predict(frame)
    return results


def as_table(frame):
    return pa.Table.from_pandas(frame, preserve_index=False)


@pytest.mark.parametrize("run", [apply_results, python_results, onnx_results])
@pytest.mark.parametrize("name", CASES)
def test_apply_python_and_onnx(name, run):
    calibrator, frame = CASES[name]
    assert_results(run(calibrator, frame), library_results(calibrator, frame))


@pytest.mark.parametrize("name", CASES)
def test_sql(engine, name):
    calibrator, frame = CASES[name]
    found = sql_results(engine, calibrator, as_table(frame))
    assert_results(found, library_results(calibrator, frame))


def test_an_unseen_value_gets_the_overall_map():
    calibrator = segmented((SHOP,), [(0,)])
    found = python_results(calibrator, pd.DataFrame({"s": [0.3, 0.3], "shop": ["new", MANY[0]]}))
    assert found["calibrated"][0] == pytest.approx(0.35)
    assert found["calibrated"][1] != pytest.approx(0.35)


def test_segments_whose_cells_have_another_type_than_in_the_fit(engine):
    calibrator = segmented((PLACE, STORE, AGE), [(0,), (1,), (2,)])
    for place in ([7, 8, 7, None, 7], [True, False, True, None, True], [7.0, np.nan, 1, 2, 3]):
        cells = {
            "s": [0.3] * 5,
            PLACE.name: place,
            STORE.name: ["2", "010", "2.0", "", "many"],
            AGE.name: ["20", " 70 ", "old", "", None],
        }
        wanted = library_results(calibrator, pd.DataFrame(cells))
        assert_results(sql_results(engine, calibrator, pa.table(cells)), wanted)
        assert_results(python_results(calibrator, pd.DataFrame(cells)), wanted)


@pytest.mark.parametrize("name", ["segments", "segments-without-terms"])
def test_a_missing_segment_column_is_an_error(duckdb, name):
    calibrator, frame = CASES[name]
    module = {}
    exec(export(calibrator, "python"), module)
    for given in (frame.drop(columns="age"), frame["s"]):
        with pytest.raises(ValueError, match=r"column .* is missing"):
            module["predict_proba"](given)
    with pytest.raises(Exception, match="age"):
        sql_results(duckdb, calibrator, as_table(frame.drop(columns="age")))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("words", {"s": ["unsure", "", None, "1"]}),
        ("plain-beta", {"s": [np.nan, np.inf, -np.inf]}),
        ("options-binary-probability", {"s0": [0, -0.1, np.nan, np.inf], "s1": [0, 0.5, 1, 1]}),
        ("options-binary-log-probability", {"s0": [-np.inf, np.nan], "s1": [-np.inf, 0]}),
    ],
)
def test_an_unusable_score_gets_no_number(engine, name, cells):
    calibrator, frame = CASES[name][0], pd.DataFrame(cells)
    found = sql_results(engine, calibrator, pa.table(cells))
    assert {*found["calibrated"], *found["decision"]} == {None}
    found = onnx_results(calibrator, frame)
    assert np.isnan(found["calibrated"]).all()
    assert not found["decision"].any()
    for row in range(len(frame)):
        with pytest.raises(ValueError):
            python_results(calibrator, frame.iloc[[row]])


@pytest.mark.parametrize("how", ["first", "mean", "sum"])
@pytest.mark.parametrize("scale", ["log-probability", "probability", "percent"])
def test_lists_of_tokens(engine, scale, how):
    lists = [[0.9], [0.5, 0.25, 1.0], [0.0, 0.5], list(RNG.uniform(0.9, 1, 40))]
    with np.errstate(divide="ignore"):
        lists = [scales.on_scale(np.array(tokens), scale).tolist() for tokens in lists]
    lengths = np.array(list(map(len, lists)))
    scores = summarise_tokens(np.concatenate(lists), lengths, how, scale)
    calibrator = calibrator_of(ON_PROBABILITIES["beta"], scale=scale, scores=("s",), tokens=how)
    wanted = {"calibrated": calibrator.predict_proba(scores)}

    found = sql_results(
        engine, calibrator, pa.table({"s": [*lists, [], None, [None, lists[0][0]]]})
    )
    assert_results(found[:4], wanted)
    assert set(found["calibrated"][4:]) == {None}

    frame = pd.DataFrame({"s": lists})
    assert_results(python_results(calibrator, frame), wanted)
    (needed,) = (each for each in export_input(calibrator, "onnx").conversions if each.required)
    with np.errstate(divide="ignore"):
        exec(needed.code, {"frame": frame, "np": np})
    assert_results(onnx_results(calibrator, frame), wanted)


@pytest.mark.parametrize("scale", ["probability", "percent"])
def test_percentages_as_text(engine, scale):
    calibrator = calibrator_of(ON_PROBABILITIES["steps"], scale=scale, scores=("s",))
    cells = {"s": ["30%", "50.09 %", "70%", "1"]}
    numbers = [30, 50.09, 70, 1] if scale == "percent" else [0.3, 0.5009, 0.7, 1]
    wanted = {"calibrated": calibrator.predict_proba(numbers)}
    assert_results(sql_results(engine, calibrator, pa.table(cells)), wanted)
    assert_results(python_results(calibrator, pd.DataFrame(cells)), wanted)


def test_a_list_of_float32_keeps_its_bits(engine):
    calibrator = calibrator_of(maps.Identity(), form="vector", scores=("p",), order=("no", "yes"))
    table = pa.table({"p": pa.array([[0.9, 0.1], [1, 1e-20]], pa.list_(pa.float32()))})
    found = sql_results(engine, calibrator, table)
    assert list(found["calibrated"]) == np.float32([0.1, 1e-20]).tolist()
