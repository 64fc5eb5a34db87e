"""What a plan says about itself."""

from collections.abc import Collection
from dataclasses import dataclass

from ..calibrator import Calibrator
from ..data import Predictions
from ..util import counted, listed, percent
from .answers import UNSURE
from .request import Request, as_asked

OTHER_POOL = (
    "This sheet was drawn from another pool, or the pool's scores or their order have changed "
    "since. Give the file that the plan began with; the sheet's labels are still good for it."
)
OTHER_PLAN = (
    "This sheet belongs to another plan for the same pool. Take that plan up from its own sheet, "
    "which still holds its labels."
)


@dataclass(frozen=True)
class Finding:
    """What a finished plan delivers, in words."""

    headline: str
    details: tuple[str, ...]
    is_proven: bool


def finding_of(calibrator: Calibrator, pool: Predictions) -> Finding:
    rule = calibrator.threshold
    if rule is None:
        return Finding(f"The scores are calibrated with {calibrator.method}.", (), is_proven=True)
    goal = f"at least {as_asked(rule.target)} {rule.metric}"
    if rule.confidence:
        promise = f"That gives {goal}, with {as_asked(rule.confidence)} confidence."
    elif rule.evidence == "approximate":
        promise = f"That gives {goal}, by an approximate test."
    else:
        promise = f"That aims at {goal}, with no guarantee."
    action = calibrator.raw_rule(pool) or (
        f"Accept the top class when its calibrated probability is at least {rule.cut:.6g}."
    )
    details = list(rule.notes)
    if rule.selected is not None:
        sampled = rule.true_positives + rule.false_positives
        details.insert(
            0,
            f"It selects {percent(rule.selected)} of the pool. Of {counted(sampled)} sampled "
            f"there, {rule.true_positives:,} were right.",
        )
    is_proven = rule.evidence in ("guaranteed", "approximate")
    return Finding(f"{action} {promise}", tuple(details), is_proven)


def instructions(pool: Predictions) -> str:
    unsure = f'or "{UNSURE}" if you cannot tell'
    if pool.kind != "binary":
        return f'Under "label", write each row\'s true class, {unsure}.'
    negative, positive = pool.classes
    return (
        f'Under "label", write "{positive}" for a positive row, "{negative}" for another, {unsure}.'
    )


def chance_of(request: Request, chance: float, confidence: float) -> str:
    goal = f"{as_asked(request.target)} {request.purpose} with {as_asked(confidence)} confidence"
    if chance < 0.05:
        return f"The labels so far make it unlikely that the rest will prove {goal}."
    if chance < 0.7:
        return f"The labels so far leave it open whether the rest will prove {goal}."
    return f"The labels so far make it likely that the rest will prove {goal}."


def unproven(request: Request, rows: int, mistakes: int) -> str:
    target = f"{as_asked(request.target)} {request.purpose}"
    if not rows:
        return f"No threshold is proven: the pool has too few high scores to show {target}."
    found = f"{rows - mistakes:,} of {rows:,} rows at the highest cut were right"
    if mistakes / rows <= 1 - request.target:
        return f"No threshold is proven: {found}, which is too close to show {target}."
    return f"No threshold is proven: {found}, which is short of {target}."


def about_labels(skipped: int, changed: int, unknown: Collection[str]) -> tuple[str, ...]:
    notes = []
    if skipped:
        notes.append(
            f"{counted(skipped)} came back without a label, and will be asked for again, since "
            f'leaving out hard rows would flatter the model. Write "{UNSURE}" if nobody can tell.'
        )
    if changed:
        notes.append(
            f"{counted(changed, 'label')} changed since the last sheet; the new ones count."
        )
    if unknown:
        notes.append(
            f"The model never predicts {listed(sorted(unknown), 5)}, so it is counted as wrong "
            "on those rows. If that is a slip, correct the label."
        )
    return tuple(notes)
