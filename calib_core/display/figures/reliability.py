"""Reliability diagrams: stated probability against observed rate."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ...measures import Corp
from .style import (
    ProbabilityAxis,
    Trace,
    band,
    colour,
    figure,
    guide,
    legend_name,
    panel_title,
    series,
)

BIN_HOVER = (
    "Stated %{customdata[0]:.1%}, observed %{customdata[1]:.1%} "
    "(95% interval %{customdata[2]:.1%} to %{customdata[3]:.1%})<br>"
    "Gap %{customdata[4]:+.1%}, %{customdata[5]:,} rows"
)
PANEL_COLUMNS = 3


def _bins(method: str, table: pd.DataFrame, axis: ProbabilityAxis, intervals: bool) -> Trace:
    hover = ["probability", "observed", "observed_low", "observed_high", "gap", "rows"]
    values = np.column_stack([table[name] for name in hover])
    x, y, low, high = axis.at(values.T[:4])
    trace = series(method, x, y, "lines+markers", hovertemplate=BIN_HOVER)
    trace["customdata"] = values
    if intervals:
        look = {"color": colour(method, 0.55), "thickness": 1, "width": 0}
        trace["error_y"] = {"array": high - y, "arrayminus": y - low, **look}
    return trace


def _diagonal(axis: ProbabilityAxis, traces: list[Trace], **more: Any) -> Trace:
    x = np.concatenate([trace["x"] for trace in traces])
    ends = [x.min(), x.max()] if axis.log_odds else [0, 1]
    return guide(ends, ends, "perfect calibration", **more)


def _titles(top_label: bool) -> tuple[str, str]:
    if top_label:
        return "Confidence in the predicted class", "Share right"
    return "Probability of the positive class", "Share positive"


def overlaid(
    tables: Mapping[str, pd.DataFrame],
    top_label: bool,
    axis: ProbabilityAxis,
    histograms: Mapping[str, pd.DataFrame] | None = None,
) -> go.Figure:
    """Intervals are drawn for up to three methods; for more they stay on hover."""
    traces = [_bins(method, table, axis, len(tables) <= 3) for method, table in tables.items()]
    return _with_histograms(traces, top_label, axis, histograms or {})


def bin_free(
    curves: Mapping[str, Corp],
    top_label: bool,
    axis: ProbabilityAxis,
    histograms: Mapping[str, pd.DataFrame],
) -> go.Figure:
    traces = []
    for method, corp in curves.items():
        traces.append(band(method, *(axis.at(corp.band[name]) for name in corp.band)))
        line = series(method, *(axis.at(corp.curve[name]) for name in corp.curve))
        hover = "Stated %{customdata[0]:.1%}, observed %{customdata[1]:.1%}"
        traces.append(line | {"customdata": corp.curve.to_numpy(), "hovertemplate": hover})
    return _with_histograms(traces, top_label, axis, histograms)


def _with_histograms(
    traces: list[Trace],
    top_label: bool,
    axis: ProbabilityAxis,
    histograms: Mapping[str, pd.DataFrame],
) -> go.Figure:
    x_title, y_title = _titles(top_label)
    traces = [*traces, _diagonal(axis, traces)]
    if not histograms:
        return figure(traces, 330, xaxis=axis.layout(x_title), yaxis=axis.layout(y_title))
    for method, table in histograms.items():
        lower, upper = axis.at(table["lower"]), axis.at(table["upper"])
        bars = {"x": (lower + upper) / 2, "y": table["rows"].to_numpy(), "width": upper - lower}
        look = {"marker": {"color": colour(method, 0.55), "line": {"width": 0}}}
        legend = {"name": legend_name(method), "legendgroup": method, "showlegend": False}
        hover = {"hovertemplate": "%{y:,} rows"}
        traces.append({"type": "bar", "yaxis": "y2", **bars, **look, **legend, **hover})
    return figure(
        traces,
        400,
        barmode="overlay",
        xaxis=axis.layout(x_title, anchor="y2"),
        yaxis=axis.layout(y_title, domain=[0.24, 1]),
        yaxis2={"title": {"text": "Rows"}, "domain": [0, 0.18], "nticks": 3},
    )


def panels(tables: Mapping[str, pd.DataFrame], top_label: bool, axis: ProbabilityAxis) -> go.Figure:
    """A panel a method, with each bin's gap to the diagonal shaded."""
    columns = min(PANEL_COLUMNS, len(tables))
    rows, (x_title, y_title) = math.ceil(len(tables) / columns), _titles(top_label)
    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": [], "showlegend": False}
    for index, (method, table) in enumerate(tables.items()):
        row, column = divmod(index, columns)
        number = str(index + 1) if index else ""
        on = {"xaxis": f"x{number}", "yaxis": f"y{number}"}
        points = _bins(method, table, axis, intervals=True) | on
        gaps = band(method, points["x"], points["x"], points["y"], **on)
        traces += [gaps, _diagonal(axis, [points], **on), points]
        left, top = column / columns, 1 - row / rows
        across, down = [left, left + 0.86 / columns], [max(top - 0.76 / rows, 0), top]
        at_bottom = index + columns >= len(tables)
        layout[f"xaxis{number}"] = axis.layout(
            x_title if at_bottom else "", domain=across, anchor=on["yaxis"]
        )
        layout[f"yaxis{number}"] = axis.layout(
            "" if column else y_title, domain=down, anchor=on["xaxis"]
        )
        layout["annotations"].append(panel_title(legend_name(method), left, top))
    return figure(traces, 60 + 250 * rows, **layout)
