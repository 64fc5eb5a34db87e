"""Use a binary method on K classes: one fit for each class against the rest."""

from collections.abc import Callable

import numpy as np

from ..data import (
    COLUMN_CELLS,
    Predictions,
    View,
    against_rest,
    require_labels,
    values_of,
    view_of_scores,
)
from ..util import Array, fill_blocks, stop_if_asked
from .fitted import Fitted, combined
from .maps import Identity, OneVersusRest

NO_ROWS = "There are no fit rows, so no correction of its own is fitted."
# Log-odds that differ by rounding alone must pool, or a knot between them would be a cliff that
# each export falls off differently.
LOG_ODDS_DECIMALS = 6


def fit(data: Predictions, fit_view: Callable[[View], Fitted]) -> Fitted:
    labels, is_logit = require_labels(data), data.scale == "logit"
    fits: list[Fitted] = []
    step = max(1, COLUMN_CELLS // len(labels))
    for start in range(0, len(data.classes), step):
        for index, scores in enumerate(_scores(data, start, step).T, start):
            stop_if_asked()
            view = view_of_scores(scores, is_logit, labels == index, data.design)
            fits.append(fit_view(view) if view.positives else Fitted(Identity(), notes=(NO_ROWS,)))
    return combined(OneVersusRest, data.classes, fits)


def _scores(data: Predictions, start: int, step: int) -> Array:
    values, is_logit = values_of(data), data.scale == "logit"

    def block(rows: slice) -> Array:
        scores = against_rest(values[rows], is_logit)[:, start : start + step]
        return scores.round(LOG_ODDS_DECIMALS) if is_logit else scores

    out = np.empty((len(values), min(step, values.shape[1] - start)), order="F")
    return fill_blocks(out, block, values.shape[1])
