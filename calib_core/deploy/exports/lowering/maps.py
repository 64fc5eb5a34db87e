"""Each shape of map in `methods.maps`, as an expression."""

from typing import Any, assert_never

import numpy as np

from ....data import TINY
from ....methods import maps
from ....util import Array
from .. import tree
from ..tree import Expr
from .formulas import from_logits, log_sigmoid, log_softmax, sigmoid, softmax
from .inputs import LOWEST_LOG, Cleaned


def mapped(mapping: maps.Map, scores: Cleaned, suffix: str = "") -> Expr:
    """The calibrated probabilities. `suffix` tells one class's parameters from another's."""

    def parameter(name: str, value: Any) -> Expr:
        return tree.constant(value, name + suffix)

    match mapping:
        case maps.Identity():
            return _own_probabilities(scores)
        case maps.Temperature(temperature, epsilon):
            logits = _logits(scores, parameter("EPSILON", epsilon))
            return from_logits(logits / parameter("TEMPERATURE", temperature))
        case maps.Sigmoid(a, b, epsilon):
            logit = _logits(scores, parameter("EPSILON", epsilon))
            return sigmoid(parameter("A", a) * logit + parameter("B", b))
        case maps.Beta(a, b, c, epsilon):
            log_p, log_rest = _log_sides(scores, parameter("EPSILON", epsilon))
            slopes = parameter("A", a) * log_p - parameter("B", b) * log_rest
            return sigmoid(slopes + parameter("C", c))
        case maps.Softmax(weights, bias, epsilon, temperature):
            x = _logits(scores, parameter("EPSILON", epsilon))
            if temperature is not None:
                x = log_softmax(x / parameter("TEMPERATURE", temperature)).named("tempered")
            if weights.ndim == 1:
                mixed = x * parameter("WEIGHTS", weights)
            else:
                mixed = tree.matrix_product(x, parameter("WEIGHTS", weights.T)).named("mixed")
            return softmax(mixed + parameter("BIAS", bias))
        case maps.Steps(cuts, values):
            score = scores.values
            if len(cuts) == 0:
                return 0 * score + parameter("VALUE", values[0])
            if scores.logs is not None:
                score, cuts = scores.logs, _log_cuts(cuts)
            step = tree.count_below(parameter("CUTS", cuts), score).named("step")
            return tree.pick(parameter("VALUES", values), step)
        case maps.Curve(x, y):
            height = tree.interpolate(scores.values, parameter("X", x), parameter("Y", y))
            return tree.clip(height, 0, 1)
        case maps.LogitCurve(x, y, epsilon):
            logit = _logits(scores, parameter("EPSILON", epsilon))
            return sigmoid(tree.interpolate(logit, parameter("X", x), parameter("Y", y)))
        case maps.Ranked(step, then):
            return mapped(then, Cleaned(_rank_logit(step, scores.values), is_logit=True))
        case maps.OneVersusRest():
            return _one_versus_rest(mapping, scores)
        case maps.PerTag():
            return _each_column(mapping, scores)
    assert_never(mapping)


def _own_probabilities(scores: Cleaned) -> Expr:
    return from_logits(scores.values) if scores.is_logit else scores.values


def _logits(scores: Cleaned, epsilon: Expr) -> Expr:
    """As `scales.to_logits`."""
    p = scores.values
    if scores.is_logit:
        return p
    if p.width is None:
        return tree.log((p + epsilon) / (1 - p + epsilon)).named("logit")
    return tree.log(p + epsilon).named("logits")


def _log_sides(scores: Cleaned, epsilon: Expr) -> tuple[Expr, Expr]:
    """As `scales.log_sides`: log p and log(1 - p)."""
    score = scores.values
    if scores.is_logit:
        log_p, log_rest = log_sigmoid(score), log_sigmoid(-score)
    else:
        log_p, log_rest = tree.log(score + epsilon), tree.log(1 - score + epsilon)
    return log_p.named("log_p"), log_rest.named("log_rest")


def _log_cuts(cuts: Array) -> Array:
    """For each cut, the highest log-probability that the library puts at or below it.

    Engines differ in the last bit of exp, which would decide the bin of a score on an edge.
    """
    low, high = np.full(len(cuts), LOWEST_LOG - 1), np.ones(len(cuts))
    while True:
        middle = (low + high) / 2
        if not ((low < middle) & (middle < high)).any():
            return low
        is_below = np.exp(middle).clip(max=1) <= cuts
        low, high = np.where(is_below, middle, low), np.where(is_below, high, middle)


def _rank_logit(step: maps.RankStep, score: Expr) -> Expr:
    """A plain score's place among those of the fit, as a logit that keeps rising beyond them."""
    oriented = score if step.direction > 0 else (-score).named("oriented")
    knots, heights = tree.constant(step.x, "SCORE_KNOTS"), tree.constant(step.y, "RANK_LOGITS")
    lowest, highest = tree.constant(step.x[0], "LOWEST"), tree.constant(step.x[-1], "HIGHEST")
    inside = tree.clip(oriented, lowest, highest).named("inside")
    span = tree.constant(step.x[-1] - step.x[0], "SPAN")
    beyond = ((oriented - inside) / span).named("beyond")
    logit = tree.interpolate(inside, knots, heights) + beyond / (1 + abs(beyond))
    return logit.named("rank_logit")


def _each_column(mapping: maps.OneVersusRest | maps.PerTag, scores: Cleaned) -> Expr:
    outputs = [
        mapped(part, scores.column(position), suffix=f"_{position}")
        for position, part in enumerate(mapping.maps)
    ]
    return tree.stack(outputs)


def _one_versus_rest(mapping: maps.OneVersusRest, scores: Cleaned) -> Expr:
    own = _own_probabilities(scores).named("own")
    if scores.is_logit:
        scores = Cleaned(_log_odds(own), is_logit=True)
    outputs = _each_column(mapping, scores).named("outputs")
    total = tree.row_sum(outputs).named("output_total")
    has_output = (total > 0).named("has_output")
    return tree.where(has_output, outputs / tree.where(has_output, total, 1).named("divisor"), own)


def _log_odds(shares: Expr) -> Expr:
    """As `scales.against_rest`. 1 - p has no digits left near 1, so there the others are added."""
    leads = (shares > 0.75).named("leads")
    others = tree.row_sum(tree.where(leads, 0, shares)).named("others")
    rest = tree.where(leads, others, 1 - shares).named("rest")
    return tree.log((shares + TINY) / (rest + TINY)).named("log_odds")
