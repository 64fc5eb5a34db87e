"""Compare methods on rows that they were not fitted on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..calibrator import Calibrator
from ..data import Predictions
from ..measures import Evaluation, evaluate
from ..methods import METHODS, options_for, why_too_costly, why_unsuited
from ..util import CalibrationError, check_bins
from .ranking import Z_95, Ranking, rank
from .split import Plan, make_plan
from .trial import Trial, run_trial

METRICS = ("nll", "ece", "noise_floor", "mce", "classwise_ece", "brier", "accuracy", "auc")
STORED_METRICS = ("rows", "nll", "ece", "noise_floor", "bins", "binning", "brier", "accuracy")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare` returns."""

    plan: Plan
    trials: Mapping[str, Trial]
    failures: Mapping[str, str]
    ranking: Ranking
    bins: int
    binning: str

    @property
    def recommended(self) -> str:
        """The simplest method within one standard error of the best. It may be "none"."""
        return self.ranking.recommended

    @property
    def reason(self) -> str:
        """Why that method, in a sentence."""
        return self.ranking.reason

    @property
    def test(self) -> Predictions:
        """The uncalibrated rows that everything was measured on."""
        return self.plan.test

    @property
    def notes(self) -> tuple[str, ...]:
        """Repairs and doubts about the data and the split."""
        plan, test_file = self.plan, self.plan.settings["split"] == "test file"
        of_test = [f"Test set: {note}" for note in plan.test.notes] if test_file else []
        return (*plan.data_notes, *of_test, *plan.notes)

    @cached_property
    def evaluations(self) -> dict[str, Evaluation]:
        """Each fitted method's held-out metrics, best first."""
        return {
            name: evaluate(self.trials[name].calibrated, bins=self.bins, binning=self.binning)
            for name in self.ranking.standings
        }

    @cached_property
    def calibrators(self) -> dict[str, Calibrator]:
        """Each fitted method's calibrator, best first."""
        return {name: calibrator_of(self, name) for name in self.ranking.standings}

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row a method, best first; one that was not fitted has only its `note`.

        `difference` is its log loss above the best, with a standard error and a 95% interval;
        `tied` says that the interval holds zero. `changed` is the share of predictions changed.
        """
        return table_of(self, METRICS)

    def __repr__(self) -> str:
        return f"<Comparison: {self.reason}>"


def compare(
    data: Predictions,
    *,
    methods: Sequence[str] | None = None,
    test: Predictions | None = None,
    test_size: float = 0.5,
    folds: int | None = None,
    bins: int = 15,
    binning: str = "width",
    seed: int = 0,
    group: str | None = None,
    options: Mapping[str, Mapping[str, Any]] | None = None,
) -> Comparison:
    """Fit each method, rank them by held-out log loss, and recommend one.

    Parameters
    ----------
    data : Predictions
    methods : list of str, optional
        By default, all that suit the data and are not too costly.
    test : Predictions, optional
        Measure on these, and fit on all of `data`.
    test_size : float
        Otherwise, the share of `data` to hold out, stratified by class.
    folds : int, optional
        Cross-validate instead, and refit on all rows. For small files.
    bins, binning
        The bins that measure, as in `evaluate`.
    seed : int
    group : str, optional
        An id column of the file. Rows with one id stay on one side of a split.
    options : dict, optional
        Each method's own options, such as {"histogram": {"bins": 10}}.
    """
    check_bins(bins, binning)
    plan = make_plan(data, test=test, test_size=test_size, folds=folds, seed=seed, group=group)
    return assemble(plan, run_trials(plan, methods, options or {}), bins, binning)


def suited_methods(data: Predictions) -> list[str]:
    return [name for name in METHODS if not why_unsuited(name, data)]


def run_trials(
    plan: Plan,
    methods: Sequence[str] | None,
    options: Mapping[str, Mapping[str, Any]],
    starting: Callable[[str], None] = lambda name: None,
) -> dict[str, Trial | str]:
    names = suited_methods(plan.train) if methods is None else methods
    names = [names] if isinstance(names, str) else list(dict.fromkeys(names))
    if not names:
        raise CalibrationError("The list of methods is empty. Name at least one, or leave it out.")
    for name in (*names, *options):
        options_for(name, options.get(name, {}))
    results: dict[str, Trial | str] = {}
    for name in names:
        starting(name)
        too_costly = why_too_costly(name, plan.train) if methods is None else None
        results[name] = too_costly or run_trial(plan, name, options.get(name, {}))
    return results


def assemble(plan: Plan, results: Mapping[str, Trial | str], bins: int, binning: str) -> Comparison:
    trials = {name: result for name, result in results.items() if isinstance(result, Trial)}
    failures = {name: result for name, result in results.items() if isinstance(result, str)}
    if not trials:
        raise CalibrationError(" ".join(dict.fromkeys(failures.values())))
    ranking = rank(plan, trials)
    if set(trials) == {"none"}:
        because = next(iter(failures.values()), "")
        ranking = replace(
            ranking, reason=f"No method was fitted to compare with. {because}".strip()
        )
    return Comparison(plan, trials, failures, ranking, bins, binning)


def calibrator_of(comparison: Comparison, name: str) -> Calibrator:
    held_out = {key: getattr(comparison.evaluations[name], key) for key in STORED_METRICS}
    return replace(comparison.trials[name].calibrator, held_out=held_out)


def method_notes(comparison: Comparison, name: str) -> tuple[str, ...]:
    warning = comparison.ranking.standings[name].warning
    return (*comparison.trials[name].calibrator.notes, *([warning] if warning else ()))


def table_of(comparison: Comparison, metrics: Sequence[str]) -> pd.DataFrame:
    rows: list[dict[str, Any]] = []
    for name, standing in comparison.ranking.standings.items():
        values = {metric: getattr(comparison.evaluations[name], metric) for metric in metrics}
        rows.append(
            {
                "method": name,
                **{metric: np.nan if value is None else value for metric, value in values.items()},
                "difference": standing.difference,
                "standard_error": standing.error,
                "difference_low": standing.difference - Z_95 * standing.error,
                "difference_high": standing.difference + Z_95 * standing.error,
                "changed": standing.changed,
                "tied": standing.tied,
                "note": " ".join(method_notes(comparison, name)),
            }
        )
    rows += [
        {"method": name, "tied": False, "note": why} for name, why in comparison.failures.items()
    ]
    return pd.DataFrame(rows, index=[row["method"] for row in rows])
