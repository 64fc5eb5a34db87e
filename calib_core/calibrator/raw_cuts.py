"""A policy's cuts on the model's own scores, for one score per row and a rising map.

A cut is found on the oriented score: the cleaned score, negated if it is a plain score whose lower
values mean positive. It is then stated in the user's units.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..data import Inputs, Scores, scales
from ..decisions import Policy, RuleTable, shortened
from ..methods import maps
from ..util import Array

PLAIN_REACH = 1e6  # a plain score's cut is sought within this many times its fitted range


class _Side(NamedTuple):
    """One action of a policy. It is taken from some cut upwards, or else below that cut."""

    action: str
    is_past_cut: Callable[[Array], Array]  # takes calibrated probabilities
    upwards: bool


def raw_threshold(mapping: maps.Map, inputs: Inputs, policy: Policy | None) -> float | None:
    """The score from which rows are selected, on its own scale; for words, its position."""
    if not isinstance(policy, RuleTable) or policy.form != "threshold":
        return None
    if not _is_a_cut(mapping, policy) or policy.rule_classes == (0,):
        return None
    cut = _lowest(mapping, inputs, policy.selects)
    if cut is None:
        return None
    return float(scales.on_scale(np.array(_direction(mapping) * cut), inputs.scale))


def in_words(
    mapping: maps.Map,
    inputs: Inputs,
    policy: Policy | None,
    rows: Scores | None,
    decimals: int | None,
) -> str | None:
    """The policy as a sentence about the file's own columns.

    A cut has as few digits as select the same of these `rows`, or else of scores with `decimals`.
    """
    if not isinstance(policy, RuleTable) or not _is_a_cut(mapping, policy):
        return None
    wording = _Wording(inputs, _direction(mapping), rows, decimals)
    clauses = []
    for side in _sides(policy):
        if (cut := _lowest(mapping, inputs, side.is_past_cut)) is not None:
            clauses.append(f"{side.action} when {wording.condition(cut, side.upwards)}")
    if not clauses:
        return None
    rule = "; ".join(clauses)
    return f"{rule[0].upper()}{rule[1:]}."


def _is_a_cut(mapping: maps.Map, policy: RuleTable) -> bool:
    has_one_score = policy.kind in ("binary", "top-label")
    return has_one_score and policy.segment_column is None and maps.is_increasing(mapping)


def _direction(mapping: maps.Map) -> int:
    return mapping.step.direction if isinstance(mapping, maps.Ranked) else 1


def _sides(policy: RuleTable) -> list[_Side]:
    if policy.kind == "top-label":
        accept = _Side("accept the predicted class", policy.selects, upwards=True)
        return [accept] if policy.form == "threshold" else []
    negative, positive = policy.classes
    flag = _Side(f'decide "{positive}"', lambda q: policy.decide(q) == 1, upwards=True)
    clear = _Side(f'decide "{negative}"', lambda q: policy.decide(q) != 0, upwards=False)
    if policy.form == "band" and len(policy.rules) == 2:
        leaves_no_review = policy.rules[0].cut <= policy.rules[1].cut
        return [flag] if leaves_no_review else [flag, clear]
    if policy.form != "threshold":
        return [flag, clear]
    return [clear] if policy.rule_classes == (0,) else [flag]


def _lowest(mapping: maps.Map, inputs: Inputs, holds: Callable[[Array], Array]) -> float | None:
    """The lowest oriented score whose calibrated probability passes a one-sided test."""
    direction = _direction(mapping)

    def passes(score: float) -> bool:
        return bool(holds(maps.apply(mapping, np.array([direction * score]), inputs.scale))[0])

    if levels := inputs.origin.levels:
        oriented = sorted(float(direction * position) for position in range(len(levels)))
        return next(filter(passes, oriented), None)
    low, high = _ends(mapping, inputs)
    if not passes(high):
        return None
    if passes(low):
        return -math.inf if inputs.scale == "score" else low
    while low < (middle := (low + high) / 2) < high:
        if passes(middle):
            high = middle
        else:
            low = middle
    return high


def _ends(mapping: maps.Map, inputs: Inputs) -> tuple[float, float]:
    if isinstance(mapping, maps.Ranked):
        first, last = mapping.step.x[[0, -1]].tolist()
        return first - PLAIN_REACH * (last - first), last + PLAIN_REACH * (last - first)
    return (-scales.LOGIT_LIMIT, scales.LOGIT_LIMIT) if inputs.scale == "logit" else (0.0, 1.0)


def _rounded_up(number: float, decimals: int) -> float:
    nearest = round(number, decimals)
    return nearest if nearest >= number else round(nearest + 10**-decimals, decimals)


@dataclass(frozen=True)
class _Wording:
    """Says "at least this cut", or "below it", of the columns that a file really has."""

    inputs: Inputs
    direction: int
    rows: Scores | None
    decimals: int | None

    def condition(self, cut: float, upwards: bool) -> str:
        if self.inputs.scale == "score":
            return f"{self._score_name()} {self._plain_condition(cut, upwards)}"
        reaches, misses = ("at least", "below") if upwards else ("below", "at least")
        own = self._number(cut, None if self.rows is None else self.rows.values)
        if not self.inputs.reads_predicted:
            return f"{self._score_name()} is {reaches} {own}"

        # The file holds the confidence in the predicted class, which runs the other way for one.
        opposite = -cut if self.inputs.scale == "logit" else scales.complement(np.array(cut))
        just_past = float(np.nextafter(opposite, np.inf))
        mirrored = self._number(just_past, None if self.rows is None else self.rows.other_side)
        negative, positive = self.inputs.classes
        column, predicted = f'"{self.inputs.origin.scores[0]}"', f'"{self.inputs.origin.predicted}"'
        return (
            f'{predicted} is "{positive}" and {column} is {reaches} {own}, or '
            f'{predicted} is "{negative}" and {column} is {misses} {mirrored}'
        )

    def _number(self, cut: float, values: Array | None) -> str:
        shown = float(scales.on_scale(np.array(cut), self.inputs.scale))
        if values is None or not np.isfinite(shown):
            return repr(shown)
        return shortened(shown, scales.on_scale(values, self.inputs.scale))

    def _plain_condition(self, cut: float, upwards: bool) -> str:
        if cut == -math.inf:
            return "has any value" if upwards else "has no value"
        reaches, misses = ("at least", "below") if self.direction == 1 else ("at most", "above")
        comparison = reaches if upwards else misses
        if levels := self.inputs.origin.levels:
            return f'is {comparison} "{levels[int(self.direction * cut)]}"'
        shown = self.direction * self._rounded(cut) + 0.0  # adding 0 turns -0 into 0
        return f"is {comparison} {np.format_float_positional(shown, trim='-')}"

    def _rounded(self, cut: float) -> float:
        """The cut, rounded up as far as it passes over no score."""
        if self.rows is None:
            return cut if self.decimals is None else _rounded_up(cut, self.decimals)
        oriented = self.direction * self.rows.values
        next_score = float(oriented.min(where=oriented >= cut, initial=np.inf))
        for decimals in range(16):
            if math.isfinite(next_score) and round(next_score, decimals) == next_score:
                return next_score
            if (rounded := _rounded_up(cut, decimals)) <= next_score:
                return rounded
        return cut

    def _score_name(self) -> str:
        origin, scale = self.inputs.origin, self.inputs.scale
        names = [f'"{name}"' for name in origin.scores]
        if not names and scale == "score":
            return "the score"
        if not names:
            whose = "positive class's" if self.inputs.kind == "binary" else "predicted class's"
            return f"the {whose} raw {'score in percent' if scale == 'percent' else scale}"
        if origin.tokens is not None:
            return f"the {self._token_summary()} {names[0]}"
        if origin.form in ("vector", "named"):
            names = [f'the entry for "{name}" in {names[0]}' for name in self.inputs.classes]
        if len(names) == 1:
            return names[0]
        if scale == "logit":
            return f"{names[1]} minus {names[0]}"
        return f"{names[1]} (rescaled if the two classes' probabilities do not sum to 1)"

    def _token_summary(self) -> str:
        if self.inputs.origin.tokens == "first":
            return "first entry of"
        if self.inputs.scale in ("probability", "percent"):
            return "geometric mean of" if self.inputs.origin.tokens == "mean" else "product of"
        return f"{self.inputs.origin.tokens} of"
