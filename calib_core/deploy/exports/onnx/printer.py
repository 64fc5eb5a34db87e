"""Print expression trees as ONNX nodes, in float64.

Each tensor is a table: (rows, 1) for one value per row, and (rows, width) for a vector.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from .. import tree
from ..tree import Expr

PREFIX = "calibrator/"  # keeps our tensors apart from those of a model that we are attached to
ML_DOMAIN = "ai.onnx.ml"
_AXES_AS_INPUT = 18  # from this opset, ReduceMax and ReduceMin take their axes as an input

_OPERATORS = {
    "add": "Add",
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "negate": "Neg",
    "abs": "Abs",
    "exp": "Exp",
    "log": "Log",
    "minimum": "Min",
    "maximum": "Max",
    "less": "Less",
    "at_most": "LessOrEqual",
    "greater": "Greater",
    "at_least": "GreaterOrEqual",
    "equal": "Equal",
    "and": "And",
    "where": "Where",
    "matrix_product": "MatMul",
    "pick": "Gather",
}


class Graph:
    """Collects nodes. Tensors are known by name, and any other operand becomes a constant."""

    def __init__(self, opset: int) -> None:
        self.opset = opset
        self.nodes: list[NodeProto] = []
        self._constants: dict[tuple[Any, ...], TensorProto] = {}

    @property
    def constants(self) -> list[TensorProto]:
        return list(self._constants.values())

    def add(self, operator: str, *operands: Any, output: str = "", **attributes: Any) -> str:
        """Add a node, and return the name of its output."""
        inputs = [item if isinstance(item, str) else self._constant(item) for item in operands]
        output = output or f"{PREFIX}{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def reduce(self, operator: str, table: str) -> str:
        """One value for each row."""
        if operator == "ReduceSum" or self.opset >= _AXES_AS_INPUT:
            return self.add(operator, table, [1])
        return self.add(operator, table, axes=[1])

    def column(self, table: str, position: int) -> str:
        return self.add("Gather", table, [position], axis=1)

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype({"i": np.int64, "O": object}.get(array.dtype.kind, np.float64))
        key = (array.dtype, array.shape, array.tobytes())
        if key not in self._constants:
            name = f"{PREFIX}constant_{len(self._constants)}"
            self._constants[key] = numpy_helper.from_array(array, name)
        return self._constants[key].name


def print_tree(graph: Graph, results: Sequence[Expr], read: Callable[[Expr], str]) -> list[str]:
    """The tensor of each result. `read` gives the tensor of a `given` or a `cell`."""
    printed: dict[Expr, Any] = {}
    for node in tree.walk(results, _parts):
        operands = [printed[part] for part in _parts(node)]
        if node.operation in ("given", "cell"):
            printed[node] = read(node)
        elif node.operation == "constant":
            printed[node] = node.detail
        elif node.definition is not None:
            printed[node] = operands[0]
        else:
            printed[node] = _operation(graph, node, operands)
    return [printed[result] for result in results]


def _parts(node: Expr) -> Sequence[Expr]:
    return node.operands if node.definition is None else [node.definition]


def _operation(graph: Graph, node: Expr, operands: list[Any]) -> str:
    first = operands[0]
    match node.operation:
        case "add" | "subtract" | "multiply" | "divide":
            operands = _kept_exact(graph, *operands)
        case "column":
            return graph.column(first, node.detail)
        case "stack":
            return graph.add("Concat", *operands, axis=1)
        case "row_sum" if node.detail:
            return graph.column(graph.add("CumSum", first, 1), -1)
        case "row_sum":
            return graph.reduce("ReduceSum", first)
        case "row_max":
            return graph.reduce("ReduceMax", first)
        case "row_min":
            return graph.reduce("ReduceMin", first)
        case "row_all":
            failures = graph.reduce("ReduceSum", graph.add("Where", first, 0.0, 1.0))
            return graph.add("Less", failures, 0.5)
        case "first_true":
            return graph.add("ArgMax", graph.add("Where", first, 1.0, 0.0), axis=1)
        case "look_up":
            return _look_up(graph, first, operands[1], node.detail)
    return graph.add(_OPERATORS[node.operation], *operands)


def _kept_exact(graph: Graph, left: Any, right: Any) -> list[Any]:
    """onnxruntime drops "+ 0" and "* 1", judged in float32, so it would drop "+ 1e-300" too."""
    if _looks_neutral(right):
        return [left, graph.add("Expand", right, graph.add("Shape", left))]
    if _looks_neutral(left):
        return [graph.add("Expand", left, graph.add("Shape", right)), right]
    return [left, right]


def _looks_neutral(operand: Any) -> bool:
    if isinstance(operand, str) or operand.size != 1 or operand.item() in (0, 1):
        return False
    return bool(abs(operand.item()) < 1e-30 or abs(operand.item() - 1) < 1e-6)


def _look_up(graph: Graph, text: str, indices: Mapping[str, int], match: tree.Match) -> str:
    """ONNX can neither trim text nor change its case, so the usual cases are listed."""
    if match == "any-case":
        cases = (str.capitalize, str.title, str.upper, str.lower)
        variants = {case(key): index for case in cases for key, index in indices.items()}
        indices = variants | dict(indices)
    table: dict[str, Any] = {"keys_strings": list(indices), "values_int64s": list(indices.values())}
    return graph.add("LabelEncoder", text, domain=ML_DOMAIN, default_int64=-1, **table)
