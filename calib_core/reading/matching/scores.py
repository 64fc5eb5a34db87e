"""Find the fit's score columns in a later file, and check that they are of the same kind."""

from dataclasses import replace

import numpy as np

from ...data import Inputs, Scale, numbered
from ...util import CalibrationError, Note, Setting, counted, listed
from .. import words
from ..guessing.classes import Classes, given_classes, placed_by_number
from ..guessing.ranking import lower_ranks
from ..guessing.roles import Roles
from ..guessing.scale import as_shares, share_on_scale
from ..guessing.score_set import ScoreSet, Support
from ..guessing.scores import named_scores, names_a_model, search_scores
from ..profiles import ENOUGH_ROWS, Members, TableProfile
from ..questions import choices, class_mismatch, either
from ..spelling import class_in_header, equivalent_classes, tags_of
from ..table import Table, is_unnamed

INTERCHANGEABLE_SCALES = {"probability", "percent", "log-probability"}


def match_scores(table: Table, profile: TableProfile, inputs: Inputs) -> Roles:
    """The columns that the user named, or else the fit's, or else ones that can stand in."""
    members = profile.named["scores"] or _fitted_columns(table, profile, inputs)
    if members and not names_a_model(profile, inputs.classes):
        set_aside = tuple(lower_ranks(profile.unnamed)) if inputs.kind == "top-label" else ()
        scores = named_scores(members, profile.hints)
        roles = Roles(profile, scores, lower_ranks=set_aside, notes=profile.notes)
    else:
        roles = _stand_in(table, profile, inputs)
    scores = _read_as_fitted(roles.scores, inputs, profile.hints.scale)
    return replace(roles, scores=replace(scores, scale=_scale(scores, inputs, profile.hints.scale)))


def _fitted_columns(table: Table, profile: TableProfile, inputs: Inputs) -> Members:
    """Nothing unless all are here, and have no other role."""
    columns = [table.find(name) for name in inputs.origin.scores]
    members = tuple(profile.own[column.name] for column in columns if column)
    if len(members) < len(columns) or not set(members) <= set(profile.unnamed):
        return ()
    # In a file with no header, the columns may have moved.
    are_unnamed = bool(members) and is_unnamed(members[0].name)
    if are_unnamed and inputs.scale != "score" and not any(each.fractions for each in members):
        return ()
    return members


def _stand_in(table: Table, profile: TableProfile, inputs: Inputs) -> Roles:
    """After a fit on arrays any scores will do. Otherwise their header must name scores."""
    if not inputs.origin.scores:
        return search_scores(profile, inputs.classes)
    try:
        roles = search_scores(profile, inputs.classes)
        if not roles.chose_model and not _is_named_as_scores(roles.scores):
            cause = f'Nothing says that "{roles.scores.title}" holds this model\'s scores.'
            raise CalibrationError(cause, *choices("scores", [roles.scores.as_named]))
    except CalibrationError as error:
        raise _no_stand_in(table, inputs, error.note) from None
    if roles.chose_model:
        return roles
    return roles.noting(f"The scores were taken from {listed(roles.scores.names)}.")


def _no_stand_in(table: Table, inputs: Inputs, doubt: Note) -> CalibrationError:
    """`doubt` is the question that the search for other scores ended with. Its columns are kept."""
    lacking = listed(name for name in inputs.origin.scores if not table.find(name))
    cause = f"The file lacks {lacking or 'the columns'}, which the fit used. {doubt.cause}"
    answers = [each for each in doubt.settings if each.name in ("scores", "model") and each.value]
    if answers:
        fix = f"Add the model's scores, or set {either(answers)}."
        return CalibrationError(cause, fix, *answers)
    fix = "Add the model's scores, or name their columns with {}."
    return CalibrationError(cause, fix, "scores")


def _is_named_as_scores(scores: ScoreSet) -> bool:
    is_plain = words.score_word(scores.header) and words.is_plain(scores.title)
    return bool(
        scores.support == Support.FULL or is_plain or scores.width > 1 or is_unnamed(scores.title)
    )


def _read_as_fitted(scores: ScoreSet, inputs: Inputs, given_scale: Scale | None) -> ScoreSet:
    """Words and tokens become numbers just as they did in the fit."""
    origin = inputs.origin
    if scores.levels and not origin.levels:
        cause = f'The fit used numbers, but "{scores.title}" holds words.'
        raise CalibrationError(
            cause, "Give scores of the same kind, or name others with {}.", "scores"
        )
    scale = given_scale or inputs.scale
    return replace(scores, levels=origin.levels, tokens=origin.tokens, scale=scale)


def _scale(scores: ScoreSet, inputs: Inputs, given: Scale | None) -> Scale:
    """The fit's scale. Percentages can stand in for probabilities, if the user says so."""
    lead = f"The fit used the {inputs.scale} scale, but"
    if given:
        if given != inputs.scale and not {given, inputs.scale} <= INTERCHANGEABLE_SCALES:
            raise CalibrationError(
                f"{lead} these scores are on the {given} scale. Give the same kind."
            )
        return given
    numbers = scores.values[~np.isnan(scores.values)]
    if inputs.scale == "score" or not len(numbers):
        return inputs.scale

    other: Scale
    if _look_like_probabilities(scores, inputs):
        other = "probability"
    elif inputs.scale != "logit" and _are_off_scale(scores, inputs.scale):
        other = "percent" if numbers.min() >= 0 else "log-probability"
    else:
        return inputs.scale
    cause = f'{lead} "{scores.title}" runs from {numbers.min():.4g} to {numbers.max():.4g}.'
    if inputs.scale != "logit" and share_on_scale(numbers, other) > 0.9:
        fix = "If it is on another scale, set {}. Otherwise name the right column with {}."
        raise CalibrationError(cause, fix, Setting("scale", other), "scores")
    fix = "Give scores of the same kind, name their column with {}, or confirm the {}."
    raise CalibrationError(cause, fix, "scores", "scale")


def _look_like_probabilities(scores: ScoreSet, inputs: Inputs) -> bool:
    """Logits and percentages seldom all lie within 0 to 1, though a few of them may."""
    if inputs.scale not in ("logit", "percent") or "%" in scores.members[0].sample.cell(0):
        return False
    has_enough_rows = np.count_nonzero(~np.isnan(scores.values)) >= ENOUGH_ROWS
    is_fitted_column = scores.names == inputs.origin.scores
    is_in_unit = share_on_scale(scores.values, "probability") == 1
    return bool(is_in_unit and (has_enough_rows or not is_fitted_column))


def _are_off_scale(scores: ScoreSet, scale: Scale) -> bool:
    """More than a few codes or slips would explain."""
    numbers = scores.values[~np.isnan(scores.values)]
    far_out = np.unique(numbers[np.abs(as_shares(numbers, scale) - 0.5) > 1])
    return len(far_out) > max(3, len(numbers) / 1000) or share_on_scale(numbers, scale) < 0.5


def match_classes(roles: Roles, inputs: Inputs) -> Classes:
    """The fit's class for each score in a row."""
    scores, classes, given = roles.scores, inputs.classes, roles.table.hints.classes
    if given and inputs.kind != "top-label":  # whose rows name their own class
        is_reordered = scores.width == 1 and given != classes
        if set(given_classes(scores, given).names) != set(classes) or is_reordered:
            raise class_mismatch(classes, given)
        return Classes(given)

    widths = {"top-label": [1], "binary": [1, 2]}.get(inputs.kind, [len(classes)])
    if scores.width not in widths and np.isfinite(scores.values).any():
        raise CalibrationError(
            f'The classes do not match: "{scores.title}" has {counted(scores.width, "score")} per '
            f"row, but the fit used {widths[-1]:,}.",
            "Use predictions of the same model, or name the columns with {}.",
            "scores",
        )
    if scores.width == 1:
        _require_positive_class(scores, inputs)
        return Classes(classes)
    if by_name := _classes_by_name(scores, inputs):
        return Classes(by_name)
    return _classes_by_position(scores, inputs)


def _classes_by_name(scores: ScoreSet, inputs: Inputs) -> tuple[str, ...] | None:
    """By the fit's own headers, by the names of its classes, or by its headers reworded."""
    classes, origin = inputs.classes, inputs.origin
    fitted_headers = origin.order if origin.form == "named" else origin.scores
    had_header_per_class = len(fitted_headers) == len(classes)
    headers = scores.keys or scores.names
    if had_header_per_class and set(headers) == set(fitted_headers):
        class_of = dict(zip(fitted_headers, classes, strict=True))
        return tuple(class_of[header] for header in headers)

    tags = tags_of(scores.keys, classes) if scores.keys else ()
    class_of = equivalent_classes(tags, classes)
    if set(class_of.values()) != set(classes) and had_header_per_class:
        class_of = dict(zip(tags_of(fitted_headers, tags), classes, strict=True))
    if tags and class_of.keys() == set(tags) and set(class_of.values()) == set(classes):
        return tuple(class_of[tag] for tag in tags)
    return None


def _classes_by_position(scores: ScoreSet, inputs: Inputs) -> Classes:
    classes, origin = inputs.classes, inputs.origin
    order = origin.order if origin.form == "vector" else classes
    if origin.form == "vector" and scores.names == origin.scores:
        return Classes(order)
    tags = tags_of(scores.keys, classes) if scores.keys else ()
    fit_had_names = bool(origin.scores) or classes != numbered(len(classes))
    if fit_had_names and not all(map(str.isdecimal, tags)):
        raise class_mismatch(classes, tags)
    order = placed_by_number(order, tags)
    return Classes(order, (f"The scores were taken to be in the order {listed(order)}.",))


def _require_positive_class(scores: ScoreSet, inputs: Inputs) -> None:
    if inputs.kind != "binary" or scores.names == inputs.origin.scores:
        return
    negative, positive = inputs.classes
    is_first_of_two = inputs.origin.scores[:-1] == scores.names
    if is_first_of_two or class_in_header(scores.title, inputs.classes) == negative:
        raise CalibrationError(
            f'"{scores.title}" is the score of "{negative}", but the fit used that of '
            f'"{positive}". Give the score of that class, or both.'
        )
