"""Each row's outcome against that of rows with like scores, with no calibrator fitted."""

from dataclasses import dataclass

import numpy as np

from ...util import Array
from ..views import View

ROWS_PER_BIN = 100
MIN_BINS, MAX_BINS = 3, 200
QUANTILE_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class ScoreBins:
    """A view's rows in bins of about equal size."""

    view: View
    bin: Array  # of each row

    def means(self, values: Array) -> Array:
        """For each row, the weighted mean of `values` over its bin."""
        weights = self.view.row_weights
        sums = np.bincount(self.bin, values if weights is None else values * weights)
        sizes = np.bincount(self.bin, weights)
        return (sums / np.maximum(sizes, 1e-300))[self.bin]

    def centred(self, values: Array) -> Array:
        return values - self.means(values)


def score_bins(view: View) -> ScoreBins:
    bins = np.clip(len(view.outcome) // ROWS_PER_BIN, MIN_BINS, MAX_BINS)
    some_scores = view.score[:: len(view.score) // QUANTILE_ROWS + 1]
    edges = np.quantile(some_scores, np.arange(1, bins) / bins)
    return ScoreBins(view, edges.searchsorted(view.score))
