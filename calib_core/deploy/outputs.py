"""The names of the results, which batch apply and every export share."""

from ..calibrator import Calibrator
from ..decisions import policies

DECIDED = "decided_class"


def calibrated_names(calibrator: Calibrator) -> list[str]:
    if calibrator.kind in ("binary", "top-label"):
        return ["calibrated"]
    return [f"calibrated_{name}" for name in calibrator.classes]


def decision_names(calibrator: Calibrator) -> list[str]:
    """The boolean results, which hold what `predict` gives."""
    if calibrator.policy is None:
        return []
    if calibrator.kind == "multilabel":
        return [f"decision_{name}" for name in calibrator.classes]
    return ["decision"]


def names_class(calibrator: Calibrator) -> bool:
    """Whether DECIDED is a result. For one threshold and for tags, the booleans say it all."""
    return not isinstance(calibrator.policy, policies.Threshold | policies.PerTag | None)


def result_names(calibrator: Calibrator) -> list[str]:
    decided = [DECIDED] if names_class(calibrator) else []
    return [*calibrated_names(calibrator), *decision_names(calibrator), *decided]
