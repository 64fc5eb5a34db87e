"""Clean and calibrate scores in ONNX. Each tensor is a table, with one column per score.

Sigmoid, softmax and the like are spelled out, as their float64 kernels are approximate or missing.
"""

from typing import NamedTuple, assert_never

import numpy as np

from ...data import scales
from ...methods import maps
from ...util import Array
from .common import LOWEST_LOG, log_cuts, slopes
from .onnx_graph import Graph


class Cleaned(NamedTuple):
    """Cleaned probabilities or logits."""

    values: str
    is_logit: bool
    logs: str | None = None  # of the probabilities, where they came as logs

    def column(self, op: Graph, index: int) -> "Cleaned":
        logs = self.logs and column_of(op, self.logs, index)
        return Cleaned(column_of(op, self.values, index), self.is_logit, logs)


def column_of(op: Graph, table: str, index: int) -> str:
    return op("Gather", table, [index], axis=1)


def _row_sums(op: Graph, table: str) -> str:
    return op("ReduceSum", table, [1])


def cleaned(
    op: Graph, table: str, width: int, scale: scales.Scale, independent: bool
) -> tuple[Cleaned, str]:
    """As `scales.clean`, with a mark on the usable rows. Others get harmless scores."""
    limit, logs = scales.LOGIT_LIMIT, None
    low, high = -scales.RANGE_SLACK, 1 + scales.RANGE_SLACK
    if scale == "logit":
        low, high = -np.inf, np.inf
    elif scale == "percent":
        table = op("Div", table, 100.0)
    elif scale == "log-probability":
        logs = op("Clip", table, LOWEST_LOG, 0.0)
        table = op("Where", op("Less", table, 1.0), op("Exp", table), np.nan)
    fine = op("And", op("GreaterOrEqual", table, low), op("LessOrEqual", table, high))
    usable = op("Less", _row_sums(op, op("Where", fine, 0.0, 1.0)), 0.5)
    bounds = (-limit, limit) if scale == "logit" else (0.0, 1.0)
    table = op("Clip", op("Where", fine, table, 0.0), *bounds)
    if scale != "logit" and width > 1 and not independent:
        total = column_of(op, op("CumSum", table, 1), width - 1)
        gap = op("Abs", op("Sub", total, 1.0))
        usable = op("And", usable, op("LessOrEqual", gap, scales.sum_slack(width)))
        off = op("And", usable, op("Greater", gap, scales.SUM_EXACT))
        divisor = op("Where", off, total, 1.0)
        table, logs = op("Div", table, divisor), logs and op("Sub", logs, op("Log", divisor))
    is_pair = width == 2 and not independent
    if is_pair and scale == "logit":
        return Cleaned(op("Sub", column_of(op, table, 1), column_of(op, table, 0)), True), usable
    scores = Cleaned(table, scale == "logit", logs)
    return scores.column(op, 1) if is_pair else scores, usable


def positive_side(op: Graph, confidence: Cleaned, is_positive: str) -> Cleaned:
    """The positive class's score, from the confidence in a predicted class."""
    values, unit = confidence.values, scales.COMPLEMENT_UNIT
    other = op("Neg", values)
    if not confidence.is_logit:
        other = op("Div", op("Sub", unit, op("Mul", values, unit)), unit)
    return Cleaned(op("Where", is_positive, values, other), confidence.is_logit)


def calibrated(op: Graph, mapping: maps.Map, given: Cleaned, several: bool) -> str:
    scores, is_logit, logs = given
    link = _softmax if several else _sigmoid

    def logits(epsilon: float) -> str:
        if is_logit:
            return scores
        odds = _plus(op, scores, epsilon)
        if not several:
            odds = op("Div", odds, _plus(op, op("Sub", 1.0, scores), epsilon))
        return op("Log", odds)

    match mapping:
        case maps.Identity():
            return link(op, scores) if is_logit else scores
        case maps.Temperature(temperature, epsilon):
            return link(op, op("Div", logits(epsilon), float(temperature)))
        case maps.Sigmoid(a, b, epsilon):
            return link(op, op("Add", op("Mul", logits(epsilon), float(a)), float(b)))
        case maps.Beta(a, b, c, epsilon):
            log_p, log_rest = _log_sides(op, scores, is_logit, epsilon)
            slope = op("Sub", op("Mul", log_p, float(a)), op("Mul", log_rest, float(b)))
            return link(op, op("Add", slope, float(c)))
        case maps.Softmax(weights, bias, epsilon, temperature):
            x = logits(epsilon)
            if temperature is not None:
                x = _below_top(op, op("Div", x, float(temperature)))
                x = op("Sub", x, op("Log", _row_sums(op, op("Exp", x))))
            mixed = op("Mul" if weights.ndim == 1 else "MatMul", x, weights.T.astype(float))
            return link(op, op("Add", mixed, bias.astype(float)))
        case maps.Steps(cuts, values):
            if logs is not None:
                cuts, scores = log_cuts(cuts), logs
            return op("Gather", values.astype(float), _count_below(op, cuts, scores, "Less"))
        case maps.Curve(x, y):
            return op("Clip", _interpolated(op, scores, x, y), 0.0, 1.0)
        case maps.LogitCurve(x, y, epsilon):
            return link(op, _interpolated(op, logits(epsilon), x, y))
        case maps.OneVersusRest():
            return _one_versus_rest(op, mapping, given)
        case maps.PerTag():
            return _each(op, mapping, given)
    assert_never(mapping)


def _sigmoid(op: Graph, logits: str) -> str:
    return op("Reciprocal", op("Add", op("Exp", op("Neg", logits)), 1.0))


def _below_top(op: Graph, logits: str) -> str:
    return op("Sub", logits, op("ReduceMax", logits, axes=[1]))


def _softmax(op: Graph, logits: str) -> str:
    powers = op("Exp", _below_top(op, logits))
    return op("Div", powers, _row_sums(op, powers))


def _plus(op: Graph, values: str, epsilon: float) -> str:
    return op("Add", values, float(epsilon))


def _log_sides(op: Graph, scores: str, is_logit: bool, epsilon: float) -> list[str]:
    if not is_logit:
        return [op("Log", _plus(op, side, epsilon)) for side in (scores, op("Sub", 1.0, scores))]
    shared = op("Log", op("Add", op("Exp", op("Neg", op("Abs", scores))), 1.0))
    return [op("Sub", op("Min", side, 0.0), shared) for side in (scores, op("Neg", scores))]


def _count_below(op: Graph, cuts: Array, scores: str, comparison: str) -> str:
    """How many of the rising cuts pass the comparison with each score, by binary search."""
    rounds = max(len(cuts).bit_length(), 1)
    padded = np.full(2**rounds, np.inf)
    padded[1 : len(cuts) + 1] = cuts
    found: str | int = 0
    for power in reversed(range(rounds)):
        ahead = op("Add", found, 2**power)
        found = op("Where", op(comparison, op("Gather", padded, ahead), scores), ahead, found)
    return str(found)


def _interpolated(op: Graph, scores: str, x: Array, y: Array) -> str:
    knot = _count_below(op, x[1:], scores, "LessOrEqual")
    start, height, slope = (op("Gather", v.astype(float), knot) for v in (x, y, slopes(x, y)))
    return op("Add", op("Mul", slope, op("Max", op("Sub", scores, start), 0.0)), height)


def _each(op: Graph, mapping: maps.OneVersusRest | maps.PerTag, scores: Cleaned) -> str:
    outputs = (
        calibrated(op, part, scores.column(op, index), several=False)
        for index, part in enumerate(mapping.maps)
    )
    return op("Concat", *outputs, axis=1)


def _one_versus_rest(op: Graph, mapping: maps.OneVersusRest, scores: Cleaned) -> str:
    own = scores.values
    if scores.is_logit:  # as `scales.against_rest`
        own = _softmax(op, own)
        leading = op("Greater", own, 0.75)
        others = _row_sums(op, op("Where", leading, 0.0, own))
        rest = op("Where", leading, others, op("Sub", 1.0, own))
        odds = op("Div", _plus(op, own, scales.TINY), _plus(op, rest, scales.TINY))
        scores = Cleaned(op("Log", odds), True)
    table = _each(op, mapping, scores)
    total = _row_sums(op, table)
    return op("Where", op("Greater", total, 0.0), op("Div", table, total), own)
