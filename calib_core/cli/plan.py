"""calib plan."""

import sys
from pathlib import Path

from ..calibrator import load
from ..deploy import check
from ..labelling import LabelPlan, as_asked, finding_of, pool_in
from ..reading import read_predictions, read_table
from ..util import CalibrationError, Note, Setting, write_file
from .flags import Flags
from .inputs import check_outputs, hints_of
from .printing import say, say_notes

REQUEST_FLAGS = ("precision", "accuracy", "recall", "labels", "confidence", "seed")


def run(flags: Flags) -> None:
    check_outputs(flags, "output", "next_sheet")
    plan = _plan_of(flags)
    if flags["try_again"] is not None:
        plan.try_again(flags["try_again"])
    if not plan.is_finished:
        _hand_out_sheet(plan, flags)
    elif plan.has_failed:
        lowered = as_asked(plan.confidence - plan.request.risk)
        fix = f"You can label fresh rows with {{}}, which lowers the confidence to {lowered}."
        raise CalibrationError(plan.summary, fix, Setting("try_again", plan.request.labels))
    elif plan.calibrator is not None:
        found = check(plan.calibrator, plan.labelled())
        say("\n".join([found.summary, *found.details]))
        say_notes([*plan.notes, *found.notes])
        if found.status == "broken":
            sys.exit(1)
    else:
        _deliver(plan, flags["recall"], flags["output"])


def _plan_of(flags: Flags) -> LabelPlan:
    hints = hints_of(flags)
    calibrator = flags["calibrator"] and load(flags["calibrator"])
    earlier = flags["earlier"] and read_predictions(flags["earlier"])
    pool = pool_in(
        read_table(flags["pool"], encoding=hints.encoding, sheet=hints.sheet),
        hints,
        flags["labels_file"] and read_table(flags["labels_file"]),
        calibrator,
    )
    asked = {name: flags[name] for name in REQUEST_FLAGS if flags[name] is not None}
    if flags["filled_sheet"] is None:
        return LabelPlan(pool, calibrator=calibrator, earlier=earlier, **asked)

    plan = LabelPlan.from_sheet(pool, flags["filled_sheet"], calibrator=calibrator, earlier=earlier)
    if plan.is_finished and not plan.request.needs_proof:
        asked.pop("recall", None)  # a sample of all scores serves any recall
    for name, value in asked.items():
        if plan.request.keywords.get(name) != value and (name, value) != _as_accuracy(plan):
            raise CalibrationError(
                "This sheet was planned with other settings. Changing them once labels are in "
                "would void the guarantee.",
                "Leave out {}.",
                name,
            )
    return plan


def _as_accuracy(plan: LabelPlan) -> tuple[str, float] | None:
    """For top labels, accuracy is another word for precision."""
    is_same = plan.request.purpose == "precision" and plan.pool.kind != "binary"
    return ("accuracy", plan.request.target) if is_same else None


def _hand_out_sheet(plan: LabelPlan, flags: Flags) -> None:
    path = flags["next_sheet"] or _default_path(plan, flags["filled_sheet"])
    if path.exists():
        raise CalibrationError(
            f'"{path}" exists already, and may hold labels. If this plan wrote it, go on with it: '
            "fill it in, and give it after the pool.",
            "Otherwise name another file with {}.",
            "next_sheet",
        )
    write_file(path, plan.sheet())
    say(f'{plan.summary} It is saved as "{path}".')
    say(f"{plan.instructions} Then run this again, with that sheet after the pool.")
    say(plan.outlook)
    say_notes(plan.notes)


def _default_path(plan: LabelPlan, filled_sheet: Path | None) -> Path:
    name = f"sheet-{plan.sheet_number}"
    if filled_sheet is None:
        return Path(f"{name}.csv")
    if filled_sheet.stem.startswith(name):  # some of its rows are asked for again
        name = f"{filled_sheet.stem}-rest"
    return filled_sheet.with_name(f"{name}.csv")


def _deliver(plan: LabelPlan, recall: float | None, output: Path | None) -> None:
    calibrator = plan.fit(recall=recall)
    if output is not None:
        calibrator.save(output)
    finding = finding_of(calibrator, plan.pool)
    say(finding.headline)
    for detail in finding.details:
        say(detail)
    if output is None:
        say(Note("Nothing was saved.", "To save the calibrator, add {}.", "output"))
    else:
        say(f'Saved to "{output}".')
    say_notes(plan.notes)
