"""What a policy does: rates against the threshold, each part's result, sets, costs and benefit."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from ...decisions import Curves, Decision, ThresholdChoice
from .axes import ScoreAxis
from .style import (
    GUIDE,
    ProbabilityAxis,
    Trace,
    band,
    colour,
    error_bars,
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
MAX_NAMED = 30  # classes, tags or segments; more are drawn as a cloud
MAX_BARS = 60
MAX_TICKS = 6
MAX_POINTS = 12  # distinct plain scores; more are drawn as a curve
TITLES = {
    "precision": "Precision",
    "recall": "Recall",
    "specificity": "Specificity",
    "selected": "Rows selected",
}
# The column of the curves that holds each metric's target.
RATE_OF_METRIC = {
    "precision": "precision",
    "accuracy": "precision",
    "recall": "recall",
    "coverage": "recall",
    "specificity": "specificity",
    "budget": "selected",
}
EVIDENCE = {
    "guaranteed": ("#009e73", "circle"),
    "approximate": ("#2b8cd6", "square"),
    "estimated": ("#e69f00", "diamond"),
    "observed": (GUIDE, "circle-open"),
}


def picture(decision: Decision, method: str) -> go.Figure | None:
    """The one figure that says most about a decision, if any does, for a report."""
    if (curves := decision.coarse_curves) is not None:
        return main_rate(decision, method, ProbabilityAxis(), curves)
    if decision.set_sizes is not None:
        return set_sizes(decision.set_sizes, method)
    if decision.has_parts and decision.policy is not None:
        return parts(decision)
    return None


@dataclass(frozen=True)
class _ThresholdAxis:
    """Probabilities, or a plain score in its own units."""

    decision: Decision
    probabilities: ProbabilityAxis

    @cached_property
    def scores(self) -> ScoreAxis | None:
        decision = self.decision
        if not (decision.is_in_raw_units and decision.uncalibrated and decision.curves):
            return None
        levels = decision.uncalibrated.model_output.origin.levels
        return ScoreAxis.around(decision.curves.before["threshold"], levels)

    def at(self, thresholds: Any) -> Any:
        return (self.scores or self.probabilities).at(thresholds)

    def of_rule(self, rule: ThresholdChoice) -> Any:
        decision = self.decision
        return self.at([decision.raw_cut(rule) if decision.is_in_raw_units else rule.cut])

    def layout(self, **more: Any) -> dict[str, Any]:
        raw = self.decision.uncalibrated
        if raw is None or self.scores is None:
            return self.probabilities.layout("Threshold", tickformat="~g", **more)
        columns = raw.model_output.origin.scores
        title = f"Threshold on {columns[0]}" if columns else "Threshold"
        return self.scores.layout(title, MAX_TICKS) | more


def _rates_shown(decision: Decision) -> tuple[str, str, str]:
    """The rate of the large figure, which is the goal's own, and those of the two small ones."""
    if decision.goal.metric == "specificity":
        return "specificity", "recall", "precision"
    if decision.goal.metric == "recall":
        return "recall", "precision", "selected"
    return "precision", "recall", "selected"


def _title(decision: Decision, rate: str) -> str:
    is_top_label = decision.data.kind != "binary" and decision.goal.of_class is None
    if rate == "precision" and (is_top_label or decision.goal.metric == "accuracy"):
        return "Accuracy of accepted rows"
    return TITLES[rate]


def main_rate(
    decision: Decision, method: str, axis: ProbabilityAxis, curves: Curves | None = None
) -> go.Figure:
    rate, x_axis = _rates_shown(decision)[0], _ThresholdAxis(decision, axis)
    traces, y_axis = _panel(decision, curves or decision.curves, method, rate, x_axis)
    y_axis["title"] = {"text": _title(decision, rate)}
    return figure(traces, HEIGHT, xaxis=x_axis.layout(), yaxis=y_axis)


def other_rates(decision: Decision, method: str, axis: ProbabilityAxis) -> go.Figure:
    _, left_rate, right_rate = _rates_shown(decision)
    x_axis = _ThresholdAxis(decision, axis)
    left, left_y = _panel(decision, decision.curves, method, left_rate, x_axis)
    right, right_y = _panel(decision, decision.curves, method, right_rate, x_axis)
    wider = min(left_y, right_y, key=lambda y_axis: y_axis["range"][0])
    return figure(
        [*left, *(trace | {"xaxis": "x2", "yaxis": "y2"} for trace in right)],
        HEIGHT // 2,
        showlegend=False,
        annotations=[
            panel_title(_title(decision, left_rate), 0, 1),
            panel_title(_title(decision, right_rate), 0.56, 1),
        ],
        xaxis=x_axis.layout(domain=[0, 0.44]),
        xaxis2=x_axis.layout(domain=[0.56, 1], anchor="y2"),
        yaxis=wider,
        yaxis2=wider | {"anchor": "x2", "matches": "y", "showticklabels": False},
    )


def _panel(
    decision: Decision, curves: Curves | None, method: str, rate: str, axis: _ThresholdAxis
) -> tuple[list[Trace], dict[str, Any]]:
    """One rate's curves, target and marks, and the layout of its axis."""
    goal = decision.goal
    assert curves is not None
    if decision.is_in_raw_units:
        tables = {method: curves.before}
    elif decision.uncalibrated is not None and decision.uncalibrated.scale == "score":
        tables = {method: curves.after}
    else:
        tables = {"none": curves.before, method: curves.after}
    tables = {name: table.dropna(subset=rate) for name, table in tables.items()}
    marked = tables[method]
    x = axis.at(marked["threshold"])

    traces = []
    has_few_scores = decision.is_in_raw_units and len(marked) <= MAX_POINTS
    if f"{rate}_low" in marked and not has_few_scores:
        low, high = (marked[f"{rate}_{end}"].repeat(2)[:-1] for end in ("low", "high"))
        traces.append(band(method, x.repeat(2)[1:], low, high))  # in steps, as the curve is
    for name, table in tables.items():
        curve = _curve(name, table, rate, axis)
        traces.append(_as_points(curve, name, table, rate) if has_few_scores else curve)

    # The band is very wide where few rows are selected, and must not set the range.
    lowest = min(table[rate].to_numpy().min(initial=1) for table in tables.values())
    if goal.target is not None and rate == RATE_OF_METRIC.get(goal.metric) and len(x):
        traces.append(guide([x.min(), x.max()], [goal.target] * 2, "target"))
        lowest = min(lowest, goal.target)
    room = max(1 - lowest, 0.01) * 0.04
    y_axis = share_axis("", tickformat=".1~%", range=[lowest - room, 1 + room])
    return traces + _marks(decision, method, rate, axis), y_axis


def _curve(method: str, table: pd.DataFrame, rate: str, axis: _ThresholdAxis) -> Trace:
    trace = series(
        method,
        axis.at(table["threshold"]),
        table[rate],
        customdata=table["threshold"].to_numpy(),
        hovertemplate=f"Threshold about %{{customdata:.4g}}: {rate} %{{y:.1%}}",
    )
    trace["line"]["shape"] = "hv"  # between two scores, a cut selects as the surer one does
    if axis.decision.is_in_raw_units:
        trace["name"] = "observed"
    return trace


def _as_points(curve: Trace, method: str, table: pd.DataFrame, rate: str) -> Trace:
    """Nothing lies between two ratings, so each is a point with its own interval."""
    points = curve | {"mode": "lines+markers", "line": {"color": colour(method, 0.4), "width": 1}}
    if f"{rate}_low" in table:
        points |= error_bars(method, table[rate], table[f"{rate}_low"], table[f"{rate}_high"])
    return points


def _marks(decision: Decision, method: str, rate: str, axis: _ThresholdAxis) -> list[Trace]:
    marks = []
    for name, rule in decision.marks.items():
        in_legend = name[0].lower() + name[1:]  # "best F" keeps its capital
        x, about = axis.of_rule(rule), {"name": in_legend, "legendgroup": name}
        if rule.at_most:  # its rates are the negatives', which these curves do not show
            line = {"color": colour(method), "width": 1.5, "dash": "dot"}
            marks.append(guide([*x, *x], [0, 1], "") | about | {"line": line})
            continue
        marker = {
            "symbol": "circle-open" if name == "Empirical" else "star",
            "size": 14,
            "color": colour(method),
            "line": {"color": GUIDE, "width": 1.5},
        }
        hover = f"Threshold {literal(decision.shown(rule))}: %{{y:.1%}}"
        point = series(method, x, [getattr(rule, rate)], "markers", hovertemplate=hover)
        marks.append(point | about | {"marker": marker})
    return marks


def parts(decision: Decision) -> go.Figure:
    """The goal's rate in each class, tag or segment, by its evidence, beside what it buys."""
    rate = RATE_OF_METRIC.get(decision.goal.metric, "precision")
    other = "precision" if rate == "recall" else "recall"
    table = decision.table.dropna(subset=["threshold", "part"])
    table = table.sort_values(other, ignore_index=True)
    has_targets = decision.goal.metric in RATE_OF_METRIC
    title = "Coverage" if decision.goal.metric == "coverage" else TITLES[rate]
    rate_axis = share_axis(title, tickformat=".1~%", showgrid=True)
    other_axis = share_axis(TITLES[other], range=[-0.02, 1.02], showgrid=True)

    if len(table) > MAX_NAMED and not decision.data.design.gaps:
        traces = _by_evidence(table, other, rate, [rate, other])
        if has_targets and decision.goal.target is not None:
            traces.append(guide([0, 1], [decision.goal.target] * 2, "target"))
        return figure(traces, 360, showlegend=True, xaxis=other_axis, yaxis=rate_axis)

    table = table.head(MAX_BARS)
    traces = _by_evidence(table.assign(place=table.index), rate, "place", [rate])
    traces.append(_bars(table[other], "none") | {"xaxis": "x2", "name": other})
    if has_targets:
        tick = {"symbol": "line-ns-open", "size": 16, "color": GUIDE, "line": {"width": 2}}
        targets = guide(table["target"].to_numpy(), table.index.to_numpy(), "target", marker=tick)
        traces.append(targets | {"mode": "markers"})
    return figure(
        traces,
        130 + 24 * len(table),
        showlegend=True,
        xaxis=rate_axis | {"domain": [0, 0.56]},
        xaxis2=other_axis | {"domain": [0.62, 1]},
        yaxis=name_axis(short_names(table["part"])),
    )


def _by_evidence(table: pd.DataFrame, x: str, y: str, on_hover: list[str]) -> list[Trace]:
    rates = ", ".join(f"{name} %{{customdata[{at}]:.1%}}" for at, name in enumerate(on_hover))
    traces = []
    for evidence, rows in table.groupby("evidence"):
        shade, symbol = EVIDENCE[evidence]
        trace = series("none", rows[x], rows[y], "markers", name=evidence, legendgroup=evidence)
        trace["marker"] = {"color": shade, "symbol": symbol, "size": 10, "opacity": 0.8}
        trace["text"] = [literal(name) for name in rows["part"]]
        trace["customdata"] = rows[on_hover].to_numpy()
        trace["hovertemplate"] = f"%{{text}}: {rates}"
        traces.append(trace)
    return traces


def _bars(shares: pd.Series, method: str) -> Trace:
    return {
        "type": "bar",
        "orientation": "h",
        "x": shares.to_numpy(),
        "marker": {"color": colour(method, 0.5)},
        "showlegend": False,
        "hovertemplate": "%{x:.1%}",
    }


def set_sizes(sizes: pd.DataFrame, method: str) -> go.Figure:
    """How many classes the prediction sets hold."""
    bars = {
        "type": "bar",
        "x": sizes["size"].to_numpy(),
        "y": sizes["share"].to_numpy(),
        "marker": {"color": colour(method, 0.8)},
        "hovertemplate": "Sets of %{x}: %{y:.1%} of the rows<extra></extra>",
    }
    x_axis: dict[str, Any] = {"title": {"text": "Classes in the set"}}
    if sizes["size"].max() <= MAX_NAMED:
        x_axis["dtick"] = 1
    return figure([bars], 280, xaxis=x_axis, yaxis=share_axis("Share of the rows"))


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
