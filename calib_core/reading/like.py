"""Read a later file as the first was read: scale, classes and kind are never guessed again."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..data import Kind, Origin, Predictions, Scale, numbered
from ..util import CalibrationError, listed
from . import words
from .assemble import assemble
from .column import Column
from .guessing import one_hot
from .guessing.candidates import Scores
from .guessing.infer import find_count, origin_of
from .guessing.predicted import find_predicted, is_confidence
from .guessing.sample import Profile, profiles_of
from .guessing.scores import find_scores, given_scores
from .guessing.truth import Clues, NoTruthError, find_truth
from .labels_file import aligned_labels
from .layout import NO_HINTS, Hints, Layout
from .spelling import (
    class_in_header,
    equivalent_classes,
    is_against_rest,
    real_classes,
    same_classes,
    tags_of,
)
from .table import Table, is_unnamed
from .values import mismatch


def read_like(
    table: Table,
    *,
    origin: Origin,
    kind: Kind,
    classes: Sequence[str],
    scale: Scale,
    labels: Table | None = None,
    need_labels: bool = True,
    hints: Hints = NO_HINTS,
) -> Predictions:
    """Read a test file or a new batch of the model whose first file had this `origin`."""
    layout = locate_scores(table, Layout(origin, kind, scale, tuple(classes)), hints)
    outside: list[Column] = []
    notes: list[str] = []
    if labels is not None:
        stored = labels.find(origin.label)
        outside, notes = aligned_labels(table, labels, stored.name if stored else None)
    layout = _with_label(
        table, replace(layout, notes=(*layout.notes, *notes)), outside, need_labels
    )
    if layout.label and layout.classes and not is_against_rest(layout.classes):
        found = real_classes(layout.label.categories.names)
        if found and not same_classes(found, layout.classes):
            raise mismatch(layout.classes, found)
    return assemble(table, layout)


def locate_scores(table: Table, fitted: Layout, hints: Hints) -> Layout:
    """Where this table has the scores that `fitted` describes. Labels are not looked for."""
    stored = fitted.origin
    fitted = replace(fitted, classes=() if fitted.kind == "top-label" else fitted.classes)
    columns = [] if hints.scores else _stored_columns(table, stored)
    profiles = {p.column: p for p in profiles_of(table.columns.values(), table.rows)}
    notes: list[str] = []
    if columns:
        scores = Scores(tuple(profiles[column] for column in columns), fitted.scale)
        origin = replace(stored, scores=scores.names)
        if stored.form == "vector" and scores.keys:
            origin = replace(origin, order=_in_file_order(scores, fitted)[0])
    else:
        scores = _other_scores(table, profiles, fitted, hints)
        origin, notes = _origin_like(scores, fitted)
        if not hints.scores:
            notes.insert(0, f"The scores were taken from {listed(scores.names)}.")
    predicted = None
    if scores.width == 1 and (not columns or hints.predicted or stored.form == "confidence"):
        predicted = _predicted(table, profiles, scores, fitted, hints)
    if predicted:
        origin = Origin("confidence", scores.names, predicted=predicted)
    elif origin.form == "confidence":
        origin = Origin("columns", scores.names)
    origin = replace(origin, label=stored.label, count=stored.count)
    return replace(fitted, origin=origin, notes=(*notes, *_scale_doubts(scores, fitted.scale)))


def _stored_columns(table: Table, stored: Origin) -> list[Column]:
    """The first file's score columns, if all are here. With no header, places may have shifted."""
    found = [column for name in stored.scores if (column := table.find(name))]
    if len(found) < len(stored.scores) or not found:
        return []
    if is_unnamed(found[0].name) and not (stored.label and table.find(stored.label)):
        return []
    if is_unnamed(found[0].name) and not profiles_of(found[:1], table.rows)[0].is_fractional:
        return []
    form = "named" if found[0].is_named else "vector" if found[0].width > 1 else None
    return found if form in (None, stored.form) else []


def _other_scores(
    table: Table, profiles: dict[Column, Profile], fitted: Layout, hints: Hints
) -> Scores:
    widths = {"top-label": [1], "binary": [1, 2]}.get(fitted.kind, [len(fitted.classes)])
    if hints.scores:
        members = tuple(profiles[table.require(name, "scores")] for name in hints.scores)
        scores = given_scores(members, fitted.scale)
    else:
        try:
            vocabularies = [fitted.classes] if fitted.classes else []
            scores = find_scores(list(profiles.values()), vocabularies, fitted.scale)
        except CalibrationError as error:
            absent = [name for name in fitted.origin.scores if not table.find(name)]
            lead = f"The file lacks {listed(absent)}, which the fit used. " if absent else ""
            raise CalibrationError(f"{lead}{error}") from None
        _refuse_other_scale(scores, fitted.scale)
    if scores.width not in widths:
        raise CalibrationError(
            f'The classes do not match: "{scores.title}" has {scores.width:,} scores a row, but '
            f"the fit used {widths[-1]:,}. Use predictions of the same model, or name the columns "
            "with --scores."
        )
    return scores


def _refuse_other_scale(scores: Scores, scale: Scale) -> None:
    word = words.score_word(scores.names[0])
    if word not in (None, "score") and (word == "logit") != (scale == "logit"):
        raise CalibrationError(
            f'By its name, "{scores.title}" is on the {word} scale, but the fit used the {scale} '
            "scale. Give scores of the same kind, or confirm these with --scores."
        )


def _scale_doubts(scores: Scores, scale: Scale) -> list[str]:
    known = scores.values[~np.isnan(scores.values)]
    if scale not in ("logit", "percent") or len(known) < 20 or known.min() < 0 or known.max() > 1:
        return []
    if "%" in scores.members[0].part.cell(0):
        return []
    return [
        f"The scores all lie between 0 and 1, but were read on the {scale} scale, as in the fit. "
        "Check that they are not probabilities."
    ]


def _origin_like(scores: Scores, fitted: Layout) -> tuple[Origin, list[str]]:
    if scores.width > 1:
        in_file, notes = _in_file_order(scores, fitted)
        return origin_of(scores, in_file, fitted.classes), notes
    is_negative = fitted.kind == "binary" and (
        class_in_header(scores.title, fitted.classes) == fitted.classes[0]
        or fitted.origin.scores[:-1] == scores.names
    )
    if is_negative:
        raise CalibrationError(
            f'"{scores.title}" is the score of "{fitted.classes[0]}", but the fit used that of '
            f'"{fitted.classes[1]}". Give the score of that class, or both.'
        )
    return Origin("columns", scores.names), []


def _in_file_order(scores: Scores, fitted: Layout) -> tuple[tuple[str, ...], list[str]]:
    """The class of each score in a row: by name, or failing names by position."""
    classes, stored = fitted.classes, fitted.origin
    tags = tags_of(scores.keys, classes) if scores.keys else ()
    spelled = equivalent_classes(tags, classes)
    if len(set(spelled.values()) & set(classes)) == len(classes) == len(tags):
        return tuple(spelled[tag] for tag in tags), []
    earlier = stored.order if stored.form == "named" else stored.scores
    if len(earlier) == len(classes) and set(tags) == set(earlier_tags := tags_of(earlier, tags)):
        return tuple(classes[earlier_tags.index(tag)] for tag in tags), []
    is_numbered = all(tag.isdecimal() for tag in tags)
    if not is_numbered and (stored.scores or classes != numbered(len(classes))):
        raise mismatch(classes, tags)
    order = stored.order if stored.form == "vector" else classes
    if tags and is_numbered:
        order = tuple(order[place] for place in np.argsort(np.argsort([float(t) for t in tags])))
    return order, [f"The scores were taken to be in the order {listed(order)}."]


def _predicted(
    table: Table, profiles: dict[Column, Profile], scores: Scores, fitted: Layout, hints: Hints
) -> str | None:
    """The column of the classes that the score is a confidence in, if it is one."""
    stored = fitted.origin
    if hints.predicted is not None:
        return table.require(hints.predicted, "predicted").name if hints.predicted else None
    if column := table.find(stored.predicted):
        return column.name
    is_correctness = words.role(stored.label or "") == "correct"
    if is_correctness and fitted.kind == "binary":
        return None
    label = table.find(stored.label)
    free = [p for p in profiles.values() if p not in scores.members and p.column is not label]
    found = find_predicted(
        scores, [p for p in free if p.is_discrete], profiles[label] if label else None
    )
    was_confidence = stored.form == "confidence" and stored.scores == scores.names
    if found and (fitted.kind == "top-label" or was_confidence):
        return found.name
    if was_confidence and fitted.kind == "binary":
        raise CalibrationError(
            f'"{scores.title}" is the confidence in a predicted class, but the file lacks '
            f'"{stored.predicted}". Add that column, or name it with --predicted.'
        )
    if found and is_confidence(scores, found, False, False):
        if len(found.classes) > 2:
            raise mismatch(fitted.classes, found.classes)
        return found.name
    return None


def _with_label(table: Table, layout: Layout, outside: list[Column], need_labels: bool) -> Layout:
    origin = layout.origin
    if layout.kind == "top-label" and origin.predicted is None:
        raise CalibrationError(
            f'The fit used a predicted class with its confidence, but the file has only "'
            f'{origin.scores[0]}". Add a column of predicted classes.'
        )
    everything = profiles_of([*table.columns.values(), *outside], table.rows)
    own = {profile.name: profile for profile in everything[: len(table.columns)]}
    used = {*origin.scores, origin.predicted}
    free = [profile for name, profile in own.items() if name not in used]
    stored_count, stored_label = table.find(origin.count), table.find(origin.label)
    count, notes = (own[stored_count.name], []) if stored_count else find_count(free)
    label = outside[0] if len(outside) == 1 else None
    hot: tuple[str, ...] = ()
    if not outside and stored_label and stored_label.name not in used:
        label = stored_label if need_labels or stored_label.categories.names else None
    elif label is None:
        pool = [p for p in everything[len(own) :] or free if p.is_discrete and p is not count]
        if not need_labels and not outside:
            pool = [p for p in pool if p.role in ("truth", "label", "correct", "predicted")]
        try:
            label, hot, said = _find_label(own, layout, pool)
            notes += said
        except NoTruthError:
            if need_labels or outside:
                raise
    origin = replace(
        origin, label=label.name if label and not hot else None, count=count.name if count else None
    )
    return replace(layout, origin=origin, label=label, one_hot=hot, notes=(*layout.notes, *notes))


def _find_label(
    own: dict[str, Profile], layout: Layout, pool: list[Profile]
) -> tuple[Column, tuple[str, ...], list[str]]:
    origin = layout.origin
    scores = Scores(tuple(own[name] for name in origin.scores), layout.scale)
    if hot := one_hot.find_one_hot(scores, pool):
        order = origin.order if origin.form == "vector" else layout.classes
        return one_hot.as_label(hot, order).column, tuple(profile.name for profile in hot), []
    predicted = own.get(origin.predicted or "")
    label, notes = find_truth(Clues(scores, predicted, predicted is not None, None), pool)
    return label.column, (), notes
