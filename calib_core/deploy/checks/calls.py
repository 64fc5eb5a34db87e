"""`check`: the one call behind `calib check` and the Apply page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ...calibrator import Calibrator
from ...data import Predictions, SamplingDesign, Scores
from ...reading import NO_HINTS, BatchReader, Hints, Table, read_batches, read_table
from ...util import Array, CalibrationError, listed
from .checker import Checker
from .late_ids import IdsRepeat
from .options import TOLERANCE, CheckOptions, check_options
from .result import Check
from .sizes import ratio


def check(
    calibrator: Calibrator,
    data: Any,
    *,
    by: str | Sequence[str] | None = None,
    period: str | None = None,
    fail_on: str | Sequence[str] | None = None,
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
    by : str or sequence of str, optional
        Columns whose segments are judged one by one, besides those that the calibrator uses.
    period : {"minute", "hour", "day", "week", "month", "quarter", "year"}, optional
        The length of the periods of a dated file. By default it suits the dates.
    fail_on : str or sequence of str, optional
        What makes the status "broken", of "promise", "calibration" and "shift". By default, the
        first two.
    fail_on_shift : bool
        Short for adding "shift" to `fail_on`.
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
        if data.model_output.provenance.calibrator:
            raise CalibrationError("These scores are already calibrated. Give the model's own.")
        if settings or labels_file is not None:
            raise CalibrationError(
                "Reading settings go with a file. Give them to read_predictions."
            )
    options = check_options(tolerance, fail_on, by, period, fail_on_shift)
    labels = None if labels_file is None else read_table(labels_file)
    return check_source(calibrator, data, options, Hints().changed(**settings), labels, base_rate)


def check_source(
    calibrator: Calibrator,
    source: Any,
    options: CheckOptions,
    hints: Hints = NO_HINTS,
    labels: Table | None = None,
    base_rate: Any = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Check:
    """As `check`, for a front end. `progress` is called with the share of a file that is read."""
    if not (isinstance(source, Predictions) or _can_stream(calibrator, source, hints, labels)):
        source = read_table(source, encoding=hints.encoding, sheet=hints.sheet)

    def counted(class_weights: Array | None = None) -> Checker:
        checker = Checker(calibrator, options, hints, labels, class_weights)
        if isinstance(source, Predictions):
            checker.add_predictions(source)
        elif isinstance(source, Table):
            checker.add_table(source)
        else:
            batches = read_batches(Path(source), encoding=hints.encoding, sheet=hints.sheet)
            for table, share in batches:
                checker.add_table(table)
                progress(min(share, 1))
        return checker

    try:
        checker = counted()
    except IdsRepeat as found:
        hints = hints.changed(group=found.column)
        checker = counted()
    if base_rate is None:
        return checker.answer()
    # The weights for a base rate follow from the classes' shares, so they take a second pass.
    class_weights, notes = _class_weights(calibrator, checker.tally.classes.weight[:-1], base_rate)
    return counted(class_weights).answer(notes)


def _can_stream(calibrator: Calibrator, source: Any, hints: Hints, labels: Table | None) -> bool:
    """It takes all rows at once to join a labels file, or to pick one of some stacked models."""
    if labels is not None or not (isinstance(source, str | PathLike) and Path(source).is_file()):
        return False
    if not hints.model:
        return True
    first, _ = next(read_batches(Path(source), encoding=hints.encoding, sheet=hints.sheet))
    return BatchReader.for_any_model(first, calibrator, hints, None).chose_model


def _class_weights(
    calibrator: Calibrator, present: Array, base_rate: Any
) -> tuple[Array, list[str]]:
    """What `at_base_rate` does to one row per class, each as heavy as its class is in the file."""
    if calibrator.kind == "multilabel":
        raise CalibrationError(
            "Another base rate needs one true class per row. Use weights instead."
        )
    classes = len(present)
    design = SamplingDesign(0)
    if present.any():
        design = SamplingDesign(classes, np.arange(classes), weights=present.copy())
    scores = Scores(calibrator.kind, calibrator.scale, calibrator.classes, np.zeros(classes))
    weighted = Predictions(design, scores).at_base_rate(base_rate)
    assert weighted.weights is not None
    return np.append(ratio(weighted.weights, present), 1), list(weighted.repairs)
