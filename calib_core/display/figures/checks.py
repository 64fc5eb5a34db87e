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

# The methods whose looks are borrowed, so that each colour has one meaning on the page.
PROMISE, STATED, OBSERVED, SELECTED, AT_FIT = "isotonic", "temperature", "platt", "beta", "none"
BROKEN = "rgba(213,94,0,0.18)"
HEIGHT = 430


def pictures(check: Check) -> dict[str, go.Figure]:
    """Those that the check has data for, the most telling first."""
    found = {}
    if check.periods is not None:
        found["periods"] = _periods(check, check.periods)
    if check.reliability is not None:
        found["reliability"] = reliability.of_bins(check.reliability, STATED)
    found["scores"] = _scores(check.distribution)
    return found


def _periods(check: Check, table: pd.DataFrame) -> go.Figure:
    """Up to three panels: the promise, calibration, and the share selected."""

    def line(look: str, column: str, name: str) -> Trace:
        hover: Trace = {"hovertext": table["period"], "hovertemplate": "%{hovertext}: %{y:.1%}"}
        legend = {"name": name, "legendgroup": column, "showlegend": True}
        return series(look, table["start"], table[column], "lines+markers", **hover) | legend

    def level(value: float, name: str) -> Trace:
        return guide(table["start"], [value] * len(table), name)

    panels: dict[str, list[Trace]] = {}
    metrics = table["metric"][table["value"].notna()]
    has_budget = len(metrics) > 0 and metrics.iloc[0] == "budget"
    if len(metrics):
        name = metric_name(metrics.iloc[0])
        bars = error_bars(PROMISE, table["value"], table["low"], table["high"])
        promise = line(PROMISE, "value", name.lower()) | bars
        panels[name] = [promise, level(table["target"].mean(), "target")]

    calibration = [line(STATED, "probability", "mean probability")]
    if table["observed"].notna().any():
        calibration.append(line(OBSERVED, "observed", "observed rate"))
    panels["Calibrated probability"] = calibration

    if table["selected"].notna().any() and not has_budget:
        panels["Rows selected"] = [line(SELECTED, "selected", "selected")]
        if check.selected_then is not None:
            then = level(check.selected_then, "when the policy was chosen")
            then["line"]["dash"] = "dot"
            panels["Rows selected"].append(then)
    return by_period(panels, table["start"], table["period"], _first_fault(check, table))


def _first_fault(check: Check, table: pd.DataFrame) -> dict[str, Any] | None:
    """A shade over the period in which the calibrator first broke, or else first shifted."""
    if check.first_broken is not None:
        period, name = check.first_broken, f"first broken: {check.first_broken}"
    elif check.first_shifted is not None:
        period, name = check.first_shifted, f"first shifted: {check.first_shifted}"
    else:
        return None
    start = table["start"][table["period"] == period].iloc[0]
    half = table["start"].diff().min() / 2
    return SHADE | {"x0": start - half, "x1": start + half, "name": name, "fillcolor": BROKEN}


def _scores(table: pd.DataFrame) -> go.Figure:
    axis, traces = ProbabilityAxis(log_odds=True), []
    for column, look, name in (("then", AT_FIT, "at the fit"), ("now", STATED, "these rows")):
        if table[column].notna().any():
            trace = series(look, axis.at(table["probability"]), table[column], name=name)
            trace["line"]["shape"] = "hvh"
            fill = {"fill": "tozeroy", "fillcolor": colour(look, 0.2)}
            hover = {"hovertemplate": "%{y:.1%} of the scores are near %{customdata:.3~%}"}
            traces.append(trace | fill | hover | {"customdata": table["probability"].to_numpy()})
    x_axis = axis.layout("Calibrated probability", tickangle=0)
    y_axis = share_axis("Share of the scores", tickformat=".3~%")
    return figure(traces, HEIGHT, showlegend=True, xaxis=x_axis, yaxis=y_axis)
