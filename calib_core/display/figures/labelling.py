"""Where the labels of a plan go."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from .style import GUIDE, Trace, figure, name_axis, share_axis

MARKERS = {
    "right": {"color": "#2b8cd6", "symbol": "circle", "size": 6, "opacity": 0.6},
    "wrong": {"color": "#d55e00", "symbol": "x", "size": 8},
    "open": {"color": GUIDE, "symbol": "circle-open", "size": 7},
}
CROWDED = 0.1  # if most labels lie within this share of the pool, the axis is logarithmic


def placement(rows: pd.DataFrame, names: dict[str, str], selected: float | None) -> go.Figure:
    """A band of dots per sheet, from `LabelPlan.placement`. `selected` marks the threshold."""
    height = rows["sheet"].to_numpy() - 1 + np.random.default_rng(0).uniform(-0.3, 0.3, len(rows))
    traces: list[Trace] = []
    for outcome, marker in MARKERS.items():
        shown = (rows["outcome"] == outcome).to_numpy()
        if shown.any():
            dots = {"x": rows["rank"].to_numpy()[shown], "y": height[shown], "marker": marker}
            look = {"mode": "markers", "hovertemplate": "top %{x:.3~%}<extra></extra>"}
            traces.append({"type": "scatter", "name": names[outcome], **dots, **look})

    sheets = int(rows["sheet"].max())
    if selected is not None:
        line = {"mode": "lines", "line": {"color": "#009e73", "width": 2}, "hoverinfo": "skip"}
        ends = {"x": [selected, selected], "y": [-0.5, sheets - 0.5]}
        traces.append({"type": "scatter", "name": "threshold", **ends, **line})

    scale: dict[str, Any] = {"range": [-0.01, 1.01]}
    if rows["rank"].median() < CROWDED:
        scale = {"type": "log", "dtick": 1, "tickformat": ".3~%"}
    return figure(
        traces,
        130 + 70 * sheets,
        xaxis=share_axis("Rank in the pool, from the highest score to the lowest", **scale),
        yaxis=name_axis([f"Sheet {number}" for number in range(1, sheets + 1)]),
        showlegend=True,
    )
