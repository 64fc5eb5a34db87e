"""The ways to break data down, and the groups of rows that each gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..data import (
    Predictions,
    View,
    class_views,
    column_of,
    holds_dates,
    overall_rows,
    overall_view,
    predicted_of,
    require_labels,
    top_k_views,
    view_name,
)
from ..util import Array, CalibrationError, listed
from .bins import weight_ratio_of
from .grouping import (
    JOINER,
    Grouping,
    crossed,
    grouping_of,
    holds_lists,
    is_worth_grouping,
    periods,
)
from .sums import rows_by_code

MAX_K = 5


@dataclass(frozen=True)
class Way:
    """One way to break data down. `label` and `by` may be a user's text."""

    by: str
    label: str
    description: str
    columns: tuple[str, ...] = ()  # of the file, if the groups are their values
    is_dated: bool = False

    @property
    def is_by_class(self) -> bool:
        """Whether each group is another view of all rows: one class's, or one tag's."""
        return self in (CLASS, TAG)


TIME = Way("time", "Time", "Calibration and the base rate in each period.", is_dated=True)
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
ALL_ROWS = Way("all rows", "All rows", "The file has no other column to divide its rows by.")
BUILT_IN = {
    "binary": [PREDICTED, CLASS],
    "top-label": [PREDICTED],
    "multiclass": [PREDICTED, CLASS, TOP_K],
    "multilabel": [TAG],
}


def breakdown_ways(data: Predictions) -> list[Way]:
    """The sensible ways to break this data down, the most useful first. Ids are passed over."""
    columns = [by_columns(data, [name]) for name in columns_worth_grouping(data)]
    time = [] if data.times is None else [TIME]
    if data.kind != "binary":
        return [*time, *_built_in(data), *columns]
    if data.scale == "score":
        return [*time, *columns] or [ALL_ROWS]
    return [*time, *columns, PREDICTED]


def columns_worth_grouping(data: Predictions) -> list[str]:
    if data.columns is None:
        return []
    origin = data.model_output.origin
    of_the_design = {origin.time, origin.count, origin.weight}
    return [
        name
        for name, column in data.columns.items()
        if name not in of_the_design and is_worth_grouping(column)
    ]


def by_columns(data: Predictions, names: Sequence[str]) -> Way:
    """By one column's values, or by those of several together."""
    if of_lists := [name for name in names if holds_lists(column_of(data, name))]:
        raise CalibrationError(f"{listed(of_lists[:1])} holds lists, not one value per row.")
    is_dated = [holds_dates(column_of(data, name)) for name in names] == [True]
    measured = "all tags together" if data.kind == "multilabel" else view_name(data)
    by = JOINER.join(names)
    noun = "Column" if len(names) == 1 else "Columns"
    description = f"The calibration of {measured} within each {'period' if is_dated else 'group'}."
    return Way(by, f"{noun}: {by}", description, tuple(names), is_dated)


def way_named(data: Predictions, by: Any, needs_dates: bool = False) -> Way:
    """What a user's `by` stands for. None gives the first way that suits."""
    if isinstance(by, Way):
        return by
    if by is None:
        ways = breakdown_ways(data)
        return next((way for way in ways if way.is_dated and needs_dates), ways[0])
    names = list(by) if isinstance(by, list | tuple) else [by]
    if not names or not all(isinstance(name, str) for name in names):
        raise CalibrationError("Break down by the name of a column, or by a list of names.")
    columns = set() if data.columns is None else set(data.columns)
    if len(names) == 1 and names[0] not in columns:
        spelled = names[0].replace("_", " ").replace("-", " ")
        for way in _built_in(data) + ([] if data.times is None else [TIME]):
            if way.by == spelled:
                return way
        if names[0] == data.model_output.origin.time:
            return TIME
        names = names[0].split(JOINER)  # as `find_segments` names a pair
    if unknown := [name for name in names if name not in columns]:
        choices = listed((way.by for way in breakdown_ways(data)), 20)
        raise CalibrationError(
            f"There is no column {listed(unknown[:1])} to break down by. Choose from {choices}."
        )
    return by_columns(data, list(dict.fromkeys(names)))


def _built_in(data: Predictions) -> list[Way]:
    if data.kind == "binary" and data.scale == "score":  # such scores predict no class
        return []
    return BUILT_IN[data.kind]


@dataclass(frozen=True, eq=False)
class Group:
    view: View
    weight_ratio: float  # that of all rows, which measure it better than a part can
    selected: Array | None  # for each entry of the view


@dataclass(frozen=True, eq=False)
class Division:
    """The groups that one way makes of some rows. It serves their raw and calibrated scores."""

    way: Way
    grouping: Grouping | None  # None where the groups are different views of all the rows

    @classmethod
    def of(
        cls, data: Predictions, way: Way, day_first: bool | None, period: str | None
    ) -> "Division":
        if period is not None and not way.is_dated:
            raise CalibrationError(
                f"{listed([way.by])} holds no dates, so it has no periods.",
                "Name a column of dates with {}, or leave out {}.",
                "by",
                "period",
            )
        grouping = None
        if way.columns:
            columns = [column_of(data, name) for name in way.columns]
            grouping = crossed([grouping_of(column, day_first, period) for column in columns])
        elif way == TIME and data.times is not None:
            grouping = periods(data.times, period)
        elif way == PREDICTED:
            grouping = Grouping(predicted_of(data), list(data.classes))
        elif way == ALL_ROWS:
            grouping = Grouping(np.zeros(data.design.size, np.intp), ["all rows"])
        return cls(way, grouping)

    def describe(self, data: Predictions) -> pd.DataFrame:
        """Each group's name and observed rows, and for a period its start."""
        if (grouping := self.grouping) is not None:
            rows = np.bincount(grouping.codes, data.counts, len(grouping.names)).astype(np.int64)
            table = pd.DataFrame({"group": grouping.names, "rows": rows})
            if grouping.starts is not None:
                table["start"] = grouping.starts
            return table[rows > 0].reset_index(drop=True)
        if self.way == TOP_K:
            names = [f"top {k}" for k in range(1, _largest_k(data) + 1)]
            return pd.DataFrame({"group": names, "rows": data.rows})
        labels = require_labels(data)
        if self.way == TAG:
            rows = labels.sum(axis=0) if data.counts is None else data.counts @ labels
        else:
            rows = np.bincount(labels, data.counts, len(data.classes)).astype(np.int64)
        return pd.DataFrame({"group": data.classes, "rows": rows})

    def groups(self, data: Predictions, selected: Array | None = None) -> Iterator[Group]:
        """In the order of `describe`. `selected` has the shape of the labels."""
        if self.grouping is None:
            return self._views_of_all_rows(data, selected)
        return self._parts(data, self.grouping, selected)

    def _views_of_all_rows(self, data: Predictions, selected: Array | None) -> Iterator[Group]:
        views = top_k_views(data, _largest_k(data)) if self.way == TOP_K else class_views(data)
        known = data.design.known_cells
        for index, view in enumerate(views):
            rows = slice(None) if known is None else known[:, index]
            chosen = None if selected is None else selected[rows, index]
            yield Group(view, weight_ratio_of(view), chosen)

    def _parts(
        self, data: Predictions, grouping: Grouping, selected: Array | None
    ) -> Iterator[Group]:
        if data.model_output.origin.group in self.way.columns:
            # Each part is then one site or person, and its figures speak of that one alone.
            data = replace(data, design=replace(data.design, groups=None))
        view = overall_view(data)
        if selected is not None:
            known = data.design.known_cells
            selected = selected.ravel() if known is None else selected[known]
        weight_ratio = weight_ratio_of(view)
        for rows in rows_by_code(grouping.codes[overall_rows(data)]).values():
            part = view.part(rows)
            if part.groups is not None:  # so that sums by group are no longer than the part
                part = replace(part, groups=pd.factorize(part.groups)[0])
            yield Group(part, weight_ratio, None if selected is None else selected[rows])


def _largest_k(data: Predictions) -> int:
    return min(MAX_K, len(data.classes) - 1)
