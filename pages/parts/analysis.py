"""The data on screen with the core's study of it. Methods are fitted behind the page."""

from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import pandas as pd

from calib_core import CalibrationError, Predictions, evaluate
from calib_core.decisions import Goal
from calib_core.measures import Evaluation, find_segments
from calib_core.methods import METHODS, baseline_of, default_methods
from calib_core.reading import Table
from calib_core.study import (
    Comparison,
    ModelComparison,
    Result,
    Search,
    Study,
    Trial,
    final_fit,
    model_studies,
    rank_models,
)

from . import progress
from .files import Upload
from .jobs import Jobs
from .source import Source

Value = TypeVar("Value")


@dataclass(frozen=True)
class StudySettings:
    """Which population the rows stand for, and how they are split. None is automatic."""

    base_rate: Mapping[str, float] | None = None
    test_size: float | None = None
    folds: int | None = None
    seed: int = 0


@dataclass(eq=False)
class Analysis:
    """It lasts while the rows and their split do. The sidebar sets the rest on each run."""

    source: Source
    settings: StudySettings
    model: str = ""
    is_model_settled: bool = True  # False while the best model is still being looked for
    search: Search = field(default_factory=Search)
    method: str = "auto"
    jobs: Jobs = field(default_factory=Jobs)
    _awaited: set[Future[Any]] = field(default_factory=set)

    @property
    def studies(self) -> dict[str, Study]:
        return self.jobs.shown("studies", (), partial(_studies, self.source, self.settings))

    @property
    def study(self) -> Study:
        return self.studies[self.model]

    @property
    def data(self) -> Predictions:
        return self.study.data

    @property
    def upload(self) -> Upload:
        """The file that holds the model on screen."""
        return self.source.upload_of(self.model)

    @property
    def name(self) -> str:
        return self.upload.name

    @property
    def table(self) -> Table:
        return self.upload.table

    @property
    def of_model(self) -> str:
        """Words that name the model on screen, if there are several."""
        return f', for "{self.model}"' if len(self.source.models) > 1 else ""

    @property
    def key(self) -> str:
        """For the keys of controls that belong to this file."""
        return self.source.key

    @property
    def by(self) -> tuple[str, ...]:
        """The columns that the user calibrates by."""
        return self.search.by

    @property
    def segments_off(self) -> pd.DataFrame:
        """The segments in which the model is off, worst first."""
        return self.cached("segments off", (), partial(find_segments, self.data))

    def show_model(self, picked: str | None) -> None:
        """Put the model that the user picked on screen, or else the best once that is known."""
        models = self.source.models
        self.model = picked or self.model or next(iter(models))
        self.is_model_settled = True
        if picked or len(models) == 1:
            return
        with suppress(CalibrationError):  # the pages that need a comparison say what is wrong
            self.is_model_settled = self._are_all_models_fitted(patient=False)
            if self.is_model_settled:
                # The best model does not depend on the measuring bins.
                search = Search(self.search.methods, self.search.options)
                self.model = self._ranked("best model", search).recommended

    def cached(self, slot: Hashable, inputs: Any, work: Callable[[], Value]) -> Value:
        """The result of `work`, computed again only when the inputs or the model change."""
        return self.jobs.shown(("page", slot), (self.model, inputs), work)

    def evaluate(self, slot: str, data: Predictions) -> Evaluation:
        bins, binning = self.search.bins, self.search.binning
        measure = partial(evaluate, data, bins=bins, binning=binning)
        return self.cached(("evaluation", slot), (data, bins, binning), measure)

    def results(self) -> "Results":
        """Start any fit that is missing, and compare those that have finished."""
        fits = self.start_fits(self.model)
        # The baseline is fitted here, so that a slow fit in the queue never holds up the page.
        baseline = baseline_of(self.data)
        self.cached("baseline", (), partial(self.study.trial, baseline))
        pending = [name for name in self._unfinished(fits, patient=True) if name != baseline]
        search = self.search
        if pending:  # segments are adjusted after the best method, which is not known yet
            finished = [name for name in fits if name not in pending]
            search = replace(search, methods=finished, by=())
        comparison = self._compare(search)
        method = self.method if self.method in comparison.trials else comparison.recommended
        return Results(self, search, comparison, method, pending)

    def _compare(self, search: Search) -> Comparison:
        """The ranking does not depend on the measuring bins, so it is kept when they change."""
        compare = partial(self.study.compare, search)
        ranked = self.cached("ranking", (search.methods, search.options, search.by), compare)
        rebin = partial(replace, ranked, bins=search.bins, binning=search.binning)
        return self.cached("comparison", (ranked, search.bins, search.binning), rebin)

    def rank(self) -> ModelComparison | None:
        """All models compared, or None while their methods are being fitted."""
        if not self._are_all_models_fitted(patient=True):
            return None
        return self._ranked("models", replace(self.search, by=()))

    def _ranked(self, slot: str, search: Search) -> ModelComparison:
        return self.jobs.shown(slot, search, partial(rank_models, self.studies, search, None))

    def _are_all_models_fitted(self, patient: bool) -> bool:
        fits = {
            f"{method} for model {number}": fit
            for number, model in enumerate(self.studies, 1)
            for method, fit in self.start_fits(model).items()
        }
        return not self._unfinished(fits, patient)

    def start_fits(self, model: str) -> dict[str, Future[Trial | str]]:
        """Queue the chosen methods, simplest first, and stop any that is no longer chosen."""
        study = self.studies[model]
        self.jobs.shown(("split", model), (), lambda: (study.train, study.test))
        chosen = self.search.methods or default_methods(study.data)
        fits = {}
        for method in METHODS:
            slot = "trial", model, method
            if method in chosen:
                options = self.search.options.get(method)
                fits[method] = self.jobs.later(slot, options, partial(study.trial, method, options))
            else:
                self.jobs.drop_unfinished(slot)
        return fits

    def _unfinished(self, fits: progress.Fits, patient: bool) -> list[str]:
        """A fit is waited for only once, so that a long one does not slow every redraw."""
        waits = patient and not self._awaited.issuperset(fits.values())
        if waits:
            self._awaited = set(fits.values())
        return progress.unfinished(fits, patient=waits)


@dataclass(frozen=True)
class Results:
    """What one run of a page shows."""

    analysis: Analysis
    search: Search  # of the methods that have finished
    comparison: Comparison
    method: str  # the one to show; never "auto"
    pending: list[str]

    @property
    def trial(self) -> Trial:
        """The method's fit and calibrated test rows, by segment if the user has chosen columns."""
        recipe = self.search.recipe(self.method)
        fit = partial(self.analysis.study.required_trial, recipe)
        return self.analysis.cached("trial shown", recipe, fit)

    @property
    def waiting(self) -> bool:
        """Whether the model or the method on screen only stands in until more fits finish."""
        if not self.analysis.is_model_settled:
            return True
        is_as_asked = self.method == self.analysis.method and self.search.by == self.analysis.by
        return bool(self.pending) and not is_as_asked

    def fit(self, goal: Goal | None) -> Result:
        """The calibrator to deploy. Its guarantee allows for the choice among models."""
        analysis = self.analysis
        if goal is not None:
            goal = replace(goal, chosen_from=len(analysis.studies))
        method = "auto" if analysis.method in self.pending else analysis.method
        fit = partial(final_fit, analysis.study, method, goal, self.search)
        return analysis.cached(("fit", goal is None), (method, goal, self.search), fit)


def _studies(source: Source, settings: StudySettings) -> dict[str, Study]:
    models = _at_base_rate(source.models, settings.base_rate)
    tests = _at_base_rate(source.tests, settings.base_rate)
    split: dict[str, Any] = {
        "test_size": settings.test_size,
        "folds": settings.folds,
        "seed": settings.seed,
    }
    if len(models) > 1 and not tests:
        return model_studies(models, **split)
    return {name: Study(data, test=tests.get(name), **split) for name, data in models.items()}


def _at_base_rate(
    models: Mapping[str, Predictions], shares: Mapping[str, float] | None
) -> Mapping[str, Predictions]:
    if shares is None:
        return models
    return {name: data.at_base_rate(shares) for name, data in models.items()}
