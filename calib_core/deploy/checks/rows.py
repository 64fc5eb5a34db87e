"""A block of calibrated rows, reduced to what a check counts."""

from dataclasses import dataclass, fields, replace

import numpy as np

from ...calibrator import Calibrator, score_cells
from ...data import SamplingDesign, View
from ...util import Array
from .choices import choices_of, row_costs
from .coverage import coverage_cells
from .sizes import BUCKETS

# The rows of each rule are counted in a table of the shape (2, 3). Its first axis says whether the
# rule selects the row, and its second whether the rule's class is the true one.
PASSED, SELECTED = 0, 1
NO, YES, UNKNOWN = 0, 1, 2
RULE_TABLE = (2, 3)


@dataclass(frozen=True, eq=False)
class Block:
    """Some rows with their calibrated probabilities, labelled or not.

    Attributes
    ----------
    q
        The calibrated probabilities: (rows,), or (rows, classes).
    predicted, policy_segments
        As a policy's `decide` takes them.
    truth
        0 or 1, shaped like `q`: whether that class, tag or answer is right.
    is_known
        Where `truth` has a label behind it: (rows, 1), or for tags (rows, tags).
    design
        Counts, weights on one scale for all blocks, and groups as buckets.
    """

    q: Array
    predicted: Array | None
    policy_segments: Array | None
    truth: Array
    is_known: Array
    design: SamplingDesign


@dataclass(frozen=True, eq=False)
class Rows:
    """Each row's place in every sum. The first axis of each array is the rows."""

    design: SamplingDesign
    score: Array  # one probability: the only one, the top one, or the mean over the tags
    is_labelled: Array
    coverage_cells: Array
    score_cells: Array
    rule_cells: Array | None  # (rows, choices): flat positions in (rules + 1, *RULE_TABLE)
    cost: Array | None
    # What calibration is judged on: (rows, 1), or (rows, tags).
    probability: Array
    outcome: Array
    is_known: Array

    def part(self, positions: Array) -> "Rows":
        taken = {
            field.name: values[positions]
            for field in fields(self)
            if isinstance(values := getattr(self, field.name), np.ndarray)
        }
        return replace(self, design=self.design.take(positions), **taken)

    def labelled_view(self, tag: int | None = None) -> View:
        """The labelled rows, or one tag's. Of all tags together, each row's form a group."""
        design, columns = self.design, slice(None) if tag is None else slice(tag, tag + 1)
        probability, outcome = self.probability[:, columns], self.outcome[:, columns]
        is_known = self.is_known[:, columns]
        if probability.shape[1] > 1:
            design = with_rows_as_groups(design)
        if probability.shape[1] > 1 or not is_known.all():
            design = design.take(np.nonzero(is_known)[0])
            probability, outcome = probability[is_known], outcome[is_known]
        return View(
            probability.ravel(),
            outcome.ravel(),
            design.counts,
            weights=design.weights,
            groups=design.groups,
        )


def rows_of(calibrator: Calibrator, block: Block) -> Rows:
    q, policy = block.q, calibrator.policy
    probability, truth = q.reshape(len(q), -1), block.truth.reshape(len(q), -1)
    if calibrator.kind == "multiclass":
        top = q.argmax(axis=1)[:, None]
        probability = np.take_along_axis(probability, top, axis=1)
        truth = np.take_along_axis(truth, top, axis=1)
    score = probability.mean(axis=1) if calibrator.kind == "multilabel" else probability[:, 0]
    is_labelled = np.asarray(block.is_known.any(axis=1))

    rule_cells = cost = None
    if policy is not None:
        choices = choices_of(policy, q, block.predicted, block.policy_segments)
        answer = np.where(block.is_known, choices.truth_of_given(policy, block.truth), UNKNOWN)
        rule_cells = (2 * choices.rule + choices.is_selected) * 3 + answer
        if policy.costs is not None:
            cost = row_costs(policy, q, choices, block.truth, block.is_known)
    return Rows(
        design=block.design,
        score=score,
        is_labelled=is_labelled,
        coverage_cells=coverage_cells(score, is_labelled),
        score_cells=score_cells(calibrator.kind, q, block.predicted),
        rule_cells=rule_cells,
        cost=cost,
        probability=probability,
        outcome=truth.astype(bool),
        is_known=block.is_known,
    )


def with_rows_as_groups(design: SamplingDesign) -> SamplingDesign:
    """For figures over all tags: those of one row are not independent."""
    if design.groups is not None:
        return design
    return replace(design, groups=np.arange(design.size) % BUCKETS)
