"""Calibration in parts of the data: by a column, by period, by class or tag, or in the top k."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd

from ..data import (
    Predictions,
    View,
    class_views,
    column_of,
    effective_size,
    overall_view,
    predicted_of,
    require_labels,
    top_k_views,
    view_name,
)
from ..util import Array, CalibrationError, check_bins, counted, listed, points, stop_if_asked
from .bins import bin_view, exact_interval
from .grouping import Grouping, grouping_of, is_worth_grouping, periods
from .verdict import Candidate, examine, verdict_columns

MAX_K = 5
WORST_FIRST = (
    "Worst first, before calibration: the groups that are off, then the others, each by how far "
    "the ECE exceeds its noise floor."
)


@dataclass(frozen=True)
class Way:
    """One way to break data down. `label` and `by` may be a user's text."""

    by: str
    label: str
    description: str
    is_column: bool = False


TIME = Way("time", "Time", "Calibration and the base rate in each period.")
TAG = Way("tag", "Tag", "Each tag's own probability on every row. Rows counts those with the tag.")
PREDICTED = Way(
    "predicted class", "Predicted class", "The rows that the raw model gives to each class."
)
CLASS = Way(
    "class",
    "Each class against the rest",
    "Each class's own probability on every row. Rows counts those truly of the class.",
)
TOP_K = Way(
    "top k",
    "The truth is in the top k",
    "The k highest probabilities summed, against how often one of those classes is true.",
)
BUILT_IN = {
    "binary": [PREDICTED, CLASS],
    "top-label": [PREDICTED],
    "multiclass": [PREDICTED, CLASS, TOP_K],
    "multilabel": [TAG],
}


def breakdown_ways(data: Predictions) -> list[Way]:
    """The sensible ways to break this data down, the most useful first. Ids are passed over."""
    origin = data.model_output.origin
    sampling = origin.group, origin.time, origin.count, origin.weight
    columns = [
        _by_column(data, name)
        for name, column in (() if data.columns is None else data.columns.items())
        if name not in sampling and is_worth_grouping(column)
    ]
    time = [] if data.times is None else [TIME]
    if data.kind == "binary":
        return [*time, *columns, PREDICTED]
    return [*time, *BUILT_IN[data.kind], *columns]


def breakdown(
    data: Predictions,
    by: str | Way | None = None,
    *,
    calibrated: Predictions | None = None,
    threshold: float | None = None,
    selected: Any = None,
    bins: int = 15,
    binning: str = "width",
    day_first: bool | None = None,
) -> pd.DataFrame:
    """Measure calibration in each subgroup.

    Parameters
    ----------
    data : Predictions
    by : str
        A column of the file, or "time", "predicted class", "class", "top k" or "tag". Numbers are
        cut into ranges, and dates into periods. By default, the first of these that suits.
    calibrated : Predictions
        The same rows after calibration. Adds columns that end in `_after`.
    threshold : float
        Adds the share selected and the precision at this probability, calibrated if given.
    selected : one boolean per row
        The same for rows that were selected some other way.
    bins, binning
        As for `evaluate`.
    day_first : bool
        For a column of dates such as 01/02/2024.

    Returns
    -------
    DataFrame
        One row per group: worst first, or in time order for periods. `off` allows for the number
        of groups. `attrs["headline"]` names the worst group and `attrs["order"]` states the order.

    Examples
    --------
    >>> data = Predictions.from_probabilities([0.2, 0.4, 0.9], [0, 1, 1], times=[2023, 2023, 2024])
    >>> breakdown(data, "time")[["group", "rows", "observed"]].to_numpy().tolist()
    [['2023', 2, 0.5], ['2024', 1, 1.0]]
    """
    require_labels(data)
    check_bins(bins, binning)
    _check_rows(data, calibrated, threshold, selected)
    way = _way(data, by)
    grouping = _grouping(data, way, day_first)
    table = _describe(data, way, grouping)
    top_label = data.kind in ("multiclass", "top-label") and way != CLASS
    table = table.join(_measure(_views(data, way, grouping), bins, binning, top_label))
    if calibrated is not None:
        after = _measure(_views(calibrated, way, grouping), bins, binning, top_label)
        table = table.join(after.drop(columns="observed").add_suffix("_after"))
    # Rows are selected by one score, which says nothing of another class or of the top k.
    if way != TOP_K and (threshold is not None or (selected is not None and way != CLASS)):
        views = _views(calibrated or data, way, grouping)
        table = table.join(_selections(views, _selected(data, grouping, selected), threshold))
    in_time = "start" in table
    table = table if in_time else _worst_first(table, "")
    table.attrs.update(
        true_rows=way in (CLASS, TAG),  # `rows` then counts a class's own, though all are measured
        order="In time order." if in_time else WORST_FIRST,
        headline=_headline(table, "period" if in_time else "group"),
    )
    return table


def _check_rows(
    data: Predictions, calibrated: Predictions | None, threshold: float | None, selected: Any
) -> None:
    if calibrated is not None and not np.array_equal(
        require_labels(calibrated), require_labels(data)
    ):
        raise CalibrationError("The calibrated predictions must be of the same rows, in order.")
    if threshold is not None and (selected is not None or not 0 <= threshold <= 1):
        raise CalibrationError("Give a threshold from 0 to 1, or the selected rows, but not both.")
    if selected is not None and np.shape(selected) != require_labels(data).shape:
        raise CalibrationError("Give the selected rows as one True or False per label.")


def _by_column(data: Predictions, name: str) -> Way:
    description = f"The calibration of {view_name(data)} within each group."
    if data.kind == "multilabel":
        description = "The calibration of all tags together within each group."
    return Way(name, f"Column: {name}", description, is_column=True)


def _way(data: Predictions, by: str | Way | None) -> Way:
    if by is None or isinstance(by, Way):
        return by or breakdown_ways(data)[0]
    if data.columns is not None and by in data.columns:
        return _by_column(data, by)
    for way in BUILT_IN[data.kind] + ([] if data.times is None else [TIME]):
        if way.by == str(by).replace("_", " ").replace("-", " "):
            return way
    choices = listed((way.by for way in breakdown_ways(data)), 20)
    raise CalibrationError(f'There is no column "{by}" to break down by. Choose from {choices}.')


def _grouping(data: Predictions, way: Way, day_first: bool | None) -> Grouping | None:
    """None where the groups are not parts of the rows, but different views of all of them."""
    if way.is_column:
        return grouping_of(column_of(data, way.by), day_first)
    if way == TIME and data.times is not None:
        return periods(data.times)
    return Grouping(predicted_of(data), list(data.classes)) if way == PREDICTED else None


def _describe(data: Predictions, way: Way, grouping: Grouping | None) -> pd.DataFrame:
    """Each group's name and observed rows."""
    if grouping is not None:
        rows = np.bincount(grouping.codes, data.counts, len(grouping.names)).astype(np.int64)
        table = pd.DataFrame({"group": grouping.names, "rows": rows})
        if grouping.starts is not None:
            table["start"] = grouping.starts
        return table[rows > 0].reset_index(drop=True)
    if way == TOP_K:
        names = [f"top {k}" for k in range(1, _most_k(data) + 1)]
        return pd.DataFrame({"group": names, "rows": data.rows})
    labels = require_labels(data)
    if way == TAG:
        rows = labels.sum(axis=0) if data.counts is None else data.counts @ labels
    else:
        rows = np.bincount(labels, data.counts, len(data.classes)).astype(np.int64)
    return pd.DataFrame({"group": data.classes, "rows": rows})


def _most_k(data: Predictions) -> int:
    return min(MAX_K, len(data.classes) - 1)


def _views(data: Predictions, way: Way, grouping: Grouping | None) -> Iterable[View]:
    if grouping is not None:
        return map(overall_view(data).part, _members(data, grouping))
    return top_k_views(data, _most_k(data)) if way == TOP_K else class_views(data)


def _members(data: Predictions, grouping: Grouping) -> list[Array]:
    """Each group's positions in the overall view."""
    codes = grouping.codes.repeat(data.model_output.width if data.kind == "multilabel" else 1)
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)


def _measure(views: Iterable[View], bins: int, binning: str, top_label: bool) -> pd.DataFrame:
    rows, labels = [], []
    for view in views:
        stop_if_asked()
        each = examine(view, bin_view(view, bins, binning), top_label, is_part=True)
        p_value, shown = each.p_value, each.shown
        rows.append((view.mean(view.probability), view.rate, shown.ece, shown.noise_floor, p_value))
        labels.append(Candidate.of(each))
    table = pd.DataFrame(rows, columns=["probability", "observed", "ece", "noise_floor", "p_value"])
    return table.assign(**verdict_columns(labels))


def _selected(
    data: Predictions, grouping: Grouping | None, selected: Any
) -> Iterator[Array | None]:
    if selected is None:
        return repeat(None)
    chosen = np.asarray(selected, bool)
    if grouping is not None:
        return (chosen.ravel()[members] for members in _members(data, grouping))
    return iter(chosen.T)


def _selections(
    views: Iterable[View], selections: Iterator[Array | None], threshold: float | None
) -> pd.DataFrame:
    rows = []
    for view, given in zip(views, selections, strict=False):
        p = view.probability
        chosen = (p >= threshold) | (p == np.float32(threshold)) if given is None else given
        figures = [view.mean(chosen), np.nan, np.nan, np.nan]
        if chosen.any():
            part = view.part(chosen)
            size = np.array(max(effective_size(part.outcome, part), 1))
            figures[1:] = part.rate, *map(float, exact_interval(part.rate * size, size))
        rows.append(figures)
    return pd.DataFrame(rows, columns=["selected", "precision", "precision_low", "precision_high"])


def _worst_first(table: pd.DataFrame, when: str) -> pd.DataFrame:
    room = table[f"noise_floor{when}"] - table[f"ece{when}"]
    return table.iloc[np.lexsort([room, ~table[f"off{when}"]])].reset_index(drop=True)


def _headline(table: pd.DataFrame, noun: str) -> str:
    def finding(when: str) -> str:
        off, worst = int(table[f"off{when}"].sum()), _worst_first(table, when).iloc[0]
        if not off:
            return f"no {noun} is off beyond chance, allowing for the {len(table):,} checked."
        return (
            f"{off:,} of {counted(len(table), noun)} {'is' if off == 1 else 'are'} off beyond "
            f'chance. The worst is "{worst["group"]}": {worst[f"verdict{when}"]}, with an ECE of '
            f"{points(worst[f'ece{when}'])}."
        )

    if "off_after" in table:
        return f"Before calibration, {finding('')} After it, {finding('_after')}"
    return finding("")[0].upper() + finding("")[1:]
