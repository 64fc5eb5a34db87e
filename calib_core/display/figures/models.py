"""Figures that compare models. Their names are users' text."""

import numpy as np
import plotly.graph_objects as go

from ...data import overall_view, view_for
from ...decisions import thinned_curve
from ...study import ModelComparison
from . import reliability
from .style import (
    GUIDE,
    ProbabilityAxis,
    Trace,
    colour,
    figure,
    guide,
    literal,
    name_axis,
    series,
    short_names,
    square,
)

# Models borrow the looks of these methods, whose colours are Okabe and Ito's.
LOOKS = ("temperature", "platt", "beta", "spline", "isotonic", "structured-matrix")
MAX_CURVES = len(LOOKS)
WIDE_RATIO = 4  # losses further apart than this are drawn on a log axis


def _looks(ranked: ModelComparison) -> dict[str, str]:
    """The best models by their looks, given in the file's order so that they do not move."""
    best = list(ranked.entries)[:MAX_CURVES]
    return dict(zip(LOOKS, (name for name in ranked.studies if name in best), strict=False))


def _legend(looks: dict[str, str]) -> dict[str, str]:
    return dict(zip(looks, short_names(looks.values()), strict=True))


def losses(ranked: ModelComparison) -> go.Figure:
    """Each model's log loss before and after calibration, and its 95% interval against the best."""
    table = ranked.table
    look_of = {name: look for look, name in _looks(ranked).items()}
    y = np.arange(len(table))
    raw = table["raw_nll"].to_numpy(np.float64, na_value=np.nan)  # plain scores have none
    after = table["nll"].to_numpy()
    colours = [colour(look_of.get(name, "none")) for name in table["model"]]
    margin = np.nan_to_num((table["difference_high"] - table["difference"]).to_numpy(), posinf=0)
    names = [literal(name) for name in table["model"]]
    hover: Trace = {"hovertext": names, "hovertemplate": "%{hovertext}: %{x:.4f}"}
    gaps = np.full(len(table), np.nan)
    steps = guide(np.c_[raw, after, gaps].ravel(), y.repeat(3), "", showlegend=False)
    before = series("none", raw, y, "markers", **hover)
    before["marker"] |= {
        "color": colours,
        "size": 13,
        "symbol": "circle-open",
        "line": {"width": 2},
    }
    before["showlegend"] = not np.isnan(raw).all()
    calibrated = series("temperature", after, y, "markers", name="calibrated", **hover)
    calibrated["marker"] |= {"color": colours, "size": 11, "symbol": "circle"}
    calibrated["error_x"] = {"array": margin, "color": GUIDE, "thickness": 2, "width": 4}
    best = {"type": "line", "x0": after[0], "x1": after[0], "y0": 0, "y1": 1, "yref": "paper"}
    x_axis = {"title": {"text": "Held-out log loss (lower is better)"}, "showgrid": True}
    if after.min() > 0 and (raw > WIDE_RATIO * after.min()).any():
        x_axis |= {"type": "log", "dtick": "D2", "tickformat": "~g"}
    return figure(
        [steps, before, calibrated],
        max(120 + 34 * len(table), 190),
        shapes=[best | {"line": {"color": GUIDE, "width": 1}, "layer": "below"}],
        xaxis=x_axis,
        yaxis=name_axis(short_names(table["model"])),
    )


def reliabilities(ranked: ModelComparison, axis: ProbabilityAxis, calibrated: bool) -> go.Figure:
    """Plain scores have a diagram only once they are calibrated."""
    looks = _looks(ranked)
    names, shown = _legend(looks), {}
    for look, name in looks.items():
        entry = ranked.entries[name]
        shown[look] = entry.calibrated if calibrated or entry.raw.is_plain else entry.raw
        if entry.raw.is_plain and not calibrated:
            names[look] += " (calibrated)"
    return reliability.diagram(shown, axis, names=names, scores=False)


def precision_recall(ranked: ModelComparison) -> go.Figure:
    """After calibration, for the goal's class if it has one. Tags are otherwise pooled."""
    looks, goal, traces = _looks(ranked), ranked.goal, []
    of_class = goal.of_class if goal else None
    for look, name in _legend(looks).items():
        data = ranked.entries[looks[look]].calibrated.data
        curve = thinned_curve(overall_view(data) if of_class is None else view_for(data, of_class))
        hover = "Precision %{y:.1%} at recall %{x:.1%}"
        traces.append(
            series(look, curve["recall"], curve["precision"], name=name, hovertemplate=hover)
        )
    if goal and goal.metric in ("precision", "recall"):
        across, level = [0, 1], [goal.target] * 2
        x, y = (across, level) if goal.metric == "precision" else (level, across)
        traces.append(guide(x, y, "target"))
    x_axis = ProbabilityAxis().layout("Recall", showgrid=True)
    y_axis = ProbabilityAxis().layout("Precision", showgrid=True)
    return figure(traces, 430, **square(x_axis, y_axis, 450))
