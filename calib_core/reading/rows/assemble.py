"""Put a table's scores, labels and other columns together."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...data import Predictions, SamplingDesign, Scores, take
from ...util import Array
from ..hints import Hints
from ..layout import Layout
from ..spelling import equivalent_classes
from ..table import Table
from .design import read_counts, read_times, read_weights
from .labels import (
    STRAY,
    Labels,
    answer_labels,
    class_indices,
    class_labels,
    correctness_labels,
    stray_class,
    tag_labels,
)
from .left_out import IGNORED, LeftOut
from .scores import ScoredRows
from .unusable import NO_SCORE, UNKNOWN_WORD, account_for_scores


@dataclass(frozen=True, eq=False)
class Batch:
    """A table's rows as the file gives them. How they were sampled is not settled yet."""

    all_rows: Predictions  # every row with a score, without labels
    labelled: Predictions | None  # those that have a label, if any does
    is_labelled: Array  # a mask over `all_rows`
    kept: Array  # the mask over the table's rows that gives `all_rows`
    missing_scores: int  # the rows that have none, or an unknown word
    reading_notes: tuple[str, ...]  # the notes, but for those on rows that were left out
    why_left_out: str  # such as "2 with no score (lines 5, 8)"

    @property
    def notes(self) -> tuple[str, ...]:
        return self.all_rows.repairs


class _Cells(NamedTuple):
    """What the checks have read. Each array covers all of the table's rows."""

    kept: Array  # the rows with a score, whether or not they have a label
    has_label: Array
    labels: Labels | None
    counts: Array | None
    weights: Array | None  # NaN where an unlabelled row has none
    left_out: LeftOut


def assemble(
    table: Table,
    layout: Layout,
    scored: ScoredRows,
    hints: Hints,
    columns: Collection[str] | None = None,
) -> Batch:
    """A table's rows, or an error that names the first faulty cell.

    `columns` names the other columns to keep; None keeps all.
    """
    scored = replace(scored, model_output=_with_a_predicted_class(scored.model_output))
    cells = _checked_cells(table, layout, scored, hints.ignore or ())
    model_output = _kept_scores(scored, cells)

    missing_scores = _missing_scores(cells.left_out, table, layout)
    design = _design(table, layout, cells, hints.day_first, columns)
    if missing_scores:
        share = missing_scores / (missing_scores + design.observed)
        design = replace(design, missing_score_share=share)

    choices = (*table.notes, *layout.notes)
    about_labels = cells.labels.notes if cells.labels else ()
    notes = (*choices, *cells.left_out.notes(), *scored.repairs, *about_labels)
    all_rows = Predictions(design, model_output, notes)
    return Batch(
        all_rows=all_rows,
        labelled=_labelled_rows(all_rows, cells),
        is_labelled=cells.has_label[cells.kept],
        kept=cells.kept,
        missing_scores=missing_scores,
        reading_notes=(*choices, *scored.repairs),
        why_left_out=cells.left_out.summary,
    )


def _checked_cells(
    table: Table, layout: Layout, scored: ScoredRows, ignore: Sequence[str]
) -> _Cells:
    """Check one column after another. A row that one check leaves out is spared the later ones."""
    origin = layout.origin
    left_out = LeftOut(table.lines, kept=np.ones(table.rows, bool))
    account_for_scores(table, layout, scored, ignore, left_out)
    _account_for_predicted(table, layout, scored.model_output.classes, ignore, left_out)
    counts = read_counts(table.require(origin.count, "count"), left_out) if origin.count else None
    labels = _read_labels(layout, scored.model_output, scored.usable, ignore, left_out)
    has_label = np.zeros(table.rows, bool) if labels is None else ~labels.is_missing
    weights = read_weights(table, origin.weight, has_label, left_out) if origin.weight else None

    # Rows without a label are reported as left out, but still show how the labels were chosen.
    kept = left_out.kept
    if labels is not None:
        left_out.add("no label", labels.is_missing)
    return _Cells(kept, has_label, labels, counts, weights, left_out)


def _kept_scores(scored: ScoredRows, cells: _Cells) -> Scores:
    model_output = scored.model_output
    if cells.labels is not None:  # the labels of top-label rows may add classes
        model_output = replace(model_output, classes=cells.labels.classes)
    if cells.kept.all():
        return model_output
    return model_output.take(np.flatnonzero(cells.kept[scored.usable]))


def _design(
    table: Table,
    layout: Layout,
    cells: _Cells,
    day_first: bool | None,
    columns: Collection[str] | None,
) -> SamplingDesign:
    """That of all kept rows, which has weights only if every one of them does."""
    kept, time = cells.kept, layout.origin.time
    weights = _part(cells.weights, kept)
    return SamplingDesign(
        int(np.count_nonzero(kept)),
        counts=_part(cells.counts, kept),
        weights=None if weights is None or np.isnan(weights).any() else weights,
        times=read_times(table.require(time, "time"), kept, day_first) if time else None,
        columns=_other_columns(table, layout, kept, columns),
    )


def _part(values: Array | None, mask: Array) -> Array | None:
    return values if values is None or mask.all() else values[mask]


def _account_for_predicted(
    table: Table, layout: Layout, classes: tuple[str, ...], ignore: Sequence[str], left_out: LeftOut
) -> None:
    if layout.origin.predicted is None:
        return
    column = table.require(layout.origin.predicted, "predicted")
    aliases = equivalent_classes(column.categories.names, layout.classes)
    indices = class_indices(column, aliases, classes)
    if ignore:
        left_out.add(IGNORED, column.categories.holding(ignore))
    if (row := left_out.first_kept(indices == STRAY)) is not None:
        raise stray_class(column, row, classes, ignore, "predicted class", has_columns=False)
    left_out.add("no predicted class", indices < 0)


def _with_a_predicted_class(model_output: Scores) -> Scores:
    """A summary of top-label rows names no classes, so each row predicts "1", for right."""
    if model_output.kind != "top-label" or model_output.predicted is not None:
        return model_output
    right = np.ones(len(model_output.values), np.int8)
    return replace(model_output, classes=("0", "1"), predicted=right)


def _read_labels(
    layout: Layout, model_output: Scores, usable: Array, ignore: Sequence[str], left_out: LeftOut
) -> Labels | None:
    truth = layout.truth
    if truth is None:
        return None
    if truth.tags:
        return tag_labels(truth, layout, ignore, left_out)
    if truth.answer is not None:
        return answer_labels(truth.columns[0], truth.answer, layout.classes)
    if not truth.is_correctness:
        return class_labels(truth, layout, model_output.classes, ignore, left_out)
    predicted = None
    if layout.origin.predicted is not None and model_output.predicted is not None:
        predicted = np.zeros(len(usable), np.int32)
        predicted[usable] = model_output.predicted
    return correctness_labels(truth, model_output.classes, predicted, ignore, left_out)


def _missing_scores(left_out: LeftOut, table: Table, layout: Layout) -> int:
    """In a summary, each row counts as often as it says."""
    found: list[Any] = [
        left_out.rows_by_reason.get(reason, []) for reason in (NO_SCORE, UNKNOWN_WORD)
    ]
    rows = np.concatenate(found).astype(int)
    if layout.origin.count is None or not len(rows):
        return len(rows)
    counts = table.require(layout.origin.count, "count").take(rows).counts()
    return int(np.nan_to_num(counts, posinf=0).clip(0).sum())


def _labelled_rows(all_rows: Predictions, cells: _Cells) -> Predictions | None:
    labels, is_labelled = cells.labels, cells.has_label[cells.kept]
    if labels is None or not is_labelled.any():
        return None
    in_table = cells.kept & cells.has_label
    data = all_rows
    if not is_labelled.all():
        data = take(all_rows, np.flatnonzero(is_labelled))
        if data.columns is not None:
            data.columns.index = pd.RangeIndex(data.design.size)
    design = replace(
        data.design,
        labels=_part(labels.values, in_table),
        known_cells=_part(labels.known_cells, in_table),
        weights=_part(cells.weights, in_table),
    )
    return replace(data, design=design)


def _other_columns(
    table: Table, layout: Layout, kept: Array, wanted: Collection[str] | None
) -> pd.DataFrame | None:
    origin = layout.origin
    used = {*origin.scores, origin.predicted, origin.count}
    if origin.weight:
        used.add(table.weight_column(origin.weight).name)
    labels = {*layout.truth.columns, layout.truth.answer} if layout.truth else set()
    mask = None if kept.all() else kept
    others = {}
    for name, column in table.columns.items():
        is_wanted = name not in used and column not in labels if wanted is None else name in wanted
        if is_wanted and (series := column.series(mask)) is not None:
            others[name] = series
    return pd.DataFrame(others, copy=False) if others else None
