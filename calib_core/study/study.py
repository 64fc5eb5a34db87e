"""The one workflow: split the rows, try the methods, recommend one, and fit what is deployed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

from ..data import Predictions, labels_of
from ..decisions import Goal, choose_policy
from ..methods import (
    METHODS,
    default_methods,
    maps,
    options_for,
    require_both_outcomes,
    suited_methods,
    why_left_out,
)
from ..util import CalibrationError, Note, check_bins, counted, require_choice, require_whole
from .comparison import Comparison, method_notes
from .ranking import rank
from .result import Result
from .second_file import checked_test_file
from .split import Split, make_split
from .trial import Trial, fit_method, run_trial

ROUGH_ROWS = 100
Options: TypeAlias = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Search:
    """Which methods are tried, with which options of their own, and the bins that measure them."""

    methods: Sequence[str] | None = None  # None: all that suit the data and are not too costly
    options: Options = field(default_factory=dict)
    bins: int = 15
    binning: str = "width"
    on_start: Callable[[str], None] = field(default=lambda name: None, compare=False)


class Study:
    """Predictions with one split of their rows. Each method is tried at most once.

    Nothing is computed before it is needed, so rows too few to split can still be fitted by name.
    """

    def __init__(
        self,
        data: Predictions,
        *,
        test: Predictions | None = None,
        test_size: float | None = None,
        folds: int | None = None,
        seed: int = 0,
        split: Split | None = None,
    ) -> None:
        labels_of(data)
        require_whole("The seed", seed, 0, 2**63)
        if test is not None and folds is not None:
            raise CalibrationError("A test file leaves no use for folds.", "Leave out {}.", "folds")
        self.data, self.seed = data, seed
        self._test_file, self._test_size, self._folds, self._split = test, test_size, folds, split
        self._trials: dict[str, tuple[dict[str, Any], Trial | str]] = {}

    @cached_property
    def split(self) -> Split:
        if self._test_file is not None:
            return Split("test file", {})
        return self._split or make_split(self.data, self._test_size, self._folds, self.seed)

    @cached_property
    def train(self) -> Predictions:
        return self.split.train.of(self.data)

    @cached_property
    def test(self) -> Predictions:
        if self._test_file is not None:
            return checked_test_file(self.data, self._test_file)
        return self.split.test.of(self.data)

    @property
    def description(self) -> str:
        return self.split.description(self.train, self.test)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Repairs and doubts about the data, the test file and the split."""
        notes = [*self.data.notes]
        if self._test_file is not None:
            notes += [Note(note).after("Test file: ") for note in self.test.notes]
        if self.test.rows < ROUGH_ROWS:
            rows = counted(self.test.rows)
            notes.append(f"Measured on only {rows}: other rows may rank the methods differently.")
        return tuple(notes)

    @cached_property
    def without_folds(self) -> "Study":
        """This study if it holds rows out, and otherwise one that holds out half."""
        if self.split.fold is None:
            return self
        return Study(self.data, test_size=0.5, seed=self.seed)

    @cached_property
    def _within_fit_rows(self) -> "Study":
        return Study(self.train, seed=self.seed)

    def trial(self, method: str, options: Mapping[str, Any] | None = None) -> Trial | str:
        """A method's fit and its calibrated test rows, or the reason why there are none."""
        options = options_for(method, options or {})
        known = self._trials.get(method)
        if known is None or known[0] != options:
            known = options, run_trial(self.split, self.train, self.test, method, options)
            self._trials[method] = known
        return known[1]

    def compare(self, search: Search) -> Comparison:
        check_bins(search.bins, search.binning)
        results: dict[str, Trial | str] = {}
        for name in _names(search, self.data):
            search.on_start(name)
            left_out = why_left_out(name, self.data) if search.methods is None else None
            results[name] = left_out or self.trial(name, search.options.get(name))
        trials = {name: each for name, each in results.items() if isinstance(each, Trial)}
        failures = {name: each for name, each in results.items() if isinstance(each, str)}
        if not trials:
            raise CalibrationError(" ".join(dict.fromkeys(failures.values())))
        ranking = rank(self.test, trials)
        return Comparison(
            self.test, self.notes, trials, failures, ranking, search.bins, search.binning
        )

    def fit(self, method: str, goal: Goal | None, search: Search) -> Result:
        """The calibrator to deploy, by name or "auto", with a policy for the goal."""
        require_choice("method", method, ["auto", *METHODS])
        if method == "auto":
            require_both_outcomes(self.data)
        if goal is not None:
            return self._for_goal(method, goal, search)
        if any(asked is not None for asked in (self._test_file, self._test_size, self._folds)):
            return self._as_judged(method, search)
        if method != "auto":
            calibrator = fit_method(self.data, method, search.options.get(method, {}))
        else:
            judged = self._as_judged(method, search).calibrator
            refit = fit_method(self.data, judged.method, judged.fitted["options"])
            calibrator = replace(
                refit, fitted=judged.fitted | refit.fitted, held_out=judged.held_out
            )
        notes = (*self.data.notes, *calibrator.notes)
        return Result(calibrator, f"Fitted on all {counted(self.data.rows)}.", notes)

    def _as_judged(self, method: str, search: Search, apart: bool = False) -> Result:
        """The calibrator of the fit rows. If `apart`, the test rows do not choose its method."""
        chosen = {}
        if method == "auto":
            choice = (self._within_fit_rows if apart else self).compare(search)
            where = "Chosen within the fit rows, to keep the others for the guarantee. " * apart
            method, chosen = choice.recommended, {"chosen": where + choice.reason}
        comparison = self.compare(replace(search, methods=[method]))
        calibrator = comparison.calibrators[method]
        calibrator = replace(calibrator, fitted=calibrator.fitted | chosen)
        rows = counted(self.train.rows)
        description = f"Fitted on {'all ' if self.train is self.data else ''}{rows}."
        return Result(calibrator, description, (*self.notes, *method_notes(comparison, method)))

    def _for_goal(self, method: str, goal: Goal, search: Search) -> Result:
        """Give the policy as many rows as its evidence allows."""
        by_order = goal.by_order and self.data.kind != "multiclass"
        if by_order:
            judged = self._as_judged(method, search)
            if maps.is_increasing(judged.calibrator.map):
                return self._on_raw_scores(judged, goal)
        if not goal.promises:
            return self._on_test_rows(self._as_judged(method, search), goal)
        # The map may reorder rows, so neither its fit nor its choice may see those of the cut.
        if self.split.fold is not None and not self._folds:
            return self.without_folds.fit(method, goal, search)
        return self._on_test_rows(self._as_judged(method, search, apart=not self._folds), goal)

    def _on_raw_scores(self, judged: Result, goal: Goal) -> Result:
        """A cut after a rising map is a cut on the raw score, which the fit cannot favour."""
        raw = self.data if self.split.is_random else self.test
        rows = f"all {counted(raw.rows)}" if raw is self.data else self.split.test_rows(raw)
        calibrated = judged.calibrator.calibrate(raw)
        return self._decided(judged, goal, raw, calibrated, rows, on_raw=True)

    def _on_test_rows(self, judged: Result, goal: Goal) -> Result:
        trial = self.trial(judged.calibrator.method, judged.calibrator.fitted["options"])
        assert isinstance(trial, Trial)
        rows = self.split.test_rows(self.test)
        if self.split.fold is not None:
            rows += ", each calibrated by a fit that left it out; the final fit differs a little"
        return self._decided(judged, goal, self.test, trial.calibrated, rows, on_raw=False)

    def _decided(
        self,
        judged: Result,
        goal: Goal,
        raw: Predictions,
        calibrated: Predictions,
        rows: str,
        *,
        on_raw: bool,
    ) -> Result:
        file_rows = (self.data if self._test_file is None else self.test).rows
        decision = choose_policy(
            calibrated, goal, raw=raw if on_raw else None, uncalibrated=raw, file_rows=file_rows
        )
        calibrator = judged.calibrator
        if decision.policy is not None:
            calibrator = calibrator.with_policy(decision.policy)
        description = f"{judged.description} The policy was chosen and counted on {rows}."
        return Result(calibrator, description, judged.notes, decision, calibrated, raw)


def _names(search: Search, data: Predictions) -> list[str]:
    by_default = default_methods if data.kind == "multilabel" else suited_methods
    names = by_default(data) if search.methods is None else search.methods
    names = [names] if isinstance(names, str) else list(dict.fromkeys(names))
    if not names:
        raise CalibrationError("The list of methods is empty. Name at least one, or leave it out.")
    for name in (*names, *search.options):
        options_for(name, search.options.get(name, {}))
    return names
