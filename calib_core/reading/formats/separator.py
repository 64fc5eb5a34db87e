"""Find the separator of delimited text."""

import csv
import re
from itertools import cycle, islice

from .. import cells

ONE_COLUMN = "\x1f"  # a separator that no file holds
SEPARATORS = "\x01\t;|, "  # in order of preference: a comma may be a decimal mark
SNIFFED_LINES = 99
_WITHIN_CELL = re.compile(r'"[^"]*"|\[[^][]*\]|\([^()\n]*\)|\{[^{}\n]*\}')


def separator_of(head: str) -> str:
    """Python's sniffer decides, but sees no titles, and nothing quoted or within a vector."""
    lines = [line.strip(" ") for line in re.split("[\r\n]", _WITHIN_CELL.sub("x", head))]
    lines = [line for line in lines if line.strip() and not line.startswith("#")] or [""]
    middle = len(lines) // 2
    without_fractions = [line for line in lines[: middle or 1] if not re.search(r"\d[.,]\d", line)]
    header, body = without_fractions[-1:], lines[middle:]
    if header and "," not in header[0] and all(map(_is_one_number, body)):
        return ONE_COLUMN

    allowed = SEPARATORS if any(map(_is_spaced, body[:3])) else SEPARATORS.rstrip(" ")
    with_marks = [line for line in body if set(line) & set(allowed)]
    if len(with_marks) >= len(body) / 2:
        body = with_marks
    # The sniffer wants as many marks in every line, but rows may be ragged, so each counts once.
    sniffed = [*header, *islice(cycle(body), SNIFFED_LINES)]
    sample = "\n".join("x" + "".join(set(line) & set(allowed)) for line in sniffed)
    sniffer = csv.Sniffer()
    sniffer.preferred = list(allowed)
    try:
        return sniffer.sniff(sample, allowed).delimiter
    except csv.Error:
        return ONE_COLUMN


def _is_spaced(line: str) -> bool:
    """Spaces also occur within names and vectors, so a number must stand apart."""
    starts_with_other_cells = re.match(r"[^ ]*[;|,][0-9]+\.", line)
    return not starts_with_other_cells and any(map(cells.is_numeric, line.split(" ")))


def _is_one_number(line: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]+(,[0-9]+%?)?", line))
