"""Decide which class each score belongs to, and which class is the positive one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from ...data import in_natural_order, numbered
from ...util import CalibrationError, Setting, listed
from .. import cells, words
from ..profiles import Profile
from ..spelling import class_in_header, equivalent_classes, pair_of, same_classes, tags_of
from . import relations
from .roles import Roles
from .score_set import ScoreSet


class Classes(NamedTuple):
    """Class names in some order, with notes on how that was found."""

    names: tuple[str, ...]
    notes: tuple[str, ...] = ()
    positive_is_guessed: bool = False


def given_classes(scores: ScoreSet, given: tuple[str, ...]) -> Classes:
    """The setting `classes`, if it suits the scores."""
    count = max(scores.width, 2)
    if len(given) != count or len(set(given)) != count:
        raise CalibrationError(
            f"The scores are for {count:,} classes, not for {listed(given)}.",
            "Give one different name per class in {}; for one score, the negative class first.",
            "classes",
        )
    return Classes(given)


def classes_of_scores(
    scores: ScoreSet, label: Profile | None, predicted: Profile | None = None
) -> Classes:
    """The class of each of a row's several scores, spelled as the labels spell it.

    Headers decide if they name the labels. Failing that, the predicted classes or convention do.
    """
    seen = label.all_names if label else ()
    tags = tags_of(scores.keys, seen) if scores.keys else ()
    if label is None or not seen:
        return Classes(tags or numbered(scores.width))
    labels = label.all_classes
    if tags and set(labels) <= set(tags):
        return Classes(tags)
    if len(tags) == 2 and (pair := _pair_by_headers(tags, label)):
        return Classes(pair)

    is_numbered = all(map(str.isdecimal, tags))
    usual_order = _usual_order(label, scores.width)
    if set(tags) & set(seen) and not (is_numbered and usual_order):
        return Classes(tags)  # a label with no score is refused later, with its line
    if predicted and (shown := _order_shown_by(predicted, scores, labels)):
        return Classes(shown)
    classes = placed_by_number(usual_order or _order_despite_strays(label, scores), tags)
    if is_numbered and (classes == numbered(scores.width) or pair_of(classes)):
        return Classes(classes)
    sources = listed(scores.keys) or "the scores"
    note = f"The labels {listed(classes)} were matched to {sources} in this order."
    return Classes(classes, (note,))


def _pair_by_headers(tags: tuple[str, ...], label: Profile) -> tuple[str, ...] | None:
    """For labels such as 0 and 1: p_no and p_yes, or p_home and p_away beside "home_won"."""
    pair = pair_of(label.all_classes)
    if pair is None:
        return None
    class_of = equivalent_classes(tags, label.all_classes)
    if len(class_of) == 2:
        return tuple(class_of[tag] for tag in tags)
    header = set(words.words(label.name))
    first, second = (not tag.isdecimal() and header >= set(words.words(tag)) for tag in tags)
    if first == second or header & {"no", "not", "non", "lost", "loss", "lose"}:
        return None
    return pair if second else pair[::-1]


def placed_by_number(classes: tuple[str, ...], tags: Sequence[str]) -> tuple[str, ...]:
    """The classes, placed as numbered headers such as p2, p0, p1 say."""
    if not tags or not all(map(str.isdecimal, tags)):
        return classes
    ranks = np.argsort(np.argsort([float(tag) for tag in tags]))
    return tuple(classes[rank] for rank in ranks)


def _usual_order(label: Profile, count: int) -> tuple[str, ...] | None:
    """The classes in the order that libraries give their scores, if the labels allow one."""
    names, classes = label.all_names, label.all_classes
    declared = label.column.categories.declared
    if len(declared) == count:
        return tuple(sorted(declared, key=declared.__getitem__))
    if count == 2 and (pair := pair_of(classes)):
        return pair
    if count == 3 and set(names) == {"-1", "0", "1"}:
        return "-1", "0", "1"
    for first in (0, 1):
        if classes and set(classes) <= set(numbered(count, first)):
            return numbered(count, first)
    for complete in (classes, names):
        if len(complete) == count:
            return in_natural_order(complete)
    return None


def _order_despite_strays(label: Profile, scores: ScoreSet) -> tuple[str, ...]:
    """Where a few rows hold a label too many, the usual classes; those rows are refused later."""
    commonest = in_natural_order(label.names[: scores.width])
    for classes in (numbered(scores.width), commonest):
        if len(classes) == scores.width and (label.indices(classes) >= 0).mean() > 0.9:
            return classes
    raise CalibrationError(
        f'The scores in "{scores.title}" are for {scores.width:,} classes, but "{label.name}" '
        f"holds {len(label.all_names):,}: {listed(in_natural_order(label.all_names))}.",
        "Name the true labels with {}, the class of each score with {}, or labels to leave out "
        "with {}.",
        "label",
        "classes",
        "ignore",
    )


def _order_shown_by(
    predicted: Profile, scores: ScoreSet, labels: Sequence[str]
) -> tuple[str, ...] | None:
    """The class at each position, as the model's own hard predictions give it away."""
    values, codes = np.nan_to_num(scores.values), predicted.indices(predicted.names)
    has_one_top = (values == values.max(axis=1, keepdims=True)).sum(axis=1) == 1
    is_clear = has_one_top & (codes >= 0)
    pairs = sorted(set(zip(values.argmax(axis=1)[is_clear], codes[is_clear], strict=True)))
    positions = {position for position, _ in pairs}
    classes = tuple(predicted.names[code] for _, code in pairs)
    is_one_to_one = len(pairs) == len(positions) == len(set(classes)) == scores.width
    return classes if is_one_to_one and set(labels) <= set(classes) else None


def require_best_order(scores: ScoreSet, label: Profile, classes: tuple[str, ...]) -> None:
    """Ask if three or more classes, matched by position, fit far better in another order."""
    count, labels = scores.width, label.indices(classes)
    top_class = np.nan_to_num(scores.values).argmax(axis=1)[labels >= 0]
    named_in_headers = set(classes) & set(tags_of(scores.keys, classes) if scores.keys else ())
    if len(top_class) < 5 * count or named_in_headers - set(numbered(count + 1)):
        return
    confusion = np.zeros((count, count))
    np.add.at(confusion, (top_class, labels[labels >= 0]), 1 / len(top_class))
    places, best_classes = scipy.optimize.linear_sum_assignment(confusion, maximize=True)
    accuracy, best_accuracy = np.trace(confusion), confusion[places, best_classes].sum()
    gain_by_chance = 1.2 * np.sqrt(count / len(top_class))
    if best_accuracy - accuracy < max(0.15, gain_by_chance):
        return

    best_order = tuple(classes[index] for index in best_classes)
    raise CalibrationError(
        f"It is unclear which score belongs to which class. Accuracy is "
        f"{accuracy:.0%} with the scores in the order {listed(classes)}, but {best_accuracy:.0%} "
        f"in the order {listed(best_order)}.",
        "If the second order is right, set {}; if the first is, confirm it with {}.",
        Setting("classes", best_order),
        "classes",
    )


def in_final_order(names: Sequence[str], positive: str | None) -> Classes:
    """Classes that each have a score: two as (negative, positive), and numbers ascending."""
    if len(names) != 2:
        if positive is not None:
            cause = f"A positive class is for binary data, not for {len(names):,} classes or more."
            raise CalibrationError(cause, "Leave out {}.", "positive")
        are_numbers = all(map(str.isdecimal, names))
        return Classes(in_natural_order(names) if are_numbers else tuple(names))
    if positive is not None:
        return Classes(_positive_last(names, positive))
    if pair := pair_of(names):
        return Classes(pair)
    return _guessed(in_natural_order(names), is_open=True)


def pair_for_one_score(roles: Roles) -> Classes:
    """(negative, positive) for one score per row, which speaks for the positive class.

    The user decides, then the header, the hard predictions, convention, and last the labels.
    """
    header, label, positive = roles.scores.title, roles.label, roles.table.hints.positive
    predicted = None if roles.is_confidence else roles.predicted
    source = label or predicted
    classes = source.all_classes if source else []
    # A word such as "None" is a class only where a second class is lacking.
    commonest = list(dict.fromkeys([*classes, *(source.all_names if source else ())]))[:2]
    names = pair_of(classes) or pair_of(commonest) or tuple(commonest) or ("0", "1")

    if positive is not None:
        if label and len(classes) > 2:
            chosen = _positive_last(classes, positive)[-1]
            return Classes((f"not {chosen}", chosen))
        if not commonest or len(names) == 1:
            return Classes(_completed(commonest, positive))
        return Classes(_positive_last(names, positive))
    if named := class_in_header(header, names):
        return _unless_usual(_completed(names, named), f'"{header}" was read as the probability of')
    if len(names) == 1:
        cause = f'Every label is "{names[0]}", so it is open which class "{header}" is for.'
        raise CalibrationError(cause, "Name that class with {}.", "positive")

    is_plain = roles.scores.scale == "score"  # which may run either way
    usual = pair_of(names) or in_natural_order(names)
    if predicted and not is_plain and (shown := _pair_shown_by(predicted, roles.scores, usual)):
        return _unless_usual(
            shown, f'Going by "{predicted.name}", "{header}" is the probability of'
        )
    if pair_of(names):
        return Classes(usual)
    relation = 0.0
    if label:
        relation = relations.rank_relation(roles.scores.ranking, label.indices(usual), roles.counts)
    is_clear = abs(relation) > relations.PERHAPS_RELATED
    pair = usual[::-1] if is_clear and relation < 0 else usual
    return _guessed(pair, is_open=is_plain or not is_clear)


def _pair_shown_by(
    predicted: Profile, scores: ScoreSet, pair: tuple[str, ...]
) -> tuple[str, ...] | None:
    """The pair with the class last that is predicted for high scores."""
    sides = relations.indices_among(predicted, pair)
    high_side = relations.side_above_cut(scores.ranking, sides)
    if high_side is None or np.mean(sides >= 0) <= 0.8:  # a few rows can be cut by chance
        return None
    return pair if high_side == 1 else pair[::-1]


def _unless_usual(pair: tuple[str, ...], reason: str) -> Classes:
    """The pair, with a note if its order goes against convention."""
    if pair_of(pair) in (None, pair):
        return Classes(pair)
    return Classes(pair, (f'{reason} "{pair[1]}".',))


def _guessed(pair: tuple[str, ...], is_open: bool) -> Classes:
    note = f'"{pair[1]}" was taken as the positive class, not "{pair[0]}".'
    return Classes(pair, (note,), positive_is_guessed=is_open)


def _completed(names: Sequence[str], positive: str) -> tuple[str, ...]:
    """The pair with this positive class, even if no row has the other one."""
    others = [name for name in names or pair_of([positive]) or () if name != positive]
    return (others[0] if others else f"not {positive}", positive)


def _positive_last(names: Sequence[str], positive: str) -> tuple[str, ...]:
    wanted = cells.class_text(positive)
    found = same_classes([wanted], names).get(wanted)
    if found is None:
        cause = f'There is no class "{positive}". The classes are {listed(names)}.'
        raise CalibrationError(cause, "Choose one of them for {}.", "positive")
    return (*(name for name in names if name != found), found)
