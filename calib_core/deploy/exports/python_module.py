"""The Python export: a module that needs NumPy alone, with only the parts that it uses."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any

from ...calibrator import Calibrator
from ...data import scales
from ...decisions import policies
from ...methods import maps
from ..outputs import DECIDED, names_class
from . import python_parts, python_policy
from .columns import InputColumns, spellings
from .common import parameter_count, require_at_most
from .inputs import ExportInput
from .wording import SCORE_WORDS, comment

MAX_PARAMETERS = 250_000


def python_module(calibrator: Calibrator, source: InputColumns, expects: ExportInput) -> str:
    mapping, kind = calibrator.map, calibrator.kind
    instead = "Export to ONNX, choose a smaller method such as temperature"
    require_at_most(MAX_PARAMETERS, parameter_count(calibrator), "parameter", "Python", instead)
    functions = [
        *_public_functions(calibrator, source),
        python_parts.reader(kind, is_vector=bool(source.order)),
        _clean(calibrator),
        _calibrate(mapping),
    ]
    helpers = python_parts.helpers(
        calibrator.scale == "logit",
        several=kind == "multiclass" and not isinstance(mapping, maps.OneVersusRest),
    )
    helpers["_split"] = python_parts.splitter(kind)
    for function in functions:  # grows as helpers call others
        called = re.findall(r"\b_[a-z_]+", function)
        functions += [helpers.pop(name) for name in called if name in helpers]
    constants = _constants(calibrator, source).items()
    opening = (
        f'"""Calibration by the {calibrator.method} method. Needs NumPy alone."""\n\n'
        f"{comment('#', expects.paragraphs)}\nimport numpy as np\n\n"
    ) + "\n".join(f"{name} = {_literal(value)}" for name, value in constants)
    return "\n\n\n".join(part.strip() for part in (opening, *functions)) + "\n"


def _constants(calibrator: Calibrator, source: InputColumns) -> dict[str, Any]:
    classes = [str(name) for name in calibrator.classes]
    found: dict[str, Any] = {"CLASSES": classes, "COLUMNS": list(map(str, source.columns))}
    if source.order:
        found["ENTRIES"] = source.places(classes)
    if source.predicted is not None:
        found["SPELLINGS"] = spellings(classes)
    return found | (python_policy.constants(calibrator.policy) if calibrator.policy else {})


def _public_functions(calibrator: Calibrator, source: InputColumns) -> Iterator[str]:
    form, kind, reads_class = calibrator.policy, calibrator.kind, source.predicted is not None
    read = (
        "given, predicted = _split(scores, predicted)" if reads_class else "given = _read(scores)"
    )
    cleaned = "_clean(given)"
    if reads_class and kind == "binary":
        cleaned = "_positive_side(_clean(given), predicted)"

    def function(name: str, about: str, *statements: str) -> str:
        head = f"def {name}(scores{', predicted=None' * reads_class}):"
        start = [head, f'"""{about}"""', read, f"q = _calibrate({cleaned})"]
        return "\n    ".join([*start, *statements])

    both_sides = ["if given.shape[1:] == (2,):", "    return np.column_stack([1 - q, q])"]
    shaped = [*both_sides * (kind == "binary"), "return q.reshape(given.shape)"]
    yield function("predict_proba", _about_scores(calibrator), *shaped)
    yield function("apply", "Return the columns that calib apply adds.", *_results(calibrator))
    if form is None:
        return
    words, selected = python_policy.selection(form)
    yield function("predict", f"Return True for {words}.", f"return {selected}")
    if isinstance(form, policies.PerTag):
        yield "decide = predict"
    elif isinstance(form, policies.Threshold) and kind == "top-label":
        yield python_policy.ACCEPT_PREDICTED
    else:
        named = f"return {python_policy.class_names(form)}"
        yield function("decide", "Return each row's class, or None for review.", named)
        yield python_policy.decider(form)


def _results(calibrator: Calibrator) -> Iterator[str]:
    """The statements of `apply`."""
    form = calibrator.policy
    if calibrator.kind in ("multiclass", "multilabel"):
        yield 'results = {f"calibrated_{name}": column for name, column in zip(CLASSES, q.T)}'
    else:
        yield 'results = {"calibrated": q}'
    if isinstance(form, policies.PerTag):
        yield "for name, column, threshold in zip(CLASSES, q.T, THRESHOLDS):"
        yield '    results[f"decision_{name}"] = column >= threshold'
    elif form:
        yield f'results["decision"] = {python_policy.selection(form)[1]}'
        if names_class(calibrator):
            yield f'results["{DECIDED}"] = {python_policy.class_names(form)}'
    yield "return results"


def _about_scores(calibrator: Calibrator) -> str:
    score = SCORE_WORDS[calibrator.scale]
    takes = {
        "binary": f"the {score} of CLASSES[1], or that of each class",
        "top-label": f"the {score} of the predicted class",
    }.get(calibrator.kind, f"the {score} of each of CLASSES, in that order")
    return f"""Return calibrated probabilities, one for each score.

    Each row of an array holds {takes}.
    Raises ValueError if a score is missing or out of range.
    """


def _clean(calibrator: Calibrator) -> str:
    kind, scale = calibrator.kind, calibrator.scale
    count = len(calibrator.classes)
    if kind in ("multiclass", "multilabel"):
        rows = f"np.atleast_2d(given) if given.size else given.reshape(0, {count})"
        wrong, wanted, result = f"s.shape[1:] != ({count},)", f"{count} scores", "s"
    else:
        rows = "given.reshape(-1, 1) if given.ndim < 2 else given"
        wrong, wanted, result = "s.shape[1:] != (1,)", "one score", "s[:, -1]"
    if kind == "binary":
        wrong, wanted = "s.shape[1:] not in ((1,), (2,))", "one or two scores"
        if scale == "logit":
            result = "s[:, 1] - s[:, 0] if s.shape[1] == 2 else s[:, 0]"
    lines = [f"s = {rows}", *_refusal(wrong, f"Expected {wanted} per row.")]
    if scale == "logit":
        lines += _refusal("np.isnan(s).any()", "A score is missing (NaN).")
        lines.append(f"s = s.clip({-scales.LOGIT_LIMIT}, {scales.LOGIT_LIMIT})")
    else:
        lines += _repairs(scale, count if kind in ("binary", "multiclass") else None)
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
    if not isinstance(mapping, maps.OneVersusRest | maps.PerTag):
        return f"def _calibrate(s):\n    return {_call(mapping, 's', 4)}"
    calls = (_call(part, f"each[{index}]", 8) for index, part in enumerate(mapping.maps))
    by_tag = isinstance(mapping, maps.PerTag)
    return (python_parts.PER_TAG if by_tag else python_parts.ONE_VERSUS_REST).format(
        calls=",\n        ".join(calls)
    )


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
    if not isinstance(value, list | dict) or indent + len(repr(value)) < 84:
        return repr(value)
    if isinstance(value, dict):
        return "{\n" + "".join(f"    {key!r}: {item!r},\n" for key, item in value.items()) + "}"
    if isinstance(value[0], str | list):
        lines = [_literal(item, indent + 4) + "," for item in value]
    else:
        lines = textwrap.wrap(repr(value)[1:-1] + ",", 92 - indent, break_on_hyphens=False)
    margin = "\n" + " " * indent
    return f"[{''.join(f'{margin}    {line}' for line in lines)}{margin}]"
