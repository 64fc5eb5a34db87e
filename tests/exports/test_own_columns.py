"""Apply and each export, run on the very columns that the calibrator was fitted on."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.special import expit, softmax

import calib_core as cc
from calib_core.deploy import export, export_input
from calib_core.reading import read_table

from ..made import binary, multiclass
from .runtimes import (
    apply_results,
    assert_results,
    onnx_results,
    onnx_session,
    python_results,
    sql_results,
)

LAYOUTS = Path(__file__).parents[1] / "reading" / "layouts"
FILES = sorted(p.name for p in LAYOUTS.iterdir() if not p.name.startswith(("refuse", "expected")))
# With the other class as the positive one, the file's order is no longer the class order.
REVERSED = {"spark_vector.parquet": "0", "tidymodels.csv": "good", "pycaret.csv": "0"}
SOURCES = [(name, None) for name in FILES] + list(REVERSED.items())
every_layout = pytest.mark.parametrize(("name", "positive"), SOURCES)


def with_recall(data, method, recall=0.7):
    calibrator = cc.fit(data, method)
    goal = {"recall": recall, "of_class": data.classes[1] if data.kind == "binary" else None}
    choice = cc.choose_threshold(calibrator.calibrate(data), **goal, confidence=None)
    return calibrator.with_threshold(choice)


def library_results(calibrator, data):
    q = calibrator.calibrate(data).probabilities
    names = ["calibrated"] if q.ndim == 1 else [f"calibrated_{name}" for name in data.classes]
    results = dict(zip(names, np.atleast_2d(q.T), strict=True))
    return results | {"decision": calibrator.predict(data.scores)}


def as_loaded(values):
    """Numbers where the cells are plain numbers, as a loader would make them."""
    if isinstance(values, np.ndarray):
        return pa.array(values.tolist(), pa.list_(pa.from_numpy_dtype(values.dtype)))
    for kind in (pa.int64(), pa.float64()) if pa.types.is_string(values.type) else ():
        with suppress(pa.ArrowInvalid):
            return values.cast(kind)
    return values


@cache
def fitted(name, positive):
    """A calibrator, the file's parsed and loaded columns, and the library's results."""
    parsed = read_table(LAYOUTS / name)
    data = cc.read_predictions(LAYOUTS / name, positive=positive)
    calibrator = with_recall(data, "platt" if data.kind == "binary" else "vector")
    cells = dict(zip(parsed.names, (values for _, values in parsed.written), strict=True))
    origin = calibrator.origin
    own = {column: cells[column] for column in (*origin.scores, origin.predicted) if column}
    wanted = library_results(calibrator, data)
    if data.design.size < parsed.rows:  # the fit left out rows with an empty cell
        text = pa.table(cells).to_pandas().replace(["", "NA", "nan", "NaN"], None).dropna()
        parsed, own = (
            read_table(text),
            {column: pa.array(text[column], pa.string()) for column in own},
        )
    return calibrator, parsed, pa.table({k: as_loaded(v) for k, v in own.items()}), wanted


def for_each_class(calibrator, expects, conversion):
    """The stated code; where it says to do so, once for each class."""
    if calibrator.origin.form != "named":
        return [conversion.code]
    return [conversion.code.replace(expects.columns[0], name) for name in expects.columns]


@every_layout
def test_apply(name, positive):
    calibrator, parsed, _, wanted = fitted(name, positive)
    assert_results(apply_results(calibrator, parsed), wanted)


@every_layout
@pytest.mark.parametrize("to", ["python", "onnx"])
def test_python_and_onnx(name, positive, to):
    calibrator, parsed, table, wanted = fitted(name, positive)
    run, frame = {"python": python_results, "onnx": onnx_results}[to], table.to_pandas()
    expects = export_input(calibrator, to)
    needed = expects.needed_for(parsed)
    if needed and not any(conversion.required for conversion in needed):
        with pytest.raises((ValueError, TypeError)):
            run(calibrator, frame)
    for conversion in needed:
        for code in for_each_class(calibrator, expects, conversion):
            exec(code, {"frame": frame})
    assert_results(run(calibrator, frame), wanted)


@every_layout
def test_sql(engine, name, positive):
    calibrator, parsed, table, wanted = fitted(name, positive)
    expects = export_input(calibrator, "sql", dialect=engine.dialect)
    if name == "spark_vector.parquet" and engine.dialect == "postgresql":  # it has no records
        vectors = [cell["values"] for cell in table["probability"].to_pylist()]
        table = pa.table({"probability": vectors})
    needed = expects.needed_for(parsed)
    code = [line for each in needed for line in for_each_class(calibrator, expects, each)]
    columns = expects.columns if calibrator.origin.form == "named" else None
    assert_results(sql_results(engine, calibrator, table, code, columns=columns), wanted)


def test_options_by_name_after_the_stated_conversion(engine):
    logits, labels = binary()
    cells = [{"A": 0.1 * (1 - p), "B": 0.1 * p} for p in expit(logits[:300])]
    frame = pd.DataFrame({"options": cells, "label": np.array(["A", "B"])[labels[:300]]})
    data = cc.read_predictions(frame, normalize=True)
    calibrator = cc.fit(data, "platt")
    wanted = {"calibrated": calibrator.calibrate(data).probabilities}

    def stated_code(to):
        expects = export_input(calibrator, to, dialect=engine.dialect)
        (conversion,) = expects.needed_for(read_table(frame))
        return [re.sub(r"\bA\b", name, conversion.code) for name in "AB"]

    table = pa.table({"options": cells})
    found = sql_results(engine, calibrator, table, stated_code("sql"), columns=["A", "B"])
    assert_results(found, wanted)
    exec("\n".join(stated_code("python")), {"frame": frame})
    assert_results(python_results(calibrator, frame), wanted)


def test_unconverted_cells_get_no_number(duckdb):
    calibrator, _, table, _ = fitted("spreadsheet_semicolons.csv", None)
    assert set(sql_results(duckdb, calibrator, table)["calibrated"]) == {None}


@pytest.mark.parametrize("to", ["python", "sql", "onnx"])
@pytest.mark.parametrize("name", ["binary_clean.csv", "pycaret.csv", "weka.csv", "tidymodels.csv"])
def test_plain_columns_need_no_conversion(name, to):
    calibrator, parsed, _, _ = fitted(name, None)
    assert export_input(calibrator, to).needed_for(parsed) == ()


@pytest.mark.parametrize("to", ["python", "sql"])
@pytest.mark.parametrize("name", ["percent.csv", "spark_vector.parquet"])
def test_percentages_and_spark_vectors_need_no_conversion(name, to):
    calibrator, parsed, _, _ = fitted(name, None)
    assert export_input(calibrator, to).needed_for(parsed) == ()


@pytest.mark.parametrize("name", ["percent.csv", "spark_vector.parquet", "tidymodels.csv"])
def test_each_export_carries_the_words_that_are_shown(name):
    calibrator = fitted(name, None)[0]
    for to, mark in (("python", "#"), ("sql", "--")):
        lines = export(calibrator, to).splitlines()
        header = " ".join(line[len(mark) :] for line in lines if line.startswith(mark))
        assert "".join(export_input(calibrator, to).text.split()) in "".join(header.split())
    facts = onnx_session(calibrator).get_modelmeta().custom_metadata_map
    assert facts["input"] == export_input(calibrator, "onnx").text


def test_the_order_of_two_columns_is_stated():
    takes = export_input(fitted("tidymodels.csv", None)[0], "onnx").takes
    assert "in '.pred_good', '.pred_poor', in that order" in takes


def test_python_never_takes_a_confidence_for_the_positive_score():
    calibrator, _, table, wanted = fitted("pycaret.csv", None)
    module, frame = {}, table.to_pandas()
    exec(export(calibrator, "python"), module)
    predict_proba, own = module["predict_proba"], frame[module["COLUMNS"]]
    confidence, predicted = own["prediction_score"], own["prediction_label"]
    for given in (frame, own.iloc[:, ::-1], dict(own)):
        np.testing.assert_allclose(predict_proba(given), wanted["calibrated"])
    np.testing.assert_allclose(predict_proba(confidence, predicted), wanted["calibrated"])
    np.testing.assert_allclose(predict_proba(own.iloc[3]), wanted["calibrated"][3])
    for given in (confidence, own[["prediction_score"]], own.assign(prediction_label=2)):
        with pytest.raises(ValueError, match="class"):
            predict_proba(given)
    for scores in ([0.2, 0.9], [[0.8, 0.2], [0.1, 0.9]], [[0.0, 1.0], [1.0, 0.0]]):
        np.testing.assert_allclose(predict_proba(scores), calibrator.predict_proba(scores))


@pytest.mark.engines
def test_a_spark_ml_vector_column_is_taken_as_it_is(spark):
    from pyspark.ml.linalg import Vectors

    calibrator, _, table, _ = fitted("spark_vector.parquet", None)
    dense = [cell["values"] for cell in table["probability"].to_pylist()]
    vectors = [*map(Vectors.dense, dense), Vectors.sparse(2, [1], [1.0])]
    frame = spark.session.createDataFrame(list(enumerate(vectors)), ["id", "probability"])
    frame.createOrReplaceTempView("predictions")
    found = spark.run(export(calibrator, "sql", dialect="spark")).sort_values("id")
    scores = np.array(dense)[:, 1]
    wanted = {
        "calibrated": calibrator.predict_proba(scores),
        "decision": calibrator.predict(scores),
    }
    assert_results(found[:-1], wanted)
    assert found["calibrated"].iloc[-1] is None  # a sparse vector


def decimal_scores():
    """Files of short decimals, with many rows tied at any cut."""
    (z, y), (logits, truth) = binary(sharpen=1), multiclass(classes=3, sharpen=1)
    p = expit(z).round(2)
    votes = np.random.default_rng(0).multinomial(100, softmax(logits, axis=1)) / 100
    confidence = np.maximum(p, 1 - p).round(2)
    return {
        "probability": {"label": y, "score": p},
        "logit": {"label": y, "logit": z.round(1)},
        "percent": {"label": y, "percent": (100 * p + 0.1).clip(0, 100).round(1)},
        "confidence": {"label": y, "prediction_label": 1 * (z > 0), "prediction_score": confidence},
        "classes": {"label": truth, **{f"p{index}": votes[:, index] for index in range(3)}},
    }


DECIMALS = decimal_scores()


SLOW_METHODS = [pytest.param(name, marks=pytest.mark.slow) for name in ("none", "isotonic", "bbq")]


@pytest.mark.parametrize("method", ["platt", "histogram", *SLOW_METHODS])
@pytest.mark.parametrize("name", DECIMALS)
def test_float32_scores_get_the_decisions_and_bins_of_their_decimals(engine, name, method):
    frame = pd.DataFrame(DECIMALS[name])
    data = cc.read_predictions(frame.to_csv(index=False).encode())
    single = frame.astype(dict.fromkeys(frame.select_dtypes(float), "float32"))
    for recall in (0.2, 0.4, 0.6, 0.8, 0.95) if engine.dialect == "duckdb" else (0.6,):
        calibrator = with_recall(data, method, recall)
        wanted = library_results(calibrator, data)
        applied = apply_results(calibrator, single.to_parquet())
        assert applied["decision"] == wanted.pop("decision").tolist()
        for column, values in wanted.items():
            gap = 0 if method in ("histogram", "bbq") else 1e-5
            np.testing.assert_allclose(applied[column], values, rtol=0, atol=gap)
        same = {column: applied[column] for column in (*wanted, "decision")}
        assert_results(python_results(calibrator, single), same)
        assert_results(onnx_results(calibrator, single), same)
        assert_results(sql_results(engine, calibrator, pa.table(single)), same)


@pytest.mark.parametrize("method", ["none", "platt", "isotonic", "shrunk-platt"])
def test_a_saved_calibrator_for_tags(duckdb, tmp_path, method):
    frame = pd.DataFrame()
    for seed, tag in enumerate(["spam", "rude"]):
        logits, frame[f"y_{tag}"] = binary(seed=seed)
        frame[f"p_{tag}"] = expit(logits)
    data = cc.read_predictions(frame)
    cc.fit(data, method, recall=0.8).save(tmp_path / "tags.json")
    calibrator = cc.load(tmp_path / "tags.json")
    results = {
        "calibrated": calibrator.calibrate(data).probabilities,
        "decision": calibrator.decide(data),
    }
    wanted = {
        f"{result}_{tag}": values[:, index]
        for result, values in results.items()
        for index, tag in enumerate(data.classes)
    }
    assert set(data.classes) == {"spam", "rude"}
    for run in (apply_results, python_results, onnx_results):
        assert_results(run(calibrator, frame), wanted)
    assert_results(sql_results(duckdb, calibrator, pa.table(frame)), wanted)
