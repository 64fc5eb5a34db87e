"""Reliability diagrams: stated probability against observed rate.

Evaluations are keyed by method, which gives each its colour. `names` replaces the legend's text.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ...measures import Evaluation, Place, bin_free, log_odds_histogram, score_histogram
from ...util import Array, counted, percent
from ..tables import method_name
from .axes import ScoreAxis, ShareAxis, Titles, bins_of
from .paper import paper_svg as paper_svg
from .style import (
    GUIDE,
    SHADE,
    ProbabilityAxis,
    Trace,
    band,
    colour,
    error_bars,
    figure,
    literal,
    panel_title,
    series,
    share_axis,
    square,
)

FEW_ROWS = 30  # a smaller bin is drawn faintly, unless all the bins are small
MAX_WITH_INTERVALS = 3
HEIGHT = 500


def diagram(
    evaluations: Mapping[str, Evaluation],
    axis: ProbabilityAxis,
    *,
    place: Place | None = None,
    names: Mapping[str, str] | None = None,
    scores: bool = True,
) -> go.Figure:
    """The binned curves, over the scores of each outcome. `place` is shaded."""
    tables = bins_of(evaluations, axis)
    frame = ShareAxis.around(axis, tables.values())
    intervals = len(tables) <= MAX_WITH_INTERVALS
    traces = []
    for key, table in tables.items():
        name = names[key] if names else method_name(key)
        traces += [trace | {"name": name} for trace in bin_traces(key, table, frame, intervals)]
    return _framed(traces, evaluations, frame, place, scores)


def against_score(
    evaluation: Evaluation, fitted: Mapping[str, pd.DataFrame] | None = None
) -> go.Figure:
    """For plain scores: the observed rate against the score, with each method's `map_points`."""
    table, titles = evaluation.reliability, Titles.of(evaluation)
    axis = ScoreAxis.around(table["score"], evaluation.data.model_output.origin.levels)
    traces = [
        series(method, axis.at(points["raw"]), points["calibrated"], hovertemplate="%{y:.1%}")
        | {"name": f"fitted by {method_name(method)}"}
        for method, points in (fitted or {}).items()
    ]
    traces.append(rate_trace("none", table, axis) | {"name": "observed"})
    return figure(
        traces,
        HEIGHT - 70,
        showlegend=True,
        xaxis=axis.layout(titles.score),
        yaxis=share_axis(titles.rate, tickformat=".3~%", rangemode="tozero"),
    )


def rate_trace(look: str, table: pd.DataFrame, axis: ScoreAxis) -> Trace:
    """The observed rates of plain scores. Markers grow with their rows."""
    trace = series(look, axis.at(table["score"]), table["observed"], "markers")
    trace["marker"] |= _sized(look, table["rows"].to_numpy(), table["rows"].max())
    trace["text"] = [
        f"{counted(point.rows)} at {literal(axis.name(point.score))}:<br>{_observed_text(point)}"
        for point in table.itertuples()
    ]
    trace["hovertemplate"] = "%{text}"
    return trace | error_bars(
        look, table["observed"], table["observed_low"], table["observed_high"]
    )


def of_bins(table: pd.DataFrame, look: str) -> go.Figure:
    """One table of bins that are even in log-odds, as a check gives it."""
    frame = ShareAxis.around(ProbabilityAxis(log_odds=True), [table])
    axes = frame.layout("Calibrated probability", 6), frame.layout("Observed rate")
    traces = [frame.diagonal(), *bin_traces(look, table, frame, intervals=True)]
    return figure(traces, HEIGHT - 70, showlegend=False, **square(*axes, HEIGHT - 50))


def without_bins(evaluations: Mapping[str, Evaluation], axis: ProbabilityAxis) -> go.Figure:
    """The best rising curves, each in the band that would hold a calibrated model's."""
    frame, traces = ShareAxis.around(axis, bins_of(evaluations, axis).values()), []
    for method, evaluation in evaluations.items():
        corp = bin_free(evaluation.data)
        traces.append(band(method, *(frame.at(corp.band[name]) for name in corp.band)))
        line = series(method, frame.at(corp.curve["probability"]), frame.at(corp.curve["observed"]))
        hover = "Stated %{customdata[0]:.3~%}, observed %{customdata[1]:.3~%}"
        traces.append(line | {"customdata": corp.curve.to_numpy(), "hovertemplate": hover})
    return _framed(traces, evaluations, frame, None, scores=True)


def panels(evaluations: Mapping[str, Evaluation], axis: ProbabilityAxis) -> dict[str, go.Figure]:
    """A small diagram per method, all with one range. They are apart so that a page can wrap."""
    tables = bins_of(evaluations, axis)
    frame = ShareAxis.around(axis, tables.values())
    axes = square(frame.layout("Stated", 3), frame.layout("Observed", 3), 290)
    return {
        method: figure(
            [frame.diagonal(), *bin_traces(method, table, frame, intervals=True)],
            280,
            showlegend=False,
            annotations=[panel_title(method_name(method), 0, 1)],
            **axes,
        )
        for method, table in tables.items()
    }


def bin_traces(method: str, table: pd.DataFrame, frame: ShareAxis, intervals: bool) -> list[Trace]:
    """Markers grow with their rows. Bins with few rows are faint, and the line passes them by."""
    most_rows = table["rows"].max()

    def trace_of(bins: pd.DataFrame, mode: str) -> Trace:
        y = frame.at(bins["observed"])
        trace = series(method, frame.at(bins["probability"]), y, mode, hovertemplate="%{text}")
        trace["marker"] |= _sized(method, bins["rows"].to_numpy(), most_rows)
        trace["text"] = [
            f"{counted(each.rows)}: {percent(each.probability)} stated,<br>{_observed_text(each)}"
            for each in bins.itertuples()
        ]
        if not intervals:
            return trace
        low, high = frame.at(bins["observed_low"]), frame.at(bins["observed_high"])
        return trace | error_bars(method, y, low, high)

    has_few = table["rows"] < min(FEW_ROWS, most_rows / 5)
    line = trace_of(table[~has_few], "lines+markers")
    if not has_few.any():
        return [line]
    return [trace_of(table[has_few], "markers") | {"opacity": 0.4, "showlegend": False}, line]


def _sized(look: str, rows: Array, most_rows: int) -> dict[str, Any]:
    outline = {"width": 1, "color": colour(look)}
    return {"size": 4 + 10 * np.cbrt(rows / most_rows), "opacity": 1, "line": outline}


def _observed_text(point: Any) -> str:
    interval = f"{percent(point.observed_low)} to {percent(point.observed_high)}"
    return f"{percent(point.observed)} observed ({interval})"


def _framed(
    traces: list[Trace],
    evaluations: Mapping[str, Evaluation],
    frame: ShareAxis,
    place: Place | None,
    scores: bool,
) -> go.Figure:
    titles = Titles.of(next(iter(evaluations.values())))
    outcomes = titles.outcomes
    x_axis, y_axis = frame.layout(titles.score, 6), frame.layout(titles.rate)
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


def _shaded(place: Place | None, frame: ShareAxis) -> list[dict[str, Any]]:
    if place is None or place.share > 1 - 1e-9:
        return []
    left, right = frame.at([place.lower, place.upper])
    room = 0.01 * (frame.high - frame.low)  # so that a narrow range still shows
    where = {"x0": left - room, "x1": right + room, "y0": 0, "y1": 1, "yref": "y domain"}
    return [SHADE | where | {"name": "clearest fault", "showlegend": True}]


def _score_bars(
    evaluations: Mapping[str, Evaluation], frame: ShareAxis, outcomes: tuple[str, str]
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
            "width": 0.5 if frame.log_odds else 0.02,
            "customdata": shares.ravel(),
            "hovertext": np.repeat(outcomes, len(x)).tolist(),
            "hovertemplate": "%{customdata:.1%} of the %{hovertext} rows",
            "marker": {"color": colour(method, 0.55), "line": {"width": 0}},
            "name": method_name(method),
            "legendgroup": method,
            "showlegend": False,
        }


def _histogram(evaluation: Evaluation, frame: ShareAxis) -> tuple[Array, Array]:
    """The bars' centres, and each outcome's shares. Those beyond the frame join its outer bars."""
    axis = ProbabilityAxis(frame.log_odds)
    table = (log_odds_histogram if axis.log_odds else score_histogram)(evaluation.data)
    centres = (axis.at(table["lower"]) + axis.at(table["upper"])) / 2
    if axis.log_odds:
        centres = centres.round(2).clip(frame.low + 0.25, frame.high - 0.25)
    x, bar = np.unique(centres, return_inverse=True)
    return x, np.array([np.bincount(bar, table[name]) for name in ("positives", "negatives")])
