"""One rule: a threshold, what it achieved, and the evidence for it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

Metric: TypeAlias = Literal[
    "precision", "recall", "specificity", "accuracy", "npv", "coverage", "fbeta", "budget", "cost"
]
Evidence: TypeAlias = Literal["guaranteed", "approximate", "estimated", "observed"]


@dataclass(frozen=True)
class ThresholdChoice:
    """A threshold, with what it achieved on the rows that it was chosen on.

    Attributes
    ----------
    value : float or None
        Select a row when its probability is at least this; on the clearing side of a review band,
        at most this. None when the target is out of reach.
    metric, target
        What was asked for, and its level: "precision", "recall", "accuracy", "npv", "budget", or
        "cost", whose target is the probability at which two actions cost the same.
    evidence : str
        "guaranteed": an exact test passed. "approximate": the same test passed on an effective
        sample size, for weights or groups. "estimated": the cut leans on the calibrated
        probabilities. "observed": nothing is claimed for new rows.
    confidence : float or None
        The confidence of the guarantee. None when there is no guarantee; `notes` may say why.
    of_class : str or None
        The class whose probability is cut. None for the positive class or the top label.
    precision, recall, selected : float or None
        As observed, and weighted if the rows are; `selected` is a share of the rows.
    true_positives, false_positives, false_negatives, true_negatives : int
        Observed rows, whatever their weights.
    best_target : float or None
        When out of reach, the highest target that these rows do support.
    rows_needed : int or None
        When out of reach and more rows would probably help, roughly how many in all.
    rows_needed_range : tuple or None
        The plausible range of that number. Its upper end is None if no number may be enough.
    at_most : bool
        The rule clears a row whose probability is at most `value`.
    segment : str or None
        The segment that the rule is for, where each has its own.
    beta : float or None
        For "fbeta", how many times as much recall counts as precision.
    """

    value: float | None
    metric: Metric
    target: float
    confidence: float | None
    of_class: str | None = None
    precision: float | None = None
    recall: float | None = None
    selected: float | None = None
    true_positives: int = 0
    false_positives: int = 0
    false_negatives: int = 0
    true_negatives: int = 0
    best_target: float | None = None
    rows_needed: int | None = None
    notes: tuple[str, ...] = ()
    evidence: Evidence = "observed"
    rows_needed_range: tuple[int, int | None] | None = None
    # Ties the figures and the evidence to one calibrator and cut. Empty once they are parted.
    digest: str = field(default="", repr=False, compare=False)
    at_most: bool = False
    segment: str | None = None
    beta: float | None = None

    @property
    def cut(self) -> float:
        """The value of a rule that is within reach."""
        assert self.value is not None
        return float(self.value)


def scores_name(
    map_digest: str,
    kind: str,
    classes: Sequence[str],
    on_top: bool,
    segment_column: str | None = None,
) -> str:
    """Names what a rule cuts: a map's output, and for two classes which one is positive.

    `on_top` says that it cuts only the rows that have its class on top.
    """
    parts = [map_digest]
    if kind == "binary":
        parts.append(classes[1])
    if on_top:
        parts.append("top")
    if segment_column is not None:
        parts.append(f"by {segment_column}")
    return "/".join(parts)


def _digest(rule: ThresholdChoice, scores: str) -> str:
    numbers = [None if x is None else float(x) for x in (rule.value, rule.target, rule.confidence)]
    claim = [scores, rule.metric, rule.of_class, rule.evidence, *numbers]
    if rule.segment is not None:
        claim.append(rule.segment)
    return hashlib.sha256(json.dumps(claim).encode()).hexdigest()[:16]


def found_for(rule: ThresholdChoice, scores: str) -> ThresholdChoice:
    """Record that the rule, as it stands, was found on these scores."""
    return replace(rule, digest=_digest(rule, scores))


def verified(rule: ThresholdChoice, scores: str, note: str) -> ThresholdChoice:
    """The rule if it was found on these scores and is unchanged; else without its evidence."""
    return rule if rule.digest == _digest(rule, scores) else without_evidence(rule, note)


def without_evidence(rule: ThresholdChoice, note: str) -> ThresholdChoice:
    if not rule.digest and rule.confidence is None and rule.evidence == "observed":
        return rule
    return replace(rule, confidence=None, evidence="observed", digest="", notes=(*rule.notes, note))
