"""The calibrator to deploy: which rows fit it, and which rows choose its policy."""

from dataclasses import replace

from ..data import Predictions
from ..decisions import Goal, choose_policy, could_prove
from ..methods import METHODS, maps, require_both_outcomes
from ..util import counted, require_choice
from .comparison import method_notes
from .result import Result
from .study import Search, Study
from .trial import Trial, fit_method


def final_fit(study: Study, method: str, goal: Goal | None, search: Search) -> Result:
    """The calibrator by name or "auto", with a policy for the goal."""
    require_choice("method", method, ["auto", *METHODS])
    data = study.data
    if method == "auto":
        require_both_outcomes(data)
    if goal is not None:
        return _for_goal(study, method, goal, search)
    if not study.is_automatic:
        return _as_judged(study, method, search)
    if method != "auto":
        calibrator = fit_method(data, method, search.options.get(method, {}))
    else:
        judged = _as_judged(study, method, search).calibrator
        refit = fit_method(data, judged.method, judged.fitted["options"])
        calibrator = replace(refit, fitted=judged.fitted | refit.fitted, held_out=judged.held_out)
    notes = (*data.notes, *calibrator.notes)
    return Result(calibrator, f"Fitted on all {counted(data.rows)}.", notes)


def _as_judged(study: Study, method: str, search: Search, chooser: Study | None = None) -> Result:
    """The calibrator of the fit rows. For "auto", `chooser` may be another study."""
    chosen = {}
    if method == "auto" and chooser and not chooser.can_be_split:
        method, chosen = "none", {"chosen": "The fit rows are too few to choose a method within."}
    elif method == "auto":
        choice = (chooser or study).compare(search)
        apart = chooser is not None and chooser.data is not study.data
        where = "Chosen within the fit rows, to keep the others for the guarantee. " * apart
        method, chosen = choice.recommended, {"chosen": where + choice.reason}
    comparison = study.compare(replace(search, methods=[method]))
    calibrator = comparison.calibrators[method]
    calibrator = replace(calibrator, fitted=calibrator.fitted | chosen)
    rows = counted(study.train.rows)
    description = f"Fitted on {'all ' if study.train is study.data else ''}{rows}."
    return Result(calibrator, description, (*study.notes, *method_notes(comparison, method)))


def _for_goal(study: Study, method: str, goal: Goal, search: Search) -> Result:
    """Give the policy as many rows as its evidence allows."""
    if goal.by_order and study.data.kind != "multiclass":
        judged = _as_judged(study, method, search)
        if maps.is_increasing(judged.calibrator.map):
            return _on_raw_scores(study, judged, goal)
    if not goal.promises or (study.split.fold is not None and not study.is_automatic):
        return _on_test_rows(study, _as_judged(study, method, search), goal)
    # The map may reorder rows, so neither its fit nor its choice may see the rows of the cut.
    halved = study.without_folds
    may_fold = goal.each_class and study.is_automatic and study.split.is_random
    if not may_fold or could_prove(goal, halved.test):
        judged = _as_judged(halved, method, search, halved.within_fit_rows)
        result = _on_test_rows(halved, judged, goal)
        if not may_fold or (result.decision and result.decision.proves_any):
            return result
    # Where held-out rows prove nothing, all rows estimate each class's cut better.
    folded = study.with_folds
    return _on_test_rows(folded, _as_judged(folded, method, search, study), goal)


def _on_raw_scores(study: Study, judged: Result, goal: Goal) -> Result:
    """A cut after a rising map is a cut on the raw score, which the fit cannot favour."""
    raw = study.deciding_rows
    rows = f"all {counted(raw.rows)}" if raw is study.data else study.split.test_rows(raw)
    calibrated = study.calibrated(judged.calibrator)
    return _decided(study, judged, goal, (raw, calibrated), rows, on_raw=True)


def _on_test_rows(study: Study, judged: Result, goal: Goal) -> Result:
    trial = study.trial(judged.calibrator.method, judged.calibrator.fitted["options"])
    assert isinstance(trial, Trial)
    rows, calibrated = study.split.test_rows(study.test), trial.calibrated
    if study.split.fold is not None:
        if judged.calibrator.method != "none":
            rows += ", each calibrated by a fit that left it out; the final fit differs a little"
        # Even "none" was chosen on these rows.
        seen = replace(calibrated.model_output.provenance, seen=True, out_of_fold=True)
        calibrated = replace(
            calibrated, model_output=replace(calibrated.model_output, provenance=seen)
        )
    return _decided(study, judged, goal, (study.test, calibrated), rows, on_raw=False)


def _decided(
    study: Study,
    judged: Result,
    goal: Goal,
    counted_rows: tuple[Predictions, Predictions],
    rows: str,
    *,
    on_raw: bool,
) -> Result:
    raw, calibrated = counted_rows
    file_rows = (study.test if study.split.kind == "test file" else study.data).rows
    decision = choose_policy(
        calibrated, goal, raw=raw if on_raw else None, uncalibrated=raw, file_rows=file_rows
    )
    calibrator = judged.calibrator
    if decision.policy is not None:
        calibrator = calibrator.with_policy(decision.policy)
    description = f"{judged.description} The policy was chosen and counted on {rows}."
    return Result(calibrator, description, judged.notes, decision, calibrated, raw)
