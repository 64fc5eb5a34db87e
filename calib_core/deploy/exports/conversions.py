"""How to turn cells that an export cannot read into ones that it can.

A calibrator knows the fit's columns but not their types in production, so most conversions say
which cells they are for. Code is for a pandas `frame`, or an expression in the SQL dialect.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from ...calibrator import Calibrator
from ...reading import Table, distinct_names, is_text
from .columns import InputColumns
from .sql.dialects import Dialect, PostgreSQL, Spark
from .wording import shown

CELLS_LOOKED_AT = 2000
_NUMBER = "-?[0-9]*[.]?[0-9]+(?:[eE][-+]?[0-9]+)?"
_LEADING_NUMBER = f"(?:^|[(])({_NUMBER})"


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


def conversions(
    calibrator: Calibrator, source: InputColumns, to: str, dialect: Dialect
) -> tuple[Conversion, ...]:
    sql = dialect if to == "sql" else None
    first, origin = source.scores[0], calibrator.origin
    if origin.form == "named" and not source.order:
        return (_named(origin.scores[0], source, calibrator.classes, sql),)
    if not source.order:
        found = [_text_number(source, calibrator.scale == "percent", sql)]
        if source.predicted == "predicted" and len(calibrator.classes) > 2:
            found.append(_numbered(source.predicted, sql))
        return tuple(found)
    found = [_text_vector(first, sql), *_spark_vector(first, sql)]
    if to == "onnx" and source.order != calibrator.classes[-source.width :]:
        places = source.places(calibrator.classes)
        code = _assignment(first, f".map(lambda cell: [cell[i] for i in {places}])")
        found.append(Conversion("Put each vector's entries in class order:", code, first))
    return tuple(found)


def _assignment(column: str, calls: str) -> str:
    return f"frame[{column!r}] = frame[{column!r}]{calls}"


def _text_number(source: InputColumns, is_percent: bool, sql: Dialect | None) -> Conversion:
    column, others = source.scores[0], ", in each column" * (len(source.scores) > 1)
    words = f"If the scores are text such as 50.09%, 0,5 or tensor(0.5), convert them{others}:"
    changes = {" ": "", ",": ".", "%": "" if is_percent else "e-2"}
    if sql is None:
        replaced = f".replace({changes}, regex=True)"
        code = _assignment(column, f"{replaced}.str.extract({_LEADING_NUMBER!r})[0].astype(float)")
    else:
        text = sql.name(column)
        for old, new in changes.items():
            text = f"replace({text}, '{old}', '{new}')"
        code = f"{sql.double(sql.first_match(text, _LEADING_NUMBER))} AS {sql.name(column)}"
    return Conversion(words, code, column, partial(_matching, "[%,(]"))


def _text_vector(column: str, sql: Dialect | None) -> Conversion:
    code = _assignment(column, f".str.findall({_NUMBER!r})")
    if sql:
        code = f"{sql.all_matches(sql.name(column), _NUMBER)} AS {sql.name(column)}"
    words = "If the vectors are text such as [0.2 0.8], split them:"
    return Conversion(words, code, column, partial(_matching, "[0-9]"))


def _spark_vector(column: str, sql: Dialect | None) -> list[Conversion]:
    found = {}
    if isinstance(sql, Spark):
        array = f"pyspark.ml.functions.vector_to_array({sql.name(column)!r})"
        words = (
            "If they are Spark ML vectors, which Spark SQL cannot index, convert them in PySpark:"
        )
        found[words] = f"frame = frame.withColumn({column!r}, {array})"
    if not isinstance(sql, PostgreSQL):  # which has no records
        code = _assignment(column, ".str.get('values')")
        if sql:
            code = f"{sql.name(column)}.{sql.name('values')} AS {sql.name(column)}"
        found[
            "If they are records with a `values` field, as Parquet stores Spark ML's dense vectors:"
        ] = code
    return [Conversion(words, code, column, _is_record) for words, code in found.items()]


def _named(
    column: str, source: InputColumns, classes: tuple[str, ...], sql: Dialect | None
) -> Conversion:
    name, target = classes[-source.width], source.scores[0]
    words = (
        f"The cells of {shown(column)} pair class names with scores. Give each class's score a "
        f"column of its own; for {shown(name)}, from a list of label and score records:"
    )
    if sql:
        return Conversion(words, f"{sql.score_named(column, name)} AS {sql.name(target)}", column)
    scores = "{str(item['label']): item['score'] for item in cell}"
    return Conversion(
        words, f"frame[{target!r}] = [{scores}[{name!r}] for cell in frame[{column!r}]]", column
    )


def _numbered(column: str, sql: Dialect | None) -> Conversion:
    code = _assignment(column, ".str.partition(':')[2]")
    if sql:
        code = f"{sql.first_match(sql.name(column), ':(.*)')} AS {sql.name(column)}"
    words = "If the predicted classes are numbered as Weka does, such as 2:dog, drop the numbers:"
    return Conversion(words, code, column, partial(_matching, "^[0-9]+:"))
