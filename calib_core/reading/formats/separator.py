"""The separator of delimited text, by csv.Sniffer."""

import csv
import re
from itertools import cycle, islice

from .. import cells

ONE_COLUMN = "\x1f"
SEPARATORS = "\x01\t;|, "  # in order of preference: a comma may be a decimal mark
_WITHIN_CELL = re.compile(r'"[^"]*"|\[[^][]*\]|\([^()\n]*\)|\{[^{}\n]*\}')


def separator_of(head: str) -> str:
    """The sniffer is shown no titles, and nothing that is quoted or part of a vector."""
    lines = [line.strip(" ") for line in re.split("[\r\n]", _WITHIN_CELL.sub("x", head))]
    lines = [line for line in lines if line.strip() and not line.startswith("#")] or [""]
    middle = len(lines) // 2
    header = [line for line in lines[: max(middle, 1)] if not re.search("[0-9][.,][0-9]", line)][
        -1:
    ]
    body = lines[middle:]
    if header and "," not in header[0] and all(map(_is_one_number, body)):
        return ONE_COLUMN
    allowed = SEPARATORS if any(map(_is_spaced, body[:3])) else SEPARATORS.rstrip(" ")
    marked = [line for line in body if set(line) & set(allowed)]
    body = marked if len(marked) >= len(body) / 2 else body
    # Each mark counts once per line, since rows may be ragged.
    sample = (
        "x" + "".join(set(line) & set(allowed)) for line in [*header, *islice(cycle(body), 99)]
    )
    sniffer = csv.Sniffer()
    sniffer.preferred = list(allowed)
    try:
        return sniffer.sniff("\n".join(sample), allowed).delimiter
    except csv.Error:
        return ONE_COLUMN


def _is_spaced(line: str) -> bool:
    """Spaces also occur within names and vectors, so a number must stand apart."""
    return any(map(cells.is_numeric, line.split(" "))) and not re.match(r"[^ ]*[;|,][0-9]+\.", line)


def _is_one_number(line: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]+(,[0-9]+%?)?", line))
