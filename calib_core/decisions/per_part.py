"""A rule for every class, tag or segment: proven where its rows suffice, and else estimated."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..data import (
    Predictions,
    SegmentColumn,
    View,
    class_index,
    class_views,
    column_of,
    main_view,
    predicted_of,
    require_labels,
    segment_column,
)
from ..util import Array
from .chooser import RuleChooser
from .cuts import Confusion, with_figures
from .goal import Goal
from .rule import ThresholdChoice
from .trials import Weighting


def top_view(data: Predictions) -> View:
    """The probability of each row's most probable class, and whether that is right."""
    view = main_view(data)
    if data.kind != "binary":
        return view
    probability = np.maximum(view.probability, 1 - view.probability)
    is_right = view.outcome == (view.probability > 0.5)
    logit = None if view.logit is None else np.abs(view.logit)
    return replace(view, probability=probability, outcome=is_right, logit=logit)


def rows_by_top_class(data: Predictions) -> list[Array]:
    """For each class, the positions of the rows that have it on top."""
    top = main_view(data).probability > 0.5 if data.kind == "binary" else predicted_of(data)
    return _rows_by_code(top, len(data.classes))


def segments_of(data: Predictions, name: str) -> tuple[SegmentColumn, dict[str, Array]]:
    """A column's segments, and the positions of the rows in each that has any."""
    cells = column_of(data, name)
    column = segment_column(cells, name)
    rows = _rows_by_code(column.codes(cells), column.size)
    return column, {
        label: each for label, each in zip(column.labels, rows, strict=True) if len(each)
    }


def _rows_by_code(codes: Array, count: int) -> list[Array]:
    ends = np.bincount(codes, minlength=count).cumsum()
    return np.split(np.argsort(codes, kind="stable"), ends[:-1])


def class_targets(goal: Goal, classes: tuple[str, ...]) -> list[float | None]:
    """Each class's own target, or else the common one."""
    targets = [goal.target] * len(classes)
    for name, target in goal.class_targets:
        targets[class_index(classes, name)] = target
    return targets


def could_prove(goal: Goal, data: Predictions) -> bool:
    """False if no class has enough rows to prove its target, even without a mistake."""
    if data.kind == "multilabel" or data.weights is not None or goal.risk is None:
        return True
    sizes = np.bincount(require_labels(data), data.counts, len(data.classes))
    pairs = zip(class_targets(goal, data.classes), sizes, strict=True)
    return any(target is not None and target**size <= goal.risk for target, size in pairs)


def rules_against_the_rest(chooser: RuleChooser) -> Iterator[ThresholdChoice]:
    """A rule on each tag's own probability, or on each class's for a prediction set."""
    data, raw = chooser.data, chooser.raw
    targets = class_targets(chooser.goal, data.classes)
    raw_views = class_views(raw) if raw else [None] * len(targets)
    each = zip(data.classes, targets, class_views(data), raw_views, strict=True)
    for name, target, view, raw_view in each:
        if target is not None:
            search = chooser.search_in(view, raw=raw_view)
            yield chooser.finished(chooser.choose_or_estimate(search, target, name))


def rules_per_top_class(chooser: RuleChooser) -> Iterator[ThresholdChoice]:
    """A precision for each class, among the rows that have it on top."""
    data, design = chooser.data, chooser.data.design
    top, labels = top_view(data).without_logits, require_labels(data)
    class_rows = np.bincount(labels, design.counts, len(data.classes))
    class_weights = np.bincount(labels, design.row_weights, len(data.classes))
    targets = class_targets(chooser.goal, data.classes)

    for index, (target, rows) in enumerate(zip(targets, rows_by_top_class(data), strict=True)):
        if target is None:
            continue
        part, weighting = top.part(rows), Weighting()
        if design.weights is not None:
            weighting = Weighting.of(replace(top, outcome=labels == index), design)
        search = chooser.search_in(part, weighting=weighting)
        rule = chooser.choose_or_estimate(search, target, data.classes[index])
        if rule.value is not None:
            # Its recall also counts the class's rows that have another class on top.
            selected = rows[part.probability >= rule.value]
            hits = selected[top.outcome[selected]]
            counts = _confusion(hits, selected, class_rows[index], design.counts, data.rows)
            weights = _confusion(
                hits, selected, class_weights[index], design.row_weights, data.rows
            )
            rule = with_figures(rule, counts, weights)
        yield chooser.finished(rule)


def _confusion(
    hits: Array, selected: Array, positives: float, sizes: Array | None, total: int
) -> Confusion:
    """`hits` and `selected` are positions, and `sizes` the count or the weight of every row."""

    def size_of(rows: Array) -> float:
        return len(rows) if sizes is None else float(sizes[rows].sum())

    return Confusion.from_totals(size_of(hits), size_of(selected), float(positives), total)


def rules_per_segment(chooser: RuleChooser, rows_of: dict[str, Array]) -> list[ThresholdChoice]:
    """A rule for each segment, and last the cut of all rows, which serves unseen values."""
    goal = chooser.goal
    assert goal.target is not None
    whole = chooser.search(goal.of_class)
    overall = chooser.choose_or_estimate(whole, goal.target, goal.of_class)
    # What holds for all rows together promises nothing about one segment.
    overall = replace(overall, evidence="observed", confidence=None)

    rules = []
    for label, rows in rows_of.items():
        raw = None if whole.raw is None else whole.raw.part(rows)
        search = chooser.search_in(whole.view.part(rows), raw=raw, weighting=whole.weighting)
        rule = chooser.choose_or_estimate(search, goal.target, goal.of_class)
        if goal.metric == "recall" and search.view.positives == 0:
            rule = replace(rule, value=overall.value)  # to select nothing would be a recall of 0
        rules.append(replace(rule, segment=label))
    if overall.value is not None and any(rule.value is not None for rule in rules):
        rules.append(overall)
    return [chooser.finished(rule) for rule in rules]
