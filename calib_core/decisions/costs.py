"""What each action costs, as the user gives it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data import class_name, scales
from ..util import Array, CalibrationError, listed

NAMES = ("fp", "fn", "review")


@dataclass(frozen=True)
class Costs:
    """table[true class][action]. The actions are the classes and, in a last column, review."""

    table: tuple[tuple[float, ...], ...]
    classes: tuple[str, ...] = ()  # where the table named them
    is_matrix: bool = True  # else from fp and fn, which apply to any class against the rest

    @property
    def has_review(self) -> bool:
        return len(self.table[0]) > len(self.table)

    def for_classes(self, classes: Sequence[str]) -> Array:
        """The table in the order of these classes."""
        table = np.array(self.table)
        if unknown := [name for name in self.classes if name not in classes]:
            raise CalibrationError(
                f"The cost matrix names {listed(unknown)}, but the classes are {listed(classes)}. "
                "Correct or remove the matrix."
            )
        if len(table) != len(classes):
            raise CalibrationError(
                f"The costs are for {len(table)} classes, but there are {len(classes):,}: "
                f"{listed(classes)}. Give a row and a column for each."
            )
        if not self.classes:
            return table
        order = [self.classes.index(name) for name in classes]
        actions = [*order, len(order)] if self.has_review else order
        return table[np.ix_(order, actions)]


def costs_of(given: Any) -> Costs:
    """Take {"fp": ..., "fn": ..., "review": ...}, an array, or a DataFrame with class names."""
    if isinstance(given, Costs):
        return given
    classes: tuple[str, ...] = ()
    if isinstance(given, Mapping):
        table = _from_errors(given)
    else:
        table = scales.as_numbers(given, "costs")
        if table.ndim != 2 or len(table) < 2 or table.shape[1] - len(table) not in (0, 1):
            raise CalibrationError(
                f"The costs have shape {table.shape}. Give a row per true class and a column per "
                'decided class, with one more for review if wanted; or {"fp": 1, "fn": 20}.'
            )
        if hasattr(given, "columns") and hasattr(given, "index"):
            classes, table = _by_name(given, table)
    usable = np.isfinite(table) & (table >= 0)
    if not usable.all():
        raise CalibrationError(
            f"A cost is {table[~usable][0]:g}, but costs cannot be negative or missing. "
            "Give each as a number, 0 or more; count a gain as a cost of the other actions."
        )
    if (table[:, : len(table)] == table[:, :1]).all():
        raise CalibrationError("Every decision costs the same. Give the mistakes a higher cost.")
    return Costs(
        tuple(map(tuple, table.tolist())), classes, is_matrix=not isinstance(given, Mapping)
    )


def _from_errors(given: Mapping[str, Any]) -> Array:
    """The table of two classes, the negative one first, in which right answers cost nothing."""
    named = {name: cost for name, cost in given.items() if cost is not None}
    has_right_names = {"fp", "fn"} <= set(named) <= set(NAMES)
    if not has_right_names or any(np.ndim(cost) > 0 for cost in named.values()):
        raise CalibrationError(
            f"The costs name {listed(named) or 'nothing'}. Give one number for a false positive "
            '("fp"), one for a false negative ("fn") and, if wanted, one for a review ("review").'
        )
    review = [named["review"]] if "review" in named else []
    return scales.as_numbers([[0, named["fp"], *review], [named["fn"], 0, *review]], "costs")


def _by_name(frame: Any, table: Array) -> tuple[tuple[str, ...], Array]:
    """A frame's classes, and its table with the columns in the order of the rows."""
    rows = [class_name(name) for name in frame.index]
    columns = [class_name(name) for name in frame.columns]
    wanted = [*rows, "review"] if len(columns) > len(rows) else rows
    if sorted(columns) != sorted(wanted) or len(set(wanted)) < len(wanted):
        raise CalibrationError(
            f"The costs have the rows {listed(rows)} but the columns {listed(columns)}. Name each "
            'class once in both; the only other column is "review".'
        )
    return tuple(rows), table[:, [columns.index(name) for name in wanted]]
