"""Cells that hold records: scores by class name, a label with its score, Spark's vectors."""

import json
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..util import Array
from . import cells, limits, words
from .column import Column, cell_text, is_list, is_number, is_text, python_values

_RECORD_TEXT = re.compile(r"""[\[({\s]*(?:["']|[0-9]+\s*:)""")
# pandas saves a dict or a list in a cell as Python prints it, which is a documented format. Users'
# text is never evaluated, so these parts of it are rewritten as JSON.
_PYTHON_PART = re.compile(
    r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""  # a string
    r"|(?:np\.\w+|tensor)\((?P<inner>[^()]*)\)"  # np.float32(0.5)
    r"|(?<=[{ ])(?P<key>-?[0-9]+|True|False)(?=:)"  # a key that is no string
    r"|[()]|\b(?:None|True|False|nan)\b"
)
LONG_TEXT = 200  # characters
_AS_JSON = {"(": "[", ")": "]", "None": "null", "True": "true", "False": "false", "nan": "NaN"}


def from_values(values: Sequence[Any] | Array) -> pa.ChunkedArray:
    """Python values as an Arrow column; as text where their types or their keys are mixed."""
    for value in values[:100]:
        limits.require_within(_depth(value), limits.MAX_NESTING, "levels of nesting")
    with suppress(pa.ArrowException, OverflowError, TypeError, ValueError):
        if not any(isinstance(value, dict) for value in values[:100]) or _keys(values) is not None:
            return pa.chunked_array([pa.array(values, from_pandas=True)])
    return pa.chunked_array([[cell_text(value) for value in values]], pa.string())


def _keys(records: Sequence[Any] | Array) -> list[Any] | None:
    """All keys; None if there are too many for a column each, as with word counts."""
    found = [key for record in records if isinstance(record, dict) for key in record]
    keys = list(dict.fromkeys(found))
    are_many = len(keys) > limits.MAX_COLUMNS or _is_sparse(len(records) * len(keys), len(found))
    return None if are_many else keys


def _is_sparse(cells: int, filled: int) -> bool:
    return cells > 20 * filled + 100_000


def _depth(value: Any) -> int:
    """How many levels of lists and dicts a value has. It goes level by level, not by recursion."""
    level, depth = [value], 0
    while containers := [item for item in level if isinstance(item, list | dict)]:
        depth += 1
        level = []
        for container in containers:
            level += container.values() if isinstance(container, dict) else container
    return depth


def unpacked(columns: Sequence[Column]) -> list[Column]:
    """The columns, with records turned into vectors of named scores or into a column per field."""
    flat = [part for column in columns for part in _unpack(_decoded(column))]
    return _with_parallel_names(flat)


def _decoded(column: Column) -> Column:
    """Undo encodings that say nothing about the values."""
    data = column.data
    if isinstance(data, np.ndarray):
        return column
    if pa.types.is_dictionary(data.type):
        data = _expanded(data)
    if isinstance(data.type, pa.BaseExtensionType):
        data = pa.chunked_array([part.storage for part in data.chunks], data.type.storage_type)
    if _is_dense_spark_vector(data):
        data = pc.struct_field(data, "values")
    if pa.types.is_float16(data.type):
        data = data.cast(pa.float32())
    if pa.types.is_string_view(data.type):
        data = data.cast(pa.large_string())
    return column if data is column.data else replace(column, data=data)


def _expanded(data: pa.ChunkedArray) -> pa.ChunkedArray:
    """A dictionary's values, unless they are long texts that many rows repeat."""
    if _repeats_long_texts(data):
        return pa.chunked_array(map(_abridged, data.chunks))
    decoded = [part.dictionary_decode() for part in data.chunks]
    return pa.chunked_array(decoded, data.type.value_type)


def _repeats_long_texts(data: pa.ChunkedArray) -> bool:
    if not is_text(data.type.value_type) or not data.num_chunks:
        return False
    lengths = (pc.binary_length(part.dictionary).take(part.indices) for part in data.chunks)
    expanded_bytes = sum(pc.sum(part, min_count=0).as_py() for part in lengths)
    if expanded_bytes <= max(LONG_TEXT * len(data), 8 * data.nbytes, 1 << 24):
        return False
    are_scores = cells.is_vector(
        cell_text(next(iter(data.chunk(0).dictionary[:1].to_pylist()), ""))
    )
    return not are_scores or bool(expanded_bytes >= limits.MAX_BYTES)


def _abridged(part: pa.DictionaryArray) -> pa.DictionaryArray:
    """A checksum keeps different texts different."""
    texts = [
        text if len(text) <= LONG_TEXT else f"{text[:LONG_TEXT]}… {zlib.crc32(text.encode()):x}"
        for text in part.dictionary.fill_null("").to_pylist()
    ]
    return pa.DictionaryArray.from_arrays(part.indices, pa.array(texts, pa.string()))


def _is_dense_spark_vector(data: pa.ChunkedArray) -> bool:
    """These need no pass through Python, unlike sparse ones."""
    fields = {"type", "size", "indices", "values"}
    if not pa.types.is_struct(data.type) or set(data.type.names) != fields:
        return False
    return pc.struct_field(data, "type").drop_null().cast(pa.string()).unique().to_pylist() == ["1"]


def _unpack(column: Column) -> Iterator[Column]:
    """Records as Spark's vectors, tokens or scores by class name; or else a column per field."""
    records = _records(column)
    if records is None or (_are_sparse_vectors(records) and not words.score_word(column.name)):
        yield column
        return
    vectors = [_spark_vector(record) for record in records]
    if any(vectors):
        yield replace(column, data=from_values(vectors))
        return
    if (key := _key_of_token_scores(column.name, records)) is not None:
        lists = [_token_scores(record, key) for record in records]
        yield Column(f"{column.name}.token_{key}", from_values(lists), column.lines)
        return
    scores_by_class = [_pairs(record) for record in records]
    if sum(map(bool, scores_by_class)) > sum(map(bool, records)) / 2:
        yield from _named(column, scores_by_class)
        return

    keys = _keys(records)
    if keys:
        fields = [record if isinstance(record, dict) else {} for record in records]
        for key in keys:
            values = from_values([field.get(key) for field in fields])
            yield from _unpack(Column(f"{column.name}.{cell_text(key)}", values, column.lines))
    elif column.is_text and keys is not None and any(records):  # printed lists, such as of tags
        yield replace(column, data=from_values(records))
    else:
        yield column


def _records(column: Column) -> list[Any] | None:
    """The cells as Python values; None if they hold no more than a flat list of numbers."""
    if isinstance(column.data, np.ndarray):
        return None
    if column.is_text:
        first = column.first_cells
        if first and all(cell[0] in "[{(" and _RECORD_TEXT.match(cell) for cell in first):
            return [_parsed(cell or "") for cell in column.data.to_pylist()]
        return None
    kind = column.data.type
    inner = kind.value_type if is_list(kind) else kind
    if not pa.types.is_nested(inner):
        return None
    records = python_values(column.data)
    return [
        record[0] if isinstance(record, list) and _is_batch_of_one(record) else record
        for record in records
    ]


def _is_batch_of_one(record: list[Any]) -> bool:
    return len(record) == 1 and isinstance(record[0], list)


def _parsed(cell: str) -> Any:
    """JSON, or a Python literal rewritten as JSON. Nothing is evaluated."""
    try:
        record = json.loads(_PYTHON_PART.sub(_json_part, cell))
    except (ValueError, RecursionError):
        return None
    return record if _depth(record) <= limits.MAX_NESTING else None


def _json_part(match: re.Match[str]) -> str:
    text = match["inner"] or match[0]
    if match["key"]:
        return f'"{text}"'
    if text[0] == "'":
        return json.dumps(text[1:-1].replace("\\'", "'"))
    return _AS_JSON.get(text, text)


def _are_sparse_vectors(records: list[Any]) -> bool:
    """Spark's features, which would be far larger in full."""
    first = next(filter(None, records), None)
    if not isinstance(first, dict) or not isinstance(first.get("size"), int):
        return False
    filled = len(indices) if isinstance(indices := first.get("indices"), list) else first["size"]
    return _is_sparse(first["size"] * len(records), filled * len(records))


def _spark_vector(record: Any) -> list[Any] | None:
    if not isinstance(record, dict) or not {"type", "values"} <= record.keys():
        return None
    size, indices, values = record.get("size"), record.get("indices"), record["values"]
    if not isinstance(values, list):
        return None
    if record["type"] != 0:
        return values
    if not isinstance(size, int) or size > limits.MAX_CLASSES or not isinstance(indices, list):
        return None
    given = dict(zip(indices, values, strict=False))
    return [given.get(index, 0.0) for index in range(size)]


def _key_of_token_scores(header: str, records: list[Any]) -> str | None:
    """For a text's tokens in turn, as in [{"token": "A", "logprob": -0.1}, ...].

    Under a header such as "top_logprobs", the same records are one token's options instead.
    """
    first = next(filter(None, records), None)
    if not isinstance(first, list) or not isinstance(first[0], dict) or "token" not in first[0]:
        return None
    if "top" in words.words(header):
        return None
    keys = (key for key, value in first[0].items() if words.score_word(key) and _is_score(value))
    return next(keys, None)


def _token_scores(record: Any, key: str) -> list[Any] | None:
    if not isinstance(record, list):
        return None
    return [token.get(key) if isinstance(token, dict) else None for token in record]


def _is_score(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _pairs(record: Any) -> dict[str, float]:
    """Scores by class, from {"cat": 0.9}, [("cat", 0.9)] or [{"label": "cat", "score": 0.9}]."""
    if isinstance(record, dict):
        items = [(key, value) for key, value in record.items() if value is not None]
        if any(words.names_a_field(str(key)) for key in record):
            return {}
    elif isinstance(record, list):
        items = [_pair(entry) for entry in record]
    else:
        return {}
    if not all(_is_score(score) for _, score in items):
        return {}
    return {cells.class_text(cell_text(name)): score for name, score in items}


def _number(value: Any) -> Any:
    """A score that was stored as text, as all are once one of them is."""
    try:
        return float(value) if isinstance(value, str) else value
    except ValueError:
        return None


def _pair(entry: Any) -> tuple[Any, Any]:
    if isinstance(entry, list | tuple) and len(entry) == 2:
        return entry[0], entry[1]
    if isinstance(entry, dict):
        scores = [key for key in entry if words.score_word(key) or key == "value"]
        names = [key for key in entry if key not in scores]
        names.sort(key=lambda key: not isinstance(entry[key], str))
        if scores and names:
            return entry[names[0]], _number(entry[scores[0]])
    return None, None


def _named(column: Column, pairs: list[dict[str, float]]) -> Iterator[Column]:
    keys = sorted({key for row in pairs for key in row})
    if len(keys) > 1 and max(map(len, pairs)) == len(keys):
        limits.require_within(len(pairs) * len(keys), limits.MAX_CELLS, "cells")
        scores = np.array([[row.get(key, np.nan) for key in keys] for row in pairs], np.float64)
        yield replace(column, data=scores, keys=tuple(keys), is_named=True)
        return
    # Only the leading classes are listed, so all that is known of every row is its top label.
    tops = [max(row.items(), key=lambda pair: pair[1], default=(None, None)) for row in pairs]
    for index, part in enumerate(("predicted", "confidence")):
        values = from_values([top[index] for top in tops])
        yield Column(f"{column.name}.{part}", values, column.lines)


def _with_parallel_names(columns: list[Column]) -> list[Column]:
    """Join a list of class names to the list of scores beside it, as zero-shot models give."""
    name_lists = [column for column in columns if _lists_class_names(column)]
    if len(name_lists) != 1:
        return columns
    (names,) = name_lists
    vectors = [each for each in columns if each is not names and each.holds_vectors]
    score_lists = [each for each in vectors if not each.keys and words.score_word(each.name)]
    if len(score_lists) != 1 or score_lists[0].numbers().ndim != 2:
        return columns
    (scores,) = score_lists

    scores_by_class = [
        _pairs(list(zip(keys, row, strict=True))) if len(keys or ()) == len(row) else {}
        for keys, row in zip(names.data.to_pylist(), scores.numbers().tolist(), strict=True)
    ]
    if not any(scores_by_class):
        return columns
    replacements = {names: [], scores: list(_named(scores, scores_by_class))}
    return [part for column in columns for part in replacements.get(column, [column])]


def _lists_class_names(column: Column) -> bool:
    if isinstance(column.data, np.ndarray) or not is_list(column.data.type):
        return False
    return not is_number(column.data.type.value_type) and words.lists_classes(column.name)
