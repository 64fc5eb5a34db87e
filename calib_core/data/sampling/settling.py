"""Take into account whatever the file shows about its sampling, or ask about it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...util import Array, CalibrationError, Setting, counted
from .. import scales
from ..coverage import LabelCoverage, LabelGap, range_in_words
from ..design import checked_weights, group_codes
from ..predictions import Predictions, with_direction, without_empty_rows
from ..scores import Scores
from .dates import time_column
from .groups import group_column
from .weights import weight_column

WEIGHTED_BY_SCORE = (
    "Some scores have labels more often than others, so the labelled rows are weighted to stand "
    "for the whole file."
)


@dataclass(frozen=True)
class Stated:
    """What the user said: None leaves a column to be found, and "" says that there is none."""

    weight: str | None = None
    group: str | None = None
    time: str | None = None
    day_first: bool | None = None


NOTHING_STATED = Stated()


def settled(
    labelled: Predictions,
    unlabelled: Scores | None = None,
    stated: Stated = NOTHING_STATED,
    unlabelled_counts: Array | None = None,
) -> Predictions:
    """The labelled rows of a file, with all that the file shows about how they were sampled."""
    if labelled.weights is not None:
        labelled = _changed(labelled, {"weights": checked_weights(labelled.weights)})
    data = with_design_columns(with_direction(labelled), stated)
    return with_label_coverage(data, unlabelled, unlabelled_counts)


def with_design_columns(
    data: Predictions, stated: Stated = NOTHING_STATED, more_rows_follow: bool = False
) -> Predictions:
    """Use the other columns that hold weights, a repeating id or dates. Named ones are in place.

    A constant column says nothing, unless `more_rows_follow`: a long file may be sorted by it.
    """
    if stated.weight == "" or data.times is not None:
        changes = {"declined_weights": stated.weight == "", "time_is_stated": bool(stated.time)}
        data = _changed(data, changes)
    if data.columns is None:
        return data
    if (
        stated.weight is None
        and data.weights is None
        and (name := weight_column(data, more_rows_follow))
    ):
        data = _weighted(data, name)
    assert data.columns is not None
    if stated.group is None and data.groups is None and (name := group_column(data)):
        data = _changed(data, {"groups": group_codes(data.columns[name])}, group=name)
    if stated.time is None and data.times is None:
        data = _dated(data, time_column(data, stated.day_first, more_rows_follow))
    return data


def with_label_coverage(
    data: Predictions, unlabelled: Scores | None, unlabelled_counts: Array | None = None
) -> Predictions:
    """Weight labels that are denser at some scores, and record the scores that have none."""
    if unlabelled is None or not len(unlabelled.values) or data.labels is None:
        return data
    scores = _main_scores(data.model_output)
    others = _main_scores(replace(unlabelled, direction=data.model_output.direction))
    is_labelled = np.repeat([True, False], [len(scores), len(others)])
    counts = None
    if data.counts is not None and unlabelled_counts is not None:
        counts = np.concatenate([data.counts, unlabelled_counts])
    coverage = LabelCoverage.of(np.concatenate([scores, others]), is_labelled, counts)

    if coverage.gaps:
        gaps = tuple(_in_own_units(gap, data.model_output) for gap in coverage.gaps)
        data = _changed(data, {"gaps": gaps, "above_gaps": scores >= gaps[-1].high})
    if coverage.needs_weights and not _weights_explain(coverage, data, scores):
        weights = coverage.weights_at(scores)
        if data.weights is not None:
            weights = weights * data.weights
        data = _changed(data, {"weights": weights, "weighted_by_score": True})
        data = replace(data, repairs=(*data.repairs, WEIGHTED_BY_SCORE))
    return data


def _changed(data: Predictions, design: dict[str, Any], **columns: Any) -> Predictions:
    model_output = data.model_output
    if columns:
        model_output = replace(model_output, origin=replace(model_output.origin, **columns))
    return replace(data, design=replace(data.design, **design), model_output=model_output)


def _dated(data: Predictions, found: tuple[str, Array] | None) -> Predictions:
    if found is None:
        return data
    name, times = found
    return _changed(data, {"times": times, "time_is_stated": False}, time=name)


def _weighted(data: Predictions, name: str) -> Predictions:
    assert data.columns is not None
    try:
        weights = checked_weights(data.columns[name].to_numpy(np.float64, na_value=np.nan))
    except CalibrationError as error:
        cause = f'"{name}" holds sampling weights. {error}'
        raise CalibrationError(
            cause, "To do without them, set {}.", Setting("weight", "")
        ) from None
    others = data.columns.drop(columns=name)
    data = _changed(data, {"weights": weights, "columns": others}, weight=name)
    if empty := np.count_nonzero(weights == 0):
        note = f"{counted(empty)} left out, with the weight 0."
        data = without_empty_rows(replace(data, repairs=(*data.repairs, note)))
    return data


def _weights_explain(coverage: LabelCoverage, data: Predictions, scores: Array) -> bool:
    if data.weights is None:
        return False
    position, ranges = coverage.range_of(scores), len(coverage.ranges)
    sums = np.bincount(position, data.weights, ranges)
    return coverage.is_explained_by(sums / np.maximum(np.bincount(position, None, ranges), 1))


def _main_scores(model_output: Scores) -> Array:
    """One number per row, which rises with the score; of several, the highest probability."""
    if model_output.width == 1:
        return model_output.direction * model_output.values.ravel()
    return model_output.probabilities().max(axis=1)


def _in_own_units(gap: LabelGap, model_output: Scores) -> LabelGap:
    if model_output.width > 1:
        return replace(gap, words=range_in_words(gap.low, gap.high, "top probabilities"))
    ends = np.sort(model_output.direction * np.array([gap.low, gap.high]))
    is_closed = np.isfinite(ends)
    ends[is_closed] = scales.on_scale(ends[is_closed], model_output.scale)
    return replace(gap, words=range_in_words(*ends.tolist()))
