"""Put answers, notes, tables and figures on the page.

Markdown would interpret a user's class and column names, so whatever may hold them goes through
st.text or a data frame, which are literal.
"""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from calib_core import CalibrationError

from .glossary import HELP

NOTES_IN_VIEW = 2
WIDTHS = {"Standing": 135}  # Streamlit sizes a column by its usual cell, and clips the long one
# Messages name the command line's flags; on screen these controls stand for them.
CONTROLS = {
    "--labels-file": "Labels file",
    "--label": "True label",
    "--scores": "Scores",
    "--predicted": "Predicted class",
    "--scale": "Scale",
    "--positive": "Positive class",
    "--count": "Count",
}
_FLAG = re.compile("|".join(CONTROLS))


def tighten_layout() -> None:
    """Make room for a page's answer and its figure on a laptop screen."""
    st.html(
        "<style>.stMainBlockContainer { padding: 4rem 2.5rem 3rem }"
        ".stMain h4 { font-size: 1.25rem; font-weight: 400; line-height: 1.35; padding-top: 0 }"
        "[data-testid=stSidebarHeader] { height: 3.5rem; margin-bottom: 0 }"
        "[data-testid=stSidebarHeader]::before { content: 'Calibration dashboard'; "
        "font-size: 1.15rem; font-weight: 700; white-space: nowrap }"
        "[data-testid=stMetricValue] { font-size: 1.35rem }"
        "[class*=st-key-aside] [data-testid=stText] span "
        "{ font-size: .875rem; opacity: .85 }</style>"
    )


def answer(sentence: str) -> None:
    """The page's headline. It must hold no text of the user's."""
    lead, colon, rest = sentence.partition(": ")
    st.markdown(f"#### **{lead}{colon.strip()}** {rest}", anchors=False)


def aside(sentence: str, key: str = "") -> None:
    """Small, literal text."""
    st.container(key=f"aside-{key or hash(sentence)}").text(sentence)


def problem(title: str, message: str) -> None:
    with st.container(border=True, gap="xsmall"):
        st.markdown(f":red[:material/error: **{title}**]")
        st.text(_FLAG.sub(lambda flag: f"“{CONTROLS[flag[0]]}”", message))


def notes(items: Iterable[str]) -> None:
    """The first notes in view, and the rest a click away."""
    distinct = list(dict.fromkeys(items))
    if not distinct:
        return
    with st.container(border=True, gap="xsmall"):
        for note in distinct[:NOTES_IN_VIEW]:
            st.container(key=f"aside-note-{hash(note)}").text(f"⚠ {note}")
        if rest := distinct[NOTES_IN_VIEW:]:
            with st.expander(f"{len(rest)} more", type="compact"):
                for note in rest:
                    aside(f"⚠ {note}")


def table(frame: pd.DataFrame, formats: dict[str, str] | None = None, **more: Any) -> None:
    """A table whose headings explain themselves on hover."""
    config = {
        name: st.column_config.Column(help=HELP[name], width=WIDTHS.get(name))
        for name in frame
        if name in HELP
    }
    for name, pattern in (formats or {}).items():
        config[name] = st.column_config.NumberColumn(format=pattern, help=HELP.get(name))
    st.dataframe(frame, hide_index=True, column_config=config, placeholder="–", **more)


def chart(figure: go.Figure, key: str) -> None:
    st.plotly_chart(figure, key=key, config={"displaylogo": False, "showSendToCloud": False})


def details(label: str) -> Any:
    """An expander to fill only if it is `.open`: hidden content would slow every redraw."""
    return st.expander(label, key=f"details-{label}", on_change="rerun")


def choice(label: str, options: list[str], key: str) -> str:
    """A row of buttons, of which one is always on."""
    chosen = st.segmented_control(
        label,
        options,
        default=options[0],
        required=True,
        key=key,
        label_visibility="collapsed",
        persist_state="session",
    )
    return chosen or options[0]


@contextmanager
def errors_shown(title: str = "That cannot be done yet") -> Iterator[None]:
    """Turn an error into a message that says what to do next."""
    try:
        yield
    except CalibrationError as error:
        problem(title, str(error))
    except MemoryError:
        problem("Out of memory", "Upload a sample of the rows, or a summary (see Export).")
    except Exception:
        logging.getLogger(__name__).exception("A page failed")
        problem(
            "Something went wrong on our side",
            "Your data and settings are still here. Try another page or setting; the terminal "
            "that runs the app has the details.",
        )
