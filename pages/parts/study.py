"""The data on screen with its split and fitted methods. Fits run behind the page."""

import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from calib_core import CalibrationError, Calibrator, Predictions, evaluate
from calib_core.decisions import Goal
from calib_core.measures import Evaluation
from calib_core.methods import METHODS
from calib_core.study import (
    Comparison,
    Decision,
    Plan,
    Trial,
    assemble,
    calibrator_of,
    curves_of,
    decide_on,
    make_plan,
    run_trial,
)

from .jobs import Jobs
from .workspace import Source, workspace

Result = TypeVar("Result")

RECOMMENDED = "recommended"
PATIENCE = 0.8  # seconds to wait for fits before drawing what there is
POLL = 0.5


@dataclass(frozen=True)
class Settings:
    """The sidebar's choices that leave the split as it is."""

    methods: tuple[str, ...] = ()
    histogram: tuple[tuple[str, Any], ...] = ()
    shown: str = RECOMMENDED
    bins: int = 15
    binning: str = "width"


@dataclass(eq=False)
class Study:
    source: Source
    test: Source | None
    split: dict[str, Any]
    settings: Settings = field(default_factory=Settings)
    jobs: Jobs = field(default_factory=Jobs)
    deadline: float | None = None

    @property
    def plan(self) -> Plan:
        test = self.test.data if self.test else None
        return self.jobs.now(
            "plan", (), partial(make_plan, self.source.data, test=test, **self.split)
        )

    def evaluate(self, slot: str, data: Predictions) -> Evaluation:
        bins, binning = self.settings.bins, self.settings.binning
        measure = partial(evaluate, data, bins=bins, binning=binning)
        return self.jobs.now(("evaluation", slot), (data, bins, binning), measure)

    def results(self) -> "Results":
        """Start any fit that is missing, and return those that have finished."""
        futures = self._start_fits()
        if self.deadline is None:
            self.deadline = time.monotonic() + PATIENCE
        wait(futures.values(), max(self.deadline - time.monotonic(), 0))
        done = {name: future.result() for name, future in futures.items() if future.done()}
        pending = [name for name in futures if name not in done]
        if pending:
            _progress(list(futures), len(done))
        else:
            self.deadline = None
        fits, bins, binning = tuple(done.items()), self.settings.bins, self.settings.binning
        ranked = self.jobs.now("ranking", fits, partial(assemble, self.plan, done, bins, binning))
        rebinned = partial(replace, ranked, bins=bins, binning=binning)
        comparison = self.jobs.now("comparison", (ranked, bins, binning), rebinned)
        shown = self.settings.shown
        method = shown if shown in comparison.trials else comparison.recommended
        return Results(self, comparison, method, pending)

    def _start_fits(self) -> dict[str, Future[Trial | str]]:
        futures = {}
        for name in METHODS:
            if name != "none" and name not in self.settings.methods:
                self.jobs.drop_unfinished(("fit", name))
                continue
            options = self.settings.histogram if name == "histogram" else ()
            fit = partial(run_trial, self.plan, name, dict(options))
            # The baseline is done here, so that a slow fit in the queue never holds up the page.
            if name == "none":
                self.jobs.now(("fit", name), options, fit)
            futures[name] = self.jobs.later(("fit", name), options, fit)
        return futures


@dataclass(frozen=True)
class Results:
    """What one rerun of a page shows."""

    study: Study
    comparison: Comparison
    method: str
    pending: list[str]

    @property
    def trial(self) -> Trial:
        return self.comparison.trials[self.method]

    @property
    def calibrator(self) -> Calibrator:
        return calibrator_of(self.comparison, self.method)

    @property
    def waiting(self) -> bool:
        """Whether the method on screen is only a stand-in until more fits finish."""
        return bool(self.pending) and self.method != self.study.settings.shown

    def derived(self, slot: Hashable, inputs: Hashable, work: Callable[[], Result]) -> Result:
        with st.spinner("Working…"):
            return self.study.jobs.now(slot, inputs, work)

    def decision(self, goal: Goal, of_class: str | None) -> Decision:
        trace = partial(curves_of, self.study.plan, self.trial, of_class)
        curves = self.derived("curves", (self.trial, of_class), trace)
        return self.derived(
            "decision", (curves, goal), partial(decide_on, curves, self.trial, goal)
        )


def current_study() -> Study:
    study = workspace().study
    if study is None:
        raise CalibrationError(
            "There is no data. Choose an example or upload a file in the sidebar."
        )
    return study


def study_for(source: Source, test: Source | None, split: dict[str, Any]) -> Study:
    """The running study, or a new one if the rows or their split have changed."""
    space = workspace()
    study = space.study
    if study is None or (study.source, study.test, study.split) != (source, test, split):
        if study:
            space.end_study()
        study = space.study = Study(source, test, split)
    return study


@st.fragment(run_every=POLL)
def _progress(methods: list[str], drawn: int) -> None:
    """Redraw the page whenever another fit has finished."""
    study = workspace().study
    pending = [name for name in methods if study and not study.jobs.is_done(("fit", name))]
    if len(methods) - len(pending) != drawn:
        st.rerun()
    done = f"{drawn} of {len(methods)} done"
    st.progress(
        drawn / len(methods), f"Fitting {pending[0]} ({done}). These are the results so far."
    )
