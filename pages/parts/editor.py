"""A file's first rows with each column's role above it, and every other reading setting."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import streamlit as st

from calib_core import CalibrationError, Predictions
from calib_core.data import SCALES
from calib_core.reading import (
    ROLES,
    TOKENS,
    Hints,
    Role,
    Table,
    column_roles,
    score_names,
    with_role,
)

from . import preview, uploads
from .controls import label_of, value_text
from .files import LABELS, Upload
from .workspace import FIT, cached, set_setting, workspace

COLUMN_WIDTH, CONTROL_WIDTH = 148, 176  # pixels
MAX_LISTED = 1000  # classes or words to choose from; others can be typed
MAX_LEVELS = 30  # a column with more words is no rating
UNDECIDED = "work it out"
OTHER = ""  # the role of a column that has none
ROLE_NAMES = {OTHER: "Other"} | {role: label_of(role) for role in ROLES} | {"scores": "Score"}
ENCODINGS = ("utf-8", "utf-16", "cp1250", "cp1251", "cp1252", "cp932", "cp949", "gb18030", "big5")
HELP = {
    "scale": "Logits are scores before a sigmoid or softmax. A plain score, such as a rating, a "
    "distance or a word, puts rows in order but states no probability.",
    "positive": "With two classes: the one that a score speaks for.",
    "multilabel": "Whether a row can have several true classes, each with a score of its own.",
    "normalize": "For the probabilities of answer options that leave some out.",
    "tokens": "How a list of token log-probabilities becomes one score.",
    "ignore": "Labels or scores that mean “no value”, such as -100. Type one and press Enter.",
    "clip": "Move scores that are a little outside their range to its ends.",
    "join": "The id that matches rows between the files.",
    "model": "Read one model of a file that holds several.",
    "day_first": "Whether 01/02/2024 is in February (day first) or in January.",
}

Roles = dict[str, Role]


class ListSetting(NamedTuple):
    options: Sequence[str]
    explanation: str
    found: Sequence[str] = ()  # by the reader


def in_use_key(upload: Upload) -> str:
    """The setting that keeps a file's editor open, from its first change until it is closed."""
    return f"editing-{upload.file.key}"


@dataclass(frozen=True)
class Editor:
    slot: str
    upload: Upload
    hints: Hints  # as the reader gets them, with those that a later file takes from the first
    fitted: Any = None  # for a later file: the calibrator or scores that it must match
    data: Predictions | None = None  # what the file was read as, if it could be read
    asked: Sequence[str] = ()  # otherwise, the settings that the reader asks for

    def draw(self) -> None:
        try:
            table = self.upload.table
        except CalibrationError:
            with st.container(horizontal=True):
                self._format(self.upload, None)
            return
        labels = None
        with suppress(CalibrationError):  # the question above the editor says what is wrong
            labels = self.upload.labels_table
        find_roles = partial(column_roles, table, self.hints, labels, self.fitted)
        roles = cached(("roles", self.slot), (self.upload, self.hints, self.fitted), find_roles)
        roles = roles | self._design_roles(table)
        classes = self._classes(table, roles, labels)

        with st.container():
            self._levels(table, roles)
        self._columns(table, roles)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            self._score_settings(table, roles, classes)
            self._row_settings(table, roles)
            self._format(self.upload, table)
        self._several_columns(table, classes)
        if self.upload.labels:
            self._labels(self.upload.labels, labels)
        if self.upload.hints != Hints() or self.upload.models:
            st.button("Undo my reading settings", key=self._key("undo"), on_click=self._undo)

    def _design_roles(self, table: Table) -> Roles:
        """The columns that were taken for weights, groups and times, once the rows were read."""
        if self.data is None:
            return {}
        origin = self.data.model_output.origin
        columns = {"weight": origin.weight, "group": origin.group, "time": origin.time}
        return {name: Role(role, role) for role, name in columns.items() if name in table.columns}

    def _columns(self, table: Table, roles: Roles) -> None:
        # With a labels file the truth is there, and only then is there anything to join.
        unused_role = "label" if self.upload.labels else "join"
        with st.container():
            names = self._page_of_columns(roles)
        with st.container(horizontal=True, gap="xsmall"):
            for name in names:
                number = table.names.index(name) + 1
                role = roles[name].setting or OTHER
                with st.container(width=COLUMN_WIDTH, gap=None):
                    _widget_showing(
                        st.selectbox,
                        role,
                        partial(self._set_role, roles, name),
                        key=self._key(f"role-{number}"),
                        label=f"Role of column {number}",
                        label_visibility="collapsed",
                        options=[r for r in ROLE_NAMES if r != unused_role or r == role],
                        format_func=ROLE_NAMES.__getitem__,
                    )
                    st.html(preview.column(table, name, roles[name]))

    def _page_of_columns(self, roles: Roles) -> list[str]:
        """All columns, or a page of a wide table, on which those with a role come first."""
        size = preview.MAX_COLUMNS
        if len(roles) <= size:
            return list(roles)
        scores = _columns_with(roles, "scores")
        others = _columns_with(roles, None)
        with_own_role = [name for name in roles if roles[name].setting not in ("scores", None)]
        names = [*with_own_role, *scores, *others]
        start = st.selectbox(
            "Columns shown",
            range(0, len(names), size),
            format_func=lambda i: f"{i + 1} to {min(i + size, len(names))} of {len(names)}",
            key=f"{self.slot}-page-{self.upload.file.key}",
            width=220,
        )
        return names[start : start + size]

    def _set_role(self, roles: Roles, column: str, role: str) -> None:
        def revision(upload: Upload) -> Upload:
            hints = with_role(upload.hints, roles, column, role or None)
            if roles[column].setting == "label" and hints.label is None:
                hints = hints.changed(label="")  # or the same column would be guessed again
            if hints.label != upload.hints.label:
                hints = hints.changed(positive=None)
            return replace(upload, hints=hints)

        self._revise(revision)

    def _score_settings(self, table: Table, roles: Roles, classes: list[str]) -> None:
        data = self.data
        self._select("scale", SCALES, found=data.scale if data else None)
        if data is None or data.kind == "binary" or self.hints.positive is not None:
            positive = data.classes[1] if data and data.kind == "binary" else None
            self._select("positive", classes, found=positive, accept_new_options=True)
        if self.fitted is None:
            has_tags = data.kind == "multilabel" if data else None
            self._select("multilabel", (True, False), found=has_tags)
        origin = data.model_output.origin if data else None
        scores = [table.columns[name] for name in _columns_with(roles, "scores")]
        holds_lists = any(column.holds_vectors for column in scores)
        if len(scores) > 1 or holds_lists or self.hints.normalize is not None:
            self._select("normalize", (True, False), found=origin.normalize if origin else None)
        if holds_lists or self.hints.tokens is not None:
            self._select("tokens", TOKENS, found=origin.tokens if origin else None)
        self._select("clip", (True, False), found=False)

    def _row_settings(self, table: Table, roles: Roles) -> None:
        if _columns_with(roles, "time") or self.hints.day_first is not None:
            self._select("day_first", (True, False))
        if self.upload.labels or (self.slot == FIT and workspace().model_uploads):
            self._select("join", ("", *table.names))
        if self.hints.model is not None:
            self._select("model", (), accept_new_options=True)
        ignored = list(self.hints.ignore or ())
        self._control(
            st.multiselect,
            "ignore",
            ignored,
            options=ignored,
            placeholder="nothing",
            accept_new_options=True,
        )

    def _classes(self, table: Table, roles: Roles, labels: Table | None) -> list[str]:
        """The values of the column that is now the true label."""
        if labels:
            return _values_in(labels, score_names(self.hints.label) or labels.names[-1:])
        return _values_in(table, _columns_with(roles, "label"))

    def _format(self, upload: Upload, table: Table | None, prefix: str = "") -> None:
        """The sheet of a workbook, or the encoding of text."""
        if table is None and f"{prefix}sheet" in self.asked:
            self._select_value(f"{prefix}sheet", None, (), accept_new_options=True)
            return
        if table and len(table.sheets) > 1:
            self._control(st.selectbox, f"{prefix}sheet", table.sheet, options=table.sheets)
        is_text = table is None or table.encoding
        if is_text and upload.file.content:
            encoding = upload.hints.encoding or (table.encoding if table else None)
            self._select_value(f"{prefix}encoding", encoding, ENCODINGS, accept_new_options=True)

    def _levels(self, table: Table, roles: Roles) -> None:
        """The order of a score that is given in words."""
        found = self.data.model_output.origin.levels if self.data else ()
        if not (found or self.hints.levels or "levels" in self.asked):
            return
        words = []
        # Until the words have an order, the reader may not have taken their column for the score.
        for name in _columns_with(roles, "scores") or _columns_with(roles, None):
            values = _values_in(table, [name])
            if len(values) <= MAX_LEVELS:
                words += [value for value in values if not value[:1].isdigit()]
        explanation = "Choose every word in order, starting with the lowest score."
        self._lists(levels=ListSetting(words, explanation, found))

    def _several_columns(self, table: Table, classes: list[str]) -> None:
        with st.expander("Several score columns, and the class of each", type="compact"):
            known_classes = self.fitted.classes if self.fitted else classes
            self._lists(
                scores=ListSetting(table.names, "One column per class or tag, or one per model."),
                classes=ListSetting(known_classes, "In the order of the scores. Type any others."),
            )

    def _lists(self, **lists: ListSetting) -> None:
        """A list makes no sense until it is complete, so these settings wait for their button."""

        def take() -> None:
            for name in lists:
                self._change(name, st.session_state[self._key(name)])

        with st.form(self._key("-".join(["form", *lists])), border=False):
            for name, (options, explanation, found) in lists.items():
                given = getattr(self.hints, name) or found
                st.multiselect(
                    label_of(name),
                    list(dict.fromkeys([*options, *given])),
                    default=given,
                    key=self._key(name),
                    placeholder=UNDECIDED,
                    help=explanation,
                    accept_new_options=name != "scores",
                )
            st.form_submit_button("Read it this way", on_click=take)

    def _labels(self, upload: Upload, table: Table | None) -> None:
        with st.container(border=True):
            uploads.labels_uploader(self.slot, "editor")
            with st.container(horizontal=True):
                if table:
                    named = [n for n in score_names(self.hints.label) or () if n in table.names]
                    self._control(
                        st.multiselect, "label", named, options=table.names, placeholder=UNDECIDED
                    )
                self._format(upload, table, LABELS)
            if table:
                preview.rows(table)

    def _select(self, name: str, options: Sequence[Any], found: Any = None, **more: Any) -> None:
        """A control that shows the user's setting, or else what the reader has `found`."""
        given = getattr(self.hints, name)
        self._select_value(name, found if given is None else given, options, **more)

    def _select_value(self, name: str, value: Any, options: Sequence[Any], **more: Any) -> None:
        if value is not None and value not in options:
            options = [*options, value]
        self._control(
            st.selectbox,
            name,
            value,
            options=options,
            index=None if value is None else 0,  # with None, it would offer to be emptied
            format_func=partial(value_text, name),
            placeholder=UNDECIDED,
            **more,
        )

    def _control(self, widget: Callable[..., Any], name: str, value: Any, **more: Any) -> None:
        _widget_showing(
            widget,
            value,
            partial(self._change, name),
            key=self._key(name),
            label=label_of(name),
            help=HELP.get(name),
            width=CONTROL_WIDTH,
            **more,
        )

    def _key(self, name: str) -> str:
        """Each reading of each file has its own controls.

        A browser that lags would otherwise send a control's old value as if it were a new choice.
        """
        return f"{self.slot}-{name}-{self.upload.file.key}-{hash((self.upload, self.hints))}"

    def _change(self, name: str, value: Any) -> None:
        self._revise(lambda upload: upload.changed(name, value))

    def _undo(self) -> None:
        self._revise(lambda upload: Upload(upload.file, labels=upload.labels))

    def _revise(self, revision: Callable[[Upload], Upload]) -> None:
        workspace().revise(self.slot, self.upload.file, revision)
        set_setting(in_use_key(self.upload), True)


def _widget_showing(
    widget: Callable[..., Any], value: Any, change: Callable[[Any], None], key: str, **more: Any
) -> None:
    """A widget that shows `value`, which the upload holds, and reports a change."""
    st.session_state[key] = value
    widget(key=key, on_change=lambda: change(st.session_state[key]), **more)


def _columns_with(roles: Roles, setting: str | None) -> list[str]:
    return [name for name, role in roles.items() if role.setting == setting]


def _values_in(table: Table, names: Sequence[str]) -> list[str]:
    """The distinct values of a column; none unless `names` is one column of single values."""
    column = table.find(names[0]) if len(names) == 1 else None
    if column is None:
        return []
    try:
        return sorted(column.categories.names)[:MAX_LISTED]
    except CalibrationError:
        return []
