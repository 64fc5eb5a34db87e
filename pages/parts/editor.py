"""A file's first rows with each column's role above it, and every other reading setting."""

import html
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import streamlit as st

from calib_core import CalibrationError
from calib_core.data import SCALES
from calib_core.reading import ROLES, Hints, Role, Table, column_roles, score_names, with_role

from . import uploads
from .controls import label_of
from .files import LABELS, Upload
from .workspace import FIT, MODEL, cached, workspace

ROWS, MAX_COLUMNS, COLUMN_WIDTH = 4, 18, 148
MAX_CLASSES = 1000  # listed; others can be typed
GUESS = "work it out"
ROLE_NAMES = {None: "Other"} | {role: label_of(role) for role in ROLES} | {"scores": "Score"}
ENCODINGS = ("utf-8", "utf-16", "cp1250", "cp1251", "cp1252", "cp932", "cp949", "gb18030", "big5")
HELP = {
    "scale": "Logits are scores before a sigmoid or softmax.",
    "positive": "With two classes: the one that a score speaks for.",
    "multilabel": "Whether a row can have several true classes, each with a score of its own.",
    "ignore": "Labels or scores that mean “no value”, such as -100. Type one and press Enter.",
    "clip": "Move scores that are a little outside their range to its ends.",
    "join": "The id that matches rows between the files.",
    "model": "Read one model of a file that holds several.",
    "day_first": "Whether 01/02/2024 is in February (day first) or in January.",
}


@dataclass(frozen=True)
class Editor:
    slot: str
    upload: Upload
    hints: Hints  # as the reader gets them
    like: Any = None

    def draw(self) -> None:
        try:
            table = self.upload.table
        except CalibrationError:
            with st.container(horizontal=True):
                self._format(self.upload, None)
            return
        labels = None
        with suppress(CalibrationError):
            labels = self.upload.labels_table
        find = partial(column_roles, table, self.hints, labels, like=self.like)
        roles = cached(("roles", self.slot), (self.upload, self.hints, self.like), find)
        self._columns(table, roles, labels is not None)
        classes = self._classes(table, roles, labels)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            self._settings(table, roles, classes)
            self._format(self.upload, table)
        self._several_columns(table, classes)
        if self.upload.labels:
            self._labels(self.upload.labels, labels)
        if self.upload.hints != Hints() or self.upload.models:
            st.button("Undo my reading settings", f"{self.slot}-undo", on_click=self._undo)

    def _columns(self, table: Table, roles: dict[str, Role], has_labels_file: bool) -> None:
        names = list(roles)
        if len(names) > MAX_COLUMNS:
            names = self._some_of(names, roles)
        options = [role for role in ROLE_NAMES if role != ("label" if has_labels_file else "join")]
        with st.container(horizontal=True, gap="xsmall"):
            for name in names:
                role = roles[name].setting
                with st.container(width=COLUMN_WIDTH, gap=None):
                    _controlled(
                        st.selectbox,
                        f"Role of column {table.names.index(name) + 1}",
                        f"{self.slot}-role-{table.names.index(name)}",
                        role or "",
                        partial(self._set_role, roles, name),
                        options=[each or "" for each in dict.fromkeys([*options, role])],
                        format_func=lambda each: ROLE_NAMES[each or None],
                        label_visibility="collapsed",
                    )
                    st.html(_cells(table, name, roles[name]))

    def _some_of(self, names: list[str], roles: dict[str, Role]) -> list[str]:
        """A page of a wide table. Columns with a role come first, and scores last among those."""
        names = sorted(names, key=lambda n: (not roles[n].setting, roles[n].setting == "scores"))
        start = st.selectbox(
            "Columns shown",
            range(0, len(names), MAX_COLUMNS),
            format_func=lambda i: f"{i + 1} to {min(i + MAX_COLUMNS, len(names))} of {len(names)}",
            key=f"{self.slot}-page-{self.upload.file.key}",
            width=220,
        )
        return names[start : start + MAX_COLUMNS]

    def _set_role(self, roles: dict[str, Role], column: str, role: str) -> None:
        hints = with_role(self.upload.hints, roles, column, role or None)
        if roles[column].setting == "label" and hints.label is None:
            hints = hints.changed(label="")  # or the same column would be guessed again
        if hints.label != self.upload.hints.label:
            hints = hints.changed(positive=None)
        workspace().uploads[self.slot] = replace(self.upload, hints=hints)

    def _settings(self, table: Table, roles: dict[str, Role], classes: list[str]) -> None:
        self._select("scale", SCALES)
        self._select("positive", classes, accept_new_options=True)
        if self.like is None:
            self._select("multilabel", (True, False), {True: "yes", False: "no"})
        if (
            any(role.setting == "time" for role in roles.values())
            or self.hints.day_first is not None
        ):
            self._select("day_first", (True, False), {True: "day first", False: "month first"})
        has_others = self.slot == FIT and any(s.startswith(MODEL) for s in workspace().uploads)
        if self.upload.labels or has_others:
            self._select("join", ("", *table.names), {"": "none, by position"})
        if self.hints.model is not None:
            self._select("model", (), {"": "all rows as one"}, accept_new_options=True)
        self._select("clip", (True,), {True: "yes"}, placeholder="no")
        ignored = list(self.hints.ignore or ())
        more: dict[str, Any] = {"placeholder": "nothing", "accept_new_options": True}
        self._control(st.multiselect, "ignore", ignored, options=ignored, **more)

    def _classes(self, table: Table, roles: dict[str, Role], labels: Table | None) -> list[str]:
        """The values of the column that is now the true label."""
        names = [name for name, role in roles.items() if role.setting == "label"]
        if labels:
            table, names = labels, list(score_names(self.hints.label) or labels.names[-1:])
        column = table.find(names[0]) if len(names) == 1 else None
        with suppress(CalibrationError):
            return sorted(column.categories.names)[:MAX_CLASSES] if column else []
        return []

    def _format(self, upload: Upload, table: Table | None, prefix: str = "") -> None:
        if table and len(table.sheets) > 1:
            self._control(st.selectbox, f"{prefix}sheet", table.sheet, options=table.sheets)
        if (table is None or table.encoding) and upload.file.content:
            given = upload.hints.encoding
            self._control(
                st.selectbox,
                f"{prefix}encoding",
                given,
                options=list(dict.fromkeys(filter(None, [*ENCODINGS, given]))),
                index=None,
                placeholder=table.encoding if table else GUESS,
                accept_new_options=True,
            )

    def _several_columns(self, table: Table, classes: list[str]) -> None:
        """A list makes no sense until it is complete, so these wait for their button."""
        key = f"{self.slot}-lists-{hash(self.hints)}"

        def take() -> None:
            for name in ("scores", "classes"):
                workspace().change(self.slot, name, st.session_state[f"{key}-{name}"])

        box = st.expander("Several score columns, and the class of each", type="compact")
        with box, st.form(key, border=False):
            st.multiselect(
                label_of("scores"),
                list(dict.fromkeys([*table.names, *(self.hints.scores or ())])),
                self.hints.scores,
                key=f"{key}-scores",
                placeholder=GUESS,
                help="One column per class or tag, or one per model.",
            )
            known = self.like.classes if self.like else classes
            st.multiselect(
                label_of("classes"),
                list(dict.fromkeys([*known, *(self.hints.classes or ())])),
                self.hints.classes,
                key=f"{key}-classes",
                placeholder=GUESS,
                help="In the order of the scores. Type a class that is not listed.",
                accept_new_options=True,
            )
            st.form_submit_button("Read it this way", on_click=take)

    def _labels(self, upload: Upload, table: Table | None) -> None:
        with st.container(border=True):
            uploads.labels_uploader(self.slot, "editor")
            with st.container(horizontal=True):
                if table:
                    named = [n for n in score_names(self.hints.label) or () if n in table.names]
                    self._control(
                        st.multiselect, "label", named, options=table.names, placeholder=GUESS
                    )
                self._format(upload, table, LABELS)
            if table:
                rows(table)

    def _undo(self) -> None:
        workspace().uploads[self.slot] = Upload(self.upload.file, labels=self.upload.labels)

    def _select(
        self, name: str, options: Sequence[Any], words: dict[Any, str] | None = None, **more: Any
    ) -> None:
        value = getattr(self.hints, name)
        self._control(
            st.selectbox,
            name,
            value,
            options=[each for each in dict.fromkeys([*options, value]) if each is not None],
            index=None,
            format_func=lambda each: (words or {}).get(each, str(each)),
            **{"placeholder": GUESS} | more,
        )

    def _control(self, widget: Callable[..., Any], name: str, value: Any, **more: Any) -> None:
        change = partial(workspace().change, self.slot, name)
        key = f"{self.slot}-{name}"
        _controlled(
            widget, label_of(name), key, value, change, help=HELP.get(name), width=176, **more
        )


def _controlled(
    widget: Callable[..., Any],
    label: str,
    key: str,
    value: Any,
    change: Callable[[Any], None],
    **more: Any,
) -> None:
    """A widget that shows `value`, which the upload holds, and reports a change."""
    st.session_state[key] = value
    widget(label, key=key, on_change=lambda: change(st.session_state[key]), **more)


def rows(table: Table, roles: dict[str, Role] | None = None) -> None:
    """The first rows, with nothing to change."""
    names = table.names[:MAX_COLUMNS]
    columns = (_cells(table, name, roles[name] if roles else None) for name in names)
    st.html(f"<div class='columns'>{''.join(columns)}</div>")


def _cells(table: Table, name: str, role: Role | None) -> str:
    def line(tag: str, content: str) -> str:
        content = html.escape(content[:200])
        return f"<{tag} title='{content}'>{content or '&nbsp;'}</{tag}>"

    cells = (table.columns[name].cell(row) for row in range(min(ROWS, table.rows)))
    lines = [line("small", role.text)] if role else []
    lines += [line("b", name), *(line("span", cell) for cell in cells)]
    return f"<div class='column{' used' if role and role.setting else ''}'>{''.join(lines)}</div>"
