"""Each shape of map as SQL. Scores and results are helper columns, one per class."""

from collections.abc import Iterable
from typing import assert_never

import numpy as np

from ....data import TINY
from ....methods import maps
from ....util import Array
from ..common import log_cuts, slopes
from .helpers import Helpers, clipped

# Two factors above this cannot underflow, and a term below it cannot move a probability.
NEGLIGIBLE = 1e-150
# A share this far below the largest is nothing beside TINY, yet can be divided without underflow.
LOWEST_SHARE_EXPONENT = -730


def calibrated(helpers: Helpers, mapping: maps.Map, scores: list[str], is_logit: bool) -> list[str]:
    number = helpers.dialect.number
    match mapping:
        case maps.Identity():
            return _from_logits(helpers, scores) if is_logit else scores
        case maps.Temperature(temperature, epsilon):
            logits = _logits(helpers, scores, is_logit, epsilon)
            return _from_logits(helpers, _divided(helpers, logits, temperature))
        case maps.Sigmoid(a, b, epsilon):
            logits = _logits(helpers, scores, is_logit, epsilon)
            return _from_logits(helpers, [linear(helpers, [a], logits, b)])
        case maps.Beta(a, b, c, epsilon):
            sides = _log_sides(helpers, scores[0], is_logit, epsilon)
            return _from_logits(helpers, [linear(helpers, [a, -b], sides, c)])
        case maps.Softmax():
            return _from_logits(helpers, _mixed(helpers, mapping, scores, is_logit))
        case maps.Steps(cuts, values):
            if len(cuts) == 0:
                return [helpers.let("q", number(values[0]))]
            score = scores[0]
            if score in helpers.logs:
                cuts, score = log_cuts(cuts), helpers.let("log", helpers.logs[score])
            index = helpers.count_below(cuts, score, inclusive=False)
            return [helpers.let("q", helpers.dialect.pick(values, index))]
        case maps.Curve(x, y):
            return [helpers.let("q", clipped(_interpolated(helpers, scores[0], x, y), 0, 1))]
        case maps.LogitCurve(x, y, epsilon):
            logit = _logits(helpers, scores, is_logit, epsilon)[0]
            return _from_logits(helpers, [helpers.let("t", _interpolated(helpers, logit, x, y))])
        case maps.OneVersusRest():
            return _one_versus_rest(helpers, mapping, scores, is_logit)
        case maps.PerTag():
            return _each(helpers, mapping, scores, is_logit)
    assert_never(mapping)


def _logits(helpers: Helpers, scores: list[str], is_logit: bool, epsilon: float) -> list[str]:
    e = helpers.dialect.number(epsilon)
    if is_logit:
        flushed = [helpers.dialect.flushed(score, NEGLIGIBLE) for score in scores]
        return scores if flushed == scores else helpers.let_each("z", flushed)
    if len(scores) == 1:
        return [helpers.let("z", f"ln(({scores[0]} + {e}) / (1 - {scores[0]} + {e}))")]
    return helpers.let_each("z", (f"ln({score} + {e})" for score in scores))


def _log_sides(helpers: Helpers, score: str, is_logit: bool, epsilon: float) -> list[str]:
    if is_logit:
        shared = helpers.let("shared", f"ln(1 + {helpers.dialect.exp(f'-abs({score})')})")
        return helpers.let_each(
            "log", (f"least({sign}{score}, 0) - {shared}" for sign in ("", "-"))
        )
    e = helpers.dialect.number(epsilon)
    return helpers.let_each("log", [f"ln({score} + {e})", f"ln(1 - {score} + {e})"])


def _divided(helpers: Helpers, logits: list[str], temperature: float) -> list[str]:
    return helpers.let_each("t", (f"{z} / {helpers.dialect.number(temperature)}" for z in logits))


def linear(helpers: Helpers, weights: Iterable[float], values: list[str], bias: float) -> str:
    number = helpers.dialect.number
    pairs = zip(weights, values, strict=True)
    terms = [f"{number(weight)} * {value}" for weight, value in pairs if abs(weight) > NEGLIGIBLE]
    return helpers.let("t", " + ".join([*terms, number(bias)]))


def _exponentials(helpers: Helpers, logits: list[str]) -> tuple[str, list[str], str]:
    """The largest logit, exp of each one's distance from it, and the sum of those."""
    top = helpers.let("top", f"greatest({', '.join(logits)})")
    exp = helpers.dialect.exp
    powers = helpers.let_each("exp", (exp(f"{z} - {top}", LOWEST_SHARE_EXPONENT) for z in logits))
    return top, powers, helpers.let("total", " + ".join(powers))


def _from_logits(helpers: Helpers, logits: list[str]) -> list[str]:
    """The sigmoid of one logit, or the softmax of several."""
    if len(logits) == 1:
        sigmoid = f"1 / (1 + exp(-least({logits[0]}, 700)))"
        return [helpers.let("q", f"CASE WHEN {logits[0]} < -709.78 THEN 0 ELSE {sigmoid} END")]
    _, powers, total = _exponentials(helpers, logits)
    return helpers.let_each("q", (f"{power} / {total}" for power in powers))


def _mixed(helpers: Helpers, mapping: maps.Softmax, scores: list[str], is_logit: bool) -> list[str]:
    x = _logits(helpers, scores, is_logit, mapping.epsilon)
    if mapping.temperature is not None:
        x = _divided(helpers, x, mapping.temperature)
        top, _, total = _exponentials(helpers, x)
        x = helpers.let_each("x", (f"{value} - {top} - ln({total})" for value in x))
    matrix = np.diag(mapping.weights) if mapping.weights.ndim == 1 else mapping.weights
    return [linear(helpers, row, x, bias) for row, bias in zip(matrix, mapping.bias, strict=True)]


def _interpolated(helpers: Helpers, value: str, x: Array, y: Array) -> str:
    dialect = helpers.dialect
    if len(x) == 1:
        return dialect.number(y[0])
    knot = helpers.count_below(x[1:], value, inclusive=True)
    past = helpers.let("past", f"greatest({value} - {dialect.pick(x, knot)}, 0)")
    slope = helpers.let("slope", dialect.pick(slopes(x, y), knot))
    return f"{dialect.product(slope, past)} + {helpers.let('height', dialect.pick(y, knot))}"


def _each(
    helpers: Helpers, mapping: maps.OneVersusRest | maps.PerTag, scores: list[str], is_logit: bool
) -> list[str]:
    pairs = zip(mapping.maps, scores, strict=True)
    return [calibrated(helpers, part, [score], is_logit)[0] for part, score in pairs]


def _one_versus_rest(
    helpers: Helpers, mapping: maps.OneVersusRest, scores: list[str], is_logit: bool
) -> list[str]:
    own = _from_logits(helpers, scores) if is_logit else scores
    binary = _log_odds(helpers, own) if is_logit else scores
    outputs = _each(helpers, mapping, binary, is_logit)
    total = helpers.let("total", " + ".join(outputs))
    shares = [f"{helpers.dialect.flushed(output, 1e-320)} / {total}" for output in outputs]
    pairs = zip(own, shares, strict=True)
    return helpers.let_each("q", (f"CASE WHEN {total} = 0 THEN {p} ELSE {q} END" for p, q in pairs))


def _log_odds(helpers: Helpers, shares: list[str]) -> list[str]:
    """As `scales.against_rest`."""
    tiny = helpers.dialect.number(TINY)
    trailing = (f"CASE WHEN {p} > 0.75 THEN 0 ELSE {p} END" for p in shares)
    others = helpers.let("others", " + ".join(trailing))
    rests = [f"CASE WHEN {p} > 0.75 THEN {others} ELSE 1 - {p} END" for p in shares]
    pairs = zip(shares, rests, strict=True)
    return helpers.let_each(
        "odds", (f"ln(({p} + {tiny}) / ({rest} + {tiny}))" for p, rest in pairs)
    )
