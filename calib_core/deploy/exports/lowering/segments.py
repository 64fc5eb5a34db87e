"""Each row's segments, and the stage that adjusts its probability by them."""

import re

import numpy as np

from ....data import UNSEEN, SegmentColumn
from ....methods import LEAST_PROBABILITY, SegmentModel
from ....util import Array
from .. import tree
from ..columns import is_numeric
from ..spellings import segment_spellings
from ..tree import Expr
from .formulas import sigmoid


class SegmentCodes(dict[SegmentColumn, Expr]):
    """Each column's codes, as `SegmentColumn.codes`. The map and the policy share them."""

    def __missing__(self, column: SegmentColumn) -> Expr:
        codes = _codes_of_numbers(column) if is_numeric(column) else _codes_of_text(column)
        self[column] = codes.named(f"{_word(column)}_code")
        return self[column]


def adjusted(model: SegmentModel, calibrated: Expr, codes: SegmentCodes) -> Expr:
    """sigmoid(z + the sum over terms of shift + slope z), where z is the logit of `calibrated`."""
    overall = tree.clip(calibrated, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY).named("overall")
    z = tree.log(overall / (1 - overall)).named("overall_logit")
    logit = z
    for term in model.terms:
        columns = [model.columns[position] for position in term.columns]
        word = "_by_".join(map(_word, columns))
        entry = _table_entry(columns, codes, unseen=len(term.shift)).named(f"{word}_entry")
        # Each table ends with the entry of unseen values, which changes nothing.
        shift = tree.pick(tree.constant([*term.shift, 0], f"{word.upper()}_SHIFTS"), entry)
        slope = tree.pick(tree.constant([*term.slope, 0], f"{word.upper()}_SLOPES"), entry)
        logit = logit + (shift + slope * z).named(f"{word}_effect")
    return sigmoid(logit)


def _table_entry(columns: list[SegmentColumn], codes: SegmentCodes, unseen: int) -> Expr:
    entry = codes[columns[0]]
    is_seen = entry > UNSEEN
    for column in columns[1:]:
        entry = entry * column.size + codes[column]
        is_seen = is_seen & (codes[column] > UNSEEN)
    return tree.where(is_seen, entry, unseen, "index")


def _codes_of_text(column: SegmentColumn) -> Expr:
    code_of = segment_spellings(column.values)
    if column.has_missing:
        code_of[""] = column.missing
    text = tree.cell(column.name, "text")
    return tree.look_up(text, code_of, f"{_word(column).upper()}_CODES", "trimmed")


def _codes_of_numbers(column: SegmentColumn) -> Expr:
    word = _word(column)
    number = tree.cell(column.name, "number").named(f"{word}_number")
    code: tree.Operand
    if column.form == "whole":
        code = _position_among(number, np.array(column.values, np.float64), word)
    elif column.edges:
        edges = tree.constant(column.edges, f"{word.upper()}_EDGES")
        code = tree.count_below(edges, number, or_equal=True).named(f"{word}_range")
    else:
        code = 0
    no_number: tree.Operand = UNSEEN
    if column.has_missing:
        is_blank = tree.cell(column.name, "boolean").named(f"{word}_is_blank")
        no_number = tree.where(is_blank, column.missing, UNSEEN, "index")
    return tree.where(tree.is_number(number), code, no_number, "index")


def _position_among(number: Expr, values: Array, word: str) -> Expr:
    """The position of the value that equals the number, or UNSEEN."""
    order = np.argsort(values)
    rising = tree.constant(values[order], f"{word.upper()}_VALUES")
    below = tree.count_below(rising, number).named(f"{word}_below")
    nearest = tree.where(below < len(values), below, 0, "index").named(f"{word}_nearest")
    position = tree.pick(tree.constant(order, f"{word.upper()}_CODES", "index"), nearest)
    is_seen = tree.pick(rising, nearest).equals(number).named(f"{word}_is_seen")
    return tree.where(is_seen, position, UNSEEN, "index").named(f"{word}_value")


def _word(column: SegmentColumn) -> str:
    """The column's name cut down to plain letters, to name steps in generated code."""
    return "_".join(re.findall("[a-z]+", column.name.lower()))[:16] or "segment"
