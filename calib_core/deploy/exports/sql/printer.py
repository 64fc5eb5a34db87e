"""Print expression trees as SQL. A vector becomes one expression for each of its entries."""

from collections.abc import Sequence

import numpy as np

from .. import infix, tree
from ..infix import Code
from ..tree import Expr
from . import underflow
from .dialects import Dialect
from .steps import HELPER, INPUT, Helpers

_FUNCTIONS = {"exp": "exp", "log": "ln", "abs": "abs", "minimum": "least", "maximum": "greatest"}
_EXTREMES = {"row_max": "greatest", "row_min": "least"}
_LARGEST_PLAIN_WHOLE = 1e6  # smaller whole numbers are written without a type


class QueryPrinter:
    """Gives a helper column to each step that has a name, or that would be written twice."""

    def __init__(self, dialect: Dialect, helpers: Helpers, scores: Sequence[str]) -> None:
        """`scores` are the helper columns that hold the tree's `given`."""
        self._dialect = dialect
        self._helpers = helpers
        self._scores = scores
        self._entries: dict[Expr, list[Code]] = {}

    def print(self, results: Sequence[Expr]) -> list[list[str]]:
        """The helper columns of each result."""
        uses = tree.count_uses(results, self._parts)
        for node in tree.walk(results, self._parts):
            if node.operation != "constant":
                self._entries[node] = self._printed(node)
                if node.name is not None or uses[node] > 1:
                    self._stored(node)
        return [[code.text for code in self._stored(result)] for result in results]

    def _parts(self, node: Expr) -> Sequence[Expr]:
        if node.operation == "count_below" and self._dialect.has_search:
            return node.operands
        return node.operands if node.definition is None else [node.definition]

    def _code(self, node: Expr) -> list[Code]:
        if node.operation == "constant":
            return [self._literal(value) for value in np.atleast_1d(node.detail).tolist()]
        return self._entries[node]

    def _stored(self, node: Expr) -> list[Code]:
        """The node's entries as helper columns, which cost nothing to repeat."""
        if node.operation != "constant":
            word = node.name or "value"
            self._entries[node] = [
                code if HELPER.fullmatch(code.text) else Code(self._helpers.let(word, code.text))
                for code in self._entries[node]
            ]
        return self._code(node)

    def _literal(self, value: float) -> Code:
        if abs(value) <= _LARGEST_PLAIN_WHOLE and value == int(value):
            return infix.literal(str(int(value)))
        return infix.literal(self._dialect.number(value))

    def _printed(self, node: Expr) -> list[Code]:
        dialect = self._dialect
        if self._parts(node) == [node.definition]:
            return self._code(*self._parts(node))
        match node.operation, node.operands:
            case "given", _:
                return [Code(score) for score in self._scores]
            case "cell", _:
                return [Code(self._helpers.let_input(node.name or "cell", self._cell(node)))]
            case "column", (vector,):
                return [self._code(vector)[node.detail]]
            case "stack", columns:
                return [self._code(column)[0] for column in columns]
            case "row_sum", (vector,):
                return [_chain(self._code(vector), "+", infix.SUM)]
            case "row_all", (vector,):
                return [_chain(self._code(vector), "AND", infix.CONJUNCTION)]
            case "row_max" | "row_min", (vector,):
                return [_call(_EXTREMES[node.operation], self._code(vector))]
            case "first_true", (vector,):
                cases = (f"WHEN {holds} THEN {at}" for at, holds in enumerate(self._code(vector)))
                return [Code(f"CASE {' '.join(cases)} END")]
            case "matrix_product", (vector, matrix):
                entries = [code.text for code in self._stored(vector)]
                products = dialect.matrix_product(entries, matrix.detail, self._helpers)
                return [Code(product, infix.SUM) for product in products]
            case "pick", (table, index):
                return [Code(dialect.pick(table.detail, self._code(index)[0].text))]
            case "count_below", (cuts, x):
                count = dialect.count_below(cuts.detail, self._stored(x)[0].text, node.detail)
                return [Code(count, infix.SUM)]
            case "look_up", (text, table):
                return [self._look_up(self._code(text)[0].text, table.detail, node.detail)]
        return self._by_entry(node)

    def _look_up(self, text: str, indices: dict[str, int], match: tree.Match) -> Code:
        if match != "exact":
            text = f"trim({text})"
        if match == "any-case":
            text = f"lower({text})"
            # Under some locales, PostgreSQL's lower changes A to Z only, as that of bytes does.
            in_part = {key.encode().lower().decode(): at for key, at in indices.items()}
            indices = {key.lower(): at for key, at in indices.items()} | in_part
        return Code(self._dialect.look_up(text, indices))

    def _cell(self, node: Expr) -> str:
        column = f"{INPUT}.{self._dialect.name(node.detail)}"
        if node.type == "number":
            return self._dialect.number_or_null(column)
        text = self._dialect.as_text(column)
        return text if node.type == "text" else f"trim({text}) = ''"

    def _by_entry(self, node: Expr) -> list[Code]:
        is_guarded = self._dialect.fails_on_underflow and underflow.is_possible(node)
        width = node.width or 1
        operands = []
        for operand in node.operands:
            is_spread = operand.width is None and width > 1
            entries = self._stored(operand) if is_spread or is_guarded else self._code(operand)
            operands.append(entries * width if is_spread else entries)
        rows = list(zip(*operands, strict=True))
        printed = [_operation(node.operation, entry) for entry in rows]
        if not is_guarded:
            return printed
        return [
            underflow.guarded(self._dialect, node, position, rows[position], code)
            for position, code in enumerate(printed)
        ]


def _operation(operation: str, operands: Sequence[Code]) -> Code:
    match operation:
        case "negate":
            return infix.negated(*operands)
        case "equal":
            return infix.joined(operands[0], "=", operands[1], infix.COMPARISON)
        case "and":
            return infix.joined(operands[0], "AND", operands[1], infix.CONJUNCTION)
        case "where":
            return Code("CASE WHEN {} THEN {} ELSE {} END".format(*operands))
        case function if function in _FUNCTIONS:
            return _call(_FUNCTIONS[function], operands)
    return infix.operator(operation, *operands)


def _call(function: str, arguments: Sequence[Code]) -> Code:
    return Code(f"{function}({', '.join(argument.text for argument in arguments)})")


def _chain(entries: Sequence[Code], symbol: str, binding: int) -> Code:
    return Code(f" {symbol} ".join(entry.bound(binding + 1) for entry in entries), binding)
