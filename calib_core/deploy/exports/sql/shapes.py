"""Each shape of map as SQL. Scores and results are helper columns, one a class."""

from collections.abc import Iterable
from typing import assert_never

import numpy as np

from ....data import TINY
from ....methods import maps
from ....util import Array
from ..common import log_cuts, slopes
from .steps import Plan, clipped

# Two factors above this cannot underflow, and a term below it cannot move a probability.
NEGLIGIBLE = 1e-150
# A share this far below the largest is nothing beside TINY, yet can be divided without underflow.
LOWEST_SHARE_EXPONENT = -730


def calibrated(plan: Plan, mapping: maps.Map, scores: list[str], is_logit: bool) -> list[str]:
    number = plan.dialect.number
    match mapping:
        case maps.Identity():
            return _from_logits(plan, scores) if is_logit else scores
        case maps.Temperature(temperature, epsilon):
            logits = _logits(plan, scores, is_logit, epsilon)
            return _from_logits(plan, _divided(plan, logits, temperature))
        case maps.Sigmoid(a, b, epsilon):
            logits = _logits(plan, scores, is_logit, epsilon)
            return _from_logits(plan, [_linear(plan, [a], logits, b)])
        case maps.Beta(a, b, c, epsilon):
            sides = _log_sides(plan, scores[0], is_logit, epsilon)
            return _from_logits(plan, [_linear(plan, [a, -b], sides, c)])
        case maps.Softmax():
            return _from_logits(plan, _mixed(plan, mapping, scores, is_logit))
        case maps.Steps(cuts, values):
            if len(cuts) == 0:
                return [plan.let("q", number(values[0]))]
            score = scores[0]
            if score in plan.logs:
                cuts, score = log_cuts(cuts), plan.let("log", plan.logs[score])
            index = plan.let("bin", plan.dialect.count_below(cuts, score, inclusive=False))
            return [plan.let("q", plan.dialect.pick(values, index))]
        case maps.Curve(x, y):
            return [plan.let("q", clipped(_interpolated(plan, scores[0], x, y), 0, 1))]
        case maps.LogitCurve(x, y, epsilon):
            logit = _logits(plan, scores, is_logit, epsilon)[0]
            return _from_logits(plan, [plan.let("t", _interpolated(plan, logit, x, y))])
        case maps.OneVersusRest():
            return _one_versus_rest(plan, mapping, scores, is_logit)
    assert_never(mapping)


def _logits(plan: Plan, scores: list[str], is_logit: bool, epsilon: float) -> list[str]:
    e = plan.dialect.number(epsilon)
    if is_logit:
        flushed = [plan.dialect.flushed(score, NEGLIGIBLE) for score in scores]
        return scores if flushed == scores else plan.let_each("z", flushed)
    if len(scores) == 1:
        return [plan.let("z", f"ln(({scores[0]} + {e}) / (1 - {scores[0]} + {e}))")]
    return plan.let_each("z", (f"ln({score} + {e})" for score in scores))


def _log_sides(plan: Plan, score: str, is_logit: bool, epsilon: float) -> list[str]:
    if is_logit:
        shared = plan.let("shared", f"ln(1 + {plan.dialect.exp(f'-abs({score})')})")
        return plan.let_each("log", (f"least({sign}{score}, 0) - {shared}" for sign in ("", "-")))
    e = plan.dialect.number(epsilon)
    return plan.let_each("log", [f"ln({score} + {e})", f"ln(1 - {score} + {e})"])


def _divided(plan: Plan, logits: list[str], temperature: float) -> list[str]:
    return plan.let_each("t", (f"{z} / {plan.dialect.number(temperature)}" for z in logits))


def _linear(plan: Plan, weights: Iterable[float], values: list[str], bias: float) -> str:
    number = plan.dialect.number
    pairs = zip(weights, values, strict=True)
    terms = [f"{number(weight)} * {value}" for weight, value in pairs if abs(weight) > NEGLIGIBLE]
    return plan.let("t", " + ".join([*terms, number(bias)]))


def _exponentials(plan: Plan, logits: list[str]) -> tuple[str, list[str], str]:
    """The largest logit, exp of each one's distance from it, and the sum of those."""
    top = plan.let("top", f"greatest({', '.join(logits)})")
    exp = plan.dialect.exp
    powers = plan.let_each("exp", (exp(f"{z} - {top}", LOWEST_SHARE_EXPONENT) for z in logits))
    return top, powers, plan.let("total", " + ".join(powers))


def _from_logits(plan: Plan, logits: list[str]) -> list[str]:
    """The sigmoid of one logit, or the softmax of several."""
    if len(logits) == 1:
        sigmoid = f"1 / (1 + exp(-least({logits[0]}, 700)))"
        return [plan.let("q", f"CASE WHEN {logits[0]} < -709.78 THEN 0 ELSE {sigmoid} END")]
    _, powers, total = _exponentials(plan, logits)
    return plan.let_each("q", (f"{power} / {total}" for power in powers))


def _mixed(plan: Plan, mapping: maps.Softmax, scores: list[str], is_logit: bool) -> list[str]:
    x = _logits(plan, scores, is_logit, mapping.epsilon)
    if mapping.temperature is not None:
        x = _divided(plan, x, mapping.temperature)
        top, _, total = _exponentials(plan, x)
        x = plan.let_each("x", (f"{value} - {top} - ln({total})" for value in x))
    matrix = np.diag(mapping.weights) if mapping.weights.ndim == 1 else mapping.weights
    return [_linear(plan, row, x, bias) for row, bias in zip(matrix, mapping.bias, strict=True)]


def _interpolated(plan: Plan, value: str, x: Array, y: Array) -> str:
    dialect = plan.dialect
    if len(x) == 1:
        return dialect.number(y[0])
    knot = plan.let("knot", dialect.count_below(x[1:], value, inclusive=True))
    past = plan.let("past", f"greatest({value} - {dialect.pick(x, knot)}, 0)")
    slope = plan.let("slope", dialect.pick(slopes(x, y), knot))
    return f"{dialect.product(slope, past)} + {plan.let('height', dialect.pick(y, knot))}"


def _one_versus_rest(
    plan: Plan, mapping: maps.OneVersusRest, scores: list[str], is_logit: bool
) -> list[str]:
    own = _from_logits(plan, scores) if is_logit else scores
    binary = _log_odds(plan, own) if is_logit else scores
    outputs = [
        calibrated(plan, part, [score], is_logit)[0]
        for part, score in zip(mapping.maps, binary, strict=True)
    ]
    total = plan.let("total", " + ".join(outputs))
    shares = [f"{plan.dialect.flushed(output, 1e-320)} / {total}" for output in outputs]
    pairs = zip(own, shares, strict=True)
    return plan.let_each("q", (f"CASE WHEN {total} = 0 THEN {p} ELSE {q} END" for p, q in pairs))


def _log_odds(plan: Plan, shares: list[str]) -> list[str]:
    """As `scales.against_rest`."""
    tiny = plan.dialect.number(TINY)
    trailing = (f"CASE WHEN {p} > 0.75 THEN 0 ELSE {p} END" for p in shares)
    others = plan.let("others", " + ".join(trailing))
    rests = [f"CASE WHEN {p} > 0.75 THEN {others} ELSE 1 - {p} END" for p in shares]
    pairs = zip(shares, rests, strict=True)
    return plan.let_each("odds", (f"ln(({p} + {tiny}) / ({rest} + {tiny}))" for p, rest in pairs))
