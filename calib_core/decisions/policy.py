"""The few forms that a decision policy can have.

A policy takes calibrated probabilities: one per row, or one per class or tag. Top-label rows also
need `predicted`, each row's class as an index into `classes`, or -1 for any other class.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, TypeAlias

import numpy as np

from ..data import Kind
from ..util import Array, CalibrationError
from .choice import ThresholdChoice

REVIEW = -1
# Expected costs this close, as a share of the highest cost, are tied in every runtime.
COST_TIE = 1e-12


@dataclass(frozen=True)
class _Form:
    kind: Kind
    classes: tuple[str, ...]

    def decide(self, q: Array, predicted: Array | None = None) -> Array:
        """Each row's class as an index, or REVIEW; for tags, a boolean per tag."""
        raise NotImplementedError

    def selects(self, q: Array, predicted: Array | None = None) -> Array:
        """Of two classes, the rows decided as positive; of more, the rows given a class."""
        decided = self.decide(q, predicted)
        return decided == 1 if self.kind == "binary" else decided != REVIEW

    def _top(self, q: Array, predicted: Array | None) -> tuple[Array, Array]:
        """Each row's most probable class, the first of tied ones, and its probability."""
        if self.kind == "binary":
            return (q > 0.5).astype(np.intp), np.maximum(q, 1 - q)
        if self.kind == "multiclass":
            return q.argmax(axis=1), q.max(axis=1)
        if predicted is None:
            raise CalibrationError(
                "A top-label score does not say which class it belongs to.",
                "Give Predictions, or each row's class with {}.",
                "predicted",
            )
        return predicted, q


@dataclass(frozen=True)
class _OneRule(_Form):
    rule: ThresholdChoice

    @property
    def rules(self) -> tuple[ThresholdChoice, ...]:
        return (self.rule,)

    @property
    def cut(self) -> float:
        return self.rule.cut


@dataclass(frozen=True)
class Threshold(_OneRule):
    """One cut. Below it, a row gets the other of two classes; of more, it goes to review."""

    form: ClassVar = "threshold"

    @property
    def index(self) -> int | None:
        """The class whose probability is cut. None: the only score, or the highest."""
        return None if self.rule.of_class is None else self.classes.index(self.rule.of_class)

    def selects(self, q: Array, predicted: Array | None = None) -> Array:
        if q.ndim == 2:
            return (q.max(axis=1) if self.index is None else q[:, self.index]) >= self.cut
        return (1 - q if self.index == 0 else q) >= self.cut

    def decide(self, q: Array, predicted: Array | None = None) -> Array:
        selected = self.selects(q)
        if self.kind == "binary":
            return (selected != (self.index == 0)).astype(np.intp)
        answer = self._top(q, predicted)[0] if self.index is None else self.index
        return np.where(selected, answer, REVIEW)


@dataclass(frozen=True)
class EitherClass(_OneRule):
    """Two classes: accept the more probable one if it reaches the cut, and review the rest."""

    form: ClassVar = "either-class"

    def decide(self, q: Array, predicted: Array | None = None) -> Array:
        top, probability = self._top(q, predicted)
        return np.where(probability >= self.cut, top, REVIEW)


@dataclass(frozen=True)
class _RulePerClass(_Form):
    rules: tuple[ThresholdChoice, ...]

    @property
    def cuts(self) -> Array:
        """In the order of `classes`; infinite for a class without a rule."""
        values = {rule.of_class: rule.value for rule in self.rules}
        return np.array([values.get(name, np.inf) for name in self.classes], np.float64)


@dataclass(frozen=True)
class PerClass(_RulePerClass):
    """A row gets its most probable class if it reaches that class's cut, or goes to review."""

    form: ClassVar = "per-class"

    def decide(self, q: Array, predicted: Array | None = None) -> Array:
        top, probability = self._top(q, predicted)
        return np.where(probability >= self.cuts[top], top, REVIEW)  # -1 stays REVIEW


@dataclass(frozen=True)
class PerTag(_RulePerClass):
    """A row gets every tag that reaches its own cut."""

    form: ClassVar = "per-tag"

    def decide(self, q: Array, predicted: Array | None = None) -> Array:
        return q >= self.cuts

    selects = decide


@dataclass(frozen=True)
class Band(_Form):
    """Two classes: positive at or above `flag`, else negative at or below `clear`, else review."""

    form: ClassVar = "band"
    flag: ThresholdChoice | None
    clear: ThresholdChoice

    @property
    def rules(self) -> tuple[ThresholdChoice, ...]:
        return (self.flag, self.clear) if self.flag else (self.clear,)

    def decide(self, q: Array, predicted: Array | None = None) -> Array:
        decided = np.where(q <= self.clear.cut, 0, REVIEW)
        return np.where(q >= self.flag.cut, 1, decided) if self.flag else decided


@dataclass(frozen=True)
class LeastCost(_Form):
    """Three or more classes: the first action whose expected cost is within `tie` of the least.

    costs[true class][action]. The actions are the classes and, in one more column if any, review.
    """

    form: ClassVar = "least-cost"
    rules: ClassVar[tuple[ThresholdChoice, ...]] = ()
    costs: tuple[tuple[float, ...], ...]

    @property
    def tie(self) -> float:
        return COST_TIE * max(map(max, self.costs))

    def decide(self, q: Array, predicted: Array | None = None) -> Array:
        expected = q @ np.array(self.costs)
        action = (expected <= expected.min(axis=1, keepdims=True) + self.tie).argmax(axis=1)
        return np.where(action < len(self.classes), action, REVIEW)


Policy: TypeAlias = Threshold | EitherClass | PerClass | PerTag | Band | LeastCost


def of_rule(kind: Kind, classes: tuple[str, ...], rule: ThresholdChoice) -> Policy:
    """The policy that consists of this one rule."""
    if kind == "multilabel":
        if rule.of_class is None:
            raise CalibrationError("This threshold is for no tag.", "Name one with {}.", "of_class")
        return PerTag(kind, classes, (rule,))
    if rule.metric == "npv":
        return Band(kind, classes, None, rule)
    return (EitherClass if rule.metric == "accuracy" else Threshold)(kind, classes, rule)


def with_rules(policy: Policy, change: Callable[[ThresholdChoice], ThresholdChoice]) -> Policy:
    """The policy with each rule changed."""
    match policy:
        case Threshold() | EitherClass():
            return replace(policy, rule=change(policy.rule))
        case PerClass() | PerTag():
            return replace(policy, rules=tuple(map(change, policy.rules)))
        case Band(flag=flag, clear=clear):
            return replace(policy, flag=flag and change(flag), clear=change(clear))
    return policy
