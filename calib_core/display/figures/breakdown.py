"""Calibration in parts of the data: the worst groups, or period by period."""

from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ...measures import verdicts_in_words
from ...util import counted
from ..tables import method_name
from . import reliability
from .axes import ScoreAxis, ShareAxis
from .style import (
    ADJUSTED,
    GUIDE,
    SHADE,
    ProbabilityAxis,
    Trace,
    band,
    by_period,
    colour,
    error_bars,
    figure,
    literal,
    name_axis,
    panel_title,
    series,
    share_axis,
    short_names,
    square,
)

MAX_SHOWN = 10
MAX_CURVES = 8
PANEL_HEIGHT = 260
RARE = 0.05  # outcomes that a linear axis would squeeze into a corner
FLOOR_MARKER = {"symbol": "diamond", "size": 7, "color": "white"}
FLOOR_MARKER["line"] = {"color": GUIDE, "width": 2}


def picture(table: pd.DataFrame, method: str, kind: str) -> go.Figure:
    """For a table of `breakdown`. `method` gave its columns that end in `_after`."""
    suffixes = _suffixes(table, method)
    if "start" in table:
        return _over_time(table, suffixes, kind in ("multiclass", "top-label"))
    if not suffixes:
        return _aucs(table.head(MAX_SHOWN))
    return _worst_groups(table.head(MAX_SHOWN), suffixes)


def curves(table: pd.DataFrame, method: str, levels: tuple[str, ...] = ()) -> list[go.Figure]:
    """A small reliability diagram of each group in the table, all with one range.

    They are apart so that a page can wrap. `levels` are the words of a plain score.
    """
    titles = short_names(table["group"])
    suffixes = _suffixes(table, method)
    if not suffixes:
        return _curves_of_plain_scores(table, titles, levels)
    by_method = {
        shown: [pd.DataFrame(points) for points in table[f"reliability{suffix}"]]
        for shown, suffix in suffixes.items()
    }
    rate = np.average(table["observed"], weights=table["rows"].clip(lower=1))
    axis = ProbabilityAxis(log_odds=not RARE < rate < 1 - RARE)
    frame = ShareAxis.around(axis, chain.from_iterable(by_method.values()))
    axes = square(frame.layout("Stated", 3), frame.layout("Observed", 3), PANEL_HEIGHT)
    drawn = []
    for index, title in enumerate(titles):
        traces = [frame.diagonal()]
        for shown, tables in by_method.items():
            traces += reliability.bin_traces(shown, tables[index], frame, intervals=True)
        drawn.append(_panel(traces, title, axes))
    return drawn


def _curves_of_plain_scores(
    table: pd.DataFrame, titles: list[str], levels: tuple[str, ...]
) -> list[go.Figure]:
    tables = [pd.DataFrame(points) for points in table["reliability"]]
    axis = ScoreAxis.around(pd.concat(tables)["score"], levels)
    axes = {"xaxis": axis.layout("Score", 3), "yaxis": ProbabilityAxis().layout("Observed")}
    return [
        _panel([reliability.rate_trace("none", points, axis)], title, axes)
        for points, title in zip(tables, titles, strict=True)
    ]


def _panel(traces: list[Trace], title: str, axes: dict[str, Any]) -> go.Figure:
    annotations = [panel_title(title, 0, 1)]
    margin = {"l": 50, "r": 25, "t": 25, "b": 40}
    layout = {"showlegend": False, "annotations": annotations, "margin": margin}
    return figure(traces, PANEL_HEIGHT, **layout, **axes)


def _suffixes(table: pd.DataFrame, method: str) -> dict[str, str]:
    """The methods whose probabilities the table measures, each with the suffix of its columns."""
    suffixes = {} if table.attrs["is_plain"] else {"none": ""}
    if "ece_after" in table:  # by segment, even the method "none" changes probabilities
        suffixes[ADJUSTED if method in suffixes else method] = "_after"
    return suffixes


def _aucs(table: pd.DataFrame) -> go.Figure:
    auc = table["auc"].to_numpy()
    trace = series("none", auc, np.arange(len(table)), "markers", hovertemplate="AUC %{x:.3f}")
    trace["marker"]["size"] = 11
    trace["error_x"] = error_bars("none", auc, table["auc_low"], table["auc_high"])["error_y"]
    x_axis = {"title": {"text": "AUC"}, "showgrid": True}
    return figure([trace], _height(table), showlegend=False, xaxis=x_axis, yaxis=_names(table))


def _height(table: pd.DataFrame) -> int:
    return max(120 + 38 * len(table), 220)


def _names(table: pd.DataFrame) -> dict[str, Any]:
    names = zip(short_names(table["group"]), table["rows"], strict=True)
    return name_axis([f"<b>{name}</b><br>{counted(rows)}" for name, rows in names])


def _worst_groups(table: pd.DataFrame, suffixes: dict[str, str]) -> go.Figure:
    bars, floors = [], []
    for index, (shown, suffix) in enumerate(suffixes.items()):
        y = np.arange(len(table)) + 0.38 * (index - (len(suffixes) - 1) / 2)
        bars.append(
            {
                "type": "bar",
                "orientation": "h",
                "x": table[f"ece{suffix}"].to_numpy(),
                "y": y,
                "width": 0.36,
                "name": method_name(shown),
                "marker": {"color": colour(shown), "opacity": 0.35 + 0.6 * table[f"off{suffix}"]},
                "hovertext": _hover(table, suffix),
                "hovertemplate": "%{hovertext}<br>ECE %{x:.2%}",
            }
        )
        floors.append(
            {"type": "scatter", "x": table[f"noise_floor{suffix}"].to_numpy(), "y": y}
            | {"mode": "markers", "marker": FLOOR_MARKER, "hovertemplate": "%{x:.2%}"}
            | {"name": "noise floor", "legendgroup": "floor", "showlegend": not index}
        )
    return figure(
        [*bars, *floors],
        _height(table),
        barmode="overlay",
        xaxis=share_axis("ECE", tickformat=".3~%", showgrid=True),
        yaxis=_names(table),
    )


def _hover(table: pd.DataFrame, suffix: str) -> list[str]:
    groups = zip(table["group"], table["rows"], verdicts_in_words(table, suffix), strict=True)
    return [f"{literal(name)}, {counted(rows)}: {verdict}" for name, rows, verdict in groups]


def _over_time(table: pd.DataFrame, suffixes: dict[str, str], top_label: bool) -> go.Figure:
    fitted = table.attrs.get("fitted")
    table = table[table["start"].notna()]
    rate = "Accuracy" if top_label else "Base rate"
    rates = _rates(table, suffixes, rate.lower())
    if suffixes:
        panels = {"Calibration error (ECE)": _errors(table, suffixes)}
        panels[f"{rate} and mean probability"] = rates
    else:
        panels = {"AUC": [_line("none", table, "auc", showlegend=False)], rate: rates}
    if "precision" in table and table["precision"].notna().any():
        panels["Precision"] = _precision(table, ["none", *suffixes][-1])
    shade = None
    if fitted is not None:
        first, last = map(str, fitted)
        shade = SHADE | {"x0": first, "x1": last, "name": "rows of the fit"}
    return by_period(panels, table["start"], table["group"], shade)


def _line(look: str, table: pd.DataFrame, column: str, suffix: str = "", **more: Any) -> Trace:
    is_judged = column in ("ece", "probability")
    texts = _hover(table, suffix) if is_judged else table["group"].tolist()
    hover = {"hovertext": texts, "hovertemplate": "%{y:.2%}<br>%{hovertext}"}
    return series(look, table["start"], table[column + suffix], "lines+markers", **hover) | more


def _errors(table: pd.DataFrame, suffixes: dict[str, str]) -> list[Trace]:
    method, suffix = list(suffixes.items())[-1]
    floor = band(method, table["start"], np.zeros(len(table)), table[f"noise_floor{suffix}"])
    floor |= {"name": "noise floor", "legendgroup": "floor", "showlegend": True}
    return [*(_line(shown, table, "ece", suffix) for shown, suffix in suffixes.items()), floor]


def _rates(table: pd.DataFrame, suffixes: dict[str, str], rate: str) -> list[Trace]:
    stated = [
        _line(m, table, "probability", suffix, showlegend=False) for m, suffix in suffixes.items()
    ]
    is_blue_taken = "temperature" in suffixes or ADJUSTED in suffixes
    look = "platt" if is_blue_taken else "temperature"
    observed = _line(look, table, "observed", legendgroup="observed", name=rate)
    observed["line"]["dash"] = "dot"
    return [*stated, observed]


def _precision(table: pd.DataFrame, method: str) -> list[Trace]:
    line = _line(method, table, "precision", showlegend=False)
    ends = table["precision_low"], table["precision_high"]
    return [line | error_bars(method, table["precision"], *ends)]
