"""Print expression trees as NumPy functions, with one statement for each named step.

One value per row is an array of the shape (rows,), and a vector has the shape (rows, width).
"""

import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .. import infix, tree
from ..infix import Code
from ..tree import Expr

LINE_LENGTH = 100
INDENT = "    "

_NUMPY_FUNCTIONS = ("exp", "log", "abs", "minimum", "maximum", "clip", "where")
_REDUCTIONS = {"row_max": "max", "row_min": "min", "row_all": "all", "first_true": "argmax"}
_READ_CELLS = {"text": "columns[{}]", "number": "_numbers(columns[{}])"}
_MATCHES = {"exact": "", "trimmed": ", trim=True", "any-case": ", trim=True, lower=True"}


class Names:
    """Hands out each name once: logit, logit_2, logit_3."""

    def __init__(self, taken: Sequence[str] = ()) -> None:
        self._taken = set(taken)
        self._uses: Counter[str] = Counter()

    def fresh(self, wanted: str) -> str:
        name = wanted
        while name in self._taken:
            self._uses[wanted] += 1
            name = f"{wanted}_{self._uses[wanted] + 1}"
        self._taken.add(name)
        return name


class ModulePrinter:
    """Prints functions, and collects the constants and shared formulas that they use."""

    def __init__(self, taken: Sequence[str]) -> None:
        self.constants: dict[str, Any] = {}
        self.formulas: dict[str, str] = {}
        self._names = Names(taken)
        self._name_of: dict[Expr, str] = {}

    def function(self, name: str, about: str, argument: Expr, results: Sequence[Expr]) -> str:
        """The source of a function of `argument`, and of `columns` if it reads other columns."""
        arguments = f"{argument.name}, columns" if reads_columns(results) else argument.name
        statements = _FunctionPrinter(self, argument, results).statements()
        body = "\n".join([f'"""{about}"""', *statements])
        return f"def {name}({arguments}):\n{textwrap.indent(body, INDENT)}"

    def constant(self, node: Expr) -> str:
        if node not in self._name_of:
            self._name_of[node] = self._names.fresh(node.name or "TABLE")
            self.constants[self._name_of[node]] = node.detail
        return self._name_of[node]

    def formula(self, call: Expr) -> str:
        """Define a `tree.function`, once, and return its name."""
        build = call.detail
        name = f"_{build.__name__}"
        if name not in self.formulas:
            z = tree.given("z", width=call.operands[0].width)
            self.formulas[name] = self.function(name, build.__doc__, z, [build(z)])
        return name


def reads_columns(results: Sequence[Expr]) -> bool:
    return any(node.operation == "cell" for node in tree.walk(results, tree.operands_of))


class _FunctionPrinter:
    def __init__(self, module: ModulePrinter, argument: Expr, results: Sequence[Expr]) -> None:
        self._module = module
        self._results = results
        self._names = Names([str(argument.name), "columns"])
        self._code: dict[Expr, Code] = {}
        self._lines: list[str] = []

    def statements(self) -> list[str]:
        uses = tree.count_uses(self._results, tree.operands_of)
        for node in tree.walk(self._results, tree.operands_of):
            code = self._printed(node)
            is_returned_at_once = [node] == list(self._results)
            is_step = node.name is not None or uses[node] > 1
            is_short = code.text.isidentifier() or node.operation in ("constant", "column")
            if is_step and not is_short and not is_returned_at_once:
                code = self._assigned(node.name or "step", code)
            self._code[node] = code
        returned = ", ".join(self._code[result].text for result in self._results)
        return [*self._lines, f"return {returned}"]

    def _assigned(self, name: str, code: Code) -> Code:
        name = self._names.fresh(name)
        self._lines.append(f"{name} = {code}")
        return Code(name)

    def _printed(self, node: Expr) -> Code:
        operands = [self._code[operand] for operand in node.operands]
        match node.operation:
            case "given":
                return Code(str(node.name))
            case "constant" if isinstance(node.detail, dict):
                return Code("")  # its look-up prints it
            case "constant" if node.name is not None or node.width is not None:
                return Code(self._module.constant(node))
            case "constant":
                return infix.literal(_short_number(node.detail.item()))
            case "cell" if node.type == "boolean":
                return Code(f'_texts(columns[{node.detail!r}], trim=True) == ""', infix.COMPARISON)
            case "cell":
                return Code(_READ_CELLS[node.type].format(repr(node.detail)))
            case "call":
                return Code(f"{self._module.formula(node)}({operands[0]})")
            case "require":
                return self._required(node, *operands)
            case "is_number":
                return Code(f"~np.isnan({operands[0]})", infix.NEGATION)
            case "column":
                return Code(f"{operands[0].bound(infix.CALL)}[:, {node.detail}]")
            case "stack":
                lines = "".join(f"{INDENT}{operand},\n" for operand in operands)
                return Code(f"np.column_stack([\n{lines}])")
            case "row_sum":
                total = "cumsum(axis=1)[:, -1]" if node.detail else "sum(axis=1)"
                return Code(f"{operands[0].bound(infix.CALL)}.{total}")
            case reduction if reduction in _REDUCTIONS:
                return Code(f"{operands[0].bound(infix.CALL)}.{_REDUCTIONS[reduction]}(axis=1)")
            case "matrix_product":
                return infix.joined(operands[0], "@", operands[1], infix.PRODUCT)
            case "pick":
                return Code(f"{operands[0]}[{operands[1]}]")
            case "look_up":
                return self._look_up(operands[0], node.operands[1], node.detail)
            case "count_below":
                side = "right" if node.detail else "left"
                return Code(f'np.searchsorted({operands[0]}, {operands[1]}, side="{side}")')
            case "interpolate":
                return _call("np.interp", operands)
        return self._by_entry(node)

    def _by_entry(self, node: Expr) -> Code:
        operands = [self._matching_width(operand, node) for operand in node.operands]
        match node.operation:
            case "negate":
                return infix.negated(*operands)
            case "equal":
                return infix.joined(operands[0], "==", operands[1], infix.COMPARISON)
            case "and":
                return infix.joined(operands[0], "&", operands[1], infix.CONJUNCTION)
            case function if function in _NUMPY_FUNCTIONS:
                return _call(f"np.{function}", operands)
        return infix.operator(node.operation, *operands)

    def _matching_width(self, operand: Expr, node: Expr) -> Code:
        code = self._code[operand]
        if node.width is None or operand.width is not None or operand.operation == "constant":
            return code
        return Code(f"{code.bound(infix.CALL)}[:, None]")

    def _look_up(self, cells: Code, table: Expr, match: tree.Match) -> Code:
        if match == "any-case":
            table = replace(table, detail={key.lower(): at for key, at in table.detail.items()})
        return Code(f"_look_up(_texts({cells}{_MATCHES[match]}), {self._module.constant(table)})")

    def _required(self, node: Expr, value: Code, condition: Code) -> Code:
        self._lines.append(f"if not np.all({condition}):")
        self._lines.append(f'{INDENT}raise ValueError("{node.detail}")')
        return value


def _call(function: str, arguments: Sequence[Code]) -> Code:
    return Code(f"{function}({', '.join(argument.text for argument in arguments)})")


def _short_number(value: float) -> str:
    return repr(value).removesuffix(".0").replace("inf", "np.inf")


def assignment(name: str, value: Any) -> str:
    """`NAME = value` for a list, dict or NumPy value, with a long one spread over lines."""
    if not hasattr(value, "ndim"):
        return f"{name} = {_literal(value, len(name) + 3)}"
    if value.ndim == 0:
        return f"{name} = {value.item()!r}"
    return f"{name} = np.array({_literal(value.tolist(), len(name) + 13)})"


def _literal(value: Any, used: int, indent: int = 0) -> str:
    """`used` characters of the first line are taken already."""
    if not isinstance(value, list | dict) or used + len(repr(value)) < LINE_LENGTH:
        return repr(value)
    inner = indent + len(INDENT)
    if isinstance(value, dict):
        lines = [f"{key!r}: {item!r}," for key, item in value.items()]
    elif isinstance(value[0], str | list):
        lines = [_literal(item, inner, inner) + "," for item in value]
    else:
        numbers = ", ".join(map(repr, value)) + ","
        lines = textwrap.wrap(numbers, LINE_LENGTH - inner, break_on_hyphens=False)
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    body = "".join(f"{' ' * inner}{line}\n" for line in lines)
    return f"{opening}\n{body}{' ' * indent}{closing}"
