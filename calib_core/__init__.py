"""Check a classifier's probabilities, calibrate them, and pick a threshold that holds."""

from .calibrator import Calibrator, load
from .data import Predictions
from .decisions import choose_threshold, threshold_curve
from .deploy import export
from .measures import breakdown, evaluate
from .reading import read_models, read_predictions
from .study import compare, fit
from .util import CalibrationError

__all__ = [
    "CalibrationError",
    "Calibrator",
    "Predictions",
    "breakdown",
    "choose_threshold",
    "compare",
    "evaluate",
    "export",
    "fit",
    "load",
    "read_models",
    "read_predictions",
    "threshold_curve",
]
