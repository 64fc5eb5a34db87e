"""Take a file's batches one after another, or predictions at once, and then give the answer."""

from collections import Counter

import numpy as np

from ...calibrator import Calibrator
from ...data import Predictions, SamplingDesign, column_of, matched, segment_column
from ...reading import NO_HINTS, Hints, ScoredRows, Table
from ...util import Array, CalibrationError
from ..later_rows import unseen_notes
from .answer import answer
from .blocks import NewRows
from .coverage import Support
from .file_rows import FileRows
from .options import CheckOptions
from .result import Check
from .segments import Segment, Segmenter
from .sizes import BUCKETS, Sizes
from .tally import Tally

SEARCHED_BATCHES = 10  # for the rows of the fit; each search has a small risk of its own
USUAL_WEIGHT, MAX_WEIGHT = 1e20, 1e40


class Checker:
    """`labels` suits a file that comes as one table.

    `class_weights` multiply the weights of the labelled rows: one for each of the calibrator's
    classes, and last one for any other class.
    """

    def __init__(
        self,
        calibrator: Calibrator,
        options: CheckOptions,
        hints: Hints = NO_HINTS,
        labels: Table | None = None,
        class_weights: Array | None = None,
    ) -> None:
        self.calibrator, self.options, self.class_weights = calibrator, options, class_weights
        self.tally = Tally(calibrator, options.period)
        self.tally.has_stated_base_rate = class_weights is not None
        self._segmenters = {
            column.name: Segmenter(column, is_fitted=True) for column in calibrator.inputs.segments
        }
        self._file = FileRows(calibrator, hints, labels, options.by)
        self._notes: list[str] = []
        self._unseen: Counter[str] = Counter()
        self._weight_unit: float | None = None
        self._searches = 0
        self._require_a_way_to_fail()

    def add_table(
        self, table: Table, scored: ScoredRows | None = None, calibrated: Array | None = None
    ) -> None:
        """Apply passes on what it has read and calibrated, so that neither is done twice."""
        rows, missing_scores = self._file.read(table, scored, calibrated)
        self.tally.origin = self._file.origin
        self.tally.missing_scores += missing_scores
        if rows is not None:
            self._add(rows)

    def add_predictions(self, data: Predictions) -> None:
        """Their sampling design is settled already."""
        calibrator, tally = self.calibrator, self.tally
        data = matched(data, calibrator.kind, calibrator.classes, calibrator.scale)
        design = data.design
        for name in self.options.by:
            column_of(data, name)  # raises if there is none
        tally.has_stated_base_rate |= design.fixed_shares
        self._notes += [*data.repairs, *design.doubts]
        tally.origin = data.model_output.origin
        tally.missing_scores = (
            data.rows * design.missing_score_share / (1 - design.missing_score_share)
        )
        if design.gaps or design.weighted_by_score:
            tally.given_support = self._support_of(data)
        self._add(
            NewRows(
                all_rows=data,
                labelled=None if data.labels is None else data,
                is_labelled=np.full(design.size, data.labels is not None),
                buckets=None if data.groups is None else data.groups % BUCKETS,
                times=data.times,
                segment_cells=data.columns,
            )
        )

    def answer(self, further_notes: list[str] | None = None) -> Check:
        if not self.tally.timeline.sums:
            raise CalibrationError(
                "No row has a usable score.", "Check the file, or name its {}.", "scores"
            )
        self._file.require_ids()
        if self.options.period is not None and not self.tally.timeline.by_period():
            raise CalibrationError(
                "No column of dates was found, so there are no periods.", "Name it with {}.", "time"
            )
        notes = [
            *self._file.notes,
            *self._notes,
            *unseen_notes(self._unseen),
            *(further_notes or ()),
        ]
        return answer(self.tally, self.options, notes)

    def _add(self, rows: NewRows) -> None:
        calibrator, tally, all_rows = self.calibrator, self.tally, rows.all_rows
        if calibrator.kind == "top-label" and not rows.names_predicted:
            self._do_without_predicted()
        segment_codes = calibrator.inputs.segment_codes(rows.segment_cells)
        self._unseen.update(calibrator.inputs.unseen_counts(segment_codes))
        design = SamplingDesign(
            all_rows.design.size, counts=all_rows.counts, weights=self._weights(rows)
        )
        for positions, block in rows.blocks(calibrator, segment_codes, design):
            times = None if rows.times is None else rows.times[positions]
            tally.add(block, times, self._segments(rows, positions))

        if rows.labelled is None:
            return
        if calibrator.kind != "multilabel":
            if not rows.is_labelled.all():
                design = design.take(np.flatnonzero(rows.is_labelled))
            classes = rows.true_classes(calibrator)
            tally.classes += Sizes.of(classes, len(calibrator.classes) + 1, design)
        if self._searches < SEARCHED_BATCHES and not tally.holds_fit_rows:
            self._searches += 1
            tally.holds_fit_rows = calibrator.has_seen(rows.labelled)

    def _weights(self, rows: NewRows) -> Array | None:
        """Each row's weight. Where only the labelled rows have one, the others get 0."""
        if self.class_weights is None and rows.all_rows.weights is not None:
            return self._on_one_scale(rows.all_rows.weights)
        labelled = rows.labelled
        has_own_weights = labelled is not None and labelled.weights is not None
        if self.class_weights is None and not has_own_weights and not self.tally.origin.weight:
            return None

        if not rows.is_labelled.all():
            self.tally.are_all_weighted = False
        if labelled is None:
            return np.zeros(rows.all_rows.design.size)
        weights = np.ones(labelled.design.size) if labelled.weights is None else labelled.weights
        if self.class_weights is not None:
            weights = weights * self.class_weights[rows.true_classes(self.calibrator)]
        return rows.spread(self._on_one_scale(weights))

    def _on_one_scale(self, weights: Array) -> Array:
        """The same scale for all batches, on which sums of squares stay within a float's range."""
        if self._weight_unit is None:
            largest = float(weights.max())
            self._weight_unit = 1.0 if 1 / USUAL_WEIGHT < largest < USUAL_WEIGHT else largest
        return (weights / self._weight_unit).clip(1 / MAX_WEIGHT, MAX_WEIGHT)

    def _segments(self, rows: NewRows, positions: slice) -> dict[Segment, Array]:
        found: dict[Segment, Array] = {}
        for name in dict.fromkeys([*self._segmenters, *self.options.by]):
            assert rows.segment_cells is not None
            cells = rows.segment_cells[name]
            if name not in self._segmenters:
                self._segmenters[name] = Segmenter(segment_column(cells, name), is_fitted=False)
            found |= self._segmenters[name].segments(cells.iloc[positions])
        return found

    def _support_of(self, data: Predictions) -> Support:
        design, covered_from = data.design, None
        if design.above_gaps is not None:
            q = self.calibrator.calibrate(data).probabilities[design.above_gaps]
            covered_from = float(q.reshape(len(q), -1).max(axis=1).min()) if len(q) else np.inf
        return Support(design.weighted_by_score, covered_from, are_others_counted=False)

    def _do_without_predicted(self) -> None:
        self.tally.has_predicted = False
        if self.calibrator.policy is not None and self.calibrator.policy.form == "per-class":
            raise CalibrationError(
                "This calibrator has a threshold per class, but the rows name no predicted class. "
                "Check rows that hold it, such as a sample of the table."
            )

    def _require_a_way_to_fail(self) -> None:
        """A scheduled check that can never fail would be worse than none."""
        fail_on = self.options.fail_on
        if "shift" in fail_on and self.tally.reference is None:
            raise CalibrationError(
                "This calibrator has no usable summary of its scores, so no shift can be found.",
                'Fit it again, or leave "shift" out of {}.',
                "fail_on",
            )
        if fail_on == ("promise",) and not self.tally.scoring.has_promise.any():
            raise CalibrationError(
                "This calibrator promises no rate, so no promise can be broken.",
                'Add "calibration" to {}.',
                "fail_on",
            )
