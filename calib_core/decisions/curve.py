"""Precision and recall at every threshold."""

from typing import Any

import numpy as np
import pandas as pd

from ..data import Predictions, View, view_for
from ..measures import exact_interval
from ..util import Array
from .counts import every_cut

ROUND_THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9)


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
        For logits also logit, which keeps apart the scores that round to one probability.
    """
    view = view_for(data, of_class)
    cuts = every_cut(view)
    table = _rates(view.probability_at(cuts.scores), cuts.selected, cuts.hits, view)
    return table.assign(logit=cuts.scores) if view.is_logit else table


def _rates(thresholds: Array, selected: Array, hits: Array, view: View) -> pd.DataFrame:
    with np.errstate(invalid="ignore"):  # nothing selected, or no positives: NaN is the answer
        columns = {
            "threshold": thresholds.copy(),
            "precision": hits / selected,
            "recall": hits / view.positives,
            "selected": selected / view.rows,
        }
    return pd.DataFrame(columns, copy=False)


def thinned_curve(view: View, points: int = 80) -> pd.DataFrame:
    """Points of the true curve, spread over both axes, with 95% intervals; for drawing."""
    cuts = every_cut(view)
    p, spread = view.probability_at(cuts.scores), np.linspace(0, 1, points)
    chosen = np.concatenate(
        [
            np.searchsorted(-p, -spread),
            np.searchsorted(cuts.selected, spread * cuts.rows),
            np.searchsorted(cuts.hits, spread * cuts.positives),
        ]
    )
    chosen = np.unique(chosen.clip(max=len(p) - 1))
    selected, hits = cuts.selected[chosen], cuts.hits[chosen]
    table = _rates(p[chosen], selected, hits, view)
    table["precision_low"], table["precision_high"] = exact_interval(hits, selected)
    table["recall_low"], table["recall_high"] = exact_interval(hits, np.array(cuts.positives))
    return table


def at_round_thresholds(view: View) -> pd.DataFrame:
    chosen = [view.part(view.probability >= threshold) for threshold in ROUND_THRESHOLDS]
    selected, hits = np.array([(part.rows, part.positives) for part in chosen]).T
    return _rates(np.array(ROUND_THRESHOLDS), selected, hits, view)
