"""A reliability diagram with its figures beside it."""

from collections.abc import Mapping
from html import escape

import pandas as pd
import streamlit as st

from calib_core.display import figures
from calib_core.measures import Evaluation, bin_free

from .glossary import HELP
from .workspace import file_key, kept

WIDEST = 960  # pixels; on a wider screen the figures would drift away from the diagram
# Plain HTML redraws faster than a data frame, and needs no scrolling to be read.
STYLE = (
    "<style>.figures { width: 100%; border-collapse: collapse; font-size: .9rem } "
    ".figures :is(th, td) { padding: .3rem 0 .3rem .5rem; text-align: right; "
    "border-bottom: 1px solid #8884 } .figures th { font-weight: 600 } "
    ".figures :is(th, td):first-child { text-align: left; padding-left: 0 } "
    ".figures td { font-variant-numeric: tabular-nums } "
    ".figures abbr { text-decoration: underline dotted #8889; cursor: help }</style>"
)


def probability_axis(evaluation: Evaluation | None = None) -> figures.ProbabilityAxis:
    """A switch that starts on where a linear axis would hide what the evaluation found."""
    name = "Log-odds axis"
    starts_on = evaluation is not None and evaluation.needs_log_odds
    key = file_key(f"log-odds-{starts_on}")
    return figures.ProbabilityAxis(st.toggle(name, starts_on, help=HELP[name], **kept(key)))


def key_figures(table: pd.DataFrame) -> None:
    """A small table. The terms in its first column explain themselves on hover."""
    head = "".join(f"<th>{escape(name)}</th>" for name in ["", *table.columns[1:]])
    rows = "".join(
        f'<tr><td><abbr title="{escape(HELP.get(term, term))}">{escape(term)}</abbr></td>'
        + "".join(f"<td>{escape(cell)}</td>" for cell in cells)
        + "</tr>"
        for term, *cells in table.itertuples(index=False)
    )
    st.html(f'{STYLE}<table class="figures"><tr>{head}</tr>{rows}</table>')


def brier_parts(evaluations: Mapping[str, Evaluation]) -> pd.DataFrame:
    parts = ["Miscalibration", "Discrimination", "Uncertainty"]
    columns = {
        heading: [f"{getattr(bin_free(each.data), part.lower()):.4f}" for part in parts]
        for heading, each in evaluations.items()
    }
    return pd.DataFrame({"Figure": parts, **columns})
