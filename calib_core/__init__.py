"""Check a classifier's probabilities, calibrate them, and pick a threshold that holds."""

from .calibrator import Calibrator, load
from .comparison.comparing import compare
from .comparison.fitting import fit
from .errors import CalibrationError
from .exports import export
from .measures.evaluation import evaluate
from .predictions import Predictions
from .reading import read_predictions
from .thresholds.choosing import choose_threshold
from .thresholds.curve import threshold_curve

__all__ = [
    "CalibrationError",
    "Calibrator",
    "Predictions",
    "choose_threshold",
    "compare",
    "evaluate",
    "export",
    "fit",
    "load",
    "read_predictions",
    "threshold_curve",
]
