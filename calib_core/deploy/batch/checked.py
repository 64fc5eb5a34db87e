"""Calibrate a parsed file and, if it has true labels, keep its predictions to check."""

from dataclasses import dataclass

from ...calibrator import Calibrator
from ...data import Predictions
from ...reading import Hints, Table, interpret
from ...util import CalibrationError
from .apply import apply_table


@dataclass(frozen=True)
class Checked:
    csv: bytes
    rows: int
    notes: tuple[str, ...]
    raw: Predictions | None = None
    calibrated: Predictions | None = None


def apply_and_check(calibrator: Calibrator, table: Table, hints: Hints) -> Checked:
    csv, applied = apply_table(calibrator, table, hints)
    try:
        raw = interpret(table, hints, like=calibrator, need_labels=False)
    except CalibrationError as error:
        return Checked(csv, applied.rows, (*applied.notes, f"Nothing could be checked. {error}"))
    if raw.labels is None:
        return Checked(csv, applied.rows, applied.notes)
    return Checked(csv, applied.rows, (*applied.notes, *raw.notes), raw, calibrator.calibrate(raw))
