"""Fit a calibrator's adjustments by segment, and show them as a table."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ..data import Predictions, column_of, effective_size, holds_dates, main_view, segment_column
from ..methods import SegmentModel, fit_segments
from ..util import Array, CalibrationError, listed

MAX_COLUMNS = 30
EXAMPLES = (0.2, 0.5, 0.8)


def fit_by_columns(data: Predictions, probabilities: Array, by: Sequence[str]) -> SegmentModel:
    """The adjustments to these rows' `probabilities`, which the overall map gave them."""
    columns = tuple(segment_column(column_of(data, name), name) for name in by)
    codes = np.column_stack([column.codes(column_of(data, column.name)) for column in columns])
    outcome, design = main_view(data).outcome, data.design
    weights = np.ones(design.size) if design.row_weights is None else design.row_weights
    # Weighted or related rows say less than their number, and so are shrunk more.
    weights = weights * min(effective_size(outcome, design) / design.observed, 1)
    return fit_segments(probabilities, outcome, weights, data.counts, columns, codes)


def segment_names(data: Predictions, by: str | Sequence[str]) -> tuple[str, ...]:
    """The columns that `by` names, if these rows can be calibrated by them."""
    if data.kind in ("multiclass", "multilabel"):
        instead = "one tag's score" if data.kind == "multilabel" else "the top class's probability"
        raise CalibrationError(
            f"Calibrating by segment needs one score per row, and these predictions are "
            f"{data.kind}. Calibrate {instead} by segment, or fit each segment's rows on their own."
        )
    names = list(by) if np.ndim(by) == 1 else [by]
    if not (0 < len(names) <= MAX_COLUMNS and all(isinstance(name, str) for name in names)):
        cause = f"Segments need the names of 1 to {MAX_COLUMNS} columns."
        raise CalibrationError(cause, "Correct {}, or leave it out.", "by")
    origin = data.model_output.origin
    if own := [name for name in names if name in (*origin.scores, origin.label)]:
        cause = f"{listed(own)} holds the scores or the labels themselves."
        raise CalibrationError(cause, "Name other columns with {}.", "by")
    for name in map(str, names):
        cells = column_of(data, name)
        if cells.dtype.kind not in "iuf" and holds_dates(cells):
            raise CalibrationError(
                f'"{name}" holds dates, and later rows will have other dates. '
                "Give a column such as the weekday instead."
            )
    return tuple(dict.fromkeys(map(str, names)))


def adjustments(model: SegmentModel | None) -> pd.DataFrame:
    """One row per adjusted segment, or pair of segments: the columns first, largest first."""
    found = [] if model is None else list(_adjusted_cells(model))
    table = pd.DataFrame(found, columns=["column", "value", "rows", "shift", "slope"])
    table = table.astype({"rows": np.int64, "shift": np.float64, "slope": np.float64})
    for example in EXAMPLES:
        z = logit(example)
        table[f"{example:.0%} becomes"] = expit(z + table["shift"] + table["slope"] * z)
    return table


def _adjusted_cells(model: SegmentModel) -> Iterator[tuple[str, str, int, float, float]]:
    for term in model.terms:
        columns = [model.columns[position] for position in term.columns]
        name = " and ".join(column.name for column in columns)
        values = [" and ".join(cell) for cell in product(*(column.labels for column in columns))]
        is_adjusted = (term.shift != 0) | (term.slope != 0)
        for cell in np.argsort(-np.abs(term.shift), kind="stable"):
            if is_adjusted[cell]:
                yield name, values[cell], term.rows[cell], term.shift[cell], term.slope[cell]
