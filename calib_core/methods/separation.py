"""Keep a fit finite on rows that the scores separate perfectly.

Such a fit is repeated with Platt's (1999) soft targets: each of a class's N rows counts as wrong
with the weight 1 / (N + 2).
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from ..data import Predictions, View, require_labels, take, values_of
from ..util import Array
from .fitted import Fitted

Input = TypeVar("Input", View, Predictions)


def finite_fit(fit: Callable[[Input], Fitted], rows: Input) -> Fitted:
    """The fit; or, if it ran away, its notes with the map of a fit on soft targets."""
    fitted = fit(rows)
    if not fitted.separated:
        return fitted
    soft: Any = _soft_view(rows) if isinstance(rows, View) else _soft_classes(rows)
    return replace(fitted, map=fit(soft).map)


def _soft_view(view: View) -> View:
    """Every row twice: with its own outcome, and with the other."""
    twice = view.part(np.tile(np.arange(len(view.outcome)), 2))
    weights = _soft_weights(view.outcome.view(np.int8), view.counts, view.weights)
    return replace(twice, outcome=np.append(view.outcome, ~view.outcome), weights=weights)


def _soft_classes(data: Predictions) -> Predictions:
    """Every row twice: with its own label, and with its best-scoring other class."""
    labels, rows = require_labels(data), np.arange(data.design.size)
    others = values_of(data).copy()
    others[rows, labels] = -np.inf
    twice = take(data, np.tile(rows, 2))
    weights = _soft_weights(labels, data.counts, data.weights)
    design = replace(twice.design, labels=np.append(labels, others.argmax(axis=1)), weights=weights)
    return replace(twice, design=design)


def _soft_weights(labels: Array, counts: Array | None, weights: Array | None) -> Array:
    """The weights of all rows with their own labels, and then of all with the wrong ones."""
    wrong = 1 / (np.bincount(labels, counts)[labels] + 2)
    shares = np.array([1 - wrong, wrong])
    return (shares if weights is None else shares * weights).ravel()
