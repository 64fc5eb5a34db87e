"""Everything that the three engines spell differently."""

import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ....util import Array, CalibrationError, listed, require_choice

Step = dict[str, str]  # column name to expression
Let = Callable[[str, str], str]  # names a value as a helper column

INPUT = "_calib_input"
HELPER = re.compile(r"_calib_[a-z]+\d+")
LOWEST_EXPONENT = -745.1332191019411  # exp gives 0 below this


class Dialect(ABC):
    title: str
    quote = '"'
    text_type = "VARCHAR"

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

    def text(self, value: str) -> str:
        return "'" + value.replace("'", "''") + "'"

    @abstractmethod
    def number(self, value: float) -> str:
        """A literal that is read as this very double, never as a decimal."""

    def double(self, value: str) -> str:
        return f"TRY_CAST({value} AS DOUBLE)"

    def exp(self, value: str, lowest: float = LOWEST_EXPONENT) -> str:
        """exp, which may be 0 below `lowest`."""
        return f"exp({value})"

    def flushed(self, value: str, below: float) -> str:
        """A value that is about to be scaled, and may be 0 where its size is `below`."""
        return value

    def product(self, left: str, right: str) -> str:
        return f"{left} * {right}"

    def first_match(self, text: str, pattern: str) -> str:
        """What the pattern's first group matches."""
        return f"regexp_extract({text}, '{pattern}', 1)"

    def all_matches(self, text: str, pattern: str) -> str:
        return f"regexp_extract_all({text}, '{pattern}', 0)"

    @abstractmethod
    def score_named(self, column: str, label: str) -> str:
        """This label's score, from a list of label and score records."""

    @abstractmethod
    def entry(self, column: str, position: int, length: int) -> str:
        """An array column's entry, counted from 1. NULL unless the array has this length."""

    @abstractmethod
    def pick(self, values: Array, index: str) -> str:
        """values[index], counted from 0."""

    @abstractmethod
    def count_below(self, cuts: Array, value: str, inclusive: bool, let: Let) -> str:
        """How many of the rising cuts are below the value, by binary search."""

    @abstractmethod
    def select(self, table: str, steps: Sequence[Step], results: Step) -> str:
        """The table's columns and the results. The engine must work out each step only once."""

    def sample(self, table: str, rows: int) -> str:
        # Thinning to about twice the sample first spares the engine a sort of the whole table.
        thinned = f"random() * (SELECT count(*) FROM {table}) < {2 * rows + 100}"
        return f"SELECT * FROM {table}\nWHERE {thinned}\nORDER BY random()\nLIMIT {rows}"


class DuckDB(Dialect):
    title = "DuckDB"

    def number(self, value: float) -> str:
        digits = repr(float(value))
        return digits if "e" in digits else digits + "e0"

    def score_named(self, column: str, label: str) -> str:
        records = f"(SELECT unnest({self.name(column)}) AS item)"
        return f"(SELECT item.score FROM {records} WHERE item.label = {self.text(label)})"

    def entry(self, column: str, position: int, length: int) -> str:
        array = f"TRY_CAST({column} AS DOUBLE[])"
        return f"CASE WHEN len({array}) = {length} THEN {array}[{position}] END"

    def pick(self, values: Array, index: str) -> str:
        return f"[{_wrapped(map(self.number, values))}][{index} + 1]"

    def count_below(self, cuts: Array, value: str, inclusive: bool, let: Let) -> str:
        # A step for each level of the search tree, as no syntax for lambdas suits all versions.
        levels = len(cuts).bit_length()
        padded = np.pad(cuts, (0, 2**levels - 1 - len(cuts)), mode="edge")
        node = "0"
        for stride in (2**power for power in reversed(range(levels))):
            cut = self.pick(padded[stride - 1 :: 2 * stride][: len(cuts) // stride // 2 + 1], node)
            below = f"{cut} {'<=' if inclusive else '<'} {value}"
            node = let(
                "node", f"least(2 * {node} + CAST({below} AS INTEGER), {len(cuts) // stride})"
            )
        return node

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
    """PostgreSQL raises an error where a result underflows to 0, so those cases are spelled out."""

    title = "PostgreSQL"
    longest_name = 63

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

    def number(self, value: float) -> str:
        return f"{float(value)!r}::float8"

    def double(self, value: str) -> str:
        return f"CAST({value} AS float8)"

    def exp(self, value: str, lowest: float = LOWEST_EXPONENT) -> str:
        return f"CASE WHEN {value} < {self.number(lowest)} THEN 0 ELSE exp({value}) END"

    def flushed(self, value: str, below: float) -> str:
        return f"CASE WHEN abs({value}) < {self.number(below)} THEN 0 ELSE {value} END"

    def product(self, left: str, right: str) -> str:
        size = f"ln(nullif(abs({left}), 0)) + ln(nullif(abs({right}), 0))"
        return f"CASE WHEN {size} > -745 THEN {left} * {right} ELSE 0 END"

    def first_match(self, text: str, pattern: str) -> str:
        return f"substring({text} FROM '{pattern}')"

    def all_matches(self, text: str, pattern: str) -> str:
        return f"ARRAY(SELECT (regexp_matches({text}, '{pattern}', 'g'))[1])"

    def score_named(self, column: str, label: str) -> str:
        records = (
            f"jsonb_to_recordset({self.name(column)}::jsonb) AS item(label text, score float8)"
        )
        return f"(SELECT item.score FROM {records} WHERE item.label = {self.text(label)})"

    def entry(self, column: str, position: int, length: int) -> str:
        value = self.double(f"{column}[{position}]")
        return f"CASE WHEN cardinality({column}) = {length} THEN {value} END"

    def pick(self, values: Array, index: str) -> str:
        return f"({self._array(values)})[{index} + 1]"

    def count_below(self, cuts: Array, value: str, inclusive: bool, let: Let) -> str:
        if inclusive:
            return f"width_bucket({value}, {self._array(cuts)})"
        return f"{len(cuts)} - width_bucket(-{value}, {self._array(-cuts[::-1])})"

    def _array(self, values: Array) -> str:
        return f"ARRAY[{_wrapped(map(repr, values.tolist()))}]::float8[]"

    def select(self, table: str, steps: Sequence[Step], results: Step) -> str:
        # OFFSET 0 keeps the planner from copying a step into every place that uses it. A row
        # holds at most 1,664 columns, so each step passes on only what is still needed.
        parts, earlier = [], list[str]()
        for number, step in enumerate(steps, 1):
            later = (value for after in (*steps[number:], results) for value in after.values())
            needed = set(HELPER.findall(" ".join(later)))
            kept = _wrapped(name for name in earlier if name in needed)
            columns = _columns(step) + (f",\n  {kept}" if kept else "")
            source = f"FROM _calib_step{number - 1} " if earlier else ""
            parts.append(f"_calib_step{number} AS (SELECT\n{columns}\n  {source}OFFSET 0)")
            earlier += step
        row = "WITH " + ",\n".join(parts) + f"\nSELECT * FROM _calib_step{len(steps)}"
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

    def number(self, value: float) -> str:
        return f"{float(value)!r}D"

    def score_named(self, column: str, label: str) -> str:
        matching = f"filter({self.name(column)}, item -> item.label = {self.text(label)})"
        return f"try_element_at({matching}, 1).score"

    def entry(self, column: str, position: int, length: int) -> str:
        value = self.double(f"try_element_at({column}, {position})")
        return f"CASE WHEN size({column}) = {length} THEN {value} END"

    def pick(self, values: Array, index: str) -> str:
        return f"array({_wrapped(map(self.number, values))})[{index}]"

    def count_below(self, cuts: Array, value: str, inclusive: bool, let: Let) -> str:
        strides = ", ".join(str(2**power) for power in reversed(range(len(cuts).bit_length())))
        ahead = f"least(_found + _stride, {len(cuts)})"
        below = f"{self.pick(cuts, ahead + ' - 1')} {'<=' if inclusive else '<'} {value}"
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
    return "\n    ".join(textwrap.wrap(", ".join(items), 92, break_on_hyphens=False))


_BY_NAME = {"duckdb": DuckDB(), "postgresql": PostgreSQL(), "spark": Spark()}
DIALECTS = tuple(_BY_NAME)


def dialect_named(name: str) -> Dialect:
    name = "postgresql" if name == "postgres" else name
    require_choice("dialect", name, DIALECTS)
    return _BY_NAME[name]
