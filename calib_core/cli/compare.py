"""calib compare."""

from ..display import report, tables
from ..measures import evaluate
from ..reading import describe_reading
from ..study import final_fit, learning_curve_of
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
        print_json(
            {key: getattr(comparison, key) for key in ("recommended", "reason", "notes")}
            | {"verdict": whole.verdict, "summary": whole.summary}
            | {"fit_rows": study.train.rows, "test_rows": study.test.rows}
            | {"table": comparison.table, **decision_json(result), "learning_curve": curve}
        )
        return
    say(f"{whole.summary}\n{comparison.reason}\n\n{describe_reading(study.data)}")
    say(f"Measures look at {whole.view}. {study.description}\n")
    say_table(tables.methods_table(comparison, comparison.table))
    if curve is not None:
        say(curve.attrs["summary"])
        say_table(curve.pivot(index="rows", columns="method", values="nll").round(4).reset_index())
    if result:
        if result.calibrator.method != comparison.recommended:
            say(result.calibrator.fitted["chosen"])
        say(result.description)
        say_decision(result)
    say_notes([*comparison.notes, *tables.notes_by_method(comparison.table)])
