"""JSON and JSON Lines: records, lists by column, and the layouts that pandas writes."""

import json
import re
from typing import Any

import numpy as np

from ...util import CalibrationError
from .. import cells, limits, words
from ..column import Lines, cell_text
from ..nested import from_values
from ..table import Table, table_of

_START = re.compile(r"[^\s,]")
_NO_MARK = bytes(set(range(256)) - set(b'[]{}"'))


def is_json(head: str) -> bool:
    """A header such as "[id],[score]" and a printed vector "[0.1 0.9]" are not JSON."""
    return bool(re.match(r'\s*(\{\s*["}]|\[\s*([\[\]{"]|[-0-9.eE]+\s*[,\]]|true|false))', head))


def read_json(text: str) -> Table:
    limits.require_within(_nesting(text), limits.MAX_NESTING, "levels of nesting")
    documents, starts = _documents(text)
    if len(documents) > 1:
        return _from_rows(documents, Lines("line", numbers=np.array(starts)))
    return _from_document(documents[0])


def _nesting(text: str) -> int:
    """The deepest level of brackets outside strings. The parser has no limit of its own to set."""
    without_escapes = re.sub(rb"\\.", b"", text.encode())
    marks = np.frombuffer(without_escapes.translate(None, _NO_MARK), np.uint8)
    is_in_string = np.logical_xor.accumulate(marks == ord('"'))
    brackets = marks[~is_in_string]
    steps = np.isin(brackets, list(b"[{")).astype(np.int8) - np.isin(brackets, list(b"]}"))
    return int(steps.cumsum(dtype=np.int32).max(initial=0))


def _documents(text: str) -> tuple[list[Any], list[int]]:
    """One document, or one after another; with the line on which each starts."""
    decode = json.JSONDecoder().raw_decode
    documents, starts = [], []
    line, start, end = 1, 0, 0
    try:
        while found := _START.search(text, end):
            line += text.count("\n", start, found.start())
            start = found.start()
            document, end = decode(text, start)
            documents.append(document)
            starts.append(line)
    except json.JSONDecodeError as error:
        raise CalibrationError(
            f"The JSON breaks off at line {error.lineno:,}, character {error.colno:,}: "
            f"{error.msg}. Correct it, or save the file again."
        ) from None
    return documents, starts


def _from_document(document: Any) -> Table:
    """A list of records, one of pandas' layouts, lists by column, or any of those under a key."""
    if isinstance(document, list):
        return _from_rows(document, Lines("record"))
    if table := _from_pandas_layout(document):
        return table
    lists = {name: value for name, value in document.items() if isinstance(value, list) and value}
    inner = [value for value in document.values() if isinstance(value, dict) and _holds_rows(value)]
    if not lists and len(inner) == 1:
        return _from_document(inner[0])
    if not lists or _is_one_record(document, lists):
        return _from_rows([document], Lines("record"))
    return _from_lists(lists)


def _from_pandas_layout(document: dict[str, Any]) -> Table | None:
    """What `to_json` writes with the orient "split", "index" or "columns"."""
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _from_rows(document["data"], Lines("record"), document["columns"])
    values = list(document.values())
    if len(values) < 2 or not all(isinstance(value, dict) for value in values):
        return None
    keys_are_row_numbers = all(re.fullmatch("-?[0-9]+", key) for key in document)
    if keys_are_row_numbers or _are_records(values):
        return _from_rows(values, Lines("record"))
    index = values[0].keys()
    if all(column.keys() == index for column in values):
        return _from_lists(
            {name: [cells[key] for key in index] for name, cells in document.items()}
        )
    return None


def _are_records(values: list[dict[str, Any]]) -> bool:
    return any(map(words.names_a_field, list(values[0])[:50]))


def _holds_rows(value: dict[str, Any]) -> bool:
    return any(isinstance(part, list | dict) for part in value.values())


def _is_one_record(document: dict[str, Any], lists: dict[str, list[Any]]) -> bool:
    """One line of JSON Lines, whose list is a score per class."""
    flat = [v for v in lists.values() if all(isinstance(entry, float) for entry in v)]
    shares = any(abs(sum(vector) - 1) < 1e-3 for vector in flat)
    has_label = any(words.role(key) in ("truth", "label") for key in document.keys() - lists.keys())
    return has_label or (shares and len(lists) == 1)


def _from_lists(lists: dict[str, list[Any]]) -> Table:
    rows = max(map(len, lists.values()))
    columns = {name: values for name, values in lists.items() if len(values) == rows}
    first = next(iter(columns.values()))
    if len(columns) == 1 and isinstance(first[0], dict):
        return _from_rows(first, Lines("record"))
    others = {name: values for name, values in lists.items() if name not in columns}
    written = [(name, from_values(values)) for name, values in columns.items()]
    return table_of(written, Lines("record"), keys=class_names(others, rows, list(columns)))


def class_names(shorter: dict[str, Any], rows: int, kept: list[str]) -> tuple[str, ...]:
    """The class names among lists that are shorter than the rest. Short labels are an error."""
    keys: tuple[str, ...] = ()
    for name, values in shorter.items():
        given = values[: limits.MAX_CLASSES] if words.lists_classes(name) else ()
        names = tuple(cells.class_text(cell_text(value)) for value in given)
        if names and len(set(names)) == len(values):
            keys = names
        elif words.is_plain(name) and len(values) > 1:
            raise CalibrationError(
                f'"{kept[0]}" has {rows:,} rows, but "{name}" has {len(values):,}. Save scores and '
                "labels for the same rows, one set per file."
            )
    return keys


def _from_rows(rows: list[Any], lines: Lines, headers: list[Any] | None = None) -> Table:
    if rows and all(isinstance(row, dict) for row in rows):
        names = list(dict.fromkeys(key for row in rows for key in row))
        limits.require_shape(len(rows), len(names))
        return table_of(((n, from_values([row.get(n) for row in rows])) for n in names), lines)
    is_grid = bool(rows) and all(isinstance(r, list) and len(r) == len(rows[0]) for r in rows)
    if not is_grid or any(isinstance(cell, dict) for cell in rows[0]):
        return table_of([("", from_values(rows))], lines)
    if headers is None and all(isinstance(cell, str) for cell in rows[0]) and len(rows) > 1:
        headers, rows, lines = rows[0], rows[1:], Lines("record", 2)
    names = [*map(cell_text, headers or ()), *[""] * len(rows[0])]
    limits.require_shape(len(rows), len(rows[0]))
    columns = (from_values(list(column)) for column in zip(*rows, strict=True))
    return table_of(zip(names, columns, strict=False), lines)
