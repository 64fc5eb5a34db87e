"""Read a table's scores from the cells that hold them: numbers, words, vectors or tokens."""

import numpy as np

from ....data import Inputs, Scale
from ..columns import InputColumns
from .dialects import Dialect
from .steps import INPUT, Helpers


def score_expressions(
    dialect: Dialect, helpers: Helpers, inputs: Inputs, source: InputColumns
) -> list[str]:
    """A helper column for each score of a row, in class order."""
    cells = [f"{INPUT}.{dialect.name(name)}" for name in source.scores]
    if inputs.origin.levels:
        return [helpers.let_input("word", dialect.as_text(cells[0]))]
    if inputs.origin.tokens is not None:
        tokens = helpers.let_input("tokens", dialect.doubles(cells[0]))
        return [helpers.let("score", _token_score(dialect, helpers, tokens, inputs))]
    if not source.order:
        return [helpers.let_input("score", number(dialect, cell, inputs.scale)) for cell in cells]
    vector = helpers.let_input("vector", dialect.doubles(cells[0]))
    is_whole = f"{dialect.length(vector)} = {source.width}"
    return [
        helpers.let("score", f"CASE WHEN {is_whole} THEN {dialect.entry(vector, place + 1)} END")
        for place in source.places(inputs.classes)
    ]


def number(dialect: Dialect, cell: str, scale: Scale) -> str:
    if scale == "percent":
        return dialect.double_or_percent(cell, exponent="")
    if scale in ("probability", "score"):
        # An exponent, unlike a division, gives the very number that 0.5009 would.
        return dialect.double_or_percent(cell, exponent="e-2")
    return dialect.double(cell)


def _token_score(dialect: Dialect, helpers: Helpers, tokens: str, inputs: Inputs) -> str:
    """As `data.summarise_tokens`."""
    if inputs.origin.tokens == "first":
        return dialect.entry(tokens, 1)
    certain = {"probability": 1, "percent": 100}.get(inputs.scale)
    no_number, lowest = dialect.number(np.nan), dialect.number(-np.inf)

    def logarithm(token: str) -> str:
        if certain is None:
            return f"coalesce({token}, {no_number})"
        positive = f"WHEN {token} > 0 THEN ln({token} / {certain})"
        return f"CASE {positive} WHEN {token} = 0 THEN {lowest} ELSE {no_number} END"

    count = dialect.length(tokens)
    combined = dialect.list_sum(tokens, logarithm)
    if inputs.origin.tokens == "mean":
        combined += f" / {count}"
    combined = f"CASE WHEN {count} > 0 THEN {combined} END"
    if certain is None:
        return combined
    return f"{certain} * {dialect.exp(helpers.let('log', combined))}"
