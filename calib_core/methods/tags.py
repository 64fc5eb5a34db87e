"""Multi-label data: one map for all tags, one per tag, or one per tag shrunk towards the first.

The shrunk maps are Platt's, with a normal prior around the shared map. The prior's covariance is
estimated from how much the tags differ (empirical Bayes; Efron and Morris 1972), so rare tags lean
on the others.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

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
from .fitted import FLIPPED_SLOPE, Fitted, by_log_loss, combined
from .logistic import fit_logistic
from .maps import PerTag, Sigmoid
from .merging import joined, merged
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
        if _has_both_outcomes(view):
            fits.append(fit_view(view))
        else:
            fits.append(replace(_shared(data), notes=(ONE_OUTCOME,)))
    return combined(PerTag, data.classes, fits)


def fit_shrunk(data: Predictions) -> Fitted:
    shared = _shared(data).map
    assert isinstance(shared, Sigmoid)
    prior = _prior([view for view in _merged_views(data) if _has_both_outcomes(view)], shared)
    return fit_each(data, partial(_fit_with_prior, shared=shared, prior=prior), smooth=True)


def _has_both_outcomes(view: View) -> bool:
    return 0 < view.positives < view.rows


@cached
def _merged_views(data: Predictions) -> list[View]:
    """Each tag's rows that have a label for it, merged where there are many."""
    step = max(1, COLUMN_CELLS // data.design.size // 8)  # a few tags at a time stay in the cache
    starts, known = range(0, len(data.classes), step), data.design.known_cells

    def some_tags(start: int) -> list[View]:
        scores = np.array(values_of(data)[:, start : start + step].T, np.float64, order="C")
        labels = np.ascontiguousarray(require_labels(data)[:, start : start + step].T)
        views = []
        for tag, (tag_scores, outcome) in enumerate(zip(scores, labels, strict=True), start):
            view = view_of_scores(tag_scores, data.scale == "logit", outcome, data.design)
            views.append(merged(view if known is None else view.part(known[:, tag])))
        return views

    return [view for views in in_parallel(some_tags, starts, fewest=2) for view in views]


@cached
def _shared(data: Predictions) -> Fitted:
    """Platt scaling of all tags together."""
    return finite_fit(platt.fit, merged(joined(_merged_views(data))))


def _solve(view: View, shared: Sigmoid, prior: Array) -> Solution:
    """The most probable (a, b) of one tag. `prior` is their covariance around the shared map's."""
    stop_if_asked()
    centre, penalty = np.array([shared.a, shared.b]), np.linalg.inv(prior) / (2 * view.rows)
    z = view.logits(shared.epsilon)
    return fit_logistic([z], view.outcome, view.row_weights, penalty=penalty, centre=centre)


def _fit_with_prior(view: View, shared: Sigmoid, prior: Array) -> Fitted:
    solution = _solve(view, shared, prior)
    a, b = solution.x.tolist()
    return by_log_loss(
        Sigmoid(a, b, shared.epsilon), np.inf, solution.converged, flipped=a < FLIPPED_SLOPE
    )


def _prior(views: list[View], shared: Sigmoid) -> Array:
    """The covariance of the tags' (a, b) around the shared map's, by EM.

    Each tag's likelihood is taken as normal around a first fit under a wide prior.
    """
    precisions, offsets = np.empty((len(views), 2, 2)), np.empty((len(views), 2, 1))
    for tag, view in enumerate(views):
        first_fit = _solve(view, shared, WIDE_PRIOR)
        precisions[tag] = first_fit.hessian * view.rows
        offsets[tag, :, 0] = first_fit.x - [shared.a, shared.b]
    # The likelihood alone, without the wide prior: its gradient at the shared map, and curvature.
    gradients = precisions @ offsets
    information = precisions - np.linalg.inv(WIDE_PRIOR)

    prior = WIDE_PRIOR
    for _ in range(PRIOR_STEPS):
        posterior_covariances = np.linalg.inv(information + np.linalg.inv(prior))
        posterior_means = posterior_covariances @ gradients
        second_moments = posterior_covariances + posterior_means @ posterior_means.mT
        prior = (second_moments.sum(axis=0) + MIN_PRIOR) / (len(views) + 1)
    return prior
