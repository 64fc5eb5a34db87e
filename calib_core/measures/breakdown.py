"""Calibration in parts of the data: by class, by a column, and for the top k classes."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ..data import (
    Predictions,
    View,
    class_views,
    column_of,
    labels_of,
    main_view,
    predicted_of,
    top_k_views,
)
from ..util import Array, mass_starts, stop_if_asked
from .binned import bin_view

MOST_GROUPS = 1000
MOST_NUMBERS = 20  # a numeric column with more values than this is cut into bands
BANDS = 8
MOST_K = 5


def by_class(raw: Predictions, calibrated: Predictions, bins: int, binning: str) -> pd.DataFrame:
    """Each class against the rest. `rows` counts the rows that truly are of that class."""
    sizes = np.bincount(labels_of(raw), raw.sample.mass, len(raw.classes))
    return _table(raw.classes, class_views(raw), class_views(calibrated), bins, binning, sizes)


def by_predicted_class(
    raw: Predictions, calibrated: Predictions, bins: int, binning: str
) -> pd.DataFrame:
    """The rows that the uncalibrated model gives to each class."""
    return _by_codes(raw, calibrated, predicted_of(raw), raw.classes, bins, binning)


def by_column(
    raw: Predictions, calibrated: Predictions, bins: int, binning: str, column: str
) -> pd.DataFrame:
    return _by_codes(raw, calibrated, *_groups(column_of(raw, column)), bins, binning)


def by_top_k(raw: Predictions, calibrated: Predictions, bins: int, binning: str) -> pd.DataFrame:
    most = min(MOST_K, len(raw.classes) - 1)
    before, after = (iter(top_k_views(data, most)) for data in (raw, calibrated))
    return _table([f"top {k}" for k in range(1, most + 1)], before, after, bins, binning)


def _groups(column: pd.Series) -> tuple[Array, list[str]]:
    codes, values = pd.factorize(column)
    names = [str(value) for value in values]
    numbers = pd.to_numeric(pd.Series(np.asarray(values, dtype=object)), errors="coerce")
    if len(names) > MOST_NUMBERS and numbers.notna().all():
        order = np.argsort(numbers.to_numpy())
        starts = mass_starts(np.bincount(codes[codes >= 0])[order].cumsum(), BANDS)
        ends = np.append(starts[1:], len(order)) - 1
        merged = (np.searchsorted(starts, np.argsort(order), side="right") - 1).astype(np.intp)
        names = [
            names[low] if low == high else f"{names[low]} to {names[high]}"
            for low, high in zip(order[starts], order[ends], strict=True)
        ]
    elif len(names) > MOST_GROUPS:
        largest = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")
        merged = np.minimum(np.argsort(largest), MOST_GROUPS)
        names = [*(names[index] for index in largest[:MOST_GROUPS]), "(all other values)"]
    else:
        merged = np.arange(len(names))
    return np.append(merged, len(names))[codes], [*names, "(missing)"]


def _by_codes(
    raw: Predictions,
    calibrated: Predictions,
    codes: Array,
    names: Sequence[str],
    bins: int,
    binning: str,
) -> pd.DataFrame:
    order = np.argsort(codes, kind="stable")
    present, starts = np.unique(codes[order], return_index=True)
    members = np.split(order, starts[1:])
    before, after = (map(main_view(data).part, members) for data in (raw, calibrated))
    return _table([names[code] for code in present], before, after, bins, binning)


def _table(
    names: Sequence[str],
    before: Iterator[View],
    after: Iterator[View],
    bins: int,
    binning: str,
    sizes: Array | None = None,
) -> pd.DataFrame:
    """Worst first: by how far the ECE after calibration exceeds its noise floor."""
    rows = []
    for name, raw_view, calibrated_view in zip(names, before, after, strict=True):
        stop_if_asked()
        old, new = bin_view(raw_view, bins, binning), bin_view(calibrated_view, bins, binning)
        figures = old.ece, old.noise_floor, new.ece, new.noise_floor, new.above_noise
        rows.append((name, raw_view.rows, *figures))
    columns = ["group", "rows", "ece_before", "floor_before", "ece_after", "floor_after", "off"]
    table = pd.DataFrame(rows, columns=columns)
    if sizes is not None:
        table["rows"] = sizes.astype(np.int64)
    return table.iloc[np.argsort(table["floor_after"] - table["ece_after"], kind="stable")]
