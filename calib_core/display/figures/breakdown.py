"""ECE before and after calibration in the worst parts of the data."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from .style import GUIDE, colour, figure, legend_name, literal, share_axis

MOST_SHOWN = 10
LONGEST_NAME = 30


def worst_groups(table: pd.DataFrame, method: str) -> go.Figure:
    table = table.head(MOST_SHOWN)
    # Positions, not categories, so that "007" stays text and equal names stay apart.
    places = np.arange(len(table))
    sides = {"none": "", method: "_after"}
    traces = []
    for index, (shown, when) in enumerate(sides.items()):
        y = places + 0.38 * (index - (len(sides) - 1) / 2)
        bars = {"type": "bar", "orientation": "h", "width": 0.36, "name": legend_name(shown)}
        look = {"marker": {"color": colour(shown, 0.7)}, "hovertemplate": "ECE %{x:.2%}"}
        traces.append({"x": table[f"ece{when}"].to_numpy(), "y": y, **bars, **look})
        tick = {
            "symbol": "diamond",
            "size": 8,
            "color": "white",
            "line": {"color": GUIDE, "width": 2},
        }
        floor = {"type": "scatter", "mode": "markers", "marker": tick, "name": "noise floor"}
        legend = {"showlegend": when == "_after", "hovertemplate": "%{x:.2%}"}
        traces.append({"x": table[f"noise_floor{when}"].to_numpy(), "y": y, **floor, **legend})
    labels = [
        f"{literal(name[:LONGEST_NAME])}{'…' * (len(name) > LONGEST_NAME)} ({rows:,} rows)"
        for name, rows in zip(table["group"], table["rows"], strict=True)
    ]
    y_axis = {"tickvals": places, "ticktext": labels, "autorange": "reversed", "automargin": True}
    return figure(
        traces,
        max(130 + 32 * len(table), 260),
        barmode="overlay",
        xaxis=share_axis("ECE", tickformat=".3~%", showgrid=True),
        yaxis=y_axis | {"showgrid": False, "zeroline": False},
    )
