"""Figures that compare methods: their ranking, maps, learning curves and ECE by bins."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ...study import Comparison, table_of
from ..tables import method_name, small_loss, tied_differences
from .axes import ScoreAxis
from .style import (
    SHADE,
    ProbabilityAxis,
    colour,
    figure,
    guide,
    name_axis,
    series,
    share_axis,
    square,
)

MAX_TICKS = 4


def ranking(comparison: Comparison) -> go.Figure:
    """Each method's log loss above the best, with its 95% interval, and the margin of a tie."""
    table = table_of(comparison, ["nll"]).dropna(subset="nll")
    margin = comparison.ranking.tolerance
    columns = ["difference", "difference_low", "difference_high"]
    # Linear near the margin and logarithmic beyond, or one poor method would hide all the ties.
    places = np.arcsinh(np.nan_to_num(table[columns].to_numpy(), posinf=1, neginf=-1) / margin)
    traces, labels = [], []
    for index, (row, (x, low, high)) in enumerate(zip(table.itertuples(), places, strict=True)):
        hover = f"Log loss {row.nll:.4f}, {small_loss(row.difference)} above the best"
        trace = series(row.method, [x], [index], "markers", hovertemplate=hover, showlegend=False)
        trace["marker"]["size"] = 11
        look = {"color": colour(row.method), "thickness": 2, "width": 0}
        traces.append(trace | {"error_x": {"array": [high - x], "arrayminus": [x - low], **look}})
        name = method_name(row.method)
        labels.append(f"<b>★ {name}</b>" if row.method == comparison.recommended else name)
    start, end = np.arcsinh(np.array(tied_differences(comparison, table)) / margin)
    tie = {"x0": start, "x1": end, "y0": 0, "y1": 1, "yref": "paper", "showlegend": True}
    return figure(
        traces,
        max(110 + 24 * len(table), 200),
        showlegend=True,
        shapes=[SHADE | tie | {"name": f"tied: within {small_loss(margin)}"}],
        xaxis=_stretched_axis(
            min(places.min(), 0) - 0.2, max(places.max(), end, 1.5) + 0.2, margin
        ),
        yaxis=name_axis(labels),
    )


def _stretched_axis(low: float, high: float, margin: float) -> dict[str, Any]:
    decades = 10.0 ** (np.ceil(np.log10(margin)) + np.arange(20))
    decades = decades[np.arcsinh(decades / margin) <= max(high, -low)]
    if not len(decades):
        decades = np.array([margin])
    decades = decades[:: math.ceil(len(decades) / MAX_TICKS)]
    ticks = np.concatenate([-decades, [0], decades])
    return {
        "title": {"text": "Log loss above the best"},
        "range": [low, high],
        "tickvals": np.arcsinh(ticks / margin),
        "ticktext": [
            np.format_float_positional(tick, 2, fractional=False, trim="-") for tick in ticks
        ],
        "showgrid": True,
        "zeroline": False,
    }


def learning(curve: pd.DataFrame) -> go.Figure:
    hover = "Fitted on %{x:,} rows: log loss %{y:.4f}"
    traces = [
        series(str(method), part["rows"], part["nll"], "lines+markers", hovertemplate=hover)
        for method, part in curve.groupby("method")
    ]
    # A method that runs away on a few rows must not flatten the others.
    last = curve["nll"][curve["rows"] == curve["rows"].max()]
    low = curve["nll"].min()
    high = min(curve["nll"].max(), max(last.max(), 1.5 * low))
    room = 0.05 * (high - low) + 1e-9
    sizes = sorted(set(curve["rows"]))[::-2]
    return figure(
        traces,
        420,
        xaxis={"title": {"text": "Rows of the fit"}, "type": "log", "tickvals": sizes},
        yaxis={"title": {"text": "Held-out log loss"}, "range": [low - room, high + room]},
    )


def maps(points: Mapping[str, pd.DataFrame], kind: str) -> go.Figure:
    """Each method's `map_points`."""
    first = next(iter(points.values()))
    if first.attrs.get("is_plain"):
        return _maps_of_plain_scores(points, ScoreAxis.around(first["raw"], first.attrs["levels"]))
    hover = "%{x:.1%} becomes %{y:.1%}"
    traces = [
        series(method, table["raw"], table["calibrated"], hovertemplate=hover)
        for method, table in points.items()
    ]
    what = "top probability" if kind == "multiclass" else "probability"
    result = "Mean calibrated" if kind in ("multiclass", "multilabel") else "Calibrated"
    axis = ProbabilityAxis()
    axes = square(axis.layout(f"Raw {what}"), axis.layout(f"{result} {what}"), 500)
    return figure(traces, 500, **axes)


def _maps_of_plain_scores(points: Mapping[str, pd.DataFrame], axis: ScoreAxis) -> go.Figure:
    traces = [
        series(method, axis.at(table["raw"]), table["calibrated"], hovertemplate="%{y:.1%}")
        for method, table in points.items()
    ]
    y_axis = ProbabilityAxis().layout("Calibrated probability")
    return figure(traces, 450, xaxis=axis.layout("Score"), yaxis=y_axis)


def ece_by_bins(tables: Mapping[str, pd.DataFrame], floor_of: str) -> go.Figure:
    hover = "%{x} bins: ECE %{y:.2%}, noise floor %{customdata:.2%}"
    traces = [
        series(method, table["bins"], table["ece"], "lines+markers", hovertemplate=hover)
        | {"customdata": table["noise_floor"].to_numpy()}
        for method, table in tables.items()
    ]
    floor = tables[floor_of]
    name = f"noise floor of {method_name(floor_of)}"
    traces.append(guide(floor["bins"], floor["noise_floor"], name))
    x_axis = {
        "title": {"text": "Number of measuring bins"},
        "type": "log",
        "tickvals": floor["bins"],
    }
    y_axis = share_axis("ECE", tickformat=".2~%", rangemode="tozero")
    return figure(traces, 420, xaxis=x_axis, yaxis=y_axis)
