"""From a parsed table to predictions: for a first file, a test file and Apply alike."""

from dataclasses import dataclass, replace

import numpy as np

from ..data import Origin, Predictions, Stated, scales, settled, take
from ..util import Array, CalibrationError, Setting
from .assemble import assemble
from .guessing.fitted import Fitted
from .guessing.infer import Guess
from .hints import NO_HINTS, Hints
from .layout import Layout, class_indices, clipped, read_scores, rows_holding, usable_scores
from .questions import several_models
from .sampling import find_stack
from .spelling import equivalent_classes
from .table import Table


def interpret(
    table: Table,
    hints: Hints = NO_HINTS,
    labels: Table | None = None,
    *,
    like: Fitted | None = None,
    need_labels: bool = True,
) -> Predictions:
    """Make predictions of a parsed table. It can be called again with other hints.

    With `like`, the table must hold predictions of the same model as that earlier fit.
    """
    guess = Guess(table, hints, labels, like)
    layout = guess.layout(need_labels)
    data, kept = assemble(table, layout, hints)
    unlabelled = None
    if kept is not None and data.labels is not None and need_labels:
        bare = replace(layout, truth=None, origin=replace(layout.origin, weight=None))
        every, scored = assemble(table, bare, hints)
        unlabelled = every.model_output.take(~kept if scored is None else ~kept[scored])
    if not guess.chose_model and (data.labels is not None or hints.model):
        data = _one_model(data, hints, is_test_file=bool(like and need_labels))
    stated = Stated(hints.weight, hints.group, hints.time, hints.day_first)
    return data if data.labels is None else settled(data, unlabelled, stated)


def _one_model(data: Predictions, hints: Hints, is_test_file: bool) -> Predictions:
    stack = find_stack(data, hints)
    if stack is None:
        if hints.model and not is_test_file:  # which may hold just the fit file's model
            cause = f'There is no model "{hints.model}": the file holds only one.'
            raise CalibrationError(cause, "Leave out {}.", "model")
        return data
    if hints.model in stack.rows:
        note = f'Only the rows with "{hints.model}" in "{stack.column}" were read.'
        return replace(take(data, stack.rows[hints.model]), repairs=(*data.repairs, note))
    if stack.key and data.model_output.origin.group == stack.key and not hints.model:
        note = f'Each "{stack.key}" has a row per "{stack.column}". All were read as one model\'s.'
        return replace(data, repairs=(*data.repairs, note))
    pooled = Setting("group", stack.key) if stack.key else Setting("model", "")
    cause = f'The same rows come once for each "{stack.column}", as if from several models'
    raise several_models(cause, list(stack.rows), pooled)


@dataclass(frozen=True)
class ScoreReader:
    """Reads the scores of one batch after another. The first batch settles where they are."""

    layout: Layout
    hints: Hints

    @classmethod
    def locate(cls, table: Table, like: Fitted, hints: Hints = NO_HINTS) -> "ScoreReader":
        hints = replace(hints, label="", count="", weight="", group="", time="")
        guess = Guess(table, hints, None, like)
        layout = guess.layout(need_labels=False)
        if hints.model and not guess.chose_model:
            raise CalibrationError(
                f'No score column is that of "{hints.model}", and every row is calibrated.',
                "Leave out {}, and give a file with that model's rows alone.",
                "model",
            )
        return cls(layout, hints)

    @property
    def origin(self) -> Origin:
        return self.layout.origin

    @property
    def notes(self) -> tuple[str, ...]:
        return self.layout.notes

    def read(self, table: Table) -> tuple[Array, Array, bool]:
        """A mask of the usable rows, their cleaned values, and whether any was repaired."""
        layout, hints = self.layout, self.hints
        given = read_scores(table, layout)
        scores, clips = clipped(given, layout) if hints.clip else (given, [])
        usable, sides = usable_scores(scores, layout), None
        if hints.ignore:
            usable &= ~rows_holding(given, hints.ignore)
        if layout.origin.predicted and layout.kind == "binary":
            column = table.require(layout.origin.predicted, "predicted")
            aliases = equivalent_classes(column.categories.names, layout.classes)
            sides = class_indices(column, aliases, layout.classes)
            usable &= sides >= 0
        scores = scores if usable.all() else scores[usable]
        values, repairs = scales.clean(scores, layout.scale, layout.kind == "multilabel")
        values = values.astype(np.float64, copy=False) if values.ndim == 1 else values
        if sides is not None:
            other = -values if layout.scale == "logit" else scales.complement(values)
            values = np.where(sides[usable] == 1, values, other)
        return usable, values, bool(clips or repairs)
