"""The result of choosing a threshold."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ThresholdChoice:
    """A threshold, with what it achieved on the rows that it was chosen on.

    Attributes
    ----------
    value : float or None
        Select a row when its probability is at least this. None when the target is out of reach.
    metric, target
        What was asked for: "precision" or "recall", and its level.
    confidence : float or None
        The confidence of the guarantee. None when there is no guarantee; `notes` may say why.
    of_class : str or None
        The class whose probability is cut. None for the positive class or the top label.
    precision, recall, selected : float or None
        As observed; `selected` is the share of rows at or above the threshold.
    best_target : float or None
        When out of reach, the highest target that these rows do support.
    rows_needed : int or None
        When out of reach and more rows would help, roughly how many in all.
    """

    value: float | None
    metric: Literal["precision", "recall"]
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
