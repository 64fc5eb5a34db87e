"""Which model should I ship?"""

from dataclasses import replace
from functools import partial

import streamlit as st

from calib_core.decisions import Goal, goal_of
from calib_core.display import captions, figures, tables
from calib_core.study import ModelComparison
from calib_core.util import percent
from pages.parts import diagram, text
from pages.parts.goal import last_usable
from pages.parts.workspace import current, kept, pick_model

analysis = current()


def ask_model(ranked: ModelComparison) -> None:
    names = list(ranked.entries)
    key = f"pick-{analysis.key}-{analysis.model}"  # so that it follows a pick made elsewhere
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


def target() -> Goal | None:
    """The Thresholds page's goal if it is one precision or recall, or else a precision set here."""
    goal, has_tags = last_usable(), analysis.data.kind == "multilabel"
    is_plain = goal and goal.metric in ("precision", "recall") and not (goal.each_class or goal.npv)
    if goal and is_plain and (goal.of_class or not has_tags):
        text.aside(
            f"The target is the {percent(goal.target or 0)} {goal.metric} of the Thresholds page."
        )
        return goal
    with st.container(horizontal=True):
        precision = st.number_input(
            "Recall at a precision of (%)",
            *(1.0, 100.0, None, 1.0, "%g"),
            placeholder="such as 90",
            width=220,
            **kept("models-precision"),
        )
        tag = None
        if has_tags:
            classes, key = analysis.data.classes, f"models-tag-{analysis.key}"
            tag = st.selectbox("For the tag", classes, width=220, **kept(key))
    return None if precision is None else goal_of(round(precision / 100, 10), of_class=tag)


def curves(ranked: ModelComparison) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        calibrated = text.choice("Probabilities", ["Raw", "Calibrated"], "models") == "Calibrated"
        axis = diagram.probability_axis(ranked.entries[ranked.recommended].raw)
    left, right = st.columns(2, width=diagram.WIDEST)
    with left:
        text.chart(figures.models.reliabilities(ranked, axis, calibrated), "models-reliability")
        st.caption("Nearer the dashed line is better calibrated.")
    with right:
        draw = partial(figures.models.precision_recall, ranked)
        text.chart(analysis.cached("precision-recall", ranked, draw), "precision-recall")
        st.caption("Nearer the top right ranks better. Drawn after calibration.")
    if len(ranked.entries) > figures.models.MAX_CURVES:
        st.caption(f"The curves are those of the best {figures.models.MAX_CURVES} models.")


def draw(ranked: ModelComparison) -> None:
    text.answer(ranked.reason)
    text.aside(f"{captions.raw_winner(ranked.table)} {ranked.description}")
    text.chart(figures.models.losses(ranked), "models-loss")
    st.caption(captions.LOSSES)
    ask_model(ranked)
    goal = target()
    aimed = analysis.cached("aimed", (ranked, goal), partial(replace, ranked, goal=goal))
    table = analysis.cached("models table", aimed, lambda: aimed.table)
    shown = tables.models_table(table)
    # With a target there is no room for all, and the picture has the differences.
    hidden = ["Brier", *(["Above the best", "95% interval", "AUC"] if goal else ["Method"])]
    text.table(shown.drop(columns=hidden), row_height=26, height="content")
    curves(aimed)
    text.notes(ranked.notes)


if len(analysis.studies) == 1:
    text.answer("There is one model here. Add another to see which to ship.")
elif ranked := analysis.rank():
    draw(ranked)
else:
    text.answer("Comparing models…")
