"""Formulas that several steps share. They are spelled out, as SQL and float64 ONNX lack them."""

from .. import tree
from ..tree import Expr

LARGEST_EXPONENT = 709.78  # exp overflows just above this


@tree.function
def sigmoid(z: Expr) -> Expr:
    """1 / (1 + exp(-z)), without overflow."""
    odds_against = tree.exp(tree.minimum(-z, LARGEST_EXPONENT)).named("odds_against")
    return tree.where(z < -LARGEST_EXPONENT, 0, 1 / (1 + odds_against))


@tree.function
def log_sigmoid(z: Expr) -> Expr:
    """log(sigmoid(z)), without overflow."""
    return tree.minimum(z, 0) - tree.log(1 + tree.exp(-abs(z)))


@tree.function
def softmax(z: Expr) -> Expr:
    """Probabilities in proportion to exp(z)."""
    powers = tree.exp(z - tree.row_max(z).named("top")).named("powers")
    return powers / tree.row_sum(powers).named("total")


@tree.function
def log_softmax(z: Expr) -> Expr:
    """log(softmax(z)), without overflow."""
    shifted = (z - tree.row_max(z).named("top")).named("shifted")
    return shifted - tree.log(tree.row_sum(tree.exp(shifted))).named("log_total")


def from_logits(logits: Expr) -> Expr:
    return sigmoid(logits) if logits.width is None else softmax(logits)
