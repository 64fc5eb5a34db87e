"""Cut a batch of new rows into calibrated blocks that are small enough to count at once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...calibrator import Calibrator
from ...data import Predictions, SamplingDesign, require_labels, values_of
from ...util import Array, stop_if_asked
from .rows import Block
from .sizes import BUCKETS

BLOCK_CELLS = 1 << 21
MIN_BLOCK_ROWS, MAX_BLOCK_ROWS = 1 << 10, 1 << 17


@dataclass(frozen=True, eq=False)
class NewRows:
    """One batch, with its classes matched to the calibrator's.

    Attributes
    ----------
    all_rows
        Every row that has a score. Its labels are not used.
    labelled, is_labelled
        The rows that also have a label, and where they are among all.
    buckets, times
        Each row's group, as a number below BUCKETS, and its time.
    segment_cells
        A table with the segment columns.
    calibrated
        The probabilities of all rows, if Apply has them already.
    """

    all_rows: Predictions
    labelled: Predictions | None
    is_labelled: Array
    buckets: Array | None
    times: Array | None
    segment_cells: pd.DataFrame | None
    calibrated: Array | None = None

    def blocks(
        self, calibrator: Calibrator, segment_codes: Array | None, design: SamplingDesign
    ) -> Iterator[tuple[slice, Block]]:
        """Each block, with its rows' positions. `design` has the counts and weights to use."""
        values, policy = values_of(self.all_rows), calibrator.policy
        predicted = self._predicted(calibrator)
        labels, is_known = self._labels(calibrator)
        design = replace(design, groups=self.buckets)
        width = self.all_rows.model_output.width
        step = int(np.clip(BLOCK_CELLS // width, MIN_BLOCK_ROWS, MAX_BLOCK_ROWS))
        for start in range(0, len(values), step):
            stop_if_asked()
            rows = slice(start, start + step)
            codes = _part(segment_codes, rows)
            q = _part(self.calibrated, rows)
            if q is None:
                q = calibrator.apply(values[rows], codes)
            truth = labels[rows]
            if calibrator.kind == "multiclass":
                truth = truth[:, None] == np.arange(width)
            ruled_by = policy.segment_column if policy else None
            yield (
                rows,
                Block(
                    q=q,
                    predicted=_part(predicted, rows),
                    policy_segments=calibrator.inputs.codes_in(ruled_by, codes),
                    truth=truth.astype(np.int8),
                    is_known=is_known[rows],
                    design=SamplingDesign(
                        len(q),
                        counts=_part(design.counts, rows),
                        weights=_part(design.weights, rows),
                        groups=_part(design.groups, rows),
                    ),
                ),
            )

    def true_classes(self, calibrator: Calibrator) -> Array:
        """Of the labelled rows, among the calibrator's classes. Any other comes after them."""
        assert self.labelled is not None
        known = pd.Index(calibrator.classes).get_indexer(self.labelled.classes)
        known[known < 0] = len(calibrator.classes)
        return known[require_labels(self.labelled)]

    def spread(self, of_labelled: Array) -> Array:
        """One entry for each of all rows, with 0 for those without a label."""
        if len(of_labelled) == len(self.is_labelled):
            return of_labelled
        spread = np.zeros((len(self.is_labelled), *of_labelled.shape[1:]), of_labelled.dtype)
        spread[self.is_labelled] = of_labelled
        return spread

    def _predicted(self, calibrator: Calibrator) -> Array | None:
        """For top-label rows: an index into the calibrator's classes, or -1."""
        output = self.all_rows.model_output
        if calibrator.kind != "top-label":
            return None
        if not self.names_predicted or output.predicted is None:
            return np.full(self.all_rows.design.size, -1)
        known = pd.Index(calibrator.classes).get_indexer(output.classes)
        return np.append(known, -1)[output.predicted]

    @property
    def names_predicted(self) -> bool:
        """False for top-label rows that say only whether the answer was right."""
        origin = self.all_rows.model_output.origin
        return not origin.scores or origin.predicted is not None

    def _labels(self, calibrator: Calibrator) -> tuple[Array, Array]:
        """The true class, the true tags, or whether the top label is right; and which are known."""
        labelled, is_known = self.labelled, self.is_labelled[:, None]
        is_tagged = calibrator.kind == "multilabel"
        if labelled is None:
            shape = values_of(self.all_rows).shape if is_tagged else len(is_known)
            return np.zeros(shape, np.int8), is_known
        labels, predicted = require_labels(labelled), labelled.model_output.predicted
        if calibrator.kind == "top-label" and predicted is not None:
            labels = labels == predicted
        if is_tagged:
            known_cells = labelled.design.known_cells
            is_known = self.spread(
                np.ones(labels.shape, bool) if known_cells is None else known_cells
            )
        return self.spread(labels), is_known


def buckets_of(ids: pd.Series) -> Array:
    """The same bucket for an id in every batch. A row without an id is a group of its own."""
    if pd.api.types.is_numeric_dtype(ids):  # whole numbers become floats in a batch with a blank
        hashes = pd.util.hash_array(ids.to_numpy(np.float64, na_value=np.nan))
    else:
        hashes = pd.util.hash_array(ids.astype(str).to_numpy(object))
    buckets = (hashes % BUCKETS).astype(np.intp)
    return np.where(ids.isna(), np.arange(len(ids)) % BUCKETS, buckets)


def _part(values: Array | None, rows: slice) -> Array | None:
    return None if values is None else values[rows]
