"""What measures and binary methods see: a probability and an outcome per row."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit

from ..util import Array, CalibrationError, Pooled, fill_blocks, pool
from .design import SamplingDesign, row_weights_of
from .labels import class_index
from .multiclass import row_summary
from .plain_scores import mid_ranks
from .predictions import Predictions, cached, predicted_classes, require_labels, tag_data
from .scales import TINY, to_logits

COLUMN_CELLS = 1 << 23  # how much of a wide table is held at once when going class by class


@dataclass(frozen=True, eq=False)
class View:
    probability: Array
    outcome: Array
    counts: Array | None
    logit: Array | None = None  # where the input was logits, whose order outlasts saturation
    weights: Array | None = None
    groups: Array | None = None
    # For a score that is no probability: its values, turned so that higher means positive.
    # `probability` then holds their ranks, which serve to bin rows and must not be shown.
    plain: Array | None = None

    @property
    def is_plain(self) -> bool:
        return self.plain is not None

    @property
    def is_logit(self) -> bool:
        return self.logit is not None

    @property
    def score(self) -> Array:
        """What puts the rows in order."""
        if self.plain is not None:
            return self.plain
        return self.probability if self.logit is None else self.logit

    @cached_property
    def rows(self) -> int:
        return len(self.outcome) if self.counts is None else int(self.counts.sum())

    @cached_property
    def row_weights(self) -> Array | None:
        """Each row's part in a mean or a fit. It sums to `rows`."""
        return row_weights_of(self.counts, self.weights)

    @cached_property
    def positives(self) -> int:
        """The observed positive rows, whatever their weights."""
        chosen = self.outcome if self.counts is None else self.counts[self.outcome]
        return int(np.count_nonzero(chosen) if self.counts is None else chosen.sum())

    @cached_property
    def rate(self) -> float:
        """The share of positives in the population that the weights describe."""
        return self.positives / self.rows if self.weights is None else self.mean(self.outcome)

    @cached_property
    def pooled(self) -> Pooled:
        return pool(self.score, self.outcome, self.row_weights)

    @cached_property
    def without_logits(self) -> "View":
        return replace(self, logit=None)

    def probability_at(self, scores: Array) -> Array:
        return expit(scores) if self.is_logit else scores

    def logits(self, epsilon: float) -> Array:
        if self.logit is not None:
            return self.logit
        p = self.probability
        return fill_blocks(np.empty(len(p)), lambda rows: to_logits(p[rows], False, epsilon))

    def mean(self, values: Array) -> float:
        return float(np.average(values, weights=self.row_weights))

    def sorted_scores(self, chosen: Array | None = None) -> Array:
        """The scores of the rows in this mask, or of all, from the lowest up."""
        scores = self.score.copy() if chosen is None else self.score.compress(chosen)
        scores.sort()
        return scores

    def part(self, rows: Array | slice) -> "View":
        """These rows. Their `row_weights` sum to their own number: compare parts by `weights`."""
        per_row = ("probability", "outcome", "counts", "logit", "weights", "groups", "plain")
        arrays = {name: getattr(self, name) for name in per_row}
        taken = {name: array[rows] for name, array in arrays.items() if array is not None}
        return replace(self, **taken)


def view_of_scores(scores: Array, is_logit: bool, outcome: Array, sample: SamplingDesign) -> View:
    probability, logit = (expit(scores), scores) if is_logit else (scores, None)
    return View(probability, outcome, sample.counts, logit, sample.weights, sample.groups)


def predicted_of(data: Predictions) -> Array:
    return row_summary(data).predicted if data.kind == "multiclass" else predicted_classes(data)


@cached
def main_view(data: Predictions) -> View:
    """The positive class for binary data; otherwise the top label, and whether it is right."""
    labels, is_logit = require_labels(data), data.scale == "logit"
    if data.kind == "multilabel":
        raise CalibrationError(
            "Multi-label data has no one score per row.", "Name a tag with {}.", "of_class"
        )
    outcome = labels == (1 if data.kind == "binary" else predicted_of(data))
    if data.scale == "score":
        oriented = data.model_output.direction * data.model_output.values
        view = view_of_scores(mid_ranks(oriented), False, outcome, data.design)
        return replace(view, plain=oriented)
    if data.kind != "multiclass":
        return view_of_scores(data.model_output.values, is_logit, outcome, data.design)
    summary = row_summary(data)
    logit = np.log(summary.top / (summary.others + TINY)) if is_logit else None
    return replace(view_of_scores(summary.top, False, outcome, data.design), logit=logit)


def overall_view(data: Predictions) -> View:
    """The main view; for tags, every known tag of every row in turn, with each row as one group."""
    if data.kind != "multilabel":
        return main_view(data)
    design = data.design
    values = data.model_output.stored().values.astype(np.float64, copy=False)
    known = slice(None) if design.known_cells is None else design.known_cells.ravel()
    groups = np.arange(design.size) if design.groups is None else design.groups
    rows = SamplingDesign(design.size, None, design.counts, design.weights, groups)
    cells = rows.take(overall_rows(data))
    labels = require_labels(data).ravel()[known]
    return view_of_scores(values.ravel()[known], data.scale == "logit", labels, cells)


def overall_rows(data: Predictions) -> Array:
    """The row that each entry of `overall_view` comes from."""
    rows = np.arange(data.design.size)
    if data.kind != "multilabel":
        return rows
    known = data.design.known_cells
    return rows.repeat(data.model_output.width if known is None else known.sum(axis=1))


def view_name(data: Predictions, of_class: Any = None) -> str:
    if data.kind == "multilabel":
        return "each tag" if of_class is None else f'the tag "{of_class}"'
    if of_class is not None:
        return f'class "{data.classes[class_index(data.classes, of_class)]}" against the rest'
    return f'the positive class "{data.classes[1]}"' if data.kind == "binary" else "the top label"


def view_for(data: Predictions, of_class: Any = None) -> View:
    if of_class is None:
        return main_view(data)
    if data.kind == "top-label":
        raise CalibrationError(
            "Top-label predictions hold no probability for a class that was not predicted. "
            "Leave out of_class, or give a score for every class."
        )
    index = class_index(data.classes, of_class)
    return next(class_views(data, range(index, index + 1)))


def class_views(data: Predictions, indices: range | None = None) -> Iterator[View]:
    """Each class against the rest, or each tag."""
    labels = require_labels(data)
    indices = range(len(data.classes)) if indices is None else indices
    if data.kind == "multilabel":
        stored = replace(data, model_output=data.model_output.stored())
        yield from (main_view(tag_data(stored, index)) for index in indices)
        return
    if data.kind == "binary":
        view = main_view(data)
        yield from (view if index else _opposite(view) for index in indices)
        return
    step = max(1, COLUMN_CELLS // len(labels))
    for start in range(indices.start, indices.stop, step):
        columns = _columns(data, slice(start, min(start + step, indices.stop)))
        for index, column in enumerate(columns.T, start):
            yield view_of_scores(column.copy(), False, labels == index, data.design)


def _opposite(view: View) -> View:
    """The negative class's view."""
    return replace(
        view,
        probability=1 - view.probability,
        outcome=~view.outcome,
        logit=None if view.logit is None else -view.logit,
        plain=None if view.plain is None else -view.plain,
    )


def _columns(data: Predictions, chosen: slice) -> Array:
    out = np.empty((data.design.size, chosen.stop - chosen.start), order="F")
    return fill_blocks(
        out, lambda rows: data.model_output.block(rows)[:, chosen], data.model_output.width
    )


def top_k_views(data: Predictions, most: int) -> list[View]:
    """For k from 1 to `most`: the k top probabilities summed, and whether they hold the truth."""
    labels, positions = require_labels(data), np.arange(data.model_output.width)

    def summarise(rows: slice) -> Array:
        block, truth = data.model_output.block(rows), labels[rows, None]
        of_truth = np.take_along_axis(block, truth, axis=1)
        ahead = (block > of_truth) | ((block == of_truth) & (positions < truth))
        largest = np.sort(np.partition(block, -most, axis=1)[:, -most:], axis=1)[:, ::-1]
        return np.column_stack([ahead.sum(axis=1), largest.cumsum(axis=1).clip(max=1)])

    table = fill_blocks(
        np.empty((len(labels), most + 1), order="F"), summarise, data.model_output.width
    )
    return [
        view_of_scores(table[:, k], False, table[:, 0] < k, data.design) for k in range(1, most + 1)
    ]
