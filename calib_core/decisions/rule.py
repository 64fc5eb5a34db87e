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
        Select a row when its probability is at least this. None when the target is out of reach.
    metric, target
        What was asked for, and its level. The target of "cost" is the probability at which two
        actions cost the same, and that of "fbeta" is the F that was reached.
    evidence : str
        "guaranteed": an exact test passed. "approximate": the same test passed on an effective
        sample size, for weights or groups. "estimated": the cut leans on the calibrated
        probabilities, or on rows that drift. "observed": nothing is claimed for new rows.
    confidence : float or None
        The confidence of the guarantee. None when there is no guarantee; `notes` may say why.
    of_class : str or None
        The class whose probability is cut. None for the positive class or the top label, and
        in a prediction set for every class.
    precision, recall, selected : float or None
        As observed, and weighted if the rows are; `selected` is a share of the rows. The last two
        are None if a range of scores has no labels.
    true_positives, false_positives, false_negatives, true_negatives : int
        Observed rows, whatever their weights.
    best_target : float or None
        When out of reach, the highest target that these rows do support.
    rows_needed : int or None
        When out of reach and more rows would probably help, roughly how many in all.
    rows_needed_range : tuple or None
        The plausible range of that number. Its upper end is None if no number may be enough.
    at_most : bool
        The rule applies at or below `value`, as on the clearing side of a review band.
    segment : str or None
        The segment that the rule is for, where each has its own.
    beta : float or None
        For "fbeta", how many times as much recall counts as precision.
    on_plain_score : bool
        `value` is a rating, a distance or the like in its own units, and not a probability.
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
    on_plain_score: bool = False

    @property
    def cut(self) -> float:
        """The value of a rule that is within reach."""
        assert self.value is not None
        return float(self.value)

    @property
    def specificity(self) -> float | None:
        """The share of the negative rows that are not selected, weighted as the other rates are."""
        if not self.recall or self.precision is None or self.selected is None:
            return None
        positive_share = self.selected * self.precision / self.recall
        if positive_share > 1 - 1e-12:
            return None
        return max(1 - self.selected * (1 - self.precision) / (1 - positive_share), 0.0)

    @property
    def is_proven(self) -> bool:
        """Whether the rule passed a test, exact or approximate."""
        return self.value is not None and self.evidence in ("guaranteed", "approximate")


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
    """Saved files hold this, so what it covers may only grow by fields that they lack."""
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
    if rule.digest == _digest(rule, scores):
        return rule
    return without_evidence(rule, note)


def without_evidence(rule: ThresholdChoice, note: str) -> ThresholdChoice:
    """The same threshold, which claims nothing. The note says why, unless it never did."""
    if not rule.digest and rule.confidence is None and rule.evidence == "observed":
        return rule
    return replace(rule, confidence=None, evidence="observed", digest="", notes=(*rule.notes, note))
