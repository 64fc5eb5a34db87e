"""Collect float64 ONNX nodes and write them as a model. The only module that imports onnx."""

from typing import Any

import numpy as np

from ...util import CalibrationError

OPSET = 17
IR_VERSION = 8  # the oldest that has this opset, so that older runtimes load the model
ML_OPSET = 2
INPUT = "scores"
PREDICTED = "predicted"

Shape = list[str | int]
Tensor = tuple[str, type, Shape]  # its name in the graph, its NumPy type and its shape


class Graph:
    """Tensors are known by name. Any other operand becomes a constant."""

    def __init__(self) -> None:
        try:
            import onnx
        except ImportError:
            raise CalibrationError(
                "The ONNX export needs the onnx package. Install it with: pip install onnx (or, "
                'in a clone of this project, pip install ".[onnx]").'
            ) from None
        self._onnx = onnx
        self.nodes: list[Any] = []
        self._constants: dict[tuple[Any, ...], Any] = {}

    def __call__(self, operator: str, *operands: Any, **attributes: Any) -> str:
        if operator in ("Add", "Sub", "Mul", "Div") and _looks_neutral(operands[1]):
            # onnxruntime drops "+ 0" and "* 1", judged in float32: it would drop "+ 1e-300" too.
            operands = (operands[0], self("Expand", operands[1], self("Shape", operands[0])))
        inputs = [item if isinstance(item, str) else self._constant(item) for item in operands]
        output = f"{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(self._onnx.helper.make_node(operator, inputs, [output], **attributes))
        return output

    def look_up(self, text: str, indices: dict[str, int]) -> str:
        """Each text's index; -1 for any other."""
        table = {"keys_strings": list(indices), "values_int64s": list(indices.values())}
        return self("LabelEncoder", text, domain="ai.onnx.ml", default_int64=-1, **table)

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype({"i": np.int64, "O": object}.get(array.dtype.kind, np.float64))
        key = (array.dtype, array.shape, array.tobytes())
        if key not in self._constants:
            name = f"constant_{len(self._constants)}"
            self._constants[key] = self._onnx.numpy_helper.from_array(array, name)
        return str(self._constants[key].name)

    def model(
        self,
        inputs: dict[str, Tensor],
        outputs: dict[str, Tensor],
        about: str,
        facts: dict[str, str],
    ) -> bytes:
        helper = self._onnx.helper

        def declared(tensors: dict[str, Tensor]) -> list[Any]:
            return [
                helper.make_tensor_value_info(
                    name, helper.np_dtype_to_tensor_dtype(np.dtype(kind)), shape
                )
                for name, (_, kind, shape) in tensors.items()
            ]

        renames = (helper.make_node("Identity", [out[0]], [name]) for name, out in outputs.items())
        nodes, constants = [*self.nodes, *renames], list(self._constants.values())
        versions = {"": OPSET, "ai.onnx.ml": ML_OPSET}
        domains = sorted({node.domain for node in nodes})
        model = helper.make_model(
            helper.make_graph(nodes, "calibrator", declared(inputs), declared(outputs), constants),
            opset_imports=[helper.make_opsetid(domain, versions[domain]) for domain in domains],
            ir_version=IR_VERSION,
            producer_name="calib",
            doc_string=about,
        )
        helper.set_model_props(model, facts)
        return bytes(model.SerializeToString())


def _looks_neutral(operand: Any) -> bool:
    if not isinstance(operand, float) or operand in (0, 1):
        return False
    return abs(operand) < 1e-30 or abs(operand - 1) < 1e-6
