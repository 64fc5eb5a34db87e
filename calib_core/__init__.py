"""Check a classifier's probabilities, calibrate them, and pick a threshold that holds."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .calibrator import Calibrator, load
    from .data import Predictions
    from .decisions import choose_threshold, decision_curve, threshold_curve
    from .deploy import check, export
    from .labelling import LabelPlan
    from .measures import breakdown, evaluate, find_segments
    from .reading import read_models, read_predictions
    from .study import compare, compare_models, fit, learning_curve
    from .util import CalibrationError

__all__ = [
    "CalibrationError",
    "Calibrator",
    "LabelPlan",
    "Predictions",
    "breakdown",
    "check",
    "choose_threshold",
    "compare",
    "compare_models",
    "decision_curve",
    "evaluate",
    "export",
    "find_segments",
    "fit",
    "learning_curve",
    "load",
    "read_models",
    "read_predictions",
    "threshold_curve",
]
_LAYERS = (
    "util",
    "data",
    "reading",
    "measures",
    "decisions",
    "calibrator",
    "study",
    "deploy",
    "labelling",
)


def __getattr__(name: str) -> Any:
    """Import layers only up to the one that has the name, so that the command starts quickly."""
    for layer in _LAYERS if name in __all__ else ():
        if hasattr(package := import_module(f"{__name__}.{layer}"), name):
            return globals().setdefault(name, getattr(package, name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
