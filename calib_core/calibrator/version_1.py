"""Version 1 of the calibrator file: JSON text to the fields of a Calibrator and back.

This version is frozen, so its entries are spelled out here and follow no class's fields.
docs/calibrator-file.md is the specification.
"""

import json
import re
from typing import Any, get_args

import numpy as np

from ..data import Form, Kind, Origin, scales
from ..decisions import ThresholdChoice
from ..methods import maps
from ..util import Array, CalibrationError

FORMAT = "calib-calibrator"
VERSION = 1

_STRING_OR_NUMBER_LIST = re.compile(r'"(?:[^"\\]|\\.)*"|\[[-+.,\deE\s]+\]')
_COLUMNS = ("form", "scores", "order", "predicted", "label", "count")
_THRESHOLD = (
    *("value", "metric", "target", "confidence", "of_class", "precision", "recall", "selected"),
    *("true_positives", "false_positives", "false_negatives", "true_negatives"),
    *("best_target", "rows_needed", "notes"),
)
_SCALARS = {"temperature", "epsilon", "a", "b", "c"}


def check_inputs(kind: Kind, scale: scales.Scale, classes: int) -> Array:
    """A few inputs that exercise a port: both ends of the scale, and values between."""
    if kind == "multiclass":
        waves = np.sin(np.outer([1, 2, 5], np.arange(1, classes + 1))) * [[1], [3], [6]]
        logits = waves.round(3)
        probabilities = np.vstack([scales.softmax(logits), np.eye(1, classes)])
    else:
        logits = np.array([-30, -4.1, -1.3, 0.2, 0.9, 2.6, 7, 30])
        probabilities = np.array([0, 0.003, 0.11, 0.31, 0.52, 0.77, 0.94, 0.9995, 1])
    if scale == "logit":
        return logits
    return scales.on_scale(probabilities, scale).clip(min=-1000)  # JSON has no infinity


def write(parts: dict[str, Any], raw_threshold: float | None, checks: dict[str, Any]) -> str:
    threshold = parts["threshold"] and _entries(parts["threshold"], _THRESHOLD)
    document = {
        "format": FORMAT,
        "version": VERSION,
        **{name: parts[name] for name in ("method", "kind", "scale", "classes")},
        **maps.describe(parts["map"]),
        "threshold": threshold and {**threshold, "raw_value": raw_threshold},
        "columns": _entries(parts["origin"], _COLUMNS),
        **{name: parts[name] for name in ("fitted", "held_out", "notes")},
        "checks": checks,
    }
    text = json.dumps(
        document, indent=2, ensure_ascii=False, allow_nan=False, default=lambda value: value.item()
    )
    return _STRING_OR_NUMBER_LIST.sub(_on_one_line, text) + "\n"


def _entries(part: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(part, name) for name in names}


def _on_one_line(match: re.Match[str]) -> str:
    text = match.group()
    return text if text[0] == '"' else "[" + " ".join(text[1:-1].split()) + "]"


def damaged(cause: str) -> CalibrationError:
    return CalibrationError(
        f"This calibrator file is damaged: {cause}. Download or save it again, unedited."
    )


def read(text: str | bytes) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return a Calibrator's fields, and the checks that were saved with them."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        raise damaged("it is not complete JSON") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise CalibrationError(
            "This is not a calibrator file. Use the JSON from the Export page or from calib fit."
        )
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise CalibrationError(
            f"This calibrator file has format version {version}, from a later release; this one "
            f"reads up to version {VERSION}. Upgrade to open it."
        )
    try:
        _require(version == VERSION, "version")
        return _read_parts(document), document["checks"]
    except KeyError as error:
        raise damaged(f"{error} is missing") from None
    except CalibrationError:
        raise
    except (TypeError, ValueError, AttributeError, OverflowError):
        raise damaged("an entry has the wrong name or type") from None


def _require(holds: object, entry: str) -> None:
    if not holds:
        raise damaged(f'"{entry}" is not valid')


def _texts(values: Any, entry: str) -> tuple[str, ...]:
    _require(isinstance(values, list) and all(isinstance(value, str) for value in values), entry)
    return tuple(values)


def _read_parts(document: dict[str, Any]) -> dict[str, Any]:
    kind, classes = document["kind"], _texts(document["classes"], "classes")
    _require(kind in get_args(Kind), "kind")
    _require(document["scale"] in scales.SCALES, "scale")
    _require(re.fullmatch("[a-z-]+", document["method"]), "method")
    _require(len(set(classes)) == len(classes), "classes")
    _require(kind == "top-label" or (len(classes) == 2) == (kind == "binary"), "classes")
    return {
        **{name: document[name] for name in ("method", "kind", "scale")},
        "classes": classes,
        "map": _read_map(document, len(classes) if kind == "multiclass" else 1),
        "origin": _read_origin(document["columns"]),
        "threshold": _read_threshold(document["threshold"], classes),
        "fitted": dict(document["fitted"]),
        "held_out": dict(document["held_out"]),
        "notes": _texts(document["notes"], "notes"),
    }


def _read_map(entry: dict[str, Any], width: int) -> Any:
    shape, parameters = maps.SHAPES.get(entry["shape"]), entry["parameters"]
    for_classes = shape in (maps.Softmax, maps.OneVersusRest)
    either = shape in (maps.Identity, maps.Temperature)
    _require(shape and (either or for_classes == (width > 1)), "shape")
    assert shape is not None
    if shape is maps.OneVersusRest:
        _require(len(parameters["maps"]) == width, "maps")
        return shape(tuple(_read_map(part, 1) for part in parameters["maps"]))
    numbers = {name: np.array(value, dtype=np.float64) for name, value in parameters.items()}
    for name, value in numbers.items():
        _require(np.isfinite(value).all() and (value.ndim == 0) == (name in _SCALARS), name)
    mapping = shape(**{name: v if v.ndim else float(v) for name, v in numbers.items()})
    _require(numbers.get("temperature", 1) > 0, "temperature")
    _require(numbers.get("epsilon", 0) >= 0, "epsilon")
    _require(_tables_fit(mapping, width), "parameters")
    return mapping


def _tables_fit(mapping: maps.Map, width: int) -> bool:
    def rising(knots: Array) -> bool:
        return knots.ndim == 1 and bool((np.diff(knots) > 0).all())

    def probabilities(values: Array) -> bool:
        return bool(((values >= 0) & (values <= 1)).all())

    match mapping:
        case maps.Softmax(weights, bias):
            return bias.shape == (width,) and weights.shape in ((width,), (width, width))
        case maps.Steps(cuts, values):
            return rising(cuts) and values.shape == (len(cuts) + 1,) and probabilities(values)
        case maps.Curve(x, y):
            return rising(x) and y.shape == x.shape and probabilities(y)
        case maps.LogitCurve(x, y):
            return rising(x) and y.shape == x.shape
    return True


def _read_origin(entry: dict[str, Any]) -> Origin:
    lists: dict[str, Any] = {name: _texts(entry[name], "columns") for name in ("scores", "order")}
    origin = Origin(**{name: entry[name] for name in _COLUMNS} | lists)
    names = (origin.predicted, origin.label, origin.count)
    _require(origin.form in get_args(Form), "columns")
    _require(all(isinstance(name, str | None) for name in names), "columns")
    return origin


def _read_threshold(entry: Any, classes: tuple[str, ...]) -> ThresholdChoice | None:
    if entry is None:
        return None
    stored = {name: entry[name] for name in _THRESHOLD}
    choice = ThresholdChoice(**{**stored, "notes": _texts(entry["notes"], "threshold")})
    shares = (choice.value, choice.target, choice.confidence or 0)
    _require(all(isinstance(x, int | float) and 0 <= x <= 1 for x in shares), "threshold")
    _require(choice.metric in ("precision", "recall"), "threshold")
    _require(choice.of_class is None or choice.of_class in classes, "threshold")
    return choice
