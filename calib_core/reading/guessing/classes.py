"""Decide which class each score belongs to, and which class is the positive one."""

from collections.abc import Sequence

import numpy as np
import scipy

from ...data import in_natural_order, numbered
from ...util import Array, CalibrationError, Setting, listed
from .. import cells
from ..spelling import class_in_header, equivalent_classes, pair_of, same_classes, tags_of
from . import sample
from .candidates import ScoreSet
from .sample import Profile

Named = tuple[tuple[str, ...], list[str]]  # classes, and notes on how they were found


def classes_of(scores: ScoreSet, label: Profile | None, predicted: Profile | None = None) -> Named:
    """The class of each score in a row, spelled as the labels spell it."""
    seen = label.all_names if label else ()
    tags = tags_of(scores.keys, seen) if scores.keys else ()
    if label is None or not seen:
        return tags or numbered(scores.width), []
    real, is_numbered = label.all_classes, all(map(str.isdecimal, tags))
    if tags and set(real) <= set(tags):
        return tags, []
    if len(tags) == 2 and pair_of(real) and len(paired := equivalent_classes(tags, real)) == 2:
        return tuple(paired[tag] for tag in tags), []
    in_order = _in_order(label, scores.width)
    if set(tags) & set(seen) and not (is_numbered and in_order):
        return tags, []  # a label with no score is refused later, with its line
    if predicted and (shown := _shown_by(predicted, scores, real)):
        return shown, []
    classes = by_number(in_order or _with_strays(label, scores), tags)
    if is_numbered and (classes == numbered(scores.width) or pair_of(classes)):
        return classes, []
    sources = listed(scores.keys) or "the scores"
    return classes, [f"The labels {listed(classes)} were matched to {sources} in this order."]


def by_number(classes: tuple[str, ...], tags: Sequence[str]) -> tuple[str, ...]:
    """The classes, placed as numbered headers such as p2, p0, p1 say."""
    if not tags or not all(map(str.isdecimal, tags)):
        return classes
    return tuple(classes[place] for place in np.argsort(np.argsort([float(t) for t in tags])))


def _in_order(label: Profile, count: int) -> tuple[str, ...] | None:
    """The classes in the order that libraries give their scores, if the labels allow one."""
    names, real, declared = label.all_names, label.all_classes, label.column.categories.declared
    if len(declared) == count:
        return tuple(sorted(declared, key=declared.__getitem__))
    if count == 2 and (pair := pair_of(real)):
        return pair
    if count == 3 and set(names) == {"-1", "0", "1"}:
        return "-1", "0", "1"
    for first in (0, 1):
        if real and set(real) <= set(numbered(count, first)):
            return numbered(count, first)
    fitting = [each for each in (real, names) if len(each) == count]
    return in_natural_order(fitting[0]) if fitting else None


def _with_strays(label: Profile, scores: ScoreSet) -> tuple[str, ...]:
    """Where a few rows hold a label too many, the usual classes; those rows are refused later."""
    for classes in (numbered(scores.width), in_natural_order(label.names[: scores.width])):
        if len(classes) == scores.width and (label.indices(classes) >= 0).mean() > 0.9:
            return classes
    raise CalibrationError(
        f'The scores in "{scores.title}" are for {scores.width:,} classes, but "{label.name}" '
        f"holds {len(label.all_names):,}: {listed(in_natural_order(label.all_names))}.",
        "Name the true labels with {}, the class of each score with {}, or labels to leave out "
        "with {}.",
        *("label", "classes", "ignore"),
    )


def _shown_by(predicted: Profile, scores: ScoreSet, real: Sequence[str]) -> tuple[str, ...] | None:
    """The class at each position, as the model's own hard predictions give it away."""
    values, codes = np.nan_to_num(scores.values), predicted.indices(predicted.names)
    clear = (codes >= 0) & ((values == values.max(axis=1, keepdims=True)).sum(axis=1) == 1)
    pairs = set(zip(values.argmax(axis=1)[clear], codes[clear], strict=True))
    classes = tuple(predicted.names[code] for _, code in sorted(pairs))
    one_to_one = len(pairs) == len(dict(pairs)) == len(set(classes)) == scores.width
    return classes if one_to_one and set(real) <= set(classes) else None


def order_doubts(scores: ScoreSet, label: Profile, classes: tuple[str, ...]) -> list[str]:
    """Check classes that were matched by position against the labels."""
    count, truth = scores.width, label.indices(classes)
    chosen = np.nan_to_num(scores.values).argmax(axis=1)[truth >= 0]
    by_name = set(classes) & set(tags_of(scores.keys or ["-"], classes)) - set(numbered(count + 1))
    if count == 2 or len(chosen) < 5 * count or by_name:
        return []
    confusion = np.zeros((count, count))
    np.add.at(confusion, (chosen, truth[truth >= 0]), 1 / len(chosen))
    places, better = scipy.optimize.linear_sum_assignment(confusion, maximize=True)
    now, then = np.trace(confusion), confusion[places, better].sum()
    if then - now < max(0.15, 1.2 * np.sqrt(count / len(chosen))):
        return []
    order = tuple(classes[index] for index in better)
    doubt = (
        f"Accuracy is {now:.0%} with the scores in the order {listed(classes)}, but {then:.0%} in "
        f"the order {listed(order)}."
    )
    if all(map(str.isdecimal, classes)) and all(any(map(str.isdecimal, k)) for k in scores.keys):
        return [f"{doubt} Check that labels and scores number the classes alike."]
    raise CalibrationError(
        f"The file does not say which score belongs to which class. {doubt}",
        "If the second order is right, set {}.",
        Setting("classes", order),
    )


def ordered_classes(names: Sequence[str], positive: str | None) -> Named:
    """Classes that each have a score, in their final order: two as (negative, positive)."""
    if len(names) != 2 and positive is not None:
        cause = f"A positive class is for binary data, not for {len(names):,} classes or more."
        raise CalibrationError(cause, "Leave out {}.", "positive")
    if len(names) != 2:
        return in_natural_order(names) if all(map(str.isdecimal, names)) else tuple(names), []
    if positive is not None:
        return _with_positive(names, positive), []
    pair = pair_of(names) or in_natural_order(names)
    return pair, [] if pair_of(names) else [_guessed(pair)]


def pair_for_one_score(
    scores: ScoreSet,
    label: Profile | None,
    predicted: Profile | None,
    positive: str | None,
    counts: Array | None,
) -> Named:
    """(negative, positive) for a score that is the probability of one of the labels' classes."""
    source, header = label or predicted, scores.title
    real = source.all_classes if source else []
    # A word such as "None" is a class only where a second class is lacking.
    seen = list(dict.fromkeys([*real, *(source.all_names if source else ())]))[:2]
    names = pair_of(real) or pair_of(seen) or tuple(seen) or ("0", "1")
    if positive is not None:
        if label and len(real) > 2:
            chosen = _with_positive(real, positive)[-1]
            return (f"not {chosen}", chosen), [f'"{chosen}" was set against all other labels.']
        if not seen or len(names) == 1:
            return _completed(seen, positive), []
        return _with_positive(names, positive), []
    if named := class_in_header(header, names):
        pair = _completed(names, named)
        expected = pair_of(names) in (None, pair)
        return pair, [] if expected else [f'"{header}" was read as the probability of "{pair[1]}".']
    if len(names) == 1:
        cause = f'Every label is "{names[0]}", so it is open which class "{header}" is for.'
        raise CalibrationError(cause, "Name that class with {}.", "positive")
    usual = pair_of(names) or in_natural_order(names)
    if predicted:
        spelled = {ours: n for n, ours in equivalent_classes(predicted.names, usual).items()}
        sides = predicted.indices([spelled.get(name, "") for name in usual])
        high = sample.cut_side(scores.ranking, sides)
        if high is not None and (sides >= 0).mean() > 0.8:  # a few rows can be cut by chance
            pair = usual if high else usual[::-1]
            note = f'"{header}" is the probability of "{pair[1]}", going by "{predicted.name}".'
            return pair, [] if pair == pair_of(names) else [note]
    if pair_of(names):
        return usual, []
    if label and sample.lean(scores.ranking, label.indices(usual), counts) < -2:
        usual = usual[::-1]
    return usual, [_guessed(usual)]


def _completed(names: Sequence[str], positive: str) -> tuple[str, ...]:
    """The pair with this positive class, even if no row has the other one."""
    others = [name for name in names or pair_of([positive]) or () if name != positive]
    return (others[0] if others else f"not {positive}", positive)


def _with_positive(names: Sequence[str], positive: str) -> tuple[str, ...]:
    wanted = cells.class_text(positive)
    found = same_classes([wanted], names).get(wanted)
    if found is None:
        cause = f'There is no class "{positive}". The classes are {listed(names)}.'
        raise CalibrationError(cause, "Choose one of them for {}.", "positive")
    return (*(name for name in names if name != found), found)


def _guessed(pair: Sequence[str]) -> str:
    return f'"{pair[1]}" was taken as the positive class, not "{pair[0]}".'
