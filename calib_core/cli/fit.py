"""calib fit."""

from dataclasses import asdict
from typing import Any

from ..calibrator import Calibrator
from ..decisions import Decision
from ..deploy import safe_csv
from ..display import policy_tables
from ..reading import describe_reading
from ..study import Result, Study, final_fit
from ..util import CalibrationError, Note, write_file
from .flags import Flags
from .inputs import check_outputs
from .printing import say, say_notes, say_table
from .workflow import goal_from, searching, study_of

MAX_ADJUSTMENTS = 12


def run(flags: Flags) -> None:
    check_outputs(flags, "output", "counted_rows")
    goal = goal_from(flags)
    if flags["counted_rows"] and goal is None:
        raise CalibrationError("Only a policy counts rows.", "Set a goal, such as {}.", "precision")
    study = study_of(flags)
    with searching(flags) as search:
        result = final_fit(study, flags["method"], goal, search)
    if result.decision and result.decision.policy is None:
        raise CalibrationError(_with_way_to_more_labels(result.decision))
    result.calibrator.save(flags["output"])
    if flags["counted_rows"]:
        write_file(flags["counted_rows"], safe_csv(result.counted_rows()))

    if result.decision:
        say_decision(result)
    elif study.drift:
        say(study.drift.sentence)
    _say_calibrator(result, study, flags)
    say_notes([*(result.decision.notes if result.decision else ()), *result.notes])


def _with_way_to_more_labels(decision: Decision) -> Note:
    answer = decision.answer
    fix = answer.fix
    if decision.needs_label_plan:
        fix = f"{fix} To find out which rows to label, run calib plan.".strip()
    return Note(answer.cause, fix, *answer.settings)


def _say_calibrator(result: Result, study: Study, flags: Flags) -> None:
    calibrator = result.calibrator
    say(f'Saved {calibrator.method} to "{flags["output"]}". {result.description}')
    if reason := calibrator.fitted.get("chosen"):
        say(reason)
    elif held_out := calibrator.held_out:
        say(f"Held out, its log loss is {held_out['nll']:.4f} and its ECE {held_out['ece']:.2%}.")
    if calibrator.segments:
        say_adjustments(calibrator)
    say(describe_reading(study.data))


def say_adjustments(calibrator: Calibrator) -> None:
    adjustments = calibrator.adjustments()
    if adjustments.empty:
        say("No segment differs enough to be adjusted.")
        return
    shown = min(len(adjustments), MAX_ADJUSTMENTS)
    say(f"The first {shown} of {len(adjustments):,} adjustments:")
    say_table(adjustments.head(shown).round(3))


def say_decision(result: Result) -> None:
    """The rule in the user's own columns, then what to expect of it."""
    decision = result.decision
    assert decision is not None
    say(decision.headline(result.calibrator.raw_rule(result.counted_raw)))
    if decision.detail:
        say(decision.detail)
    for table in policy_tables.tables_of(decision):
        say_table(table)


def decision_json(result: Result | None) -> dict[str, Any]:
    if result is None or result.decision is None:
        return {"threshold": None}
    rules = [asdict(rule) for rule in result.decision.rules]
    for rule in rules:
        del rule["digest"]
    return {
        "threshold": rules[0] if len(rules) == 1 else None,
        "rules": rules,
        "policy": result.decision.answer,
        "costs": result.decision.costs,
        "f_scores": result.decision.f_scores,
        "policy_method": result.calibrator.method,
    }
