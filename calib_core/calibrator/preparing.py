"""Turn what a user passes to a calibrator into numbers: a DataFrame, an array or Predictions."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..data import (
    Inputs,
    Predictions,
    class_name,
    level_positions,
    matched,
    normalized,
    scales,
)
from ..reading import scores_in
from ..util import Array, CalibrationError, listed


@dataclass(frozen=True, eq=False)
class Prepared:
    """Rows that are ready to be calibrated and decided.

    Attributes
    ----------
    values
        The cleaned scores, with the shape (rows,) or (rows, classes).
    shape
        The shape that the scores came in, which their probabilities get too.
    predicted
        For top-label rows: the name of each one's class, if it was given.
    segments
        The codes of `Inputs.segment_codes`.
    """

    values: Array
    shape: tuple[int, ...]
    predicted: Array | None = None
    segments: Array | None = None


def prepare(inputs: Inputs, given: Any, predicted: Any = None) -> Prepared:
    """`predicted` has the class that each score is a confidence in, if `given` does not."""
    if isinstance(given, Predictions):
        return _from_predictions(inputs, given, predicted)
    frame = None
    if isinstance(given, pd.DataFrame):
        frame = given.rename(columns=lambda header: class_name(header).strip())
    if predicted is None and frame is not None and inputs.origin.predicted in frame:
        predicted = frame[inputs.origin.predicted]
    _require_positive_score(inputs, given if frame is None else frame, predicted)
    scores = _scores_alone(inputs, given) if frame is None else _scores_in_frame(inputs, frame)

    rows = _as_rows(inputs, scores)
    if inputs.origin.normalize and rows.ndim == 2 and rows.shape[1] > 1:
        rows = normalized(rows, inputs.scale)
    values, segments = inputs.cleaned(rows), inputs.segment_codes(frame)
    names = _class_names(inputs, predicted, len(values))
    if names is not None and inputs.reads_predicted:
        return Prepared(_positive_side(inputs, values, names), scores.shape, None, segments)
    return Prepared(values, scores.shape, names, segments)


def matching(inputs: Inputs, data: Predictions) -> Predictions:
    """These predictions with their classes, and any words, in the order of the fit."""
    data = matched(data, inputs.kind, inputs.classes, inputs.scale)
    output, fitted_levels = data.model_output, inputs.origin.levels
    if output.origin.levels == fitted_levels:
        return data
    if not (output.origin.levels and fitted_levels):
        found, fitted = ("numbers", "words") if fitted_levels else ("words", "numbers")
        raise CalibrationError(
            f"These scores are {found}, but the fit used {fitted}. Give scores of the same kind."
        )
    words = np.array(output.origin.levels, object)[output.values.astype(np.intp)]
    origin = replace(output.origin, levels=fitted_levels)
    output = replace(output, values=_positions(words, fitted_levels), origin=origin)
    return replace(data, model_output=output)


def _from_predictions(inputs: Inputs, data: Predictions, predicted: Any) -> Prepared:
    output = matching(inputs, data).model_output.stored()
    names = _class_names(inputs, predicted, len(output.values))
    if inputs.kind != "top-label":  # whose values are the positive class's already
        names = None
    elif names is None:
        names = np.array(output.classes, object)[output.predicted]
    return Prepared(output.values, output.values.shape, names, inputs.segment_codes(data.columns))


def _require_positive_score(inputs: Inputs, given: Any, predicted: Any) -> None:
    """Refuse a column whose name shows that it is not the positive class's score."""
    if isinstance(given, pd.DataFrame):
        names = list(given.columns)
    else:
        names = [class_name(given.name)] if isinstance(given, pd.Series) else []
    origin = inputs.origin
    if inputs.reads_predicted and predicted is None and set(origin.scores) & set(names):
        raise CalibrationError(
            f'"{origin.scores[0]}" is the confidence in the class in "{origin.predicted}", so it '
            "means nothing alone.",
            "Give a DataFrame with both columns, or the classes with {}.",
            "predicted",
        )
    if inputs.kind == "binary" and len(origin.scores) == 2 and names == [origin.scores[0]]:
        negative, positive = inputs.classes
        raise CalibrationError(
            f'"{names[0]}" is the score of "{negative}". Give that of "{positive}", or both.'
        )


def _scores_in_frame(inputs: Inputs, frame: pd.DataFrame) -> Array:
    """The scores in class order: by the fit's column names, the classes' names, or position."""
    fitted_names = inputs.origin.scores
    if repeated := set(frame.columns[frame.columns.duplicated()]) & set(inputs.columns):
        raise CalibrationError(f"The DataFrame has {listed(repeated)} twice. Drop one of them.")
    absent = [name for name in fitted_names if not _has_column(frame, name)]
    if fitted_names and not absent:
        scores = _fitted_columns(inputs, frame)
    elif sorted(frame.columns) == sorted(inputs.classes) and inputs.kind != "top-label":
        scores = _as_numbers(inputs, frame[list(inputs.classes)])
    else:
        other_roles = [inputs.origin.predicted, *(column.name for column in inputs.segments)]
        cells = frame.drop(columns=other_roles, errors="ignore")
        is_numbered = all(name.isdecimal() for name in cells.columns)
        is_renamed = frame.shape[1] == 1 and inputs.origin.label not in frame
        if absent and not (cells.shape[1] and (is_numbered or is_renamed)):
            raise CalibrationError(
                f"This calibrator takes its scores from {listed(absent)}, which the DataFrame does "
                "not have. Rename its columns, or give an array in the order of the classes."
            )
        scores = _as_numbers(inputs, cells)
    is_one_of_many_columns = scores.shape[1:] == (1,) and frame.shape[1] > 1
    return scores[:, 0] if is_one_of_many_columns else scores


def _has_column(frame: pd.DataFrame, name: str) -> bool:
    """A file's records are read as one column per field, such as "options.A"."""
    return name in frame.columns or name.partition(".")[0] in frame.columns


def _fitted_columns(inputs: Inputs, frame: pd.DataFrame) -> Array:
    """Text, vectors and records are read as they are in a file."""
    origin, names = inputs.origin, list(inputs.origin.scores)
    is_numeric = all(name in frame and frame[name].dtype.kind in "iufb" for name in names)
    if origin.levels or (is_numeric and origin.form != "vector"):
        return _as_numbers(inputs, frame[names])
    if frame.empty:
        return np.empty((0, len(inputs.classes)) if len(origin.order or names) > 1 else 0)
    return scores_in(frame, inputs)


def _scores_alone(inputs: Inputs, cells: Any) -> Array:
    """The scores in anything but a DataFrame."""
    origin = inputs.origin
    is_token_lists = origin.tokens and np.iterable(cells) and any(map(np.iterable, cells))
    is_file_column = isinstance(cells, pd.Series) and cells.dtype.kind == "O"
    if len(origin.scores) == 1 and not origin.levels and (is_token_lists or is_file_column):
        scores = _fitted_columns(inputs, pd.DataFrame({origin.scores[0]: list(cells)}))
        return scores[:, 0] if scores.shape[1:] == (1,) else scores
    if origin.levels and isinstance(cells, np.ndarray) and cells.dtype.kind == "f":
        is_positions = np.isin(cells, range(len(origin.levels))).all()
        if is_positions and not any(level[:1].isdecimal() for level in origin.levels):
            return cells  # as `Predictions.scores` gives them
    return _as_numbers(inputs, cells)


def _as_numbers(inputs: Inputs, cells: Any) -> Array:
    """Numbers as they are and words as their positions, in the shape of the cells."""
    if levels := inputs.origin.levels:
        words = np.asarray(cells, object)
        return _positions(words.ravel(), levels).reshape(words.shape)
    return scales.as_numbers(cells, "scores")


def _positions(words: Array, levels: tuple[str, ...]) -> Array:
    positions = level_positions(words, levels)
    is_unknown = np.isnan(positions) & ~pd.isna(words)
    if is_unknown.any():
        raise CalibrationError(
            f"The scores hold {listed(pd.unique(words[is_unknown]))}, first in row "
            f"{is_unknown.argmax() + 1:,}, but this calibrator knows only {listed(levels)}. "
            "Correct or remove such rows."
        )
    return positions


def _as_rows(inputs: Inputs, scores: Array) -> Array:
    """A single row may be given on its own."""
    count = len(inputs.classes)
    if inputs.kind in ("multiclass", "multilabel"):
        rows = np.atleast_2d(scores) if scores.size else scores.reshape(0, count)
        row_shapes: list[tuple[int, ...]] = [(count,)]
        expected = f"{count:,} scores per row, in the order {listed(inputs.classes)}"
    else:
        rows = np.atleast_1d(scores)
        row_shapes = [(), (1,), (2,)] if inputs.kind == "binary" else [(), (1,)]
        expected = "one score per row"
    if rows.shape[1:] not in row_shapes:
        raise CalibrationError(
            f"The scores have shape {scores.shape}, but this calibrator takes {expected}."
        )
    return rows


def _class_names(inputs: Inputs, predicted: Any, rows: int) -> Array | None:
    """Each predicted class as the fit spelled it. Other classes keep their own name."""
    if predicted is None:
        return None
    if not (inputs.kind == "top-label" or inputs.reads_predicted) or np.size(predicted) != rows:
        raise CalibrationError(
            "Predicted classes go with a calibrator of confidences, one for each score.",
            "Correct or leave out {}.",
            "predicted",
        )
    codes, distinct = pd.factorize(np.asarray(predicted, object).ravel())
    if len(codes) and codes.min() < 0:
        raise CalibrationError(
            f"Row {codes.argmin() + 1:,} has no predicted class. Remove or fill such rows."
        )
    fitted_spelling = {name.lower(): name for name in inputs.classes}

    def spelled(name: str) -> str:
        if name in inputs.classes:
            return name
        plain = name.strip().lower()
        without_number = plain.partition(":")[2]  # Weka writes the second class, "dog", as "2:dog"
        return fitted_spelling.get(plain) or fitted_spelling.get(without_number, name)

    return np.array([spelled(class_name(name)) for name in distinct], object)[codes]


def _positive_side(inputs: Inputs, confidence: Array, names: Array) -> Array:
    """The positive class's score, from the confidence in whichever class was predicted."""
    is_positive = names == inputs.classes[1]
    is_other = ~is_positive & (names != inputs.classes[0])
    if is_other.any():
        raise CalibrationError(
            f'Row {is_other.argmax() + 1:,} predicts "{names[is_other.argmax()]}", which is not '
            f"one of the classes {listed(inputs.classes)}. Correct or remove such rows."
        )
    other_side = -confidence if inputs.scale == "logit" else scales.complement(confidence)
    return np.where(is_positive, confidence, other_side)
