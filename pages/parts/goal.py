"""The target that the user sets on the Thresholds page, and that Export and the report use."""

import streamlit as st

from calib_core.decisions import Goal

from .glossary import HELP
from .study import Study

TOP_LABEL = "(top label)"


def ask(study: Study) -> tuple[Goal, str | None]:
    data = study.source.data
    metric = st.segmented_control(
        "I need",
        ["Precision", "Recall"],
        default="Precision",
        required=True,
        key="metric",
        help=f"Precision: {HELP['Precision']}\n\nRecall: {HELP['Recall']}",
        persist_state="session",
    )
    target = _percentage("Target (%)", "target", 1.0, 100.0, None)
    confidence = _percentage("Confidence (%)", "confidence", 50.0, 99.99, HELP["Confidence"])
    of_class = None
    if data.kind == "multiclass":
        of_class = st.selectbox(
            "For",
            [None, *data.classes],
            format_func=lambda name: TOP_LABEL if name is None else name,
            key=f"of-class-{study.source.serial}",
            help="Top label: accept the model's answer, or send the row to review. A class: "
            "flag the rows of that class.",
            width=180,
            persist_state="session",
        )
    goal = Goal("recall" if metric == "Recall" else "precision", target, confidence)
    st.session_state["goal"] = goal, of_class, study.source.serial
    return goal, of_class


def last_asked(study: Study) -> tuple[Goal, str | None] | None:
    """The target, if one has been set for this data."""
    goal, of_class, serial = st.session_state.get("goal", (None, None, None))
    return (goal, of_class) if serial == study.source.serial else None


def _percentage(label: str, key: str, low: float, high: float, explanation: str | None) -> float:
    value = st.number_input(
        label, low, high, 95.0, 1.0, "%g", key, explanation, width=140, persist_state="session"
    )
    return round(value / 100, 10)
