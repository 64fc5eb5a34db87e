"""Precision, recall and the share selected, against the threshold."""

from typing import Any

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
    panel_title,
    series,
    share_axis,
)

PANELS = {"precision": "Precision", "recall": "Recall", "selected": "Share of rows selected"}
HOVER = (
    "Threshold %{customdata[0]:.6g}<br>precision %{customdata[1]:.1%}, "
    "recall %{customdata[2]:.1%}, selected %{customdata[3]:.1%}"
)


def curves(decision: Decision, method: str, axis: ProbabilityAxis) -> go.Figure:
    tables = {"none": decision.curves.before, method: decision.curves.after}
    after, chosen = decision.curves.after, decision.chosen
    on_hover = {shown: table[["threshold", *PANELS]].to_numpy() for shown, table in tables.items()}
    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": []}
    for index, (name, title) in enumerate(PANELS.items()):
        number = str(index + 1) if index else ""
        on: dict[str, Any] = {"xaxis": f"x{number}", "yaxis": f"y{number}", "showlegend": not index}
        x = axis.at(after["threshold"])
        if name != "selected":
            limits = after[f"{name}_low"], after[f"{name}_high"]
            traces.append(band(method, x, *limits, **on | {"showlegend": False}))
        for shown, table in tables.items():
            hover = {"customdata": on_hover[shown], "hovertemplate": HOVER}
            line = series(shown, axis.at(table["threshold"]), table[name], **hover, **on)
            line["line"]["shape"] = "hv"  # between two scores, a cut selects as the higher one does
            traces.append(line)
        if name == chosen.metric:
            ends = [x.min(), x.max()] if axis.log_odds else [0, 1]
            traces.append(guide(ends, [chosen.target] * 2, "target", **on | {"showlegend": True}))
        traces += [mark | on for mark in _marks(decision, method, name, axis)]
        across = [index * 0.355, index * 0.355 + 0.29]
        layout[f"xaxis{number}"] = axis.layout(
            "Threshold", domain=across, anchor=on["yaxis"], tickformat="~g"
        )
        # The band is very wide where few rows are selected, and must not set the range.
        lowest = min(chosen.target, *(table[name].min() for table in tables.values()))
        room = max(1 - lowest, 0.01) * 0.04
        layout[f"yaxis{number}"] = share_axis(
            "", anchor=on["xaxis"], tickformat=".1~%", range=[lowest - room, 1 + room]
        )
        layout["annotations"].append(panel_title(title, across[0], 1))
    return figure(traces, 340, **layout)


def _marks(decision: Decision, method: str, name: str, axis: ProbabilityAxis) -> list[Trace]:
    return [
        series(method, axis.at([choice.value]), [getattr(choice, name)], "markers")
        | {
            "name": rule.lower(),
            "legendgroup": rule,
            "marker": {
                "symbol": "circle-open" if rule == "Empirical" else "star",
                "size": 12,
                "color": colour(method),
                "line": {"color": GUIDE, "width": 1.5},
            },
            "hovertemplate": f"Threshold {choice.value:.6g}: %{{y:.1%}}",
        }
        for rule, choice in decision.by_rule.items()
    ]
