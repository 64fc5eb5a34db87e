"""How to turn cells that an export cannot read into ones that it can.

A calibrator knows the fit's columns but not their types in production, so most conversions say
which cells they are for. Code is for a pandas `frame`, or an expression in the SQL dialect.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from ...data import Inputs
from ...reading import Table, distinct_names, is_text
from .columns import InputColumns
from .sql.dialects import NUMBER, Dialect
from .wording import shown

CELLS_LOOKED_AT = 2000
_LEADING_NUMBER = f"(?:^|[(])({NUMBER})"


@dataclass(frozen=True)
class Conversion:
    words: str
    code: str
    column: str  # where the cells are
    applies: Callable[[pa.ChunkedArray], bool] | None = None  # tells the cells that need it

    @property
    def required(self) -> bool:
        return self.applies is None

    def needed_for(self, table: Table) -> bool:
        if self.applies is None:
            return True
        names = distinct_names([header for header, _ in table.written])
        cells = dict(zip(names, (values for _, values in table.written), strict=True))
        found = cells.get(self.column)
        return isinstance(found, pa.ChunkedArray) and self.applies(found[:CELLS_LOOKED_AT])


def _matching(pattern: str, cells: pa.ChunkedArray) -> bool:
    return is_text(cells.type) and bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def _is_record(cells: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_struct(cells.type))


def _has_fields(cells: pa.ChunkedArray) -> bool:
    return _is_record(cells) or pa.types.is_map(cells.type) or _matching("^ *[{]", cells)


def _is_list(cells: pa.ChunkedArray) -> bool:
    return not _has_fields(cells)


def conversions(
    inputs: Inputs, source: InputColumns, to: str, dialect: Dialect
) -> tuple[Conversion, ...]:
    sql = dialect if to == "sql" else None
    first, origin = source.scores[0], inputs.origin
    found = []
    if origin.form == "named" and not source.order:
        found += _named(origin.scores[0], source, inputs.classes, sql)
    elif source.order or origin.tokens is not None:
        found.append(_text_vector(first, sql))
        if to == "onnx":
            found += _vectors_to_tensor(inputs, source)
    elif not origin.levels:
        found.append(_text_number(source, inputs.scale == "percent", to, sql))
    if source.predicted == "predicted" and len(inputs.classes) > 2:
        found.append(_numbered(source.predicted, sql))
    return tuple(found)


def _assignment(column: str, calls: str) -> str:
    return f"frame[{column!r}] = frame[{column!r}]{calls}"


def _text_number(
    source: InputColumns, is_percent: bool, to: str, sql: Dialect | None
) -> Conversion:
    column = source.scores[0]
    examples, marks = "0,5 or tensor(0.5)", "[,(]"
    if to == "onnx":  # the others read a percent sign themselves
        examples, marks = f"50.09%, {examples}", "[%,(]"
    which = "each column" if len(source.scores) > 1 else "them"
    words = f"If the scores are text such as {examples}, convert {which}:"
    changes = {" ": "", ",": ".", "%": "" if is_percent else "e-2"}
    if sql is None:
        replaced = f".replace({changes}, regex=True)"
        code = _assignment(column, f"{replaced}.str.extract({_LEADING_NUMBER!r})[0].astype(float)")
    else:
        text = sql.name(column)
        for old, new in changes.items():
            text = f"replace({text}, '{old}', '{new}')"
        code = f"{sql.cast(sql.first_match(text, _LEADING_NUMBER))} AS {sql.name(column)}"
    return Conversion(words, code, column, partial(_matching, marks))


def _text_vector(column: str, sql: Dialect | None) -> Conversion:
    code = _assignment(column, f".str.findall({NUMBER!r})")
    if sql:
        code = f"{sql.all_matches(sql.name(column), NUMBER)} AS {sql.name(column)}"
    words = "If the lists are text such as [0.2 0.8], split them:"
    return Conversion(words, code, column, partial(_matching, "[0-9]"))


def _vectors_to_tensor(inputs: Inputs, source: InputColumns) -> list[Conversion]:
    """A tensor holds neither records nor lists of varying length."""
    column = source.scores[0]
    if inputs.origin.tokens is not None:
        tokens = "np.array(cell, float)"
        code = _assignment(column, f".map(lambda cell: {token_summary(inputs, tokens)})")
        return [
            Conversion("ONNX takes one number per row, so first summarise each list:", code, column)
        ]
    words = "If they are records, as Parquet stores Spark ML's vectors, take their values:"
    found = [Conversion(words, _assignment(column, ".str.get('values')"), column, _is_record)]
    if source.order != inputs.classes[-source.width :]:
        places = source.places(inputs.classes)
        code = _assignment(column, f".map(lambda cell: [cell[i] for i in {places}])")
        found.append(Conversion("Put each vector's entries in class order:", code, column))
    return found


def token_summary(inputs: Inputs, tokens: str) -> str:
    """NumPy code for one row of `data.summarise_tokens`, given code for its array of tokens."""
    how = inputs.origin.tokens
    if how == "first":
        return f"{tokens}[0]"
    if inputs.scale == "probability":
        return f"np.exp(np.log({tokens}).{how}())"
    if inputs.scale == "percent":
        return f"100 * np.exp(np.log({tokens} / 100).{how}())"
    return f"{tokens}.{how}()"


def _named(
    column: str, source: InputColumns, classes: tuple[str, ...], sql: Dialect | None
) -> list[Conversion]:
    """Cells such as {"A": 0.2, "B": 0.8}, or lists of records with a label and a score."""
    name, target = classes[-source.width], source.scores[0]
    words = (
        f"The cells of {shown(column)} pair class names with scores. Give each class's score a "
        f"column of its own; for {shown(name)}"
    )
    if sql is None:
        listed = "{str(item['label']): item['score'] for item in cell}"
        score = f"(cell if isinstance(cell, dict) else {listed})[{name!r}]"
        code = f"frame[{target!r}] = [{score} for cell in frame[{column!r}]]"
        return [Conversion(f"{words}:", code, column)]
    from_field = f"{sql.field(column, name)} AS {sql.name(target)}"
    from_list = f"{sql.score_named(column, name)} AS {sql.name(target)}"
    return [
        Conversion(f"{words}, from a field of that name:", from_field, column, _has_fields),
        Conversion("From a list of label and score records:", from_list, column, _is_list),
    ]


def _numbered(column: str, sql: Dialect | None) -> Conversion:
    code = _assignment(column, ".str.partition(':')[2]")
    if sql:
        code = f"{sql.first_match(sql.name(column), ':(.*)')} AS {sql.name(column)}"
    words = "If the predicted classes are numbered as Weka does, such as 2:dog, drop the numbers:"
    return Conversion(words, code, column, partial(_matching, "^[0-9]+:"))
