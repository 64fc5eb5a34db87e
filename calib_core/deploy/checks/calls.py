"""`check`: the one call behind `calib check`, `calib apply` and the Apply page."""

from collections.abc import Mapping
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any

from ...calibrator import Calibrator
from ...data import Predictions
from ...reading import Hints, read_batches, read_table
from ...util import CalibrationError, listed
from .calibration import TOLERANCE
from .checker import Checker
from .result import Check


def check(
    calibrator: Calibrator,
    data: Any,
    *,
    tolerance: float = TOLERANCE,
    fail_on_shift: bool = False,
    base_rate: float | Mapping[Any, float] | None = None,
    labels_file: Any = None,
    **settings: Any,
) -> Check:
    """Say whether a calibrator still holds on new rows, and whether their scores have shifted.

    Parameters
    ----------
    calibrator : Calibrator
    data : Predictions, path, bytes, binary file or DataFrame
        The model's own scores, with labels for all rows, some or none. A path is streamed.
    tolerance : float
        Calibration is broken only if the true odds are off by more than a factor of 1 + this.
    fail_on_shift : bool
        Whether shifted scores make the status "broken".
    base_rate : float or dict, optional
        If the labelled rows were sampled by class: the classes' shares in production.
    labels_file, **settings
        As for `read_predictions`, unless `data` is Predictions.

    Returns
    -------
    Check
        Its `status` is "holds", "broken" or "unclear".

    Examples
    --------
    >>> from calib_core import fit
    >>> calibrator = fit(Predictions.from_logits([2, -2] * 500, [1, 0, 1, 0, 0, 1] * 166 + [1] * 4))
    >>> check(calibrator, Predictions.from_logits([2, -2] * 500, [0, 1] * 500)).status
    'broken'
    """
    if not isinstance(calibrator, Calibrator):
        raise CalibrationError("check takes a Calibrator first. Get one from fit or load.")
    if unknown := settings.keys() - {item.name for item in fields(Hints)}:
        raise CalibrationError(f"check has no setting {listed(sorted(unknown))}. Leave it out.")
    if isinstance(data, Predictions):
        _require_raw(data, bool(settings) or labels_file is not None)
    hints = Hints().changed(**settings)
    labels = None if labels_file is None else read_table(labels_file)
    checker = Checker(calibrator, hints, labels, tolerance, fail_on_shift, base_rate)
    if isinstance(data, Predictions):
        return checker.run(lambda: [data])
    how: Any = {"encoding": hints.encoding, "sheet": hints.sheet}
    if labels is None and isinstance(data, str | PathLike) and Path(data).is_file():
        return checker.run(lambda: (table for table, _ in read_batches(Path(data), **how)))
    whole = read_table(data, **how)
    return checker.run(lambda: [whole])


def _require_raw(data: Predictions, has_settings: bool) -> None:
    if data.model_output.provenance.calibrator:
        raise CalibrationError("These scores are already calibrated. Give the model's own.")
    if has_settings:
        raise CalibrationError("Reading settings go with a file. Give them to read_predictions.")
