"""Fit one method and calibrate the test rows with it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..calibrator import Calibrator, with_reference
from ..data import (
    Predictions,
    Provenance,
    calibrated_scores,
    is_bucketed,
    rows_digest,
    sample_rows,
    take,
    values_of,
)
from ..measures import row_losses
from ..methods import fit_map, options_for
from ..util import Array, CalibrationError
from .split import Split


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
        "rows_digest": rows_digest(data),
    }
    parts = data.kind, data.scale, data.classes, found.map, data.model_output.origin
    calibrator = Calibrator(
        method, *parts, fitted=fitted, notes=found.notes, fit_rows=sample_rows(data)
    )
    return with_reference(calibrator, data)


def run_trial(
    split: Split,
    data: Predictions,
    train: Predictions,
    test: Predictions,
    method: str,
    options: Mapping[str, Any],
) -> Trial | str:
    """The trial, or the reason why this method does not suit these rows."""
    try:
        calibrator = fit_method(train, method, options)
        if split.fold is None or method == "none":
            calibrated = calibrator.calibrate(test)
        else:
            calibrated = _out_of_fold(test, split.fold, calibrator)
        if not np.isfinite(row_losses(calibrated)).all():
            return f"{method} gave probabilities that are not numbers. Use another method."
    except CalibrationError as error:
        return error.note
    fitted = {**calibrator.fitted, "split": split.kind, **split.settings}
    fitted["file_digest"] = rows_digest(data)
    if group := train.model_output.origin.group:
        fitted["group"] = group
    return Trial(replace(calibrator, fitted=fitted), calibrated)


def _out_of_fold(data: Predictions, fold: Array, refit: Calibrator) -> Predictions:
    fits = {}
    for part in np.unique(fold):
        found = fit_map(
            take(data, np.flatnonzero(fold != part)), refit.method, refit.fitted["options"]
        )
        fits[part] = replace(refit, map=found.map)
    calibrate = partial(_by_fold, values_of(data), fold, fits)
    provenance = Provenance(refit.digest, seen=True, out_of_fold=True, bucketed=is_bucketed(data))
    output = calibrated_scores(data.model_output, calibrate, provenance)
    return replace(data, model_output=output)


def _by_fold(values: Array, fold: Array, fits: Mapping[int, Calibrator], rows: slice) -> Array:
    out = np.empty(values[rows].shape)
    for part, calibrator in fits.items():
        left_out = fold[rows] == part
        out[left_out] = calibrator.apply(values[rows][left_out])
    return out
