"""One colour and marker a method, legible on light and dark, and the parts that figures share."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import plotly.graph_objects as go
from scipy.special import logit

from ...measures import LOG_ODDS_LIMIT

Trace: TypeAlias = dict[str, Any]

GUIDE = "#8b919a"
WIDE = 900  # pixels, of a downloaded figure that is not square
# So many colours cannot all be told apart by everyone, so markers differ too.
LOOKS = {
    "none": ("#80868f", "circle-open"),
    "temperature": ("#2b8cd6", "circle"),
    "structured-vector": ("#5fa82c", "triangle-up"),
    "vector": ("#14b5c7", "triangle-down"),
    "platt": ("#e69f00", "square"),
    "beta": ("#009e73", "diamond"),
    "spline": ("#cc79a7", "pentagon"),
    "structured-matrix": ("#8570e0", "star"),
    "histogram": ("#a6761d", "cross"),
    "isotonic": ("#d55e00", "x"),
    "bbq": ("#b0a200", "hexagram"),
    "shared-platt": ("#14b5c7", "square-open"),
    "shrunk-platt": ("#8570e0", "hexagon"),
    "matrix": ("#e7298a", "hourglass"),
}


def colour(method: str, opacity: float = 1) -> str:
    red, green, blue = bytes.fromhex(LOOKS[method][0][1:])
    return f"rgba({red},{green},{blue},{opacity})"


def legend_name(method: str) -> str:
    return "uncalibrated" if method == "none" else method


def literal(text: str) -> str:
    """Keep Plotly from reading a user's text as markup, LaTeX or a template."""
    return "".join(f"&#{ord(char)};" if char in "&<>$%{}" else char for char in text)


def series(method: str, x: Any, y: Any, mode: str = "lines", **more: Any) -> Trace:
    return {
        "type": "scatter",
        "x": np.asarray(x),
        "y": np.asarray(y),
        "mode": mode,
        "name": legend_name(method),
        "legendgroup": method,
        "line": {"color": colour(method), "width": 2},
        "marker": {"color": colour(method), "symbol": LOOKS[method][1], "size": 7},
        **more,
    }


def band(method: str, x: Any, low: Any, high: Any, **more: Any) -> Trace:
    x, low, high = map(np.asarray, (x, low, high))
    outline = np.concatenate([x, x[::-1]]), np.concatenate([low, high[::-1]])
    fill = {"fill": "toself", "fillcolor": colour(method, 0.18), "line": {"width": 0}}
    return series(method, *outline, showlegend=False, hoverinfo="skip") | fill | more


def guide(x: Any, y: Any, name: str, **more: Any) -> Trace:
    line = {"color": GUIDE, "width": 1, "dash": "dash"}
    look = {"mode": "lines", "line": line, "hoverinfo": "skip"}
    return {"type": "scatter", "x": x, "y": y, "name": name, **look, **more}


def panel_title(title: str, left: float, top: float) -> dict[str, Any]:
    place = {"x": left, "y": top, "xref": "paper", "yref": "paper"}
    look = {"xanchor": "left", "yanchor": "bottom", "showarrow": False}
    return {"text": f"<b>{title}</b>", **place, **look}


def share_axis(title: str, **more: Any) -> dict[str, Any]:
    return {"title": {"text": title}, "tickformat": ".0%", "zeroline": False, **more}


@dataclass(frozen=True)
class ProbabilityAxis:
    """Linear, or in log-odds to spread out scores that crowd at 0 and 1."""

    log_odds: bool = False

    def at(self, probability: Any) -> Any:
        values = np.asarray(probability, dtype=np.float64)
        return logit(values).clip(-LOG_ODDS_LIMIT, LOG_ODDS_LIMIT) if self.log_odds else values

    def layout(self, title: str, **more: Any) -> dict[str, Any]:
        if not self.log_odds:
            return share_axis(title, **{"range": [-0.02, 1.02], **more})
        labels = ["0.0001%", "0.01%", "1%", "10%", "50%", "90%", "99%", "99.99%", "99.9999%"]
        labels = ["0.1%", "50%", "99.9%"] if "domain" in more else labels  # a panel has less room
        ticks = self.at([float(label[:-1]) / 100 for label in labels])
        title = f"{title} (log-odds)" if title else ""
        return share_axis(title, tickvals=ticks, ticktext=labels, **more)


def figure(traces: list[Trace], height: int, **layout: Any) -> go.Figure:
    above = 1.1 if "annotations" in layout else 1.02
    legend = {"orientation": "h", "x": 0, "y": above, "yanchor": "bottom"}
    margin = {"l": 60, "r": 15, "t": 35, "b": 50}
    layout = {"height": height, "legend": legend, "margin": margin, **layout}
    return go.Figure(traces, layout, _validate=False)  # a third of a rerun; the tests validate


def standalone(drawn: go.Figure) -> go.Figure:
    """For use outside the app. Importing Streamlit sets a template that only it can colour."""
    return go.Figure(drawn.data, {**drawn.layout.to_plotly_json(), "template": "plotly_white"})


def config(drawn: go.Figure, name: str) -> dict[str, Any]:
    """Plotly's toolbar, cut down to a download as SVG at a size that suits a paper."""
    size = {"width": (drawn.layout.meta or {}).get("width", WIDE), "height": drawn.layout.height}
    return {
        "displaylogo": False,
        "showSendToCloud": False,
        "modeBarButtons": [["toImage", "resetScale2d"]],
        "toImageButtonOptions": {"format": "svg", "filename": name, **size},
    }
