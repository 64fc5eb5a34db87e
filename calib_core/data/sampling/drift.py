"""Whether the same score means something else in later rows, and which rows are recent."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from ...util import Array
from ..design import Drift
from ..plain_scores import mid_ranks
from ..predictions import Predictions, cached, take
from ..views import View, overall_rows, overall_view
from .residuals import ScoreBins, score_bins
from .sizes import mean_and_error, t_quantile

RISK = 0.01
RECENT_SHARE = 0.25
# If the recent rows' log-odds are within this of the whole file's, a target hardly notices: 90%
# precision moves by under a point.
SLIGHT_SHIFT = 0.1
MIN_ROWS = 100
MIN_RECENT_ROWS = 200
MIN_ROWS_TO_HALVE = 2000


@cached
def drift_of(data: Predictions) -> Drift | None:
    """The drift of these rows, or that of the file which they were taken from."""
    design = data.design
    if design.is_drift_settled or design.times is None or design.labels is None:
        return design.drift
    return find_drift(data, design.times)


def with_drift_settled(data: Predictions, drift: Drift | None) -> Predictions:
    """The rows, marked so that no part of them is tested again."""
    if data.times is None and drift is None:
        return data
    return replace(data, design=replace(data.design, drift=drift, is_drift_settled=True))


def recent_rows(data: Predictions, drift: Drift) -> Array:
    assert data.times is not None
    return np.flatnonzero(data.times >= drift.since)


def find_drift(data: Predictions, times: Array) -> Drift | None:
    """Test for drift. The recent rows are the last quarter, halved while they still drift."""
    if data.design.size < MIN_ROWS:
        return None
    shift = _recent_shift(data, times)
    if shift is None:
        return None
    since = _start_of_last(RECENT_SHARE, times, data.counts)
    while len(rows := np.flatnonzero(times >= since)) >= MIN_ROWS_TO_HALVE:
        recent = take(data, rows)
        later = _start_of_last(0.5, times[rows], recent.counts)
        if later == since or _recent_shift(recent, times[rows]) is None:
            break
        since = later
    return Drift(since, shift, is_about_answers=data.kind in ("multiclass", "top-label"))


def _start_of_last(share: float, times: Array, counts: Array | None) -> np.datetime64:
    """The time from which the last `share` of the dated rows starts; earlier if they are few."""
    is_dated = ~np.isnat(times)
    instants, index = np.unique(times[is_dated], return_inverse=True)
    sizes = np.bincount(index, None if counts is None else counts[is_dated])
    rows_from = sizes[::-1].cumsum()[::-1]
    wanted = max(share * rows_from[0], min(MIN_RECENT_ROWS, rows_from[0] / 2))
    # The first instant is passed over: from there, the recent rows would be all rows.
    distance = np.where(rows_from >= wanted / 2, np.abs(rows_from - wanted), np.inf)[1:]
    return instants[1 + distance.argmin()] if np.isfinite(distance).any() else instants[0]


def _recent_shift(data: Predictions, times: Array) -> float | None:
    """How far the latest rows' log-odds lie from those of all rows at the same score.

    None if that is within chance or slight. Four score tests share the risk: a steady trend, a step
    in the last quarter or in the last tenth, and a trend in how much the scores are worth.
    """
    view, times = overall_view(data), times[overall_rows(data)]
    if np.isnat(times).any():
        view, times = view.part(~np.isnat(times)), times[~np.isnat(times)]
    if len(times) < MIN_ROWS or times.min() == times.max():
        return None
    bins, lateness = score_bins(view), mid_ranks(times.view(np.int64))
    rate = bins.means(view.outcome)
    trend = lateness - 0.5
    latest_trend = 0.5 - RECENT_SHARE / 2
    high_or_low = np.where(rate > view.rate, 1.0, -1.0)
    # Each test: its share of the risk, its contrast, and that contrast on the latest rows.
    tests = [
        (0.5, trend, latest_trend),
        (0.2, (lateness > 0.75) * 1.0, 0.75),
        (0.15, (lateness > 0.9) * 1.0, 0.9),
        (0.15, trend * high_or_low, latest_trend),
    ]
    for risk_share, contrast, on_latest in tests:
        slope = _clear_slope(bins, rate, contrast, RISK * risk_share)
        if abs(slope * on_latest) > SLIGHT_SHIFT:
            return _shift_of_last_quarter(view, rate, lateness)
    return None


def _clear_slope(bins: ScoreBins, rate: Array, contrast: Array, risk: float) -> float:
    """The change in log-odds per unit of `contrast`, by one Newton step; 0 if chance explains it.

    The standard error is the larger of the model's and the sandwich estimate: the first is safe
    for rare outcomes, and the second for weights and groups.
    """
    view, contrast = bins.view, bins.centred(contrast)
    information = view.mean(rate * (1 - rate) * contrast**2)
    if information < 1e-12:
        return 0.0
    score, sandwich_error = mean_and_error(contrast * (view.outcome - rate), view)
    model_margin = ndtri(1 - risk / 2) * np.sqrt(information / view.rows)
    sandwich_margin = t_quantile(view, 1 - risk / 2) * sandwich_error
    return score / information if abs(score) > max(model_margin, sandwich_margin) else 0.0


def _shift_of_last_quarter(view: View, rate: Array, lateness: Array) -> float:
    is_late = lateness >= min(1 - RECENT_SHARE, lateness.max())
    information = view.mean(is_late * rate * (1 - rate))
    return view.mean(is_late * (view.outcome - rate)) / max(information, 1e-12)
