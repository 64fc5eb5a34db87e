"""Fit one method and calibrate the test rows with it."""

import logging
from collections.abc import Mapping
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..calibrator import Calibrator
from ..data import Predictions, Provenance, calibrated_scores, fingerprint, take, values_of
from ..measures import row_losses
from ..methods import fit_map, options_for
from ..util import Array, CalibrationError
from .split import Plan


@dataclass(frozen=True, eq=False)
class Trial:
    calibrator: Calibrator
    calibrated: Predictions  # the test rows, each by a fit that did not see it


def fit_method(data: Predictions, method: str, options: Mapping[str, Any]) -> Calibrator:
    options = options_for(method, options)
    found = fit_map(data, method, options)
    fitted = {
        "rows": data.rows,
        "options": options,
        "converged": found.converged,
        "fingerprint": fingerprint(data),
    }
    parts = data.kind, data.scale, data.classes, found.map, data.output.origin
    return Calibrator(method, *parts, fitted=fitted, notes=found.notes)


def run_trial(plan: Plan, method: str, options: Mapping[str, Any]) -> Trial | str:
    """The trial, or the reason why there is none: one method must not stop the others."""
    try:
        calibrator = fit_method(plan.train, method, options)
        if plan.fold is None or method == "none":
            calibrated = calibrator.calibrate(plan.test)
        else:
            calibrated = _out_of_fold(plan.test, plan.fold, method, options)
        if not np.isfinite(row_losses(calibrated)).all():
            return f"{method} gave probabilities that are not numbers. Use another method."
    except CalibrationError as error:
        return str(error)
    except CancelledError:
        raise
    except Exception as error:
        logging.getLogger(__name__).debug("%s failed", method, exc_info=True)
        return f"{method} failed ({type(error).__name__}: {error}). Use another method."
    return Trial(replace(calibrator, fitted={**calibrator.fitted, **plan.settings}), calibrated)


def _out_of_fold(
    data: Predictions, fold: Array, method: str, options: Mapping[str, Any]
) -> Predictions:
    fits = {
        part: fit_method(take(data, np.flatnonzero(fold != part)), method, options)
        for part in np.unique(fold)
    }
    values = values_of(data)

    def calibrated(rows: slice) -> Array:
        out = np.empty(values[rows].shape)
        for part, calibrator in fits.items():
            left_out = fold[rows] == part
            out[left_out] = calibrator.apply(values[rows][left_out])
        return out

    return replace(data, output=calibrated_scores(data.output, calibrated, Provenance()))
