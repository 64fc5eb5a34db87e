"""Each form of policy as Python source."""

from typing import Any, assert_never

from ...decisions import Policy, policies
from .common import ClassPolicy, class_cuts, cut_of

ACCEPT_PREDICTED = '''
def decide(scores, predicted):
    """Return each row's predicted class, or None for review."""
    given = np.array(predicted, dtype=object).flat
    names = [str(int(x) if isinstance(x, float) and x.is_integer() else x) for x in given]
    return np.where(predict(scores), np.array(names, dtype=object), None)
'''

_TOP = {
    "binary": "top, highest = (q > 0.5).astype(int), np.maximum(q, 1 - q)",
    "multiclass": "top, highest = q.argmax(axis=1), q.max(axis=1)",
    "top-label": """if predicted is None:
        raise ValueError("Pass each row's predicted class: frame[COLUMNS], or predicted=.")
    top, highest = predicted, q""",
}


def constants(form: Policy) -> dict[str, Any]:
    match form:
        case policies.Threshold():
            return {"THRESHOLD": form.cut}
        case policies.EitherClass() | policies.PerClass() | policies.PerTag():
            return {"THRESHOLDS": class_cuts(form).tolist()}
        case policies.Band():
            return {"FLAG_FROM": cut_of(form.flag), "CLEAR_UP_TO": cut_of(form.clear)}
        case policies.LeastCost():
            return {"COSTS": [list(map(float, row)) for row in form.costs]}
    assert_never(form)


def selection(form: Policy) -> tuple[str, str]:
    """What `predict` returns, in words and as an expression of q."""
    if isinstance(form, policies.PerTag):
        return "each row and tag that reaches the tag's entry of THRESHOLDS", "q >= THRESHOLDS"
    if not isinstance(form, policies.Threshold):
        if form.kind == "binary":
            return "each row that is decided as CLASSES[1]", f"{_call(form)} == 1"
        return "each row that is given a class", f"{_call(form)} >= 0"
    index = form.index
    whose = "the" if index is None else f"CLASSES[{index}]'s"
    if form.kind != "multiclass":
        score = "1 - q" if index == 0 else "q"
    elif index is None:
        score, whose = "q.max(axis=1)", "the highest"
    else:
        score = f"q[:, {index}]"
    words = f"each row where {whose} calibrated probability reaches THRESHOLD"
    return words, f"{score} >= THRESHOLD"


def class_names(form: Policy) -> str:
    return f"np.array([*CLASSES, None], dtype=object)[{_call(form)}]"


def decider(form: policies.Threshold | ClassPolicy) -> str:
    about = '"""Each row\'s index in CLASSES, or -1 for review."""'
    return "\n    ".join([f"def {_call(form)}:", about, *_statements(form)])


def _call(form: Policy) -> str:
    return "_decide(q, predicted)" if form.kind == "top-label" else "_decide(q)"


def _statements(form: policies.Threshold | ClassPolicy) -> list[str]:
    match form:
        case policies.Threshold(index=index):
            selected = selection(form)[1]
            if form.kind == "binary":
                return [f"return np.where({selected}, {'0, 1' if index == 0 else '1, 0'})"]
            if index is not None:
                return [f"return np.where({selected}, {index}, -1)"]
            return [_TOP[form.kind], "return np.where(highest >= THRESHOLD, top, -1)"]
        case policies.EitherClass() | policies.PerClass():
            return [
                _TOP[form.kind],
                "return np.where(highest >= np.array(THRESHOLDS)[top], top, -1)",
            ]
        case policies.Band():
            return ["return np.where(q >= FLAG_FROM, 1, np.where(q <= CLEAR_UP_TO, 0, -1))"]
        case policies.LeastCost():
            return [
                "expected = q @ np.array(COSTS)  # a column per class, then one for review if any",
                f"least = expected <= expected.min(axis=1, keepdims=True) + {float(form.tie)!r}",
                "action = least.argmax(axis=1)",
                "return np.where(action < len(CLASSES), action, -1)",
            ]
    assert_never(form)
