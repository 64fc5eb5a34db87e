"""Use a binary method on K classes: one fit for each class against the rest.

Zadrozny and Elkan 2002, "Transforming classifier scores into accurate multiclass probability
estimates".
"""

from collections.abc import Callable, Iterator

import numpy as np

from ..data import (
    COLUMN_CELLS,
    Predictions,
    View,
    cached,
    require_labels,
    values_of,
    view_of_scores,
)
from ..util import Array, fill_blocks, in_parallel, stop_if_asked
from .fitted import Fitted, combined
from .map_inputs import RowTotals, log_odds, softmax_parts
from .maps import Identity, OneVersusRest
from .merging import merged

NO_ROWS = "There are no fit rows, so no correction of its own is fitted."
# Log-odds that differ by rounding alone must pool, or a knot between them would be a cliff that
# each export falls off differently.
LOG_ODDS_DECIMALS = 6
CELLS_PER_LOGIT = 16  # moves a smooth fit by about 1e-4, far less than its sampling error


def fit(data: Predictions, fit_view: Callable[[View], Fitted], smooth: bool) -> Fitted:
    """A `smooth` method has a few parameters, so merged rows serve it as well as all do."""
    totals = _row_totals(data) if data.scale == "logit" else None

    def fit_class(view: View) -> Fitted:
        stop_if_asked()
        if not view.positives:
            return Fitted(Identity(), notes=(NO_ROWS,))
        return fit_view(merged(view, CELLS_PER_LOGIT) if smooth else view)

    def fit_classes(classes: slice) -> list[Fitted]:
        return [fit_class(view) for view in _class_views(data, totals, classes)]

    # A wide table is gone through a few classes at a time.
    count, step = len(data.classes), max(1, COLUMN_CELLS // data.design.size // 4)
    parts = [slice(start, min(start + step, count)) for start in range(0, count, step)]
    fits = [fitted for part in in_parallel(fit_classes, parts) for fitted in part]
    return combined(OneVersusRest, data.classes, fits)


def _class_views(data: Predictions, totals: Array | None, classes: slice) -> Iterator[View]:
    """Each of these classes' score against the rest."""
    labels = require_labels(data)
    for index, scores in enumerate(_against_rest(data, totals, classes).T, classes.start):
        yield view_of_scores(scores, data.scale == "logit", labels == index, data.design)


def _against_rest(data: Predictions, totals: Array | None, classes: slice) -> Array:
    """These classes' binary scores, a column each. Logits need their rows' `totals`."""
    values = values_of(data)[:, classes]
    if totals is None:
        return np.asfortranarray(values, np.float64)

    def block(rows: slice) -> Array:
        own = RowTotals(*totals[rows].T[:, :, None])
        powers = np.exp(values[rows] - own.highest)
        return log_odds(powers, own).round(LOG_ODDS_DECIMALS)

    return fill_blocks(np.empty(values.shape, order="F"), block, values.shape[1])


@cached
def _row_totals(data: Predictions) -> Array:
    """The fields of RowTotals, side by side."""
    values = values_of(data)

    def block(rows: slice) -> Array:
        return np.hstack(softmax_parts(values[rows])[1])

    return fill_blocks(np.empty((len(values), 3)), block, values.shape[1])
