"""The expression tree that a calibrator is lowered to, and that each export target prints.

An expression has, for each row, either one value or a vector of values (one per class or tag).
Arithmetic works entry by entry, and repeats a single value to match a vector.

A printer must know the basic operations. An operation that has a `definition` in terms of those
is optional: a printer spells it in its own way if it has one, and else prints the definition.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, Literal, TypeAlias

import numpy as np

from ...util import Array, CalibrationError

ValueType: TypeAlias = Literal["number", "index", "boolean", "text"]
Match: TypeAlias = Literal["exact", "trimmed", "any-case"]  # any-case trims too
Operand: TypeAlias = "Expr | float"


@dataclass(frozen=True, eq=False, repr=False)
class Expr:
    """One operation on its operands. Build it with the functions below, and with operators.

    width : the length of each row's vector, or None for one value per row.
    detail : what else the operation needs, such as a constant's value.
    name : what a printer calls this step, so that its code can be read.
    """

    operation: str
    operands: tuple["Expr", ...] = ()
    type: ValueType = "number"
    width: int | None = None
    detail: Any = None
    name: str | None = None
    definition: "Expr | None" = None

    def named(self, name: str) -> "Expr":
        """The same step with this name, unless it has one."""
        return self if self.name else replace(self, name=name)

    def __add__(self, other: Operand) -> "Expr":
        return _by_entry("add", self, other)

    def __radd__(self, other: float) -> "Expr":
        return _by_entry("add", other, self)

    def __sub__(self, other: Operand) -> "Expr":
        return _by_entry("subtract", self, other)

    def __rsub__(self, other: float) -> "Expr":
        return _by_entry("subtract", other, self)

    def __mul__(self, other: Operand) -> "Expr":
        return _by_entry("multiply", self, other)

    def __rmul__(self, other: float) -> "Expr":
        return _by_entry("multiply", other, self)

    def __truediv__(self, other: Operand) -> "Expr":
        return _by_entry("divide", self, other)

    def __rtruediv__(self, other: float) -> "Expr":
        return _by_entry("divide", other, self)

    def __neg__(self) -> "Expr":
        return _by_entry("negate", self)

    def __abs__(self) -> "Expr":
        return _by_entry("abs", self)

    def __lt__(self, other: Operand) -> "Expr":
        return _comparison("less", self, other)

    def __le__(self, other: Operand) -> "Expr":
        return _comparison("at_most", self, other)

    def __gt__(self, other: Operand) -> "Expr":
        return _comparison("greater", self, other)

    def __ge__(self, other: Operand) -> "Expr":
        return _comparison("at_least", self, other)

    def equals(self, other: Operand) -> "Expr":
        return _comparison("equal", self, other)

    def __and__(self, other: "Expr") -> "Expr":
        return _by_entry("and", self, other)


# Leaves


def given(name: str, type: ValueType = "number", width: int | None = None) -> Expr:
    """The scores, which each target reads in its own way; or a Python function's argument."""
    return Expr("given", type=type, width=width, name=name)


def cell(column: str, type: ValueType) -> Expr:
    """The cell of another column as text, as a number (missing if it is none), or "is blank"."""
    return Expr("cell", type=type, detail=column)


def constant(value: Any, name: str | None = None, type: ValueType = "number") -> Expr:
    """A number, vector or matrix that is the same for every row."""
    array = np.asarray(value, np.int64 if type == "index" else np.float64)
    width = array.shape[-1] if array.ndim else None
    return Expr("constant", type=type, width=width, detail=array, name=name)


# Entry by entry


def _by_entry(operation: str, *operands: Operand) -> Expr:
    """Plain numbers become constants of the other operands' type."""
    type = next(operand.type for operand in operands if isinstance(operand, Expr))
    nodes = tuple(_as_expr(operand, type) for operand in operands)
    return Expr(operation, nodes, type, _common_width(nodes))


def _as_expr(operand: Operand, type: ValueType) -> Expr:
    return operand if isinstance(operand, Expr) else constant(operand, type=type)


def _common_width(nodes: Iterable[Expr]) -> int | None:
    return next((node.width for node in nodes if node.width is not None), None)


def _comparison(operation: str, left: Operand, right: Operand) -> Expr:
    return replace(_by_entry(operation, left, right), type="boolean")


def exp(x: Expr) -> Expr:
    """x must be below 709.78, since PostgreSQL raises an error on overflow."""
    return _by_entry("exp", x)


def log(x: Expr) -> Expr:
    """x must be above 0, since SQL raises an error otherwise."""
    return _by_entry("log", x)


def minimum(x: Expr, y: Operand) -> Expr:
    return _by_entry("minimum", x, y)


def maximum(x: Expr, y: Operand) -> Expr:
    return _by_entry("maximum", x, y)


def clip(x: Expr, low: Operand, high: Operand) -> Expr:
    return replace(_by_entry("clip", x, low, high), definition=minimum(maximum(x, low), high))


def where(condition: Expr, then: Operand, otherwise: Operand, type: ValueType = "number") -> Expr:
    """Both sides may be computed for every row, so neither may fail."""
    nodes = condition, _as_expr(then, type), _as_expr(otherwise, type)
    return Expr("where", nodes, type, _common_width(nodes))


def is_number(x: Expr) -> Expr:
    """Neither NULL nor NaN. The SQL engines sort NaN above infinity, so they too say no."""
    return Expr("is_number", (x,), "boolean", x.width, definition=x <= np.inf)


# Vectors


def column(vector: Expr, position: int) -> Expr:
    return Expr("column", (vector,), vector.type, detail=position)


def stack(columns: Sequence[Expr]) -> Expr:
    return Expr("stack", tuple(columns), columns[0].type, len(columns))


def row_sum(vector: Expr, in_order: bool = False) -> Expr:
    """`in_order` adds from left to right, which gives the same last bit in every target."""
    return Expr("row_sum", (vector,), detail=in_order)


def row_max(vector: Expr) -> Expr:
    return Expr("row_max", (vector,))


def row_min(vector: Expr) -> Expr:
    return Expr("row_min", (vector,))


def row_all(conditions: Expr) -> Expr:
    if conditions.width is None:
        return conditions
    return Expr("row_all", (conditions,), "boolean")


def first_true(conditions: Expr) -> Expr:
    """The position of the first condition that holds. One of them must."""
    return Expr("first_true", (conditions,), "index")


def matrix_product(vector: Expr, matrix: Expr) -> Expr:
    """vector @ matrix, for a constant matrix."""
    return Expr("matrix_product", (vector, matrix), width=matrix.width)


# Tables


def pick(table: Expr, index: Expr) -> Expr:
    """table[index], for a constant vector. The index must lie within it."""
    return Expr("pick", (table, index), table.type)


def look_up(text: Expr, indices: Mapping[str, int], name: str, match: Match = "exact") -> Expr:
    """The index that goes with a text, or -1. A missing text is the empty one."""
    if match == "any-case":
        indices = {key.strip(" "): index for key, index in indices.items()}
    table = Expr("constant", type="index", detail=dict(indices), name=name)
    return Expr("look_up", (text, table), "index", detail=match)


def count_below(cuts: Expr, x: Expr, or_equal: bool = False) -> Expr:
    """How many of the constant, rising cuts are below x. There must be at least one cut."""
    search = _binary_search(cuts.detail, x, or_equal)
    return Expr("count_below", (cuts, x), "index", detail=or_equal, definition=search)


def _binary_search(cuts: Array, x: Expr, or_equal: bool) -> Expr:
    """Settle one bit of the count at a time. Each cut is written once, at its own level."""
    padded = np.append(cuts, np.full(len(cuts), np.inf))
    count = None
    for power in reversed(range(len(cuts).bit_length())):
        stride = 2**power
        level = padded[stride - 1 :: 2 * stride][: len(cuts) // (2 * stride) + 1]
        cut = constant(level[0]) if count is None else pick(constant(level), count)
        bit = where(cut <= x if or_equal else cut < x, 1, 0, "index")
        count = (bit if count is None else 2 * count + bit).named("search")
    assert count is not None
    return count


def interpolate(x: Expr, knots: Expr, heights: Expr) -> Expr:
    """Straight lines through the constant points, flat outside them, as `numpy.interp`."""
    with np.errstate(over="ignore"):
        rises = np.diff(heights.detail) / np.diff(knots.detail)
    if not np.isfinite(rises).all():
        raise CalibrationError(
            "This calibrator's curve has knots too close together to export. Fit it on logits, "
            "or choose another method."
        )
    # Piece 0 lies left of the first knot, and piece i starts at knot i - 1.
    piece = count_below(knots, x, or_equal=True).named("piece")
    start = pick(constant(np.r_[knots.detail[0], knots.detail]), piece).named("start")
    height = pick(constant(np.r_[heights.detail[0], heights.detail]), piece).named("height")
    slope = pick(constant(np.r_[0, rises, 0]), piece).named("slope")
    return Expr("interpolate", (x, knots, heights), definition=slope * (x - start) + height)


# Structure


def require(value: Expr, condition: Expr, message: str, harmless: float) -> Expr:
    """The value, in rows where the condition holds throughout. Other rows get no result.

    Python raises an error with the message. SQL and ONNX go on with the `harmless` value, which
    no later step can fail on, and blank the row's results at the end: see `usable`.
    """
    holds = row_all(condition).named("valid")
    replaced = where(holds, value, harmless, value.type)
    operands = value, condition
    return Expr("require", operands, value.type, value.width, message, definition=replaced)


def usable(results: Iterable[Expr]) -> Expr:
    """Whether a row meets everything that these results `require`."""
    conditions = [
        node.definition.operands[0]
        for node in walk(results, operands_of)
        if node.operation == "require" and node.definition
    ]
    combined = conditions[0]
    for condition in conditions[1:]:
        combined = combined & condition
    return combined


def function(build: Callable[[Expr], Expr]) -> Callable[[Expr], Expr]:
    """Decorate a formula that the Python export defines once, with its name and docstring."""

    @wraps(build)
    def call(x: Expr) -> Expr:
        result = build(x)
        return Expr("call", (x,), result.type, result.width, build, definition=result)

    return call


# For printers

Parts: TypeAlias = Callable[[Expr], Sequence[Expr]]


def operands_of(node: Expr) -> Sequence[Expr]:
    return node.operands


def walk(roots: Iterable[Expr], parts: Parts) -> Iterator[Expr]:
    """Each node once, after the `parts` that it is printed from."""
    seen: set[Expr] = set()

    def visit(node: Expr) -> Iterator[Expr]:
        if node not in seen:
            seen.add(node)
            for part in parts(node):
                yield from visit(part)
            yield node

    for root in roots:
        yield from visit(root)


def count_uses(roots: Sequence[Expr], parts: Parts) -> Counter[Expr]:
    """How often each node is used. A printer names those that it would otherwise repeat."""
    uses = Counter(roots)
    for node in walk(roots, parts):
        uses.update(parts(node))
    return uses
