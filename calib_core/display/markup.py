"""Pieces of HTML for the report and for notebooks. Every text is escaped here."""

from collections.abc import Iterable
from html import escape

import pandas as pd


def answer(sentence: str) -> str:
    return f"<p><strong>{_literal(escape(sentence))}</strong></p>"


def paragraph(text: str) -> str:
    return f"<p>{_literal(escape(text.strip()))}</p>" if text.strip() else ""


def bullets(items: Iterable[str]) -> str:
    listed = "".join(f"<li>{_literal(escape(item))}</li>" for item in dict.fromkeys(items))
    return f"<ul>{listed}</ul>" if listed else ""


def table(frame: pd.DataFrame) -> str:
    with pd.option_context("display.max_colwidth", None):
        return _literal(frame.to_html(index=False, border=0, escape=True, na_rep="–"))


def _literal(html: str) -> str:
    """Notebooks typeset what stands between two dollar signs, unless an element parts them."""
    return html.replace("$", "<span>$</span>")
