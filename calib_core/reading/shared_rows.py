"""Bring several models onto the rows that all of them cover, in one order."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..data import (
    Predictions,
    SamplingDesign,
    in_natural_order,
    index_labels,
    matched,
    require_labels,
    take,
)
from ..util import Array, CalibrationError, counted
from .joining import Ids, could_join_on, find_join, unmatched


@dataclass(frozen=True, eq=False)
class Model:
    data: Predictions
    positions: Array  # of its rows in their table, for matching rows that have no id
    table_rows: int
    is_in_first_table: bool = False


def on_shared_rows(models: Mapping[str, Predictions]) -> dict[str, Predictions]:
    """Models that were read apart, joined as several files are."""
    if len({id(data.labels) for data in models.values()}) < 2:
        return dict(models)
    sizes = {name: len(require_labels(data)) for name, data in models.items()}
    apart = {name: Model(models[name], np.arange(size), size) for name, size in sizes.items()}
    return join_models(apart, None, compare_weights=True)


def join_models(
    models: dict[str, Model], join: str | None, compare_weights: bool = False
) -> dict[str, Predictions]:
    """All take the labels and the sampling design of the first, once their own labels agree."""
    (first_name, first), *others = models.items()
    rows_of, keys = {first_name: np.arange(first.data.design.size)}, {}
    for name, model in others:
        rows_of[name], keys[name] = _matching_rows(first, model, name, join)
    is_shared = np.all([rows >= 0 for rows in rows_of.values()], axis=0)
    if not is_shared.any():
        raise CalibrationError("The models have no row in common. Give scores for the same rows.")
    parts = {name: take(model.data, rows_of[name][is_shared]) for name, model in models.items()}
    parts = _with_same_classes(parts)

    doubts = dict.fromkeys(doubt for data in parts.values() for doubt in data.design.doubts)
    design = replace(parts[first_name].design, doubts=tuple(doubts))
    for name, _ in others:
        if differing := _differing_rows(parts[first_name], parts[name], compare_weights):
            how = f'by "{keys[name]}"' if keys[name] else "by position"
            what = f"differ in the labels or weights of {counted(differing)}"
            raise unmatched(f'Matched {how}, "{first_name}" and "{name}" {what}.')
    notes = []
    if design.size < max(model.data.design.size for model in models.values()):
        shared = f"{design.size:,} shared ones"
        notes.append(f"The models cover different rows, so only the {shared} are compared.")
    return {
        name: _on_design_of(data, parts[first_name], design, notes) for name, data in parts.items()
    }


def _on_design_of(
    data: Predictions, first: Predictions, design: SamplingDesign, notes: list[str]
) -> Predictions:
    theirs = first.model_output.origin
    origin = replace(
        data.model_output.origin,
        count=theirs.count,
        weight=theirs.weight,
        group=theirs.group,
        time=theirs.time,
    )
    return Predictions(design, replace(data.model_output, origin=origin), (*data.repairs, *notes))


def _matching_rows(
    first: Model, model: Model, name: str, join: str | None
) -> tuple[Array, str | None]:
    """For each row of the first model, the same row of this one, or -1; and the id that said so."""
    if not model.is_in_first_table:
        found = find_join(_ids(first.data, join), _ids(model.data, join), join, f'"{name}"')
        if found:
            return np.arange(
                first.data.design.size
            ) if found.rows is None else found.rows, found.ours
    if model.table_rows != first.table_rows:
        sizes = f"{counted(model.table_rows)}, but the first has {first.table_rows:,}"
        raise unmatched(f'"{name}" has {sizes}.')
    row_at = np.full(model.table_rows, -1)
    row_at[model.positions] = np.arange(len(model.positions))
    return row_at[first.positions], None


def _ids(data: Predictions, join: str | None) -> Ids:
    columns = pd.DataFrame(data.columns)
    return {str(name): column for name, column in columns.items() if could_join_on(column, join)}


def _differing_rows(first: Predictions, other: Predictions, compare_weights: bool) -> int:
    """Weights are compared if both files give some, or if each was settled on its own."""
    differs = (require_labels(first) != require_labels(other)).reshape(first.design.size, -1)
    differs = differs.any(axis=1)
    ours, theirs = first.design.row_weights, other.design.row_weights
    are_estimated = first.design.weighted_by_score or other.design.weighted_by_score
    if not are_estimated and (compare_weights or (ours is not None and theirs is not None)):
        differs |= ~np.isclose(1 if ours is None else ours, 1 if theirs is None else theirs)
    return int(differs.sum())


def _with_same_classes(parts: dict[str, Predictions]) -> dict[str, Predictions]:
    """All in the class order of the first. Top-label models may each name other classes."""
    first = next(iter(parts.values()))
    parts = {
        name: matched(data, first.kind, first.classes, data.scale) for name, data in parts.items()
    }
    if first.kind != "top-label":
        return parts
    classes = in_natural_order(list({name for data in parts.values() for name in data.classes}))
    return {name: _recoded(data, classes) for name, data in parts.items()}


def _recoded(data: Predictions, classes: tuple[str, ...]) -> Predictions:
    assert data.model_output.predicted is not None
    labels = index_labels(require_labels(data), data.classes, classes)
    predicted = index_labels(data.model_output.predicted, data.classes, classes)
    model_output = replace(data.model_output, classes=classes, predicted=predicted)
    return Predictions(replace(data.design, labels=labels), model_output, data.repairs)
