"""Settle one role after another: scores, counts, predicted classes, and true labels."""

from dataclasses import replace

from ...util import CalibrationError, listed
from ..profiles import Profile, TableProfile
from ..questions import NoLabelsError
from .arrange import own_tags
from .contradictions import require_related
from .counts import with_count
from .predicted import with_predicted
from .roles import Roles
from .scores import with_scores
from .tags import with_tags
from .truth import with_best_label


def guess_roles(table: TableProfile, need_labels: bool = True) -> Roles:
    """The role of each column of a first file, or a question."""
    roles = with_scores(table)
    roles = with_count(roles)
    roles = with_predicted(roles)
    return with_truth(roles, need_labels)


def with_truth(roles: Roles, need_labels: bool) -> Roles:
    """Look for a 0 or 1 per class, and then for one column of true classes."""
    is_multilabel = bool(roles.table.hints.multilabel)
    if roles.scores.width > 1:
        roles = with_tags(roles, own_tags(roles), is_multilabel, need_labels)
    if roles.tags or is_multilabel:
        return roles

    pool = [profile for profile in roles.label_pool if profile.is_discrete]
    if label := named_label(roles.table):
        roles = replace(roles, label=label)
    else:
        try:
            roles = with_best_label(roles, pool)
        except NoLabelsError:
            if need_labels or roles.table.in_labels_file:
                raise
    if roles.label:
        require_related(roles, roles.label, other_labels=pool)
    return roles


def named_label(table: TableProfile) -> Profile | None:
    """The one column of true classes that the user named, if any."""
    named = table.named["label"]
    if len(named) > 1:
        cause = f"{listed(profile.name for profile in named)} are not a 0/1 column for each score."
        raise CalibrationError(cause, "Name one column, or one per class, with {}.", "label")
    return table.one("label")
