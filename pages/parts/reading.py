"""Show how a file was read, and let the user correct it."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from calib_core import Predictions
from calib_core.data import SCALES
from calib_core.reading import Hints, Table, roles

from .uploads import one_reader
from .workspace import Upload, workspace

MOST_COLUMNS = 40
GUESS = "(work it out)"
SCORES = "One column, or one column a class."
PREDICTED = "Only where the score is the confidence in a predicted class."


def preview(upload: Upload, data: Predictions | None) -> None:
    rows = upload.table.preview(5).iloc[:, :MOST_COLUMNS]
    if data is not None:
        rows = pd.concat([pd.DataFrame([roles(upload.table, data)])[rows.columns], rows])
    rows.index = ["read as"] * (data is not None) + [""] * (len(rows) - (data is not None))
    st.dataframe(rows)


def score_hints(table: Table) -> Hints:
    """Ask where a new file has its scores, should they not be found by themselves."""
    first, second = st.columns(2)
    scores = first.multiselect("Scores", table.names, placeholder=GUESS, help=SCORES)
    predicted = second.selectbox(
        "Predicted class", table.names, None, placeholder=GUESS, help=PREDICTED
    )
    return Hints(scores=tuple(scores) or None, predicted=predicted)


def _guesses(data: Predictions | None, hints: Hints) -> dict[str, str]:
    """What was found for each role that the user left open."""
    if data is None:
        return {}
    found = {role: getattr(data.output.origin, role) for role in ("label", "predicted", "count")}
    found |= {"scores": ", ".join(data.output.origin.scores[:4]), "scale": data.scale}
    found["positive"] = data.classes[1] if data.kind == "binary" else None
    return {
        role: f"(found: {name or 'none'})"
        for role, name in found.items()
        if getattr(hints, role) is None
    }


def editor(upload: Upload, data: Predictions | None) -> None:
    """The preview, with a choice for each role. `data` is None where the guess failed."""
    preview(upload, data)
    names, hints = upload.table.names, upload.hints
    key, guesses = f"reading-{id(upload)}", _guesses(data, hints)

    def pick(label: str, role: str, options: tuple[str, ...], explanation: str) -> None:
        current = getattr(hints, role)
        choices = [None, *options, *([current] if current and current not in options else [])]
        st.selectbox(
            label,
            choices,
            choices.index(current),
            format_func=lambda name: guesses.get(role, GUESS) if name is None else name or "(none)",
            key=f"{key}-{role}",
            help=explanation,
            accept_new_options=role == "positive",
        )

    def read_again() -> None:
        shown = ("label", "scores", "predicted", "scale", "positive", "count")
        chosen = {role: st.session_state[f"{key}-{role}"] for role in shown}
        chosen["scores"] = tuple(chosen["scores"]) or None
        with one_reader():
            workspace().read(replace(upload, hints=Hints(**chosen)))

    with st.form(key, border=False):
        first, second, third = st.columns(3)
        with first:
            label_names = upload.labels.names if upload.labels else names
            pick("True label", "label", label_names, "The column that says what really happened.")
            pick("Scale", "scale", SCALES, "Logits are scores before a sigmoid or softmax.")
        with second:
            st.multiselect(
                "Scores",
                names,
                hints.scores,
                placeholder=guesses.get("scores", GUESS),
                key=f"{key}-scores",
                help=SCORES,
            )
            classes = data.classes if data and data.kind == "binary" else ()
            pick("Positive class", "positive", classes, "The class that a score speaks for.")
        with third:
            pick("Predicted class", "predicted", ("", *names), PREDICTED)
            pick("Count", "count", ("", *names), "How many rows each row stands for.")
        st.form_submit_button("Read it this way", on_click=read_again, type="primary")
