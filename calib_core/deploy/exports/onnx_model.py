"""The ONNX export: its inputs, its policy and its outputs."""

import json
from typing import assert_never

import numpy as np

from ...calibrator import Calibrator
from ...decisions import policies
from ..outputs import DECIDED, calibrated_names, decision_names, names_class
from .columns import InputColumns, spellings
from .common import ClassPolicy, class_cuts, cut_of, parameter_count, require_at_most
from .inputs import ExportInput
from .onnx_graph import INPUT, PREDICTED, Graph, Shape, Tensor
from .onnx_scores import calibrated, cleaned, column_of, positive_side

MAX_PARAMETERS = 25_000_000
MAX_OPERATORS = 50_000
_ROWS: Shape = ["rows"]


def onnx_model(calibrator: Calibrator, source: InputColumns, expects: ExportInput) -> bytes:
    instead = "Choose a smaller method such as temperature"
    require_at_most(MAX_PARAMETERS, parameter_count(calibrator), "parameter", "ONNX", instead)
    op, kind, width = Graph(), calibrator.kind, source.width
    is_flat = width == 1 and kind != "multilabel"
    shape: Shape = _ROWS if is_flat else ["rows", width]
    inputs: dict[str, Tensor] = {INPUT: (INPUT, np.float64, shape)}
    table = op("Unsqueeze", INPUT, [1]) if is_flat else INPUT
    scores, usable = cleaned(op, table, width, calibrator.scale, kind == "multilabel")
    predicted = None
    if source.predicted is not None:
        inputs[PREDICTED] = (PREDICTED, object, _ROWS)
        predicted = op("Unsqueeze", op.look_up(PREDICTED, spellings(calibrator.classes)), [1])
    if predicted and kind == "binary":
        scores = positive_side(op, scores, op("Equal", predicted, 1))
        usable, predicted = op("And", usable, op("Greater", predicted, -1)), None
    q = calibrated(op, calibrator.map, scores, several=kind == "multiclass")
    require_at_most(MAX_OPERATORS, len(op.nodes), "operator", "ONNX", instead)

    by_class = op("Concat", op("Sub", 1.0, q), q, axis=1) if kind == "binary" else q
    result = op("Where", usable, q if is_flat else by_class, np.nan)
    outputs = {
        "calibrated": _flat(op, result, np.float64) if is_flat else (result, np.float64, shape)
    }
    if calibrator.policy:
        outputs |= _decisions(op, calibrator.policy, by_class, predicted, usable)
    if kind == "multilabel":
        outputs |= _by_tag(op, outputs["calibrated"], calibrated_names(calibrator))
        if calibrator.policy:
            outputs |= _by_tag(op, outputs["decision"], decision_names(calibrator))
    about = f"Calibration by the {calibrator.method} method. A row with a missing or out-of-range "
    about += "score gives NaN, and is never selected."
    about += f" {DECIDED} is empty for such a row, and for review." * names_class(calibrator)
    facts = {
        "classes": json.dumps(calibrator.classes),
        "scale": calibrator.scale,
        "columns": json.dumps(source.columns),
        "input": expects.text,
    }
    return op.model(inputs, outputs, f"{about}\n{expects.text}", facts)


def _flat(op: Graph, column: str, kind: type) -> Tensor:
    return op("Squeeze", column, [1]), kind, _ROWS


def _by_tag(op: Graph, table: Tensor, names: list[str]) -> dict[str, Tensor]:
    return {
        name: (op("Gather", table[0], at, axis=1), table[1], _ROWS) for at, name in enumerate(names)
    }


def _decisions(
    op: Graph, form: policies.Policy, q: str, predicted: str | None, usable: str
) -> dict[str, Tensor]:
    """`q` has a column per class or tag; for top-label rows, the one confidence."""
    if isinstance(form, policies.PerTag):
        selected = op("And", usable, op("GreaterOrEqual", q, class_cuts(form)))
        return {"decision": (selected, bool, ["rows", len(form.classes)])}
    if isinstance(form, policies.Threshold):
        index = 1 if form.kind == "binary" and form.index is None else form.index
        score = op("ReduceMax", q, axes=[1]) if index is None else column_of(op, q, index)
        return {
            "decision": _flat(op, op("And", usable, op("GreaterOrEqual", score, form.cut)), bool)
        }
    decided = op("Where", usable, _decided(op, form, q, predicted), policies.REVIEW)
    selected = op("Greater", decided, 0 if form.kind == "binary" else policies.REVIEW)
    names = op("Gather", np.array([*form.classes, ""], object), decided)
    return {"decision": _flat(op, selected, bool), DECIDED: _flat(op, names, object)}


def _decided(op: Graph, form: ClassPolicy, q: str, predicted: str | None) -> str:
    match form:
        case policies.EitherClass() | policies.PerClass():
            top, cuts = predicted or op("ArgMax", q, axis=1), class_cuts(form)
            reaches = op("GreaterOrEqual", op("ReduceMax", q, axes=[1]), op("Gather", cuts, top))
            return op("Where", reaches, top, policies.REVIEW)
        case policies.Band(flag=flag, clear=clear):
            positive = column_of(op, q, 1)
            decided = op("Where", op("LessOrEqual", positive, cut_of(clear)), 0, policies.REVIEW)
            return op("Where", op("GreaterOrEqual", positive, cut_of(flag)), 1, decided)
        case policies.LeastCost(costs=costs):
            expected = op("MatMul", q, np.array(costs, np.float64))
            least = op("Add", op("ReduceMin", expected, axes=[1]), float(form.tie))
            action = op("ArgMax", op("Where", op("LessOrEqual", expected, least), 1.0, 0.0), axis=1)
            return op("Where", op("Less", action, len(form.classes)), action, policies.REVIEW)
    assert_never(form)
