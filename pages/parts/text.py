"""Put answers, questions, notes, tables and figures on the page.

Markdown would interpret a user's class and column names, so whatever may hold them is escaped, or
goes through st.text or a data frame, which are literal.
"""

import html
import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from calib_core import CalibrationError
from calib_core.display import figures
from calib_core.util import Note, Setting, worded

from .controls import button_text, control_name, reading_setting
from .glossary import HELP
from .layout import numbered_key, page_file, places
from .workspace import FIT, kept, workspace

State = Literal["good", "bad", "unclear"]
Message = str | CalibrationError
Accept = Callable[[Setting], None]

NOTES_IN_VIEW = 3
TEXT_COLUMNS = ("Standing", "Verdict", "Verdict after", "Value", "Class", "Tag", "Group", "Model")
WIDE_TEXT = 32  # characters


def answer(sentence: str, state: State | None = None) -> None:
    """The page's headline, whose colour and icon show its state. It may hold users' text."""
    _headline(plain(sentence), state or "neutral")


def waiting(sentence: str = "Comparing methods…") -> None:
    """The headline of a page whose answer needs fits that have not ended."""
    _headline(sentence, "waiting")


def question(message: Message, slot: str = FIT, accept: Accept | None = None) -> None:
    """The page's headline as a question, with a button for each answer that the message offers."""
    note = _note_of(message)
    _headline(note.cause, "question")
    if note.fix:
        st.text(plain(Note("", note.fix, *note.settings)))
    offers(note, slot, accept)


def _headline(sentence: str, kind: str) -> None:
    st.html(f'<h4 class="answer {kind}">{html.escape(sentence)}</h4>')


def next_step(page: str, words: str, width: Literal["stretch", "content"] = "stretch") -> None:
    """A link to the page that comes next. The words are Markdown, so never a user's text."""
    st.container(key=numbered_key("next-step"), width=width).page_link(
        page_file(page), label=words, icon=":material/arrow_forward:", icon_position="right"
    )


def plain(message: Message) -> str:
    """The message with its settings named as the controls are."""
    return worded(message, control_name)


def aside(sentence: str) -> None:
    """Small, literal text."""
    st.container(key=numbered_key("aside")).text(plain(sentence))


def problem(title: str, message: Message, slot: str = FIT) -> None:
    """An error, under a title of ours."""
    with st.container(border=True, gap="xsmall"):
        st.markdown(f":red[:material/error: **{title}**]")
        st.text(plain(message))
        offers(message, slot)


def has_answers(message: Message, slot: str = FIT) -> bool:
    """Whether the message is a question that a button can answer."""
    return bool(_actions(message, slot, None))


def offers(message: Message, slot: str = FIT, accept: Accept | None = None) -> None:
    """A button for each value that the message suggests.

    Reading settings go to the slot's upload, and others to `accept`.
    """
    actions = _actions(message, slot, accept)
    if not actions:
        return
    with st.container(horizontal=True, gap="xsmall"):
        for offer, action in actions.items():
            # With the offer in its key, a late click cannot land on the next question's button.
            key = numbered_key(f"offer-{hash(str(offer))}")
            st.button(button_text(offer), key=key, on_click=action)


def _actions(
    message: Message, slot: str, accept: Accept | None
) -> dict[Setting, Callable[[], None]]:
    space = workspace()
    actions: dict[Setting, Callable[[], None]] = {}
    for offer in _note_of(message).settings:
        owner, name = reading_setting(offer.name, slot)
        # "models" is a switch here, though the core can only name the call that does it.
        value = True if (owner, name) == (FIT, "models") else offer.value
        if value is None:
            continue
        if name is None:
            if accept:
                actions[offer] = partial(accept, offer)
        elif owner in space.uploads:
            actions[offer] = partial(space.change, owner, space.uploads[owner].file, name, value)
    return actions


def _note_of(message: Message) -> Note:
    return message.note if isinstance(message, CalibrationError) else Note(message)


def notes(items: Iterable[str], slot: str = FIT, accept: Accept | None = None) -> None:
    """The first notes in view, and the rest a click away. All that offer a button are in view."""
    distinct = [note for note in dict.fromkeys(items) if note]
    if not distinct:
        return
    with_buttons = [note for note in distinct if _actions(note, slot, accept)]
    others = [note for note in distinct if note not in with_buttons]
    room = max(NOTES_IN_VIEW - len(with_buttons), 0)
    in_view, hidden = with_buttons + others[:room], others[room:]
    with st.container(border=True, gap="xsmall", key=numbered_key("aside-notes")):
        for note in in_view:
            st.text(f"⚠ {plain(note)}")
            offers(note, slot, accept)
        if hidden:
            with st.expander(f"{len(hidden)} more", type="compact"):
                st.text("\n".join(f"⚠ {plain(note)}" for note in hidden))


def table(frame: pd.DataFrame, formats: dict[str, str] | None = None, **options: Any) -> None:
    """A table whose headings explain themselves on hover."""
    config = {
        name: st.column_config.Column(help=HELP.get(name), width=_width(frame[name]))
        for name in frame
        if name in HELP or name in TEXT_COLUMNS
    }
    for name, pattern in (formats or {}).items():
        config[name] = st.column_config.NumberColumn(format=pattern, help=HELP.get(name))
    st.dataframe(frame, hide_index=True, column_config=config, placeholder="–", **options)


def _width(cells: pd.Series) -> int | None:
    """Pixels for a column of words. Streamlit sizes it by its usual cell, and clips longer ones."""
    if cells.name not in TEXT_COLUMNS:
        return None
    longest = max((len(str(cell)) for cell in cells), default=0)
    if longest <= len(str(cells.name)):  # the heading leaves room enough
        return None
    return 20 + 6 * min(longest, WIDE_TEXT)


def chart(figure: go.Figure, key: str, downloads: bool = True) -> None:
    """`downloads` says whether the figure's own toolbar offers it as a file."""
    st.plotly_chart(figure, key=key, config=figures.config(figure, key, downloads))


def details(label: str, key: str | None = None) -> Any:
    """An expander to fill only if it is `.open`: hidden content would slow every redraw."""
    return st.expander(label, key=key or f"details-{label}", on_change="rerun")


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
def errors_shown(title: str) -> Iterator[None]:
    """Turn an error in one part of a page into a message in its place."""
    try:
        yield
    except CalibrationError as error:
        problem(title, error)


@contextmanager
def failures_shown() -> Iterator[None]:
    """Turn whatever ends a page early into a message at its top."""
    top = places().messages
    try:
        yield
    except CalibrationError as error:
        with top:
            if has_answers(error):
                question(error)
            else:
                problem("That cannot be done yet", error)
    except CancelledError:
        st.stop()  # a later run, with other settings, has taken over
    except MemoryError:
        with top:
            problem("Out of memory", "Upload a sample of the rows, or a summary (see Export).")
    except Exception:
        logging.getLogger(__name__).exception("A page failed")
        with top:
            problem(
                "Something went wrong on our side",
                "Your data and settings are still here. Try another page or setting; the terminal "
                "that runs the app has the details.",
            )
