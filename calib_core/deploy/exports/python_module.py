"""The Python export: a module that needs NumPy alone, with only the parts that it uses."""

import re
import textwrap
from typing import Any

from ...calibrator import Calibrator
from ...data import scales
from ...methods import maps
from . import python_parts
from .common import (
    SCORE_WORDS,
    cut_class,
    cut_value,
    parameter_count,
    parts_of,
    require_at_most,
    require_width,
)

MOST_PARAMETERS = 250_000


def python_module(calibrator: Calibrator, columns: tuple[str, ...]) -> str:
    mapping = calibrator.map
    instead = "Export to ONNX, choose a smaller method such as temperature"
    require_at_most(MOST_PARAMETERS, parameter_count(mapping), "parameter", "Python", instead)
    if columns:
        require_width(calibrator, columns)
    functions = [_predict_proba(calibrator)]
    constants: dict[str, Any] = {}
    if calibrator.kind != "top-label":
        constants["CLASSES"] = [str(name) for name in calibrator.classes]
        constants["COLUMNS"] = list(columns or calibrator.origin.scores)
    if (cut := cut_value(calibrator)) is not None:
        constants["THRESHOLD"] = cut
        functions.append(_predict(calibrator))
    functions += [python_parts.reader(calibrator.kind), _clean(calibrator), _calibrate(mapping)]
    helpers = python_parts.helpers(
        calibrator.scale == "logit",
        several=calibrator.kind == "multiclass" and not isinstance(mapping, maps.OneVersusRest),
    )
    for function in functions:  # grows as helpers call others
        called = re.findall(r"\b_[a-z_]+", function)
        functions += [helpers.pop(name) for name in called if name in helpers]
    settings = "\n".join(f"{name} = {_literal(value)}" for name, value in constants.items())
    header = f'"""Calibration by the {calibrator.method} method. Needs NumPy alone."""'
    opening = f"{header}\n\nimport numpy as np\n\n{settings}"
    return "\n\n\n".join(part.strip() for part in (opening, *functions)) + "\n"


def _predict_proba(calibrator: Calibrator) -> str:
    score = SCORE_WORDS[calibrator.scale]
    takes = {
        "binary": f"the {score} of CLASSES[1], or that of each class",
        "top-label": f"the {score} of the predicted class",
        "multiclass": f"the {score} of each of CLASSES, in that order",
    }[calibrator.kind]
    both_sides = """
    if given.shape[1:] == (2,):
        return np.column_stack([1 - q, q])"""
    return f'''
def predict_proba(scores):
    """Return calibrated probabilities in the shape of `scores`.

    Each row holds {takes}.
    Raises ValueError if a score is missing or out of range.
    """
    given = _read(scores)
    q = _calibrate(_clean(given)){both_sides if calibrator.kind == "binary" else ""}
    return q.reshape(given.shape)
'''


def _predict(calibrator: Calibrator) -> str:
    index = cut_class(calibrator)
    whose = "the" if index is None else f"CLASSES[{index}]'s"
    if calibrator.kind != "multiclass":
        score = "1 - q" if index == 0 else "q"
    elif index is None:
        score, whose = "q.max(axis=1)", "the highest"
    else:
        score = f"q[:, {index}]"
    return f'''
def predict(scores):
    """Return True for each row where {whose} calibrated probability reaches THRESHOLD."""
    q = _calibrate(_clean(_read(scores)))
    return {score} >= THRESHOLD
'''


def _clean(calibrator: Calibrator) -> str:
    kind, scale = calibrator.kind, calibrator.scale
    count = len(calibrator.classes) if kind == "multiclass" else 2
    if kind == "multiclass":
        rows = f"np.atleast_2d(given) if given.size else given.reshape(0, {count})"
        wrong, wanted, result = f"s.shape[1:] != ({count},)", f"{count} scores", "s"
    else:
        rows = "given.reshape(-1, 1) if given.ndim < 2 else given"
        wrong, wanted, result = "s.shape[1:] != (1,)", "one score", "s[:, -1]"
    if kind == "binary":
        wrong, wanted = "s.shape[1:] not in ((1,), (2,))", "one or two scores"
        if scale == "logit":
            result = "s[:, 1] - s[:, 0] if s.shape[1] == 2 else s[:, 0]"
    lines = [f"s = {rows}", *_refusal(wrong, f"Expected {wanted} a row.")]
    if scale == "logit":
        lines += _refusal("np.isnan(s).any()", "A score is missing (NaN).")
        lines.append(f"s = s.clip({-scales.LOGIT_LIMIT}, {scales.LOGIT_LIMIT})")
    else:
        lines += _repairs(scale, None if kind == "top-label" else count)
    return "\n    ".join(["def _clean(given):", *lines, f"return {result}"])


def _repairs(scale: scales.Scale, count: int | None) -> list[str]:
    convert = {"percent": ["s = s / 100"], "log-probability": ["s = np.exp(np.minimum(s, 1))"]}
    outside = f"not ((s >= {-scales.RANGE_SLACK}) & (s <= {1 + scales.RANGE_SLACK})).all()"
    lines = [
        *convert.get(scale, []),
        *_refusal(outside, f"A score is missing (NaN), or not on the {scale} scale."),
        "s = s.clip(0, 1)",
    ]
    if count is None:
        return lines
    sums = [
        "total = s.cumsum(axis=1)[:, -1:]",
        *_refusal(
            f"(abs(total - 1) > {scales.sum_slack(count)}).any()", "A row does not sum to 1."
        ),
        f"s = np.where(abs(total - 1) > {scales.SUM_EXACT}, s / total, s)",
    ]
    return lines + (sums if count > 2 else ["if s.shape[1] == 2:", *("    " + s for s in sums)])


def _refusal(condition: str, message: str) -> list[str]:
    return [f"if {condition}:", f'    raise ValueError("{message}")']


def _calibrate(mapping: maps.Map) -> str:
    if not isinstance(mapping, maps.OneVersusRest):
        return f"def _calibrate(s):\n    return {_call(mapping, 's', 4)}"
    calls = (_call(part, f"each[{index}]", 8) for index, part in enumerate(parts_of(mapping)))
    return python_parts.ONE_VERSUS_REST.format(calls=",\n        ".join(calls))


def _call(mapping: maps.Map, scores: str, indent: int) -> str:
    name = "_" + mapping.shape.replace("-", "_") + "_map"
    parameters = maps.describe(mapping)["parameters"].items()
    arguments = [scores, *(f"{key}={_literal(value, indent + 4)}" for key, value in parameters)]
    one_line = f"{name}({', '.join(arguments)})"
    if indent + len(one_line) < 92:
        return one_line
    margin = "\n" + " " * indent
    return f"{name}({''.join(f'{margin}    {argument},' for argument in arguments)}{margin})"


def _literal(value: Any, indent: int = 0) -> str:
    """`repr`, with a long list spread over lines."""
    if not isinstance(value, list) or indent + len(repr(value)) < 84:
        return repr(value)
    if isinstance(value[0], str | list):
        lines = [_literal(item, indent + 4) + "," for item in value]
    else:
        lines = textwrap.wrap(repr(value)[1:-1] + ",", 92 - indent, break_on_hyphens=False)
    margin = "\n" + " " * indent
    return f"[{''.join(f'{margin}    {line}' for line in lines)}{margin}]"
