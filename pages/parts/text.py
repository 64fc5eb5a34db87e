"""Put answers, notes, tables and figures on the page.

Markdown would interpret a user's class and column names, so whatever may hold them goes through
st.text or a data frame, which are literal.
"""

import html
import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from calib_core import CalibrationError
from calib_core.display import figures
from calib_core.util import Note, Setting, worded

from .controls import button_text, control_name, reading_setting
from .glossary import HELP
from .workspace import FIT, kept, workspace

State = Literal["good", "bad", "unclear"]
Accept = Callable[[Setting], None]

STYLE = f"<style>{Path(__file__).with_name('style.css').read_text()}</style>"
NOTES_IN_VIEW = 2
TEXT_COLUMNS = ("Standing", "Verdict", "Class", "Tag", "Group", "Model")
NARROW_TEXT = 12  # characters; Streamlit sizes a column by its usual cell, and clips a longer one


def answer(sentence: str, state: State | None = None) -> None:
    """The page's headline, whose colour and icon show its state. It may hold users' text."""
    st.html(f'<h4 class="answer {state or "neutral"}">{html.escape(plain(sentence))}</h4>')


def waiting(sentence: str = "Comparing methods…") -> None:
    """The headline of a page whose answer needs fits that have not ended."""
    st.html(f'<h4 class="answer waiting">{html.escape(sentence)}</h4>')


def question(
    message: str | CalibrationError, slot: str = FIT, accept: Accept | None = None
) -> None:
    """The page's headline as a question, with a button for each answer that the message offers."""
    note = _note_of(message)
    st.html(f'<h4 class="answer question">{html.escape(note.cause)}</h4>')
    if note.fix:
        st.text(plain(Note("", note.fix, *note.settings)))
    offers(note, slot, accept)


def next_step(page: str, words: str) -> None:
    """A link to the page that comes next. The words are Markdown, so never a user's text."""
    with st.container(key=_unique("next-step")):
        st.page_link(
            page_file(page), label=words, icon=":material/arrow_forward:", icon_position="right"
        )


def page_file(page: str) -> Path:
    return Path(__file__).parents[1] / f"{page}.py"


def _note_of(message: str | CalibrationError) -> Note:
    return message.note if isinstance(message, CalibrationError) else Note(message)


def plain(message: str | CalibrationError) -> str:
    """The message with its settings named as the controls are."""
    return worded(message, control_name)


def aside(sentence: str) -> None:
    """Small, literal text."""
    st.container(key=_unique("aside")).text(plain(sentence))


def problem(title: str, message: str | CalibrationError, slot: str = FIT) -> None:
    with st.container(border=True, gap="xsmall"):
        st.markdown(f":red[:material/error: **{title}**]")
        st.text(plain(message))
        offers(message, slot)
        bring_into_view(plain(message))


def bring_into_view(message: str) -> None:
    """Scroll to the enclosing box when the message first appears, as the page may be scrolled."""
    mark = f"mark{abs(hash(message))}"
    box = f"document.querySelector('.{mark}').closest('.stVerticalBlock')"
    script = f"<script>setTimeout(() => {box}.scrollIntoView({{block: 'nearest'}}), 200)</script>"
    st.html(f"<i class='unseen {mark}'></i>{script}", unsafe_allow_javascript=True)


def offers(
    message: str | CalibrationError,
    slot: str = FIT,
    accept: Accept | None = None,
) -> None:
    """A button for each value that the message suggests.

    Reading settings go to the slot's upload, and others to `accept`.
    """
    actions: dict[Setting, Callable[[], None]] = {}
    for each in _note_of(message).settings:
        target, name = reading_setting(each.name, slot)
        value = True if (target, name) == (FIT, "models") else each.value
        if value is not None and name and target in workspace().uploads:
            actions[each] = partial(workspace().change, target, name, value)
        elif value is not None and not name and accept:
            actions[each] = partial(accept, each)
    if actions:
        with st.container(horizontal=True, gap="xsmall"):
            for each, action in actions.items():
                st.button(button_text(each), _unique("offer"), on_click=action)


def notes(items: Iterable[str], slot: str = FIT, accept: Accept | None = None) -> None:
    """The first notes in view, and the rest a click away.

    Those that offer a setting, and those about the test file, are always in view.
    """
    distinct = list(dict.fromkeys(items))
    urgent = [note for note in distinct if _is_urgent(Note(note))]
    others = [note for note in distinct if note not in urgent]
    if not distinct:
        return
    room = max(NOTES_IN_VIEW - len(urgent), 0)
    with st.container(border=True, gap="xsmall", key=_unique("aside-notes")):
        for note in (*urgent, *others[:room]):
            st.text(f"⚠ {plain(note)}")
            offers(note, slot, accept)
        if rest := others[room:]:
            with st.expander(f"{len(rest)} more", type="compact"):
                st.text("\n".join(f"⚠ {plain(note)}" for note in rest))


def _is_urgent(note: Note) -> bool:
    return "Test file: " in note or any(each.value is not None for each in note.settings)


def start_page() -> None:
    st.html(STYLE)
    st.session_state["drawn"] = 0


def _unique(kind: str) -> str:
    """A key that is the same on each run of a page, however often a text is repeated."""
    st.session_state["drawn"] += 1
    return f"{kind}-{st.session_state['drawn']}"


def table(frame: pd.DataFrame, formats: dict[str, str] | None = None, **more: Any) -> None:
    """A table whose headings explain themselves on hover."""
    config = {
        name: st.column_config.Column(help=HELP.get(name), width=_width(frame[name]))
        for name in frame
        if name in HELP or name in TEXT_COLUMNS
    }
    for name, pattern in (formats or {}).items():
        config[name] = st.column_config.NumberColumn(format=pattern, help=HELP.get(name))
    st.dataframe(frame, hide_index=True, column_config=config, placeholder="–", **more)


def _width(cells: pd.Series) -> int | None:
    longest = min(cells.map(len).max(), 32) if cells.name in TEXT_COLUMNS else 0
    return 16 + 6 * int(longest) if longest > NARROW_TEXT else None


def chart(figure: go.Figure, key: str) -> None:
    st.plotly_chart(figure, key=key, config=figures.config(figure, key))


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
        wrap=True,
        label_visibility="collapsed",
        **kept(key),
    )
    return chosen or options[0]


@contextmanager
def errors_shown(title: str = "That cannot be done yet") -> Iterator[None]:
    """Turn an error into a message that says what to do next."""
    try:
        yield
    except CalibrationError as error:
        problem(title, error)
    except CancelledError:
        st.stop()  # a later run, with other settings, has taken over
    except MemoryError:
        problem("Out of memory", "Upload a sample of the rows, or a summary (see Export).")
    except Exception:
        logging.getLogger(__name__).exception("A page failed")
        problem(
            "Something went wrong on our side",
            "Your data and settings are still here. Try another page or setting; the terminal "
            "that runs the app has the details.",
        )
