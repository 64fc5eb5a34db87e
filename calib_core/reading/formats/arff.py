"""Weka's ARFF: a list of attributes, then comma-separated rows."""

import re

from ...util import CalibrationError
from ..table import Table
from .delimited import Dialect, read_delimited

_ATTRIBUTE = re.compile(r"""^\s*@attribute\s+(?:'([^']*)'|"([^"]*)"|(\S+))""", re.I | re.M)


def is_arff(head: bytes) -> bool:
    lines = (line.strip() for line in head.splitlines())
    first = next((line for line in lines if line and not line.startswith(b"%")), b"")
    return first.lower().startswith(b"@relation")


def read_arff(content: bytes) -> Table:
    marker = re.search(rb"^[ \t]*@data[ \t]*\r?$", content, re.I | re.M)
    declared = content[: marker.end()].decode() if marker else ""
    names = ["".join(groups) for groups in _ATTRIBUTE.findall(declared)]
    if not marker or not names:
        raise CalibrationError("This ARFF file lacks @attribute lines or @data. Save it again.")
    body = content[marker.end() :][:100_000]
    if body.lstrip().startswith(b"{"):
        raise CalibrationError("Sparse ARFF cannot be read. Save it as plain ARFF or as CSV.")
    quote = '"' if body.count(b'"') > body.count(b"'") else "'"
    is_regular = b", " not in body and b"\n%" not in content[marker.end() :]
    return read_delimited(content, Dialect(",", names, declared.count("\n") + 1, quote, is_regular))
