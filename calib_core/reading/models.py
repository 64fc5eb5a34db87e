"""Read several models: from a column each, from stacked rows, or from a file each."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace

import numpy as np

from ..data import Predictions, with_direction
from ..util import CalibrationError, Note, Setting, listed
from . import words
from .guessing.arrange import arrange
from .guessing.candidates import holds_probabilities
from .guessing.score_set import ScoreSet
from .guessing.scores import models_in
from .guessing.steps import guess_roles
from .hints import NO_HINTS, Hints, score_names
from .interpret import labelled_in_table, read_rows, rows_of_model, settle
from .layout import Layout
from .profiles import TableProfile, profile_table
from .questions import NoLabelsError
from .rows.assemble import Batch
from .shared_rows import Model, join_models
from .stacks import find_stack, require_few_models
from .table import Table


@dataclass(frozen=True, eq=False)
class _Reading:
    """One model's rows, before they are joined with those of the others."""

    batch: Batch
    table: Table
    layout: Layout
    hints: Hints
    is_stacked: bool = False
    key: str | None = None  # the id that stacked models share


def interpret_models(
    tables: Mapping[str, Table],
    hints: Hints = NO_HINTS,
    labels: Table | None = None,
    own_hints: Mapping[str, Hints] | None = None,
) -> dict[str, Predictions]:
    """The models in one named table or in several, on the rows that all of them cover.

    `own_hints` has settings for single tables, which take the place of those in `hints`. A table
    without labels takes them from the first.
    """
    if not tables:
        raise CalibrationError("There are no files. Give at least one.")
    readings: dict[str, _Reading] = {}
    for file, table in tables.items():
        file_hints = _overridden(hints, (own_hints or {}).get(file, NO_HINTS))
        try:
            found = _read_file(table, file_hints, labels, next(iter(readings.values()), None))
        except CalibrationError as error:
            if len(tables) == 1:
                raise
            raise type(error)(error.note.after(f"{file}: ")) from None
        for name, reading in found.items():
            if len(found) == 1:
                readings[file] = reading
            else:
                readings[name if len(tables) == 1 else f"{file}: {name}"] = reading

    first_name, first = next(iter(readings.items()))
    models = {name: _as_model(reading, first) for name, reading in readings.items()}
    joined = join_models(models, first.key or hints.join)
    return {name: _with_doubt(data, name, first_name) for name, data in joined.items()}


def _overridden(hints: Hints, own: Hints) -> Hints:
    given = {field.name: getattr(own, field.name) for field in fields(own)}
    hints = replace(hints, **{name: value for name, value in given.items() if value is not None})
    return replace(hints, model=None)


def _read_file(
    table: Table, hints: Hints, labels: Table | None, first: _Reading | None
) -> dict[str, _Reading]:
    if first is None or labels is not None:
        return _read_models(table, hints, labels)
    truth = first.layout.truth
    assert truth is not None
    if _may_have_labels(table, hints, [column.name for column in truth.columns]):
        with suppress(NoLabelsError):
            return _read_models(table, hints, None)
    # The first file serves as the labels file. How its rows were sampled holds for all.
    rows = np.flatnonzero(first.batch.kept) if first.is_stacked else None
    hints = hints.changed(label=[column.name for column in truth.columns])
    hints = replace(hints, count="", weight="", group="", time="")
    return _read_models(table, hints, first.table if rows is None else first.table.take(rows))


def _may_have_labels(table: Table, hints: Hints, first_labels: list[str]) -> bool:
    """Where the first file has labels to give, no mere feature may pass for them."""
    if given := score_names(hints.label):
        return all(map(table.find, given))
    is_named = any(words.role(name) in ("truth", "label", "correct") for name in table.names)
    return is_named or all(map(table.find, first_labels))


def _read_models(table: Table, hints: Hints, labels: Table | None) -> dict[str, _Reading]:
    profile = profile_table(table, hints, labels)
    models = models_in(profile)
    all_scores = {column for scores in models.values() for column in scores.names}
    parts = {}
    for name, scores in models.items():
        own_table = table.without(all_scores.difference(scores.names))
        parts[name] = own_table, _hints_for(scores, hints) if len(models) > 1 else hints
    label = hints.label
    if label is None and len(parts) > 1:
        label = _clearest_label(list(parts.values()), labels)

    readings = {}
    for name, (own_table, own_hints) in parts.items():
        layout = _layout(own_table, replace(own_hints, label=label), labels)
        if len(parts) > 1:
            layout = replace(layout, notes=(*layout.notes, *_not_compared(profile, all_scores)))
        whole = _Reading(read_rows(own_table, layout, hints), own_table, layout, hints)
        stacked = _unstacked(whole)
        for part, reading in stacked.items():
            readings[part if len(parts) == 1 else f"{part}: {name}"] = reading
        if not stacked:
            readings[name] = whole
    return readings


def _hints_for(scores: ScoreSet, hints: Hints) -> Hints:
    """Settings for words or tokens hold only for the models that have them."""
    levels = hints.levels if scores.levels else None
    tokens = hints.tokens if scores.tokens else None
    return replace(hints, scores=scores.names, levels=levels, tokens=tokens)


def _layout(table: Table, hints: Hints, labels: Table | None) -> Layout:
    return arrange(guess_roles(profile_table(table, hints, labels)))


def _clearest_label(parts: list[tuple[Table, Hints]], labels: Table | None) -> str | None:
    """A weak model may not show which column is the truth, so the first that does decides."""
    for table, hints in parts:
        with suppress(CalibrationError):
            return _layout(table, hints, labels).origin.label
    return None


def _not_compared(profile: TableProfile, scores: set[str]) -> list[str]:
    if profile.hints.scores:
        return []
    others = [each for each in profile.unnamed if each.name not in scores and not each.is_vector]
    names = [each.name for each in others if holds_probabilities(each) and not each.is_discrete]
    if not names:
        return []
    cause = f"Not compared, though between 0 and 1: {listed(names)}."
    return [Note(cause, "To choose the models, name their columns with {}.", "scores")]


def _unstacked(whole: _Reading) -> dict[str, _Reading]:
    """Nothing if the rows are those of one model."""
    stack = find_stack(whole.batch.labelled or whole.batch.all_rows, whole.hints)
    if stack is None:
        return {}
    require_few_models(stack)
    return {
        name: replace(
            whole,
            batch=rows_of_model(whole.batch, stack.column, name),
            is_stacked=True,
            key=stack.key,
        )
        for name in stack.models
    }


def _as_model(reading: _Reading, first: _Reading) -> Model:
    """The sampling is settled on the first model, and then holds for all."""
    batch = reading.batch
    if reading is first or batch.labelled is None:
        data = settle(batch, reading.table, reading.hints)
    else:
        data = with_direction(batch.labelled)
    in_table = labelled_in_table(batch)
    if reading.is_stacked:
        return Model(data, np.flatnonzero(batch.is_labelled), len(batch.is_labelled))
    is_in_first_table = reading.table.written is first.table.written
    return Model(data, np.flatnonzero(in_table), len(in_table), is_in_first_table)


def _with_doubt(data: Predictions, name: str, first_name: str) -> Predictions:
    """Uneven labels were allowed for by the first model's scores, and not by another's."""
    if name == first_name or not (data.design.gaps or data.design.weighted_by_score):
        return data
    cause = f'Only some rows have labels, which was allowed for by the scores of "{first_name}".'
    doubt = Note(
        cause, "To prove a threshold for this model, read it alone: {}.", Setting("model", name)
    )
    return replace(data, design=data.design.doubting(doubt))
