"""Tell title rows, the header and the data apart, in a text file or a sheet.

The later rows show what data looks like. The header is an early row that does not look so.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from .. import cells, words

Row = Sequence[str]

MAX_TITLE_ROWS = 60
PLACES_COMPARED = 50  # at each end of a wide row


def find_header(rows: Sequence[Row]) -> tuple[list[str], int]:
    """The headers, all empty if there are none, and the index of the first row of data."""
    filled = {index: row for index, row in enumerate(rows) if any(map(str.strip, row))}
    if not filled:
        return [""], len(rows)
    body = _Body(list(filled.values())[len(filled) // 3 :])
    index = _header_index(dict(list(filled.items())[:MAX_TITLE_ROWS]), body)
    if index is None:
        start = next((i for i, row in filled.items() if not body.is_title(row)), min(filled))
        return [""] * body.width, start
    if index + 1 in filled and _is_orange(rows[index + 1]):
        return list(rows[index]), index + 3
    return body.headers(rows[index]), index + 1


class _Body:
    """Rows that are well below any title."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        self.width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
        places = [p for p in range(self.width) if min(p, self.width - p) <= PLACES_COMPARED]
        self.columns = {place: [_cell(row, place) for row in rows] for place in places}
        self.numeric = [p for p in places if _mostly_numeric(self.columns[p][-12:])]
        self.scores = [p for p in self.numeric if any(map(_is_fraction, self.columns[p]))]

    @cached_property
    def has_row_names(self) -> bool:
        first, last = self.columns[0], self.columns[self.width - 1]
        return len(set(first)) == len(first) and all(last) and 0 not in self.scores

    def headers(self, row: Row) -> list[str]:
        if "distribution" in row:  # Weka's one header for all the scores
            return [*row, *[""] * (self.width - len(row))]
        is_short = len(row) == self.width - 1 and self.has_row_names  # R's write.table
        return ["", *row] if is_short else list(row)

    def words_over_numbers(self, row: Row) -> int:
        return sum(_is_word(_cell(self.headers(row), place)) for place in self.numeric)

    def spans(self, row: Row) -> bool:
        """Whether a row reaches across the table, as a title does not."""
        used = sum(map(any, self.columns.values()))
        overhangs = any(row[max(map(len, self.rows)) :])
        fits = _reach(row) >= max(min(2, used), used / 2) and not overhangs
        return fits or _known_names(row) > 1

    def is_title(self, row: Row) -> bool:
        has_number = any(cells.is_numeric(_cell(row, place)) for place in self.numeric)
        return not self.spans(row) and (not has_number or self.words_over_numbers(row) > 0)

    def recurs(self, row: Row, places: Sequence[int]) -> bool:
        """Whether a cell of the row stands in the same column of another row."""
        others = [other for other in self.rows if other is not row]
        others = others if len(row) == 1 else [o for o in others if o != row]  # repeated headers
        given = [(place, cell) for place in places if (cell := _cell(row, place))]
        return any(_cell(other, place) == cell for place, cell in given for other in others)

    def could_head(self, row: Row) -> bool:
        """A header has no scores and none of the labels, unless it numbers the columns."""
        if any(_is_fraction(_cell(row, place)) for place in self.columns):
            return False
        if [cell for cell in row if cell] == [str(n) for n in range(len(row) - (not row[0]))]:
            return len(row) > 2 or not row[0] or self._numbers_scores(row)
        if self.recurs(row, [place for place in self.columns if place not in self.scores]):
            return False
        if self.words_over_numbers(row) or _known_names(row):
            return True
        if self.numeric:
            return self._numbers_scores(row)
        repeats = len(set(self.columns[0])) < len(self.rows) / 10
        return len(row) > 1 or words.role(row[0]) is not None or repeats

    def _numbers_scores(self, row: Row) -> bool:
        """Whether whole numbers are class names, such as pandas' "1,2,3,kind"."""
        names = {_cell(row, place) for place in self.scores}
        are_distinct = len(names) == len(self.scores) > 1 and all(map(cells.is_numeric, names))
        others = any(_cell(row, place) for place in self.numeric if place not in self.scores)
        rest = [other for other in self.rows if other is not row]
        is_hard = any(_cell(other, place) in ("0", "1") for other in rest for place in self.scores)
        return are_distinct and not others and not is_hard


def _header_index(early: dict[int, Row], body: _Body) -> int | None:
    """Of the rows that could be the header, the fullest, most telling and nearest the data."""
    candidates: list[int] = []
    data: list[int] = []
    for index, row in early.items():
        if _is_orange(row) or len(data) > 4:
            break
        if not body.spans(row):
            continue
        if not body.could_head(row):
            data += [] if body.words_over_numbers(row) else [index]
        # A title such as "Threshold,0.5" may look like data, so known names may still follow.
        elif not data or _known_names(row):
            candidates.append(index)

    def rank(index: int) -> tuple[int, ...]:
        row, distance = early[index], abs(index - data[0]) if data else index
        return _reach(body.headers(row)), body.words_over_numbers(row), _known_names(row), -distance

    return max(candidates if body.numeric else candidates[:1], key=rank, default=None)


def _cell(row: Row, place: int) -> str:
    return row[place].strip() if place < len(row) else ""


def _reach(row: Row) -> int:
    """How many cells are filled. An index column needs no name."""
    return 1 + sum(bool(cell.strip()) for cell in row[1:])


def _known_names(row: Row) -> int:
    return sum(map(words.names_a_field, row[:PLACES_COMPARED]))


def _is_word(cell: str) -> bool:
    return not cells.is_missing(cell) and not cells.is_numeric(cell)


def _is_fraction(cell: str) -> bool:
    return not re.fullmatch(r"[-+]?[0-9]+([.,]0)?", cell) and cells.is_numeric(cell)


def _mostly_numeric(column: Sequence[str]) -> bool:
    given = [cell for cell in column if not cells.is_missing(cell)]
    return bool(given) and sum(map(cells.is_numeric, given)) >= len(given) / 2


def _is_orange(row: Row) -> bool:
    """Orange writes a row of types and a row of roles below the header."""
    return "continuous" in row and sum(c in ("continuous", "discrete", "string") for c in row) > 1
