"""Give text columns a number type in Parquet, but only where that changes no cell."""

from collections import defaultdict
from collections.abc import Collection, Iterable

import pyarrow as pa
import pyarrow.compute as pc

from ...reading import Table, as_text, distinct_names, is_text

MAX_DIGITS = 15  # a longer whole number is an id, and a float would round it
_CLASHES = ({"text"}, {"whole", "point-zero"})  # 1 and 1.0 would merge


def is_untyped(table: Table) -> bool:
    """Whether the table came from a format that has only text."""
    kinds = (getattr(values, "type", pa.null()) for _, values in table.written)
    return all(is_text(kind) or pa.types.is_dictionary(kind) for kind in kinds)


def number_types(tables: Iterable[Table], scores: Collection[str]) -> dict[int, pa.DataType]:
    """By place, the columns that are numbers from first row to last. Scores may be in any style."""
    found: dict[int, set[str]] = defaultdict(set)
    for table in tables:
        names = distinct_names([header for header, _ in table.written])
        for place, (_, values) in enumerate(table.written):
            if "text" not in found[place]:
                found[place] |= _styles(_filled(values).drop_null(), names[place] in scores)
    return {
        place: pa.int64() if styles == {"whole"} else pa.float64()
        for place, styles in found.items()
        if styles and not any(clash <= styles for clash in _CLASHES)
    }


def with_types(part: pa.Table, types: dict[int, pa.DataType]) -> pa.Table:
    columns = [
        _filled(column).cast(types[place]) if place in types else column
        for place, column in enumerate(part.columns)
    ]
    return pa.table(columns, names=distinct_names(part.column_names))


def _filled(values: pa.ChunkedArray) -> pa.ChunkedArray:
    text = as_text(values)
    return pc.if_else(pc.equal(text, ""), None, text)


def _styles(text: pa.ChunkedArray, is_score: bool) -> set[str]:
    """How these cells write numbers; "text" if a number would not give some cell back."""
    if len(text) == 0:
        return set()
    if is_score:
        return {"text" if _parsed(text, pa.float64()) is None else "fraction"}
    if (numbers := _parsed(text, pa.int64())) is not None:
        is_short = pc.max(pc.binary_length(text)).as_py() <= MAX_DIGITS
        return {"whole" if is_short and numbers.cast(text.type).equals(text) else "text"}
    if (numbers := _parsed(text, pa.float64())) is None:
        return {"text"}
    back = numbers.cast(text.type)
    # Writers differ in how they put 1.0 and 1e-07; neither way hides anything.
    others = text.filter(pc.not_equal(back, text))
    usual = r"^-?((0|[1-9][0-9]{0,14})\.0|[1-9](\.[0-9]*[1-9])?e[-+][0-9]{1,3})$"
    if not pc.all(pc.match_substring_regex(others, usual), min_count=0).as_py():
        return {"text"}
    marks = {"point-zero": r"\.0$", "whole": "^-?[0-9]+$"}
    whole = text.filter(pc.equal(numbers, pc.floor(numbers)))
    seen = (s for s, mark in marks.items() if pc.any(pc.match_substring_regex(whole, mark)).as_py())
    return {"fraction", *seen}


def _parsed(text: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray | None:
    try:
        text[:100].cast(kind)  # fails sooner
        return text.cast(kind)
    except pa.ArrowInvalid:
        return None
