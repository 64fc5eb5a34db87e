"""Check and repair the scores, as `Calibrator.prepare` and `scales.clean` do."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....data import Inputs, scales
from .. import tree
from ..spellings import class_spellings
from ..tree import Expr
from .formulas import log_softmax

LOWEST_LOG = -750.0  # exp is 0 from here down
MISSING = "A score is missing (NaN)."


@dataclass(frozen=True)
class Cleaned:
    """What a map takes: probabilities, logits or plain scores."""

    values: Expr
    is_logit: bool = False
    logs: Expr | None = None  # of the probabilities, where they came as logs

    def column(self, position: int) -> "Cleaned":
        logs = None if self.logs is None else tree.column(self.logs, position)
        return Cleaned(tree.column(self.values, position), self.is_logit, logs)


def given_scores(inputs: Inputs, count: int) -> Expr:
    """The input that holds `count` scores in each row. Tags are a vector even if there is one."""
    if inputs.origin.levels:
        return tree.given("words", "text")
    if count == 1 and inputs.kind != "multilabel":
        return tree.given("scores")
    return tree.given("scores", width=count)


def cleaned(scores: Expr, inputs: Inputs) -> Cleaned:
    """The scores as a map takes them. Those of two classes become the positive one's."""
    if inputs.origin.levels:
        return Cleaned(_level_positions(scores, inputs.origin.levels))
    if inputs.scale == "score":
        return Cleaned(_finite(scores))
    of_classes = scores.width is not None and inputs.kind != "multilabel"
    is_pair = of_classes and scores.width == 2
    if inputs.scale == "logit":
        logits = _logits(scores)
        if is_pair:
            logits = tree.column(logits, 1) - tree.column(logits, 0)
        return Cleaned(logits, is_logit=True)
    if of_classes and inputs.origin.normalize:
        scores = _normalized(scores, inputs.scale)
    probabilities = _probabilities(scores, inputs.scale)
    if of_classes:
        probabilities = _summing_to_one(probabilities)
    return probabilities.column(1) if is_pair else probabilities


def predicted_index(column: str, classes: Sequence[str]) -> Expr:
    """The predicted class's index; -1 if it is none of the classes."""
    case_matters = len({name.lower() for name in classes}) < len(classes)
    match: tree.Match = "exact" if case_matters else "any-case"
    index = tree.look_up(tree.cell(column, "text"), class_spellings(classes), "SPELLINGS", match)
    return index.named("predicted")


def positive_side(confidence: Cleaned, predicted: Expr) -> Cleaned:
    """The positive class's score, from the confidence in one of two classes."""
    message = "A predicted class is missing, or is not one of CLASSES."
    predicted = tree.require(predicted, predicted >= 0, message, harmless=1)
    if confidence.is_logit:
        other_side = -confidence.values
    else:  # as `scales.complement`
        unit = tree.constant(scales.COMPLEMENT_UNIT, "COMPLEMENT_UNIT")
        other_side = ((unit - confidence.values * unit) / unit).named("complement")
    score = tree.where(predicted.equals(1), confidence.values, other_side)
    return Cleaned(score.named("positive"), confidence.is_logit)


def _level_positions(words: Expr, levels: Sequence[str]) -> Expr:
    position_of = {level: position for position, level in enumerate(levels)}
    level = tree.look_up(words, position_of, "LEVELS", "any-case").named("level")
    level = tree.require(level, level >= 0, "A word is missing, or is not in LEVELS.", harmless=0)
    return tree.pick(tree.constant(np.arange(len(levels)), "POSITIONS"), level)


def _finite(scores: Expr) -> Expr:
    message = "A score is missing (NaN) or infinite."
    return tree.require(scores, abs(scores) < np.inf, message, harmless=0)


def _present(scores: Expr) -> Expr:
    return tree.require(scores, tree.is_number(scores), MISSING, harmless=0)


def _logits(scores: Expr) -> Expr:
    return tree.clip(_present(scores), -scales.LOGIT_LIMIT, scales.LOGIT_LIMIT).named("logits")


def _normalized(scores: Expr, scale: scales.Scale) -> Expr:
    """As `data.normalized`: the same scale, with each row's probabilities summing to 1."""
    none_likely = "A row gives every class the probability 0."
    if scale == "log-probability":
        scores = tree.require(scores, scores < np.inf, MISSING, harmless=0)
        scores = tree.require(scores, tree.row_max(scores) > -np.inf, none_likely, harmless=0)
        return log_softmax(scores).named("normalized")
    in_range = (scores >= 0) & (scores < np.inf)
    scores = tree.require(scores, in_range, "A score is missing (NaN) or negative.", harmless=0)
    total = tree.row_sum(scores, in_order=True).named("given_total")
    shares = scores / tree.require(total, total > 0, none_likely, harmless=1)
    return (shares * 100 if scale == "percent" else shares).named("normalized")


def _probabilities(scores: Expr, scale: scales.Scale) -> Cleaned:
    logs = None
    if scale == "percent":
        scores = (scores / 100).named("fractions")
    elif scale == "log-probability":
        present = _present(scores)
        logs = tree.clip(present, LOWEST_LOG, 0)
        scores = tree.exp(tree.minimum(present, 1)).named("probabilities")
    in_range = (scores >= -scales.RANGE_SLACK) & (scores <= 1 + scales.RANGE_SLACK)
    message = f"A score is missing (NaN), or not on the {scale} scale."
    scores = tree.require(scores, in_range, message, harmless=0)
    return Cleaned(tree.clip(scores, 0, 1).named("p"), logs=logs)


def _summing_to_one(probabilities: Cleaned) -> Cleaned:
    """Rescale a row that rounding has left a little off."""
    p = probabilities.values
    assert p.width is not None
    total = tree.row_sum(p, in_order=True).named("total")
    gap = abs(total - 1).named("gap")
    is_near = gap <= scales.sum_slack(p.width)
    total = tree.require(total, is_near, "A row does not sum to 1.", harmless=1)
    divisor = tree.where(gap > scales.SUM_EXACT, total, 1).named("divisor")
    logs = None if probabilities.logs is None else probabilities.logs - tree.log(divisor)
    return Cleaned((p / divisor).named("shares"), logs=logs)
