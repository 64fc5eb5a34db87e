"""Run an export on an array of scores, and compare it with the library."""

import numpy as np
import onnx
import onnxruntime
import pyarrow as pa

from calib_core.deploy.exports import export

from .cases import expected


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
