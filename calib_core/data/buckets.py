"""Rows that each stand for a narrow bucket of scores: recognise them, or make them."""

from dataclasses import replace

import numpy as np

from ..util import Array, fill_blocks
from .design import SamplingDesign
from .predictions import Predictions, cached, values_of
from .views import main_view

MIN_BUCKETS = 1_000
LONG_FILE = 200_000  # rows
MAX_BUCKET_SHARE = 0.01
DROPPED_BITS = np.uint64(44)  # leaves a float's sign, its exponent and eight binary digits


@cached
def is_bucketed(data: Predictions) -> bool:
    """Whether a row stands for a bucket: the rows are counted, and many scores have every digit.

    Counted decimals, or a few fractions such as votes, are blocks of exactly tied rows instead.
    """
    if data.model_output.provenance.calibrator:
        return data.model_output.provenance.bucketed
    if data.counts is None or data.model_output.width > 1:
        return False
    scores = values_of(data)
    return len(np.unique(scores[np.abs(scores - scores.round(10)) > 1e-13])) >= MIN_BUCKETS


def in_fine_buckets(data: Predictions) -> Predictions:
    """A long file of one score per row as counted rows; any other data as it is.

    The scores in a bucket have odds within 0.4% of each other, or logits within 0.4% of their
    size, and all get their mean whatever their label. A log loss moves in about its 7th decimal.
    """
    return _buckets(data) or data


@cached
def _buckets(data: Predictions) -> Predictions | None:
    is_plain_sample = data.design.row_weights is None and data.groups is None
    is_long = data.design.size >= LONG_FILE and data.kind in ("binary", "top-label")
    if not (is_long and is_plain_sample) or data.scale == "score":
        return None
    scores, outcome = values_of(data), main_view(data).outcome

    def cell_of(rows: slice) -> Array:
        with np.errstate(divide="ignore"):
            keys = scores[rows] if data.scale == "logit" else scores[rows] / (1 - scores[rows])
        return 2 * (keys.view(np.uint64) >> DROPPED_BITS).view(np.int64) + outcome[rows]

    cell = fill_blocks(np.empty(len(scores), np.int64), cell_of)
    cells = 2 * (int(cell.max()) // 2 + 1)
    counts = np.bincount(cell, minlength=cells).reshape(-1, 2)  # by bucket and outcome
    sums = np.bincount(cell, scores, cells).reshape(-1, 2)
    sizes = counts[:, 0] + counts[:, 1]
    means = (sums[:, 0] + sums[:, 1]) / np.maximum(sizes, 1)
    is_crowded = sizes > MAX_BUCKET_SHARE * data.rows
    if is_crowded.any():
        bucket = cell // 2
        if (is_crowded[bucket] & ~np.isclose(scores, means[bucket], 1e-9, 0)).any():
            return None  # so many rows this close together may need a map that tells them apart

    filled, is_positive = np.nonzero(counts)
    labels, predicted = is_positive.astype(np.int8), None
    if data.kind == "top-label":  # which class was predicted is of no use to a map
        predicted = np.ones(len(filled), np.int32)
    design = SamplingDesign(len(filled), labels, counts[filled, is_positive], gaps=data.design.gaps)
    buckets = replace(data.model_output, values=means[filled], predicted=predicted)
    return Predictions(design, buckets)
