"""Fit one calibrator, by name or by cross-validation."""

from dataclasses import replace
from typing import Any

from ..calibrator import Calibrator
from ..data import Predictions, labels_of
from ..methods import METHODS, require_both_outcomes, why_too_costly
from ..util import CalibrationError, listed, require_choice
from .comparing import calibrator_of, compare, suited_methods
from .trial import fit_method

AUTO_OPTIONS = ("folds", "seed", "group")
AUTO_FOLDS = 5
LARGE_CELLS = 2_000_000  # from here, two folds rank methods as surely as five


def fit(data: Predictions, method: str = "auto", **options: Any) -> Calibrator:
    """Fit a calibrator on all of `data`.

    Parameters
    ----------
    data : Predictions
    method : str
        A method's name, or "auto" for the one that `compare` recommends by cross-validation.
    **options
        "histogram" takes `bins` and `binning`; "auto" takes `folds`, `seed` and `group`.

    Examples
    --------
    >>> data = Predictions.from_logits([4, 4, 4, 4], [1, 1, 1, 0])
    >>> round(fit(data, "temperature").parameters["temperature"], 3)
    3.641
    """
    labels_of(data)
    require_choice("method", method, ["auto", *METHODS])
    if method != "auto":
        return fit_method(data, method, options)
    if unknown := set(options) - set(AUTO_OPTIONS):
        raise CalibrationError(
            f"auto has no option {listed(sorted(unknown))}. It takes {listed(AUTO_OPTIONS)}."
        )
    require_both_outcomes(data)
    folds = options.pop("folds", None) or (
        AUTO_FOLDS if data.output.values.size < LARGE_CELLS else 2
    )
    comparison = compare(data, methods=_candidates(data), folds=folds, **options)
    calibrator = calibrator_of(comparison, comparison.recommended)
    return replace(calibrator, fitted={**calibrator.fitted, "chosen": comparison.reason})


def _candidates(data: Predictions) -> list[str]:
    names = [name for name in suited_methods(data) if not why_too_costly(name, data)]
    # With under ten rows a parameter, a free matrix is slow to fit and sure to lose.
    starved = data.rows < 10 * len(data.classes) ** 2
    return [name for name in names if not (starved and name == "matrix")]
