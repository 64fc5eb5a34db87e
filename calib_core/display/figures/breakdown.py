"""Calibration in parts of the data: the worst groups, or period by period."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ...util import counted
from .style import (
    GUIDE,
    SHADE,
    Trace,
    band,
    by_period,
    colour,
    error_bars,
    figure,
    legend_name,
    literal,
    name_axis,
    series,
    share_axis,
    short_names,
)

MAX_SHOWN = 10
FLOOR_MARKER = {"symbol": "diamond", "size": 7, "color": "white"}
FLOOR_MARKER["line"] = {"color": GUIDE, "width": 2}


def picture(table: pd.DataFrame, method: str, kind: str) -> go.Figure:
    """For a table of `breakdown`. `method` gave its columns that end in `_after`."""
    sides = {"none": ""} | ({method: "_after"} if "ece_after" in table else {})
    if "start" in table:
        return _over_time(table, sides, kind in ("multiclass", "top-label"))
    return _worst_groups(table.head(MAX_SHOWN), sides)


def _worst_groups(table: pd.DataFrame, sides: dict[str, str]) -> go.Figure:
    bars, floors = [], []
    for index, (shown, when) in enumerate(sides.items()):
        y = np.arange(len(table)) + 0.38 * (index - (len(sides) - 1) / 2)
        bars.append(
            {
                "type": "bar",
                "orientation": "h",
                "x": table[f"ece{when}"].to_numpy(),
                "y": y,
                "width": 0.36,
                "name": legend_name(shown),
                "marker": {"color": colour(shown), "opacity": 0.35 + 0.6 * table[f"off{when}"]},
                "hovertext": _hover(table, when),
                "hovertemplate": "%{hovertext}<br>ECE %{x:.2%}",
            }
        )
        floors.append(
            {"type": "scatter", "x": table[f"noise_floor{when}"].to_numpy(), "y": y}
            | {"mode": "markers", "marker": FLOOR_MARKER, "hovertemplate": "%{x:.2%}"}
            | {"name": "noise floor", "legendgroup": "floor", "showlegend": not index}
        )
    names = zip(short_names(table["group"]), table["rows"], strict=True)
    return figure(
        [*bars, *floors],
        max(120 + 38 * len(table), 220),
        barmode="overlay",
        xaxis=share_axis("ECE", tickformat=".3~%", showgrid=True),
        yaxis=name_axis([f"<b>{name}</b><br>{counted(rows)}" for name, rows in names]),
    )


def _hover(table: pd.DataFrame, when: str) -> list[str]:
    groups = zip(table["group"], table["rows"], table[f"verdict{when}"], strict=True)
    return [f"{literal(name)}, {counted(rows)}: {verdict}" for name, rows, verdict in groups]


def _over_time(table: pd.DataFrame, sides: dict[str, str], top_label: bool) -> go.Figure:
    fitted_until, table = table.attrs.get("fitted_until"), table[table["start"].notna()]
    panels = {"Calibration error (ECE)": _errors(table, sides)}
    rate = "Accuracy" if top_label else "Base rate"
    panels[f"{rate} and mean probability"] = _rates(table, sides, rate.lower())
    if "precision" in table and table["precision"].notna().any():
        panels["Precision"] = _precision(table, list(sides)[-1])
    shade = None
    if fitted_until is not None:
        shade = SHADE | {"x0": table["start"].min(), "x1": fitted_until, "name": "rows of the fit"}
    return by_period(panels, table["start"], table["group"], shade)


def _line(look: str, table: pd.DataFrame, column: str, when: str = "", **more: Any) -> Trace:
    hover = {"hovertext": _hover(table, when), "hovertemplate": "%{y:.2%}<br>%{hovertext}"}
    return series(look, table["start"], table[column + when], "lines+markers", **hover) | more


def _errors(table: pd.DataFrame, sides: dict[str, str]) -> list[Trace]:
    method, when = list(sides.items())[-1]
    floor = band(method, table["start"], np.zeros(len(table)), table[f"noise_floor{when}"])
    floor |= {"name": "noise floor", "legendgroup": "floor", "showlegend": True}
    return [*(_line(shown, table, "ece", when) for shown, when in sides.items()), floor]


def _rates(table: pd.DataFrame, sides: dict[str, str], rate: str) -> list[Trace]:
    stated = [_line(m, table, "probability", when, showlegend=False) for m, when in sides.items()]
    look = "platt" if "temperature" in sides else "temperature"  # any look but the method's own
    observed = _line(look, table, "observed", legendgroup="observed", name=rate)
    observed["hovertext"] = table["group"].tolist()
    observed["line"]["dash"] = "dot"
    return [*stated, observed]


def _precision(table: pd.DataFrame, method: str) -> list[Trace]:
    line = _line(method, table, "precision", showlegend=False, hovertext=table["group"].tolist())
    ends = table["precision_low"], table["precision_high"]
    return [line | error_bars(method, table["precision"], *ends)]
