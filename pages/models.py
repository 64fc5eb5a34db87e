"""Which model should I ship?"""

from dataclasses import replace
from functools import partial

import streamlit as st

from calib_core.decisions import Goal, goal_of
from calib_core.display import captions, figures, tables
from calib_core.study import ModelComparison
from calib_core.util import percent
from pages.parts import diagram, file_panel, text
from pages.parts.goal import last_usable
from pages.parts.workspace import current, file_key, kept, pick_model

analysis = current()
has_tags = analysis.data.kind == "multilabel"
has_plain_scores = any(data.scale == "score" for data in analysis.source.models.values())


def headline(ranked: ModelComparison) -> None:
    text.answer(ranked.reason, "good" if ranked.has_winner else "unclear")
    about = [ranked.details, captions.raw_winner(ranked.table), ranked.description]
    text.aside(" ".join(filter(None, about)))


def ask_model(ranked: ModelComparison) -> None:
    names = list(ranked.entries)
    key = file_key(f"pick-{analysis.model}")  # so that it follows a pick made in the sidebar
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Model on the other pages",
            names,
            names.index(analysis.model),
            key=key,
            on_change=lambda: pick_model(st.session_state.pop(key)),
            width=260,
        )
        if analysis.model != ranked.recommended:
            st.button("Use the best", on_click=pick_model, args=(None,))


def is_one_threshold(goal: Goal) -> bool:
    """Whether the goal is one precision or recall, at which the models can be compared."""
    if goal.metric not in ("precision", "recall"):
        return False
    if goal.each_class or goal.each_segment or goal.class_targets or goal.npv:
        return False
    return not has_tags or goal.of_class is not None


def target() -> Goal | None:
    """The Thresholds page's goal if it suits, or else a precision that is set here."""
    goal = last_usable()
    if goal and is_one_threshold(goal):
        asked = f"{percent(goal.target or 0)} {goal.metric}"
        text.aside(f"The target is the {asked} of the Thresholds page.")
        return goal
    tag = None
    with st.container(horizontal=True):
        precision = st.number_input(
            "Recall at a precision of (%)",
            min_value=1.0,
            max_value=100.0,
            value=None,
            step=1.0,
            format="%g",
            placeholder="such as 90",
            width=220,
            **kept(file_key("models-precision")),
        )
        if has_tags:
            classes = analysis.data.classes
            tag = st.selectbox("For the tag", classes, width=220, **kept(file_key("models-tag")))
    if precision is None:
        return None
    return goal_of(precision=round(precision / 100, 10), of_class=tag)


def standings(ranked: ModelComparison) -> None:
    table = analysis.cached("models table", ranked, lambda: ranked.table)
    hidden = ["Brier", "Method"]
    if ranked.goal:  # there is no room for all, and the picture has the differences
        hidden = ["Brier", "Above the best", "95% interval", "AUC"]
    shown = tables.models_table(table).drop(columns=hidden)
    text.table(shown, row_height=26, height="content")


def curves(ranked: ModelComparison) -> None:
    best = ranked.entries[ranked.recommended]
    with st.container(horizontal=True, vertical_alignment="center"):
        if has_plain_scores:
            is_calibrated = True  # a plain score has no place on a reliability diagram
        else:
            is_calibrated = text.choice("Probabilities", ["Raw", "Calibrated"], "models") != "Raw"
        axis = diagram.probability_axis(best.calibrated)
    left, right = st.columns(2, width=diagram.WIDEST)
    with left:
        text.chart(figures.models.reliabilities(ranked, axis, is_calibrated), "models-reliability")
        st.caption("Nearer the dashed line is better calibrated.")
    with right:
        draw = partial(figures.models.precision_recall, ranked)
        text.chart(analysis.cached("precision-recall", ranked, draw), "precision-recall")
        st.caption("Nearer the top right ranks better. Drawn after calibration.")
    if len(ranked.entries) > figures.models.MAX_CURVES:
        st.caption(f"The curves are those of the best {figures.models.MAX_CURVES} models.")


def compare(ranked: ModelComparison) -> None:
    text.chart(figures.models.losses(ranked), "models-loss")
    if has_plain_scores:
        st.caption("A 95% interval that crosses the best model's line is a tie.")
    else:
        st.caption(captions.LOSSES)
    ask_model(ranked)
    goal = target()
    at_target = analysis.cached("at target", (ranked, goal), partial(replace, ranked, goal=goal))
    standings(at_target)
    curves(at_target)
    text.notes(ranked.notes)


def add_model() -> None:
    if analysis.source.example:
        st.caption("To compare your own models, first upload one's predictions in the sidebar.")
    elif analysis.source.tests:
        st.caption("To add a model from another file, first remove the test file in the sidebar.")
    else:
        with st.container(width=480):
            file_panel.model_uploader("page")


top, body, foot = st.container(gap="xsmall"), st.container(), st.container()
with foot:
    add_model()
if len(analysis.studies) == 1:
    with top:
        text.answer("There is one model here. Add another to see which to ship.")
        st.caption("One file can also hold several models, with a column of scores for each.")
    text.next_step("thresholds", "Choose a threshold for this model")
elif ranked := analysis.rank():
    with top:
        headline(ranked)
    with body:
        compare(ranked)
    text.next_step("thresholds", "Choose a threshold for this model")
else:
    with top:
        text.waiting("Comparing models…")
