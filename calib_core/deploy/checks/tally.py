"""Add up, batch by batch, all that a check needs to know about the rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...calibrator import Calibrator, cell_count, reference_of, score_cells
from ...data import Predictions, matched, values_of
from ...decisions import policies
from ...util import LOG_ODDS_EDGES, Array, CalibrationError, log_odds_bin, row_blocks, stop_if_asked
from . import selection
from .sums import BUCKETS, Clusters, Subsample, Sums, Timeline, totals_by

BINS = len(LOG_ODDS_EDGES) - 1
KEPT_ROWS, KEPT_CELLS = 1 << 17, 1 << 21  # for the estimates, which need whole rows
BLOCK_ROWS = 1024  # at least


@dataclass(frozen=True, eq=False)
class Block:
    """Some calibrated rows. `sizes` holds their counts, mass and squared weights."""

    q: Array
    predicted: Array  # for top-label rows, an index into the calibrator's classes, or -1
    chosen: Array
    sizes: Array
    buckets: Array | None
    places: Array  # in the timeline
    count: int  # of places

    def total(self, values: Array) -> Array:
        """Sums by place and by kind of size."""
        sums = [totals_by(self.places, self.count, size, values) for size in self.sizes]
        return np.stack(sums, axis=1)

    def histogram(self, cells: Array, count: int, size: Array) -> Array:
        """`size` is given by row or by cell."""
        each = np.broadcast_to(size.reshape(len(cells), -1), cells.shape).ravel()
        index = (cells + count * self.places[:, None]).ravel()
        return np.bincount(index, each, self.count * count).reshape(self.count, count)


class Tally:
    """The sums of a timeline are, for all rows and for the labelled ones:

    sizes, labelled_sizes : [size]
    cells, labelled_cells : [cell], the mass in each of `score_cells`
    chosen : [size, rule]; probability : the sum of the scores
    bins : [size or sum of the scores, outcome, bin]
    rules : [size, hit or false alarm or missed, rule]
    """

    def __init__(self, calibrator: Calibrator, class_weights: Array | None = None) -> None:
        self.calibrator, self.class_weights = calibrator, class_weights
        self.reference = reference_of(calibrator)
        self.width = len(calibrator.classes) if "multi" in calibrator.kind else 1
        self.timeline = Timeline()
        self.kept = Subsample(min(KEPT_ROWS, KEPT_CELLS // self.width))
        self.score_clusters, self.bin_clusters, self.rule_clusters = (Clusters() for _ in range(3))
        self.tag_bins = np.zeros((4, self.width if calibrator.kind == "multilabel" else 0, 2, BINS))
        self.classes = np.zeros(len(calibrator.classes) + 1)  # their mass; last, unknown ones
        self.class_rows = np.zeros(len(self.classes))  # the same, unweighted
        self.has_classes = True
        self._unit = 0.0  # of the weights, which may come on any scale

    def add(self, data: Predictions, *, scores: bool = True) -> None:
        """Without `scores`, the rows count as labelled only: they are added again with the rest."""
        calibrator = self.calibrator
        data = matched(data, calibrator.kind, calibrator.classes, calibrator.scale)
        known = pd.Index(calibrator.classes).get_indexer(data.classes)
        origin = data.model_output.origin
        if calibrator.kind == "top-label" and origin.scores and origin.predicted is None:
            self._without_classes()
            known = np.full(len(known), -1)
        values, labels, output = values_of(data), data.labels, data.model_output
        sizes, buckets = self._sizes(data, known), _buckets(data)
        for rows in row_blocks(len(values), self.width, BLOCK_ROWS):
            stop_if_asked()
            q = calibrator.apply(values[rows])
            predicted = np.zeros(len(q), np.intp)
            if calibrator.kind == "top-label" and output.predicted is not None:
                predicted = known[output.predicted[rows]]
            block = Block(
                q,
                predicted,
                selection.choices(calibrator, q, predicted),
                sizes[:, rows],
                None if buckets is None else buckets[rows],
                *self.timeline.locate(None if data.times is None else data.times[rows], len(q)),
            )
            cells = score_cells(calibrator.kind, q, predicted)
            shared = {
                "sizes": block.total(np.ones(len(q))),
                "cells": block.histogram(cells, cell_count(calibrator), block.sizes[1]),
            }
            if scores:
                self.timeline.add(shared | self._score_sums(block))
            if labels is not None:
                labelled = {f"labelled_{name}": part for name, part in shared.items()}
                self.timeline.add(labelled | self._label_sums(block, _truth(data, labels, rows)))

    def _without_classes(self) -> None:
        """Such rows say only whether the answer was right, as the summary of a query does."""
        self.has_classes = False
        if isinstance(self.calibrator.policy, policies.PerClass):
            raise CalibrationError(
                "This calibrator has a threshold per class, but the rows name no predicted class. "
                "Check rows that hold it, such as a sample of the table."
            )

    def _sizes(self, data: Predictions, known: Array) -> Array:
        counts = np.ones(data.design.size) if data.counts is None else data.counts
        weights: Array | float = 1.0
        if data.weights is not None:
            self._unit = self._unit or float(data.weights.max())
            weights = data.weights / self._unit
        if data.labels is not None and data.kind != "multilabel":
            classes = known[data.labels] % len(self.classes)
            if self.class_weights is not None:
                weights = weights * self.class_weights[classes]
            self.classes += np.bincount(classes, counts * weights, len(self.classes))
            self.class_rows += np.bincount(classes, counts, len(self.classes))
        return np.array([counts, counts * weights, counts * weights**2], np.float64)

    def _score_sums(self, block: Block) -> Sums:
        q, kind = block.q, self.calibrator.kind
        score = q if q.ndim == 1 else q.max(axis=1) if kind == "multiclass" else q.mean(axis=1)
        interest = np.ones(len(q))
        if kind == "binary" and self.reference:  # rare events need more than their share of rows
            interest = q + max(self.reference.means[0], 1e-6)
        self.kept.add(block.sizes[1], interest, q, block.predicted)
        if block.buckets is not None:
            top = q.argmax(axis=1) if kind == "multiclass" else block.predicted
            values = np.column_stack([score, top])
            _, mass, squares = block.sizes
            self.score_clusters.add(block.buckets, mass, squares, values, np.ones(values.shape))
        return {
            "chosen": block.total(block.chosen),
            "probability": np.bincount(block.places, block.sizes[1] * score, block.count),
        }

    def _label_sums(self, block: Block, truth: Array) -> Sums:
        p, outcome = block.q.reshape(len(truth), -1), truth.reshape(len(truth), -1)
        if self.calibrator.kind == "multiclass":
            top = p.argmax(axis=1)[:, None]
            p, outcome = (np.take_along_axis(each, top, axis=1) for each in (p, outcome))
        cells = log_odds_bin(p) + BINS * outcome.astype(np.intp)
        sizes = [*block.sizes[:, :, None], block.sizes[1][:, None] * p]
        bins = np.stack([block.histogram(cells, 2 * BINS, size) for size in sizes], axis=1)
        if self.calibrator.kind == "multilabel":
            by_tag = (cells + 2 * BINS * np.arange(self.width)).ravel()
            for sums, size in zip(self.tag_bins, sizes, strict=True):
                each = np.broadcast_to(size, p.shape).ravel()
                sums += np.bincount(by_tag, each, sums.size).reshape(sums.shape)
        right = selection.rightness(self.calibrator, block.q, block.predicted, truth) > 0
        chosen = block.chosen
        if block.buckets is not None:
            by_group = block.buckets, block.sizes[1], block.sizes[2]
            self.bin_clusters.add(*by_group, outcome - p, np.ones(p.shape))
            is_recall = [rule.metric == "recall" for rule in self.calibrator.rules] or False
            trials = np.where(is_recall, right, chosen)
            self.rule_clusters.add(*by_group, chosen & right, trials)
        rules = np.stack([chosen & right, chosen & ~right, right & ~chosen], axis=1)
        return {"bins": bins.reshape(-1, 4, 2, BINS), "rules": block.total(rules)}


def _truth(data: Predictions, labels: Array, rows: slice) -> Array:
    """The outcomes, shaped like the scores."""
    if data.kind == "multiclass":
        return (labels[rows, None] == np.arange(data.model_output.width)).view(np.int8)
    if data.kind == "top-label" and data.model_output.predicted is not None:
        return (labels[rows] == data.model_output.predicted[rows]).view(np.int8)
    return labels[rows].astype(np.int8)


def _buckets(data: Predictions) -> Array | None:
    """By id where there is one, since each batch numbers its groups anew."""
    if data.groups is None:  # the tags of one row are a group
        return np.arange(data.design.size) % BUCKETS if data.kind == "multilabel" else None
    name, codes = data.model_output.origin.group, data.groups.astype(np.uint64)
    if data.columns is not None and name in data.columns:
        ids = data.columns[name]
        codes = np.where(ids.isna(), codes, pd.util.hash_array(ids.astype(str).to_numpy(object)))
    return (codes % BUCKETS).astype(np.intp)
