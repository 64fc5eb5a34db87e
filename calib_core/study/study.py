"""The one workflow begins here: split the rows, try the methods, and recommend one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

from ..calibrator import Calibrator
from ..data import Predictions, at_shares_of, require_labels
from ..measures import unused_time_column
from ..methods import (
    default_methods,
    options_for,
    suited_methods,
    why_left_out,
)
from ..util import CalibrationError, Note, Setting, check_bins, counted, require_whole
from .comparison import Comparison
from .ranking import rank
from .second_file import checked_later_rows, checked_test_file
from .split import Split, default_folds, make_split
from .trial import Trial, run_trial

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
        require_labels(data)
        require_whole("The seed", seed, 0, 2**63)
        if test is not None and folds is not None:
            raise CalibrationError("A test file leaves no use for folds.", "Leave out {}.", "folds")
        self.data, self.seed = data, seed
        self._test_file, self._test_size, self._folds, self._split = test, test_size, folds, split
        self.is_automatic = test is None and test_size is None and folds is None
        self._trials: dict[str, tuple[dict[str, Any], Trial | str]] = {}
        self._calibrated: tuple[str, Predictions] | None = None

    @cached_property
    def split(self) -> Split:
        if self._test_file is not None:
            return Split("test file", {})
        return self._split or make_split(self.data, self._test_size, self._folds, self.seed)

    @cached_property
    def train(self) -> Predictions:
        train = self.split.train.of(self.data)
        return at_shares_of(train, self.data) if self.split.kind == "by time" else train

    @cached_property
    def test(self) -> Predictions:
        if self._test_file is not None:
            return checked_test_file(self.data, self._test_file)
        test = self.split.test.of(self.data)
        return test if self.split.is_random else checked_later_rows(self.data, test)

    @property
    def deciding_rows(self) -> Predictions:
        """The rows that a cut on the raw score may be chosen on."""
        return self.data if self.split.is_random else self.test

    @property
    def description(self) -> str:
        return self.split.description(self.train, self.test)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Repairs and doubts about the data, the test file and the split."""
        notes = [*self.data.notes]
        if self._test_file is not None:
            notes += [Note(note).after("Test file: ") for note in self.test.notes]
        elif column := unused_time_column(self.data):
            fix = "To fit on earlier rows and judge on later ones, set {}."
            cause = f'Rows were split at random, although "{column}" holds dates or years.'
            notes.append(Note(cause, fix, Setting("time", column)))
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
    def with_folds(self) -> "Study":
        if self.split.fold is not None:
            return self
        return Study(self.data, folds=default_folds(self.data), seed=self.seed)

    @cached_property
    def within_fit_rows(self) -> "Study":
        train = self.train
        if train.times is not None and train.times.min() == train.times.max():
            train = replace(train, design=replace(train.design, times=None))
        return Study(train, seed=self.seed)

    @property
    def can_be_split(self) -> bool:
        try:
            return self.split is not None
        except CalibrationError:
            return False

    def trial(self, method: str, options: Mapping[str, Any] | None = None) -> Trial | str:
        """A method's fit and its calibrated test rows, or the reason why there are none."""
        options = options_for(method, options or {})
        known = self._trials.get(method)
        if known is None or known[0] != options:
            known = (
                options,
                run_trial(self.split, self.data, self.train, self.test, method, options),
            )
            self._trials[method] = known
        return known[1]

    def calibrated(self, calibrator: Calibrator) -> Predictions:
        """The `deciding_rows`, calibrated. They are kept, sorted, for the next target."""
        if self._calibrated is None or self._calibrated[0] != calibrator.digest:
            self._calibrated = calibrator.digest, calibrator.calibrate(self.deciding_rows)
        return self._calibrated[1]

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


def _names(search: Search, data: Predictions) -> list[str]:
    by_default = default_methods if data.kind == "multilabel" else suited_methods
    names = by_default(data) if search.methods is None else search.methods
    names = [names] if isinstance(names, str) else list(dict.fromkeys(names))
    if not names:
        raise CalibrationError("The list of methods is empty. Name at least one, or leave it out.")
    for name in (*names, *search.options):
        options_for(name, search.options.get(name, {}))
    return names
