"""Attach a calibrator to the ONNX model that gives its scores."""

from os import PathLike
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError
from onnx import ModelProto, TensorProto, ValueInfoProto, helper, version_converter

from ....calibrator import Calibrator
from ....data import Scale
from ....util import CalibrationError, Setting, listed
from ..columns import Columns, InputColumns, input_columns
from .model import IR_VERSION, ML_OPSET, OPSET, Builder, about
from .printer import ML_DOMAIN

OLDEST_OPSET = 13  # the oldest in which our nodes mean the same
_FLOATS = (TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.FLOAT, TensorProto.DOUBLE)
_SCALE_AFTER = {
    "Softmax": "probability",
    "Sigmoid": "probability",
    "Normalizer": "probability",
    "LogSoftmax": "log-probability",
    "Gemm": "logit",
}


def attached_model(
    calibrator: Calibrator,
    columns: Columns,
    host: str | PathLike[str] | bytes,
    output_name: str | None,
) -> bytes:
    """The host model, which keeps its inputs and outputs and gains the calibrator's."""
    if calibrator.origin.levels or calibrator.origin.tokens is not None:
        raise CalibrationError(
            "This calibrator takes words or lists of tokens, not a model's numbers.",
            "Export it without {}.",
            "attach_to",
        )
    model = _loaded(host)
    output = _score_output(model, calibrator, output_name)
    source = _source(calibrator, columns, _width(output) or _widths(calibrator)[-1])
    model = _with_opset_at_least(model)
    builder = Builder(calibrator, source, _opsets(model)[""].version)
    scores = _on_fitted_scale(model, output.name, calibrator.scale)
    doubles = builder.graph.add("Cast", scores, to=TensorProto.DOUBLE)
    # A 0 keeps the number of rows, so an output of another width than we expect is an error.
    table = builder.graph.add("Reshape", doubles, [0, source.width])
    if source.order:
        table = builder.graph.add("Gather", table, source.places(calibrator.classes), axis=1)
    builder.add_results(table)
    _merge(model, builder)
    model.doc_string = f"{model.doc_string}\n{about(calibrator)}".strip()
    return bytes(model.SerializeToString())


def _loaded(host: str | PathLike[str] | bytes) -> ModelProto:
    """Weights that are kept in other files stay there."""
    if not isinstance(host, str | PathLike | bytes):
        raise CalibrationError(
            f"An ONNX model is given as a path or as bytes, not as {type(host).__name__}.",
            "Change {}.",
            "attach_to",
        )
    try:
        model = onnx.load_model_from_string(
            host if isinstance(host, bytes) else Path(host).read_bytes()
        )
    except OSError as error:
        raise CalibrationError(
            f'Cannot read "{host!s}": {error.strerror}. Check the path.'
        ) from None
    except DecodeError:
        model = ModelProto()
    if not model.graph.output:
        raise CalibrationError("That file is not an ONNX model.", "Change {}.", "attach_to")
    return model


def _widths(calibrator: Calibrator) -> list[int]:
    """How many scores a row may have. The last is that of the fit."""
    if calibrator.kind in ("multiclass", "multilabel"):
        return [len(calibrator.classes)]
    if calibrator.kind == "top-label" or calibrator.scale == "score":
        return [1]
    fitted = input_columns(calibrator, None, "onnx")
    return [1, 2] if fitted.width == 2 else [2, 1]


def _width(output: ValueInfoProto) -> int | None:
    """The number of scores in each row of an output, if the model declares it."""
    sizes = output.type.tensor_type.shape.dim
    return 1 if len(sizes) == 1 else (sizes[1].dim_value or None) if sizes else None


def _could_hold_scores(output: ValueInfoProto, calibrator: Calibrator) -> bool:
    tensor = output.type.tensor_type
    if tensor.elem_type not in _FLOATS or len(tensor.shape.dim) > 2:
        return False
    return _width(output) in (None, *_widths(calibrator))


def _score_output(model: ModelProto, calibrator: Calibrator, name: str | None) -> ValueInfoProto:
    outputs = {output.name: output for output in model.graph.output}
    if name is not None and name not in outputs:
        raise CalibrationError(
            f"The model has no output {listed([name])}; it has {listed(outputs)}.",
            "Change {}.",
            "model_output",
        )
    considered = list(outputs) if name is None else [name]
    suitable = [each for each in considered if _could_hold_scores(outputs[each], calibrator)]
    if len(suitable) > 1:
        raise CalibrationError(
            f"The model's outputs {listed(suitable)} could each hold the scores.",
            "Name the one that the calibrator was fitted on with {}.",
            Setting("model_output", suitable[0]),
        )
    if not suitable:
        widths = " or ".join(map(str, sorted(_widths(calibrator))))
        cause = (
            f"The calibrator takes {widths} scores per row as a tensor of floats, and none of the "
        )
        cause += f"outputs {listed(considered)} is one."
        if any(node.op_type == "ZipMap" for node in model.graph.node):
            cause += " Convert the model again with the option zipmap=False."
        raise CalibrationError(cause)
    return outputs[suitable[0]]


def _on_fitted_scale(model: ModelProto, output: str, scale: Scale) -> str:
    """The tensor to calibrate, allowing for what the model's last operator shows of its scale."""
    maker_of = {name: node for node in model.graph.node for name in node.output}
    last = maker_of.get(output)
    while last is not None and last.op_type in ("Identity", "Cast"):
        last = maker_of.get(last.input[0])
    if last is None or scale == "score":
        return output
    if scale == "logit" and last.op_type in ("Softmax", "LogSoftmax", "Sigmoid"):
        return str(last.input[0])
    found = _SCALE_AFTER.get(last.op_type, scale)
    if found != scale:
        raise CalibrationError(
            f"The model's output {listed([output])} is on the {found} scale, but the calibrator "
            f"was fitted on the {scale} scale. Fit it on this model's own output."
        )
    return output


def _source(calibrator: Calibrator, columns: Columns, width: int) -> InputColumns:
    """The output's entries are taken in the order of the fitted vectors, or else of the classes."""
    source = input_columns(calibrator, columns, "onnx")
    if source.width == width:
        return source
    return InputColumns(calibrator.classes[-width:], segments=source.segments)


def _opsets(model: ModelProto) -> dict[str, onnx.OperatorSetIdProto]:
    return {entry.domain.removesuffix("ai.onnx"): entry for entry in model.opset_import}


def _with_opset_at_least(model: ModelProto) -> ModelProto:
    if "" not in _opsets(model):
        model.opset_import.append(helper.make_opsetid("", OPSET))
    if (version := _opsets(model)[""].version) < OLDEST_OPSET:
        try:
            model = version_converter.convert_version(model, OLDEST_OPSET)
        except (RuntimeError, version_converter.ConvertError) as error:
            raise CalibrationError(
                f"The model uses opset {version}, and could not be converted ({error}). "
                f"Export it with opset {OLDEST_OPSET} or later."
            ) from None
    model.ir_version = max(model.ir_version, IR_VERSION)
    return model


def _merge(model: ModelProto, builder: Builder) -> None:
    graph = model.graph
    taken = {name for node in graph.node for name in node.output}
    taken |= {tensor.name for tensor in (*graph.input, *graph.initializer)}
    if clashes := [each.name for each in (*builder.inputs, *builder.outputs) if each.name in taken]:
        raise CalibrationError(
            f"The model already has a tensor named {listed(clashes)}, which the calibrator needs. "
            "Attach it to the model as that was before any calibration, or rename the tensor."
        )
    if any(node.domain == ML_DOMAIN for node in builder.graph.nodes):
        if ML_DOMAIN not in _opsets(model):
            model.opset_import.append(helper.make_opsetid(ML_DOMAIN, ML_OPSET))
        ml_opset = _opsets(model)[ML_DOMAIN]
        ml_opset.version = max(ml_opset.version, ML_OPSET)
    graph.node.extend(builder.graph.nodes)
    graph.initializer.extend(builder.graph.constants)
    graph.input.extend(builder.inputs)
    graph.output.extend(builder.outputs)
