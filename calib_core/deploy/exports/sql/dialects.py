"""Everything that the three engines spell differently."""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from ....util import Array, CalibrationError, listed, require_choice
from .steps import HELPER, INPUT, Helpers, Step

LOWEST_EXPONENT = -745.1332191019411  # exp gives 0 below this
# Two factors above this cannot underflow, and a term below it cannot move a probability.
NEGLIGIBLE = 1e-150
NUMBER = "-?[0-9]*[.]?[0-9]+(?:[eE][-+]?[0-9]+)?"
# The entries of a list, or of a Spark ML vector, once the engine has written it as text.
_ENTRIES = r"^(?:[{](?:'type': )?[01], .*)?\[([^\[\]]*)\][}]?$"

# PostgreSQL compiles a query whose estimated cost is high, however long compiling takes.
_SELDOM_COMPILED = """\
-- The first of 1,000 copies: the planner then charges a thousandth of the cost, and compiles (JIT)
-- these long expressions only for a table that is large enough to repay it.
SELECT *, generate_series(1, 1000) AS _calib_copy FROM _calib_step{step} LIMIT 1"""


class Dialect(ABC):
    title: str
    quote = '"'
    text_type = "VARCHAR"
    has_search = True  # whether it has `count_below`
    fails_on_underflow = False

    # Names

    def name(self, name: str) -> str:
        if not isinstance(name, str) or not name or "\0" in name:
            raise CalibrationError(f"{name!r} cannot be a name in SQL. Give another.")
        return self.quote + name.replace(self.quote, self.quote * 2) + self.quote

    def table(self, table: str) -> str:
        if not isinstance(table, str) or "" in table.split("."):
            raise CalibrationError(
                f"{table!r} is not a table name.", 'Set {} to "table" or "schema.table".', "table"
            )
        return ".".join(map(self.name, table.split(".")))

    def check_columns(self, read: Sequence[str], added: Sequence[str]) -> None:
        """Refuse names that the engine would take for one column."""
        seen: dict[str, str] = {}
        for name in (*read, *added):
            if (key := self._as_stored(name)) in seen:
                raise CalibrationError(
                    f"{self.title} cannot tell the columns {listed([seen[key], name])} apart.",
                    "Rename the score column and set {}, or rename the class and fit again.",
                    "columns",
                )
            seen[key] = name

    def _as_stored(self, name: str) -> str:
        return name.lower()

    # Literals

    def text(self, value: str) -> str:
        return "'" + value.replace("'", "''") + "'"

    def number(self, value: float) -> str:
        """A literal that is read as this very double, never as a decimal."""
        if np.isfinite(value):
            return self._finite_number(float(value))
        word = {np.inf: "Infinity", -np.inf: "-Infinity"}.get(value, "NaN")
        return self.cast(self.text(word))

    @abstractmethod
    def _finite_number(self, value: float) -> str: ...

    def _items(self, values: Array) -> str:
        return _wrapped(map(self.number if values.dtype.kind == "f" else str, values.tolist()))

    # Reading cells

    def cast(self, value: str) -> str:
        return f"TRY_CAST({value} AS DOUBLE)"

    def double(self, cell: str) -> str:
        """A number from a cell of any type. NULL if it is blank."""
        return self.cast(cell)

    def number_or_null(self, cell: str) -> str:
        """The same, where other text gives NULL in every engine, and never an error."""
        return self.double(cell)

    def double_or_percent(self, cell: str, exponent: str) -> str:
        """As `double`, where text may end in a percent sign, which stands for the exponent."""
        text = f"regexp_replace(CAST({cell} AS {self.text_type}), ' *%$', '{exponent}')"
        return f"coalesce({self.double(cell)}, {self.double(text)})"

    def as_text(self, cell: str) -> str:
        """A cell of any type as text, which is empty for NULL and for a float's NaN."""
        text = f"CAST({cell} AS {self.text_type})"
        is_nan = f"{self._is_float(cell)} AND lower({text}) IN ('nan', '-nan')"
        return f"CASE WHEN {cell} IS NULL OR {is_nan} THEN '' ELSE {text} END"

    def _is_float(self, cell: str) -> str:
        return f"lower(typeof({cell})) IN ('float', 'double')"

    def first_match(self, text: str, pattern: str) -> str:
        """What the pattern's first group matches."""
        return f"regexp_extract({text}, {self.text(pattern)}, 1)"

    def all_matches(self, text: str, pattern: str) -> str:
        return f"regexp_extract_all({text}, {self.text(pattern)}, 0)"

    def field(self, column: str, name: str) -> str:
        """The number in a record's field."""
        return f"{self.name(column)}[{self.text(name)}]"

    @abstractmethod
    def score_named(self, column: str, label: str) -> str:
        """This label's score, from a list of label and score records."""

    @abstractmethod
    def doubles(self, cell: str) -> str:
        """A list of doubles, from a list of any numbers or, where it exists, a Spark ML vector."""

    @abstractmethod
    def length(self, doubles: str) -> str: ...

    def entry(self, doubles: str, position: int) -> str:
        """A list's entry, counted from 1, or NULL."""
        return f"({doubles})[{position}]"

    @abstractmethod
    def list_sum(self, doubles: str, term: Callable[[str], str]) -> str:
        """The sum of a term of each entry."""

    # Arithmetic and tables

    def exp(self, value: str) -> str:
        return f"exp({value})"

    @abstractmethod
    def pick(self, values: Array, index: str) -> str:
        """values[index], counted from 0."""

    def count_below(self, cuts: Array, value: str, or_equal: bool) -> str:
        """How many of the rising cuts are below the value."""
        raise NotImplementedError

    def look_up(self, text: str, indices: Mapping[str, int]) -> str:
        """The index that goes with a text, or -1."""
        cases = [f"WHEN {self.text(key)} THEN {index}" for key, index in indices.items()]
        return "\n    ".join([f"CASE {text}", *cases, "ELSE -1 END"])

    def matrix_product(self, entries: Sequence[str], matrix: Array, helpers: Helpers) -> list[str]:
        """entries @ matrix."""
        products = []
        for weights in matrix.T:
            pairs = zip(weights, entries, strict=True)
            terms = [
                f"{self.number(weight)} * {x}" for weight, x in pairs if abs(weight) > NEGLIGIBLE
            ]
            products.append(" + ".join(terms) or self.number(0))
        return products

    # Whole queries

    @abstractmethod
    def select(self, table: str, steps: Sequence[Step], results: Step) -> str:
        """The table's columns and the results. The engine must work out each step only once."""

    def sample(self, table: str, rows: int) -> str:
        # Thinning to about twice the sample first spares the engine a sort of the whole table.
        thinned = f"random() * (SELECT count(*) FROM {table}) < {2 * rows + 100}"
        return f"SELECT * FROM {table}\nWHERE {thinned}\nORDER BY random()\nLIMIT {rows}"


class DuckDB(Dialect):
    title = "DuckDB"
    has_search = False

    def _finite_number(self, value: float) -> str:
        digits = repr(value)
        return digits if "e" in digits else digits + "e0"

    def score_named(self, column: str, label: str) -> str:
        records = f"(SELECT unnest({self.name(column)}) AS item)"
        return f"(SELECT item.score FROM {records} WHERE item.label = {self.text(label)})"

    def doubles(self, cell: str) -> str:
        # Only by way of text can one expression take a list and a record alike.
        entries = self.first_match(f"CAST({cell} AS VARCHAR)", _ENTRIES)
        from_text = f"TRY_CAST(string_split({entries}, ',') AS DOUBLE[])"
        return f"coalesce(TRY_CAST({cell} AS DOUBLE[]),\n    {from_text})"

    def length(self, doubles: str) -> str:
        return f"len({doubles})"

    def list_sum(self, doubles: str, term: Callable[[str], str]) -> str:
        return f"list_sum([{term('_calib_x')} FOR _calib_x IN {doubles}])"

    def pick(self, values: Array, index: str) -> str:
        return f"[{self._items(values)}][{index} + 1]"

    def sample(self, table: str, rows: int) -> str:
        # DuckDB would draw the thinning number once for the whole table.
        return f"SELECT * FROM {table}\nORDER BY random()\nLIMIT {rows}"

    def select(self, table: str, steps: Sequence[Step], results: Step) -> str:
        # unnest keeps a later WHERE from being pushed down, which would copy every step into it.
        last = {name: f"unnest([{value}])" for name, value in steps[-1].items()}
        source, parts = f"{table} AS {INPUT}", []
        for number, step in enumerate([*steps[:-1], last], 1):
            parts.append(f"_calib_step{number} AS (SELECT\n{_columns(step)},\n  * FROM {source})")
            source = f"_calib_step{number}"
        helpers = _wrapped(name for step in steps for name in step)
        select = f"SELECT * EXCLUDE ({helpers}),\n{_columns(results)}\nFROM {source}"
        return "WITH " + ",\n".join(parts) + "\n" + select


class PostgreSQL(Dialect):
    title = "PostgreSQL"
    text_type = "text"
    fails_on_underflow = True
    longest_name = 63
    # Compiling thousands of terms takes minutes, so a larger matrix or look-up is written as data.
    most_terms = 100

    def check_columns(self, read: Sequence[str], added: Sequence[str]) -> None:
        for name in added:
            if self._as_stored(name) != name:
                raise CalibrationError(
                    f"PostgreSQL would cut the column name {listed([name])} to "
                    f"{self.longest_name} bytes. Shorten the class name and fit again."
                )
        super().check_columns(read, added)

    def _as_stored(self, name: str) -> str:
        return name.encode(errors="replace")[: self.longest_name].decode(errors="ignore")

    def text(self, value: str) -> str:
        # Only an E string reads a backslash the same way under every server setting.
        plain = super().text(value)
        return "E" + plain.replace("\\", "\\\\") if "\\" in value else plain

    def _finite_number(self, value: float) -> str:
        return f"{value!r}::float8"

    def cast(self, value: str) -> str:
        return f"CAST({value} AS float8)"

    def double(self, cell: str) -> str:
        return self._from_text_or_number(cell, f"{cell}::text")

    def number_or_null(self, cell: str) -> str:
        digits = self.first_match(f"{cell}::text", f"^ *([+]?{NUMBER}) *$")
        return self._from_text_or_number(cell, digits)

    def double_or_percent(self, cell: str, exponent: str) -> str:
        text = f"regexp_replace({cell}::text, ' *%$', '{exponent}')"
        return self._from_text_or_number(cell, text)

    def _from_text_or_number(self, cell: str, text: str) -> str:
        is_text = f"pg_typeof({cell}) = ANY('{{text,varchar}}'::regtype[])"
        return f"CASE WHEN {is_text} THEN nullif(trim({text}), '')::float8 ELSE {cell}::float8 END"

    def _is_float(self, cell: str) -> str:
        return f"pg_typeof({cell}) = ANY('{{float4,float8,numeric}}'::regtype[])"

    def first_match(self, text: str, pattern: str) -> str:
        return f"substring({text} FROM {self.text(pattern)})"

    def all_matches(self, text: str, pattern: str) -> str:
        return f"ARRAY(SELECT (regexp_matches({text}, {self.text(pattern)}, 'g'))[1])"

    def field(self, column: str, name: str) -> str:
        return self.cast(f"{self.name(column)}::jsonb ->> {self.text(name)}")

    def score_named(self, column: str, label: str) -> str:
        records = (
            f"jsonb_to_recordset({self.name(column)}::jsonb) AS item(label text, score float8)"
        )
        return f"(SELECT item.score FROM {records} WHERE item.label = {self.text(label)})"

    def doubles(self, cell: str) -> str:
        return f"{cell}::float8[]"

    def length(self, doubles: str) -> str:
        return f"cardinality({doubles})"

    def list_sum(self, doubles: str, term: Callable[[str], str]) -> str:
        return f"(SELECT sum({term('_calib_x')}) FROM unnest({doubles}) AS _calib_x)"

    def exp(self, value: str) -> str:
        return f"CASE WHEN {value} < {self.number(LOWEST_EXPONENT)} THEN 0 ELSE exp({value}) END"

    def pick(self, values: Array, index: str) -> str:
        return f"({self._array(values)})[{index} + 1]"

    def count_below(self, cuts: Array, value: str, or_equal: bool) -> str:
        if or_equal:
            return f"width_bucket({value}, {self._array(cuts)})"
        return f"{len(cuts)} - width_bucket(-{value}, {self._array(-cuts[::-1])})"

    def look_up(self, text: str, indices: Mapping[str, int]) -> str:
        if len(indices) <= self.most_terms:
            return super().look_up(text, indices)
        keys = ",\n    ".join(map(self.text, indices))
        position = f"coalesce(array_position(ARRAY[{keys}], {text}), 0)"
        return self.pick(np.array([-1, *indices.values()]), position)

    def matrix_product(self, entries: Sequence[str], matrix: Array, helpers: Helpers) -> list[str]:
        negligible = self.number(NEGLIGIBLE)
        entries = [
            helpers.let("factor", f"CASE WHEN abs({x}) < {negligible} THEN 0 ELSE {x} END")
            for x in entries
        ]
        if matrix.size <= self.most_terms:
            return super().matrix_product(entries, matrix, helpers)
        matrix = np.where(abs(matrix) > NEGLIGIBLE, matrix, 0.0)
        rows = ",\n    ".join(f"({self._items(weights)})" for weights in matrix.T)
        terms = " + ".join(f"column{position} * {x}" for position, x in enumerate(entries, 1))
        weights = f"WITH _calib_weights AS MATERIALIZED (VALUES\n    {rows})"
        sums = f"ARRAY({weights}\n    SELECT {terms} FROM _calib_weights)"
        products = helpers.let("products", sums)
        return [f"{products}[{position + 1}]" for position in range(matrix.shape[1])]

    def _array(self, values: Array) -> str:
        item_type = "float8" if values.dtype.kind == "f" else "integer"
        return f"ARRAY[{_wrapped(map(repr, values.tolist()))}]::{item_type}[]"

    def select(self, table: str, steps: Sequence[Step], results: Step) -> str:
        # OFFSET 0 keeps the planner from copying a step into every place that uses it. A row
        # holds at most 1,664 columns, so each step passes on only what is still needed.
        last_use = {
            name: number
            for number, step in enumerate([*steps, results], 1)
            for value in step.values()
            for name in HELPER.findall(value)
        }
        parts, earlier = [], list[str]()
        for number, step in enumerate(steps, 1):
            kept = _wrapped(name for name in earlier if last_use.get(name, 0) > number)
            columns = _columns(step) + (f",\n  {kept}" if kept else "")
            source = f"FROM _calib_step{number - 1} " if earlier else ""
            parts.append(f"_calib_step{number} AS (SELECT\n{columns}\n  {source}OFFSET 0)")
            earlier += step
        last = f"SELECT * FROM _calib_step{len(steps)}"
        if len(earlier) > self.most_terms:
            last = _SELDOM_COMPILED.format(step=len(steps))
        row = "WITH " + ",\n".join(parts) + "\n" + last
        select = f"SELECT {INPUT}.*,\n{_columns(results)}\nFROM {table} AS {INPUT}"
        return f"{select} CROSS JOIN LATERAL (\n{row}\n) AS _calib_row"


class Spark(Dialect):
    title = "Spark"
    quote = "`"
    text_type = "STRING"
    widest_compiled_step = 8

    def name(self, name: str) -> str:
        quoted = super().name(name)
        if "${" in name:
            raise CalibrationError(
                f"Spark would replace the ${{...}} in the name {listed([name])} with a setting. "
                "Rename that table, column or class."
            )
        return quoted

    def text(self, value: str) -> str:
        escaped = value.replace("\\", "\\\\").replace("'", "\\'").replace("${", "$\\u007B")
        return f"'{escaped}'"

    def _finite_number(self, value: float) -> str:
        return f"{value!r}D"

    def score_named(self, column: str, label: str) -> str:
        matching = f"filter({self.name(column)}, item -> item.label = {self.text(label)})"
        return f"try_element_at({matching}, 1).score"

    def doubles(self, cell: str) -> str:
        # Spark SQL can reach into an ML vector only by way of text. A float's digits must be read
        # as a float again, or they would give a slightly different double.
        texts = f"split({self.first_match(f'CAST({cell} AS STRING)', _ENTRIES)}, ',')"
        floats = f"CAST(TRY_CAST({texts} AS ARRAY<FLOAT>) AS ARRAY<DOUBLE>)"
        doubles = f"TRY_CAST({texts} AS ARRAY<DOUBLE>)"
        return (
            f"CASE WHEN typeof({cell}) = 'array<float>'\n    THEN {floats}\n    ELSE {doubles} END"
        )

    def length(self, doubles: str) -> str:
        return f"size({doubles})"

    def entry(self, doubles: str, position: int) -> str:
        return f"try_element_at({doubles}, {position})"

    def list_sum(self, doubles: str, term: Callable[[str], str]) -> str:
        return (
            f"aggregate({doubles}, 0D, (_calib_sum, _calib_x) -> _calib_sum + {term('_calib_x')})"
        )

    def pick(self, values: Array, index: str) -> str:
        return f"array({self._items(values)})[{index}]"

    def count_below(self, cuts: Array, value: str, or_equal: bool) -> str:
        strides = ", ".join(str(2**power) for power in reversed(range(len(cuts).bit_length())))
        ahead = f"least(_found + _stride, {len(cuts)})"
        below = f"{self.pick(cuts, ahead + ' - 1')} {'<=' if or_equal else '<'} {value}"
        advance = f"CASE WHEN {below} THEN {ahead} ELSE _found END"
        return f"aggregate(array({strides}), 0, (_found, _stride) -> {advance})"

    def select(self, table: str, steps: Sequence[Step], results: Step) -> str:
        # A one-row lateral view names values without a join, and the optimiser never inlines it.
        # Wide steps would compile to more Java than fits a method, or memory; inside zip_with they
        # are interpreted instead. Spark 4.3 compiles the plainer transform.
        wide = max(map(len, steps)) > self.widest_compiled_step
        one_row = "zip_with(array(0), array(0), (_a, _b) -> " if wide else "array("
        views = "".join(
            f"\nLATERAL VIEW inline({one_row}struct(\n{_columns(step)}\n  ))) _calib_step{number}"
            for number, step in enumerate(steps, 1)
        )
        return f"SELECT {INPUT}.*,\n{_columns(results)}\nFROM {table} AS {INPUT}{views}"


def _columns(step: Step) -> str:
    return ",\n".join(f"  {value} AS {name}" for name, value in step.items())


def _wrapped(items: Iterable[str]) -> str:
    """Numbers or helper names on lines of a readable length. Not for text, which it would break."""
    return "\n    ".join(textwrap.wrap(", ".join(items), 92, break_on_hyphens=False))


_BY_NAME = {"duckdb": DuckDB(), "postgresql": PostgreSQL(), "spark": Spark()}
DIALECTS = tuple(_BY_NAME)


def dialect_named(name: str) -> Dialect:
    require_choice("dialect", name, DIALECTS)
    return _BY_NAME[name]
