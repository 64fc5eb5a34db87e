"""A float64 ONNX model, alone or attached to the model that gives the scores."""

from .attach import attached_model
from .model import onnx_model
