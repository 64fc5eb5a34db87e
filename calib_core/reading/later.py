"""Read a later file as the fit's was read: a test file, or one to calibrate or to check."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Protocol

import pandas as pd

from ..data import Inputs, Kind, Origin, Predictions, Scale, class_name
from ..util import Array, CalibrationError
from . import words
from .formats.frames import from_frame
from .hints import NO_HINTS, Hints
from .interpret import one_model, settle
from .layout import Layout, Truth
from .matching.steps import (
    DESIGN_ROLES,
    match_model_output,
    match_truth,
    matched_layout,
    profile_later_table,
)
from .rows.assemble import Batch, assemble
from .rows.scores import ScoredRows, read_scores, scored_rows
from .table import Table


class Fitted(Protocol):
    """A Calibrator, its Inputs, or the Scores of the file that it is fitted on."""

    @property
    def kind(self) -> Kind: ...
    @property
    def scale(self) -> Scale: ...
    @property
    def classes(self) -> tuple[str, ...]: ...
    @property
    def origin(self) -> Origin: ...


def inputs_of(fitted: Fitted) -> Inputs:
    return Inputs(fitted.kind, fitted.scale, fitted.classes, fitted.origin)


@dataclass(eq=False)
class BatchReader:
    """Reads one batch of a file after another.

    Scores and labels are read apart, so that a fault in the labels does not stop the calibrating.
    The reader remembers which columns it has matched, and `hints` may be replaced between batches.
    """

    inputs: Inputs
    hints: Hints
    labels: Table | None
    score_layout: Layout
    chose_model: bool
    _layout: Layout | None = None
    _layout_hints: Hints | None = None

    @classmethod
    def locate(
        cls, table: Table, fitted: Fitted, hints: Hints = NO_HINTS, labels: Table | None = None
    ) -> "BatchReader":
        """Find the scores in the first batch, for a reader of every row."""
        reader = cls.for_any_model(table, fitted, hints, labels)
        if hints.model and not reader.chose_model:
            raise CalibrationError(
                f'No score column is that of "{hints.model}", and every row is read.',
                "Leave out {}, and give a file with that model's rows alone.",
                "model",
            )
        return reader

    @classmethod
    def for_any_model(
        cls, table: Table, fitted: Fitted, hints: Hints, labels: Table | None
    ) -> "BatchReader":
        """As `locate`, but a `model` that names no columns is left for the caller to pick out."""
        inputs = inputs_of(fitted)
        label = hints.label if isinstance(hints.label, str) and table.find(hints.label) else None
        for_scores = replace(hints, label=label, count="", weight="", group="", time="")
        roles = match_model_output(table, profile_later_table(table, inputs, for_scores), inputs)
        layout = matched_layout(roles, inputs)
        layout = replace(layout, origin=replace(layout.origin, label=label or inputs.origin.label))
        return cls(inputs, hints, labels, layout, roles.chose_model)

    @property
    def origin(self) -> Origin:
        return (self._layout or self.score_layout).origin

    @property
    def notes(self) -> tuple[str, ...]:
        return self.score_layout.notes

    def scores(self, table: Table) -> ScoredRows:
        """A bad cell makes its row unusable, and raises no error."""
        return scored_rows(table, self.score_layout, self.hints)

    def rows(
        self, table: Table, scored: ScoredRows, columns: Collection[str] | None = None
    ) -> Batch:
        """The labelled and the unlabelled rows. `columns` names the other columns to keep."""
        return self.assemble(table, self.layout_for(table, need_labels=False), scored, columns)

    def assemble(
        self, table: Table, layout: Layout, scored: ScoredRows, columns: Collection[str] | None
    ) -> Batch:
        model_output = replace(scored.model_output, origin=layout.origin)
        return assemble(
            table, layout, replace(scored, model_output=model_output), self.hints, columns
        )

    def layout_for(self, table: Table, need_labels: bool) -> Layout:
        """The columns are matched again only while labels may still turn up."""
        layout = self._layout
        if layout is not None and self._layout_hints == self.hints and self.labels is None:
            if layout.truth is not None:
                return replace(layout, truth=_in_table(layout.truth, table))
            if not self._may_hold_labels(table):
                return layout
        self._layout, self._layout_hints = self._match(table, need_labels), self.hints
        return self._layout

    def _may_hold_labels(self, table: Table) -> bool:
        is_named = any(words.role(name) in ("truth", "label", "correct") for name in table.names)
        is_fitted = self.inputs.kind == "multilabel" or table.find(self.inputs.origin.label)
        return self.hints.label != "" and bool(is_named or is_fitted)

    def _match(self, table: Table, need_labels: bool) -> Layout:
        profile = profile_later_table(table, self.inputs, self.hints, self.labels)
        roles = match_model_output(table, profile, self.inputs)
        layout = matched_layout(match_truth(table, roles, self.inputs, need_labels), self.inputs)
        # The scores stay where the first batch had them.
        found = {role: getattr(layout.origin, role) for role in ("label", *DESIGN_ROLES)}
        origin = replace(self.score_layout.origin, **found)
        return replace(self.score_layout, origin=origin, truth=layout.truth, notes=layout.notes)


def _in_table(truth: Truth, table: Table) -> Truth:
    """The same columns, of another batch."""
    columns = tuple(table.require(column.name, "label") for column in truth.columns)
    answer = None if truth.answer is None else table.require(truth.answer.name, "label")
    return replace(truth, columns=columns, answer=answer)


def read_test_file(
    table: Table, fitted: Fitted, hints: Hints = NO_HINTS, labels: Table | None = None
) -> Predictions:
    """Labelled predictions of the same model as `fitted`, with their sampling settled."""
    reader = BatchReader.for_any_model(table, fitted, hints, labels)
    layout = reader.layout_for(table, need_labels=True)
    batch = reader.assemble(table, layout, reader.scores(table), None)
    if not reader.chose_model:
        batch = one_model(batch, hints, may_be_alone=True)
    return settle(batch, table, hints)


def scores_in(frame: pd.DataFrame, inputs: Inputs) -> Array:
    """The scores in a frame that has the fit's columns, before they are normalised and cleaned.

    The shape is (rows,) or (rows, classes), in class order, with NaN where a cell holds none.
    """
    names = inputs.origin.scores
    wanted = [
        any(name.startswith(class_name(header)) for name in names) for header in frame.columns
    ]
    table = from_frame(frame.loc[:, wanted].reset_index(drop=True))
    return read_scores(table, Layout(inputs.origin, inputs.kind, inputs.scale, inputs.classes))
