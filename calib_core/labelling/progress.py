"""The course of a plan: where each sample goes, and which sheets have been asked for."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from ..calibrator import Calibrator
from ..data import Predictions
from ..util import Array
from . import survey
from .answers import UNSURE, are_right, even_odds_of, is_right, labelled_rows, ranking_scores
from .curves import PlausibleCurves, plausible_curves
from .draws import ShuffledPool, Window
from .proof import CutTest, Proof, Standing, design_proof, standing_of
from .request import Request
from .rising_map import calibrator_with, temperature_of
from .state import State, digest_of

# A plain sample serves a recall target if it holds this many times the fewest positives.
AMPLE_POSITIVES = 3


class Progress:
    """A pool, the decisions made so far, and the labels that have come in, by position."""

    def __init__(
        self,
        pool: Predictions,
        labels: Mapping[int, str],
        request: Request,
        calibrator: Calibrator | None,
        earlier: Predictions | None,
    ) -> None:
        self.pool, self.request, self.earlier = pool, request, earlier
        self.state = State(request, digest_of(pool))
        self.labels = dict(labels)

        self._rule = calibrator.threshold if calibrator else None
        self.either_answer = (self._rule.metric if self._rule else request.purpose) == "accuracy"
        ranked = pool if calibrator is None else calibrator.calibrate(pool)
        self._even_odds = even_odds_of(ranked)
        self.shuffled = ShuffledPool.of(ranking_scores(ranked, self.either_answer), request.seed)
        self._scouts = self._scout_rows()
        self.advance()

    def sheets(self) -> list[Array]:
        """The rows of each sheet that has been asked for so far. No row is on two of them."""
        pool, samples = self.shuffled, [self._scouts]
        if self.state.survey:
            samples.append(pool.rows_in(self.state.survey, pool.scouts))
        for proof in self.state.proofs:
            for tests in self.standing(proof).sheets:
                samples.append(pool.rows_in((test.window for test in tests), proof.start))
        sheets, asked = [], np.empty(0, np.intp)
        for sample in samples:
            if len(new_rows := np.setdiff1d(sample, asked).astype(np.intp)):
                sheets.append(new_rows)
                asked = np.append(asked, new_rows)
        return sheets

    def open_sheet(self) -> Array:
        """The rows of the first sheet that lacks a label. Empty if none does."""
        unfinished = (sheet for sheet in self.sheets() if len(self.without_labels(sheet)))
        return next(unfinished, np.empty(0, np.intp))

    def without_labels(self, rows: Array) -> Array:
        return rows[[row not in self.labels for row in rows.tolist()]]

    def are_right(self, rows: Array) -> Array:
        labels = [self.labels[row] for row in rows.tolist()]
        return are_right(self.pool, rows, labels, self.either_answer)

    def standing(self, proof: Proof) -> Standing:
        return standing_of(proof, partial(self.mistakes_in, proof))

    def rows_of(self, proof: Proof, test: CutTest) -> Array:
        return self.shuffled.rows_in([test.window], proof.start)

    def mistakes_in(self, proof: Proof, test: CutTest) -> int | None:
        """None while some of the test's rows lack a label."""
        rows = self.rows_of(proof, test)
        if len(self.without_labels(rows)):
            return None
        return int(np.count_nonzero(~self.are_right(rows)))

    def adopt(self, state: State) -> None:
        """Take over the decisions of a later stage of this plan."""
        earlier, self.state = self.state, state
        if (state.direction, state.temperature) != (earlier.direction, earlier.temperature):
            self.shuffled = self.shuffled.with_scores(self.scores_of(self.pool))

    def scores_of(self, data: Predictions) -> Array:
        """The scores by which this plan now ranks such rows, highest first."""
        if self.state.temperature is not None:
            data = calibrator_with(self.state.temperature, data, rows=0).calibrate(data)
        return self.state.direction * ranking_scores(data, self.either_answer)

    def with_labels(self, rows: Array) -> Predictions | None:
        """Those of these rows whose label is not UNSURE. None if there is no such row."""
        known = [row for row in rows.tolist() if self.labels[row] != UNSURE]
        if not known:
            return None
        return labelled_rows(self.pool, np.array(known), [self.labels[row] for row in known])

    def advance(self) -> None:
        """Once the scouts are in, settle where all the other labels go."""
        if self.state.decisions or len(self.without_labels(self._scouts)):
            return
        start = self.shuffled.scouts
        if self._even_odds is None and len(self._scouts):
            ranks, right = self._steering_labels(start)
            if right @ (ranks - ranks.mean()) > 0:
                self.adopt(replace(self.state, direction=-1))
        if self.request.needs_proof and self.pool.kind == "multiclass":
            # A map of whole vectors reorders rows, so it is fixed before any cut is tested.
            temperature = temperature_of(self.with_labels(self._scouts))
            self.adopt(replace(self.state, temperature=temperature))
        if self.request.needs_proof:
            self.add_proof(self.request.main_labels, start)
        else:
            self.state = replace(self.state, survey=self._survey())

    def add_proof(self, labels: int, start: int) -> None:
        target, risk = self.request.target, self.request.risk
        proof = design_proof(self.shuffled, self._curves(start), target, risk, labels, start)
        self.state = replace(self.state, proofs=(*self.state.proofs, proof))

    def _scout_rows(self) -> Array:
        labels, pool = self.request.scouting_labels, self.shuffled
        windows = survey.scout_windows(pool, labels, self._even_odds) if labels else ()
        return pool.rows_in(windows, 0, pool.scouts)

    def _survey(self) -> tuple[Window, ...]:
        pool, labels, rule = self.shuffled, self.request.main_labels, self._rule
        if self.request.purpose == "recall":
            needed = AMPLE_POSITIVES * self.request.fewest_rows
            return survey.survey_for_recall(
                pool, self._curves(pool.scouts), labels, needed, self._even_odds
            )
        if rule and rule.metric in ("precision", "accuracy") and rule.of_class is None:
            return survey.survey_for_cut(rule.cut, labels)
        return survey.survey_for_calibration(pool, labels, self._even_odds)

    def _curves(self, start: int) -> PlausibleCurves:
        ranks, right = self._steering_labels(start)
        return plausible_curves(ranks, right, allowed=1 - self.request.target)

    def _steering_labels(self, start: int) -> tuple[Array, Array]:
        """The rank and outcome of each label that a sample from place `start` on cannot hold."""
        pool = self.shuffled
        known = [row for row, label in self.labels.items() if label != UNSURE]
        places = np.flatnonzero(np.isin(pool.rows[:start], known))
        scores, right = pool.scores[places], self.are_right(pool.rows[places])
        if self.earlier is not None:
            scores = np.append(scores, self.scores_of(self.earlier))
            right = np.append(right, is_right(self.earlier, self.either_answer))
        return pool.rank_of(scores), right
