"""How calibrated probabilities become decisions: a table of rules, or a matrix of costs.

A policy takes calibrated probabilities `q`, of shape (rows,) or (rows, classes), and where it
needs them two more arrays of shape (rows,):

predicted
    For top-label rows, each row's class as an index into `classes`, or -1 for any other class.
segments
    For a cut per segment, each row's segment as the code of its column, or -1 for an unseen value.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Literal, TypeAlias

import numpy as np

from ..data import Kind, SegmentColumn
from ..util import Array, CalibrationError
from .rule import ThresholdChoice, scores_name

REVIEW = -1  # in place of a class
NO_RULE = -1  # in place of a rule's index
# Expected costs this close, as a share of the highest cost, are tied in every runtime.
COST_TIE = 1e-12

# costs[true class][action]. The actions are the classes and, in one more column if any, review.
CostTable: TypeAlias = tuple[tuple[float, ...], ...]
Form: TypeAlias = Literal[
    "threshold", "either-class", "per-class", "band", "per-tag", "sets", "per-segment"
]


@dataclass(frozen=True)
class RuleTable:
    """Rules, each with a class, a cut, a direction and perhaps a segment.

    Build one with the functions at the end of this module.

    Attributes
    ----------
    rules
        A rule that names no class is for the top class if `on_top`, for every class if
        `all_matches`, and otherwise for the positive one of two classes.
    on_top
        A rule only applies to the rows that have its class on top.
    all_matches
        A row gets every class whose rule it meets, and not only the first.
    otherwise
        The class of a row that meets no rule, or REVIEW.
    segment_column
        The column whose segments have their own rules. The rule without a segment then serves
        the values that were never seen.
    costs, cost_per_row
        For least cost: what each action costs, and the mean cost on the rows that were counted.
    """

    kind: Kind
    classes: tuple[str, ...]
    rules: tuple[ThresholdChoice, ...]
    on_top: bool = False
    all_matches: bool = False
    otherwise: int = REVIEW
    segment_column: SegmentColumn | None = None
    costs: CostTable | None = None
    cost_per_row: float | None = None

    @property
    def form(self) -> Form:
        """The name of this kind of table, in sentences and in the calibrator file."""
        if self.segment_column is not None:
            return "per-segment"
        if self.all_matches:
            return "per-tag" if self.kind == "multilabel" else "sets"
        if self.rules[-1].at_most:
            return "band"
        if self.on_top and self.rules[0].of_class is not None:
            return "per-class"
        if self.on_top and self.kind == "binary":
            return "either-class"
        return "threshold"

    @cached_property
    def rule_classes(self) -> tuple[int | None, ...]:
        """The class that each rule gives. None for the top class, or for every class."""
        position = {name: index for index, name in enumerate(self.classes)}

        def class_of(rule: ThresholdChoice) -> int | None:
            if rule.of_class is not None:
                return position[rule.of_class]
            if self.on_top or self.all_matches:
                return None
            return 0 if rule.at_most else 1

        return tuple(map(class_of, self.rules))

    @cached_property
    def rule_of_class(self) -> Array:
        """If `on_top` or `all_matches`: the index of each class's rule, or NO_RULE."""
        found = np.full(len(self.classes), NO_RULE)
        for index, given in enumerate(self.rule_classes):
            found[slice(None) if given is None else given] = index
        return found

    @cached_property
    def rule_of_segment(self) -> Array:
        """The index of each segment's rule, or NO_RULE. The last entry is for unseen values."""
        assert self.segment_column is not None
        own = {rule.segment: index for index, rule in enumerate(self.rules)}
        return np.array([own.get(name, NO_RULE) for name in (*self.segment_column.labels, None)])

    @property
    def cuts(self) -> Array:
        """The cuts of `rule_of_segment` if there are segments, and else of `rule_of_class`.

        A segment or class without a rule has an infinite cut.
        """
        if self.segment_column is not None:
            return self._cut_of_rule[self.rule_of_segment]
        return self._cut_of_rule[self.rule_of_class]

    @property
    def is_one_cut(self) -> bool:
        """Whether a row meets one cut or none, so that a boolean says all about it."""
        return self.form in ("threshold", "per-segment")

    def matched(
        self, q: Array, predicted: Array | None = None, segments: Array | None = None
    ) -> Array:
        """The index of the first rule that each row meets, or NO_RULE. Not for `all_matches`."""
        if self.form == "band":
            found = np.full(len(q), NO_RULE)
            for index, rule in reversed(list(enumerate(self.rules))):
                found[q <= rule.cut if rule.at_most else q >= rule.cut] = index
            return found
        candidate = self._candidate_rule(q, predicted, segments)
        return np.where(self._cut_score(q) >= self._cut_of_rule[candidate], candidate, NO_RULE)

    def decide(
        self, q: Array, predicted: Array | None = None, segments: Array | None = None
    ) -> Array:
        """Each row's class as an index, or REVIEW. With `all_matches`, a boolean per class."""
        if self.all_matches:
            return q >= self.cuts
        matched = self.matched(q, predicted, segments)
        if self.on_top:
            given = self._top_class(q, predicted)
        else:
            given = np.array(self.rule_classes)[matched]
        return np.where(matched == NO_RULE, self.otherwise, given)

    def selects(
        self, q: Array, predicted: Array | None = None, segments: Array | None = None
    ) -> Array:
        """The rows that reach the one cut; else those decided as positive, or given any class."""
        if self.all_matches:
            return self.decide(q)
        if self.is_one_cut:
            return self.matched(q, predicted, segments) != NO_RULE
        return _selected(self.kind, self.decide(q, predicted))

    def with_rules(self, change: Callable[[ThresholdChoice], ThresholdChoice]) -> "RuleTable":
        """The same table, with each rule changed."""
        return replace(self, rules=tuple(map(change, self.rules)))

    def scores_name(self, map_digest: str) -> str:
        """Names what the rules cut, for the digests that tie their evidence to it."""
        column = None if self.segment_column is None else self.segment_column.name
        return scores_name(map_digest, self.kind, self.classes, self.form == "per-class", column)

    @cached_property
    def _cut_of_rule(self) -> Array:
        """Each rule's cut, and last, where NO_RULE finds it, one that nothing reaches."""
        return np.array([*(rule.cut for rule in self.rules), np.inf])

    def _candidate_rule(
        self, q: Array, predicted: Array | None, segments: Array | None
    ) -> Array | int:
        """Outside a band, at most one rule can apply to a row."""
        if self.form == "per-class":
            top = self._top_class(q, predicted)
            return np.where(top < 0, NO_RULE, self.rule_of_class[top])
        if self.segment_column is None:
            return 0
        if segments is None:
            raise CalibrationError(
                f'This policy has a threshold for each "{self.segment_column.name}". '
                "Give a DataFrame that holds that column."
            )
        return self.rule_of_segment[segments]

    def _cut_score(self, q: Array) -> Array:
        """The probability of the class that each row could be given."""
        if self.kind == "top-label":
            return q
        given = self.rule_classes[0]
        if self.kind == "multiclass":
            return q.max(axis=1) if self.on_top else q[:, given]
        if self.on_top:
            return np.maximum(q, 1 - q)
        return q if given == 1 else 1 - q

    def _top_class(self, q: Array, predicted: Array | None) -> Array:
        """Each row's most probable class; of tied ones, the first."""
        if self.kind == "binary":
            return (q > 0.5).astype(np.intp)
        if self.kind == "multiclass":
            return q.argmax(axis=1)
        if predicted is None:
            raise CalibrationError(
                "A top-label score does not say which class it belongs to.",
                "Give Predictions, or each row's class with {}.",
                "predicted",
            )
        return predicted


@dataclass(frozen=True)
class LeastCost:
    """Three or more classes: the first action whose expected cost is within `tie` of the least."""

    form: ClassVar = "least-cost"
    rules: ClassVar[tuple[ThresholdChoice, ...]] = ()
    all_matches: ClassVar = False
    is_one_cut: ClassVar = False
    segment_column: ClassVar = None

    kind: Kind
    classes: tuple[str, ...]
    costs: CostTable
    cost_per_row: float | None = None  # on the rows that were counted

    @property
    def tie(self) -> float:
        return COST_TIE * max(map(max, self.costs))

    def decide(
        self, q: Array, predicted: Array | None = None, segments: Array | None = None
    ) -> Array:
        """Each row's class as an index, or REVIEW."""
        expected = q @ np.array(self.costs)
        is_least = expected <= expected.min(axis=1, keepdims=True) + self.tie
        action = is_least.argmax(axis=1)
        return np.where(action < len(self.classes), action, REVIEW)

    def selects(
        self, q: Array, predicted: Array | None = None, segments: Array | None = None
    ) -> Array:
        """The rows that are given a class."""
        return _selected(self.kind, self.decide(q))

    def with_rules(self, change: Callable[[ThresholdChoice], ThresholdChoice]) -> "LeastCost":
        return self

    def scores_name(self, map_digest: str) -> str:
        return map_digest


Policy: TypeAlias = RuleTable | LeastCost


def _selected(kind: Kind, decided: Array) -> Array:
    return decided == 1 if kind == "binary" else decided != REVIEW


def of_rule(kind: Kind, classes: tuple[str, ...], rule: ThresholdChoice) -> RuleTable:
    """The table that consists of this one rule, in the form that its metric calls for."""
    if rule.on_plain_score:
        raise CalibrationError(
            "This threshold is on the raw score, but a calibrator cuts its own probabilities.",
            "Choose it on the calibrator's output, or fit with {}.",
            rule.metric,
        )
    if kind == "multilabel" and rule.of_class is None:
        raise CalibrationError("This threshold is for no tag.", "Name one with {}.", "of_class")
    if kind == "multilabel" or rule.metric == "coverage":
        return all_that_match(kind, classes, [rule])
    if rule.metric == "npv":
        return band(kind, classes, None, rule)
    if rule.metric == "accuracy":
        return either_class(kind, classes, rule)
    return threshold(kind, classes, rule)


def threshold(kind: Kind, classes: tuple[str, ...], rule: ThresholdChoice) -> RuleTable:
    """One cut. Below it, a row gets the other of two classes; of more, it goes to review."""
    if kind != "binary":
        return RuleTable(kind, classes, (rule,), on_top=rule.of_class is None)
    other_class = 1 if rule.of_class == classes[0] else 0
    return RuleTable(kind, classes, (rule,), otherwise=other_class)


def either_class(kind: Kind, classes: tuple[str, ...], rule: ThresholdChoice) -> RuleTable:
    """Two classes: accept the more probable one if it reaches the cut, and review the rest."""
    return RuleTable(kind, classes, (replace(rule, of_class=None),), on_top=True)


def band(
    kind: Kind, classes: tuple[str, ...], flag: ThresholdChoice | None, clear: ThresholdChoice
) -> RuleTable:
    """Two classes: positive at or above `flag`, else negative at or below `clear`, else review."""
    rules = [replace(clear, of_class=None, at_most=True)]
    if flag is not None:
        rules.insert(0, replace(flag, of_class=None))
    return RuleTable(kind, classes, tuple(rules))


def per_class(kind: Kind, classes: tuple[str, ...], rules: Sequence[ThresholdChoice]) -> RuleTable:
    """A row gets its most probable class if it reaches that class's cut, or goes to review."""
    return RuleTable(kind, classes, tuple(rules), on_top=True)


def all_that_match(
    kind: Kind, classes: tuple[str, ...], rules: Sequence[ThresholdChoice]
) -> RuleTable:
    """A row gets every tag, or a set of every class, that reaches its cut."""
    return RuleTable(kind, classes, tuple(rules), all_matches=True)


def per_segment(
    kind: Kind,
    classes: tuple[str, ...],
    rules: Sequence[ThresholdChoice],
    segment_column: SegmentColumn,
) -> RuleTable:
    """As `threshold`, with a cut for each segment of one column. The rules share their class."""
    single = threshold(kind, classes, rules[0])
    return replace(single, rules=tuple(rules), segment_column=segment_column)
