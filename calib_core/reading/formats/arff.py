"""Weka's ARFF: a list of attributes, then rows that are CSV but for their quoting.

SciPy's reader mangles backslash escapes and liac-arff refuses dates, so Arrow reads the rows.
"""

import io
import re

from ...util import CalibrationError
from ..table import Table
from .delimited import Shape, read_delimited

_QUOTED = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"^[ \t]*@attribute\s+({_QUOTED}|\S+)", re.I | re.M)
_UNLIKE_CSV = re.compile(rf"(?<=\n)%.*|(?<=,) +|(?<![^,\s])({_QUOTED})")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def is_arff(head: str) -> bool:
    return bool(re.match(r"(?:\s*+%.*+)*+\s*@relation", head, re.I))


def read_arff(text: str) -> Table:
    declared, *body = re.split(r"^[ \t]*@data[ \t]*\r?$", text, maxsplit=1, flags=re.I | re.M)
    names = [_unquoted(name) for name in _ATTRIBUTE.findall(declared)]
    if not body or not names:
        raise CalibrationError("This ARFF file lacks @attribute lines or @data. Save it again.")
    if re.match(r"\s*\{", body[0]):
        raise CalibrationError("Sparse ARFF cannot be read. Save it as plain ARFF or as CSV.")
    is_csv = not any(mark in body[0] for mark in "'\"% ")
    rows = body[0] if is_csv else _UNLIKE_CSV.sub(_as_csv, body[0])
    above = declared.count("\n")
    stream = io.StringIO("\n" * above + rows, newline="")
    return read_delimited(stream, Shape(",", names, above + 1))


def _unquoted(value: str) -> str:
    if value[0] not in "'\"":
        return value
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), value[1:-1])


def _as_csv(match: re.Match[str]) -> str:
    """Comments and padding go."""
    return '"' + _unquoted(match[1]).replace('"', '""') + '"' if match[1] else ""
