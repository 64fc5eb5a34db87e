"""Precision and recall at every threshold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..data import Predictions, View, cached, scales, view_for
from ..util import Array, CalibrationError
from .counts import Cuts, every_cut
from .trials import negative_weight, precision_trials, recall_trials

ROUND_THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9)
POINTS = 80  # of a drawn curve, along each axis


@dataclass(frozen=True, eq=False)
class Curves:
    """What the thresholds of one view do, before and after calibration, whatever the target."""

    view: View
    before: pd.DataFrame
    after: pd.DataFrame
    round_before: pd.DataFrame
    round_after: pd.DataFrame


def curves_of(before: View, after: View) -> Curves:
    thinned = [thinned_curve(view) for view in (before, after)]
    return Curves(after, *thinned, *(at_round_thresholds(view) for view in (before, after)))


def threshold_curve(data: Predictions, *, of_class: Any = None) -> pd.DataFrame:
    """One row for each distinct score, highest first. A row is selected at or above a threshold.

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
        threshold (a probability), precision, recall, and selected (the share of all rows).
        All are weighted if the rows are.
        For logits also logit, which keeps apart the scores that round to one probability.
    """
    view = view_for(data, of_class)
    cuts = every_cut(view)
    table = _rates(view.probability_at(cuts.scores), cuts.selected, cuts.hits, cuts)
    return table.assign(logit=cuts.scores) if view.is_logit else table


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
    """Points of the true curve, spread over both axes, with 95% intervals; for drawing."""
    cuts = every_cut(view)
    p, spread = view.probability_at(cuts.scores), np.linspace(0, 1, POINTS)
    chosen = np.concatenate(
        [
            np.searchsorted(-p, -spread),
            np.searchsorted(cuts.selected, spread * cuts.rows),
            np.searchsorted(cuts.hits, spread * cuts.positives),
        ]
    )
    chosen = np.unique(chosen.clip(max=len(p) - 1))
    selected, hits = cuts.selected[chosen], cuts.hits[chosen]
    table = _rates(p[chosen], selected, hits, cuts)
    precision = precision_trials(view, negative_weight(view.weights, view.outcome))
    table["precision_low"], table["precision_high"] = precision.interval(chosen)
    table["recall_low"], table["recall_high"] = recall_trials(view).interval(chosen)
    return table


@cached
def at_round_thresholds(view: View) -> pd.DataFrame:
    thresholds = np.array(ROUND_THRESHOLDS)
    return _rates(thresholds, *_selected_at(thresholds, view), every_cut(view))


def _selected_at(thresholds: Array, view: View) -> tuple[Array, Array]:
    cuts = every_cut(view)
    reached = np.searchsorted(-view.probability_at(cuts.scores), -thresholds, side="right")
    return np.append(0, cuts.selected)[reached], np.append(0, cuts.hits)[reached]


def decision_curve(
    data: Predictions, *, thresholds: Any = None, of_class: Any = None
) -> pd.DataFrame:
    """The net benefit of acting on the rows at or above each threshold t.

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
    given = np.arange(1, 100) / 100 if thresholds is None else thresholds
    t = scales.as_numbers(given, "thresholds").astype(np.float64).ravel()
    if not ((t >= 0) & (t < 1)).all():
        raise CalibrationError("Each threshold must be at least 0 and below 1, like 0.2.")
    selected, hits = _selected_at(t, view)
    odds = t / (1 - t)
    columns = {
        "threshold": t,
        "net_benefit": (hits - (selected - hits) * odds) / view.rows,
        "treat_all": view.rate - (1 - view.rate) * odds,
        "treat_none": 0.0,
    }
    return pd.DataFrame(columns)
