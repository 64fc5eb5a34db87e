"""One colour and marker per method, legible on light and dark, and the parts that figures share."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import plotly.graph_objects as go
from scipy.special import logit

from ...measures import LOG_ODDS_LIMIT
from ..tables import method_name

Trace: TypeAlias = dict[str, Any]

ADJUSTED = "by segment"  # the look of the model's own probabilities, adjusted by segment
GUIDE = "#8b919a"
SHADE = {
    "type": "rect",
    "fillcolor": "rgba(139,145,154,0.2)",
    "line": {"width": 0},
    "layer": "below",
}
LONGEST_NAME = 32
KEPT_OF_SHARED_START = 6
MAX_PERIOD_TICKS = 6
WIDE = 900  # pixels, of a downloaded figure that is not square


class Look(NamedTuple):
    colour: str
    marker: str


# So many colours cannot all be told apart by everyone, so markers differ too.
LOOKS = {
    "none": Look("#6b7a94", "circle"),
    "base-rate": Look("#6b7a94", "circle"),
    ADJUSTED: Look("#2b8cd6", "diamond"),
    "temperature": Look("#2b8cd6", "diamond"),
    "structured-vector": Look("#5fa82c", "triangle-up"),
    "vector": Look("#14b5c7", "triangle-down"),
    "platt": Look("#e69f00", "square"),
    "beta": Look("#009e73", "triangle-left"),
    "spline": Look("#cc79a7", "pentagon"),
    "structured-matrix": Look("#8570e0", "star"),
    "histogram": Look("#a6761d", "cross"),
    "isotonic": Look("#d55e00", "x"),
    "bbq": Look("#b0a200", "hexagram"),
    "shared-platt": Look("#14b5c7", "square-open"),
    "shrunk-platt": Look("#8570e0", "hexagon"),
    "matrix": Look("#e7298a", "hourglass"),
}


def colour(method: str, opacity: float = 1) -> str:
    red, green, blue = bytes.fromhex(LOOKS[method].colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"


def literal(text: str) -> str:
    """Keep Plotly from reading a user's text as markup, LaTeX or a template."""
    return "".join(f"&#{ord(char)};" if char in "&<>$%{}" else char for char in text)


def short_names(names: Iterable[str]) -> list[str]:
    """Users' names as labels: literal, short, and still distinct."""
    full = list(names)
    short = [_elided(name) for name in full]
    for clash in {name for name in short if short.count(name) > 1}:
        places = [index for index, name in enumerate(short) if name == clash]
        shared = _shared_start([full[index] for index in places])
        for index in places:
            if shared > KEPT_OF_SHARED_START:
                short[index] = _elided("…" + full[index][shared - KEPT_OF_SHARED_START :])
    numbered = [
        f"{name} ({number})" if short.count(name) > 1 else name
        for number, name in enumerate(short, 1)
    ]
    return [literal(name) for name in numbered]


def _shared_start(names: list[str]) -> int:
    """How many characters all the names start with alike."""
    columns = zip(*names, strict=False)
    return sum(1 for _ in takewhile(lambda characters: len(set(characters)) == 1, columns))


def _elided(name: str) -> str:
    half = LONGEST_NAME // 2
    return name if len(name) <= LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}"


def series(method: str, x: Any, y: Any, mode: str = "lines", **more: Any) -> Trace:
    return {
        "type": "scatter",
        "x": np.asarray(x),
        "y": np.asarray(y),
        "mode": mode,
        "name": method_name(method),
        "legendgroup": method,
        "line": {"color": colour(method), "width": 2},
        "marker": {"color": colour(method), "symbol": LOOKS[method].marker, "size": 7},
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


def error_bars(method: str, y: Any, low: Any, high: Any) -> Trace:
    y, low, high = (np.asarray(each, np.float64) for each in (y, low, high))
    look = {"color": colour(method, 0.55), "thickness": 1, "width": 0}
    return {"error_y": {"array": high - y, "arrayminus": y - low, **look}}


def panel_title(title: str, left: float, top: float) -> dict[str, Any]:
    place = {"x": left, "y": top, "xref": "paper", "yref": "paper"}
    look = {"xanchor": "left", "yanchor": "bottom", "showarrow": False}
    return {"text": f"<b>{title}</b>", **place, **look}


def share_axis(title: str, **more: Any) -> dict[str, Any]:
    return {"title": {"text": title}, "tickformat": ".0%", "zeroline": False, **more}


def name_axis(labels: Sequence[str]) -> dict[str, Any]:
    """Labels at 0, 1, ... from the top. They are no categories, so that "007" stays text."""
    ticks = {"tickvals": list(range(len(labels))), "ticktext": labels, "automargin": True}
    look = {"showgrid": False, "zeroline": False, "fixedrange": True}
    return {"range": [len(labels) - 0.4, -0.6], **ticks, **look}


def square(x_axis: dict[str, Any], y_axis: dict[str, Any], width: int) -> dict[str, Any]:
    """The layout of two axes of one scale. `width` is that of the figure when it is downloaded."""
    return {
        "xaxis": x_axis | {"constrain": "domain", "constraintoward": "left"},
        "yaxis": y_axis | {"constrain": "domain", "constraintoward": "bottom", "scaleanchor": "x"},
        "meta": {"width": width},
    }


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
        if "domain" in more:  # a panel has less room
            labels = ["0.1%", "50%", "99.9%"]
        ticks = self.at([float(label[:-1]) / 100 for label in labels])
        title = f"{title} (log-odds)" if title else ""
        return share_axis(title, tickvals=ticks, ticktext=labels, **more)


def figure(traces: list[Trace], height: int, **layout: Any) -> go.Figure:
    above = 1.1 if "annotations" in layout else 1.02
    legend = {"orientation": "h", "x": 0, "y": above, "yanchor": "bottom"}
    # The toolbar stands in the right margin, where no legend reaches.
    margin, toolbar = {"l": 60, "r": 35, "t": 35, "b": 50}, {"orientation": "v"}
    layout = {"height": height, "legend": legend, "margin": margin, "modebar": toolbar, **layout}
    return go.Figure(traces, layout, _validate=False)  # a third of a rerun; the tests validate


def by_period(
    panels: Mapping[str, list[Trace]], starts: Any, names: Any, shade: dict[str, Any] | None
) -> go.Figure:
    """Titled panels of shares, above one axis of periods. `shade` spans some of those."""
    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": [], "hovermode": "closest", "showlegend": True}
    for index, (title, drawn) in enumerate(panels.items()):
        number, top = str(index + 1) if index else "", 1 - index / len(panels)
        traces += [trace | {"yaxis": f"y{number}"} for trace in drawn]
        layout[f"yaxis{number}"] = share_axis(
            "", tickformat=".3~%", nticks=4, domain=[top - 0.78 / len(panels), top]
        )
        layout["annotations"].append(panel_title(title, 0, top))
    step = math.ceil(len(starts) / MAX_PERIOD_TICKS)
    layout["xaxis"] = {
        "anchor": f"y{len(panels)}" if len(panels) > 1 else "y",
        "tickvals": starts[::step],
        "ticktext": [name.removeprefix("week of ") for name in names[::step]],
        "automargin": True,
    }
    if shade:
        height = {"y0": 0.22 / len(panels), "y1": 1, "yref": "paper", "showlegend": True}
        layout["shapes"] = [shade | height]
    margin = {"l": 60, "r": 35, "t": 60, "b": 10}
    return figure(traces, 60 + 160 * max(len(panels), 2), margin=margin, **layout)


def standalone(drawn: go.Figure) -> go.Figure:
    """For use outside the app. Importing Streamlit sets a template that only it can colour."""
    layout = {"template": "plotly_white", "width": (drawn.layout.meta or {}).get("width")}
    return go.Figure(drawn.data, drawn.layout.to_plotly_json() | layout)


def config(drawn: go.Figure, name: str, downloads: bool = True) -> dict[str, Any]:
    """Plotly's toolbar, cut down to a reset of the zoom and a download as SVG."""
    size = {"width": (drawn.layout.meta or {}).get("width", WIDE), "height": drawn.layout.height}
    buttons = ["toImage", "resetScale2d"] if downloads else ["resetScale2d"]
    return {
        "displaylogo": False,
        "showSendToCloud": False,
        "modeBarButtons": [buttons],
        "toImageButtonOptions": {"format": "svg", "filename": name, **size},
    }
