"""What to do after a check."""

from ...util import Note, Setting, counted, listed, percent
from .options import TOPICS
from .result import Check
from .verdict import Verdict

REFIT = "Fit a new calibrator on recent labelled rows."
LABEL = "Label a random sample of these rows and check again"


def next_step(check: Check, verdict: Verdict) -> Note | None:
    if verdict.needs_base_rate:
        return _ask_for_base_rate(check, verdict)
    if verdict.labels_show_fault:
        return _step_after_fault(check, verdict)
    if verdict.shift is not None and verdict.shift.missing:
        return Note("Find out why the scores are missing.")
    if not check.labelled_rows:
        return _step_without_labels(check, verdict)
    if check.status == "holds":
        if verdict.segments and verdict.segments[0].is_short:
            column = Setting("each_segment", verdict.segments[0].segment.column)
            return Note("", "To meet the target in each segment, fit with {}.", column)
        return None
    if check.status == "broken" or verdict.whole.broken(TOPICS):
        return Note(REFIT)
    if check.seen:
        return Note("Check on rows that the calibrator was not fitted on.")
    if not verdict.whole.support.is_full:
        return Note(
            "Label a random sample of all rows, or wait until all have their labels.",
            "If you drew the labelled rows yourself, give their weights with {}.",
            "weight",
        )
    if check.rows_needed:
        return Note(f"Check again with about {counted(check.rows_needed, 'labelled row')}.")
    return Note("Fit a new calibrator on more labelled rows, such as these with the first.")


def _step_after_fault(check: Check, verdict: Verdict) -> Note:
    tally = verdict.judge.tally
    if (column := tally.calibrator.origin.weight) and not tally.origin.weight:
        cause = f"{REFIT} But the fit was weighted by {listed([column])}, and these rows are not."
        return Note(cause, "If they need weights, name them with {}.", "weight")
    # A new base rate alone would shift the scores too.
    is_plausible = verdict.is_steady and verdict.shift is not None and verdict.shift.scores
    if is_plausible and verdict.only_base_rate_moved and isinstance(check.base_rate, float):
        cause = f"The new base rate, {percent(check.base_rate)}, explains this."
        return Note(cause, "Fit again on the original rows with {}.", _at(check.base_rate))
    if verdict.segments and (worst := verdict.segments[0]).status == "broken":
        fitted = [column.name for column in tally.calibrator.inputs.segments]
        takes_segments = tally.calibrator.kind in ("binary", "top-label")
        if takes_segments and worst.segment.column not in fitted:
            by = Setting("by", [*fitted, worst.segment.column])
            return Note("", "Fit a new calibrator on recent labelled rows, with {}.", by)
    return Note(REFIT)


def _step_without_labels(check: Check, verdict: Verdict) -> Note:
    if not check.shifted:
        return Note(f"{LABEL}, to confirm the calibrator.")
    now, then = check.estimated_base_rate, check.base_rate_then
    if (
        verdict.is_steady
        and isinstance(now, float)
        and isinstance(then, float)
        and _moved(now, then)
    ):
        fix = "If you know that only the base rate has moved, fit on the original rows with {}."
        return Note(f"{LABEL}.", fix, _at(now))
    return Note(f"{LABEL}; refit if it is broken.")


def _ask_for_base_rate(check: Check, verdict: Verdict) -> Note:
    reference, now = verdict.judge.tally.reference, check.base_rate
    assert reference is not None
    assert reference.population is not None
    if not (isinstance(now, float) and 0 < now < 1):
        return Note("", "Give the classes' shares in production with {}.", "base_rate")
    fix = "If they were sampled that way, check with {}. If production has changed, with {}."
    return Note("", fix, _at(float(reference.population[1])), _at(now))


def _moved(now: float, then: float) -> bool:
    """An estimate of 0 or 1 shows that something else has changed."""
    odds_ratio = now * (1 - then) / max(then * (1 - now), 1e-12)
    return 0 < now < 1 and not 0.9 < odds_ratio < 1.1


def _at(base_rate: float) -> Setting:
    rarer = float(f"{min(base_rate, 1 - base_rate):.3g}")
    return Setting("base_rate", rarer if base_rate < 0.5 else round(1 - rarer, 12))
