"""Operators with the fewest brackets that keep the tree's order, for Python and SQL alike."""

from typing import NamedTuple

# How tightly each kind of code binds. As in NumPy, a comparison needs brackets inside an "and".
COMPARISON, CONJUNCTION, SUM, PRODUCT, NEGATION, CALL = range(6)

_OPERATORS = {
    "add": ("+", SUM),
    "subtract": ("-", SUM),
    "multiply": ("*", PRODUCT),
    "divide": ("/", PRODUCT),
    "less": ("<", COMPARISON),
    "at_most": ("<=", COMPARISON),
    "greater": (">", COMPARISON),
    "at_least": (">=", COMPARISON),
}
OPERATORS = tuple(_OPERATORS)


class Code(NamedTuple):
    text: str
    binding: int = CALL

    def __str__(self) -> str:
        return self.text

    def bound(self, binding: int) -> str:
        """The text, in brackets unless it binds at least so tightly."""
        return self.text if self.binding >= binding else f"({self.text})"


def literal(text: str) -> Code:
    return Code(text, NEGATION if text.startswith("-") else CALL)


def joined(left: Code, symbol: str, right: Code, binding: int) -> Code:
    # Floating-point a + (b + c) is not (a + b) + c, so the right side keeps its brackets.
    return Code(f"{left.bound(binding)} {symbol} {right.bound(binding + 1)}", binding)


def operator(operation: str, left: Code, right: Code) -> Code:
    symbol, binding = _OPERATORS[operation]
    return joined(left, symbol, right, binding)


def negated(operand: Code) -> Code:
    return Code(f"-{operand.bound(CALL)}", NEGATION)
