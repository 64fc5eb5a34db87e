"""The names of the results, which batch apply and every export share."""

from ..calibrator import Calibrator


def calibrated_names(calibrator: Calibrator) -> list[str]:
    if calibrator.kind in ("binary", "top-label"):
        return ["calibrated"]
    return [f"calibrated_{name}" for name in calibrator.classes]
