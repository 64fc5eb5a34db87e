"""What the usual measures need of a multiclass table, gathered in one pass.

Calibrated probabilities are made anew for each pass, and that costs far more than measuring them.
"""

from dataclasses import dataclass

import numpy as np

from ..util import DEFAULT_BINS, TALL_BLOCK_ROWS, Array, sum_blocks, width_bin
from .predictions import Predictions, cached, require_labels


@dataclass(frozen=True, eq=False)
class RowSummary:
    """Each array has one entry per row, except `default_gaps`."""

    predicted: Array
    top: Array  # the predicted class's probability
    others: Array  # the sum of the other classes' probabilities
    of_truth: Array
    squares: Array  # the sum of all squared probabilities
    default_gaps: Array  # `class_gaps` in the default number of bins


@cached
def row_summary(data: Predictions) -> RowSummary:
    labels = require_labels(data)
    predicted = np.empty(len(labels), np.int32)
    top, others, of_truth, squares = np.empty((4, len(labels)))

    def summarise(rows: slice) -> Array:
        # Stored scores are read-only, so they are copied here.
        block = np.require(data.model_output.block(rows), requirements=["C", "WRITEABLE"])
        gaps = _gaps_of_block(data, rows, block, DEFAULT_BINS)
        each = np.arange(len(block))
        predicted[rows] = block.argmax(axis=1)
        top[rows] = block[each, predicted[rows]]
        of_truth[rows] = block[each, labels[rows]]
        squares[rows] = np.einsum("ij,ij->i", block, block)
        block[each, predicted[rows]] = 0
        others[rows] = np.einsum("ij->i", block)
        return gaps

    gaps = sum_blocks(summarise, len(labels), data.model_output.width, TALL_BLOCK_ROWS)
    return RowSummary(predicted, top, others, of_truth, squares, gaps)


def class_gaps(data: Predictions, bins: int) -> Array:
    """Σ weight * (probability - outcome) of each class, in equal-width bins: (classes, bins)."""
    if bins == DEFAULT_BINS:
        return row_summary(data).default_gaps
    return sum_blocks(
        lambda rows: _gaps_of_block(data, rows, data.model_output.block(rows), bins),
        data.design.size,
        data.model_output.width,
        TALL_BLOCK_ROWS,
    )


def _gaps_of_block(data: Predictions, rows: slice, block: Array, bins: int) -> Array:
    """A row sums to 1, so few of its cells lie past the first bin. Only those are looked up."""
    labels, classes = require_labels(data)[rows], block.shape[1]
    weights = data.design.row_weights
    weights = np.ones(len(block)) if weights is None else weights[rows]

    def by_class_and_bin(column: Array, probability: Array, terms: Array) -> Array:
        cells = column * bins + width_bin(probability, bins)
        return np.bincount(cells, terms, classes * bins).reshape(classes, bins).astype(np.float64)

    row, column = np.divmod(np.flatnonzero(block > 1 / bins), classes)
    large = block[row, column]
    stated = by_class_and_bin(column, large, large * weights[row])
    stated[:, 0] += np.einsum("i,ij->j", weights, block) - stated.sum(axis=1)

    of_truth = block[np.arange(len(block)), labels]
    return stated - by_class_and_bin(labels.astype(np.intp), of_truth, weights)
