"""Figures that compare methods: their maps, and their ECE at each number of bins."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from .style import ProbabilityAxis, figure, guide, series, share_axis


def maps(points: Mapping[str, pd.DataFrame], multiclass: bool) -> go.Figure:
    hover = "%{x:.1%} becomes %{y:.1%}"
    traces = [
        series(method, table["raw"], table["calibrated"], hovertemplate=hover)
        for method, table in points.items()
    ]
    what, axis = "top probability" if multiclass else "probability", ProbabilityAxis()
    y_title = f"Mean calibrated {what}" if multiclass else f"Calibrated {what}"
    return figure(traces, 400, xaxis=axis.layout(f"Raw {what}"), yaxis=axis.layout(y_title))


def ece_by_bins(tables: Mapping[str, pd.DataFrame], floor_of: str) -> go.Figure:
    hover = "%{x} bins: ECE %{y:.2%}, noise floor %{customdata:.2%}"
    traces = [
        series(method, table["bins"], table["ece"], "lines+markers", hovertemplate=hover)
        | {"customdata": table["noise_floor"].to_numpy()}
        for method, table in tables.items()
    ]
    floor = tables[floor_of]
    traces.append(guide(floor["bins"], floor["noise_floor"], f"noise floor of {floor_of}"))
    x_axis = {
        "title": {"text": "Number of measuring bins"},
        "type": "log",
        "tickvals": floor["bins"],
    }
    y_axis = share_axis("ECE", tickformat=".2~%", rangemode="tozero")
    return figure(traces, 400, xaxis=x_axis, yaxis=y_axis)
