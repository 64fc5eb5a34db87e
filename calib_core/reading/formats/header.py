"""Find the header among the first rows of a text file or a sheet."""

import re
from collections.abc import Sequence

from .. import cells, words

Row = Sequence[str]

MOST_TITLE_ROWS = 60
_ORANGE_TYPES = {"continuous", "discrete", "string"}


def find_header(rows: Sequence[Row], width: int) -> tuple[list[str], int]:
    """The headers, all empty if there are none, and the index of the first row of data."""
    filled = [index for index, row in enumerate(rows) if any(cell.strip() for cell in row)]
    if not filled:
        return [""] * width, len(rows)
    body = [rows[index] for index in filled[len(filled) // 3 :][:60]]
    numeric = [place for place in range(width) if _mostly_numeric(body, place)]
    used = sum(any(_cell(row, place) for row in body) for place in range(width))
    # R writes no header above its row names.
    row_names = all(_cell(row, width - 1) for row in body) and len(
        {_cell(row, 0) for row in body}
    ) == len(body)

    def headers(index: int) -> list[str]:
        row = list(rows[index])
        row = ["", *row] if row_names and len(row) == width - 1 else row
        return (row + [""] * width)[:width]

    def is_full(index: int) -> bool:
        named = sum(bool(cell.strip()) for cell in rows[index])
        telling = sum(map(words.names_a_field, rows[index][:20]))
        enough = named >= max(min(2, used), used / 2) or (named == used - 1 and not rows[index][0])
        return (enough or telling > 1) and not any(rows[index][width:])

    def texts(row: Row) -> int:
        return sum(_is_word(_cell(row, place)) for place in numeric)

    early = [index for index in filled[:MOST_TITLE_ROWS] if is_full(index)] or filled[:1]
    data = next((i for i in early if not texts(rows[i])), len(rows)) if numeric else early[0]
    above = [index for index in early if index < data]
    telling = [i for i in early[: len(above) + 5] if _is_telling(headers(i), numeric)]
    if telling:
        index = max(telling, key=lambda i: (texts(rows[i]), sum(map(words.is_plain, rows[i])), -i))
    elif above:
        index = max(above, key=lambda i: (texts(rows[i]), not _is_orange(rows[i]), i))
        if _is_like_data(rows[index], body):
            return [""] * width, index
    elif _heads(rows[data], [rows[i] for i in filled if i > data], numeric):
        index = data
    else:
        return [""] * width, _first_of_data(rows, filled, data, numeric)
    has_types = index + 1 < len(rows) and _is_orange(rows[index + 1])
    # Rows that are longer than the header are refused, except under Weka's "distribution".
    is_short = len(rows[index]) < width and not (row_names and len(rows[index]) == width - 1)
    size = len(rows[index]) if is_short and "distribution" not in rows[index] else width
    return headers(index)[:size], index + (3 if has_types else 1)


def _cell(row: Row, place: int) -> str:
    return row[place].strip() if place < len(row) else ""


def _is_word(cell: str) -> bool:
    return not cells.is_missing(cell) and not cells.is_numeric(cell)


def _mostly_numeric(body: Sequence[Row], place: int) -> bool:
    given = [cell for row in body[-12:] if not cells.is_missing(cell := _cell(row, place))]
    return bool(given) and sum(map(cells.is_numeric, given)) >= len(given) / 2


def _is_telling(row: Row, numeric: Sequence[int]) -> bool:
    """Whether a known name stands over numbers, in a row that holds no scores itself."""
    named = any(words.is_plain(row[place]) and _is_word(row[place]) for place in numeric[:50])
    return named and not any(_is_fraction(cell) for cell in row)


def _is_like_data(row: Row, body: Sequence[Row]) -> bool:
    """A first row with a bad score is still no header: it has other scores, or a usual label."""
    for place, cell in enumerate(row[:50]):
        below = {_cell(other, place) for other in body if other is not row}
        is_label = cell.strip() in below - {""} and not any(map(_is_fraction, below))
        if is_label or _is_fraction(cell):
            return True
    return False


def _is_orange(row: Row) -> bool:
    return "continuous" in row and sum(cell in _ORANGE_TYPES for cell in row) > 1


def _is_fraction(cell: str) -> bool:
    return cells.is_numeric(cell) and not re.fullmatch(r"-?[0-9]+([.,]0)?", cell.strip())


def _heads(first: Row, rest: Sequence[Row], numeric: Sequence[int]) -> bool:
    """Whether a first row that could be data is a header, such as pandas' "0,1,2,label"."""
    others = [place for place in range(len(first)) if place not in numeric and first[place]]
    recurs = any(_cell(row, place) == _cell(first, place) for place in others for row in rest)
    if recurs or any(map(_is_fraction, first)):
        return False
    if not numeric:
        return len(first) > 1 or words.role(first[0]) is not None or _all_recur(rest)
    if any(words.names_a_field(first[place]) for place in others):
        return True
    scores = [p for p in numeric if rest and all(_is_fraction(_cell(row, p)) for row in rest[:5])]
    names = [_cell(first, place) for place in scores]
    counting = [cell for cell in first if cell] == [str(n) for n in range(len(numeric))]
    if len(scores) < 2 or any(_cell(row, p) in ("0", "1") for p in scores[:3] for row in rest):
        return counting and len(numeric) > 2
    return counting or (len(set(names)) == len(names) and set(numeric) - set(scores) <= {0} and (
        0 in scores or 0 not in numeric or not first[0]
    ))  # fmt: skip


def _all_recur(rows: Sequence[Row]) -> bool:
    return len({tuple(row) for row in rows}) < len(rows) / 10


def _first_of_data(
    rows: Sequence[Row], filled: list[int], data: int, numeric: Sequence[int]
) -> int:
    """Rows with empty cells may come before the first full one."""
    partial = (i for i in filled if i < data and any(cells.is_numeric(c) for c in rows[i]))
    return next((i for i in partial if not any(_is_word(_cell(rows[i], p)) for p in numeric)), data)
