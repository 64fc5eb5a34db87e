"""Several models on one set of rows."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..data import (
    Predictions,
    Stated,
    column_of,
    in_natural_order,
    index_labels,
    matched,
    require_labels,
    settled,
    take,
)
from ..util import Array, CalibrationError, counted
from .assemble import assemble
from .guessing.infer import Guess
from .hints import NO_HINTS, Hints
from .joining import comparable, unmatched
from .sampling import find_stack
from .table import Table, is_unnamed


@dataclass(frozen=True)
class Model:
    data: Predictions
    places: Array  # of its rows, among those of its table or of its part of a stacked table
    size: int  # of that table or part
    table: Table | None  # None for a part, or if it was read elsewhere
    key: str | None = None  # the id that the parts share


def interpret_models(
    tables: Mapping[str, Table], hints: Hints = NO_HINTS, labels: Table | None = None
) -> dict[str, Predictions]:
    """The models in one named table or in several, on the rows that all of them cover."""
    models: dict[str, Model] = {}
    for file, table in tables.items():
        try:
            found = _models_in(table, replace(hints, model=None), labels)
        except CalibrationError as error:
            if len(tables) == 1:
                raise
            raise type(error)(error.note.after(f"{file}: ")) from None
        for name, model in found.items():
            own = name if len(tables) == 1 else f"{file}: {name}"
            models[file if len(found) == 1 else own] = model
    if not models:
        raise CalibrationError("There are no files. Give at least one.")
    shared = _joined(models, hints.join)
    stated = Stated(hints.weight, hints.group, hints.time, hints.day_first)
    sample = settled(next(iter(shared.values())), None, stated).design
    return {name: replace(data, design=sample) for name, data in shared.items()}


def on_shared_rows(models: Mapping[str, Predictions]) -> dict[str, Predictions]:
    """Models that were read apart, joined as several files are."""
    if len({id(data.design) for data in models.values()}) < 2:
        return dict(models)
    sizes = {name: len(require_labels(data)) for name, data in models.items()}
    apart = {name: Model(models[name], np.arange(size), size, None) for name, size in sizes.items()}
    return _joined(apart, None)


def _models_in(table: Table, hints: Hints, labels: Table | None) -> dict[str, Model]:
    columns = Guess(table, hints, labels, None).models()
    scored = {name for names in columns.values() for name in names}
    readings = {}
    for model, names in columns.items():
        own = {name: c for name, c in table.columns.items() if name in names or name not in scored}
        own_hints = replace(hints, scores=names) if len(columns) > 1 else hints
        readings[model] = replace(table, columns=own), own_hints
    label = hints.label
    for own_table, own_hints in readings.values() if label is None and len(columns) > 1 else ():
        with suppress(CalibrationError):  # a weak model may not show which column is the truth
            label = label or Guess(own_table, own_hints, labels, None).layout().origin.label
    models = {}
    for model, (own_table, own_hints) in readings.items():
        layout = Guess(own_table, replace(own_hints, label=label), labels, None).layout()
        data, kept = assemble(own_table, layout, hints)
        places = np.arange(table.rows) if kept is None else np.flatnonzero(kept)
        stack = find_stack(data, hints)
        key = stack.key if stack else None
        if stack is None:
            models[model] = Model(data, places, table.rows, table)
        for name, rows in stack.rows.items() if stack else ():
            part = Model(take(data, rows), np.arange(len(rows)), len(rows), None, key)
            models[name if len(columns) == 1 else f"{name}: {model}"] = part
    return models


def _joined(models: dict[str, Model], join: str | None) -> dict[str, Predictions]:
    (first_name, first), *_ = models.items()
    key = _shared_id(models, join)
    found = {name: _rows_of(name, model, first, key) for name, model in models.items()}
    shared = np.all([rows >= 0 for rows in found.values()], axis=0)
    if not shared.any():
        raise CalibrationError("The models have no row in common. Give scores for the same rows.")
    parts = _same_classes({n: take(m.data, found[n][shared]) for n, m in models.items()})
    doubts = dict.fromkeys(doubt for data in parts.values() for doubt in data.design.doubts)
    sample = replace(parts[first_name].design, doubts=tuple(doubts))
    most = max(model.data.design.size for model in models.values())
    note = f"The models cover different rows, so only the {sample.size:,} shared ones are compared."
    notes = [note] if sample.size < most else []
    for name, data in parts.items():
        differ = (require_labels(data) != sample.labels).reshape(sample.size, -1).any(axis=1)
        ours, theirs = (
            1 if each.row_weights is None else each.row_weights for each in (sample, data.design)
        )
        if (differ := differ | ~np.isclose(ours, theirs)).any():
            how = f'by "{key}"' if key else "by position"
            what = f"differ in the labels or weights of {counted(differ.sum())}"
            raise unmatched(f'Matched {how}, "{first_name}" and "{name}" {what}.')
    return {
        n: Predictions(sample, data.model_output, (*data.repairs, *notes))
        for n, data in parts.items()
    }


def _shared_id(models: dict[str, Model], join: str | None) -> str | None:
    """A column that all models have, and in which no value repeats."""
    first, *others = models.values()
    if join == "" or all(first.table and model.table is first.table for model in others):
        return None
    frames = [pd.DataFrame(model.data.columns) for model in models.values()]
    for name in [join] if join else [first.key] if first.key else sorted(frames[0], key=is_unnamed):
        if all(name in frame and frame[name].is_unique for frame in frames):
            ids = frames[0][name]
            if join or first.key or ids.dtype.kind != "f" or not (ids % 1 > 0).any():
                return str(name)
    if join:
        cause = f'"{join}" is not a column with one value per row in every file.'
        raise CalibrationError(cause, "Name another id with {}.", "join")
    return None


def _rows_of(name: str, model: Model, first: Model, key: str | None) -> Array:
    """For each row of the first model, the same row of this one; -1 if it has none."""
    if key:
        wanted, ids = comparable(column_of(first.data, key), column_of(model.data, key))
        return np.asarray(ids.get_indexer(wanted))
    if model.size != first.size:
        raise unmatched(f'"{name}" has {counted(model.size)}, but the first has {first.size:,}.')
    rows = np.full(model.size, -1)
    rows[model.places] = np.arange(len(model.places))
    return rows[first.places]


def _same_classes(parts: dict[str, Predictions]) -> dict[str, Predictions]:
    """All in the class order of the first. Top-label models may each name other classes."""
    first = next(iter(parts.values()))
    parts = {n: matched(data, first.kind, first.classes, data.scale) for n, data in parts.items()}
    classes = in_natural_order(list({name for data in parts.values() for name in data.classes}))
    for name, data in parts.items() if first.kind == "top-label" else ():
        assert data.labels is not None and data.model_output.predicted is not None
        labels = index_labels(data.labels, data.classes, classes)
        predicted = index_labels(data.model_output.predicted, data.classes, classes)
        output = replace(data.model_output, classes=classes, predicted=predicted)
        parts[name] = Predictions(replace(data.design, labels=labels), output, data.repairs)
    return parts
