"""What a plan is asked for, and whether its labels can be enough."""

import math
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from ..data import Predictions
from ..decisions import fewest_trials, goal_of
from ..util import CalibrationError, Setting, counted, percent, require_whole
from .draws import SCOUT_SHARE
from .proof import mistakes_allowed

Purpose: TypeAlias = Literal["precision", "accuracy", "recall", "calibration", "check"]

DEFAULT_LABELS = 500
MIN_LABELS, MAX_LABELS = 30, 100_000
SCOUTING_SHARE, MIN_SCOUTING, MAX_SCOUTING = 0.09, 12, 300
MIN_POOL_ROWS = 100


def as_asked(share: float) -> str:
    """A target or a confidence, with the digits that the user gave it."""
    return f"{100 * share:g}%"


@dataclass(frozen=True)
class Request:
    purpose: Purpose
    target: float  # 0 for calibration alone, and for a check
    confidence: float
    labels: int
    seed: int

    @property
    def keywords(self) -> dict[str, Any]:
        """Those of `LabelPlan` that make this request."""
        target: dict[str, float] = {self.purpose: self.target} if self.target else {}
        return {**target, "confidence": self.confidence, "labels": self.labels, "seed": self.seed}

    @property
    def risk(self) -> float:
        return 1 - self.confidence

    @property
    def needs_proof(self) -> bool:
        """Whether only the rows above a cut matter, so that the labels can all go there."""
        return self.purpose in ("precision", "accuracy")

    @property
    def scouting_labels(self) -> int:
        if not self.target:
            return 0
        return min(max(round(self.labels * SCOUTING_SHARE), MIN_SCOUTING), MAX_SCOUTING)

    @property
    def main_labels(self) -> int:
        return self.labels - self.scouting_labels

    @property
    def fewest_rows(self) -> int:
        """How many rows prove the target if not one of them is a mistake."""
        return fewest_trials(self.target, self.risk)

    @property
    def outlook(self) -> str:
        """What the labels can be expected to give, before any is spent."""
        labels = counted(self.labels, "label")
        if self.needs_proof:
            allowed = mistakes_allowed(self.target, self.risk, self.main_labels)[-1]
            return (
                f"{labels} can prove {as_asked(self.target)} where the rows above the threshold "
                f"are about {percent(1 - allowed / self.main_labels)} right, or more."
            )
        if self.purpose == "recall":
            return f"The {labels} must turn up at least {counted(self.fewest_rows, 'positive')}."
        return f"The {labels} reach every range of scores, and are weighted to stand for the pool."


def request_of(
    pool: Predictions,
    targets: dict[Purpose, float | None],
    is_check: bool,
    confidence: float,
    labels: int,
    seed: int,
) -> Request:
    """Check what the user asks of a pool. Refuses a budget that cannot be enough."""
    _require_pool(pool)
    require_whole("The number of labels", labels, MIN_LABELS, MAX_LABELS)
    require_whole("The seed", seed, 0, 2**32 - 1)
    if not confidence:
        raise CalibrationError("A plan needs a confidence, like 0.95.", "Set {}.", "confidence")
    goal = goal_of(
        targets["precision"], targets["recall"], confidence, accuracy=targets["accuracy"]
    )
    if goal is None:
        purpose: Purpose = "check" if is_check else "calibration"
        return Request(purpose, 0, float(confidence), int(labels), int(seed))
    if is_check:
        raise CalibrationError(
            "A check takes its target from the calibrator.", "Leave out {}.", goal.metric
        )
    purpose, target = next((name, each) for name, each in targets.items() if each is not None)
    if target == 1:
        raise CalibrationError("No sample can prove 100%.", "Lower {}.", purpose)
    if purpose == "accuracy" and pool.kind != "binary":
        purpose = "precision"  # of top labels, that is the accuracy of those accepted
    if purpose == "accuracy" and pool.scale == "score":
        raise CalibrationError(
            "These scores state no probability, so they do not say which answer is the surer.",
            "Ask for {} instead.",
            "precision",
        )
    request = Request(purpose, float(target), float(confidence), int(labels), int(seed))
    _require_enough(request, pool.design.size)
    return request


def _require_pool(pool: Predictions) -> None:
    if pool.kind == "multilabel":
        raise CalibrationError(
            "A plan is for one tag at a time.", "Name that tag's score column with {}.", "scores"
        )
    if pool.counts is not None:
        raise CalibrationError(
            "Rows that stand for several others cannot be labelled. Give one row per case."
        )
    if pool.design.size < MIN_POOL_ROWS:
        raise CalibrationError(
            f"The pool has only {counted(pool.design.size)}. Label them all, and fit on them."
        )


def _require_enough(request: Request, pool_rows: int) -> None:
    fewest, target = request.fewest_rows, as_asked(request.target)
    if request.main_labels < fewest:
        enough = max(fewest + MIN_SCOUTING, math.ceil(fewest / (1 - SCOUTING_SHARE)))
        raise CalibrationError(
            f"{counted(request.labels, 'label')} cannot prove {target}: even without one mistake, "
            f"that takes {enough:,}.",
            "Lower the target, or allow for some mistakes with {}.",
            Setting("labels", min(math.ceil(4 * enough / 50) * 50, MAX_LABELS)),
        )
    if pool_rows * (1 - SCOUT_SHARE) < fewest:
        raise CalibrationError(
            f"A pool of {counted(pool_rows)} is too small to prove {target}. Add rows to it, or "
            "lower the target."
        )
