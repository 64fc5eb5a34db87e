"""Round a figure's numbers to what a reader can see, so that it holds no row's exact score."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ...util import Array

DIGITS = 3  # so a point moves by at most a 2,000th of its axis


def rounded(figure: go.Figure) -> go.Figure:
    """The same figure, changed in place."""
    for coordinate in "xy":
        traces_by_axis = defaultdict(list)
        for trace in figure.data:
            if _floats(trace[coordinate]) is not None:
                axis = trace[f"{coordinate}axis"] or coordinate
                traces_by_axis[axis.replace(coordinate, f"{coordinate}axis")].append(trace)
        for axis, traces in traces_by_axis.items():
            _round_along(figure.layout[axis], coordinate, traces)
    for trace in figure.data:
        if (on_hover := _floats(trace.customdata)) is not None:
            trace.customdata = np.vectorize(_significant, otypes=[float])(on_hover)
    return figure


def _round_along(axis: Any, coordinate: str, traces: list[Any]) -> None:
    places = np.concatenate([trace[coordinate] for trace in traces])
    places = axis.range or places[np.isfinite(places)]
    length = np.ptp(places) if len(places) else 0
    decimals = DIGITS - math.floor(math.log10(length or 1))
    for trace in traces:
        trace[coordinate] = np.round(trace[coordinate], decimals)
    if axis.range:
        axis.range = np.round(axis.range, decimals)


def _floats(values: Any) -> Array | None:
    """None for names, dates and counts."""
    array = np.asarray(values)
    return array if array.dtype.kind == "f" else None


def _significant(value: float) -> float:
    """A whole number, such as a count or a rating, stays as it is."""
    return value if float(value).is_integer() else float(f"{value:.{DIGITS}g}")
