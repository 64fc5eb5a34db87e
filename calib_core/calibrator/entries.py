"""The entries that all versions of the calibrator file share, as JSON values and back.

They are spelled out here and follow no class's fields. docs/calibrator-file.md specifies them.
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias, get_args

import numpy as np

from ..data import Form, Kind, Origin, scales
from ..decisions import Evidence, Metric, ThresholdChoice
from ..methods import maps
from ..util import Array, CalibrationError

Document: TypeAlias = dict[str, Any]

FORMAT = "calib-calibrator"
LOWEST_LOG = -1000  # stands in for log(0), as JSON has no infinity
COLUMNS = ("form", "scores", "order", "predicted", "label", "count")
SAMPLING = ("weight", "group", "time")
RATES = ("precision", "recall", "selected")
COUNTS = ("true_positives", "false_positives", "false_negatives", "true_negatives")

_STRING_OR_NUMBER_LIST = re.compile(r'"(?:[^"\\]|\\.)*"|\[[-+.,\deE\s]+\]')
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
    inputs = logits if scale == "logit" else scales.on_scale(probabilities, scale)
    if kind == "multilabel":
        inputs = np.column_stack([np.roll(inputs, tag) for tag in range(classes)])
    return inputs.clip(min=LOWEST_LOG)


def write_parts(version: int, parts: Document, deciding: Document, checks: Document) -> Document:
    """A whole file, around the entries that differ between versions."""
    return {
        "format": FORMAT,
        "version": version,
        **{name: parts[name] for name in ("method", "kind", "scale", "classes")},
        **maps.describe(parts["map"]),
        **deciding,
        "columns": named(parts["origin"], COLUMNS),
        "sampling": named(parts["origin"], SAMPLING),
        **{name: parts[name] for name in ("fitted", "held_out", "notes")},
        "checks": checks,
    }


def named(part: object, names: tuple[str, ...]) -> Document:
    return {name: getattr(part, name) for name in names}


def as_text(document: Document) -> str:
    text = json.dumps(
        document, indent=2, ensure_ascii=False, allow_nan=False, default=lambda a: a.tolist()
    )
    return _STRING_OR_NUMBER_LIST.sub(_on_one_line, text) + "\n"


def _on_one_line(match: re.Match[str]) -> str:
    text = match.group()
    return text if text[0] == '"' else "[" + " ".join(text[1:-1].split()) + "]"


def damaged(cause: str) -> CalibrationError:
    return CalibrationError(
        f"This calibrator file is damaged: {cause}. Download or save it again, unedited."
    )


def require(holds: object, entry: str) -> None:
    if not holds:
        raise damaged(f'"{entry}" is not valid')


@contextmanager
def reporting_damage() -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise damaged(f"{error} is missing") from None
    except CalibrationError:
        raise
    except (TypeError, ValueError, AttributeError, OverflowError, IndexError):
        raise damaged("an entry has the wrong name or type") from None


def parsed(text: str | bytes, latest: int) -> Document:
    try:
        document = json.loads(text)
        # What could not be saved again is refused now: NaN, infinity, half a Unicode pair.
        json.dumps(document, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        if FORMAT in str(text[:200]):
            raise damaged("it is not complete JSON") from None
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise CalibrationError(
            "This is not a calibrator file. Use the JSON from the Export page or from calib fit."
        )
    version = document.get("version")
    if isinstance(version, int) and version > latest:
        raise CalibrationError(
            f"This calibrator file has format version {version}, from a later release; this one "
            f"reads up to version {latest}. Upgrade to open it."
        )
    require(version in range(1, latest + 1), "version")
    return document


def texts(values: Any, entry: str) -> tuple[str, ...]:
    require(isinstance(values, list) and all(isinstance(value, str) for value in values), entry)
    return tuple(values)


def read_parts(document: Document) -> Document:
    """A Calibrator's fields, but for its map and policy."""
    kind, classes = document["kind"], texts(document["classes"], "classes")
    require(kind in get_args(Kind), "kind")
    require(document["scale"] in scales.SCALES, "scale")
    require(re.fullmatch("[a-z-]+", document["method"]), "method")
    require(len(set(classes)) == len(classes), "classes")
    require(
        {"binary": len(classes) == 2, "multiclass": len(classes) > 2}.get(kind, True), "classes"
    )
    fitted = dict(document["fitted"])
    fitted.pop("fingerprint", None)  # older files kept hashes of single rows there
    return {
        **{name: document[name] for name in ("method", "kind", "scale")},
        "classes": classes,
        "origin": _read_origin(document["columns"], document.get("sampling", {})),
        "fitted": fitted,
        "held_out": dict(document["held_out"]),
        "notes": texts(document["notes"], "notes"),
    }


def read_map(entry: dict[str, Any], width: int) -> Any:
    shape, parameters = maps.SHAPES.get(entry["shape"]), entry["parameters"]
    require(shape is not maps.PerTag, "shape")
    for_classes = shape in (maps.Softmax, maps.OneVersusRest)
    either = shape in (maps.Identity, maps.Temperature)
    require(shape and (either or for_classes == (width > 1)), "shape")
    assert shape is not None
    if shape is maps.OneVersusRest:
        require(len(parameters["maps"]) == width, "maps")
        return shape(tuple(read_map(part, 1) for part in parameters["maps"]))
    numbers = {name: np.array(value, dtype=np.float64) for name, value in parameters.items()}
    for name, value in numbers.items():
        require(np.isfinite(value).all() and (value.ndim == 0) == (name in _SCALARS), name)
    mapping = shape(**{name: v if v.ndim else float(v) for name, v in numbers.items()})
    require(numbers.get("temperature", 1) > 0, "temperature")
    require(numbers.get("epsilon", 0) >= 0, "epsilon")
    require(_tables_fit(mapping, width), "parameters")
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


def _read_origin(columns: Document, sampling: Document) -> Origin:
    names = {name: columns[name] for name in ("predicted", "label", "count")}
    names |= {name: sampling.get(name) for name in SAMPLING}
    require(columns["form"] in get_args(Form), "columns")
    require(all(isinstance(name, str | None) for name in names.values()), "columns")
    lists = (texts(columns[name], "columns") for name in ("scores", "order"))
    return Origin(columns["form"], next(lists), next(lists), **names)


def read_rule(entry: Document, classes: tuple[str, ...], where: str) -> ThresholdChoice:
    names = ("value", "metric", "target", "confidence", "of_class", "evidence", "digest")
    stored = {name: entry[name] for name in (*names, *RATES, *COUNTS)}
    rule = ThresholdChoice(**stored, notes=texts(entry["notes"], where))
    optional = (stored[name] for name in ("confidence", *RATES))
    shares = (rule.value, rule.target, *(share for share in optional if share is not None))
    require(all(isinstance(x, int | float) and 0 <= x <= 1 for x in shares), where)
    require(all(isinstance(stored[name], int) for name in COUNTS), where)
    require(rule.metric in get_args(Metric) and rule.evidence in get_args(Evidence), where)
    require(rule.of_class is None or rule.of_class in classes, where)
    require(isinstance(rule.digest, str), where)
    return rule
