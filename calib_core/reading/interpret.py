"""From the table of a first file to predictions."""

from dataclasses import replace

import numpy as np

from ..data import Predictions, Stated, column_of, settled, take
from ..util import Array, CalibrationError, Setting, listed
from .guessing.arrange import arrange
from .guessing.steps import guess_roles
from .hints import NO_HINTS, Hints
from .layout import Layout
from .profiles import profile_table
from .questions import NoLabelsError, several_models
from .rows.assemble import Batch, assemble
from .rows.design import with_groups
from .rows.left_out import also_ignoring, bad_cell
from .rows.scores import scored_rows
from .stacks import as_one_model, find_stack, require_few_models
from .table import Table


def interpret(
    table: Table, hints: Hints = NO_HINTS, labels: Table | None = None, *, need_labels: bool = True
) -> Predictions:
    """The labelled rows of a parsed table. It can be called again with other hints.

    Without `need_labels`, or if the hints decline the label, a file without labels gives all rows.
    """
    need_labels = need_labels and hints.label != ""
    batch = read_pool(table, hints, labels, need_labels=need_labels)
    if batch.labelled is None and not need_labels:
        return batch.all_rows
    return settle(batch, table, hints)


def read_pool(
    table: Table, hints: Hints = NO_HINTS, labels: Table | None = None, *, need_labels: bool = False
) -> Batch:
    """Every row of one model that has a score, and those among them that have a label."""
    profile = profile_table(table, hints, labels)
    roles = guess_roles(profile, need_labels)
    layout = arrange(roles)
    batch = read_rows(table, layout, hints)
    return batch if roles.chose_model else one_model(batch, hints)


def read_rows(table: Table, layout: Layout, hints: Hints) -> Batch:
    """Check every row of a first file, in which each word for a score must be known."""
    scored = scored_rows(table, layout, hints)
    if scored.unknown_words:
        column = table.require(layout.origin.scores[0], "scores")
        row = int(column.categories.holding(scored.unknown_words).argmax())
        raise bad_cell(
            column,
            row,
            f"which is not one of the levels {listed(layout.origin.levels)}",
            "Correct it, list every word from lowest to highest with {}, or leave such rows out "
            "with {}.",
            "levels",
            also_ignoring(hints.ignore or (), scored.unknown_words),
        )
    batch = assemble(table, layout, scored, hints)
    if not batch.kept.any():
        raise _no_usable_row(batch)
    return batch


def settle(batch: Batch, table: Table, hints: Hints) -> Predictions:
    """The labelled rows, with all that the file shows about how they were sampled."""
    data, every = batch.labelled, batch.all_rows
    if data is None:
        raise _no_usable_row(batch)
    origin = data.model_output.origin
    if origin.group:
        data = with_groups(data, table.require(origin.group, "group"), labelled_in_table(batch))
    if data.times is not None and np.isnat(data.times).all():
        cause = f'The time column "{origin.time}" is empty.'
        raise CalibrationError(
            cause, "To read the file without times, set {}.", Setting("time", "")
        )

    stated = Stated(hints.weight, hints.group, hints.time, hints.day_first)
    unlabelled = np.flatnonzero(~batch.is_labelled)
    counts = None if every.counts is None else every.counts[unlabelled]
    return settled(data, every.model_output.take(unlabelled), stated, counts)


def labelled_in_table(batch: Batch) -> Array:
    """The mask over the table's rows that gives the labelled ones."""
    mask = batch.kept.copy()
    mask[batch.kept] = batch.is_labelled
    return mask


def _no_usable_row(batch: Batch) -> CalibrationError:
    cause = f"No row is usable: {batch.why_left_out or 'all are empty or count 0'}."
    if batch.kept.any():
        return NoLabelsError(
            cause, "Add labels, name them with {}, or give a {}.", "label", "labels_file"
        )
    return CalibrationError(
        cause, "Check the file, or name the columns with {} and {}.", "label", "scores"
    )


def one_model(batch: Batch, hints: Hints, may_be_alone: bool = False) -> Batch:
    """Where the rows of several models are stacked: those of the one that the hints name.

    `may_be_alone` allows a file with just that model's rows, as a test file may be.
    """
    if batch.labelled is None and not hints.model:
        return batch
    stack = find_stack(batch.labelled or batch.all_rows, hints)
    if stack is None:
        if hints.model and not may_be_alone:
            cause = f'There is no model "{hints.model}": the file holds only one.'
            raise CalibrationError(cause, "Leave out {}.", "model")
        return batch
    if hints.model in stack.models:
        note = f'Only the rows with "{hints.model}" in "{stack.column}" were read.'
        return _noting(rows_of_model(batch, stack.column, hints.model), note)
    if stack.key and batch.all_rows.model_output.origin.group == stack.key and not hints.model:
        note = f'Each "{stack.key}" has a row per "{stack.column}". All were read as one model\'s.'
        return _noting(batch, note)
    require_few_models(stack)
    cause = f'The same rows come once for each "{stack.column}", as if from several models'
    raise several_models(cause, stack.models, as_one_model(stack))


def rows_of_model(batch: Batch, column: str, model: str) -> Batch:
    is_chosen = (column_of(batch.all_rows, column).astype(str) == model).to_numpy(bool)
    kept = batch.kept.copy()
    kept[batch.kept] = is_chosen
    labelled = batch.labelled and take(batch.labelled, np.flatnonzero(is_chosen[batch.is_labelled]))
    all_rows = take(batch.all_rows, np.flatnonzero(is_chosen))
    is_labelled = batch.is_labelled[is_chosen]
    return replace(batch, all_rows=all_rows, labelled=labelled, is_labelled=is_labelled, kept=kept)


def _noting(batch: Batch, note: str) -> Batch:
    notes = (*batch.notes, note)
    labelled = batch.labelled and replace(batch.labelled, repairs=notes)
    return replace(batch, all_rows=replace(batch.all_rows, repairs=notes), labelled=labelled)
