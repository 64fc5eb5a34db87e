"""The entries that turn scores into probabilities: the map, and the adjustments by segment."""

import math
from typing import Any, get_args

import numpy as np

from ...data import Inputs, SegmentColumn
from ...methods import SegmentModel, Term, maps
from ...util import Array
from .document import Document, is_count, is_rising, read_numbers, require

SCALARS = ("temperature", "epsilon", "a", "b", "c")
ONE_SCORE_SHAPES = get_args(maps.BinaryMap)
CLASS_SHAPES = (maps.Identity, maps.Temperature, maps.Softmax)


def read_map(document: Document, inputs: Inputs) -> maps.Map:
    shape, parameters, width = document["shape"], document["parameters"], len(inputs.classes)
    if inputs.scale == "score":
        require(shape == maps.Ranked.shape, "shape")
        return maps.Ranked(_read_step(parameters), _read_simple(parameters["then"]))
    if inputs.kind == "multilabel":
        require(shape == maps.PerTag.shape, "shape")
        return maps.PerTag(_read_parts(parameters, width))
    if inputs.kind != "multiclass":
        return _read_simple(document)
    if shape == maps.OneVersusRest.shape:
        return maps.OneVersusRest(_read_parts(parameters, width))
    return _read_simple(document, CLASS_SHAPES, width)


def _read_parts(parameters: Document, width: int) -> tuple[maps.BinaryMap, ...]:
    require(len(parameters["maps"]) == width, "maps")
    return tuple(map(_read_simple, parameters["maps"]))


def _read_simple(
    entry: Document, shapes: tuple[type, ...] = ONE_SCORE_SHAPES, width: int = 1
) -> Any:
    """A map of one of these shapes, whose parameters are all numbers."""
    shape = maps.SHAPES.get(entry["shape"], object)
    require(shape in shapes, "shape")
    parameters: Document = {}
    for name, value in entry["parameters"].items():
        numbers = read_numbers(value, name)
        require((numbers.ndim == 0) == (name in SCALARS), name)
        parameters[name] = float(numbers) if name in SCALARS else numbers
    require(parameters.get("temperature", 1) > 0, "temperature")
    require(parameters.get("epsilon", 0) >= 0, "epsilon")
    mapping = shape(**parameters)
    require(_tables_fit(mapping, width), "parameters")
    return mapping


def _tables_fit(mapping: maps.Map, width: int) -> bool:
    match mapping:
        case maps.Softmax(weights, bias):
            return bias.shape == (width,) and weights.shape in ((width,), (width, width))
        case maps.Steps(cuts, values):
            return is_rising(cuts) and values.shape == (len(cuts) + 1,) and _are_shares(values)
        case maps.Curve(x, y):
            return is_rising(x) and y.shape == x.shape and _are_shares(y)
        case maps.LogitCurve(x, y):
            return is_rising(x) and y.shape == x.shape
    return True


def _are_shares(values: Array) -> bool:
    return bool(((values >= 0) & (values <= 1)).all())


def _read_step(parameters: Document) -> maps.RankStep:
    x, y = read_numbers(parameters["x"], "x"), read_numbers(parameters["y"], "y")
    require(parameters["direction"] in (1, -1), "direction")
    require(is_rising(x) and is_rising(y) and len(x) == len(y) > 1, "parameters")
    return maps.RankStep(int(parameters["direction"]), x, y)


def write_segments(model: SegmentModel | None) -> Document | None:
    if model is None:
        return None
    terms = [
        {
            "columns": list(term.columns),
            "shift": term.shift.tolist(),
            "slope": term.slope.tolist(),
            "rows": term.rows.tolist(),
        }
        for term in model.terms
    ]
    return {"columns": len(model.columns), "terms": terms}


def read_segments(document: Document, inputs: Inputs) -> SegmentModel | None:
    entry = document["segments"] if document["version"] >= 3 else None
    if entry is None:
        return None
    require(inputs.kind in ("binary", "top-label"), "segments")
    require(entry["columns"] in range(1, len(inputs.segments) + 1), "segments")
    columns = inputs.segments[: entry["columns"]]
    return SegmentModel(columns, tuple(_read_term(term, columns) for term in entry["terms"]))


def _read_term(entry: Document, columns: tuple[SegmentColumn, ...]) -> Term:
    positions = tuple(entry["columns"])
    require(len(positions) in (1, 2) and set(positions) <= set(range(len(columns))), "terms")
    require(all(map(is_count, entry["rows"])), "rows")
    shift, slope = read_numbers(entry["shift"], "shift"), read_numbers(entry["slope"], "slope")
    rows = np.array(entry["rows"], np.int64)
    cells = math.prod(columns[position].size for position in positions)
    require(shift.shape == slope.shape == rows.shape == (cells,), "terms")
    return Term(positions, shift, slope, rows)
