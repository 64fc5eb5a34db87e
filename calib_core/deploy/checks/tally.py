"""Add up, block by block, all that a check needs to know about a file."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ...calibrator import Calibrator, reference_of
from ...data import Origin
from ...measures import BinSums
from ...util import Array, CalibrationError, listed
from .coverage import Support
from .rates import Scoring
from .rows import Block, Rows, rows_of, with_rows_as_groups
from .segments import Segment
from .sizes import MeanSums, Sizes
from .subsample import Subsample
from .sums import Sums
from .timeline import Timeline

KEPT_ROWS, KEPT_CELLS = 1 << 16, 1 << 21  # for the estimates
MAX_SEGMENTS = 5000

Additive = TypeVar("Additive", Sums, BinSums, MeanSums)


class Tally:
    """Its memory grows with the classes, periods and segments, and never with the rows.

    Attributes
    ----------
    timeline, segments
        The sums of each period and segment. Those of the timeline add up to the whole file's.
    tags
        For multi-label data, each tag's labelled rows.
    rule_groups, score_groups
        With groups, what shows how alike their rows are: in each rule's hits, and in the score.
    costs
        Of the labelled rows, under a least-cost policy.
    classes
        The labelled rows of each of the calibrator's classes, and last those of any other class.
    origin
        The columns that were read.
    are_all_weighted
        False if only the labelled rows have weights. Those of the others are then 0.
    given_support
        What `Predictions` say about rows without labels that they have left out.
    """

    def __init__(self, calibrator: Calibrator, period: str | None) -> None:
        self.calibrator = calibrator
        self.reference = reference_of(calibrator)
        policy = calibrator.policy
        is_per_segment = policy is not None and policy.form == "per-segment"
        self.scoring = Scoring.of(calibrator.rules, is_per_segment)

        self.timeline = Timeline(period)
        self.segments: dict[Segment, Sums] = {}
        self.tags: dict[str, BinSums] = {}
        self.rule_groups: MeanSums | None = None
        self.score_groups: MeanSums | None = None
        self.costs: MeanSums | None = None
        self.classes = Sizes(*np.zeros((3, len(calibrator.classes) + 1)))
        self.missing_scores = 0.0
        self.origin = Origin()
        self.given_support: Support | None = None
        self.are_all_weighted = True
        self.has_predicted = True  # False for the summary of a top-label table
        self.has_stated_base_rate = False
        self.holds_fit_rows = False
        has_many_scores = calibrator.kind in ("multiclass", "multilabel")
        width = len(calibrator.classes) if has_many_scores else 1
        self.kept = Subsample(min(KEPT_ROWS, KEPT_CELLS // width))

    def add(self, block: Block, times: Array | None, segments: Mapping[Segment, Array]) -> None:
        """`segments` has the positions of each segment's rows in the block."""
        calibrator = self.calibrator
        rows = rows_of(calibrator, block)
        for key, part in self.timeline.parts(rows, times).items():
            self.timeline.add(key, Sums.of(calibrator, part))
        self._add_segments(rows, segments)
        self._keep_some(block)
        if calibrator.kind == "multilabel" and rows.is_labelled.any():
            for index, tag in enumerate(calibrator.classes):
                self.tags[tag] = _added(self.tags.get(tag), BinSums.of(rows.labelled_view(index)))
        if rows.design.groups is not None:
            self.score_groups = _added(self.score_groups, _score_groups(block, rows))
        if calibrator.rules and (rows.design.groups is not None or calibrator.kind == "multilabel"):
            self.rule_groups = _added(self.rule_groups, _rule_groups(rows, self.scoring))
        if rows.cost is not None and rows.is_labelled.any():
            labelled = np.flatnonzero(rows.is_labelled)
            costs = MeanSums.of(rows.cost[labelled], rows.design.take(labelled))
            self.costs = _added(self.costs, costs)

    def _add_segments(self, rows: Rows, segments: Mapping[Segment, Array]) -> None:
        if len(segments.keys() | self.segments.keys()) > MAX_SEGMENTS:
            columns = dict.fromkeys(segment.column for segment in segments)
            raise CalibrationError(
                f"{listed(columns)} divide the rows into more than {MAX_SEGMENTS:,} segments.",
                "Name fewer or coarser columns with {}.",
                "by",
            )
        for segment, positions in segments.items():
            part = rows.part(positions)
            if segment.column == self.origin.group:  # the question is about this one group
                part = replace(part, design=replace(part.design, groups=None))
            sums = Sums.of(self.calibrator, part)
            self.segments[segment] = _added(self.segments.get(segment), sums)

    def _keep_some(self, block: Block) -> None:
        design, ones = block.design, np.ones(block.design.size)
        interest = ones
        if self.calibrator.kind == "binary" and self.reference:
            # Rare events need more than their share of the rows.
            interest = block.q + max(self.reference.means[0], 1e-6)
        optional = {"predicted": block.predicted, "policy_segments": block.policy_segments}
        columns = {name: values for name, values in optional.items() if values is not None}
        counts = ones if design.counts is None else design.counts
        weights = ones if design.weights is None else design.weights
        self.kept.add(counts, interest, q=block.q, weights=weights, **columns)


def _added(so_far: Additive | None, more: Additive) -> Additive:
    return more if so_far is None else so_far + more


def _score_groups(block: Block, rows: Rows) -> MeanSums:
    """Two means: of the score, and of the top class's number, which is alike if the class is."""
    top_class = block.predicted
    if block.q.ndim == 2:
        top_class = block.q.argmax(axis=1)
    if top_class is None:
        return MeanSums.of(rows.score, rows.design)
    size = rows.design.size
    twice = rows.design.take(np.tile(np.arange(size), 2))
    return MeanSums.of(np.append(rows.score, top_class), twice, np.repeat([0, 1], size), means=2)


def _rule_groups(rows: Rows, scoring: Scoring) -> MeanSums:
    """Each rule's rate, as the mean of 1 for a hit and 0 for a miss."""
    assert rows.rule_cells is not None
    rules, cells_per_rule = len(scoring.hit), scoring.hit[0].size
    of_no_rule = np.zeros(cells_per_rule, bool)
    is_hit = np.append(scoring.hit > 0, of_no_rule)
    is_trial = np.append(scoring.hit + scoring.miss > 0, of_no_rule)
    positions, choices = np.nonzero(is_trial[rows.rule_cells])
    cells = rows.rule_cells[positions, choices]
    design = with_rows_as_groups(rows.design).take(positions)
    return MeanSums.of(is_hit[cells].astype(np.float64), design, cells // cells_per_rule, rules)
