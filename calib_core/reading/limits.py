"""Sizes past which a file is refused before it is unpacked. docs/file-formats.md states them."""

from ..util import CalibrationError

MAX_BYTES = 2_000_000_000
MAX_WORKBOOK_BYTES = 500_000_000
MAX_SHEET_CELLS = 30_000_000
MAX_CELL_CHARACTERS = 1 << 26
MAX_CELLS = 250_000_000
MAX_COLUMNS = 25_000
MAX_CLASSES = 100_000
MAX_STACKED_MODELS = 50
MAX_NESTING = 16
MAX_LAYERS = 2


def too_large(limit: int, unit: str) -> CalibrationError:
    return CalibrationError(
        f"The file is too large: it holds more than {limit:,} {unit}. Keep only the labels "
        "and scores, or use a sample of the rows, or a summary of score, label and count."
    )


def require_within(amount: float, limit: int, unit: str) -> None:
    if amount > limit:
        raise too_large(limit, unit)


def require_shape(rows: int, columns: int) -> None:
    require_within(columns, MAX_COLUMNS, "columns")
    require_within(rows * columns, MAX_CELLS, "cells")
