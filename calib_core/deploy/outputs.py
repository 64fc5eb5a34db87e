"""The names of the results, which batch apply and every export share."""

from ..calibrator import Calibrator

DECIDED = "decided_class"


def calibrated_names(calibrator: Calibrator) -> list[str]:
    if calibrator.kind in ("binary", "top-label"):
        return ["calibrated"]
    return [f"calibrated_{name}" for name in calibrator.classes]


def decision_names(calibrator: Calibrator) -> list[str]:
    """The boolean results: one for the row, or one for each tag or each class of a set."""
    if calibrator.policy is None:
        return []
    if calibrator.policy.all_matches:
        return [f"decision_{name}" for name in calibrator.classes]
    return ["decision"]


def names_class(calibrator: Calibrator) -> bool:
    """Whether DECIDED is a result. For one cut, tags and sets, the booleans say it all."""
    policy = calibrator.policy
    return policy is not None and not (policy.is_one_cut or policy.all_matches)


def result_names(calibrator: Calibrator) -> list[str]:
    decided = [DECIDED] if names_class(calibrator) else []
    return [*calibrated_names(calibrator), *decision_names(calibrator), *decided]
