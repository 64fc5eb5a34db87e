"""Write each step of a calibrator once, as an expression tree, for every export target."""

from dataclasses import dataclass

from ....calibrator import Calibrator
from ...outputs import names_class
from .. import tree
from ..columns import InputColumns
from ..tree import Expr
from .inputs import Cleaned, cleaned, given_scores, positive_side, predicted_index
from .maps import mapped
from .policies import Decisions, decisions
from .segments import SegmentCodes, adjusted

__all__ = ["Cleaned", "Lowering", "Results", "given_scores"]


@dataclass(frozen=True)
class Results:
    """What SQL and ONNX give. They must blank the rows that are not `usable`."""

    calibrated: Expr
    selected: Expr | None
    decided: Expr | None  # the index of the decided class, or -1; None unless it is a result
    usable: Expr

    @property
    def all(self) -> list[Expr]:
        """Those that exist, in the order usable, calibrated, selected, decided."""
        results = self.usable, self.calibrated, self.selected, self.decided
        return [result for result in results if result is not None]


class Lowering:
    """The steps of one calibrator. Python prints a function for each; the others, `results`."""

    def __init__(self, calibrator: Calibrator, source: InputColumns) -> None:
        self._calibrator = calibrator
        self._codes = SegmentCodes()
        self._predicted = None
        if source.predicted is not None:
            self._predicted = predicted_index(source.predicted, calibrator.classes)
        self.takes_confidence = calibrator.kind == "binary" and source.predicted is not None

    def clean(self, scores: Expr) -> Cleaned:
        return cleaned(scores, self._calibrator.inputs)

    def positive_side(self, confidence: Cleaned) -> Cleaned:
        assert self._predicted is not None
        return positive_side(confidence, self._predicted)

    def calibrate(self, scores: Cleaned) -> Expr:
        calibrated = mapped(self._calibrator.map, scores)
        if self._calibrator.segments is not None:
            calibrated = adjusted(self._calibrator.segments, calibrated, self._codes)
        return calibrated

    def decide(self, calibrated: Expr) -> Decisions:
        assert self._calibrator.policy is not None
        return decisions(self._calibrator.policy, calibrated, self._predicted, self._codes)

    def results(self, scores: Expr) -> Results:
        clean = self.clean(scores)
        if self.takes_confidence:
            clean = self.positive_side(clean)
        calibrated = self.calibrate(clean).named("calibrated")
        usable = tree.usable([clean.values]).named("usable")
        if self._calibrator.policy is None:
            return Results(calibrated, None, None, usable)
        selected, decided = self.decide(calibrated)
        if not names_class(self._calibrator):
            decided = None
        return Results(calibrated, selected, decided, usable)
