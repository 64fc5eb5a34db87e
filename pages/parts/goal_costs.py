"""The controls of the least-cost goal, and the costs that they give."""

from typing import Any

import streamlit as st

from calib_core import Predictions
from calib_core.reading import read_costs

from . import uploads
from .workspace import cached, file_key, kept, setting, workspace

LABELS = {"fp": "A false positive", "fn": "A false negative", "review": "A review"}
DEFAULTS = {"fp": 1.0, "fn": 10.0, "review": None}
MATRIX = "costs"  # the upload's slot


def ask(data: Predictions, of_class: str | None) -> None:
    by_matrix = _is_by_matrix(data, of_class)
    for name in _cost_names(data, of_class):
        label = "A wrong class" if name == "fn" and by_matrix else LABELS[name]
        st.number_input(
            f"{label} costs",
            min_value=0.0,
            value=DEFAULTS[name],
            step=1.0,
            format="%g",
            placeholder="no review",
            width=170,
            **kept(file_key(f"cost-{name}")),
        )
    if by_matrix:
        with st.popover("Cost matrix"):
            uploads.uploader("Upload a cost matrix", file_key(MATRIX))
            st.caption(
                "A header that names each decided class, and a row per true class that starts with "
                "its name. A last column may be named review."
            )


def given(data: Predictions, of_class: str | None) -> Any:
    """The `costs` of `fit`."""
    names = _cost_names(data, of_class)
    typed = {name: setting(file_key(f"cost-{name}"), DEFAULTS[name]) for name in names}
    costs = {name: cost for name, cost in typed.items() if cost is not None}
    if not _is_by_matrix(data, of_class):
        return costs
    if upload := workspace().uploads.get(file_key(MATRIX)):
        return cached(MATRIX, upload, lambda: read_costs(upload.file.content)).assign(**costs)
    review = [costs["review"]] if "review" in costs else []
    return [
        [0 if decided == true else costs["fn"] for decided in data.classes] + review
        for true in data.classes
    ]


def _is_by_matrix(data: Predictions, of_class: str | None) -> bool:
    return data.kind == "multiclass" and of_class is None


def _cost_names(data: Predictions, of_class: str | None) -> list[str]:
    if not _is_by_matrix(data, of_class):
        return ["fp", "fn", "review"] if data.kind == "binary" else ["fp", "fn"]
    return ["review"] if file_key(MATRIX) in workspace().uploads else ["fn", "review"]
