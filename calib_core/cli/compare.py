"""calib compare."""

from typing import Any

import pandas as pd

from ..display import report, tables
from ..measures import Evaluation, evaluate
from ..reading import describe_reading
from ..study import Comparison, Result, Study, final_fit, learning_curve_of
from ..util import write_file
from .fit import decision_json, say_decision
from .flags import Flags
from .inputs import check_outputs
from .printing import print_json, say, say_notes, say_table
from .workflow import goal_from, searching, study_of


def run(flags: Flags) -> None:
    check_outputs(flags, "report_file")
    goal, study = goal_from(flags), study_of(flags)
    with searching(flags) as search:
        comparison = study.compare(search)
        result = final_fit(study, "auto", goal, search) if goal else None
        curve = learning_curve_of(study, search.methods) if flags["learning_curve"] else None
    whole = evaluate(study.data, bins=search.bins, binning=search.binning)
    if flags["report_file"]:
        write_file(flags["report_file"], report(study, comparison, result, flags["file"].name))
    if flags["as_json"]:
        print_json(_as_json(study, whole, comparison, result) | {"learning_curve": curve})
        return

    say(f"{comparison.reason} {comparison.details}".strip())
    if comparison.segments:
        say(comparison.segments.sentence)
    say(whole.summary)
    say_table(tables.methods_table(comparison, comparison.table))
    if curve is not None:
        _say_learning_curve(curve)
    if result:
        say_decision(result)
        if result.calibrator.method != comparison.recommended:
            say(result.calibrator.fitted["chosen"])
        say(result.description)
    say(f"{study.description} {describe_reading(study.data)}")
    about_rule = result.decision.notes if result and result.decision else ()
    say_notes([*about_rule, *comparison.notes, *_about_recommended(comparison)])


def _about_recommended(comparison: Comparison) -> list[str]:
    """Of the methods' own notes, those that bear on the choice: the winner's, and the failures."""
    table = comparison.table
    bears_on_it = (table["method"] == comparison.recommended) | table["nll"].isna()
    return list(tables.notes_by_method(table[bears_on_it]))


def _say_learning_curve(curve: pd.DataFrame) -> None:
    say(curve.attrs["summary"])
    say_table(curve.pivot(index="rows", columns="method", values="nll").round(4).reset_index())


def _as_json(
    study: Study, whole: Evaluation, comparison: Comparison, result: Result | None
) -> dict[str, Any]:
    segments = None
    if gain := comparison.segments:
        names = ("by", "nll", "single_map_nll", "gain", "low", "high", "helps", "sentence")
        segments = {name: getattr(gain, name) for name in names}
    return {
        "recommended": comparison.recommended,
        "reason": comparison.reason,
        "details": comparison.details,
        "notes": comparison.notes,
        "verdict": whole.verdict,
        "summary": whole.summary,
        "fit_rows": study.train.rows,
        "test_rows": study.test.rows,
        "table": comparison.table,
        "segments": segments,
        **decision_json(result),
    }
