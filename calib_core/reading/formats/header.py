"""Tell title rows, the header and the data apart, in a text file or a sheet.

The later rows show what data looks like. The header is an early row that does not look so.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .. import cells, words

Row = Sequence[str]

MAX_TITLE_ROWS = 60
PLACES_COMPARED = 50  # at each end of a wide row
DATA_ROWS_SEEN = 5  # after so many, no header is still to come
ORANGE_TYPES = ("continuous", "discrete", "string")


class Header(NamedTuple):
    names: list[str]  # all empty if the file has no header
    first_data_row: int


@dataclass(frozen=True)
class Body:
    """What the rows well below any title look like. A place is a column's position."""

    rows: list[Row]
    width: int
    places: list[int]  # all of a narrow table, and both ends of a wide one
    number_places: list[int]
    fraction_places: list[int]
    filled_columns: int
    has_row_names: bool  # the first cell names its row, as R writes it


def find_header(rows: Sequence[Row]) -> Header:
    """Find the header among the first rows of a file."""
    filled = {index: row for index, row in enumerate(rows) if any(cell.strip() for cell in row)}
    if not filled:
        return Header([""], len(rows))
    last_two_thirds = list(filled.values())[len(filled) // 3 :]
    body = _describe_body(last_two_thirds)

    early_rows = dict(list(filled.items())[:MAX_TITLE_ROWS])
    index = _header_index(early_rows, body)
    if index is None:
        data_rows = [index for index, row in filled.items() if not _is_title(row, body)]
        return Header([""] * body.width, min(data_rows or filled))
    if index + 1 in filled and _lists_orange_types(rows[index + 1]):
        return Header(list(rows[index]), index + 3)
    return Header(_as_names(rows[index], body), index + 1)


def _describe_body(rows: list[Row]) -> Body:
    widths = Counter(len(row) for row in reversed(rows))  # on a tie, the later rows decide
    width = widths.most_common(1)[0][0]
    places = [place for place in range(width) if min(place, width - place) <= PLACES_COMPARED]
    columns = {place: [_cell(row, place) for row in rows] for place in places}

    number_places = [place for place in places if _mostly_numbers(columns[place][-12:])]
    fraction_places = [place for place in number_places if any(map(_is_fraction, columns[place]))]
    filled_columns = sum(any(column) for column in columns.values())

    first_is_unique = len(set(columns[0])) == len(rows)
    last_is_filled = all(columns[width - 1])
    has_row_names = first_is_unique and last_is_filled and 0 not in fraction_places
    return Body(rows, width, places, number_places, fraction_places, filled_columns, has_row_names)


def _header_index(early_rows: dict[int, Row], body: Body) -> int | None:
    """Of the rows that could be the header: the fullest, most telling and nearest to the data."""
    candidates: list[int] = []
    data_rows: list[int] = []
    for index, row in early_rows.items():
        if _lists_orange_types(row) or len(data_rows) >= DATA_ROWS_SEEN:
            break
        if not _spans_table(row, body):
            continue
        if _could_be_header(row, body):
            # A title such as "Threshold,0.5" looks like data, so known names may still follow.
            if not data_rows or _known_names(row):
                candidates.append(index)
        elif not _words_above_numbers(row, body):
            data_rows.append(index)

    if not candidates:
        return None
    if not body.number_places:  # every row is words, so nothing speaks for a later one
        return candidates[0]
    first_data_row = data_rows[0] if data_rows else 0

    def merit(index: int) -> tuple[int, ...]:
        row = early_rows[index]
        nearness = -abs(index - first_data_row)
        filled = _filled_cells(_as_names(row, body))
        return filled, _words_above_numbers(row, body), _known_names(row), nearness

    return max(candidates, key=merit)


def _could_be_header(row: Row, body: Body) -> bool:
    """A header holds no score and none of the labels, unless it numbers the columns."""
    if any(_is_fraction(_cell(row, place)) for place in body.places):
        return False
    if _counts_from_zero(row):
        could_be_data = len(row) <= 2 and bool(row[0])  # 0,1 is a label and a score, too
        return not could_be_data or _names_classes_by_number(row, body)
    if _shares_a_label_with_the_body(row, body):
        return False
    if _words_above_numbers(row, body) or _known_names(row):
        return True
    if body.number_places:
        return _names_classes_by_number(row, body)
    if len(row) > 1 or words.role(row[0]) is not None:
        return True
    # In one column of words, a first word that never returns is a header if all others repeat.
    distinct = {_cell(other, 0) for other in body.rows}
    return len(distinct) < len(body.rows) / 10


def _counts_from_zero(row: Row) -> bool:
    """Whether the row is 0,1,2,... as pandas heads unnamed columns, perhaps after an index."""
    numbered = row if row[0] else row[1:]
    return list(numbered) == [str(number) for number in range(len(numbered))]


def _names_classes_by_number(row: Row, body: Body) -> bool:
    """Whether whole numbers above the scores are class names, as in "1,2,3,kind"."""
    names = {_cell(row, place) for place in body.fraction_places}
    if len(names) < 2 or len(names) < len(body.fraction_places):
        return False
    if not all(map(cells.is_numeric, names)):
        return False
    whole_places = set(body.number_places) - set(body.fraction_places)
    if any(_cell(row, place) for place in whole_places):
        return False
    # Where other rows have scores of exactly 0 or 1, this one may as well.
    others = [other for other in body.rows if other is not row]
    scores = {_cell(other, place) for other in others for place in body.fraction_places}
    return scores.isdisjoint({"0", "1"})


def _shares_a_label_with_the_body(row: Row, body: Body) -> bool:
    """Whether a cell that is no score stands in the same column of another row."""
    others = [other for other in body.rows if other is not row]
    if len(row) > 1:
        others = [other for other in others if other != row]  # joined files repeat their header
    for place in set(body.places) - set(body.fraction_places):
        cell = _cell(row, place)
        if cell and any(_cell(other, place) == cell for other in others):
            return True
    return False


def _is_title(row: Row, body: Body) -> bool:
    if _spans_table(row, body):
        return False
    has_number = any(cells.is_numeric(_cell(row, place)) for place in body.number_places)
    return not has_number or _words_above_numbers(row, body) > 0


def _spans_table(row: Row, body: Body) -> bool:
    """Whether a row reaches across the table, as a title does not."""
    if _known_names(row) > 1:
        return True
    widest = max(len(other) for other in body.rows)
    overhangs = any(row[widest:])
    cells_needed = max(min(2, body.filled_columns), body.filled_columns / 2)
    return _filled_cells(row) >= cells_needed and not overhangs


def _as_names(row: Row, body: Body) -> list[str]:
    """One name per column, where the header is shorter than the rows by convention."""
    missing = body.width - len(row)
    if "distribution" in row:  # Weka has one header for all the scores
        return [*row, *[""] * missing]
    if missing == 1 and body.has_row_names:  # R's write.table has none for the row names
        return ["", *row]
    return list(row)


def _words_above_numbers(row: Row, body: Body) -> int:
    names = _as_names(row, body)
    return sum(_is_word(_cell(names, place)) for place in body.number_places)


def _filled_cells(row: Row) -> int:
    """The first cell always counts, since an index column needs no name."""
    return 1 + sum(bool(cell.strip()) for cell in row[1:])


def _known_names(row: Row) -> int:
    return sum(map(words.names_a_field, row[:PLACES_COMPARED]))


def _lists_orange_types(row: Row) -> bool:
    """Orange writes a row of types and a row of roles below the header."""
    return "continuous" in row and sum(cell in ORANGE_TYPES for cell in row) > 1


def _cell(row: Row, place: int) -> str:
    return row[place].strip() if place < len(row) else ""


def _is_word(cell: str) -> bool:
    return not cells.is_missing(cell) and not cells.is_numeric(cell)


def _is_fraction(cell: str) -> bool:
    is_whole = re.fullmatch(r"[-+]?[0-9]+([.,]0)?", cell)
    return not is_whole and cells.is_numeric(cell)


def _mostly_numbers(column: Sequence[str]) -> bool:
    given = [cell for cell in column if not cells.is_missing(cell)]
    return bool(given) and sum(map(cells.is_numeric, given)) >= len(given) / 2
