"""Measure how well a column would do as the true labels of the scores."""

from dataclasses import dataclass

import numpy as np

from ...util import Array, CalibrationError
from .. import words
from ..profiles import Profile
from . import relations
from .classes import classes_of_scores
from .roles import Roles
from .score_set import ScoreSet

# What a header can say of a column, from the least telling for true labels to the most.
ROLE_ORDER = ("predicted", "bookkeeping", None, "class", "correct", "label", "truth")


@dataclass(frozen=True)
class LabelFit:
    profile: Profile
    has_the_classes: bool  # those that the scores are for
    relation: float = 0  # to the scores, in standard errors
    is_derived: bool = False  # the scores decide it in every row, as they do a prediction

    @property
    def name(self) -> str:
        return self.profile.name

    @property
    def header_rank(self) -> int:
        """Above 0 if the header speaks for true labels, and below if it speaks against them."""
        return ROLE_ORDER.index(self.profile.role) - ROLE_ORDER.index(None)

    @property
    def is_named(self) -> bool:
        return self.header_rank > 0

    @property
    def is_likely(self) -> bool:
        """Whether its values alone speak for it."""
        return self.has_the_classes and not self.is_derived and self.relation > relations.RELATED

    @property
    def is_supported(self) -> bool:
        """Whether its header or its values speak for it. A plain header excuses stray labels."""
        if self.has_the_classes:
            return self.is_named or self.is_likely
        is_plainly_named = self.profile.role in ("label", "truth") and words.is_plain(self.name)
        return is_plainly_named and not self.profile.is_nearly_unique


def label_fit(profile: Profile, roles: Roles) -> LabelFit:
    scores = roles.scores
    if roles.is_confidence and roles.predicted and not profile.is_correctness:
        return _fit_to_predicted(profile, roles.predicted)
    indices = _class_indices(profile, scores)
    if indices is None:
        return LabelFit(profile, has_the_classes=False)

    is_labelled = profile.indices(profile.classes or profile.names) >= 0
    strays = np.count_nonzero(is_labelled & (indices < 0))
    strays_allowed = is_labelled.sum() * (0.2 if profile.role else 0.02)
    has_the_classes = bool((indices >= 0).any() and strays <= strays_allowed)
    if scores.width > 2:
        return _fit_to_many_classes(profile, has_the_classes, scores.values, indices)
    relation = abs(relations.rank_relation(scores.ranking, indices, roles.counts))
    is_derived = has_the_classes and relations.is_cut(scores.ranking, indices)
    return LabelFit(profile, has_the_classes, relation, is_derived)


def _class_indices(profile: Profile, scores: ScoreSet) -> Array | None:
    """Each row's class as a position among the scores; None if the column has far other values."""
    if profile.distinct > 2 * scores.width + 8:
        return None
    if scores.width == 1:
        return profile.sides
    try:
        return profile.indices(classes_of_scores(scores, profile).names)
    except CalibrationError:
        return None


def _fit_to_predicted(profile: Profile, predicted: Profile) -> LabelFit:
    chosen, labels = relations.aligned(predicted, profile)
    has_the_classes = bool(np.mean(chosen >= 0) > 0.2)
    is_copy = bool((chosen == labels).all()) and not profile.role
    return LabelFit(profile, has_the_classes, relations.agreement(chosen, labels), is_copy)


def _fit_to_many_classes(
    profile: Profile, has_the_classes: bool, values: Array, indices: Array
) -> LabelFit:
    values, labels = np.nan_to_num(values[indices >= 0]), indices[indices >= 0]
    top_class, classes_seen = values.argmax(axis=1), len(np.unique(labels))
    is_top_class = (values[np.arange(len(labels)), labels] == values.max(axis=1)).all()
    renames_top_class = classes_seen < len(labels) / 5 and relations.same_partition(
        top_class, labels
    )
    is_derived = classes_seen > 1 and bool(is_top_class or renames_top_class)
    return LabelFit(profile, has_the_classes, relations.agreement(top_class, labels), is_derived)


def least_relation(roles: Roles) -> float:
    """The relation that true labels would show even to a weak model. On few rows that is none.

    It is half of what calibrated scores would surely show, in standard errors.
    """
    if roles.scores.width > 2 or roles.is_confidence:
        return np.inf
    probabilities = roles.scores.second_probability
    probabilities = probabilities[~np.isnan(probabilities)]
    mean = probabilities.sum() / max(len(probabilities), 1)
    label_variance = max(mean * (1 - mean), 1e-9)
    if_calibrated = np.sqrt(np.sum((probabilities - mean) ** 2) / label_variance)
    return float(if_calibrated - relations.RELATED) / 2


def is_open_to_doubt(fit: LabelFit, roles: Roles) -> bool:
    """A plain header such as "label" stands, unless enough rows speak against it."""
    is_plain = fit.is_named and fit.has_the_classes and words.is_plain(fit.name)
    return not is_plain or fit.relation < least_relation(roles)
