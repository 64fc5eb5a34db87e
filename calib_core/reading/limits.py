"""Sizes past which a file is refused before it is unpacked. docs/file-formats.md states them."""

from ..util import CalibrationError

MOST_BYTES = 2_000_000_000
MOST_WORKBOOK_BYTES = 500_000_000
MOST_SHEET_CELLS = 30_000_000
MOST_CELL_CHARACTERS = 1 << 26
MOST_CELLS = 250_000_000
MOST_COLUMNS = 25_000
MOST_CLASSES = 100_000
MOST_NESTING = 16
MOST_LAYERS = 2


def require_within(amount: float, limit: int, unit: str) -> None:
    if amount > limit:
        raise CalibrationError(
            f"The file is too large: it holds more than {limit:,} {unit}. Keep only the labels "
            "and scores, or use a sample of the rows, or a summary of score, label and count."
        )


def require_shape(rows: int, columns: int) -> None:
    require_within(columns, MOST_COLUMNS, "columns")
    require_within(rows * columns, MOST_CELLS, "cells")
