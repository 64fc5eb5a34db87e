"""Reliability diagrams: stated probability against observed rate.

Evaluations are keyed by method, which gives each its colour. `names` replaces the legend's text.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ...measures import Evaluation, Place, bin_free, log_odds_histogram, score_histogram
from ...util import Array, counted, percent
from .style import (
    GUIDE,
    SHADE,
    ProbabilityAxis,
    Trace,
    band,
    colour,
    error_bars,
    figure,
    guide,
    legend_name,
    panel_title,
    series,
    square,
)

FEW_ROWS = 30  # a smaller bin is drawn faintly, unless all the bins are small
MAX_WITH_INTERVALS = 3
MAX_TICKS = 7
HEIGHT = 500
_DECADES = 10.0 ** np.arange(-1, -8, -1)


@dataclass(frozen=True)
class _Frame:
    """The range that both axes share."""

    axis: ProbabilityAxis
    low: float = 0
    high: float = 1

    @classmethod
    def around(cls, axis: ProbabilityAxis, tables: Iterable[pd.DataFrame]) -> "_Frame":
        if not axis.log_odds:
            return cls(axis)
        shares = np.concatenate([t[name] for t in tables for name in ("probability", "observed")])
        inner = axis.at(shares[(shares > 0) & (shares < 1)])
        inner = inner if len(inner) else np.zeros(1)
        return cls(axis, math.floor(inner.min() - 0.5), math.ceil(inner.max() + 0.5))

    def at(self, probability: Any) -> Array:
        """0% and 100% have no log-odds, and are drawn at the edge."""
        return self.axis.at(probability).clip(self.low, self.high)

    def layout(self, title: str, ticks: int = MAX_TICKS, **more: Any) -> dict[str, Any]:
        room = 0.03 * (self.high - self.low)
        layout = self.axis.layout(title, range=[self.low - room, self.high + room], **more)
        layout |= {"showgrid": True, "tickangle": 0}
        if not self.axis.log_odds:
            return layout | {"dtick": 0.2 if ticks > 5 else 0.5}
        shares = np.concatenate([_DECADES[::-1], [0.5], 1 - _DECADES])
        places, steps = self.axis.at(shares), np.arange(len(shares)) - len(_DECADES)
        inside = (places >= self.low) & (places <= self.high)
        shown = inside & (steps % max(math.ceil(inside.sum() / ticks), 1) == 0)
        labels = [f"{100 * share:.5f}".rstrip("0").rstrip(".") + "%" for share in shares[shown]]
        return layout | {"tickvals": places[shown], "ticktext": labels}

    def diagonal(self, **more: Any) -> Trace:
        ends = [self.low, self.high]
        return guide(ends, ends, "perfect calibration", showlegend=False, **more)


def diagram(
    evaluations: Mapping[str, Evaluation],
    axis: ProbabilityAxis,
    *,
    place: Place | None = None,
    names: Mapping[str, str] | None = None,
    scores: bool = True,
) -> go.Figure:
    """The binned curves, over the scores of each outcome. `place` is shaded."""
    tables = _bins_of(evaluations, axis)
    frame = _Frame.around(axis, tables.values())
    intervals = len(tables) <= (MAX_WITH_INTERVALS if scores else 2)
    traces = [
        trace | ({"name": names[key]} if names else {})
        for key, table in tables.items()
        for trace in _bin_traces(key, table, frame, intervals)
    ]
    return _framed(traces, evaluations, frame, place, scores)


def of_bins(table: pd.DataFrame, look: str) -> go.Figure:
    """One table of bins that are even in log-odds, as a check gives it."""
    frame = _Frame.around(ProbabilityAxis(log_odds=True), [table])
    axes = frame.layout("Calibrated probability", 6), frame.layout("Observed rate")
    traces = [frame.diagonal(), *_bin_traces(look, table, frame, intervals=True)]
    return figure(traces, HEIGHT - 70, showlegend=False, **square(*axes, HEIGHT - 50))


def without_bins(evaluations: Mapping[str, Evaluation], axis: ProbabilityAxis) -> go.Figure:
    """The best rising curves, each in the band that would hold a calibrated model's."""
    frame, traces = _Frame.around(axis, _bins_of(evaluations, axis).values()), []
    for method, evaluation in evaluations.items():
        corp = bin_free(evaluation.data)
        traces.append(band(method, *(frame.at(corp.band[name]) for name in corp.band)))
        line = series(method, frame.at(corp.curve["probability"]), frame.at(corp.curve["observed"]))
        hover = "Stated %{customdata[0]:.3~%}, observed %{customdata[1]:.3~%}"
        traces.append(line | {"customdata": corp.curve.to_numpy(), "hovertemplate": hover})
    return _framed(traces, evaluations, frame, None, scores=True)


def panels(evaluations: Mapping[str, Evaluation], axis: ProbabilityAxis) -> dict[str, go.Figure]:
    """A small diagram per method, all with one range. They are apart so that a page can wrap."""
    tables = _bins_of(evaluations, axis)
    frame = _Frame.around(axis, tables.values())
    axes = square(frame.layout("Stated", 3), frame.layout("Observed", 3), 290)
    return {
        method: figure(
            [frame.diagonal(), *_bin_traces(method, table, frame, intervals=True)],
            280,
            showlegend=False,
            annotations=[panel_title(legend_name(method), 0, 1)],
            **axes,
        )
        for method, table in tables.items()
    }


def _bins_of(
    evaluations: Mapping[str, Evaluation], axis: ProbabilityAxis
) -> dict[str, pd.DataFrame]:
    return {
        key: each.log_odds_reliability if axis.log_odds else each.reliability
        for key, each in evaluations.items()
    }


def _bin_traces(method: str, table: pd.DataFrame, frame: _Frame, intervals: bool) -> list[Trace]:
    """Markers grow with their rows. Bins with few rows are faint, and the line passes them by."""
    shares = table[["probability", "observed", "observed_low", "observed_high"]].to_numpy()
    rows, traces = table["rows"].to_numpy(), []
    few = rows < min(FEW_ROWS, rows.max() / 5)
    for chosen, mode in ((few, "markers"), (~few, "lines+markers")):
        if not chosen.any():
            continue
        x, y, low, high = frame.at(shares[chosen].T)
        trace = series(method, x, y, mode, hovertemplate="%{text}")
        trace["text"] = list(map(_bin_text, shares[chosen], rows[chosen]))
        trace["marker"] |= {"size": 4 + 10 * np.cbrt(rows[chosen] / rows.max()), "opacity": 1}
        trace["marker"]["line"] = {"width": 1, "color": colour(method)}
        if intervals:
            trace |= error_bars(method, y, low, high)
        traces.append(trace | ({"opacity": 0.4, "showlegend": False} if chosen is few else {}))
    return traces


def _bin_text(shares: Array, rows: int) -> str:
    stated, observed, low, high = map(percent, shares)
    return f"{counted(rows)}: {stated} stated,<br>{observed} observed ({low} to {high})"


def _framed(
    traces: list[Trace],
    evaluations: Mapping[str, Evaluation],
    frame: _Frame,
    place: Place | None,
    scores: bool,
) -> go.Figure:
    kind = next(iter(evaluations.values())).data.kind
    outcomes, x_title = ("positive", "negative"), "Stated probability"
    if kind in ("multiclass", "top-label"):
        outcomes, x_title = ("right", "wrong"), "Confidence in the predicted class"
    x_axis, y_axis = frame.layout(x_title, 6), frame.layout(f"Share {outcomes[0]}")
    traces = [frame.diagonal(), *traces]
    layout: dict[str, Any] = {"showlegend": True, "shapes": _shaded(place, frame)}
    if not scores:
        return figure(traces, HEIGHT - 70, **layout, **square(x_axis, y_axis, HEIGHT - 50))
    strip = {"domain": [0, 0.16], "range": [-1, 1], "fixedrange": True, "showgrid": False}
    strip |= {"tickvals": [0.5, -0.5], "ticktext": outcomes, "zerolinecolor": GUIDE}
    return figure(
        [*traces, *_score_bars(evaluations, frame, outcomes)],
        HEIGHT,
        barmode="overlay",
        yaxis2=strip,
        **layout,
        **square(x_axis | {"anchor": "y2"}, y_axis | {"domain": [0.18, 1]}, HEIGHT - 50),
    )


def _shaded(place: Place | None, frame: _Frame) -> list[dict[str, Any]]:
    if place is None or place.share > 1 - 1e-9:
        return []
    left, right = frame.at([place.lower, place.upper])
    room = 0.01 * (frame.high - frame.low)  # so that a narrow range still shows
    where = {"x0": left - room, "x1": right + room, "y0": 0, "y1": 1, "yref": "y domain"}
    return [SHADE | where | {"name": "clearest fault", "showlegend": True}]


def _score_bars(
    evaluations: Mapping[str, Evaluation], frame: _Frame, outcomes: tuple[str, str]
) -> Iterator[Trace]:
    """One outcome's scores upwards and the other's downwards, each side scaled to its peak."""
    histograms = {key: _histogram(each, frame) for key, each in evaluations.items()}
    peaks = np.max([shares.max(axis=1) for _, shares in histograms.values()], axis=0)
    heights = np.array([[1], [-1]]) / np.maximum(peaks, 1e-300)[:, None]
    for method, (x, shares) in histograms.items():
        yield {
            "type": "bar",
            "yaxis": "y2",
            "x": np.tile(x, 2),
            "y": (shares * heights).ravel(),
            "width": 0.5 if frame.axis.log_odds else 0.02,
            "customdata": shares.ravel(),
            "hovertext": np.repeat(outcomes, len(x)).tolist(),
            "hovertemplate": "%{customdata:.1%} of the %{hovertext} rows",
            "marker": {"color": colour(method, 0.55), "line": {"width": 0}},
            "name": legend_name(method),
            "legendgroup": method,
            "showlegend": False,
        }


def _histogram(evaluation: Evaluation, frame: _Frame) -> tuple[Array, Array]:
    """The bars' centres, and each outcome's shares. Those beyond the frame join its outer bars."""
    log_odds = frame.axis.log_odds
    table = (log_odds_histogram if log_odds else score_histogram)(evaluation.data)
    centres = (frame.axis.at(table["lower"]) + frame.axis.at(table["upper"])) / 2
    if log_odds:
        centres = centres.round(2).clip(frame.low + 0.25, frame.high - 0.25)
    x, bar = np.unique(centres, return_inverse=True)
    return x, np.array([np.bincount(bar, table[name]) for name in ("positives", "negatives")])
