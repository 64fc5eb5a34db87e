"""The calibrator to deploy: which rows fit it, and which rows choose its policy."""

from dataclasses import dataclass, replace

from ..calibrator import segment_names
from ..data import Predictions
from ..decisions import Goal, choose_policy, could_prove, goal_for
from ..measures import evaluate
from ..methods import METHODS, baseline_of, default_methods, maps, require_both_outcomes
from ..util import counted, require_choice
from .comparison import stored_metrics
from .result import Result
from .study import Search, Study
from .trial import fit_calibrator

TYPICAL_TARGET = 0.9
MAX_FOLDED_ROWS = 200_000  # beyond this, half the rows fit a map as well as all do
MIN_ROWS_PER_CLASS = 40  # to fit a class's own parameters on one half, and judge them on the other
POOLED_METHODS = ("none", "temperature", "structured-vector", "structured-matrix")


@dataclass(frozen=True)
class Choice:
    """A method, and why it was chosen if the user did not name it."""

    method: str
    reason: str = ""


def final_fit(study: Study, method: str, goal: Goal | None, search: Search) -> Result:
    """The calibrator by name or "auto", with a policy for the goal."""
    require_choice("method", method, ["auto", *METHODS])
    study.require_scores_as_meant()
    if goal is not None:
        goal = goal_for(goal, study.data)
    if search.by:
        segment_names(study.data, search.by)
    if method == "auto":
        require_both_outcomes(study.data)
    study = study.for_deploying
    if goal is not None:
        return _for_goal(study, method, goal, search)
    if not study.is_automatic:
        return _on_fit_rows(study, _choice(study, method, search), search)
    if method != "auto":
        return _on_all_rows(study, method, search)

    judged = _on_fit_rows(study, _choice(study, method, search), search).calibrator
    refit = _on_all_rows(study, judged.method, search)
    fitted = judged.fitted | refit.calibrator.fitted
    calibrator = replace(refit.calibrator, fitted=fitted, held_out=judged.held_out)
    return replace(refit, calibrator=calibrator)


def _for_goal(study: Study, method: str, goal: Goal, search: Search) -> Result:
    """Give the policy as many rows as its evidence allows."""
    may_cut_raw_scores = goal.by_order or goal.metric == "accuracy"
    if may_cut_raw_scores and study.data.kind != "multiclass" and not search.by:
        result = _on_fit_rows(study, _choice(study, method, search), search)
        if _keeps_the_order(result.calibrator.map, goal):
            return _cut_on_raw_scores(study, result, goal)

    if goal.metric == "fbeta" and study.is_automatic and study.current_rows.rows <= MAX_FOLDED_ROWS:
        # The cut rests on the probabilities alone, so their map should see every row.
        return _cut_on_test_rows(study.with_folds, _choice(study, method, search), goal, search)

    folds_were_asked = study.split.fold is not None and not study.is_automatic
    if not goal.promises or folds_were_asked:
        return _cut_on_test_rows(study, _choice(study, method, search), goal, search)

    if _halves_prove_no_class(study, method, goal, search):
        # All rows then estimate each class's cut better.
        return _cut_on_test_rows(study.with_folds, _choice(study, method, search), goal, search)
    return _cut_on_unseen_half(study, method, goal, search)


def _keeps_the_order(mapping: maps.Map, goal: Goal) -> bool:
    """Whether the map keeps the order of what the goal cuts: the score, or else the confidence."""
    if goal.metric == "accuracy":
        return isinstance(mapping, maps.Identity | maps.Temperature)
    return maps.is_increasing(mapping)


def _cut_on_unseen_half(study: Study, method: str, goal: Goal, search: Search) -> Result:
    """The map may reorder rows, so neither its fit nor its choice may see the rows of the cut."""
    halved = study.without_folds
    if method != "auto":
        choice = Choice(method)
    elif halved.within_fit_rows.can_be_split:
        inner = _choice(halved.within_fit_rows, method, _for_few_rows(halved.train, search))
        why = "It was chosen on the fit rows alone, to keep the others for the guarantee."
        choice = Choice(inner.method, f"{inner.reason} {why}")
    else:
        choice = Choice(baseline_of(study.data), "The fit rows are too few to choose a method.")
    return _cut_on_test_rows(halved, choice, goal, search)


def _for_few_rows(rows: Predictions, search: Search) -> Search:
    """With few rows a class, only methods that pool the classes are worth the time to try."""
    has_few_rows = rows.kind == "multiclass" and rows.rows < MIN_ROWS_PER_CLASS * len(rows.classes)
    if search.methods is not None or not has_few_rows:
        return search
    return replace(
        search, methods=[name for name in default_methods(rows) if name in POOLED_METHODS]
    )


def _halves_prove_no_class(study: Study, method: str, goal: Goal, search: Search) -> bool:
    """Judged without the classes' own targets, so that one class's target leaves the rest alone."""
    if not (goal.each_class and goal.metric == "precision"):
        return False
    if not (study.is_automatic and study.split.is_random):
        return False
    common_goal = replace(goal, target=goal.target or TYPICAL_TARGET, class_targets=())
    if not could_prove(common_goal, study.without_folds.test):
        return True
    decision = _cut_on_unseen_half(study, method, common_goal, search).decision
    return decision is None or not decision.proves_any


def _choice(study: Study, method: str, search: Search) -> Choice:
    if method != "auto":
        return Choice(method)
    comparison = study.compare(replace(search, by=()), only_candidates=True)
    return Choice(comparison.recommended, comparison.reason)


def _on_all_rows(study: Study, method: str, search: Search) -> Result:
    rows = study.current_rows
    calibrator = fit_calibrator(rows, search.recipe(method))
    notes = (*study.data.notes, *calibrator.notes)
    return Result(calibrator, f"Fitted on {_rows_in_words(study, rows)}.", notes)


def _on_fit_rows(study: Study, choice: Choice, search: Search) -> Result:
    """The calibrator of the study's fit rows, with its figures on the test rows."""
    search.on_start(choice.method)
    trial = study.required_trial(search.recipe(choice.method))
    held_out = evaluate(trial.calibrated, bins=search.bins, binning=search.binning)
    fitted = dict(trial.calibrator.fitted)
    if choice.reason:
        fitted["chosen"] = choice.reason
    calibrator = replace(trial.calibrator, fitted=fitted, held_out=stored_metrics(held_out))
    description = f"Fitted on {_rows_in_words(study, study.train)}."
    return Result(calibrator, description, (*study.notes, *calibrator.notes))


def _rows_in_words(study: Study, rows: Predictions) -> str:
    is_all = rows is study.current_rows
    if study.drift is None:
        return f"all {counted(rows.rows)}" if is_all else counted(rows.rows)
    recent = f"the {counted(study.current_rows.rows)} from {study.drift.start} on"
    return recent if is_all else f"{rows.rows:,} of {recent}"


def _cut_on_raw_scores(study: Study, result: Result, goal: Goal) -> Result:
    """A cut after a rising map is a cut on the raw score, which the fit cannot favour."""
    raw = study.deciding_rows
    calibrated = study.calibrated(result.calibrator)
    rows = _rows_in_words(study, raw) if study.split.is_random else study.split.test_rows(raw)
    return _with_policy(study, result, goal, raw, calibrated, rows, is_on_raw=True)


def _cut_on_test_rows(study: Study, choice: Choice, goal: Goal, search: Search) -> Result:
    result = _on_fit_rows(study, choice, search)
    calibrated = study.required_trial(search.recipe(choice.method)).calibrated
    rows = study.split.test_rows(study.test)
    if study.split.fold is not None:
        if choice.method != "none":
            rows += ", each calibrated by a fit that left it out"
        # Even "none" was chosen on these rows.
        scores = calibrated.model_output
        seen = replace(scores.provenance, seen=True, out_of_fold=True)
        calibrated = replace(calibrated, model_output=replace(scores, provenance=seen))
    return _with_policy(study, result, goal, study.test, calibrated, rows, is_on_raw=False)


def _with_policy(
    study: Study,
    result: Result,
    goal: Goal,
    raw: Predictions,
    calibrated: Predictions,
    rows_in_words: str,
    *,
    is_on_raw: bool,
) -> Result:
    whole_file = study.test if study.split.kind == "test file" else study.data
    decision = choose_policy(
        calibrated,
        goal,
        raw=raw if is_on_raw else None,
        uncalibrated=raw,
        file_rows=whole_file.rows,
    )
    calibrator = result.calibrator
    if decision.policy is not None:
        calibrator = calibrator.with_policy(decision.policy)
    description = f"{result.description} The rule was chosen and counted on {rows_in_words}."
    return Result(calibrator, description, result.notes, decision, calibrated, raw)
