"""With every role settled: the kind of the data, and the order of its classes."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...data import Kind, Origin, in_natural_order, numbered
from ...util import CalibrationError, Note, Setting, listed
from .. import words
from ..column import one_hot_rows
from ..layout import WRONG_AND_RIGHT, Layout, Truth
from ..profiles import ENOUGH_ROWS, Profile
from ..spelling import (
    codes_among,
    equivalent_classes,
    label_classes,
    pair_of,
    real_classes,
    tags_of,
)
from .classes import (
    Classes,
    classes_of_scores,
    given_classes,
    in_final_order,
    pair_for_one_score,
    require_best_order,
)
from .contradictions import order_is_stated, require_better_than_chance
from .predicted import mirrors
from .roles import Roles, TagTruth
from .score_set import ScoreSet


def arrange(roles: Roles) -> Layout:
    """The layout of a first file."""
    label = roles.label
    if roles.table.hints.multilabel and roles.table.hints.normalize:
        cause = "The scores of tags do not sum to 1."
        raise CalibrationError(cause, "Leave out {} or {}.", "normalize", "multilabel")
    if roles.tags or roles.table.hints.multilabel:
        return _tag_layout(roles)
    if roles.is_confidence and roles.predicted and not (label and label.is_correctness):
        if label and _are_free_answers(roles.predicted, label):
            return _right_or_wrong_layout(roles, roles.predicted)
        return _confidence_layout(roles, roles.predicted)
    return _class_layout(roles)


def own_tags(roles: Roles) -> tuple[str, ...]:
    """The class of each score in a row, as far as it can be told without the labels."""
    scores, given = roles.scores, roles.table.hints.classes
    if given:
        return given_classes(scores, given).names
    return tags_of(scores.keys) if scores.keys else numbered(scores.width)


def layout_of(
    roles: Roles, kind: Kind, in_file: Classes, final: Classes, is_confidence: bool = False
) -> Layout:
    """`in_file` has the class of each score as the file orders them, and `final` the new order."""
    scores, hints = roles.scores, roles.table.hints
    assert scores.scale is not None
    if is_confidence and roles.predicted:
        origin = Origin("confidence", scores.names, predicted=roles.predicted.name)
    else:
        origin = _score_origin(scores, in_file.names, final.names)
    truth = _truth(roles, in_file.names, final.names)
    group, time, weight = (roles.table.one(role) for role in ("group", "time", "weight"))
    origin = replace(
        origin,
        label=truth.columns[0].name if truth and len(truth.columns) == 1 else None,
        count=roles.count.name if roles.count else None,
        weight=_weight_name(weight, hints.weight),
        group=group.name if group else None,
        time=time.name if time else None,
        levels=scores.levels,
        tokens=scores.tokens,
        normalize=bool(hints.normalize) and scores.width > 1 and scores.scale != "logit",
    )
    notes = tuple(dict.fromkeys((*roles.notes, *in_file.notes, *final.notes)))
    # Beside a predicted class, `positive` picks a class and says nothing of the scores.
    is_stated = bool(hints.classes) if is_confidence else order_is_stated(roles)
    return Layout(
        origin,
        kind,
        scores.scale,
        final.names,
        truth,
        notes,
        positive_is_guessed=final.positive_is_guessed,
        assumed_classes=() if is_stated else in_file.names,
    )


def _weight_name(column: Profile | None, given: str | None) -> str | None:
    if column is None or given is None:
        return None
    is_inverse = given.startswith("1/") and not column.name.startswith("1/")
    return f"1/{column.name}" if is_inverse else column.name


def _score_origin(scores: ScoreSet, in_file: Sequence[str], final: Sequence[str]) -> Origin:
    column = scores.members[0].column
    if scores.width == 1:
        return Origin("columns", scores.names)
    if len(scores.members) > 1:
        header_of = dict(zip(in_file, scores.names, strict=True))
        return Origin("columns", tuple(header_of[name] for name in final))
    if column.is_named:
        key_of = dict(zip(in_file, column.keys, strict=True))
        return Origin("named", scores.names, tuple(key_of[name] for name in final))
    return Origin("vector", scores.names, tuple(in_file))


def _truth(roles: Roles, in_file: tuple[str, ...], classes: tuple[str, ...]) -> Truth | None:
    if roles.tags:
        return replace(roles.tags.truth, tags=in_file)
    if roles.label is None:
        return None
    labels, given = roles.label.all_classes, roles.table.hints.classes
    aliases = equivalent_classes(labels, classes)
    if not aliases and given and set(labels) <= set(numbered(len(given))):
        aliases = dict(zip(numbered(len(given)), given, strict=True))
    return Truth((roles.label.column,), aliases=aliases)


def _class_layout(roles: Roles) -> Layout:
    """For one score per row, or one per class, and one true class per row."""
    scores, label, hints = roles.scores, roles.label, roles.table.hints
    if hints.classes:
        in_file = given_classes(scores, hints.classes)
    elif scores.width == 1:
        in_file = pair_for_one_score(roles)
    else:
        in_file = classes_of_scores(scores, label, roles.predicted)

    if label and scores.width <= 2:
        require_better_than_chance(roles, label, in_file.names)
    elif label and not hints.classes:
        require_best_order(scores, label, in_file.names)
    if scores.width > 1:
        return _score_per_class_layout(roles, in_file)

    is_unexplained = label and not label.is_correctness and not roles.predicted
    if is_unexplained and len(scores.values) >= ENOUGH_ROWS and scores.never_below_half:
        roles = roles.noting(
            f'"{scores.title}" is never below 0.5. It was read as the probability of '
            f'"{in_file.names[1]}"; if it is the confidence in a predicted class, add that class.'
        )
    return layout_of(roles, "binary", in_file, in_file)


def _score_per_class_layout(roles: Roles, in_file: Classes) -> Layout:
    final = in_final_order(in_file.names, roles.table.hints.positive)
    return layout_of(roles, "binary" if roles.scores.width == 2 else "multiclass", in_file, final)


def _tag_layout(roles: Roles) -> Layout:
    """For a 0 or 1 per class, which is multi-label data unless every row has one class."""
    scores, found, hints = roles.scores, roles.tags, roles.table.hints
    if scores.width == 1:
        cause = "Multi-label data needs a score per tag."
        fix = "Name their columns with {}, or set {}."
        raise CalibrationError(cause, fix, "scores", Setting("multilabel", False))
    tags = Classes(found.truth.tags if found and not hints.classes else own_tags(roles))
    is_multilabel = False if hints.normalize else hints.multilabel
    if found and is_multilabel is None:
        is_two_sided = len(found.members) == len(scores.members) == 2 and scores.sums_to_one
        if is_two_sided and not pair_of(tags.names):
            return _first_side_layout(roles, found)
        is_multilabel, notes = _is_multilabel(scores, found)
        roles = roles.noting(*notes)
    if is_multilabel:
        return layout_of(roles, "multilabel", tags, tags)
    return _score_per_class_layout(roles, tags)


def _first_side_layout(roles: Roles, found: TagTruth) -> Layout:
    """For the two sides of a game, the first side's score and outcome say it all."""
    first_side = replace(roles.scores, members=roles.scores.members[:1])
    roles = replace(roles, scores=first_side, tags=None, label=found.members[0])
    lost_and_won = Classes(("0", "1"))
    return layout_of(roles, "binary", lost_and_won, lost_and_won)


def _is_multilabel(scores: ScoreSet, found: TagTruth) -> tuple[bool, list[str]]:
    source = listed(profile.name for profile in found.members)
    has_one_tag = one_hot_rows(found.matrix)
    if has_one_tag.mean() > 0.9 and scores.sums_to_one:
        return False, [f"The true labels were read as one class per row from {source}."]
    none_has_two = ((found.matrix == 1).sum(axis=1) <= 1).all()
    if has_one_tag.mean() > 0.9 and scores.scale == "logit" and none_has_two:
        cause = f"No row has two labels in {source}, so the data was read as multiclass."
        fix = "If a row could have several, set {}."
        return False, [Note(cause, fix, Setting("multilabel", True))]
    if has_one_tag.all():
        cause = "Each row has one tag, but the scores do not sum to 1: read as multi-label data."
        return True, [cause]
    return True, []


def _are_free_answers(answer: Profile, gold: Profile) -> bool:
    """Mostly different texts. Numbers are more likely classes, unless they are called answers."""
    are_named_so = words.says_answer(answer.name) or words.says_answer(gold.name)
    are_numbers = len(gold.numbers) > len(gold.rows) / 2
    return gold.is_free_text and (are_named_so or not are_numbers)


def _right_or_wrong_layout(roles: Roles, answer: Profile) -> Layout:
    """Answers in free text are no classes, and as class names they would be saved with the fit."""
    assert roles.label is not None
    note = f'An answer in "{answer.name}" counts as right if it equals "{roles.label.name}".'
    classes = Classes(WRONG_AND_RIGHT)
    layout = layout_of(roles.noting(note), "binary", classes, classes)
    return replace(layout, truth=Truth((roles.label.column,), answer=answer.column))


def _confidence_layout(roles: Roles, predicted: Profile) -> Layout:
    """Top-label data, which with two classes is binary if the confidence allows it."""
    scores, label, positive = roles.scores, roles.label, roles.table.hints.positive
    spelled = equivalent_classes(predicted.all_names, label.all_names) if label else {}
    names = {spelled.get(name, name) for name in _names_on_scored_rows(predicted, scores)}
    if label:
        names.update(label_classes(_names_on_scored_rows(label, scores), label.name))
    classes = pair_of(sorted(names)) or sorted(names)
    is_binary = len(classes) == 2 and mirrors(scores, predicted)
    if is_binary or (positive is not None and len(classes) != 2):
        pair = in_final_order(classes, positive)
        return layout_of(roles, "binary", pair, pair, is_confidence=True)
    all_classes = Classes(_top_label_classes(predicted, label))
    return layout_of(roles, "top-label", all_classes, all_classes, is_confidence=True)


def _names_on_scored_rows(profile: Profile, scores: ScoreSet) -> Sequence[str]:
    """A row of units or totals must not add a third class."""
    if not 2 < len(profile.all_names) <= 5 or scores.levels or scores.tokens:
        return profile.all_names
    found = profile.column.categories
    codes = found.codes[~np.isnan(scores.members[0].column.numbers())]
    on_scored_rows = (found.names[code] for code in np.unique(codes[codes >= 0]))
    return [name for name in on_scored_rows if name in profile.all_names]


def require_same_coding(predicted: Profile, label: Profile) -> None:
    chosen, labels = predicted.column.categories.names, label.column.categories.names
    has_enough_rows = len(predicted.column) > ENOUGH_ROWS
    if has_enough_rows and real_classes(labels) and not equivalent_classes(chosen, labels):
        raise CalibrationError(
            f'"{predicted.name}" holds {listed(chosen, 3)}, but "{label.name}" holds '
            f"{listed(labels, 3)}.",
            "Give predicted and true classes in the same coding, or name other columns with {} "
            "and {}.",
            "predicted",
            "label",
        )


def _top_label_classes(predicted: Profile, label: Profile | None) -> tuple[str, ...]:
    """Every class that is predicted or true. "NA" among numbered classes is a missing value."""
    if label:
        require_same_coding(predicted, label)
    chosen = predicted.column.categories.names
    labels = label.column.categories.names if label else ()
    spelled = equivalent_classes(chosen, labels)
    headers = {predicted.name, label.name if label else ""}
    no_classes = (headers | set(codes_among(labels))) - set(spelled.values())
    names = {spelled.get(name, name) for name in chosen} | set(labels)
    names -= no_classes | set(predicted.ignore)
    real = real_classes(names)
    are_numbers = all(re.fullmatch("0|-?[1-9][0-9]*", name) for name in real)
    return in_natural_order(real if are_numbers or pair_of(real) else list(names))
