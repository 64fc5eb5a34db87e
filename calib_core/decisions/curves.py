"""Precision, recall and net benefit at every threshold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..data import Predictions, View, cached, class_index, main_view, scales, view_for
from ..util import Array, CalibrationError
from .cuts import Cuts, every_cut, unweighted
from .trials import Weighting, precision_trials, recall_trials

ROUND_THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9)
POINTS = 80  # of a drawn curve, along each axis
MIN_STEP_ROWS = 10  # between the points of a curve that is sent on
MAX_STEPS = 5_000  # a long file takes longer steps, as only a few hundred are drawn


@dataclass(frozen=True, eq=False)
class Curves:
    """What the thresholds of one view do, before and after calibration, whatever the target."""

    before: pd.DataFrame
    after: pd.DataFrame


def threshold_curve(data: Predictions, *, of_class: Any = None) -> pd.DataFrame:
    """One row for each distinct score, surest first. A row is selected at or above a threshold.

    Parameters
    ----------
    data : Predictions
    of_class : class name, optional
        That class against the rest. By default the positive class of binary data; otherwise the
        top label, where precision is the accuracy among accepted rows and recall the share of
        right answers kept.

    Returns
    -------
    DataFrame
        threshold, precision, recall, and selected (the share of all rows). All are weighted if
        the rows are, and missing where they depend on a range of scores without labels.
        For logits also logit, which keeps apart the scores that round to one probability.
        The threshold is a probability, or a plain score in its own units; if lower ones mean
        positive, a row is selected at or below it. For words also level.
    """
    view = view_for(data, of_class)
    cuts = every_cut(view)
    table = _rates(view.probability_at(cuts.scores), cuts.selected, cuts.hits, cuts)
    if view.is_logit:
        table["logit"] = cuts.scores
    return as_known(table, data, of_class)


def as_known(curve: pd.DataFrame, data: Predictions, of_class: Any) -> pd.DataFrame:
    """A view's curve without what unlabelled scores hide, and with a plain score's own units."""
    if data.design.gaps:
        curve = curve.copy()
        of_all_rows = ("recall", "selected", "specificity")
        curve[[name for name in curve if name.startswith(of_all_rows)]] = np.nan
        is_unknown = curve["threshold"] < _lowest_known_threshold(data, of_class)
        curve.loc[is_unknown, [name for name in curve if name.startswith("precision")]] = np.nan
    if data.scale == "score":
        curve = curve.assign(threshold=score_direction(data, of_class) * curve["threshold"] + 0.0)
        if levels := data.model_output.origin.levels:
            curve["level"] = [levels[int(position)] for position in curve["threshold"]]
    return curve


def score_direction(data: Predictions, of_class: Any) -> int:
    """+1 if a higher plain score speaks for this class, and -1 if a lower one does."""
    direction = data.model_output.direction
    return -direction if _is_negative_class(data, of_class) else direction


def _is_negative_class(data: Predictions, of_class: Any) -> bool:
    return (
        data.kind == "binary" and of_class is not None and class_index(data.classes, of_class) == 0
    )


def _lowest_known_threshold(data: Predictions, of_class: Any) -> float:
    above_gaps = data.design.above_gaps
    if above_gaps is None or _is_negative_class(data, of_class):
        return np.inf
    view = main_view(data)
    scores = view.score if view.is_plain else view.probability
    return float(scores[above_gaps].min(initial=np.inf))


def _rates(thresholds: Array, selected: Array, hits: Array, cuts: Cuts) -> pd.DataFrame:
    with np.errstate(invalid="ignore"):  # nothing selected, or no positives: NaN is the answer
        columns = {
            "threshold": thresholds.copy(),
            "precision": hits / selected,
            "recall": hits / cuts.positives,
            "selected": selected / cuts.rows,
        }
    return pd.DataFrame(columns, copy=False)


@cached
def thinned_curve(view: View) -> pd.DataFrame:
    """Points of the true curve, spread evenly along each axis, with 95% intervals; for drawing."""
    return _curve_at(view, _spread_cuts(view))


def coarse_curve(view: View) -> pd.DataFrame:
    """As `thinned_curve`, for others to see: a step of one row would give that row's label away."""
    steps = _steps_of_several_rows(view)
    return _curve_at(view, np.unique(steps[steps.searchsorted(_spread_cuts(view))]))


def _steps_of_several_rows(view: View) -> Array:
    """Cuts by rank alone, so that the curves before and after a rising map have the same ones."""
    selected = every_cut(unweighted(view)).selected
    all_rows = selected[-1]
    step = max(MIN_STEP_ROWS, all_rows / MAX_STEPS)
    cuts, next_rows = [], MIN_STEP_ROWS
    while next_rows <= all_rows:
        cut = selected.searchsorted(next_rows)
        if all_rows - selected[cut] >= MIN_STEP_ROWS:
            cuts.append(cut)
        next_rows = selected[cut] + step
    return np.array([*cuts, len(selected) - 1])


def _spread_cuts(view: View) -> Array:
    cuts, spread = every_cut(view), np.linspace(0, 1, POINTS)
    thresholds = view.probability_at(cuts.scores)
    spaced_thresholds = thresholds[-1] + spread * (thresholds[0] - thresholds[-1])
    on_each_axis = [
        np.searchsorted(-thresholds, -spaced_thresholds),
        np.searchsorted(cuts.selected, spread * cuts.rows),
        np.searchsorted(cuts.hits, spread * cuts.positives),
    ]
    return np.unique(np.concatenate(on_each_axis).clip(max=len(thresholds) - 1))


def _curve_at(view: View, at: Array) -> pd.DataFrame:
    cuts = every_cut(view)
    table = _rates(view.probability_at(cuts.scores[at]), cuts.selected[at], cuts.hits[at], cuts)
    with np.errstate(invalid="ignore"):  # no negatives
        table["specificity"] = 1 - (cuts.selected[at] - cuts.hits[at]) / (
            cuts.rows - cuts.positives
        )
    weighting = Weighting.of(view)
    table["precision_low"], table["precision_high"] = precision_trials(view, weighting).interval(at)
    table["recall_low"], table["recall_high"] = recall_trials(view, weighting).interval(at)
    return table


@cached
def at_round_thresholds(view: View) -> pd.DataFrame:
    thresholds = np.array(ROUND_THRESHOLDS)
    selected, hits = _selected_at(thresholds, view)
    return _rates(thresholds, selected, hits, every_cut(view))


def _selected_at(thresholds: Array, view: View) -> tuple[Array, Array]:
    """The rows, and the positive rows, whose probability reaches each threshold."""
    cuts = every_cut(view)
    reached = np.searchsorted(-view.probability_at(cuts.scores), -thresholds, side="right")
    return np.append(0, cuts.selected)[reached], np.append(0, cuts.hits)[reached]


def decision_curve(
    data: Predictions, *, thresholds: Any = None, of_class: Any = None
) -> pd.DataFrame:
    """The net benefit of acting on the rows at or above each threshold t (Vickers and Elkin 2006).

    It is TP/n - (FP/n) t / (1 - t), weighted if the rows are.

    Parameters
    ----------
    data : Predictions
    thresholds : array, optional
        Probabilities from 0 up to, but not including, 1. By default 0.01, 0.02, ... 0.99.
    of_class : class name, optional
        As in `threshold_curve`.

    Returns
    -------
    DataFrame
        threshold, net_benefit, and that of acting on every row and on none: treat_all, treat_none.

    Examples
    --------
    >>> data = Predictions.from_probabilities([0.1, 0.6, 0.7, 0.9], [0, 0, 1, 1])
    >>> decision_curve(data, thresholds=[0.5]).iloc[0].tolist()
    [0.5, 0.25, 0.0, 0.0]
    """
    view = view_for(data, of_class)
    if view.is_plain:
        raise CalibrationError(
            "A decision curve needs probabilities, and these scores are none. Calibrate them first."
        )
    data.design.require_full_coverage("A net benefit")
    given = np.arange(1, 100) / 100 if thresholds is None else thresholds
    cuts = scales.as_numbers(given, "thresholds").astype(np.float64).ravel()
    if not ((cuts >= 0) & (cuts < 1)).all():
        raise CalibrationError("Each threshold must be at least 0 and below 1, like 0.2.")
    selected, hits = _selected_at(cuts, view)
    odds = cuts / (1 - cuts)
    columns = {
        "threshold": cuts,
        "net_benefit": (hits - (selected - hits) * odds) / view.rows,
        "treat_all": view.rate - (1 - view.rate) * odds,
        "treat_none": 0.0,
    }
    return pd.DataFrame(columns)
