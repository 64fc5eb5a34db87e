"""Run an export on an array of scores, and compare it with the library."""

import io
import json

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from calib_core.deploy import apply_table, export
from calib_core.reading import read_table

from .cases import expected
from .engines import quoted


def assert_matches(calibrator, scores, calibrated, decisions):
    wanted, wanted_decisions = expected(calibrator, scores)
    np.testing.assert_allclose(calibrated.reshape(wanted.shape), wanted, rtol=0, atol=1e-9)
    if calibrator.threshold is None:
        assert decisions is None
    else:
        np.testing.assert_array_equal(decisions, wanted_decisions)


def run_sql(engine, calibrator, given, **options):
    """The added columns, with NaN for NULL. Checks that every row and column is kept."""
    table = pa.table({"id": np.arange(len(next(iter(given.values())))), **given})
    engine.load(table)
    result = engine.run(export(calibrator, "sql", dialect=engine.dialect, **options))
    result = result.sort_values("id")
    added = ["calibrated"]
    if calibrator.kind == "multiclass":
        added = [f"calibrated_{name}" for name in calibrator.classes]
    decision = ["decision"] if calibrator.threshold else []
    assert list(result.columns) == [*table.column_names, *added, *decision]
    assert list(result["id"]) == list(range(len(table)))
    assert all(value is None or 0 <= value <= 1 for value in result[added].to_numpy().flat)
    assert all(isinstance(value, bool | None) for value in result[decision].to_numpy().flat)
    decisions = result["decision"].to_numpy(float) if decision else None
    return result[added].to_numpy(float), decisions


def score_columns(calibrator, scores):
    return dict(zip(calibrator.origin.scores, scores.reshape(len(scores), -1).T, strict=True))


def onnx_session(calibrator, **options):
    model = export(calibrator, "onnx", **options)
    onnx.checker.check_model(model, full_check=True)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, settings, providers=["CPUExecutionProvider"])


def run_onnx(calibrator, scores, **options):
    session = onnx_session(calibrator, **options)
    calibrated, *decision = session.run(None, {"scores": scores.astype(np.float64)})
    assert calibrated.shape == scores.shape
    if calibrator.kind == "binary" and scores.ndim == 2:
        np.testing.assert_array_equal(calibrated[:, 0], 1 - calibrated[:, 1])
        calibrated = calibrated[:, 1]
    if not decision:
        return calibrated, None
    refused = np.isnan(calibrated.reshape(len(scores), -1)).any(axis=1)
    assert not decision[0][refused].any()
    return calibrated, np.where(refused, np.nan, decision[0])


def python_results(calibrator, frame, **options):
    """The results by name, from the export's own COLUMNS of a data frame."""
    module = {}
    exec(export(calibrator, "python", **options), module)
    return module["apply"](frame[module["COLUMNS"]])


def onnx_results(calibrator, frame, **options):
    """The same from ONNX, which is fed the columns that its metadata names."""
    session = onnx_session(calibrator, **options)
    columns = json.loads(session.get_modelmeta().custom_metadata_map["columns"])
    first, *others = session.get_inputs()
    given = {}
    for tensor in others:
        column = columns[1] if tensor.name == "predicted" else tensor.name
        given[tensor.name] = _as_tensor(frame[column], tensor.type)
    columns = columns[: len(columns) - len(others)]
    if first.type == "tensor(string)":
        scores = _as_tensor(frame[columns[0]], first.type)
    else:
        scores = np.array(
            frame[columns[0]].tolist() if len(columns) == 1 else frame[columns], float
        )
    outputs = session.run(None, given | {"scores": scores.reshape([len(frame), *first.shape[1:]])})
    results = {item.name: out for item, out in zip(session.get_outputs(), outputs, strict=True)}
    q = results["calibrated"]
    if calibrator.kind == "multiclass":
        results |= {f"calibrated_{name}": q[:, i] for i, name in enumerate(calibrator.classes)}
    elif calibrator.kind == "binary" and q.ndim == 2:
        results["calibrated"] = q[:, 1]
    if "decided_class" in results:
        results["decided_class"] = [name or None for name in results["decided_class"]]
    return results


def _as_tensor(cells, item_type):
    if item_type == "tensor(double)":
        return cells.to_numpy(float)
    return np.array(["" if pd.isna(cell) else str(cell).strip() for cell in cells], object)


def sql_results(engine, calibrator, table, conversions=(), **options):
    """The same from an engine. Each conversion is an expression that ends in AS and a name."""
    engine.load(table.append_column("_row", pa.array(range(len(table)))), "loaded")
    quote = "`" if engine.dialect == "spark" else '"'
    made = [code.rpartition(" AS ")[2] for code in conversions]
    names = (quoted(name, quote) for name in (*table.column_names, "_row"))
    select = ", ".join([*conversions, *(name for name in names if name not in made)])
    query = export(calibrator, "sql", dialect=engine.dialect, table="converted", **options)
    source = f"WITH converted AS (SELECT {select} FROM loaded)"
    return engine.run(f"{source} SELECT * FROM (\n{query}) AS result").sort_values("_row")


def apply_results(calibrator, source):
    content, _ = apply_table(calibrator, read_table(source), to="parquet")
    return pq.read_table(io.BytesIO(content)).to_pydict()


def assert_results(found, wanted):
    for name, values in wanted.items():
        if name.startswith("calibrated"):
            given = np.array(list(found[name]), float)
            np.testing.assert_allclose(given, values, rtol=0, atol=1e-9, err_msg=name)
        else:
            assert list(found[name]) == list(values), name
