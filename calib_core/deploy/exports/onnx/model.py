"""The ONNX export: its inputs, its outputs and its metadata."""

import json
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, ValueInfoProto, helper

from ....calibrator import Calibrator
from ....decisions import policies
from ....util import CalibrationError, listed
from ...outputs import DECIDED, calibrated_names, decision_names, names_class
from .. import tree
from ..columns import InputColumns, is_numeric
from ..inputs import ExportInput
from ..limits import SMALLER_METHOD, parameter_count, require_at_most
from ..lowering import Lowering, given_scores
from ..tree import Expr
from .printer import ML_DOMAIN, Graph, print_tree

OPSET = 17
IR_VERSION = 8  # the oldest that has this opset, so that older runtimes load the model
ML_OPSET = 2
MAX_PARAMETERS = 25_000_000
MAX_OPERATORS = 60_000
SCORES = "scores"
PREDICTED = "predicted"
ROWS = "rows"


def onnx_model(calibrator: Calibrator, source: InputColumns, expects: ExportInput) -> bytes:
    builder = Builder(calibrator, source, OPSET)
    if calibrator.origin.levels:
        scores = builder.input(SCORES, TensorProto.STRING)
    else:
        scores = builder.input(SCORES, TensorProto.DOUBLE, builder.scores.width)
    builder.add_results(scores)
    graph = builder.graph
    versions = {"": OPSET, ML_DOMAIN: ML_OPSET}
    domains = sorted({node.domain for node in graph.nodes})
    model = helper.make_model(
        helper.make_graph(
            graph.nodes, "calibrator", builder.inputs, builder.outputs, graph.constants
        ),
        opset_imports=[helper.make_opsetid(domain, versions[domain]) for domain in domains],
        ir_version=IR_VERSION,
        producer_name="calib",
        doc_string=f"{about(calibrator)}\n{expects.text}",
    )
    _add_facts(model, calibrator, expects)
    return bytes(model.SerializeToString())


def about(calibrator: Calibrator) -> str:
    sentences = [
        f"Calibration by the {calibrator.method} method.",
        "A row with a missing or unusable score gives NaN, and is never selected.",
    ]
    if names_class(calibrator):
        sentences.append(f"{DECIDED} is empty for such a row, and for review.")
    return " ".join(sentences)


def _add_facts(model: ModelProto, calibrator: Calibrator, expects: ExportInput) -> None:
    facts = {
        "classes": json.dumps(calibrator.classes),
        "scale": calibrator.scale,
        "columns": json.dumps(expects.columns),
        "input": expects.text,
    }
    helper.set_model_props(model, facts)


class Builder:
    """The nodes of a calibrator, with the inputs and outputs that they need declared."""

    def __init__(self, calibrator: Calibrator, source: InputColumns, opset: int) -> None:
        count = parameter_count(calibrator)
        require_at_most(MAX_PARAMETERS, count, "parameter", "ONNX", SMALLER_METHOD)
        self.graph = Graph(opset)
        self.scores = given_scores(calibrator.inputs, source.width)
        self.inputs: list[ValueInfoProto] = []
        self.outputs: list[ValueInfoProto] = []
        self._calibrator = calibrator
        self._source = source
        self._tables: dict[tuple[str, int], str] = {}

    def input(self, name: str, item_type: int, width: int | None = None) -> str:
        """Declare an input, once, and return it as a table."""
        if (name, item_type) not in self._tables:
            self.inputs.append(_declared(name, item_type, width))
            table = self.graph.add("Unsqueeze", name, [1]) if width is None else name
            self._tables[name, item_type] = table
        return self._tables[name, item_type]

    def add_results(self, scores: str) -> None:
        """Add the outputs, given the table of the scores."""
        results = Lowering(self._calibrator, self._source).results(self.scores)
        for column in self._source.segments:  # each is an input, even if it adjusts nothing
            self._cell(tree.cell(column.name, "number" if is_numeric(column) else "text"))

        def read(node: Expr) -> str:
            return scores if node.operation == "given" else self._cell(node)

        usable, calibrated, *decisions = print_tree(self.graph, results.all, read)
        require_at_most(MAX_OPERATORS, len(self.graph.nodes), "operator", "ONNX", SMALLER_METHOD)
        self._add_calibrated(calibrated, usable)
        if results.selected is not None:
            selected = self.graph.add("And", usable, decisions[0])
            self._output("decision", selected, TensorProto.BOOL, results.selected.width)
        if results.decided is not None:
            self._add_class_names(self.graph.add("Where", usable, decisions[1], policies.REVIEW))
        if self._calibrator.kind == "multilabel":
            self._add_columns("calibrated", calibrated_names(self._calibrator), TensorProto.DOUBLE)
        if results.selected is not None and results.selected.width is not None:
            self._add_columns("decision", decision_names(self._calibrator), TensorProto.BOOL)
        self._require_distinct_names()

    def _cell(self, node: Expr) -> str:
        column = node.detail
        if node.type == "text":
            name = PREDICTED if column == self._source.predicted else column
            return self.input(name, TensorProto.STRING)
        number = self.input(column, TensorProto.DOUBLE)
        if node.type == "number":
            return number
        return self.graph.add("Not", self.graph.add("Equal", number, number))

    def _add_calibrated(self, calibrated: str, usable: str) -> None:
        """It has the shape of the scores."""
        if self._calibrator.kind == "binary" and self.scores.width == 2:
            negative = self.graph.add("Sub", 1.0, calibrated)
            calibrated = self.graph.add("Concat", negative, calibrated, axis=1)
        blanked = self.graph.add("Where", usable, calibrated, np.nan)
        self._output("calibrated", blanked, TensorProto.DOUBLE, self.scores.width)

    def _add_class_names(self, decided: str) -> None:
        names = np.array([*self._calibrator.classes, ""], object)  # REVIEW finds the last
        self._output(DECIDED, self.graph.add("Gather", names, decided), TensorProto.STRING, None)

    def _output(self, name: str, table: str, item_type: int, width: int | None) -> None:
        if width is None:
            self.graph.add("Squeeze", table, [1], output=name)
        else:
            self.graph.add("Identity", table, output=name)
        self.outputs.append(_declared(name, item_type, width))

    def _add_columns(self, table: str, names: list[str], item_type: int) -> None:
        for position, name in enumerate(names):
            self.graph.add("Gather", table, position, axis=1, output=name)
            self.outputs.append(_declared(name, item_type, None))

    def _require_distinct_names(self) -> None:
        names = [tensor.name for tensor in (*self.inputs, *self.outputs)]
        if repeated := {tensor.name for tensor in self.inputs if names.count(tensor.name) > 1}:
            raise CalibrationError(
                f"The ONNX export needs the name {listed(sorted(repeated))} for itself, but a "
                "segment column has it. Rename that column and fit again."
            )


def _declared(name: str, item_type: int, width: int | None) -> ValueInfoProto:
    shape: list[Any] = [ROWS] if width is None else [ROWS, width]
    return helper.make_tensor_value_info(name, item_type, shape)
