"""What a policy does: rates against the threshold, each class's result, costs and net benefit."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ...decisions import Decision
from .style import (
    GUIDE,
    ProbabilityAxis,
    Trace,
    band,
    colour,
    figure,
    guide,
    literal,
    name_axis,
    panel_title,
    series,
    share_axis,
    short_names,
)

HEIGHT = 400
MAX_NAMED = 30  # classes; more are drawn as a cloud
RATES = ["threshold", "precision", "recall", "selected"]
HOVER = (
    "Threshold about %{customdata[0]:.4g}<br>precision %{customdata[1]:.1%}, "
    "recall %{customdata[2]:.1%}, selected %{customdata[3]:.1%}"
)
EVIDENCE = {
    "guaranteed": ("#009e73", "circle"),
    "approximate": ("#2b8cd6", "square"),
    "estimated": ("#e69f00", "diamond"),
    "observed": (GUIDE, "circle-open"),
}


def precision(decision: Decision, method: str, axis: ProbabilityAxis) -> go.Figure:
    traces, y_axis = _panel(decision, method, "precision", axis)
    top_label = decision.goal.metric == "accuracy" or (
        decision.data.kind != "binary" and decision.goal.of_class is None
    )
    y_axis["title"] = {"text": "Accuracy of accepted rows" if top_label else "Precision"}
    return figure(traces, HEIGHT, xaxis=axis.layout("Threshold", tickformat="~g"), yaxis=y_axis)


def recall_and_share(decision: Decision, method: str, axis: ProbabilityAxis) -> go.Figure:
    left, recall = _panel(decision, method, "recall", axis)
    right, share = _panel(decision, method, "selected", axis)
    wider = min(recall, share, key=lambda y_axis: y_axis["range"][0])
    return figure(
        [*left, *(trace | {"xaxis": "x2", "yaxis": "y2"} for trace in right)],
        HEIGHT // 2,
        showlegend=False,
        annotations=[panel_title("Recall", 0, 1), panel_title("Rows selected", 0.56, 1)],
        xaxis=axis.layout("Threshold", domain=[0, 0.44], tickformat="~g"),
        xaxis2=axis.layout("Threshold", domain=[0.56, 1], anchor="y2", tickformat="~g"),
        yaxis=wider,
        yaxis2=wider | {"anchor": "x2", "matches": "y", "showticklabels": False},
    )


def _panel(
    decision: Decision, method: str, rate: str, axis: ProbabilityAxis
) -> tuple[list[Trace], dict[str, Any]]:
    assert decision.curves is not None
    after, goal = decision.curves.after, decision.goal
    tables, x = {"none": decision.curves.before, method: after}, axis.at(after["threshold"])
    traces = (
        [] if rate == "selected" else [band(method, x, after[f"{rate}_low"], after[f"{rate}_high"])]
    )
    for name, table in tables.items():
        hover = {"customdata": table[RATES].to_numpy(np.float32), "hovertemplate": HOVER}
        traces.append(series(name, axis.at(table["threshold"]), table[rate], **hover))
        traces[-1]["line"]["shape"] = "hv"  # between two scores, a cut selects as the higher does
    # The band is very wide where few rows are selected, and must not set the range.
    lowest = min(table[rate].min() for table in tables.values())
    if rate == {"accuracy": "precision", "budget": "selected"}.get(goal.metric, goal.metric):
        ends = [x.min(), x.max()] if axis.log_odds else [0, 1]
        traces.append(guide(ends, [goal.target] * 2, "target"))
        lowest = min(lowest, goal.target or 1)
    room = max(1 - lowest, 0.01) * 0.04
    y_axis = share_axis("", tickformat=".1~%", range=[lowest - room, 1 + room])
    return traces + _marks(decision, method, rate, axis), y_axis


def _marks(decision: Decision, method: str, rate: str, axis: ProbabilityAxis) -> list[Trace]:
    marks = []
    for name, rule in decision.by_rule.items():
        x, about = axis.at([rule.cut]), {"name": name.lower(), "legendgroup": name}
        if (
            name == "Clear" or rule.metric == "npv"
        ):  # its rates are the negatives', which these curves do not show
            line = {"color": colour(method), "width": 1.5, "dash": "dot"}
            marks.append(guide([*x, *x], [0, 1], "") | about | {"line": line})
            continue
        marker: Trace = {"symbol": "circle-open" if name == "Empirical" else "star", "size": 14}
        marker |= {"color": colour(method), "line": {"color": GUIDE, "width": 1.5}}
        hover = {"hovertemplate": f"Threshold {decision.shown(rule)}: %{{y:.1%}}"}
        point = series(method, x, [getattr(rule, rate)], "markers")
        marks.append(point | about | hover | {"marker": marker})
    return marks


def classes(decision: Decision) -> go.Figure:
    """Each class's precision at its own threshold, marked by its evidence, and its recall."""
    table = decision.table.dropna(subset="threshold").sort_values("recall", ignore_index=True)
    by_name, traces = len(table) <= MAX_NAMED, []
    for evidence, part in table.groupby("evidence"):
        x, y = (part["precision"], part.index) if by_name else (part["recall"], part["precision"])
        shade, symbol = EVIDENCE[evidence]
        hover = "%{text}: precision %{customdata[0]:.1%}, recall %{customdata[1]:.1%}"
        traces.append(
            series(
                "none", x, y, "markers", name=evidence, legendgroup=evidence, hovertemplate=hover
            )
            | {"marker": {"color": shade, "symbol": symbol, "size": 10, "opacity": 0.8}}
            | {"text": list(map(literal, part["class"]))}
            | {"customdata": part[["precision", "recall"]].to_numpy()}
        )
    precision = share_axis("Precision", tickformat=".1~%", showgrid=True)
    recall = share_axis("Recall", range=[-0.02, 1.02], showgrid=True)
    metric, target = decision.goal.metric, decision.goal.target
    if not by_name:
        traces += [guide([0, 1], [target] * 2, "target")] * (metric == "precision" and bool(target))
        return figure(traces, 360, showlegend=True, xaxis=recall, yaxis=precision)
    bars = {"type": "bar", "orientation": "h", "xaxis": "x2", "showlegend": False, "name": "recall"}
    bars |= {"x": table["recall"].to_numpy(), "marker": {"color": colour("none", 0.5)}}
    traces.append(bars | {"hovertemplate": "%{x:.1%}"})
    if metric in ("precision", "recall"):
        marker = {"symbol": "line-ns-open", "size": 16, "color": GUIDE, "line": {"width": 2}}
        aims = guide(table["target"].to_numpy(), table.index.to_numpy(), "target", marker=marker)
        traces.append(aims | {"mode": "markers", "xaxis": "x" if metric == "precision" else "x2"})
    return figure(
        traces,
        130 + 24 * len(table),
        showlegend=True,
        xaxis=precision | {"domain": [0, 0.56]},
        xaxis2=recall | {"domain": [0.62, 1]},
        yaxis=name_axis(short_names(table["class"])),
    )


def costs(table: pd.DataFrame, method: str) -> go.Figure:
    cost, low, high = (table[name].to_numpy() for name in ("cost", "low", "high"))
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": cost,
        "y": [name.capitalize() for name in table["policy"]],
        "error_x": {"array": high - cost, "arrayminus": cost - low, "color": GUIDE},
        "marker": {"color": [colour(method, 0.8), *[colour("none", 0.5)] * (len(table) - 1)]},
        "hovertemplate": "%{x:,.4r}<extra></extra>",
    }
    x_axis = {"title": {"text": "Cost per 1,000 rows, with its 95% interval"}}
    return figure([bars], 200, xaxis=x_axis, yaxis={"autorange": "reversed", "automargin": True})


def net_benefit(curves: Mapping[str, pd.DataFrame]) -> go.Figure:
    hover = {"hovertemplate": "At %{x:.0%}: %{y:.4f}"}
    traces = [series(name, c["threshold"], c["net_benefit"], **hover) for name, c in curves.items()]
    first = next(iter(curves.values()))
    traces.append(guide(first["threshold"], first["treat_all"], "select every row"))
    dotted = {"line": {"color": GUIDE, "width": 1, "dash": "dot"}}
    traces.append(guide([0, 1], [0, 0], "select no row") | dotted)
    top = max(first["treat_all"].max(), *(curve["net_benefit"].max() for curve in curves.values()))
    y_axis = {
        "title": {"text": "Net benefit"},
        "range": [-0.1 * top, 1.05 * top],
        "zeroline": False,
    }
    return figure(traces, 340, xaxis=share_axis("Threshold", range=[0, 1]), yaxis=y_axis)
