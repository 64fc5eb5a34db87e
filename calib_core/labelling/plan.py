"""A labelling plan: which rows to label next, and what the labels so far allow."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd

from ..calibrator import Calibrator
from ..data import Predictions, matched, require_labels
from ..study import fit
from ..util import Array, CalibrationError, counted, require_whole
from . import results, wording
from .answers import UNSURE, Spellings
from .pool import Pool, as_pool
from .progress import Progress
from .proof import Standing
from .request import DEFAULT_LABELS, MAX_LABELS, request_of
from .sheet import check_scores, read_sheet, write_sheet


class LabelPlan:
    """Spend a few hundred labels on the rows of a pool where they count.

    Parameters
    ----------
    pool : Predictions
        Rows without labels, from the traffic that the threshold will see.
    precision, accuracy : float, optional
        A target to prove exactly, in at most three sheets. Accuracy is that of accepted answers.
    recall : float, optional
        A target for which all ranges of scores are sampled. With no target, they are sampled for
        calibration alone.
    calibrator : Calibrator, optional
        Pick the rows with which to check this calibrator instead; see `labelled`.
    labels : int
        The most rows that will be asked for.
    confidence : float
    seed : int
    earlier : Predictions, optional
        Other labelled rows of the same model. They help to place the sample, and prove nothing.

    Attributes
    ----------
    notes : tuple of str
        What there is to say about the labels that were added last.

    Examples
    --------
    >>> scores = np.linspace(0, 1, 10_000)
    >>> plan = LabelPlan(Predictions.from_probabilities(scores), precision=0.95, labels=200)
    >>> while len(rows := plan.next_rows()):
    ...     plan.add_labels(rows, scores[rows] > 0.5)
    >>> plan.fit().threshold.evidence
    'guaranteed'
    """

    def __init__(
        self,
        pool: Predictions | Pool,
        *,
        precision: float | None = None,
        accuracy: float | None = None,
        recall: float | None = None,
        calibrator: Calibrator | None = None,
        labels: int = DEFAULT_LABELS,
        confidence: float = 0.95,
        seed: int = 0,
        earlier: Predictions | None = None,
    ) -> None:
        given = as_pool(pool)
        rows = given.rows
        targets: Any = {"precision": precision, "accuracy": accuracy, "recall": recall}
        self.request = request_of(rows, targets, calibrator is not None, confidence, labels, seed)
        if calibrator is not None:
            rows = matched(rows, calibrator.kind, calibrator.classes, calibrator.scale)
        if earlier is not None:
            _require_same_model(earlier, rows)
        self.pool, self.calibrator = rows, calibrator
        self.notes: tuple[str, ...] = ()
        self._stated = given.stated
        self._has_taken_labels = False
        self._progress = Progress(rows, given.labels, self.request, calibrator, earlier)

    @classmethod
    def from_sheet(
        cls,
        pool: Predictions | Pool,
        sheet: Any,
        *,
        calibrator: Calibrator | None = None,
        earlier: Predictions | None = None,
    ) -> Self:
        """Take up a plan again from its pool and its latest sheet, with the labels filled in."""
        filled = read_sheet(sheet)
        request = filled.state.request
        if request.purpose == "check" and calibrator is None:
            cause = "This sheet was made to check a calibrator."
            raise CalibrationError(cause, "Give that again with {}.", "calibrator")
        plan = cls(pool, calibrator=calibrator, earlier=earlier, **request.keywords)
        plan.add_sheet(filled)
        return plan

    @property
    def confidence(self) -> float:
        """That of the result. Each further attempt takes the plan's risk once more."""
        attempts = max(len(self._progress.state.proofs), 1)
        return round(1 - attempts * self.request.risk, 12)

    @property
    def is_finished(self) -> bool:
        return not len(self.next_rows())

    @property
    def has_failed(self) -> bool:
        """Whether the plan has ended without proving any cut."""
        return self.request.needs_proof and self.is_finished and not self._standing().passed

    @property
    def sheet_number(self) -> int:
        return len(self._progress.sheets())

    @property
    def summary(self) -> str:
        """Where the plan stands, in one sentence."""
        if not self.is_finished:
            return f"Sheet {self.sheet_number} has {counted(len(self.next_rows()))} to label."
        if self.has_failed:
            last = self._standing().sheets[-1][0]
            mistakes = self._progress.mistakes_in(self._progress.state.proofs[-1], last)
            return wording.unproven(self.request, last.size, mistakes or 0)
        return f"All {counted(len(self._progress.labels), 'label')} are in."

    @property
    def outlook(self) -> str:
        """What to expect of the labels that are still to come."""
        if not self._progress.state.proofs:
            return self.request.outlook
        if self._standing().passed:
            return "A first threshold is proven. This last sheet shows how much lower it can go."
        if len(self._standing().sheets) > 1:
            return "The first rows fell just short, so this last sheet takes a closer look."
        chance = self._progress.state.proofs[-1].chance
        return wording.chance_of(self.request, chance, self.confidence)

    @property
    def instructions(self) -> str:
        """What a labeller writes into the sheet."""
        return wording.instructions(self.pool)

    def next_rows(self) -> Array:
        """The positions in the pool to label next, shuffled. Empty once the plan is finished."""
        waiting = self._progress.without_labels(self._progress.open_sheet())
        return np.random.default_rng(self.request.seed).permutation(waiting)

    def add_labels(self, rows: Any, labels: Any) -> None:
        """Add each row's true class: None to leave it for later, or "?" if nobody can tell.

        Labels that you have already can be added too. They help to place the sample, and count
        towards a proof where the random draw picks their rows.
        """
        rows, labels = np.ravel(rows), np.ravel(np.asarray(labels, object))
        if len(rows) != len(labels):
            raise CalibrationError(
                f"There are {counted(len(rows))} but {counted(len(labels), 'label')}. "
                "Give one label per row."
            )
        size = self.pool.design.size
        if len(rows) and (rows.dtype.kind not in "iu" or not 0 <= rows.min() <= rows.max() < size):
            raise CalibrationError(f"Rows are positions in the pool, from 0 to {size - 1:,}.")
        answers = self._new_answers(rows, labels, (f"Position {row:,}" for row in rows.tolist()))
        self.notes = self._record(answers, rows, is_whole_sheet=False)

    def sheet(self) -> bytes:
        """The CSV file for the labeller: the next rows, and under them every row so far."""
        labels = self._progress.labels
        asked = np.concatenate(self._progress.sheets())
        done = np.random.default_rng(0).permutation(asked[np.isin(asked, list(labels))])
        rows = np.concatenate([self.next_rows(), done])
        return write_sheet(self.pool, self._progress.state, rows, labels)

    def add_sheet(self, sheet: Any) -> None:
        """Add the labels of a sheet of this plan: a path, bytes or a DataFrame."""
        filled, state = read_sheet(sheet), self._progress.state
        if filled.state.pool_digest != state.pool_digest:
            raise CalibrationError(wording.OTHER_POOL)
        # Until it has taken any labels, a plan is free to follow the decisions of its sheet.
        is_free = not self._has_taken_labels and filled.state.request == self.request
        if not (is_free or filled.state.agrees_with(state)):
            raise CalibrationError(wording.OTHER_PLAN)
        about_scores = check_scores(filled, self.pool)
        answers = self._new_answers(filled.rows, filled.labels, filled.places)
        if is_free or filled.state.decisions > state.decisions:
            self._progress.adopt(filled.state)
        self.notes = (*about_scores, *self._record(answers, filled.rows, is_whole_sheet=True))

    def try_again(self, labels: int) -> None:
        """After a failure, plan a proof on fresh rows, placed by all that was learned.

        It takes the risk a second time, so 95% confidence becomes 90%, and the result says so.
        """
        if not self.has_failed:
            raise CalibrationError("Only a plan that has ended without a threshold can try again.")
        require_whole("The number of labels", labels, self.request.fewest_rows, MAX_LABELS)
        if self.confidence - self.request.risk < 0.5:
            raise CalibrationError("Another attempt would leave under 50% confidence.")
        shuffled = self._progress.shuffled
        start = self._progress.state.proofs[-1].end(shuffled)
        if shuffled.size - start < self.request.fewest_rows:
            raise CalibrationError("This pool has no fresh rows left. Plan on a larger one.")
        self._progress.add_proof(labels, start)
        self.notes = ()

    def labelled(self) -> Predictions:
        """The finished sample, weighted to stand for the pool: for `check` or `evaluate`."""
        self._require_finished()
        if self.request.needs_proof:
            raise CalibrationError(
                "The labels of this plan crowd above the threshold, and cannot stand for the pool. "
                "Plan without a target for a sample that can."
            )
        return results.surveyed(self._progress, self._stated)

    def fit(self, *, recall: float | None = None) -> Calibrator:
        """The calibrator, with its threshold if there is a target.

        Parameters
        ----------
        recall : float, optional
            Another target, for a plan that sampled all ranges of scores.

        Raises
        ------
        CalibrationError
            If labels are missing, or the target could not be proven.
        """
        self._require_finished()
        request = self.request
        if recall is not None or not request.needs_proof:
            recall = recall or request.target or None
            sample = self.labelled()
            return fit(sample, recall=recall, confidence=request.confidence, seed=request.seed)
        if self.has_failed:
            raise CalibrationError(self.summary)
        return results.from_proof(self._progress, self.confidence, self._stated)

    def placement(self) -> pd.DataFrame:
        """A line per row asked for: its `sheet`, `rank` from the top as a share, and `outcome`.

        The outcome is "right", "wrong", or "open" while the row has no label.
        """
        progress, sheets = self._progress, self._progress.sheets()
        numbers = np.arange(1, len(sheets) + 1).repeat([len(sheet) for sheet in sheets])
        rows, first = np.unique(np.concatenate(sheets), return_index=True)
        is_labelled = np.isin(rows, list(progress.labels))
        outcome = np.full(len(rows), "open", object)
        outcome[is_labelled] = np.where(progress.are_right(rows[is_labelled]), "right", "wrong")
        ranks = progress.shuffled.rank_of(progress.shuffled.scores_of(rows))
        return pd.DataFrame({"sheet": numbers[first], "rank": ranks, "outcome": outcome})

    def __repr__(self) -> str:
        return f"<LabelPlan: {self.summary}>"

    def _new_answers(
        self, rows: Array, labels: Iterable[Any], places: Iterable[str]
    ) -> dict[int, str]:
        """The labels that are not blank. They are all read before any is added."""
        spellings = Spellings(self.pool)
        answers: dict[int, str] = {}
        for row, typed, place in zip(rows.tolist(), labels, places, strict=True):
            label = spellings.read(typed, place)
            if label is not None and answers.setdefault(row, label) != label:
                raise CalibrationError(f"{place} labels a row again, and differently. Keep one.")
        if not answers:
            raise CalibrationError("No row has a label yet. Fill the labels in first.")
        if self._has_taken_labels and answers.items() <= self._progress.labels.items():
            raise CalibrationError(
                f"These labels are in the plan already, so nothing has changed. {self.summary}"
            )
        return answers

    def _record(
        self, answers: dict[int, str], given_rows: Array, *, is_whole_sheet: bool
    ) -> tuple[str, ...]:
        """Add the labels, and say what the labeller should know about them."""
        progress = self._progress
        changed = sum(progress.labels.get(row, label) != label for row, label in answers.items())
        progress.labels |= answers
        self._has_taken_labels = True
        if is_whole_sheet and np.isin(progress.open_sheet(), given_rows).any():
            given_rows = progress.open_sheet()  # a line that was deleted counts as skipped
        skipped = len(np.intersect1d(self.next_rows(), given_rows))
        progress.advance()
        unknown = set(answers.values()) - {UNSURE, *self.pool.classes}
        return wording.about_labels(skipped, changed, unknown)

    def _standing(self) -> Standing:
        return self._progress.standing(self._progress.state.proofs[-1])

    def _require_finished(self) -> None:
        if not self.is_finished:
            raise CalibrationError(f"The plan is not finished. {self.summary}")


def _require_same_model(earlier: Predictions, pool: Predictions) -> None:
    require_labels(earlier)
    if (earlier.kind, earlier.scale) != (pool.kind, pool.scale):
        raise CalibrationError(
            "The earlier rows have another kind of scores than the pool.",
            "Give rows of the same model, or leave out {}.",
            "earlier",
        )
