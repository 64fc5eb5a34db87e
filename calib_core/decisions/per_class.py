"""A threshold for every class or tag: proven where the rows suffice, and otherwise estimated."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..data import (
    Predictions,
    View,
    class_index,
    class_views,
    main_view,
    predicted_of,
    require_labels,
)
from ..util import Array, CalibrationError
from .choice import Evidence, ThresholdChoice
from .choosing import Chooser
from .counts import with_figures
from .goal import Goal
from .search import Search
from .trials import negative_weight


def top_view(data: Predictions) -> tuple[View, Array]:
    """The probability of each row's most probable class, and that class; also for two classes."""
    view = main_view(data)
    if data.kind != "binary":
        return view, predicted_of(data)
    top, probability = view.probability > 0.5, np.maximum(view.probability, 1 - view.probability)
    either = replace(view, probability=probability, outcome=view.outcome == top, logit=None)
    return either, top.astype(np.intp)


def class_parts(data: Predictions) -> Iterator[View]:
    """What each class's threshold cuts: the rows predicted as that class, or a tag's column."""
    if data.kind == "multilabel":
        yield from class_views(data)
        return
    view, predicted = top_view(data)
    order = np.argsort(predicted, kind="stable")
    ends = np.bincount(predicted, minlength=len(data.classes)).cumsum()
    yield from map(view.without_logits.part, np.split(order, ends[:-1]))


def targets_of(goal: Goal, classes: tuple[str, ...]) -> list[float | None]:
    targets = [goal.target] * len(classes)
    for name, target in goal.class_targets:
        targets[class_index(classes, name)] = target
    return targets


def could_prove(goal: Goal, data: Predictions) -> bool:
    """False if no class has enough rows to prove its target, even without a mistake."""
    if data.kind == "multilabel" or data.weights is not None or goal.risk is None:
        return True
    sizes = np.bincount(require_labels(data), data.counts, len(data.classes))
    pairs = zip(targets_of(goal, data.classes), sizes, strict=True)
    return any(target is not None and target**size <= goal.risk for target, size in pairs)


def rules_per_tag(chooser: Chooser) -> Iterator[ThresholdChoice]:
    data, raw = chooser.data, chooser.raw
    raw_views = class_views(raw) if raw else [None] * len(data.classes)
    targets = targets_of(chooser.goal, data.classes)
    for name, target, view, raw_view in zip(
        data.classes, targets, class_views(data), raw_views, strict=True
    ):
        if target is not None:
            yield chooser.signed(_rule(chooser, chooser.search_in(view, raw_view), target, name))


def rules_per_class(chooser: Chooser) -> Iterator[ThresholdChoice]:
    data, goal, sample = chooser.data, chooser.goal, chooser.data.design
    if goal.metric != "precision":
        raise CalibrationError(
            "A row gets only its most probable class, so no threshold can assure each class's "
            "recall.",
            "Ask for a {}, or for one class's recall with {}.",
            "precision",
            "of_class",
        )
    parts, count = list(class_parts(data)), len(data.classes)
    assert sample.labels is not None
    totals = [
        np.bincount(sample.labels, size, count) for size in (sample.counts, sample.row_weights)
    ]
    weight = None if sample.weights is None else np.average(sample.weights, weights=sample.counts)
    for index, target in enumerate(targets_of(goal, data.classes)):
        if target is None:
            continue
        part, miss_weight = parts[index], None
        if sample.weights is not None:
            miss_weight = negative_weight(sample.weights, sample.labels == index)
        search = Search(part, "precision", goal.risk, 1 if weight is None else miss_weight)
        rule = _rule(chooser, search, target, data.classes[index])
        if rule.value is not None:
            rule = _against_all_rows(rule, part, weight, [sizes[index] for sizes in totals], data)
        yield chooser.signed(rule)


def _against_all_rows(
    rule: ThresholdChoice, part: View, mean_weight: float | None, totals: list[float],
    data: Predictions,
) -> ThresholdChoice:  # fmt: skip
    """Recall also counts the class's rows that were predicted as another class."""
    counts = np.array([rule.true_positives, rule.false_positives])
    mass = counts
    if part.weights is not None:
        sizes = part.weights / mean_weight * (1 if part.counts is None else part.counts)
        mass = np.bincount(~part.outcome, sizes * (part.probability >= rule.value), 2)
    cells = [
        np.append(chosen, [max(total - chosen[0], 0), data.rows - total - chosen[1]])
        for chosen, total in zip((counts, mass), totals, strict=True)
    ]
    return with_figures(rule, *cells)


def _rule(chooser: Chooser, search: Search, target: float, name: str) -> ThresholdChoice:
    untested: Evidence = "observed" if search.risk is None else "estimated"
    if not search.view.positives and search.metric != "budget":
        return chooser.empty_rule(search, target, name, untested)
    is_seen = search.risk is not None and chooser.has_seen_rows  # a test would prove nothing
    if not is_seen and (position := search.find(target)) is not None:
        return chooser.rule_at(search, position, target, name)
    if search.risk is None:
        best = None if search.metric == "budget" else search.best_target()
    elif (position := search.estimated(target)) is not None:
        return chooser.rule_at(search, position, target, name, "estimated")
    else:
        best = search.best_estimate()
    return replace(chooser.empty_rule(search, target, name, untested), best_target=best)
