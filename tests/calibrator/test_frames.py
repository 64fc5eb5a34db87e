"""A calibrator takes a DataFrame with the fitted file's columns."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import calib_core as cc

from .. import made
from .examples import fitted, table

LAYOUTS = Path(__file__).parents[1] / "reading" / "layouts"
READERS = {
    ".csv": pd.read_csv,
    ".jsonl": lambda path: pd.read_json(path, lines=True),
    ".parquet": pd.read_parquet,
}


def layout(name):
    path = LAYOUTS / name
    data = cc.read_predictions(path)
    return READERS[path.suffix](path), data, cc.fit(data, "platt", recall=0.5)


@pytest.mark.parametrize(
    "name",
    [
        "binary_clean.csv",
        "h2o.csv",
        "huggingface_pipeline.jsonl",
        "multi_array_cells.csv",
        "multi_columns_reordered.csv",
        "percent.csv",
        "pycaret.csv",
        "spark_vector.parquet",
        "tensor_strings.csv",
    ],
)
def test_a_frame_gives_what_its_file_gives(name):
    frame, data, calibrator = layout(name)
    frame = frame.iloc[::-1, ::-1].assign(other="text")
    found, expected = calibrator.predict_proba(frame), calibrator.calibrate(data).probabilities
    assert (found[:, 1] if found.ndim > expected.ndim else found) == approx(expected[::-1])
    assert list(calibrator.decide(frame)) == list(calibrator.decide(data)[::-1])
    assert len(calibrator.predict(frame[:0])) == 0


def test_a_confidence_needs_its_predicted_class():
    frame, _, calibrator = layout("pycaret.csv")
    confidence, predicted = frame["prediction_score"], frame["prediction_label"]
    for alone in (confidence, confidence.to_frame()):
        with pytest.raises(cc.CalibrationError, match="means nothing alone"):
            calibrator.predict_proba(alone)
    given_apart = calibrator.predict_proba(confidence, predicted=predicted)
    assert (given_apart == calibrator.predict_proba(frame)).all()
    with pytest.raises(cc.CalibrationError, match='predicts "2"'):
        calibrator.predict_proba(frame.assign(prediction_label=2))


def test_the_negative_classs_column_is_not_taken_for_the_positives():
    frame = made.binary_frame().rename(columns={"score": "p_1"})
    frame["p_0"] = 1 - frame["p_1"]
    calibrator = cc.fit(cc.read_predictions(frame), "platt")
    assert calibrator.predict_proba(frame["p_1"]) == approx(calibrator.predict_proba(frame)[:, 1])
    with pytest.raises(cc.CalibrationError, match='score of "0"'):
        calibrator.predict_proba(frame["p_0"])


def test_a_missing_column_is_named():
    with pytest.raises(cc.CalibrationError, match='"logit_2"'):
        fitted("each-class").predict_proba(table("classes")[0].drop(columns="logit_2"))


def test_one_column_may_have_another_name_or_type_but_not_be_the_label():
    calibrator, (frame, _) = fitted("budget"), table("binary")
    expected = calibrator.predict_proba(frame)
    assert (calibrator.predict_proba(frame["score"].astype(object)) == expected).all()
    assert (calibrator.predict_proba(frame[["score"]].add_prefix("new_"))[:, 0] == expected).all()
    with pytest.raises(cc.CalibrationError, match='from "score"'):
        calibrator.predict_proba(frame[["label"]])


def test_a_frame_without_names_is_taken_in_order():
    frame, data = table("classes")
    unnamed = pd.DataFrame(data.scores)
    assert (fitted("each-class").decide(unnamed) == fitted("each-class").decide(frame)).all()


def test_tokens_and_options_are_taken_as_they_come():
    tokens, options = fitted("tokens"), fitted("options")
    assert tokens.predict_proba([[-0.1, -0.3], [-2]]) == approx(tokens.predict_proba([-0.2, -2]))
    rescaled = options.predict_proba([[0.2, 0.3, 0.5]])
    assert options.predict_proba(np.array([[0.002, 0.003, 0.005]])) == approx(rescaled)
