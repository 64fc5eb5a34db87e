"""With every role settled: the kind of the data, and the order of its classes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...data import Kind, Origin, numbered
from ...util import Array, CalibrationError, Note, Setting, listed
from ..column import one_hot_rows
from ..hints import Hints
from ..layout import Layout, Truth, mismatch
from ..questions import which_column
from ..spelling import equivalent_classes, is_against_rest, label_classes, pair_of, tags_of
from .candidates import ScoreSet
from .classes import Named, classes_of, order_doubts, ordered_classes, pair_for_one_score
from .fitted import Fitted, classes_like
from .predicted import mirrors, never_below_half
from .sample import ENOUGH_ROWS, Profile
from .truth import Output, is_correctness


def named_classes(scores: ScoreSet, hints: Hints, like: Fitted | None) -> Named:
    """The class of each score in a row, as far as it can be told without the labels."""
    given, count = hints.classes, max(scores.width, 2)
    if given is None:
        own = tags_of(scores.keys) if scores.keys else numbered(scores.width)
        return classes_like(scores, like) if like else (own, [])
    if len(given) != count or len(set(given)) != count:
        raise CalibrationError(
            f"The scores are for {count:,} classes, not for {listed(given)}.",
            "Give one different name per class in {}; for one score, the negative class first.",
            "classes",
        )
    if like and (set(given) != set(like.classes) or (scores.width == 1 and given != like.classes)):
        raise mismatch(like.classes, given)
    return given, []


def class_layout(
    output: Output, label: Profile | None, hints: Hints, like: Fitted | None
) -> Layout:
    """For one true class per row."""
    scores, predicted = output.scores, output.predicted
    if output.is_confidence and predicted and (like or not (label and is_correctness(label))):
        layout = _confidence_layout(scores, predicted, label, hints.positive, like)
    elif like or hints.classes:
        layout = _layout(scores, named_classes(scores, hints, like), hints.positive, like)
    elif scores.width == 1:
        layout = _layout(scores, _pair(output, label, hints.positive), None, None)
    else:
        in_file, notes = classes_of(scores, label, predicted)
        notes += order_doubts(scores, label, in_file) if label else []
        layout = _layout(scores, (in_file, notes), hints.positive, None)
    if label is None:
        return layout
    names = label.all_classes
    aliases = equivalent_classes(names, layout.classes)
    if not aliases and hints.classes and set(names) <= set(numbered(len(hints.classes))):
        aliases = dict(zip(numbered(len(hints.classes)), hints.classes, strict=True))
    if like and layout.classes and names and not aliases and not is_against_rest(layout.classes):
        raise mismatch(layout.classes, names)
    return replace(layout, truth=Truth((label.column,)), aliases=aliases)


def tag_layout(
    scores: ScoreSet,
    tags: tuple[str, ...],
    found: tuple[Truth, Array] | None,
    is_multilabel: bool | None,
    hints: Hints,
    like: Fitted | None,
) -> Layout:
    """For a 0 or 1 per class. `found` is the truth, with its matrix in the sample."""
    if scores.width == 1 and not (like and len(like.classes) == 1):
        raise which_column("Multi-label data needs a score per tag.", "scores")
    truth, notes = found[0] if found else None, list[str]()
    if truth and not (like or hints.classes):
        tags = truth.tags
    elif truth:
        truth = replace(truth, tags=tags)
    if truth and found and is_multilabel is None:
        is_pair = len(truth.columns) == len(scores.members) == 2 and scores.sums_to_one
        if is_pair and not pair_of(tags):
            # Two sides of one game: the first side's score and outcome say it all.
            first, classes = replace(scores, members=scores.members[:1]), ("0", "1")
            aliases = equivalent_classes(truth.columns[0].categories.names, classes)
            layout = _layout(first, (classes, []), None, None)
            return replace(layout, truth=Truth(truth.columns[:1]), aliases=aliases)
        is_multilabel, notes = _is_multilabel(scores, truth, found[1])
    if not is_multilabel:
        return replace(_layout(scores, (tags, notes), hints.positive, like), truth=truth)
    assert scores.scale is not None
    ordered = like.classes if like else tags
    origin = _origin(scores, tags, ordered)
    return Layout(origin, "multilabel", scores.scale, ordered, truth, notes=tuple(notes))


def _is_multilabel(scores: ScoreSet, truth: Truth, matrix: Array) -> tuple[bool, list[str]]:
    source = listed(column.name for column in truth.columns)
    is_single = one_hot_rows(matrix).mean() > 0.9
    if is_single and scores.sums_to_one:
        return False, [f"The true labels were read as one class per row from {source}."]
    if is_single and scores.scale == "logit" and ((matrix == 1).sum(axis=1) <= 1).all():
        cause = f"No row has two labels in {source}, so the data was read as multiclass."
        fix = "If a row could have several, set {}."
        return False, [Note(cause, fix, Setting("multilabel", True))]
    note = "Each row has one tag, but the scores do not sum to 1: read as multi-label data."
    return True, [note] if one_hot_rows(matrix).all() else []


def _layout(scores: ScoreSet, found: Named, positive: str | None, like: Fitted | None) -> Layout:
    assert scores.scale is not None
    in_file, notes = found
    if like:
        ordered = () if like.kind == "top-label" else like.classes
    elif scores.width == 1:
        ordered = in_file
    else:
        ordered, said = ordered_classes(in_file, positive)
        notes = notes + said
    kind: Kind = like.kind if like else "binary" if scores.width <= 2 else "multiclass"
    return Layout(_origin(scores, in_file, ordered), kind, scores.scale, ordered, notes=(*notes,))


def _origin(scores: ScoreSet, in_file: Sequence[str], ordered: Sequence[str]) -> Origin:
    """`in_file` has the class of each score as the file orders them."""
    column = scores.members[0].column
    if scores.width == 1:
        return Origin("columns", scores.names)
    if len(scores.members) == 1 and not column.is_named:
        return Origin("vector", scores.names, tuple(in_file))
    key_of = dict(zip(in_file, column.keys if column.is_named else scores.names, strict=True))
    keys = tuple(key_of[name] for name in ordered)
    return Origin("named", scores.names, keys) if column.is_named else Origin("columns", keys)


def _pair(output: Output, label: Profile | None, positive: str | None) -> Named:
    scores, cut = output.scores, None if output.is_confidence else output.predicted
    pair, notes = pair_for_one_score(scores, label, cut, positive, output.counts)
    is_plain = label and not is_correctness(label) and not output.predicted
    if is_plain and len(scores.values) >= ENOUGH_ROWS and never_below_half(scores):
        notes.append(
            f'"{scores.title}" is never below 0.5. It was read as the probability of '
            f'"{pair[1]}"; if it is the confidence in a predicted class, add that class.'
        )
    return pair, notes


def _confidence_layout(
    scores: ScoreSet,
    predicted: Profile,
    label: Profile | None,
    positive: str | None,
    like: Fitted | None,
) -> Layout:
    assert scores.scale is not None
    origin = Origin("confidence", scores.names, predicted=predicted.name)
    if like:
        return replace(_layout(scores, classes_like(scores, like), None, like), origin=origin)
    spelled = equivalent_classes(predicted.all_names, label.all_names) if label else {}
    names = {spelled.get(name, name) for name in _scored(predicted, scores)}
    names |= set(label_classes(_scored(label, scores), label.name) if label else ())
    pair = pair_of(sorted(names)) or sorted(names)
    if (len(pair) == 2 and mirrors(scores, predicted)) or (positive is not None and len(pair) != 2):
        ordered, notes = ordered_classes(pair, positive)
        return Layout(origin, "binary", scores.scale, ordered, notes=tuple(notes))
    return Layout(origin, "top-label", scores.scale, ())


def _scored(profile: Profile, scores: ScoreSet) -> Sequence[str]:
    """Its names on rows with a score: a row of units or totals must not add a third class."""
    if not 2 < len(profile.all_names) <= 5:
        return profile.all_names
    found = profile.column.categories
    codes = found.codes[~np.isnan(scores.members[0].column.numbers())]
    scored = (found.names[code] for code in np.unique(codes[codes >= 0]))
    return [name for name in scored if name in profile.all_names]
