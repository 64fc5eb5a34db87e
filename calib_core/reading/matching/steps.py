"""The layout of a later file: its scores, predicted classes, counts and true labels in turn."""

from dataclasses import replace

from ...data import Inputs
from ...util import CalibrationError, Setting
from .. import words
from ..guessing.arrange import layout_of, require_same_coding
from ..guessing.classes import Classes
from ..guessing.contradictions import require_related
from ..guessing.counts import with_count
from ..guessing.label_fit import label_fit
from ..guessing.predicted import with_predicted
from ..guessing.roles import Roles
from ..guessing.steps import named_label
from ..guessing.tags import with_tags
from ..guessing.truth import only_marks_errors, require_no_own_output, with_best_label
from ..hints import Hints
from ..layout import WRONG_AND_RIGHT, Layout, Truth
from ..profiles import Profile, TableProfile, profile_table
from ..questions import class_mismatch
from ..spelling import is_against_rest, pair_of
from ..table import Table
from .scores import match_classes, match_scores

DESIGN_ROLES = ("count", "weight", "group", "time")


def profile_later_table(
    table: Table, inputs: Inputs, hints: Hints, labels: Table | None = None
) -> TableProfile:
    """What the user has not set comes from the fit, as far as the table has its columns."""
    origin = inputs.origin
    taken = {hints.label, hints.predicted, hints.count, hints.weight, *(hints.scores or ())}
    fitted = {}
    for role in (*DESIGN_ROLES, "predicted"):
        name = getattr(origin, role)
        if name is None or getattr(hints, role) is not None or name in taken:
            continue
        if table.find(name) or (role == "weight" and table.find(name.removeprefix("1/"))):
            fitted[role] = name
    reading = {"levels": origin.levels or None, "tokens": origin.tokens}
    for setting, value in reading.items():
        if getattr(hints, setting) not in (None, value):
            cause = "Words and tokens are read as they were in the fit."
            raise CalibrationError(cause, "Leave out {}.", setting)
    normalize = origin.normalize or hints.normalize
    return profile_table(table, hints.changed(**fitted, **reading, normalize=normalize), labels)


def match_model_output(table: Table, profile: TableProfile, inputs: Inputs) -> Roles:
    """The scores and the predicted classes, which is all that calibrating needs."""
    roles = match_scores(table, profile, inputs)
    if roles.scores.width > 1:
        return roles
    if predicted := profile.one("predicted"):
        return replace(roles, predicted=predicted, is_confidence=True)

    is_fitted_column = roles.scores.names == inputs.origin.scores
    may_search = profile.hints.predicted is None
    if is_fitted_column and inputs.origin.predicted is None:
        return roles
    roles = with_predicted(roles, _fitted_label(table, roles, inputs))
    if is_fitted_column and may_search and inputs.reads_predicted and roles.predicted is None:
        raise CalibrationError(
            f'"{roles.scores.title}" is the confidence in a predicted class, but the file lacks '
            f'"{inputs.origin.predicted}".',
            "Add that column, or name it with {}.",
            "predicted",
        )
    if is_fitted_column or inputs.kind == "top-label":
        return replace(roles, is_confidence=roles.predicted is not None)
    return roles


def match_truth(table: Table, roles: Roles, inputs: Inputs, need_labels: bool) -> Roles:
    """The counts and the true labels. Where labels are optional, no feature may pass for them."""
    roles = with_count(roles, may_ask=False)
    is_multilabel = inputs.kind == "multilabel"
    if roles.scores.width > 1 or is_multilabel:
        roles = with_tags(roles, match_classes(roles, inputs).names, is_multilabel, need_labels)
    if roles.tags or is_multilabel:
        return roles

    pool = [profile for profile in roles.label_pool if profile.is_discrete]
    fitted = _fitted_label(table, roles, inputs)
    if label := named_label(roles.table):
        return replace(roles, label=label)
    if fitted and fitted in roles.label_pool and fitted.column.categories.names:
        # A column of predictions beside it does not excuse labels that follow from the scores.
        alone = roles if roles.is_confidence else replace(roles, predicted=None)
        notes = require_no_own_output(label_fit(fitted, roles), alone) if fitted.classes else []
        return replace(roles, label=fitted).noting(*notes)
    if not (need_labels or roles.table.in_labels_file):
        pool = _plainly_named_labels(pool, roles)
        if not pool:
            return roles
    roles = with_best_label(roles, pool)
    assert roles.label is not None
    require_related(roles, roles.label, other_labels=())
    return roles


def _fitted_label(table: Table, roles: Roles, inputs: Inputs) -> Profile | None:
    name = inputs.origin.label
    if roles.table.in_labels_file:
        return next((each for each in roles.table.in_labels_file if each.name == name), None)
    column = table.find(name)
    return roles.table.own[column.name] if column else None


def _plainly_named_labels(pool: list[Profile], roles: Roles) -> list[Profile]:
    """Asks about a column with half such a name, if it goes with the scores."""
    named = [each for each in pool if each.role in ("truth", "label", "correct") and each.classes]
    named = [profile for profile in named if not only_marks_errors(profile, roles)]
    if plain := [profile for profile in named if words.is_plain(profile.name)]:
        return plain
    for profile in named:
        if label_fit(profile, roles).is_likely:
            raise CalibrationError(
                f'"{profile.name}" may hold the true labels, but the fit did not use it.',
                "If it does, set {}; if not, {}.",
                Setting("label", profile.name),
                Setting("label", ""),
            )
    return []


def matched_layout(roles: Roles, inputs: Inputs) -> Layout:
    """The layout that gives the fit's kind and classes."""
    in_file, final = match_classes(roles, inputs), Classes(inputs.classes)
    layout = layout_of(roles, inputs.kind, in_file, final, roles.is_confidence)
    if not len(roles.scores.members[0].numbers) and roles.scores.names == inputs.origin.scores:
        # A first batch without a single score cannot show that the column holds vectors.
        fitted = inputs.origin
        if fitted.form in ("vector", "named"):
            origin = replace(layout.origin, form=fitted.form, order=fitted.order)
            layout = replace(layout, origin=origin)
    label, truth = roles.label, layout.truth
    if label is None or truth is None:
        return layout
    if inputs.classes == WRONG_AND_RIGHT and not truth.aliases:
        return _judged_answers(roles, label, layout)
    if inputs.kind == "top-label":
        if label.is_correctness:
            return replace(layout, truth=replace(truth, is_correctness=True))
        _require_comparable_classes(roles, label)
    elif label.all_classes and not truth.aliases and not is_against_rest(inputs.classes):
        raise class_mismatch(inputs.classes, label.all_classes)
    return layout


def _judged_answers(roles: Roles, label: Profile, layout: Layout) -> Layout:
    """The fit compared answers with gold answers. A later file has both, or says who was right."""
    if pair := pair_of(label.all_classes):
        aliases = dict(zip(pair, WRONG_AND_RIGHT, strict=True))
        return replace(layout, truth=Truth((label.column,), aliases=aliases))
    answer = with_predicted(roles, label).predicted
    if answer is None:
        cause = f'No column holds answers to compare with "{label.name}".'
        raise CalibrationError(
            cause, "Add them, or name a column of right and wrong with {}.", "label"
        )
    return replace(layout, truth=Truth((label.column,), answer=answer.column))


def _require_comparable_classes(roles: Roles, label: Profile) -> None:
    if roles.predicted is None:
        raise CalibrationError(
            "The fit used a predicted class with its confidence, but the file has only "
            f'"{roles.scores.title}".',
            "Add a column of predicted classes, or name it with {}.",
            "predicted",
        )
    require_same_coding(roles.predicted, label)
