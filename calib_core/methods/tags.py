"""Multi-label data: one map for all tags, one per tag, or one per tag shrunk towards the first.

The shrunk maps are Platt's, with a normal prior around the shared map. The prior's covariance is
estimated from how much the tags differ (empirical Bayes), so rare tags lean on the others.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..data import (
    COLUMN_CELLS,
    Predictions,
    View,
    cached,
    class_views,
    require_labels,
    values_of,
    view_of_scores,
)
from ..util import Array, in_parallel, stop_if_asked
from . import platt
from .fitted import Fitted, by_log_loss, combined
from .logistic import fit_logistic
from .maps import PerTag, Sigmoid
from .merging import merged
from .newton import Solution
from .separation import finite_fit

ONE_OUTCOME = (
    "The fit rows are all negative or all positive, so the map shared by all tags is used."
)
WIDE_PRIOR = np.diag([1.0, 9.0])  # the variances of a and b before the tags have been seen
MIN_PRIOR = np.diag([0.1, 1.0])  # counted as one more tag's difference, for when tags are few
PRIOR_STEPS = 50


def fit_shared(data: Predictions) -> Fitted:
    shared = _shared(data)
    return combined(PerTag, data.classes, [shared] * len(data.classes))


def fit_each(data: Predictions, fit_view: Callable[[View], Fitted], smooth: bool) -> Fitted:
    """A `smooth` method has a few parameters, so merged rows serve it as well as all do."""
    fits = []
    for view in _merged_views(data) if smooth else class_views(data):
        stop_if_asked()
        has_both = 0 < view.positives < view.rows
        fits.append(fit_view(view) if has_both else replace(_shared(data), notes=(ONE_OUTCOME,)))
    return combined(PerTag, data.classes, fits)


def fit_shrunk(data: Predictions) -> Fitted:
    shared = _shared(data).map
    assert isinstance(shared, Sigmoid)
    views = (view for view in _merged_views(data) if 0 < view.positives < view.rows)
    rough = [_solve(view, shared, WIDE_PRIOR) for view in views]
    prior = _prior(rough, data.rows, np.array([shared.a, shared.b]))
    return fit_each(data, partial(_fit_with_prior, shared=shared, prior=prior), smooth=True)


@cached
def _merged_views(data: Predictions) -> list[View]:
    step = max(1, COLUMN_CELLS // data.design.size // 8)  # a few tags at a time stay in the cache
    starts = range(0, len(data.classes), step)

    def some_tags(start: int) -> list[View]:
        scores = np.array(values_of(data)[:, start : start + step].T, np.float64, order="C")
        labels = np.ascontiguousarray(require_labels(data)[:, start : start + step].T)
        is_logit = data.scale == "logit"
        pairs = zip(scores, labels, strict=True)
        return [merged(view_of_scores(z, is_logit, y, data.design)) for z, y in pairs]

    return [view for views in in_parallel(some_tags, starts, fewest=2) for view in views]


@cached
def _shared(data: Predictions) -> Fitted:
    """Platt scaling of all tags together."""
    views = _merged_views(data)
    parts = ("probability", "outcome", "counts", "logit", "weights")
    columns = ([getattr(view, name) for view in views] for name in parts)
    joined: list[Any] = [None if each[0] is None else np.concatenate(each) for each in columns]
    return finite_fit(platt.fit, merged(View(*joined)))


def _solve(view: View, shared: Sigmoid, prior: Array) -> Solution:
    stop_if_asked()
    centre, penalty = np.array([shared.a, shared.b]), np.linalg.inv(prior) / (2 * view.rows)
    z = view.logits(shared.epsilon)
    return fit_logistic([z], view.outcome, view.row_weights, penalty=penalty, centre=centre)


def _fit_with_prior(view: View, shared: Sigmoid, prior: Array) -> Fitted:
    solution = _solve(view, shared, prior)
    a, b = solution.x.tolist()
    return by_log_loss(Sigmoid(a, b, shared.epsilon), np.inf, solution.converged, flipped=a < -1e-6)


def _prior(rough: list[Solution], rows: int, centre: Array) -> Array:
    """EM for the covariance, with each tag's likelihood taken as normal around its rough fit."""
    precision = np.array([solution.hessian * rows for solution in rough]).reshape(-1, 2, 2)
    offsets = np.array([solution.x - centre for solution in rough]).reshape(-1, 2, 1)
    pull, information = precision @ offsets, precision - np.linalg.inv(WIDE_PRIOR)
    prior = WIDE_PRIOR
    for _ in range(PRIOR_STEPS):
        spread = np.linalg.inv(information + np.linalg.inv(prior))
        means = spread @ pull
        prior = ((spread + means @ means.mT).sum(axis=0) + MIN_PRIOR) / (len(rough) + 1)
    return prior
