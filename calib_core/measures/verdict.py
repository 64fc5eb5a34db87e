"""Decide whether, how and where the probabilities are off."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit, logit

from ..data import Predictions, View, independent_units, name_words
from ..methods import fit_logistic
from ..util import Array
from .bins import Bins, log_odds_bins
from .calibration_tests import (
    RISK,
    Miscalibration,
    Place,
    excess_loss,
    find_miscalibration,
    holm_adjusted,
)

MIN_ROWS = 100
MIN_GROUPS = 10
MIN_EVENTS = 10  # of each outcome, seen or expected; with fewer, half the true odds would pass
MAX_NOISE_FLOOR = 0.10  # a test that cannot see an error this large has told us nothing
MIN_REPAIR_NATS = 2  # chance alone lets a shift and a slope gain 1

OVER_CONFIDENT = "over-confident"
UNDER_CONFIDENT = "under-confident"
SHIFTED = "shifted"
UNEVEN = "uneven"
NO_EVIDENCE = "no evidence of miscalibration"
TOO_FEW = "too few rows to tell"

CORRECTNESS_WORDS = {"correct", "iscorrect", "correctness", "right", "accurate", "acc"}
WORDS_FOR_YES = {"1", "true", "t", "yes", "y"}


def is_confidence(data: Predictions) -> bool:
    """Whether the score is a confidence in an answer, and the outcome whether that is right."""
    if data.kind != "binary":
        return data.kind != "multilabel"
    if data.classes[1].lower() in CORRECTNESS_WORDS:
        return True
    origin = data.model_output.origin
    is_named_so = not CORRECTNESS_WORDS.isdisjoint(name_words(origin.label or ""))
    # A column named "correct" may also hold the correct class, beside a score for each class.
    return is_named_so and len(origin.scores) == 1 and data.classes[1].lower() in WORDS_FOR_YES


@dataclass(frozen=True, eq=False)
class Examination:
    """One view's bins and tests. Whether it is off depends on how many others were examined."""

    shown: Bins  # the user's bins
    fine: Bins  # the fixed bins of the tests
    miscalibration: Miscalibration
    groups: int | None
    is_confidence: bool
    has_one_outcome: bool  # as a file does that was filtered by its labels

    @property
    def rows(self) -> int:
        return self.shown.total_rows

    @property
    def p_value(self) -> float:
        return 1.0 if self.has_one_outcome else self.miscalibration.p_value

    @property
    def verdict(self) -> str:
        return self.verdict_if(is_off=self.p_value <= RISK)

    def verdict_if(self, is_off: bool) -> str:
        if is_off:
            return self._fault
        few_units = self.rows < MIN_ROWS or (self.groups is not None and self.groups < MIN_GROUPS)
        if few_units or self.lacks_events or self.shown.noise_floor > MAX_NOISE_FLOOR:
            return TOO_FEW
        return NO_EVIDENCE

    @property
    def lacks_events(self) -> bool:
        """Whether one outcome is so rare, both as seen and as stated, that no test can tell."""
        rows = self.fine.equivalent
        size, positives, expected = rows.rows.sum(), rows.positives.sum(), rows.expected.sum()
        fewest = min(max(positives, expected), size - min(positives, expected))
        return self.has_one_outcome or bool(fewest < MIN_EVENTS)

    @cached_property
    def place(self) -> Place:
        """Where the fault is clearest, among the ranges of scores that show a fault of its kind."""
        return self.miscalibration.ranges.clearest(self._shows_the_fault)

    def _shows_the_fault(self, stated: Array, observed: Array) -> Array:
        too_high, too_low = stated > observed, stated < observed
        mean = self.fine.mean_probability
        if self._fault == UNEVEN:
            return too_high | too_low
        if self._fault == SHIFTED or self.is_confidence:
            return too_high if mean > self.fine.rate else too_low
        is_low_score = stated < min(mean, 0.5)
        if self._fault == OVER_CONFIDENT:
            return np.where(is_low_score, too_low, too_high)
        return np.where(is_low_score, too_high, too_low)

    @cached_property
    def _fault(self) -> str:
        if self.is_confidence:
            return _fault_of_confidence(self.shown, self.miscalibration.place)
        return _fault_of_probability(self.fine)


def examine(view: View, shown: Bins, is_confidence: bool, is_part: bool = False) -> Examination:
    """Run the tests. A part, such as a segment, may hold one outcome alone and be off for that."""
    fine = log_odds_bins(view, shown.weight_ratio)
    return Examination(
        shown,
        fine,
        find_miscalibration(fine).with_ece_of(shown),
        groups=None if view.groups is None else independent_units(view),
        is_confidence=is_confidence,
        has_one_outcome=not is_part and view.positives in (0, view.rows),
    )


@dataclass(frozen=True)
class Candidate:
    """What is kept of an examination until all the others are done."""

    p_value: float
    verdict_if_off: str
    verdict_if_not: str

    @classmethod
    def of(cls, examination: Examination) -> "Candidate":
        return cls(examination.p_value, examination.verdict, examination.verdict_if(is_off=False))


def verdict_columns(candidates: list[Candidate]) -> dict[str, Any]:
    """The columns p_value, off and verdict of several views, allowing for their number."""
    p_values = holm_adjusted(np.array([each.p_value for each in candidates]))
    off = p_values <= RISK
    verdicts = [
        each.verdict_if_off if is_off else each.verdict_if_not
        for each, is_off in zip(candidates, off, strict=True)
    ]
    return {"p_value": p_values, "off": off, "verdict": verdicts}


def _fault_of_confidence(bins: Bins, clearest: Place) -> str:
    """More sure than right, or less; uneven if the gaps mostly cancel, or the clearest differs."""
    excess = bins.mean_probability - bins.rate
    excess_where_clearest = clearest.probability - clearest.observed
    if abs(excess) < bins.ece / 3 or excess * excess_where_clearest <= 0:
        return UNEVEN
    return OVER_CONFIDENT if excess > 0 else UNDER_CONFIDENT


def _fault_of_probability(bins: Bins) -> str:
    """Which repair of the log-odds closes most of the gap: a shift, or a change of slope."""
    log_odds = logit(bins.probability.clip(1e-8, 1 - 1e-8))
    equivalent = bins.equivalent
    rows = bins.weight / equivalent.row_weight / equivalent.bin_design_effects()

    def loss(repaired: Array) -> float:
        return float(excess_loss(rows, bins.observed, expit(repaired)).sum())

    shifts = np.linspace(-20, 20, 801)
    expected_by_shift = expit(log_odds + shifts[:, None]) @ rows
    shift = np.interp(bins.observed @ rows, expected_by_shift, shifts)
    (scale,) = fit_logistic([log_odds], bins.observed, rows, intercept=False).x
    slope, intercept = fit_logistic([log_odds], bins.observed, rows).x

    as_stated = loss(log_odds)
    after_shift = loss(log_odds + shift)
    after_scale = loss(log_odds * scale)
    after_both = loss(slope * log_odds + intercept)
    by_chance = len(log_odds) / 2  # what a true repair would still leave
    leaves_most = after_both - by_chance > 0.75 * max(as_stated - by_chance, 0)
    if leaves_most or as_stated - after_both < MIN_REPAIR_NATS:
        return UNEVEN
    shift_does_most = as_stated - after_shift >= after_shift - after_both
    if shift_does_most and after_shift <= after_scale + 1e-3:
        return SHIFTED
    return OVER_CONFIDENT if slope < 1 else UNDER_CONFIDENT
