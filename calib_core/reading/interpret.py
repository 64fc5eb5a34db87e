"""From a parsed table to predictions."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..data import Origin, Predictions, scales
from ..util import Array
from .assemble import assemble
from .guessing.infer import infer
from .hints import NO_HINTS, Hints
from .labels_file import aligned_labels
from .layout import Layout
from .like import locate_scores, read_like
from .spelling import equivalent_classes
from .table import Table
from .values import class_indices, read_scores, usable_scores


def interpret(
    table: Table,
    hints: Hints = NO_HINTS,
    labels: Table | None = None,
    *,
    like: Any = None,
    need_labels: bool = True,
) -> Predictions:
    """Make predictions of a parsed table. It can be called again with other hints."""
    if like is not None:
        fitted = {name: getattr(like, name) for name in ("origin", "kind", "classes", "scale")}
        return read_like(table, labels=labels, need_labels=need_labels, hints=hints, **fitted)
    name = hints.label if isinstance(hints.label, str) else None
    outside, notes = ([], []) if labels is None else aligned_labels(table, labels, name)
    layout = infer(table, hints, outside, need_labels)
    return assemble(table, replace(layout, notes=(*notes, *layout.notes)))


@dataclass(frozen=True)
class ScoreReader:
    """Reads the scores of one batch after another."""

    layout: Layout

    @classmethod
    def locate(cls, table: Table, like: Any, hints: Hints = NO_HINTS) -> "ScoreReader":
        fitted = Layout(like.origin, like.kind, like.scale, like.classes)
        return cls(locate_scores(table, fitted, hints))

    @property
    def origin(self) -> Origin:
        return self.layout.origin

    @property
    def notes(self) -> tuple[str, ...]:
        return self.layout.notes

    def read(self, table: Table) -> tuple[Array, Array, bool]:
        layout, scores = self.layout, read_scores(table, self.layout)
        usable, sides = usable_scores(scores, layout), None
        if layout.origin.predicted and layout.kind == "binary":
            column = table.require(layout.origin.predicted, "predicted")
            spelled = equivalent_classes(column.categories.names, layout.classes)
            sides = class_indices(column, spelled, layout.classes)
            usable &= sides >= 0
        values, repairs = scales.clean(scores if usable.all() else scores[usable], layout.scale)
        if sides is not None:
            values = values.astype(np.float64)
            other = -values if layout.scale == "logit" else scales.complement(values)
            values = np.where(sides[usable] == 1, values, other)
        return usable, values, bool(repairs)
