"""calib fit."""

from dataclasses import asdict
from typing import Any

from ..deploy import safe_csv
from ..display import policy_tables
from ..reading import describe_reading
from ..study import Result, final_fit
from ..util import CalibrationError, write_file
from .flags import Flags
from .inputs import check_outputs
from .printing import say, say_notes, say_table
from .workflow import goal_from, searching, study_of


def run(flags: Flags) -> None:
    check_outputs(flags, "output", "counted_rows")
    goal = goal_from(flags)
    if flags["counted_rows"] and goal is None:
        raise CalibrationError("Only a policy counts rows.", "Set a goal, such as {}.", "precision")
    study = study_of(flags)
    with searching(flags) as search:
        result = final_fit(study, flags["method"], goal, search)
    calibrator = result.reached()
    calibrator.save(flags["output"])
    if flags["counted_rows"]:
        write_file(flags["counted_rows"], safe_csv(result.counted_rows()))
    say(f'Saved {calibrator.method} to "{flags["output"]}". {describe_reading(study.data)}')
    say(f"{calibrator.fitted.get('chosen', '')}\n{result.description}".lstrip())
    if held_out := calibrator.held_out:
        say(f"Held out, its log loss is {held_out['nll']:.4f} and its ECE {held_out['ece']:.2%}.")
    say_decision(result)
    say_notes(result.notes)


def say_decision(result: Result) -> None:
    if result.decision:
        say(result.decision.answer)
        if raw_rule := result.calibrator.raw_rule(result.counted_raw):
            say(raw_rule)
        for table in policy_tables.tables_of(result.decision):
            say_table(table)
        say_notes(result.decision.notes)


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
        "policy_method": result.calibrator.method,
    }
