"""calib evaluate, compare and fit."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from ..calibrator import Calibrator
from ..decisions import Goal, goal_of
from ..display import report, tables
from ..measures import evaluation
from ..methods import METHODS
from ..reading import describe_reading
from ..study import (
    DEFAULT_GOAL,
    Comparison,
    Decision,
    Plan,
    assemble,
    calibrator_of,
    curves_of,
    decide_on,
    fitting,
    make_plan,
    method_notes,
    run_trials,
)
from ..util import CalibrationError, counted, write_file
from . import options
from .options import say

METRICS = [name for name in tables.HEADINGS if name != "changed"]


@click.command()
@options.reading
@options.measuring
@options.as_json
@click.option("--max-ece", type=click.FloatRange(0, 1), help="Exit with status 1 above this ECE.")
def evaluate(bins: int, binning: str, as_json: bool, max_ece: float | None, **flags: Any) -> None:
    """Say how FILE was read, and how well it is calibrated."""
    data = options.read_file(flags)
    result = evaluation.evaluate(data, bins=bins, binning=binning)
    if as_json:
        about = {key: getattr(data, key) for key in ("rows", "kind", "classes", "scale")}
        keys = ("view", "verdict", "summary", "notes", "bins", "binning", *METRICS)
        figures = {key: getattr(result, key) for key in keys}
        options.print_json({**about, "reading": describe_reading(data), **figures})
    else:
        say(f"{result.summary}\n\n{counted(data.rows)}, {data.kind}. {describe_reading(data)}")
        say(f"Measures look at {result.view}, in {bins} bins of equal {binning}.\n")
        for key in METRICS:
            say(f"{tables.HEADINGS[key]:16}{tables.metric_text(key, getattr(result, key))}")
        options.say_notes(result.notes)
    if max_ece is not None and not result.ece <= max_ece:
        say(f"ECE {result.ece:.6f} is above --max-ece {max_ece:g}.", to_stderr=True)
        sys.exit(1)


@click.command()
@options.reading
@click.option("--methods", multiple=True, callback=options.names, help="Separated by commas.")
@options.splitting
@options.measuring
@options.targeting
@click.option("--report", "report_file", type=options.FILE, help="Write an offline HTML report.")
@options.as_json
def compare(
    methods: list[str] | None, report_file: Path | None, as_json: bool, **flags: Any
) -> None:
    """Compare methods on held-out rows of FILE, and recommend one."""
    options.keep_inputs(report_file, *flags.values())
    goal, data = _goal(flags), options.read_file(flags)
    plan = make_plan(data, **options.split_of(data, flags))
    comparison = _compare(plan, methods, flags)
    best = comparison.recommended
    decision = _decide(comparison, best, goal, flags) if goal else None
    if report_file:
        try:
            shown: Decision | str = decision or _decide(comparison, best, DEFAULT_GOAL, flags)
        except CalibrationError as error:
            shown = str(error)
        write_file(report_file, report(comparison, best, shown, flags["file"].name))
    if as_json:
        about = {key: getattr(comparison, key) for key in ("recommended", "reason", "notes")}
        rows = {"fit_rows": plan.train.rows, "test_rows": plan.test.rows}
        threshold = asdict(decision.chosen) if decision else None
        table = comparison.table.to_dict("records")
        options.print_json({**about, **rows, "table": table, "threshold": threshold})
        return
    say(f"{comparison.reason}\n\n{describe_reading(data)}")
    say(f"Measures look at {comparison.evaluations[best].view}. {plan.description}\n")
    say(tables.methods_table(comparison, comparison.table).to_string(index=False) + "\n")
    if decision:
        say(" ".join([decision.answer, *decision.remarks]))
    options.say_notes([*comparison.notes, *tables.notes_by_method(comparison.table)])


@click.command()
@options.reading
@click.option("--method", type=click.Choice(["auto", *METHODS]), default="auto")
@click.option("--histogram-bins", type=int, help="The bins that histogram fits with.")
@click.option("--histogram-binning", help="width or mass.")
@options.targeting
@options.splitting
@options.measuring
@click.option("-o", "--output", type=options.FILE, required=True, help="The calibrator file.")
def fit(method: str, output: Path, **flags: Any) -> None:
    """Fit a calibrator on FILE and save it.

    With a target, or with --test, some rows are held out: they choose the threshold and give the
    stored metrics. Otherwise every row is used to fit.
    """
    options.keep_inputs(output, *flags.values())
    goal, data = _goal(flags), options.read_file(flags)
    own = {key: flags[f"histogram_{key}"] for key in ("bins", "binning")}
    own = {key: value for key, value in own.items() if value is not None}
    auto = {key: flags[key] for key in ("seed", "group")} if method == "auto" else {}
    split_asked = _given("test_size") or (flags["folds"] and method != "auto")
    if goal or flags["test"] or split_asked:
        plan = make_plan(data, **options.split_of(data, flags))
        # Choosing inside the fit rows leaves the held-out rows untouched for the threshold.
        name = fitting.fit(plan.train, **auto, **own).method if auto else method
        calibrator, lines, notes = _fit_held_out(_compare(plan, [name], flags, own), goal, flags)
    else:
        auto |= {"folds": flags["folds"]} if auto else {}
        calibrator = fitting.fit(data, method, **auto, **own)
        lines = [calibrator.fitted.get("chosen", ""), f"Fitted on all {counted(data.rows)}."]
        notes = [*data.notes, *calibrator.notes]
    calibrator.save(output)
    say(f'Saved {calibrator.method} to "{output}". {describe_reading(data)}')
    say("\n".join(filter(None, lines)))
    options.say_notes(notes)


def _fit_held_out(
    comparison: Comparison, goal: Goal | None, flags: dict[str, Any]
) -> tuple[Calibrator, list[str], list[str]]:
    name = comparison.recommended
    calibrator, result = calibrator_of(comparison, name), comparison.evaluations[name]
    lines = [comparison.plan.description, f"Log loss {result.nll:.4f}. {result.summary}"]
    if goal:
        decision = _decide(comparison, name, goal, flags)
        calibrator = calibrator.with_threshold(decision.chosen)
        lines += [decision.answer, *decision.remarks]
        if calibrator.raw_threshold is not None:
            lines.append(f"On the raw {calibrator.scale}, that is {calibrator.raw_threshold!r}.")
    return calibrator, lines, [*comparison.notes, *method_notes(comparison, name)]


def _given(flag: str) -> bool:
    source = click.get_current_context().get_parameter_source(flag)
    return source is not click.core.ParameterSource.DEFAULT


def _goal(flags: dict[str, Any]) -> Goal | None:
    if flags["precision"] is not None or flags["recall"] is not None:
        return goal_of(flags["precision"], flags["recall"], flags["confidence"] or None)
    if _given("confidence") or _given("of_class"):
        raise CalibrationError(
            "--confidence and --of-class need a target: --precision or --recall."
        )
    return None


def _compare(
    plan: Plan, methods: list[str] | None, flags: dict[str, Any], own: dict[str, Any] | None = None
) -> Comparison:
    with tqdm(disable=None, leave=False, bar_format="Fitting {desc} [{elapsed}]") as bar:
        given = dict.fromkeys(methods or (), own or {})
        results = run_trials(plan, methods, given, bar.set_description_str)
    return assemble(plan, results, flags["bins"], flags["binning"])


def _decide(comparison: Comparison, method: str, goal: Goal, flags: dict[str, Any]) -> Decision:
    trial = comparison.trials[method]
    return decide_on(curves_of(comparison.plan, trial, flags["of_class"]), trial, goal)
