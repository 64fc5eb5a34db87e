"""PostgreSQL raises an error where a result is too small for a float, so those cases give 0."""

from collections.abc import Sequence

import numpy as np

from ..infix import Code
from ..tree import Expr
from .dialects import Dialect

SMALLEST = 1e-320  # a product or quotient below this is taken for 0


def is_possible(node: Expr) -> bool:
    """Whether the operation can turn numbers that are not 0 into 0."""
    if node.operation == "exp":
        return True
    if node.operation not in ("multiply", "divide") or node.type != "number":
        return False
    left, right = node.operands
    if node.operation == "divide" and right.operation == "constant":
        return bool((abs(right.detail) > 1).any())
    constants = [operand.detail for operand in (left, right) if operand.operation == "constant"]
    return not constants or bool((abs(constants[0]) < 1).any())


def guarded(
    dialect: Dialect, node: Expr, position: int, operands: Sequence[Code], result: Code
) -> Code:
    """The entry at this position of the node's vector, or 0 where it would underflow."""
    if node.operation == "exp":
        return Code(dialect.exp(operands[0].text))
    too_small = _is_too_small(dialect, node, position, operands)
    return Code(f"CASE WHEN {too_small} THEN 0 ELSE {result} END")


def _is_too_small(dialect: Dialect, node: Expr, position: int, operands: Sequence[Code]) -> str:
    (value, factor), factor_node = operands, node.operands[1]
    if node.operation == "multiply" and node.operands[0].operation == "constant":
        (factor, value), factor_node = operands, node.operands[0]
    smallest = dialect.number(SMALLEST)
    if factor_node.operation == "constant":
        size = max(abs(np.broadcast_to(factor_node.detail, node.width or 1)[position]), SMALLEST)
        lowest = dialect.number(SMALLEST * size if node.operation == "divide" else SMALLEST / size)
    elif node.operation == "divide":
        lowest = f"{smallest} * greatest(abs({factor}), 1)"
    else:
        lowest = f"{smallest} / least(greatest(abs({factor}), {smallest}), 1)"
    return f"abs({value}) < {lowest}"
