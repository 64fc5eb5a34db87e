"""Attach the ONNX export to a model, and run the examples of docs/inside-your-model.md."""

import re
import shlex
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from click.testing import CliRunner
from onnx import TensorProto, helper, numpy_helper
from scipy.special import softmax

import calib_core as cc
from calib_core.cli import main
from calib_core.methods import maps

from . import test_inputs
from .cases import binary_maps, calibrator_of, cut_at, multiclass_maps

DOC = (Path(__file__).parents[2] / "docs" / "inside-your-model.md").read_text()
TEMPERATURE, PLATT, VECTOR, ATTACH = re.findall(r"^```python\n(.*?)^```", DOC, re.M | re.S)
(COMMAND,) = re.findall(r"^```sh\n(.*?)^```", DOC, re.M | re.S)

FEATURES = np.random.default_rng(0).normal(size=(200, 3)).astype(np.float32)
SEVERAL = cut_at(calibrator_of(multiclass_maps(True)["structured"], "multiclass", "logit"), 0.4)
BINARY = cut_at(calibrator_of(binary_maps(True)["logit-curve"], scale="logit"), 0.4)


def linear_model(width, opset=17, outputs=("logits",), shape=None):
    """A float32 model as frameworks write it. Each further output is the one before, negated."""
    size = (3,) if width is None else (3, width)
    weights = np.random.default_rng(1).normal(size=size).astype(np.float32)
    nodes = [helper.make_node("MatMul", ["features", "weights"], [outputs[0]])]
    nodes += [helper.make_node("Neg", [outputs[0]], [name]) for name in outputs[1:]]
    shape = shape or ["batch", *size[1:]]
    graph = helper.make_graph(
        nodes,
        "model",
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, ["batch", 3])],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in outputs],
        [numpy_helper.from_array(weights, "weights")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=7)
    return model.SerializeToString()


def run(model, **inputs):
    onnx.checker.check_model(model, full_check=True)
    session = onnxruntime.InferenceSession(model)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, {"features": FEATURES, **inputs}), strict=True))


@pytest.mark.parametrize("opset", [9, 13, 17, 18, 21])
@pytest.mark.parametrize(
    ("calibrator", "width"), [(SEVERAL, 4), (BINARY, None), (BINARY, 1), (BINARY, 2)]
)
def test_attached_to_a_float32_output(calibrator, width, opset):
    found = run(cc.export(calibrator, "onnx", attach_to=linear_model(width, opset)))
    assert list(found) == ["logits", "calibrated", "decision"]
    wanted = calibrator.predict_proba(found["logits"])
    np.testing.assert_allclose(found["calibrated"].ravel(), wanted.ravel(), rtol=0, atol=1e-9)
    np.testing.assert_array_equal(found["decision"], calibrator.predict(found["logits"]))


def ending_in(operator):
    """A model whose only output is its logits after this operator."""
    model = onnx.load_from_string(linear_model(4, outputs=("logits", "last")))
    model.graph.node[1].op_type = operator
    del model.graph.output[0]
    return model.SerializeToString()


@pytest.mark.parametrize("operator", ["Softmax", "LogSoftmax"])
def test_a_calibrator_of_logits_is_attached_before_the_softmax(operator):
    found = run(cc.export(SEVERAL, "onnx", attach_to=ending_in(operator)))
    wanted = SEVERAL.predict_proba(run(linear_model(4))["logits"])
    np.testing.assert_allclose(found["calibrated"], wanted)


def test_a_calibrator_of_probabilities_takes_no_other_scale():
    calibrator = calibrator_of(multiclass_maps(False)["matrix"], "multiclass")
    found = run(cc.export(calibrator, "onnx", attach_to=ending_in("Softmax")))
    np.testing.assert_allclose(found["calibrated"], calibrator.predict_proba(found["last"]))
    with pytest.raises(cc.CalibrationError, match="on the log-probability scale"):
        cc.export(calibrator, "onnx", attach_to=ending_in("LogSoftmax"))


def test_an_output_has_the_order_of_the_fitted_arrays():
    origin = {"form": "vector", "scores": ("p",), "order": ("yes", "no")}
    calibrator = calibrator_of(maps.Identity(), scale="logit", **origin)
    found = run(cc.export(calibrator, "onnx", attach_to=linear_model(2)))
    np.testing.assert_allclose(found["calibrated"], softmax(found["logits"], 1)[:, ::-1], atol=1e-6)


def test_segment_columns_become_inputs():
    calibrator = test_inputs.cut_per_segment(BINARY, test_inputs.SHOP)
    shops = np.resize(np.array(["shop 0", "shop 1", "shop 140", "new"], object), len(FEATURES))
    found = run(cc.export(calibrator, "onnx", attach_to=linear_model(None)), shop=shops)
    frame = pd.DataFrame({"score": found["logits"], "shop": shops})
    np.testing.assert_array_equal(found["decision"], calibrator.predict(frame))


def test_one_of_several_outputs_must_be_named():
    model = linear_model(4, outputs=("logits", "negated"))
    with pytest.raises(cc.CalibrationError, match=r"could each hold.*model_output"):
        cc.export(SEVERAL, "onnx", attach_to=model)
    found = run(cc.export(SEVERAL, "onnx", attach_to=model, model_output="negated"))
    np.testing.assert_allclose(found["calibrated"], SEVERAL.predict_proba(found["negated"]))


def test_an_undeclared_width_that_is_wrong_fails_when_run():
    model = cc.export(SEVERAL, "onnx", attach_to=linear_model(8, shape=["batch", "classes"]))
    with pytest.raises(Exception, match="eshape"):
        onnxruntime.InferenceSession(model).run(None, {"features": FEATURES})


@pytest.mark.parametrize(
    ("to", "options", "message"),
    [
        ("onnx", {"attach_to": linear_model(5)}, "takes 4 scores"),
        ("onnx", {"attach_to": linear_model(4), "model_output": "x"}, 'no output "x"'),
        ("onnx", {"attach_to": linear_model(4, outputs=("decision",))}, "already has a tensor"),
        ("onnx", {"attach_to": b"label,score\n1,0.5\n"}, "not an ONNX model"),
        ("onnx", {"attach_to": b""}, "not an ONNX model"),
        ("onnx", {"attach_to": "absent.onnx"}, "Cannot read"),
        ("onnx", {"attach_to": 3}, "path or as bytes"),
        ("onnx", {"model_output": "logits"}, "needs its model"),
        ("sql", {"attach_to": linear_model(4)}, "Only the ONNX export"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_attached_is_refused(to, options, message):
    with pytest.raises(cc.CalibrationError, match=message):
        cc.export(SEVERAL, to, **options)


def test_the_onnx_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model.onnx").write_bytes(linear_model(4))
    SEVERAL.save("calibrator.json")
    assert CliRunner().invoke(main, shlex.split(COMMAND)[1:]).exit_code == 0
    from_command = Path("calibrated.onnx").read_bytes()
    names = {"features": FEATURES}
    exec(ATTACH, names)
    assert Path("calibrated.onnx").read_bytes() == from_command
    logits = run(linear_model(4))["logits"]
    np.testing.assert_allclose(names["calibrated"], SEVERAL.predict_proba(logits))
    np.testing.assert_array_equal(names["decision"], SEVERAL.predict(logits))


@pytest.mark.engines
@pytest.mark.parametrize(
    ("example", "width"),
    [
        pytest.param(TEMPERATURE, 5, id="temperature"),
        pytest.param(TEMPERATURE, 2, id="temperature-of-two"),
        pytest.param(PLATT, 1, id="platt"),
        pytest.param(VECTOR, 5, id="vector"),
        pytest.param(VECTOR.replace('"vector"', '"matrix"'), 5, id="matrix"),
    ],
)
def test_the_pytorch_examples(example, width):
    import torch

    torch.manual_seed(0)
    model, inputs = torch.nn.Linear(8, width), 5 * torch.randn(2000, 8)
    logits = model(inputs).detach()
    true_logits = torch.cat([torch.zeros_like(logits), logits], 1) if width == 1 else logits
    labels = torch.distributions.Categorical(logits=true_logits / 2).sample()
    names = {"cc": cc, "torch": torch}
    names |= {"model": model, "inputs": inputs, "logits": logits, "labels": labels}
    exec(example, names)
    found = names["calibrated_model"](inputs).detach()
    np.testing.assert_allclose(found, names["calibrator"].predict_proba(logits), rtol=0, atol=1e-6)
