"""A calibrator on new rows: period by period, its reliability, and its scores then and now."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go

from ...deploy import Check
from ..check_tables import metric_name
from . import reliability
from .style import (
    SHADE,
    ProbabilityAxis,
    Trace,
    by_period,
    colour,
    error_bars,
    figure,
    guide,
    series,
    share_axis,
)

NOW, OBSERVED = "temperature", "platt"  # the methods whose looks are borrowed
BROKEN = "rgba(213,94,0,0.18)"


def pictures(check: Check) -> dict[str, go.Figure]:
    """Those that the check has data for, the most telling first."""
    found = {}
    if check.periods is not None:
        found["periods"] = _periods(check, check.periods)
    if check.reliability is not None:
        found["reliability"] = reliability.of_bins(check.reliability, NOW)
    return found | {"scores": _scores(check.distribution)}


def _periods(check: Check, table: pd.DataFrame) -> go.Figure:
    def line(look: str, column: str, name: str | None = None) -> Trace:
        hover: Trace = {"hovertext": table["period"], "hovertemplate": "%{hovertext}: %{y:.2%}"}
        legend = {"name": name or "", "legendgroup": column, "showlegend": bool(name)}
        return series(look, table["start"], table[column], "lines+markers", **hover) | legend

    def level(value: float, name: str) -> Trace:
        return guide(table["start"], [value] * len(table), name)

    panels: dict[str, list[Trace]] = {}
    if table["value"].notna().any():
        bars = error_bars(NOW, table["value"], table["low"], table["high"])
        target = level(table["target"].mean(), "target")
        panels[metric_name(table["metric"].dropna().iloc[0])] = [line(NOW, "value") | bars, target]
    panels["Calibrated probability"] = [line(NOW, "probability", "mean probability")]
    if table["observed"].notna().any():
        panels["Calibrated probability"].append(line(OBSERVED, "observed", "observed rate"))
    if table["selected"].notna().any():
        panels["Rows selected"] = [line(NOW, "selected")]
        if check.selected_then is not None:
            then = level(check.selected_then, "when the policy was chosen")
            then["line"]["dash"] = "dot"
            panels["Rows selected"].append(then)
    return by_period(panels, table["start"], table["period"], _first_fault(check, table))


def _first_fault(check: Check, table: pd.DataFrame) -> dict[str, Any] | None:
    period = check.first_broken or check.first_shifted
    if period is None:
        return None
    start = table["start"][table["period"] == period].iloc[0]
    half = table["start"].diff().min() / 2
    name = f"first {'broken' if check.first_broken else 'shifted'}: {period}"
    return SHADE | {"x0": start - half, "x1": start + half, "name": name, "fillcolor": BROKEN}


def _scores(table: pd.DataFrame) -> go.Figure:
    axis, traces = ProbabilityAxis(log_odds=True), []
    for column, look, name in (("then", "none", "at the fit"), ("now", NOW, "these rows")):
        if table[column].notna().any():
            trace = series(look, axis.at(table["probability"]), table[column], name=name)
            trace["line"]["shape"] = "hvh"
            fill = {"fill": "tozeroy", "fillcolor": colour(look, 0.2)}
            hover = {"hovertemplate": "%{y:.1%} of the scores are near %{customdata:.3~%}"}
            traces.append(trace | fill | hover | {"customdata": table["probability"].to_numpy()})
    x_axis = axis.layout("Calibrated probability", tickangle=0)
    y_axis = share_axis("Share of the scores", tickformat=".3~%")
    return figure(traces, 430, showlegend=True, xaxis=x_axis, yaxis=y_axis)
