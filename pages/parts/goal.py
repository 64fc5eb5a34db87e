"""What the user needs: asked on the Thresholds page, and used by every page that shows a policy.

The goal is always built from the widgets' kept values, so a value typed just before the page was
left counts too.
"""

from typing import Any

import streamlit as st

from calib_core import CalibrationError, Predictions
from calib_core.decisions import Goal, goal_of
from calib_core.reading import read_costs
from calib_core.util import Setting

from . import uploads
from .glossary import HELP
from .workspace import cached, current, kept, set_setting, setting, workspace

TARGET, EACH, BAND = "Precision or recall", "Precision per class", "Review band"
COST, BUDGET = "Least cost", "Budget"
GOALS = {
    "binary": [TARGET, EACH, BAND, COST, BUDGET],
    "multiclass": [TARGET, EACH, COST, BUDGET],
    "top-label": [TARGET, EACH, BUDGET],
    "multilabel": [TARGET, COST, BUDGET],
}
METRICS = {"Precision": "precision", "Recall": "recall", "Either answer": "accuracy"}
EITHER = "Either answer: accept the likelier class at this accuracy, and review the other rows."
NPV = "Negative predictive value: of the rows cleared, the share that are negative."
PERCENTAGES = {  # key: label, default, lowest, highest
    "target": ("Target (%)", 95.0, 0.01, 100.0),
    "npv": ("NPV of the cleared (%)", 99.0, 0.01, 100.0),
    "budget": ("Select at most (%)", 5.0, 0.001, 100.0),
    "confidence": ("Confidence (%)", 95.0, 50.0, 99.99),
}
COSTS = {
    "fp": ("A false positive", 1.0),
    "fn": ("A false negative", 10.0),
    "review": ("A review", None),
}
MATRIX = "costs"  # the upload's slot


def ask() -> None:
    """Draw the question, and the controls of the chosen goal alone."""
    data = current().data
    set_setting(_own("has-goal"), True)
    need = _buttons("What do you need?", GOALS[data.kind], f"need-{data.kind}")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if need == TARGET:
            names = list(METRICS)[: 3 if data.kind == "binary" else 2]
            about = [*(f"{name}: {HELP[name]}" for name in names[:2]), *[EITHER] * (len(names) - 2)]
            _buttons("Measure", names, f"metric-{data.kind}", "\n\n".join(about))
        if need in (TARGET, EACH, BAND):
            _percentage("target", "Precision of the flagged (%)" if need == BAND else None)
            if need == BAND:
                _percentage("npv", about=NPV)
            _percentage("confidence", about=HELP["Confidence"])
        if need == BUDGET:
            _percentage("budget")
        if need == EACH:
            _class_targets(data)
        elif data.kind in ("multiclass", "multilabel"):
            _class_choice(data)
        if need == COST:
            _costs(data)


def last_asked() -> Goal | None:
    """The goal, if one has been set for this file. Raises if its values conflict."""
    if not setting(_own("has-goal")):
        return None
    data = current().data
    need, target = setting(f"need-{data.kind}", TARGET), _share("target")
    asked: dict[str, Any] = {"precision": target}
    if need == TARGET:
        asked = {METRICS[setting(f"metric-{data.kind}", "Precision")]: target}
    elif need == EACH:
        own = {name: _share(_own(f"target-{name}"), target) for name in _with_own_target(data)}
        asked["each_class"] = own or True
    elif need == BAND:
        asked["npv"] = _share("npv")
    else:
        asked = {"budget": _share("budget")} if need == BUDGET else {"costs": _given_costs(data)}
    of_class = None if need == EACH else _chosen_class(data)
    return goal_of(confidence=_share("confidence"), of_class=of_class, **asked)


def last_usable() -> Goal | None:
    """For pages that can do without a goal whose values conflict."""
    try:
        return last_asked()
    except CalibrationError:
        return None


def accept(offer: Setting) -> None:
    """Take a target that a message suggests."""
    set_setting("npv" if offer.name == "npv" else "target", round(100 * offer.value, 8))


def _own(key: str) -> str:
    """The key of a widget whose options come from the file."""
    return f"{key}-{current().key}"


def _buttons(label: str, options: list[str], key: str, about: str | None = None) -> str | None:
    return st.segmented_control(
        label, options, default=options[0], required=True, help=about, wrap=True, **kept(key)
    )


def _percentage(key: str, label: str | None = None, about: str | None = None) -> None:
    name, default, low, high = PERCENTAGES[key]
    width = 60 + 6 * len(label or name) + 20 * bool(about)
    st.number_input(
        label or name, low, high, default, 1.0, "%g", help=about, width=max(width, 140), **kept(key)
    )


def _share(key: str, otherwise: float | None = None) -> float:
    default = PERCENTAGES[key][1] if otherwise is None else 100 * otherwise
    return round(setting(key, default) / 100, 10)


def _class_choice(data: Predictions) -> None:
    every = "(every tag)" if data.kind == "multilabel" else "(top label)"
    explanation = (
        "Top label: accept the model's answer, or send the row to review. A class: flag the rows "
        "of that class."
    )
    st.selectbox(
        "For",
        [None, *data.classes],
        format_func=lambda name: every if name is None else name,
        help=None if data.kind == "multilabel" else explanation,
        width=180,
        **kept(_own("of-class")),
    )


def _chosen_class(data: Predictions) -> str | None:
    name = setting(_own("of-class"))
    return name if data.kind in ("multiclass", "multilabel") and name in data.classes else None


def _class_targets(data: Predictions) -> None:
    st.multiselect(
        "Classes with their own target", data.classes, width=280, **kept(_own("own-targets"))
    )
    for name in _with_own_target(data):
        with st.container(width=140, gap=None):
            st.text(name)  # a widget's label would be read as Markdown
            st.number_input(
                "Its target (%)",
                0.01,
                100.0,
                95.0,
                1.0,
                "%g",
                label_visibility="collapsed",
                **kept(_own(f"target-{name}")),
            )


def _with_own_target(data: Predictions) -> list[str]:
    return [name for name in setting(_own("own-targets"), []) if name in data.classes]


def _by_matrix(data: Predictions) -> bool:
    return data.kind == "multiclass" and _chosen_class(data) is None


def _cost_names(data: Predictions) -> list[str]:
    if _by_matrix(data):
        return ["review"] if _own(MATRIX) in workspace().uploads else ["fn", "review"]
    return list(COSTS)[: 3 if data.kind == "binary" else 2]


def _costs(data: Predictions) -> None:
    for name in _cost_names(data):
        label, default = COSTS[name]
        label = "A wrong class" if name == "fn" and _by_matrix(data) else label
        looks: dict[str, Any] = {"format": "%g", "placeholder": "no review", "width": 170}
        st.number_input(f"{label} costs", 0.0, None, default, 1.0, **looks, **kept(f"cost-{name}"))
    if _by_matrix(data):
        with st.popover("Cost matrix"):
            uploads.uploader("Upload a cost matrix", _own(MATRIX))
            st.caption(
                "A header that names each decided class, and a row per true class that starts with "
                "its name. A last column may be named review."
            )


def _given_costs(data: Predictions) -> Any:
    costs = {name: setting(f"cost-{name}", COSTS[name][1]) for name in _cost_names(data)}
    costs = {name: cost for name, cost in costs.items() if cost is not None}
    if not _by_matrix(data):
        return costs
    if upload := workspace().uploads.get(_own(MATRIX)):
        return cached(MATRIX, upload, lambda: read_costs(upload.file.content)).assign(**costs)
    review, names = [costs["review"]] if "review" in costs else [], data.classes
    return [[costs["fn"] * (true != said) for said in names] + review for true in names]
