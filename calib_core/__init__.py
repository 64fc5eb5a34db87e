"""Check a classifier's probabilities, calibrate them, and pick a threshold that holds."""

from .calibrator import Calibrator, load
from .errors import CalibrationError
from .predictions import Predictions

__all__ = ["CalibrationError", "Calibrator", "Predictions", "load"]
