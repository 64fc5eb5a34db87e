"""What the user needs: asked on the Thresholds page, and used by every page that shows a policy.

The goal is always built from the controls' kept values, so a value typed just before the page was
left counts too. Every control belongs to the file on screen.
"""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from calib_core import CalibrationError, Predictions
from calib_core.data import holds_dates, is_id
from calib_core.decisions import Goal, goal_of
from calib_core.util import Setting

from . import goal_costs
from .glossary import HELP
from .workspace import current, file_key, kept, set_setting, setting

TARGET, BEST_F, COST = "Reach a target", "Best F1", "Least cost"
REVIEW, SETS, BUDGET = "Review the unsure", "Prediction sets", "Budget"
NEEDS = {
    "binary": [TARGET, BEST_F, COST, REVIEW, BUDGET],
    "multiclass": [TARGET, SETS, BEST_F, COST, BUDGET],
    "top-label": [TARGET, BUDGET],
    "multilabel": [TARGET, BEST_F, COST, BUDGET],
}
PRECISION, RECALL, SPECIFICITY = "Precision", "Recall", "Specificity"
BAND, EITHER, EACH = "Flag and clear", "Either answer", "Each class"
EVERY_CLASS = True  # in the list of classes, where no name can equal it

EXPLANATIONS = {
    TARGET: "Find the threshold that delivers a precision, a recall or a specificity.",
    BEST_F: "Find the threshold with the best balance of precision and recall.",
    COST: "Say what each mistake costs, and take the cheapest action.",
    REVIEW: "Decide the sure rows, and send the others to a person.",
    SETS: "Give each row the few classes that hold the true one.",
    BUDGET: "Select the top rows, up to a share of all.",
    PRECISION: HELP["Precision"],
    RECALL: f"Also called sensitivity. {HELP['Recall']}",
    SPECIFICITY: "Of the negative rows, the share not selected. A specificity of 99% keeps false "
    "positives under 1%.",
    BAND: "Flag at a precision, clear at a negative predictive value, and review the rows between.",
    EITHER: "Accept the likelier class, at one accuracy for both.",
    EACH: "Accept the likelier class, at a precision for each.",
}


@dataclass(frozen=True)
class Percentage:
    """A control for a share."""

    key: str
    label: str
    default: float
    lowest: float = 0.01
    highest: float = 100.0
    help: str | None = None

    def draw(self, label: str | None = None) -> None:
        label = label or self.label
        st.number_input(
            label,
            self.lowest,
            self.highest,
            self.default,
            step=1.0,
            format="%g",
            help=self.help,
            width=max(140, 55 + 6 * len(label)),
            **kept(file_key(self.key)),
        )

    @property
    def share(self) -> float:
        return round(_value(self.key, self.default) / 100, 10)

    @property
    def is_changed(self) -> bool:
        return bool(_value(self.key, self.default) != self.default)


TARGET_SHARE = Percentage("target", "Target (%)", 95.0)
NPV = Percentage(
    "npv",
    "NPV of the cleared (%)",
    95.0,
    help="Negative predictive value: of the rows cleared, the share that are negative.",
)
COVERAGE = Percentage(
    "coverage", "Coverage (%)", 90.0, help="How often a row's set must hold its true class."
)
BUDGET_SHARE = Percentage("budget", "Select at most (%)", 5.0, lowest=0.001)
CONFIDENCE = Percentage("confidence", "Confidence (%)", 95.0, 50.0, 99.99, HELP["Confidence"])


def ask() -> None:
    """Draw the question, and the controls of the chosen goal alone."""
    data = current().data
    if is_set():  # it stays set, even if a control returns to its default
        confirm()
    need = _need(data)
    _buttons("What do you need?", _needs(data), "need")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if need == TARGET:
            _buttons("Measure", _measures(data), "measure")
            TARGET_SHARE.draw()
        elif need == REVIEW:
            _review_controls()
        elif need == SETS:
            COVERAGE.draw()
        elif need == BUDGET:
            BUDGET_SHARE.draw()
        elif need == BEST_F:
            _beta_control()
        if need in (TARGET, REVIEW, SETS):
            CONFIDENCE.draw()
        _class_control(data)
        if need == COST:
            goal_costs.ask(data, _of_class(data))
        if _may_have_segments(data):
            _segment_control(data)
        if _has_rule_per_class(data):
            _own_target_controls(data)


def on_screen() -> Goal:
    """The goal that the controls show, set or not. Raises if its values conflict."""
    data = current().data
    asked = _target_keywords(data)
    if _has_rule_per_class(data):
        own = {name: _own_target(data, name).share for name in _with_own_target(data)}
        asked["each_class"] = own or data.kind != "multilabel"
    if _may_have_segments(data):
        asked["each_segment"] = _value("each-segment")
    goal = goal_of(confidence=CONFIDENCE.share, of_class=_of_class(data), **asked)
    assert goal is not None
    return goal


def is_set() -> bool:
    """Whether the user has accepted the first goal on screen, or changed anything about it."""
    data = current().data
    changes = (
        _need(data) != TARGET,
        _measure(data) != PRECISION,
        TARGET_SHARE.is_changed,
        CONFIDENCE.is_changed,
        _class_choice(data) is not None,
        _value("each-segment") is not None,
        bool(_with_own_target(data)),
    )
    return bool(_value("has-goal")) or any(changes)


def confirm() -> None:
    set_setting(file_key("has-goal"), True)


def last_asked() -> Goal | None:
    """The goal, if the user has set one for this file. Raises if its values conflict."""
    return on_screen() if is_set() else None


def last_usable() -> Goal | None:
    """For pages that can do without a goal whose values conflict."""
    try:
        return last_asked()
    except CalibrationError:
        return None


def accept(offer: Setting) -> None:
    """Take a target that a message suggests."""
    control = {"npv": NPV, "coverage": COVERAGE}.get(offer.name, TARGET_SHARE)
    set_setting(file_key(control.key), round(100 * offer.value, 8))
    confirm()


def _target_keywords(data: Predictions) -> dict[str, Any]:
    need = _need(data)
    if need == TARGET:
        return {_measure(data).lower(): TARGET_SHARE.share}
    if need == REVIEW and _review_way() == BAND:
        return {"precision": TARGET_SHARE.share, "npv": NPV.share}
    if need == REVIEW:
        return {"accuracy" if _review_way() == EITHER else "precision": TARGET_SHARE.share}
    if need == SETS:
        return {"coverage": COVERAGE.share}
    if need == BEST_F:
        return {"fbeta": _value("beta", 1.0)}
    if need == BUDGET:
        return {"budget": BUDGET_SHARE.share}
    return {"costs": goal_costs.given(data, _of_class(data))}


def _value(name: str, default: Any = None) -> Any:
    return setting(file_key(name), default)


def _one_of(options: list[Any], name: str) -> Any:
    """A control's value, or its first option if the other controls no longer allow that."""
    chosen = _value(name)
    return chosen if chosen in options else options[0]


def _buttons(label: str, options: list[str], name: str) -> None:
    if len(options) == 1:
        return
    set_setting(file_key(name), _one_of(options, name))
    about = "\n\n".join(f"**{option}.** {EXPLANATIONS[option]}" for option in options)
    st.segmented_control(
        label, options, required=True, help=about, wrap=True, **kept(file_key(name))
    )


def _needs(data: Predictions) -> list[str]:
    # Where some scores have no labels, only a precision can be known.
    return [TARGET] if data.design.gaps else NEEDS[data.kind]


def _need(data: Predictions) -> str:
    return _one_of(_needs(data), "need")


def _measures(data: Predictions) -> list[str]:
    if data.design.gaps or (data.kind == "top-label" and _class_choice(data) is EVERY_CLASS):
        return [PRECISION]
    if data.kind in ("binary", "multilabel") or _of_class(data) is not None:
        return [PRECISION, RECALL, SPECIFICITY]
    return [PRECISION, RECALL]


def _measure(data: Predictions) -> str:
    return _one_of(_measures(data), "measure")


def _review_way() -> str:
    return _one_of([BAND, EITHER, EACH], "review-way")


def _review_controls() -> None:
    _buttons("How", [BAND, EITHER, EACH], "review-way")
    if _review_way() == BAND:
        TARGET_SHARE.draw("Precision of the flagged (%)")
        NPV.draw()
    else:
        TARGET_SHARE.draw()


def _beta_control() -> None:
    st.number_input(
        "Beta",
        0.01,
        100.0,
        1.0,
        step=0.5,
        format="%g",
        help="1 gives F1. With 2, recall counts twice as much as precision, and with 0.5 half.",
        width=140,
        **kept(file_key("beta")),
    )


def _class_options(data: Predictions) -> list[Any]:
    """What a goal can be for. None is the top label, every tag, or for sets all rows together."""
    need = _need(data)
    if data.kind == "binary":
        return [None]
    if data.kind == "multilabel":
        return [None, *data.classes]
    if need == SETS or (need == TARGET and data.kind == "top-label"):
        return [None, EVERY_CLASS]
    if data.kind == "top-label":
        return [None]
    if need == BEST_F:
        return list(data.classes)
    return [None, EVERY_CLASS, *data.classes] if need == TARGET else [None, *data.classes]


def _class_choice(data: Predictions) -> str | bool | None:
    return _one_of(_class_options(data), f"for-{_need(data)}")


def _of_class(data: Predictions) -> str | None:
    choice = _class_choice(data)
    return choice if isinstance(choice, str) else None


def _class_control(data: Predictions) -> None:
    options, need = _class_options(data), _need(data)
    if len(options) == 1:
        return
    overall = "(top label)"
    if data.kind == "multilabel":
        overall = "(every tag)"
    elif need in (SETS, COST):
        overall = "(all classes)"
    names = {None: overall, EVERY_CLASS: "(each class)"}
    explanation = (
        "Top label: accept the model's answer, or send the row to review. Each class: the target "
        "holds for every class on its own. One class: flag the rows of that class."
    )
    st.selectbox(
        "For",
        options,
        format_func=lambda option: names.get(option, option),
        help=explanation if need == TARGET and data.kind != "multilabel" else None,
        width=170,
        **kept(file_key(f"for-{need}")),
    )


def _has_rule_per_class(data: Predictions) -> bool:
    need = _need(data)
    if need == REVIEW:
        return _review_way() == EACH
    if data.kind == "multilabel":
        return need == TARGET and _of_class(data) is None
    return _class_choice(data) is EVERY_CLASS


def _with_own_target(data: Predictions) -> list[str]:
    return [name for name in _value("own-targets", []) if name in data.classes]


def _own_target(data: Predictions, name: str) -> Percentage:
    common = COVERAGE if _need(data) == SETS else TARGET_SHARE
    return Percentage(f"target-of-{name}", "Its target (%)", common.default)


def _own_target_controls(data: Predictions) -> None:
    label = f"{'Tags' if data.kind == 'multilabel' else 'Classes'} with their own target"
    st.multiselect(label, data.classes, width=260, **kept(file_key("own-targets")))
    for name in _with_own_target(data):
        with st.container(width=170, gap=None):
            st.text(name)  # a widget's label would be read as Markdown
            _own_target(data, name).draw()


def _may_have_segments(data: Predictions) -> bool:
    is_one_cut = _need(data) in (TARGET, BUDGET) and not _has_rule_per_class(data)
    return is_one_cut and data.kind != "multilabel" and data.columns is not None


def _segment_control(data: Predictions) -> None:
    def candidates() -> list[str]:
        assert data.columns is not None
        columns = data.columns.items()
        return [name for name, cells in columns if not (is_id(cells) or holds_dates(cells))]

    if columns := current().cached("segment-columns", (), candidates):
        st.selectbox(
            "In each",
            columns,
            index=None,
            placeholder="(all rows)",
            help="Meet the target in each segment of a column, with a threshold for each.",
            width=170,
            **kept(file_key("each-segment")),
        )
