"""calib export."""

from ..calibrator import load
from ..deploy import export, export_input
from ..util import CalibrationError, write_file
from .flags import Flags
from .inputs import check_outputs
from .printing import say, write


def run(flags: Flags) -> None:
    check_outputs(flags, "output")
    calibrator, to = load(flags["calibrator_file"]), flags["to"]
    target = {"dialect": flags["dialect"], "columns": flags["scores"]}
    host = {"attach_to": flags["attach_to"], "model_output": flags["model_output"]}
    exported = export(calibrator, to, table=flags["table"], **target, **host)
    if flags["output"]:
        write_file(flags["output"], exported)
    elif isinstance(exported, bytes):
        raise CalibrationError("An ONNX model is binary.", "Name a file for it with {}.", "output")
    else:
        write(exported.encode())
    if flags["attach_to"]:  # the model itself gives the scores
        return
    takes = export_input(calibrator, to, **target)
    if to == "onnx" or any(conversion.required for conversion in takes.conversions):
        say(takes.text, to_stderr=True)
