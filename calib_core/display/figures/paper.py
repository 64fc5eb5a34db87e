"""A reliability diagram to print: square, black on white, with its intervals and nothing else.

Plotly can only write an image with a browser, so this one figure is written as SVG directly.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import cycle
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import pandas as pd

from ...measures import Evaluation
from ...util import Array
from ..tables import method_name
from .axes import ScoreAxis, ShareAxis, Titles, bins_of
from .style import ProbabilityAxis

SIZE, LEFT, TOP, SIDE = 420, 76, 20, 324  # of the figure and of its square of axes, in points
BOTTOM = TOP + SIDE
ROOM = 0.03  # between the ends of an axis and the frame
TICK, CAP, RADIUS = 5, 2.5, 3.5
STYLES = (("black", "none"), ("white", "5 3"), ("#999999", "1.5 2.5"))  # marker fill, line dashes


@dataclass(frozen=True)
class _Canvas:
    svg: Element
    x_axis: ShareAxis | ScoreAxis
    y_axis: ShareAxis

    def x(self, places: Any) -> Array:
        return LEFT + SIDE * _fraction(places, self.x_axis)

    def y(self, places: Any) -> Array:
        return BOTTOM - SIDE * _fraction(places, self.y_axis)

    def add(self, tag: str, **attributes: Any) -> Element:
        texts = {
            name.replace("_", "-"): value if isinstance(value, str) else f"{value:.2f}"
            for name, value in attributes.items()
        }
        return SubElement(self.svg, tag, texts)

    def line(self, *points: tuple[float, float], dashes: str = "none", width: float = 1) -> None:
        path = " ".join(f"{x:.2f},{y:.2f}" for x, y in points)
        look = {"fill": "none", "stroke": "black", "stroke_width": width}
        self.add("polyline", points=path, stroke_dasharray=dashes, **look)

    def marker(self, x: float, y: float, fill: str) -> None:
        self.add("circle", cx=x, cy=y, r=RADIUS, fill=fill, stroke="black")

    def text(self, words: str, x: float, y: float, anchor: str = "middle", **more: Any) -> None:
        printable = "".join(filter(str.isprintable, words))  # XML forbids control characters
        self.add("text", x=x, y=y, text_anchor=anchor, **more).text = printable


def paper_svg(evaluations: Mapping[str, Evaluation], axis: ProbabilityAxis) -> str:
    """The diagram of up to three evaluations, keyed by method, as the text of an SVG file."""
    first = next(iter(evaluations.values()))
    tables = bins_of(evaluations, axis)
    svg = Element(
        "svg",
        {"font-family": "Helvetica, Arial, sans-serif", "font-size": "12"},
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {SIZE} {SIZE}",
        width=str(SIZE),
        height=str(SIZE),
    )
    if first.is_plain:
        levels = first.data.model_output.origin.levels
        canvas = _Canvas(svg, ScoreAxis.around(first.reliability["score"], levels), ShareAxis())
    else:
        shares = ShareAxis.around(axis, tables.values())
        canvas = _Canvas(svg, shares, shares)

    _draw_axes(canvas, Titles.of(first))
    if not first.is_plain:
        canvas.line((LEFT, BOTTOM), (LEFT + SIDE, TOP), dashes="2 3", width=0.6)
    for index, (method, (fill, dashes)) in enumerate(zip(tables, cycle(STYLES))):
        _draw_curve(
            canvas, tables[method], "score" if first.is_plain else "probability", fill, dashes
        )
        if len(tables) > 1:
            y = TOP + 18 * (index + 1)
            canvas.line((LEFT + 12, y), (LEFT + 42, y), dashes=dashes, width=1.2)
            canvas.marker(LEFT + 27, y, fill)
            canvas.text(method_name(method), LEFT + 48, y + 4, "start")
    return tostring(svg, encoding="unicode")


def _fraction(places: Any, axis: ShareAxis | ScoreAxis) -> Array:
    return ROOM + (1 - 2 * ROOM) * (places - axis.low) / (axis.high - axis.low)


def _draw_axes(canvas: _Canvas, titles: Titles) -> None:
    canvas.add("rect", width=SIZE, height=SIZE, fill="white")
    canvas.add("rect", x=LEFT, y=TOP, width=SIDE, height=SIDE, fill="none", stroke="black")
    ticks = canvas.x_axis.ticks(6)
    for x, label in zip(canvas.x(ticks.places), ticks.labels, strict=True):
        canvas.line((x, BOTTOM), (x, BOTTOM + TICK))
        canvas.text(label, x, BOTTOM + 19)
    ticks = canvas.y_axis.ticks(6)
    for y, label in zip(canvas.y(ticks.places), ticks.labels, strict=True):
        canvas.line((LEFT - TICK, y), (LEFT, y))
        canvas.text(label, LEFT - 8, y + 4, "end")
    scale = " (log-odds scale)" if canvas.y_axis.log_odds else ""
    canvas.text(titles.score + scale, LEFT + SIDE / 2, BOTTOM + 46, font_size=14)
    canvas.text(titles.rate + scale, -(TOP + SIDE / 2), 16, font_size=14, transform="rotate(-90)")


def _draw_curve(canvas: _Canvas, table: pd.DataFrame, along: str, fill: str, dashes: str) -> None:
    xs = canvas.x(canvas.x_axis.at(table[along]))
    ys, lows, highs = (
        canvas.y(canvas.y_axis.at(table[name]))
        for name in ("observed", "observed_low", "observed_high")
    )
    canvas.line(*zip(xs, ys, strict=True), dashes=dashes, width=1.2)
    for x, y, low, high in zip(xs, ys, lows, highs, strict=True):
        canvas.line((x, low), (x, high), width=0.8)
        for end in (low, high):
            canvas.line((x - CAP, end), (x + CAP, end), width=0.8)
        canvas.marker(x, y, fill)
