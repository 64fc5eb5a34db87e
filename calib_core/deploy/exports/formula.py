"""A calibrator's formula, in LaTeX and in words. Neither holds any text of the user's."""

from typing import NamedTuple, assert_never

from ...calibrator import Calibrator
from ...methods import maps

_SIGMOID = r"\operatorname{sigmoid}"
_SOFTMAX = r"\operatorname{softmax}"
_INTERPOLATE = r"\operatorname{interpolate}"
_LINES = "straight lines join the knots (x, y), and the curve is flat outside them"
_PROBABILITY = {
    "probability": "p is the model's probability",
    "percent": "p is the model's percentage divided by 100",
    "log-probability": "p is exp of the model's log-probability",
}


class _Formula(NamedTuple):
    latex: str
    words: str


def formula(calibrator: Calibrator) -> tuple[str, str]:
    """The map as LaTeX, and a few sentences that define its symbols."""
    latex, words = _equation(calibrator)
    sentences = f"{words[0].upper()}{words[1:]}. Here {_symbols(calibrator)}."
    if calibrator.segments is not None:
        adjustment = r"\sum (\text{shift} + \text{slope} \cdot t)"
        latex += rf", \qquad q' = {_SIGMOID}\big(t + {adjustment}\big)"
        sentences += (
            " The result is q′: with t the logit of q, each of the row's segments adds its "
        )
        sentences += "shift and its slope times t."
    return latex, sentences


def _equation(calibrator: Calibrator) -> _Formula:
    mapping, is_logit = calibrator.map, calibrator.scale == "logit"
    if isinstance(mapping, maps.Ranked):
        latex, words = _right_side(mapping.then, is_logit=True, several=False)
        return _Formula(f"q = {latex}", words)
    if not isinstance(mapping, maps.OneVersusRest | maps.PerTag):
        latex, words = _right_side(mapping, is_logit, several=calibrator.kind == "multiclass")
        return _Formula(f"q = {latex}", words)
    # A class with too few rows to fit may have a plainer shape than the others.
    shapes = {part.shape: part for part in mapping.maps}
    each = [_right_side(part, is_logit, several=False) for part in shapes.values()]
    latex = r" \quad \text{or} \quad ".join(part.latex for part in each)
    words = "; ".join(part.words for part in each)
    if isinstance(mapping, maps.PerTag):
        words = f"Each tag k is calibrated alone, by its own parameters; {words}"
        return _Formula(f"q_k = {latex}", words)
    return _Formula(
        rf"q_k = \frac{{f_k}}{{\sum_j f_j}}, \qquad f = {latex}",
        "Each class k has its own f against the rest, and a row whose f are all 0 keeps the "
        f"model's probabilities; {words}",
    )


def _right_side(mapping: maps.BinaryMap | maps.Softmax, is_logit: bool, several: bool) -> _Formula:
    link = _SOFTMAX if several else _SIGMOID
    score = "z" if is_logit else "p"
    match mapping:
        case maps.Identity():
            latex = f"{link}(z)" if is_logit else "p"
            return _Formula(latex, "the model's probability is left as it is")
        case maps.Temperature():
            words = "the temperature T softens the scores where it is above 1"
            return _Formula(f"{link}(z / T)", words)
        case maps.Sigmoid():
            return _Formula(rf"{link}(a\,z + b)", "the slope is a and the intercept b")
        case maps.Beta():
            p, rest = r"(p + \varepsilon)", r"(1 - p + \varepsilon)"
            if is_logit:
                p, rest = rf"{link}(z)", rf"{link}(-z)"
            words = "the slopes a and b shape the low and the high end, and c is the intercept"
            return _Formula(rf"{link}(a \ln {p} - b \ln {rest} + c)", words)
        case maps.Softmax(weights=weights, temperature=temperature):
            matrix, symbol = "W", "W"
            if weights.ndim == 1:
                matrix, symbol = r"\operatorname{diag}(w)", "w"
            words = f"the weights are {symbol} and the bias is b"
            if temperature is None:
                return _Formula(rf"{link}({matrix}\,z + b)", words)
            latex = rf"{link}({matrix} \ln {link}(z / T) + b)"
            return _Formula(latex, f"the temperature is T, {words}")
        case maps.Steps():
            latex = rf"v_i \ \text{{where}} \ c_{{i-1}} < {score} \le c_i"
            words = "the cuts c divide the scores into bins, and v holds each bin's value"
            return _Formula(latex, words)
        case maps.Curve():
            return _Formula(rf"{_INTERPOLATE}({score};\ x, y)", _LINES)
        case maps.LogitCurve():
            return _Formula(rf"{link}({_INTERPOLATE}(z;\ x, y))", _LINES)
    assert_never(mapping)


def _symbols(calibrator: Calibrator) -> str:
    mapping = calibrator.map
    by_class = isinstance(mapping, maps.OneVersusRest)
    q = "q is the calibrated probability"
    if isinstance(mapping, maps.Ranked):
        rank = "the logit of the score's rank in the fit, read off the points (x, y)"
        return f"{q} and z is {rank} at the score times its direction"
    if calibrator.scale == "logit" and by_class:
        return f"{q} and z is the class's log-odds under the model's softmax"
    if calibrator.scale == "logit":
        return f"{q} and z is the model's logit"

    p = _PROBABILITY[calibrator.scale]
    parts = mapping.maps if isinstance(mapping, maps.OneVersusRest | maps.PerTag) else (mapping,)
    epsilons = {part.epsilon for part in parts if hasattr(part, "epsilon")}
    if not epsilons:
        return f"{q} and {p}"
    symbols = [q, p]
    if calibrator.kind == "multiclass" and not by_class:
        symbols.append("z = ln(p + ε)")
    elif not all(isinstance(part, maps.Beta) for part in parts):
        symbols.append("z = ln(p + ε) − ln(1 − p + ε)")
    if len(epsilons) == 1:
        epsilon = f"ε = {epsilons.pop():.3g}"
    else:
        epsilon = f"ε, saved for each {'class' if by_class else 'tag'},"
    return f"{', '.join(symbols)}, and {epsilon} keeps the logarithm of 0 finite"
