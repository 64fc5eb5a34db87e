"""The one workflow begins here: split the rows, try the methods, and recommend one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from ..calibrator import Calibrator, segment_names
from ..data import (
    Drift,
    Predictions,
    at_shares_of,
    drift_of,
    require_labels,
    require_scores_as_meant,
    rows_digest,
    with_drift_settled,
)
from ..measures import row_losses
from ..methods import METHODS, default_methods, options_for, suited_methods, why_left_out
from ..util import DEFAULT_BINS, CalibrationError, Note, check_bins, counted, require_whole
from .comparison import Comparison
from .ranking import rank
from .second_file import checked_test_file
from .segment_gain import SegmentGain
from .split import Split, current_rows, default_folds, make_split
from .trial import Recipe, Trial, run_trial

ROUGH_ROWS = 100
Options: TypeAlias = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Search:
    """Which methods are tried, with which options of their own, and the bins that measure them."""

    methods: Sequence[str] | None = None  # None: all that suit the data and are not too costly
    options: Options = field(default_factory=dict)
    bins: int = DEFAULT_BINS
    binning: str = "width"
    on_start: Callable[[str], None] = field(default=lambda name: None, compare=False)
    by: tuple[str, ...] = ()  # the columns to calibrate by

    def recipe(self, method: str) -> Recipe:
        return Recipe(method, self.options.get(method, {}), self.by)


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
        part_of: Predictions | None = None,
    ) -> None:
        require_labels(data)
        require_whole("The seed", seed, 0, 2**63)
        if test is not None and folds is not None:
            raise CalibrationError("A test file leaves no use for folds.", "Leave out {}.", "folds")
        self.data = data
        self.seed = seed
        self.is_automatic = test is None and test_size is None and folds is None
        self._whole_file = part_of or data
        self._test_file = test
        self._test_size = test_size
        self._folds = folds
        self._shared_split = split
        self._trials: dict[tuple[str, tuple[str, ...]], tuple[Recipe, Trial | str]] = {}
        self._resplit: dict[tuple[float | None, int | None], Study] = {}
        self._calibrated: tuple[str, Predictions] | None = None

    @cached_property
    def drift(self) -> Drift | None:
        return self._shared_split.drift if self._shared_split else drift_of(self.data)

    @cached_property
    def current_rows(self) -> Predictions:
        """The rows that stand for future ones: all, or the recent ones if the scores drift."""
        return current_rows(self.data, self.drift)

    @cached_property
    def split(self) -> Split:
        if self._test_file is not None:
            return Split("test file", {}, drift=self.drift)
        if self._shared_split is not None:
            return self._shared_split
        return make_split(self.data, self.drift, self._test_size, self._folds, self.seed)

    @cached_property
    def train(self) -> Predictions:
        self.require_scores_as_meant()
        if self.split.kind == "by time":
            return at_shares_of(self.split.train.of(self.data), self.data)
        return self.split.train.of(self.current_rows)

    @cached_property
    def test(self) -> Predictions:
        if self._test_file is not None:
            test = checked_test_file(self.data, self._test_file)
            test = current_rows(test, drift_of(test))
            return with_drift_settled(test, test.design.drift or self.drift)
        if self.split.kind == "by time":
            later = at_shares_of(self.split.test.of(self.data), self.data)
            return with_drift_settled(later, self.drift)
        return self.split.test.of(self.current_rows)

    @property
    def deciding_rows(self) -> Predictions:
        """The rows that a cut on the raw score may be chosen on."""
        return self.current_rows if self.split.is_random else self.test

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

    @property
    def for_deploying(self) -> "Study":
        """This study, unless it splits by time: the map to deploy must see the latest rows."""
        if self.data.times is None or not self.can_be_split or self.split.kind != "by time":
            return self
        return self._split_anew(test_size=self._test_size)

    @property
    def without_folds(self) -> "Study":
        """This study if it holds rows out, and otherwise one that holds out half."""
        if self.split.fold is None:
            return self
        return self._split_anew(test_size=0.5)

    @property
    def with_folds(self) -> "Study":
        if self.split.fold is not None:
            return self
        return self._split_anew(folds=default_folds(self.current_rows))

    @cached_property
    def within_fit_rows(self) -> "Study":
        return self._of_part(self.train)

    def _split_anew(self, test_size: float | None = None, folds: int | None = None) -> "Study":
        """A study of the current rows, made once. One that kept itself would not be freed."""
        if (test_size, folds) not in self._resplit:
            study = self._of_part(self.current_rows, test_size=test_size, folds=folds)
            self._resplit[test_size, folds] = study
        return self._resplit[test_size, folds]

    def _of_part(self, rows: Predictions, **split: Any) -> "Study":
        return Study(rows, seed=self.seed, part_of=self._whole_file, **split)

    def require_scores_as_meant(self) -> None:
        """The whole file is judged, as each part would be one more chance of a false alarm."""
        require_scores_as_meant(self._whole_file)

    @property
    def can_be_split(self) -> bool:
        try:
            return self.split is not None
        except CalibrationError:
            return False

    def trial(
        self, method: str, options: Mapping[str, Any] | None = None, by: tuple[str, ...] = ()
    ) -> Trial | str:
        """A method's fit and its calibrated test rows, or why it does not suit these rows."""
        recipe = Recipe(method, options_for(method, options or {}), by)
        known = self._trials.get((method, by))
        if known is None or known[0] != recipe:
            known = self._trials[method, by] = recipe, self._run(recipe)
        return known[1]

    def required_trial(self, recipe: Recipe) -> Trial:
        trial = self.trial(recipe.method, recipe.options, recipe.by)
        if isinstance(trial, str):
            raise CalibrationError(trial)
        return trial

    def calibrated(self, calibrator: Calibrator) -> Predictions:
        """The `deciding_rows`, calibrated. They are kept, sorted, for the next target."""
        if self._calibrated is None or self._calibrated[0] != calibrator.digest:
            self._calibrated = calibrator.digest, calibrator.calibrate(self.deciding_rows)
        return self._calibrated[1]

    def compare(self, search: Search, only_candidates: bool = False) -> Comparison:
        """`only_candidates` skips the default methods that could not be recommended anyway."""
        check_bins(search.bins, search.binning)
        if search.by:
            segment_names(self.data, search.by)
        trials, failures = {}, {}
        for name in _method_names(search, self.data):
            if only_candidates and search.methods is None and METHODS[name].unsmoothed:
                continue
            search.on_start(name)
            left_out = why_left_out(name, self.data) if search.methods is None else None
            outcome = left_out or self.trial(name, search.options.get(name))
            if isinstance(outcome, Trial):
                trials[name] = outcome
            else:
                failures[name] = outcome
        if not trials:
            raise CalibrationError(" ".join(dict.fromkeys(failures.values())))

        ranking = rank(trials, were_named=search.methods is not None)
        segments = None
        if search.by:
            by_segment = self.required_trial(search.recipe(ranking.recommended))
            segments = SegmentGain.between(trials[ranking.recommended], by_segment, search.by)
        return Comparison(
            self.test, self.notes, trials, failures, ranking, search.bins, search.binning, segments
        )

    def _run(self, recipe: Recipe) -> Trial | str:
        train, test = self.train, self.test
        try:
            trial = run_trial(train, test, self.split.fold, recipe)
        except CalibrationError as error:
            return error.note
        fitted = {**trial.calibrator.fitted, "split": self.split.kind, **self.split.settings}
        fitted["file_digest"] = rows_digest(self.data)
        if group := self.data.model_output.origin.group:
            fitted["group"] = group
        trial = replace(trial, calibrator=replace(trial.calibrator, fitted=fitted))
        if not np.isfinite(row_losses(trial.for_ranking.after)).all():
            return f"{recipe.method} gave probabilities that are not numbers. Use another method."
        return trial


def _method_names(search: Search, data: Predictions) -> list[str]:
    given = search.methods
    if given is None:
        given = default_methods(data) if data.kind == "multilabel" else suited_methods(data)
    names = as_names(given, "methods")
    if not names:
        raise CalibrationError("The list of methods is empty. Name at least one, or leave it out.")
    for name in (*names, *search.options):
        options_for(name, search.options.get(name, {}))
    return list(names)


def as_names(given: Any, setting: str) -> tuple[str, ...]:
    """One name or several, each once."""
    names = [given] if isinstance(given, str) else given
    if not hasattr(names, "__iter__") or not all(isinstance(name, str) for name in names):
        raise CalibrationError(
            f"{given!r:.60} is not a list of names.", "Give {} one name or several.", setting
        )
    return tuple(dict.fromkeys(names))
