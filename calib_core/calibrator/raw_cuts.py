"""A policy's cuts on the model's own scores, for one score per row and a rising map."""

from collections.abc import Callable

import numpy as np

from ..data import Origin, Predictions, Scale, scales
from ..decisions import Policy, policies, shortened
from ..methods import maps
from ..util import Array


def calibrated_at(mapping: maps.Map, scale: Scale, raw: Array) -> Array:
    return mapping(scales.clean(raw.astype(np.float64), scale)[0], scale == "logit")


def _lowest(mapping: maps.Map, scale: Scale, holds: Callable[[Array], Array]) -> float | None:
    """The lowest probability or logit whose calibrated probability passes a one-sided test."""

    def passes(score: float) -> bool:
        return bool(holds(mapping(np.array([score]), scale == "logit"))[0])

    low, high = (-scales.LOGIT_LIMIT, scales.LOGIT_LIMIT) if scale == "logit" else (0.0, 1.0)
    if not passes(high):
        return None
    high = low if passes(low) else high
    while low < (middle := (low + high) / 2) < high:
        low, high = (low, middle) if passes(middle) else (middle, high)
    return high


def _is_a_cut(mapping: maps.Map, policy: Policy) -> bool:
    return policy.kind in ("binary", "top-label") and maps.is_increasing(mapping)


def raw_threshold(mapping: maps.Map, scale: Scale, policy: Policy | None) -> float | None:
    if not isinstance(policy, policies.Threshold) or policy.index == 0:
        return None
    cut = _lowest(mapping, scale, policy.selects) if _is_a_cut(mapping, policy) else None
    return None if cut is None else float(scales.on_scale(np.array(cut), scale))


def in_words(
    mapping: maps.Map, scale: Scale, origin: Origin, policy: Policy | None, data: Predictions | None
) -> str | None:
    if policy is None or not _is_a_cut(mapping, policy):
        return None
    sides: list[tuple[str, Callable[[Array], Array], bool]]
    if policy.kind == "top-label":
        if not isinstance(policy, policies.Threshold):
            return None
        sides = [("accept the predicted class", policy.selects, True)]
    else:
        negative, positive = (f'decide "{name}"' for name in policy.classes)
        sides = [
            (positive, lambda q: policy.decide(q) == 1, True),
            (negative, lambda q: policy.decide(q) != 0, False),
        ]
        if isinstance(policy, policies.Threshold):
            sides = sides[1:] if policy.index == 0 else sides[:1]
    wording = _Wording(scale, origin, policy, data)
    clauses = [
        f"{action} when {wording.condition(cut, upwards)}"
        for action, holds, upwards in sides
        if (cut := _lowest(mapping, scale, holds)) is not None
    ]
    return f"On the raw scores: {'; '.join(clauses)}." if clauses else None


class _Wording:
    """Says "at least this cut", or "below it", of the columns that a file really has."""

    def __init__(
        self, scale: Scale, origin: Origin, policy: Policy, data: Predictions | None
    ) -> None:
        self.scale, self.origin, self.policy = scale, origin, policy
        self.model_output = None if data is None else data.model_output

    def condition(self, cut: float, upwards: bool) -> str:
        reaches, misses = ("at least", "below") if upwards else ("below", "at least")
        own = f"is {reaches} {self._number(cut)}"
        if self.origin.form != "confidence" or self.policy.kind != "binary":
            return f"{self._score()} {own}"
        # The file holds the confidence in the predicted class, which runs the other way for one.
        negative, positive = self.policy.classes
        column, predicted = f'"{self.origin.scores[0]}"', f'"{self.origin.predicted}"'
        mirrored = self._number(cut, mirrored=True)
        return (
            f'{predicted} is "{positive}" and {column} {own}, or '
            f'{predicted} is "{negative}" and {column} is {misses} {mirrored}'
        )

    def _number(self, cut: float, mirrored: bool = False) -> str:
        values = None if self.model_output is None else self.model_output.values
        if mirrored:
            other = -cut if self.scale == "logit" else scales.complement(np.array(cut))
            cut = float(np.nextafter(other, np.inf))
            values = None if self.model_output is None else self.model_output.other_side
        shown = float(scales.on_scale(np.array(cut), self.scale))
        if values is None or not np.isfinite(shown):
            return repr(shown)
        return shortened(shown, scales.on_scale(values, self.scale))

    def _score(self) -> str:
        names = [f'"{name}"' for name in self.origin.scores]
        if not names:
            whose = "positive class's" if self.policy.kind == "binary" else "predicted class's"
            return f"the {whose} {'score in percent' if self.scale == 'percent' else self.scale}"
        if self.origin.form in ("vector", "named"):
            names = [f'the entry for "{name}" in {names[0]}' for name in self.policy.classes]
        if len(names) == 1:
            return names[0]
        if self.scale == "logit":
            return f"{names[1]} minus {names[0]}"
        return f"{names[1]} (rescaled if the two classes' probabilities do not sum to 1)"
