"""A calibrator's formula, in LaTeX and in words. Neither holds any text of the user's."""

from typing import assert_never

from ...calibrator import Calibrator
from ...methods import maps
from .common import parts_of

_SIGMOID = r"\operatorname{sigmoid}"
_SOFTMAX = r"\operatorname{softmax}"
_PROBABILITY = {
    "probability": "p is the model's probability",
    "percent": "p is the model's percentage divided by 100",
    "log-probability": "p is exp of the model's log-probability",
}


def formula(calibrator: Calibrator) -> tuple[str, str]:
    """The map as LaTeX, and two sentences that define its symbols."""
    mapping, is_logit = calibrator.map, calibrator.scale == "logit"
    several = calibrator.kind == "multiclass"
    if isinstance(mapping, maps.OneVersusRest | maps.PerTag):
        # A class with too few rows to fit may have a plainer shape than the others.
        shapes = {part.shape: part for part in mapping.maps}
        described = [_shape(part, is_logit, several=False) for part in shapes.values()]
        each = r" \quad \text{or} \quad ".join(latex for latex, _ in described)
        latex, words = f"q_k = {each}", "Each tag k is calibrated alone, by its own parameters; "
        if isinstance(mapping, maps.OneVersusRest):
            latex = rf"q_k = \frac{{f_k}}{{\sum_j f_j}}, \qquad f = {each}"
            words = "Each class k has its own f against the rest, and a row whose f are all 0 "
            words += "keeps the model's probabilities; "
        words += "; ".join(words for _, words in described)
    else:
        right_side, words = _shape(mapping, is_logit, several)
        latex = f"q = {right_side}"
    return latex, f"{words[0].upper()}{words[1:]}. Here {_inputs(calibrator)}."


def _shape(
    mapping: maps.BinaryMap | maps.Softmax, is_logit: bool, several: bool
) -> tuple[str, str]:
    link, score = _SOFTMAX if several else _SIGMOID, "z" if is_logit else "p"
    lines = "straight lines join the knots (x, y), and the curve is flat outside them"
    match mapping:
        case maps.Identity():
            return f"{link}(z)" if is_logit else "p", "the model's probability is left as it is"
        case maps.Temperature():
            return f"{link}(z / T)", "the temperature T softens the scores where it is above 1"
        case maps.Sigmoid():
            return rf"{link}(a\,z + b)", "the slope is a and the intercept b"
        case maps.Beta():
            p, rest = (rf"{link}(z)", rf"{link}(-z)")
            if not is_logit:
                p, rest = r"(p + \varepsilon)", r"(1 - p + \varepsilon)"
            words = "the slopes a and b shape the low and the high end, and c is the intercept"
            return rf"{link}(a \ln {p} - b \ln {rest} + c)", words
        case maps.Softmax(weights=weights, temperature=temperature):
            matrix = r"\operatorname{diag}(w)" if weights.ndim == 1 else "W"
            words = f"the weights are {'w' if weights.ndim == 1 else 'W'} and the bias is b"
            if temperature is None:
                return rf"{link}({matrix}\,z + b)", words
            return rf"{link}({matrix} \ln {link}(z / T) + b)", f"the temperature is T, {words}"
        case maps.Steps():
            latex = rf"v_i \ \text{{where}} \ c_{{i-1}} < {score} \le c_i"
            return latex, "the cuts c divide the scores into bins, and v holds each bin's value"
        case maps.Curve():
            return rf"\operatorname{{interpolate}}({score};\ x, y)", lines
        case maps.LogitCurve():
            return rf"{link}(\operatorname{{interpolate}}(z;\ x, y))", lines
    assert_never(mapping)


def _inputs(calibrator: Calibrator) -> str:
    mapping = calibrator.map
    by_class = isinstance(mapping, maps.OneVersusRest)
    words = "q is the calibrated probability"
    if calibrator.scale == "logit":
        logit = (
            "the class's log-odds under the model's softmax" if by_class else "the model's logit"
        )
        return f"{words} and z is {logit}"
    parts = parts_of(mapping)
    epsilons = {part.epsilon for part in parts if hasattr(part, "epsilon")}
    if not epsilons:
        return f"{words} and {_PROBABILITY[calibrator.scale]}"
    words += f", {_PROBABILITY[calibrator.scale]}"
    if not all(isinstance(part, maps.Beta) for part in parts):
        several = calibrator.kind == "multiclass" and not by_class
        words += ", z = ln(p + ε)" + ("" if several else " − ln(1 − p + ε)")
    noun = "class" if by_class else "tag"
    size = f" = {epsilons.pop():.3g}" if len(epsilons) == 1 else f", saved for each {noun},"
    return f"{words}, and ε{size} keeps the logarithm of 0 finite"
