"""CSV in which no text can run as a spreadsheet formula, and numbers stay numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...reading import arrow_values, as_text, is_number
from ...util import BLOCK_CELLS

_FORMULA = r"^(?:\s*[-=+@＝＋－＠]|[\t\r])"
_HARMLESS = r"^ *(?:[-+](?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?%?|-inf|-Infinity|-) *$"
_WORTH_A_LOOK = [b'"', b"\n", b"\r", b"\t", b";", b"=", b"+", b"-", b"@", b"\xef\xbc"]


def safe_csv(frame: pd.DataFrame) -> bytes:
    """The frame as UTF-8 CSV, without its index. Text that starts like a formula gets a '."""
    columns = [arrow_values(column) for _, column in frame.items()]
    text = CsvText()
    return text.header([str(name) for name in frame.columns]) + b"".join(text.rows(columns))


@dataclass
class CsvText:
    separator: str = ","
    guarded: int = 0  # cells that got an apostrophe so far

    def header(self, names: Sequence[str]) -> bytes:
        cells = self._cells(pa.chunked_array([names], pa.string()))
        return (self.separator.join(cells.to_pylist()) + "\n").encode()

    def rows(self, columns: Sequence[pa.ChunkedArray]) -> Iterator[bytes]:
        step = max(16 * BLOCK_CELLS // max(len(columns), 1), 1)
        for start in range(0, len(columns[0]) if columns else 0, step):
            cells = [self._cells(column[start : start + step]) for column in columns]
            lines = pc.binary_join_element_wise(*cells, self.separator)
            yield _content(pc.binary_join_element_wise(lines, "", "\n"))

    def _cells(self, values: pa.ChunkedArray) -> pa.Array:
        text = as_text(values).combine_chunks()
        text = text if pa.types.is_string(text.type) else text.cast(pa.string())
        text = text.fill_null("") if text.null_count else text
        if is_number(values.type):
            return text
        content = _content(text)
        if not any(mark in content for mark in [self.separator.encode(), *_WORTH_A_LOOK]):
            return text
        if b"n" not in content.lower() and _are_numbers(text):  # "-nan" would parse too
            return text
        is_formula = pc.match_substring_regex(text, _FORMULA)
        if is_formula.true_count:
            is_formula = pc.and_not(is_formula, pc.match_substring_regex(text, _HARMLESS))
            text = pc.if_else(is_formula, pc.binary_join_element_wise("'", text, ""), text)
            self.guarded += is_formula.true_count
        if not any(mark.encode() in content for mark in self.separator + '";\r\n\t'):
            return text
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        # Some spreadsheets also split at semicolons and tabs, which would start a new cell.
        return pc.if_else(pc.match_substring_regex(text, '[,";\r\n\t]'), quoted, text)


def _are_numbers(text: pa.Array) -> bool:
    """Far quicker than a pattern, for the many columns that are plain negative numbers."""
    try:
        text[:10].cast(pa.float64())
        text.cast(pa.float64())
    except pa.ArrowInvalid:
        return False
    return True


def _content(text: pa.Array) -> bytes:
    """All the cells, end to end."""
    _, offsets, data = text.buffers()
    ends = np.frombuffer(offsets, np.int32)[[text.offset, text.offset + len(text)]]
    return b"" if data is None else data[int(ends[0]) : int(ends[1])].to_pybytes()
