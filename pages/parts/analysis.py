"""The data on screen with the core's study of it. Methods are fitted behind the page."""

import time
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from calib_core import Predictions, evaluate
from calib_core.decisions import Goal
from calib_core.measures import Evaluation
from calib_core.methods import METHODS, default_methods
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

from .jobs import Jobs
from .source import Source

Value = TypeVar("Value")

PATIENCE = 0.8  # seconds to wait for fits before drawing what there is
POLL = 0.5


@dataclass(frozen=True)
class Sampling:
    """Which population the rows stand for, and how they are split. None is automatic."""

    base_rate: Mapping[str, float] | None = None
    test_size: float | None = None
    folds: int | None = None
    seed: int = 0


@dataclass(eq=False)
class Analysis:
    """It lasts while the rows and their split do. The sidebar sets the rest on each run."""

    source: Source
    sampling: Sampling
    model: str = ""
    search: Search = field(default_factory=Search)
    method: str = "auto"
    by: tuple[str, ...] = ()  # the columns that the user calibrates by
    jobs: Jobs = field(default_factory=Jobs)
    deadline: float | None = None

    @property
    def studies(self) -> dict[str, Study]:
        return self.jobs.shown("studies", (), partial(_studies, self.source, self.sampling))

    @property
    def study(self) -> Study:
        return self.studies[self.model]

    @property
    def data(self) -> Predictions:
        return self.study.data

    @property
    def name(self) -> str:
        return self.source.upload.name

    @property
    def of_model(self) -> str:
        """Words that name the model on screen, if there are several."""
        return f', for "{self.model}"' if len(self.source.models) > 1 else ""

    @property
    def table(self) -> Table:
        return self.source.upload.table

    @property
    def key(self) -> str:
        """For the keys of widgets whose options come from this file."""
        return self.source.key

    def cached(self, slot: Hashable, inputs: Any, work: Callable[[], Value]) -> Value:
        """The result of `work`, computed again only when the inputs or the model change."""
        return self.jobs.shown(("page", slot), (self.model, inputs), work)

    def evaluate(self, slot: str, data: Predictions) -> Evaluation:
        bins, binning = self.search.bins, self.search.binning
        measure = partial(evaluate, data, bins=bins, binning=binning)
        return self.cached(("evaluation", slot), (data, bins, binning), measure)

    def results(self) -> "Results":
        """Start any fit that is missing, and compare those that have finished."""
        futures = self._trials(self.model)
        # The baseline is fitted here, so that a slow fit in the queue never holds up the page.
        self.cached("baseline", (), partial(self.study.trial, "none"))
        pending = [name for name in self._pending(futures) if name != "none"]
        search = self.search
        if pending:
            search = replace(search, methods=[name for name in futures if name not in pending])
        compare = partial(self.study.compare, search)
        ranked = self.cached("ranking", (search.methods, search.options), compare)
        bins = search.bins, search.binning
        rebin = partial(replace, ranked, bins=bins[0], binning=bins[1])
        comparison = self.cached("comparison", (ranked, bins), rebin)
        method = self.method if self.method in comparison.trials else comparison.recommended
        return Results(self, search, comparison, method, pending)

    def rank(self, goal: Goal | None = None) -> ModelComparison | None:
        """All models compared, or None while their methods are being fitted."""
        futures = {
            f"{name} for model {number}": future
            for number, model in enumerate(self.studies, 1)
            for name, future in self._trials(model).items()
        }
        if self._pending(futures):
            return None
        rank = partial(rank_models, self.studies, self.search, goal)
        return self.jobs.shown("models", (self.search, goal), rank)

    def _trials(self, model: str) -> dict[str, Future[Trial | str]]:
        study, futures = self.studies[model], {}
        self.jobs.shown(("split", model), (), lambda: (study.train, study.test))
        wanted = self.search.methods or default_methods(study.data)
        for name in METHODS:
            if name in wanted:
                options = self.search.options.get(name)
                trial = partial(study.trial, name, options)
                futures[name] = self.jobs.later(("trial", model, name), options, trial)
            else:
                self.jobs.drop_unfinished(("trial", model, name))
        return futures

    def _pending(self, futures: Mapping[str, Future[Any]]) -> list[str]:
        """Wait a moment, then show the progress of what has not finished."""
        if self.deadline is None:
            self.deadline = time.monotonic() + PATIENCE
        wait(futures.values(), max(self.deadline - time.monotonic(), 0))
        pending = [name for name, future in futures.items() if not future.done()]
        if pending:
            _progress(futures, pending)
        else:
            self.deadline = None
        return pending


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
        return self.comparison.trials[self.method]

    @property
    def waiting(self) -> bool:
        """Whether the method on screen is only a stand-in until more fits finish."""
        return bool(self.pending) and self.method != self.analysis.method

    def fit(self, goal: Goal | None) -> Result:
        """The calibrator to deploy. Its guarantee allows for the choice among models."""
        analysis = self.analysis
        if goal is not None:
            goal = replace(goal, chosen_from=len(analysis.studies))
        method = "auto" if analysis.method in self.pending else analysis.method
        fit = partial(final_fit, analysis.study, method, goal, self.search)
        return analysis.cached(("fit", goal is None), (method, goal, self.search), fit)


def _studies(source: Source, sampling: Sampling) -> dict[str, Study]:
    rate = sampling.base_rate
    models, tests = (
        {name: data.at_base_rate(rate) if rate else data for name, data in part.items()}
        for part in (source.models, source.tests)
    )
    split: dict[str, Any] = {
        name: getattr(sampling, name) for name in ("test_size", "folds", "seed")
    }
    if len(models) > 1 and not tests:
        return model_studies(models, **split)
    return {name: Study(data, test=tests.get(name), **split) for name, data in models.items()}


@st.fragment(run_every=POLL)
def _progress(futures: Mapping[str, Future[Any]], pending: list[str]) -> None:
    """Redraw the page whenever another fit has finished."""
    if any(futures[name].done() for name in pending):
        st.rerun()
    done = len(futures) - len(pending)
    st.progress(done / len(futures), f"Fitting {pending[0]} ({done} of {len(futures)} done)")
