"""A file's first rows."""

import html

import streamlit as st

from calib_core.reading import Role, Table

ROWS = 4
MAX_COLUMNS = 18
MAX_CHARACTERS = 200


def rows(table: Table, roles: dict[str, Role] | None = None) -> None:
    """The first rows of the first columns, with nothing to change."""
    names = table.names[:MAX_COLUMNS]
    columns = [column(table, name, roles[name] if roles else None) for name in names]
    st.html(f"<div class='columns'>{''.join(columns)}</div>")


def column(table: Table, name: str, role: Role | None) -> str:
    """HTML for one column: what it is read as, its name and its first cells."""
    lines = [_line("small", role.text)] if role else []
    lines.append(_line("b", name))
    for row in range(min(ROWS, table.rows)):
        lines.append(_line("span", table.columns[name].cell(row)))
    look = "column used" if role and role.setting else "column"
    return f"<div class='{look}'>{''.join(lines)}</div>"


def _line(tag: str, content: str) -> str:
    content = html.escape(content[:MAX_CHARACTERS])
    return f"<{tag} title='{content}'>{content or '&nbsp;'}</{tag}>"
