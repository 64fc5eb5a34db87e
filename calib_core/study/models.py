"""Compare several models on the same rows, each after its own best calibration."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..data import Predictions, drift_of, grouped_by, mean_and_error, require_labels
from ..decisions import Goal, choose_policy, goal_of
from ..measures import Evaluation, evaluate, row_losses
from ..reading import on_shared_rows
from ..util import DEFAULT_BINS, CalibrationError, Displayed, Note, listed
from .comparison import difference_columns
from .fitting import final_fit
from .ranking import log_loss
from .study import Search, Study


@dataclass(frozen=True, eq=False)
class Entry:
    """One model's held-out figures, before and after its recommended method."""

    method: str
    raw: Evaluation
    calibrated: Evaluation


@dataclass(frozen=True, eq=False, repr=False)
class ModelComparison(Displayed):
    """What `compare_models` returns."""

    studies: Mapping[str, Study]
    entries: Mapping[str, Entry]  # best first
    search: Search
    goal: Goal | None = None

    @property
    def recommended(self) -> str:
        """The model with the lowest held-out log loss after calibration."""
        return next(iter(self.entries))

    @property
    def has_winner(self) -> bool:
        """Whether the best model leads every other beyond chance."""
        return not self._standings["tied"].iloc[1:].any()

    @property
    def reason(self) -> str:
        """Which model to ship, and whether its lead is real."""
        best, *others = self._standings.itertuples()
        if not self.has_winner:
            tied = listed((row.model for row in others if row.tied), 4)
            return f'No clear winner: "{best.model}" is ahead, but tied with {tied} within chance.'
        return (
            f'Ship "{best.model}": after calibration its log loss is {best.nll:.4f}, against '
            f'{others[0].nll:.4f} for "{others[0].model}".'
        )

    @property
    def details(self) -> str:
        if not self.has_winner:
            return "Choose on other grounds, or add rows."
        second = self._standings.iloc[1]
        interval = f"{second['difference_low']:.4f} to {second['difference_high']:.4f}"
        return f"The lead is beyond chance: its 95% interval is {interval}."

    @property
    def description(self) -> str:
        return self.studies[self.recommended].description

    @property
    def notes(self) -> tuple[str, ...]:
        """Repairs and doubts. One that only some models have names them."""
        models_by_note: dict[str, list[str]] = {}
        for name, study in self.studies.items():
            for note in dict.fromkeys(study.notes):
                models_by_note.setdefault(note, []).append(name)
        return tuple(
            note if len(names) == len(self.studies) else Note(note).after(f"For {listed(names)}: ")
            for note, names in models_by_note.items()
        )

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row per model, best first.

        `nll`, `brier` and `ece` are after its `method`; `raw_nll` and the like are before.
        `difference` is its log loss above the best, and `tied` says that the 95% interval holds
        zero. With a target, `threshold`, `precision`, `recall` and `evidence` allow for the choice
        among these models. `observed_recall`, or `observed_precision`, is that of the plain
        empirical cut on the held-out rows.
        """
        if self.goal is None:
            return self._standings
        goal = replace(self.goal, chosen_from=len(self.entries))
        rows = [self._at_target(name, goal) for name in self.entries]
        return self._standings.join(pd.DataFrame(rows, index=list(self.entries)))

    @cached_property
    def _standings(self) -> pd.DataFrame:
        best = self.entries[self.recommended].calibrated.data
        rows = []
        for name, entry in self.entries.items():
            row: dict[str, Any] = {"model": name, "method": entry.method}
            for metric in ("nll", "brier", "ece"):
                row[metric] = getattr(entry.calibrated, metric)
                row[f"raw_{metric}"] = getattr(entry.raw, metric)
            paired = row_losses(entry.calibrated.data) - row_losses(best)
            row |= {"auc": entry.raw.auc, "accuracy": entry.calibrated.accuracy}
            row |= difference_columns(*mean_and_error(paired, best.design), best)
            rows.append(row | {"tied": row["difference_low"] <= 1e-12})
        return pd.DataFrame(rows, index=list(self.entries))

    def _at_target(self, name: str, goal: Goal) -> dict[str, Any]:
        study, other = self.studies[name], "precision" if goal.metric == "recall" else "recall"
        rule = final_fit(study, "auto", goal, self.search).calibrator.threshold
        plain = choose_policy(self.entries[name].calibrated.data, replace(goal, confidence=None))
        figures = {
            "threshold": rule and rule.value,
            "precision": rule and rule.precision,
            "recall": rule and rule.recall,
            f"observed_{other}": getattr(plain.rules[0], other),
        }
        known = {key: np.nan if value is None else value for key, value in figures.items()}
        return known | {"evidence": rule and rule.evidence}

    def __repr__(self) -> str:
        return f"<Model comparison: {self.reason}>"


def compare_models(
    models: Mapping[str, Predictions],
    *,
    precision: float | None = None,
    recall: float | None = None,
    confidence: float | None = 0.95,
    of_class: Any = None,
    methods: Sequence[str] | None = None,
    test_size: float | None = None,
    folds: int | None = None,
    bins: int = DEFAULT_BINS,
    binning: str = "width",
    seed: int = 0,
    group: str | None = None,
) -> ModelComparison:
    """Say which model to ship, judged after each one's best calibration on the same held-out rows.

    Parameters
    ----------
    models : dict of Predictions
        By name, as `read_models` gives them. They are compared on the rows that all have.
    precision, recall, confidence, of_class : optional
        A target, as in `fit`. The table then has each model's threshold for it.
    methods, test_size, folds, bins, binning, seed, group
        As in `compare`.
    """
    if not isinstance(models, Mapping):
        raise CalibrationError('Give the models by name, as in {"old": data, "new": other}.')
    for data in models.values():
        require_labels(data)
    named = {str(name): grouped_by(data, group) for name, data in models.items()}
    studies = model_studies(named, test_size=test_size, folds=folds, seed=seed)
    goal = goal_of(precision, recall, confidence, of_class=of_class)
    return rank_models(studies, Search(methods, {}, bins, binning), goal)


def model_studies(models: Mapping[str, Predictions], **split: Any) -> dict[str, Study]:
    """A study per model, all with one split."""
    if len(models) < 2:
        raise CalibrationError(
            f"There is only one model to compare: {listed(models) or 'none'}.",
            "Give more files, or name each model's column with {}.",
            "scores",
        )
    models = on_shared_rows(dict(models))
    # If any model drifts, all are judged on the recent rows.
    drifting = [data for data in models.values() if drift_of(data)]
    shared = Study((drifting or list(models.values()))[0], **split).split
    return {name: Study(data, **split, split=shared) for name, data in models.items()}


def rank_models(studies: Mapping[str, Study], search: Search, goal: Goal | None) -> ModelComparison:
    entries = {}
    for name, study in studies.items():
        try:
            study.require_scores_as_meant()
        except CalibrationError as error:
            raise CalibrationError(error.note.after(f'Model "{name}": ')) from None
        comparison = study.compare(search)
        raw = evaluate(study.test, bins=search.bins, binning=search.binning)
        method = comparison.recommended
        entries[name] = Entry(method, raw, comparison.evaluations[method])
    best_first = sorted(entries, key=lambda name: log_loss(entries[name].calibrated.data))
    ranked = ModelComparison(studies, {name: entries[name] for name in best_first}, search, goal)
    first = studies[ranked.recommended].data
    if goal and first.kind == "multilabel" and goal.of_class is None:
        raise CalibrationError("Each tag has its own threshold.", "Name one with {}.", "of_class")
    return ranked
